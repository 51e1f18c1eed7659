// Between choosing a table and fitting it: the target, the roles, the problems and every other choice.

import { button, buttons, el, field, fill, folded, grid, hint, select } from "../dom.js";
import { answerList } from "../answers.js";
import { ask, create, form } from "../api.js";
import { DESIGN_FIELDS, KINDS, MODEL_FIELDS, READING_FIELDS, ROLES } from "../controls/fields.js";
import { fileInput } from "../controls/files.js";
import { control, controls } from "../controls/options.js";
import { count } from "../format.js";
import { caution, notices, outlet, success } from "../states.js";
import { inPageWords } from "../words.js";
import * as drafts from "./draft.js";
import { PREVIEW_ROWS, faults, preview } from "./preview.js";
import { dropZone, uploadView } from "./upload.js";

const ROWS_TO_JUDGE_BY = 100; // which column is the result
const SECTIONS = [
  ["Blanks, units, limits and rows to leave out", READING_FIELDS],
  ["Controls, doses and untried levels", DESIGN_FIELDS],
  ["The model", [...MODEL_FIELDS, "seed", "description", "allow_schema_change"]],
];
const OF_A_FURTHER_RESULT = ["kind", "trials", "standard_error", "out_of_range", "replicate_columns", "detection_limits", "monotone", ...MODEL_FIELDS];

export function setupView() {
  if (!drafts.currentDraft()) return uploadView();
  const node = el(".stack");
  const take = async (chosen) => {
    if (!chosen) return;
    await drafts.takeFile(await chosen, true);
    show();
  };
  const show = () => {
    const [draft, file] = [drafts.currentDraft(), drafts.draftFile()];
    const zone = dropZone(take, el("h1", {}, draft.source), field("Choose a corrected file", fileInput(take)));
    zone.classList.add("slim");
    fill(node, zone, file ? settings(file, draft, show) : caution("Your set-up is kept, but the file was too large to keep. Choose it again."));
  };
  show();
  return node;
}

function settings(file, draft, restart) {
  const [findings, started] = [outlet("Checking the table…"), outlet("Starting the fit…")];
  const [target, kind, choices, carried] = [select([]), el("div"), el(".stack"), el(".stack")];
  const name = el("input", { value: drafts.nameOf(draft) });
  const fit = el("button.primary", { disabled: true, onclick: () => started.load(start) }, "Fit the model");
  const answers = answerList(() => check(), draft.answers);
  let offered = null;

  const check = async () => {
    const focused = document.activeElement.ariaLabel;
    draft.answers = answers.all();
    drafts.keepDraft(draft);
    fit.disabled = true;
    started.clear();
    await findings.load(async (signal) => {
      const rows = () => (draft.target === null ? ROWS_TO_JUDGE_BY : PREVIEW_ROWS);
      const validate = () => ask(`models/validate?preview=${rows()}`, { body: form(file, drafts.requestFor(draft)), signal });
      let report = await validate();
      while (drafts.adopt(draft, report)) report = await validate();
      answers.withdraw((fields) => !draft.answers.some((kept) => kept.fields === fields));
      drafts.keepDraft(draft);
      fit.disabled = !report.valid;
      offer(report);
      return [
        report.valid && success(`${count(report.n_rows)} rows are ready to fit. ${(report.targets ?? [report.target]).map(reading).join(" ")}`),
        faults(report, answers),
        preview(report, drafts.requestFor(draft), setRole),
        notices("warning", report.warnings, undefined, answers.choose),
      ];
    });
    if (!offered) offer({ columns: [], features: [] }); // so that a choice that was refused can be changed
    if (document.activeElement === document.body) {
      [...findings.querySelectorAll("select")].find((each) => each.ariaLabel === focused)?.focus();
    }
  };

  /** Builds the controls again when the columns or their roles have changed. */
  const offer = (report) => {
    const context = { columns: report.columns, features: report.features };
    const key = JSON.stringify([context.columns, context.features.map(({ role, levels }) => [role, levels]), drafts.otherTargets(draft), draft.target]);
    fill(carried, draft.isCarried && buttons(hint("The set-up is kept from the last file, but for any rows that were left out."), button("Start afresh", afresh)));
    name.value = drafts.nameOf(draft);
    if (key === offered) return;
    offered = key;
    fill(target, [...select(drafts.targetsIn(report)).options]);
    target.value = draft.target;
    const wasOpen = [...choices.children].map((each) => each.open);
    fill(kind, section(["kind"], context));
    fill(
      choices,
      SECTIONS.map(([title, names]) => folded(title, section(names, context))),
      drafts.otherTargets(draft).map((column) => folded(`Choices for ${column} alone`, furtherResult(column, context))),
    );
    for (const [k, each] of [...choices.children].entries()) each.open = wasOpen[k] ?? false;
  };

  const section = (names, context) => {
    const node = controls(names, context, draft.values);
    node.onchange = () => {
      const [before, now] = [draft.values, node.read()];
      draft.values = { ...Object.fromEntries(Object.entries(before).filter(([each]) => !names.includes(each))), ...now };
      const changed = names.filter((each) => JSON.stringify(before[each]) !== JSON.stringify(now[each]));
      answers.withdraw((fields) => changed.some((each) => typeof fields[each] === "string"));
      if (changed.length) check();
    };
    return node;
  };
  const furtherResult = (column, context) => {
    const node = controls(OF_A_FURTHER_RESULT, context, new Map(draft.others).get(column));
    node.onchange = () => {
      draft.others = [...new Map(draft.others).set(column, node.read())];
      check();
    };
    return node;
  };
  const givesRole = (fields, column) => ROLES.some(([role]) => drafts.hasRole(fields, role, column));
  const setRole = (column, role) => {
    answers.withdraw((fields) => givesRole(fields, column) || typeof fields[role] === "string");
    drafts.setRole(draft, column, role);
    check();
  };
  const afresh = () => {
    drafts.resetDraft(draft);
    restart();
  };
  const start = async () => {
    fit.disabled = true;
    const model = await create("models?wait=0", form(file, drafts.requestFor(draft))).finally(() => (fit.disabled = false));
    location.hash = `#/models/${model.id}`;
  };

  target.onchange = () => {
    draft.target = target.value;
    answers.withdraw((fields) => fields.kind || fields.trials || givesRole(fields, draft.target));
    check();
  };
  name.oninput = () => {
    const caret = drafts.asName(name.value.slice(0, name.selectionStart)).length;
    name.value = draft.name = drafts.asName(name.value);
    name.setSelectionRange(caret, caret);
    drafts.keepDraft(draft);
    started.clear();
  };
  // A click on Fit ends the edit of a name, and must not find the button disabled.
  name.onchange = () => fit.disabled && check();

  check();
  const first = grid(control("target", target), kind, control("name", name, "A name in use gets a new version"), el(".start", {}, fit));
  return el("section", {}, first, started, carried, answers, findings, choices);
}

function reading({ column, kind, reason }) {
  return `${column} is read as ${new Map(KINDS).get(kind).toLowerCase()}. ${inPageWords(reason)}`;
}
