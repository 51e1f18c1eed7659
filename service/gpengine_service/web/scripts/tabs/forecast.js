// A forecast for one condition, or for each row of a file.

import { card, el, field, hint, numberInput, save, select, text, tick } from "../dom.js";
import { form, send } from "../api.js";
import { conditionFields, put, varies } from "../conditions.js";
import { chance, interval, targetName, within } from "../format.js";
import { notices, question, success } from "../states.js";
import { FILE_TYPES } from "../views/upload.js";

const FORMATS = {
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  csv: "text/csv",
  tsv: "text/tab-separated-values",
};

export function forecastTab(open) {
  return [card("Forecast one condition", ofOne(open)), card("Forecast a table", ofFile(open))];
}

function ofOne({ model, features }) {
  const { target } = model;
  const conditions = conditionFields(features.filter(varies), { average: "A new one" });
  const [threshold, total] = [numberInput("", { required: false }), numberInput("", { required: false, min: 1, step: 1 })];
  conditions.append(
    ...(target.trials ? [field(target.trials, total, "Optional: how many will be counted")] : []),
    ...(target.kind === "binary" ? [] : [field("Chance of at least", threshold, "Optional: a value to reach")]),
  );
  return question("Forecast", conditions, async () => {
    const { fixed, average_over } = conditions.read();
    const row = { ...fixed, ...(total.value && { [target.trials]: total.valueAsNumber }) };
    const least = threshold.value ? threshold.valueAsNumber : undefined;
    const [reply, calls] = await put("predict", model, { rows: [row], average_over, threshold: least });
    const [found] = reply.predictions;
    return [
      el("p.lead", {}, `${targetName(target)}: `, el("b", {}, within(found.mean, found))),
      target.kind !== "binary" && text(`A new result has a 95% chance of lying from ${interval(found)}.`),
      least !== undefined && text(`The chance of ${least} or more is ${chance(found.p_at_least)}.`),
      notices("warning", found.warnings.map(({ message }) => ({ message }))),
      calls,
    ];
  });
}

function ofFile({ model, features }) {
  const file = el("input", { type: "file", accept: FILE_TYPES, required: true });
  const [sheet, format] = [el("input"), select(Object.keys(FORMATS).map((name) => [name, name.toUpperCase()]))];
  const [newGroups, check] = [0, 1].map(() => el("input", { type: "checkbox" }));
  const groups = features.filter(({ role }) => role === "group").map(({ column }) => column);
  const outer = features.filter(varies).flatMap((feature) => feature.outer);
  const needed = features.filter((each) => varies(each) && !outer.includes(each.column)).map(({ column }) => column);
  const fields = [
    hint(`It needs these columns: ${needed.join(", ")}. You get it back with the forecasts added.`),
    field("Table to forecast", file),
    el(".fields", {}, field("Download as", format), field("Sheet", sheet, "If the workbook has several")),
    groups.length > 0 && tick(`It may name a new ${groups.join(" or ")}`, newGroups),
    tick(`Flag any ${model.target.column} in it that lies outside its forecast`, check),
  ];
  return question("Download the forecasts", fields, async () => {
    const asked = { model: model.id, on_error: "report", sheet: sheet.value, check: check.checked, allow_new_groups: newGroups.checked };
    const reply = await send("predict", { body: form(file.files[0], asked), accept: FORMATS[format.value] });
    const name = `${file.files[0].name.replace(/\.\w+$/, "")}-forecasts.${format.value}`;
    save(await reply.blob(), name);
    return success(`Saved ${name}. A row that couldn't be forecast says why under pred_errors.`);
  });
}
