// The table's first rows, with each column's role above it and each problem on its cell.

import { el, hint, select, table } from "../dom.js";

// Each value is the field of /models that gives a column that role.
const ROLES = [
  ["numeric", "Number"],
  ["groups", "Group"],
  ["categorical", "Factor"],
  ["trials", "Total"],
  ["ignore", "Not used"],
];

function inferredRole(report, column) {
  if (column === report.target?.trials) return "trials";
  const role = report.features.find((feature) => feature.column === column)?.role ?? "ignore";
  return role === "group" ? "groups" : role;
}

/** The role that a request's fields give a column, if they give it one. */
export const namedRole = (fields, column) =>
  ROLES.map(([role]) => role).find((role) => [fields[role]].flat().includes(column));

export function preview(report, request, onRole) {
  const { target } = request;
  const roleOf = (column) => namedRole(request, column) ?? inferredRole(report, column);

  const header = (column) => {
    if (column === target) return [column, el("div", {}, el("small", {}, "To forecast"))];
    const role = select(ROLES, {
      value: roleOf(column),
      ariaLabel: `Role of ${column}`,
      title: report.features.find((feature) => feature.column === column)?.reason ?? "",
      onchange: () => onRole(column, role.value),
    });
    return [el("div", {}, column), role];
  };

  const cell = (row, column, content) => {
    const isHere = (notice) => notice.row === row && notice.column === column;
    const [error, warning] = [report.errors.find(isHere), report.warnings.find(isHere)];
    const isUnused = column !== undefined && column !== target && roleOf(column) === "ignore";
    const className = error ? "error" : warning ? "warning" : isUnused ? "unused" : "";
    return el("td", { className, title: (error ?? warning)?.message ?? "" }, content);
  };

  // The target comes first, since a wide table would hide it.
  const shown = report.columns.toSorted((a, b) => (b === target) - (a === target));
  const rows = (report.preview ?? []).map(({ row, cells }) => [
    cell(row, undefined, row),
    ...shown.map((column) => cell(row, column, cells[report.columns.indexOf(column)])),
  ]);
  return [
    table("Preview", ["Row", ...shown.map(header)], rows),
    hint(
      "These are the first rows, and any with a problem. A group is a lab, plate or batch: new " +
        "ones may come. A factor is a choice that you made, such as a drug.",
    ),
  ];
}
