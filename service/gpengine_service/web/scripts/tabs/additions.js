// New results for a model, checked and then added to make the next version, and results taken out again.

import { button, buttons, card, el, field, folded, hint } from "../dom.js";
import { answerList } from "../answers.js";
import { ask, create, form, modelPath, versionsOf } from "../api.js";
import { READING_FIELDS } from "../controls/fields.js";
import { fileInput } from "../controls/files.js";
import { controls } from "../controls/options.js";
import { count } from "../format.js";
import { caution, loaded, notices, outlet, success } from "../states.js";
import { PREVIEW_ROWS, faults, preview } from "../views/preview.js";
import { PRODUCTION, confirmation, goBackTo, headOf, loss } from "./history.js";

const KEPT_BY_THE_MODEL = ["missing", "out_of_range"];
const FIELDS = [...READING_FIELDS.filter((name) => !KEPT_BY_THE_MODEL.includes(name)), "ignore", "replicate_columns", "standard_error", "description"];

export function additionsTab(open) {
  return [additions(open), retractions(open)];
}

const opening = (model) => {
  location.hash = `#/models/${model.id}`;
};

/** Says which version the rows will join, and offers to leave out what production doesn't hold. */
function base(model, onChange) {
  const asking = outlet("Taking the rows back…");
  const show = async () => {
    const versions = await versionsOf(model.name);
    const [head, inUse] = [headOf(versions), versions.find(({ aliases }) => aliases.includes(PRODUCTION))];
    const joins = `New rows join the ${count(head.n_rows)} of version ${head.version}, to make the next version.`;
    if (!inUse || inUse.data_sha256 === head.data_sha256) return hint(joins);
    const back = async () => {
      await goBackTo(inUse);
      await node.load(show);
      onChange();
    };
    const leaveOut = button(`Build on version ${inUse.version} instead`, () => confirmation(asking, loss(inUse, versions), ["Take them back", back]));
    return [caution(`${joins} Production is version ${inUse.version}, with ${count(inUse.n_rows)} rows.`), buttons(leaveOut)];
  };
  const node = loaded("Looking up the versions…", show);
  return [node, asking];
}

function additions({ model, context }) {
  const path = modelPath(model.name, "observations");
  const [findings, started, more] = [outlet("Checking the rows…"), outlet("Starting the fit…"), el(".stack")];
  const add = el("button.primary", { disabled: true, onclick: () => started.load(start) }, "Add and fit");
  let [file, chosen, offered] = [null, null, null];
  const body = async (fields) => form(await file, { ...answers.addedTo(chosen.request()), source: (await file).name.slice(0, 255), ...fields });

  const offer = (columns, values = chosen.read()) => {
    if (offered === (offered = JSON.stringify([columns, values]))) return;
    chosen = Object.assign(controls(FIELDS, { ...context, columns }, values), { onchange: check });
    more.replaceChildren(chosen);
  };
  const check = () => {
    add.disabled = true;
    started.clear();
    if (!file) return findings.clear();
    offered = JSON.stringify([JSON.parse(offered)[0], chosen.read()]);
    return findings.load(async (signal) => {
      const report = await ask(`${path}?preview=${PREVIEW_ROWS}`, { body: await body({ dry_run: true }), signal });
      add.disabled = !report.valid || report.warnings.some((each) => each.code === "nothing_changed");
      offer(report.columns);
      return [
        !add.disabled && success(`The next version will have ${count(report.n_rows)} rows.`),
        faults(report, answers),
        notices("warning", report.warnings, undefined, answers.choose),
        preview(report),
      ];
    });
  };
  const start = async () => {
    add.disabled = true;
    opening(await create(`${path}?wait=0`, await body()).finally(() => (add.disabled = false)));
  };
  /** Answers name rows and cells, so they hold for one table only. */
  const take = (taken) => {
    file = taken;
    answers.withdraw(() => true);
    offer([], { ...chosen.read(), exclude_lines: undefined, sheet: undefined, sheet_columns: undefined });
    check();
  };

  const answers = answerList(check);
  offer([], {});
  return card("Add results", base(model, check), field("New results", fileInput(take)), answers, findings, folded("How to read them", more), buttons(add), started);
}

function retractions({ model }) {
  const title = "Take single results back";
  if (!model.id_column) return card(title, hint("This needs a model that was fitted with a column in the role “Id”. A whole batch can be taken back under Versions."));
  const [fields, started] = [controls(["retract", "restore", "reason"], {}), outlet("Starting the fit…")];
  const start = async () => {
    const next = await create(`${modelPath(model.name, "observations")}?wait=0`, fields.request());
    const unchanged = next.warnings.filter(({ code }) => code === "nothing_changed");
    return unchanged.length ? notices("warning", unchanged) : opening(next);
  };
  fields.oninput = started.clear;
  return card(
    title,
    hint(`Name them by their ${model.id_column}. They stay out even if they are sent again, until they are restored.`),
    fields,
    buttons(button("Make the next version", () => started.load(start))),
    started,
  );
}
