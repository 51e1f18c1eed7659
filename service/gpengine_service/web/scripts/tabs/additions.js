// New results for a model: checked first, and then added to make the next version.

import { card, el, field, fill, hint } from "../dom.js";
import { answerList } from "../answers.js";
import { ask, form, modelPath } from "../api.js";
import { count } from "../format.js";
import { findingsOf, outlet, success } from "../states.js";
import { FILE_TYPES, copyOf } from "../views/upload.js";

export function additions(model) {
  const path = modelPath(model.name, "observations");
  const [findings, started] = [outlet("Checking the rows…"), outlet("Starting the fit…")];
  const add = el("button.primary", { disabled: true, onclick: () => started.load(start) }, "Add and fit");
  let file = null;
  const body = async (more) => form(await file, { ...answers.addedTo({ sheet: sheet.value }), ...more });

  const check = () => {
    add.disabled = true;
    fill(started);
    findings.load(async (isCurrent) => {
      if (!file) return null;
      const report = await ask(path, { body: await body({ dry_run: true }) });
      const adds = report.valid && !report.warnings.some((each) => each.code === "nothing_changed");
      if (isCurrent()) add.disabled = !adds;
      return [
        adds && success(`The next version will have ${count(report.n_rows)} rows.`),
        findingsOf(report, answers.choose),
      ];
    });
  };
  const start = async () => {
    add.disabled = true;
    const next = await ask(`${path}?wait=0`, { body: await body() }).finally(() => (add.disabled = false));
    location.hash = `#/models/${next.id}`;
  };
  /** Answers name rows and cells, so they hold for one table only. */
  const startOver = () => {
    answers.withdraw(() => true);
    check();
  };
  const take = () => {
    file = input.files[0] && copyOf(input.files[0]);
    startOver();
  };

  const answers = answerList(check);
  const sheet = el("input", { onchange: startOver });
  const input = el("input", {
    type: "file",
    accept: FILE_TYPES,
    onclick: () => {
      input.value = ""; // so that a corrected file can be chosen again
      take();
    },
    onchange: take,
  });
  return card(
    "Add results",
    hint("New rows, with the same columns, join the newest version's table to make the next version."),
    field("New results", input),
    el(".fields", {}, field("Sheet", sheet, "If the workbook has several")),
    answers,
    findings,
    el(".buttons", {}, add),
    started,
  );
}
