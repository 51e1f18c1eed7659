// Between choosing a table and fitting it: the target, the roles and the problems.

import { button, card, el, field, folded, hint, select } from "../dom.js";
import { ask, form } from "../api.js";
import { count } from "../format.js";
import { notices, outlet, success } from "../states.js";
import { preview } from "./preview.js";

const PREVIEW_ROWS = 8;
const RESULT_WORDS = /viab|alive|(^|[^a-z])live|surviv|yield|response|result|outcome/i;
const KINDS = [
  ["", "Work it out"],
  ["fraction", "A fraction, 0 to 1"],
  ["percent", "A percentage, 0 to 100"],
  ["real", "Any number"],
  ["count", "A count"],
  ["binary", "Yes or no"],
  ["successes", "A count out of a total"],
];
const BLANKS = [
  ["", "Report them"],
  ["drop", "Leave those rows out"],
  ["impute", "Fill in the usual value"],
];
const OUT_OF_RANGE = [
  ["", "Report them"],
  ["clip", "Move them to the bound"],
];

const validate = (file, fields) =>
  ask(`models/validate?preview=${PREVIEW_ROWS}`, { body: form(file, fields) });

/** Only a first offer: the page shows it, and the user confirms it by fitting. */
function likelyTarget({ columns, preview: rows }) {
  const numeric = columns.filter((_, k) => rows.some(({ cells }) => /^-?[\d.,]+ ?%?$/.test(cells[k].trim())));
  return numeric.findLast((name) => RESULT_WORDS.test(name)) ?? numeric.at(-1) ?? columns.at(-1);
}

export async function setUp(file, sheet = "") {
  const first = await validate(file, { target: "?", sheet }); // any target gives the columns
  return first.columns.length ? choices(file, sheet, first) : unreadable(file, first);
}

function unreadable(file, report) {
  const node = outlet();
  const sheet = el("input", { required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    node.load(() => setUp(file, sheet.value));
  };
  const needsSheet = report.errors.some(({ code }) => code.includes("sheet"));
  const asking = el("form", { onsubmit }, el(".fields", {}, field("Sheet", sheet)), el(".buttons", {}, el("button.primary", {}, "Read this sheet")));
  node.append(card(`${file.name} can't be read yet`, notices("error", report.errors, report.total), needsSheet && asking));
  return node;
}

function choices(file, sheet, first) {
  const roles = new Map(); // only those that the user changed
  const controls = {
    target: select(first.columns, { value: likelyTarget(first) }),
    kind: select(KINDS),
    name: el("input", { value: file.name.replace(/\.\w+$/, "").replace(/[^\p{L}\p{N}_]+/gu, "_").slice(0, 100) }),
    missing: select(BLANKS),
    out_of_range: select(OUT_OF_RANGE),
    exclude_rows: el("input", { placeholder: "For example: 4, 17" }),
  };
  const fields = () => {
    const typed = Object.entries(controls).map(([name, control]) => [name, control.value]);
    const all = { sheet, ...Object.fromEntries(typed) };
    all.exclude_rows = all.exclude_rows.split(/[\s,;]+/);
    for (const [column, role] of roles) if (column !== all.target) (all[role] ??= []).push(column);
    return all;
  };

  const [findings, started] = [outlet("Checking the table…"), outlet("Starting the fit…")];
  const fit = el("button.primary", { disabled: true, onclick: () => started.load(start) }, "Fit the model");
  const check = async () => {
    const focused = document.activeElement.ariaLabel;
    fit.disabled = true;
    await findings.load(async (isCurrent) => {
      const report = await validate(file, fields());
      if (isCurrent()) fit.disabled = !report.valid;
      return [verdict(report, leaveOut), preview(report, controls.target.value, roles, check)];
    });
    if (document.activeElement === document.body) {
      [...findings.querySelectorAll("select")].find((each) => each.ariaLabel === focused)?.focus();
    }
  };
  const leaveOut = (rows) => {
    controls.exclude_rows.value = [...fields().exclude_rows, ...rows].filter(Boolean).join(", ");
    more.open = true;
    check();
  };
  const start = async () => {
    fit.disabled = true;
    const model = await ask("models?wait=0", { body: form(file, fields()) }).finally(() => (fit.disabled = false));
    location.hash = `#/models/${model.id}`;
  };
  for (const control of Object.values(controls)) control.onchange = check;
  // A click on Fit ends the edit of a name, and must not find the button disabled.
  controls.name.onchange = () => fit.disabled && check();

  const more = folded(
    "Blanks, values out of range, and rows to leave out",
    el(
      ".fields",
      {},
      field("Blank conditions", controls.missing),
      field("Fractions out of range", controls.out_of_range),
      field("Rows to leave out", controls.exclude_rows),
    ),
  );
  check();
  return card(
    file.name,
    el(
      ".fields",
      {},
      field("Column to forecast", controls.target),
      field("What it holds", controls.kind),
      field("Model name", controls.name),
    ),
    more,
    el(".buttons", {}, fit, hint("A name that is in use gets a new version.")),
    started,
    findings,
  );
}

function reading({ column, kind, reason }) {
  return `${column} is read as ${new Map(KINDS).get(kind).toLowerCase()}. ${reason}`;
}

function verdict(report, leaveOut) {
  const rows = [...new Set(report.errors.map(({ row }) => row).filter(Boolean))];
  return [
    report.valid && success(`${count(report.n_rows)} rows are ready to fit. ${reading(report.target)}`),
    notices("error", report.errors, report.total),
    rows.length > 0 && el(".buttons", {}, button("Leave out the marked rows", () => leaveOut(rows))),
    notices("warning", report.warnings),
  ];
}
