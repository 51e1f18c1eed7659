// What the service made of a table: its first rows, each column's role, and each problem on its cell.

import { button, buttons, el, hint, select, table } from "../dom.js";
import { ROLES } from "../controls/fields.js";
import { giving } from "../controls/options.js";
import { cellText, counted } from "../format.js";
import { notices } from "../states.js";
import { inPageWords } from "../words.js";
import { hasRole } from "./draft.js";

export const PREVIEW_ROWS = 8;

/** The role that the request gives a column, or else the one that was inferred. */
function roleOf(report, request, column) {
  const sources = [request, ...(request.targets ?? []), ...(report.targets ?? [report.target ?? {}])];
  for (const fields of sources) {
    const [role] = ROLES.find(([each]) => hasRole(fields, each, column)) ?? [];
    if (role) return role;
  }
  const role = report.features.find((feature) => feature.column === column)?.role ?? "ignore";
  return role === "group" ? "groups" : role;
}

/** The errors, with a button that leaves out every row that has one of its own. */
export function faults({ errors, total, faulty_rows: rows }, answers) {
  const choice = { label: `Leave out ${counted(rows.length, "marked row")}`, fields: { exclude_rows: rows } };
  return [
    notices("error", errors, total, answers.choose),
    rows.length > 0 && buttons(button("Leave out the marked rows", () => answers.choose(choice))),
  ];
}

/** With `onRole`, each column has a control for its role. */
export function preview(report, request = {}, onRole = null) {
  const { target } = request;
  const header = (column) => {
    if (!onRole) return column;
    if (column === target) return [column, el("div", {}, el("small", {}, "To forecast"))];
    const role = select(ROLES, {
      value: roleOf(report, request, column),
      ariaLabel: `Role of ${column}`,
      title: inPageWords(report.features.find((feature) => feature.column === column)?.reason ?? ""),
      onchange: () => onRole(column, role.value),
    });
    return [el("div", {}, column), giving(role, ...ROLES.map(([name]) => name))];
  };

  const cell = (row, column, content) => {
    const isHere = (notice) => notice.row === row && notice.column === column;
    const [error, warning] = [report.errors.find(isHere), report.warnings.find(isHere)];
    const isUnused = onRole && column !== undefined && column !== target && roleOf(report, request, column) === "ignore";
    const className = error ? "error" : warning ? "warning" : isUnused ? "unused" : "";
    return el("td", { className, title: inPageWords((error ?? warning)?.message ?? "") }, content);
  };

  // The target comes first, since a wide table would hide it.
  const shown = report.columns.toSorted((a, b) => (b === target) - (a === target));
  const rows = (report.preview ?? []).map(({ row, line, cells, left_out }) =>
    el(
      left_out ? "tr.left-out" : "tr",
      {},
      cell(row, undefined, `${line ?? row}${left_out ? " (left out)" : ""}`),
      shown.map((column) => cell(row, column, cellText(cells[report.columns.indexOf(column)]))),
    ),
  );
  const roles = " A group is a lab, plate or batch: new ones may come. A factor is a choice that you made, such as a drug.";
  return rows.length > 0 && [
    table("Preview", ["Row", ...shown.map(header)], rows),
    hint(`These are the first rows, and some that have a problem or are left out.${onRole ? roles : ""}`),
  ];
}
