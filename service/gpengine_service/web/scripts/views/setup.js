// Between choosing a table and fitting it: the target, the roles and the problems.

import { button, card, el, field, folded, hint, select } from "../dom.js";
import { answerList } from "../answers.js";
import { ask, form } from "../api.js";
import { count } from "../format.js";
import { findingsOf, outlet, success } from "../states.js";
import { namedRole, preview } from "./preview.js";

const PREVIEW_ROWS = 8;
const RESULT_WORDS = /viab|alive|(^|[^a-z])live|surviv|yield|response|result|outcome/i;
const KINDS = [
  ["", "Work it out"],
  ["fraction", "A fraction, 0 to 1"],
  ["percent", "A percentage, 0 to 100"],
  ["amount", "An amount, 0 or more"],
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

export function setUp(file) {
  const node = outlet("Reading the table…");
  let check = null;
  const read = () =>
    node.load(async () => {
      const { sheet, sheet_columns, rename, replicate_columns } = answers.addedTo({});
      const target = replicate_columns?.[0] ?? "?"; // any target gives the columns
      const first = await validate(file, { target, sheet, sheet_columns, rename, replicate_columns });
      const shown = first.columns.length ? settings(file, first, answers) : unreadable(file, first, answers);
      check = shown.check;
      return shown;
    });
  const answers = answerList(({ sheet, sheet_columns, rename }) => {
    const isOtherTable = sheet || sheet_columns;
    if (isOtherTable) answers.withdraw((given) => !given.sheet && (sheet || !given.sheet_columns));
    if (isOtherTable || rename || !check) read();
    else check();
  });
  read();
  return node;
}

function unreadable(file, report, answers) {
  const sheet = el("input", { required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    answers.withdraw((fields) => "sheet" in fields);
    answers.choose({ label: `Read the sheet ${sheet.value}`, fields: { sheet: sheet.value } });
  };
  const needsSheet = report.errors.some(({ code }) => code.includes("sheet"));
  const asking = el("form", { onsubmit }, el(".fields", {}, field("Sheet", sheet)), el(".buttons", {}, el("button.primary", {}, "Read this sheet")));
  return card(`${file.name} can't be read yet`, answers, findingsOf(report, answers.choose), needsSheet && asking);
}

/** The request holds only what the user said, since what a request names is never questioned. */
function settings(file, first, answers) {
  const roles = new Map(); // only those that the user changed
  const controls = {
    target: select(first.columns, { value: likelyTarget(first) }),
    kind: select(KINDS),
    name: el("input", { value: file.name.replace(/\.\w+$/, "").replace(/[^\p{L}\p{N}_]+/gu, "_").slice(0, 100) }),
    missing: select(BLANKS),
    out_of_range: select(OUT_OF_RANGE),
    exclude_rows: el("input", { placeholder: "For example: 4, 17" }),
  };
  const picked = { kind: "", missing: "", out_of_range: "" }; // these controls also show answers
  const excluded = () => controls.exclude_rows.value.split(/[\s,;]+/).filter(Boolean);
  const fields = () => {
    const own = { ...picked, target: controls.target.value, name: controls.name.value, exclude_rows: excluded() };
    const answered = answers.addedTo({});
    for (const [column, role] of roles) {
      if (column !== own.target && !namedRole(answered, column)) (own[role] ??= []).push(column);
    }
    return answers.addedTo(own);
  };

  const [findings, started] = [outlet("Checking the table…"), outlet("Starting the fit…")];
  const fit = el("button.primary", { disabled: true, onclick: () => started.load(start) }, "Fit the model");
  const check = async () => {
    const [focused, request] = [document.activeElement.ariaLabel, fields()];
    for (const name in picked) controls[name].value = request[name];
    fit.disabled = true;
    await findings.load(async (isCurrent) => {
      const report = await validate(file, request);
      if (isCurrent()) fit.disabled = !report.valid;
      return [verdict(report, answers.choose, leaveOut), preview(report, request, setRole)];
    });
    if (document.activeElement === document.body) {
      [...findings.querySelectorAll("select")].find((each) => each.ariaLabel === focused)?.focus();
    }
  };
  const setRole = (column, role) => {
    const isTotal = role === "trials"; // there is only one
    for (const [other, held] of roles) if (isTotal && held === role) roles.delete(other);
    answers.withdraw((given) => namedRole(given, column) || (isTotal && given.trials));
    roles.set(column, role);
    check();
  };
  const leaveOut = (rows) => {
    controls.exclude_rows.value = [...excluded(), ...rows].join(", ");
    more.open = true;
    check();
  };
  const start = async () => {
    fit.disabled = true;
    const model = await ask("models?wait=0", { body: form(file, fields()) }).finally(() => (fit.disabled = false));
    location.hash = `#/models/${model.id}`;
  };
  for (const name in picked) {
    controls[name].onchange = () => {
      picked[name] = controls[name].value;
      answers.withdraw((given) => name in given);
      check();
    };
  }
  controls.target.onchange = () => {
    answers.withdraw((given) => given.kind || given.trials || namedRole(given, controls.target.value));
    check();
  };
  controls.exclude_rows.onchange = check;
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
  const node = card(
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
    answers,
    findings,
  );
  return Object.assign(node, { check });
}

function reading({ column, kind, reason }) {
  return `${column} is read as ${new Map(KINDS).get(kind).toLowerCase()}. ${reason}`;
}

function verdict(report, choose, leaveOut) {
  // A question may point at one row of many, so leaving that row out is no answer.
  const faults = report.errors.filter(({ row, choices }) => row && !choices?.length);
  const rows = [...new Set(faults.map(({ row }) => row))];
  const [errors, warnings] = findingsOf(report, choose);
  return [
    report.valid && success(`${count(report.n_rows)} rows are ready to fit. ${reading(report.target)}`),
    errors,
    rows.length > 0 && el(".buttons", {}, button("Leave out the marked rows", () => leaveOut(rows))),
    warnings,
  ];
}
