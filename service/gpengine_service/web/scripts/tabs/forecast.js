// A forecast for one condition.

import { card, field, lead, numberInput, strong, table, text } from "../dom.js";
import { conditionFields, valueInput, valueOf, varies } from "../conditions.js";
import { control, giving } from "../controls/options.js";
import { result } from "../controls/widgets.js";
import { chance, coverageOf, figure, interval, targetName, within } from "../format.js";
import { question } from "../question.js";
import { remarks } from "../states.js";
import { explanation } from "./explain.js";
import { allTargets, tableDraws, tableForecast } from "./forecast-table.js";

export function forecastTab(open) {
  const conditions = conditionFields(open.features.filter(varies), { average: "A new one", memory: `${open.model.id} conditions` });
  return [card("Forecast one condition", ofOne(open, conditions)), explanation(open, conditions), tableForecast(open), tableDraws(open)];
}

/** With a total, the threshold is a count out of it. Without one it is a fraction, and says so. */
function thresholdFields({ target }) {
  const [least, total] = [result(target)({}), numberInput("", { required: false, min: 1, step: 1 })];
  const labelled = control("threshold", least, " ");
  const update = () => {
    const words = total.value ? `A count out of ${total.value}` : "A fraction, 0 to 1";
    if (target.trials) Object.assign(least, { max: total.value || 1, step: total.value ? 1 : "any", placeholder: words });
    labelled.querySelector("small").textContent = `Optional. ${least.placeholder || "A value to reach"}`;
  };
  total.oninput = update;
  update();
  const fields = [target.trials && field(target.trials, total, "Optional. How many will be counted"), target.kind !== "binary" && labelled];
  return {
    fields: fields.filter(Boolean),
    row: () => (total.value ? { [target.trials]: total.valueAsNumber } : {}),
    threshold: () => (least.value ? least.valueAsNumber / (total.valueAsNumber || 1) : undefined),
  };
}

function ofOne(open, conditions) {
  const { model, target, targets } = open;
  const least = thresholdFields(open);
  const time = model.time && valueInput(model.time, "", { required: false, value: "" });
  conditions.append(...(time ? [field(model.time.column, time, "Optional. Otherwise the latest")] : []), ...least.fields);

  const request = () => {
    const { fixed, average_over } = conditions.read();
    const row = { ...fixed, ...least.row(), ...(time?.value && { [model.time.column]: valueOf(time) }) };
    return { rows: [row], average_over, threshold: least.threshold(), targets: allTargets(open) };
  };
  const show = ({ predictions: [found] }, asked, files) => {
    const total = target.trials && asked.rows[0][target.trials];
    const counts = (share) => figure(share * total);
    const reached = total ? `${counts(asked.threshold)} or more out of ${total}` : `${asked.threshold} or more`;
    const subject = asked.include_noise === false ? "The underlying response" : "A new result";
    const each = (own) => [targetName(own), within(found.by_target[own.column].mean, found.by_target[own.column]), interval(found.by_target[own.column])];
    return [
      lead(`${targetName(target)}: `, strong(within(found.mean, found)), total ? `, or about ${counts(found.mean)} out of ${total}` : ""),
      target.kind !== "binary" && text(`${subject} has a ${coverageOf(asked)} chance of lying from ${interval(found)}.`),
      "threshold" in asked && text(`The chance of ${reached} is ${chance(found.p_at_least)}.`),
      asked.require && text(`The chance that a new run meets all the limits is ${chance(found.p_pass)}.`),
      asked.quantiles?.map((level, k) => text(`The ${level} quantile is ${within(found.quantiles[k], found)}.`)),
      found.by_target && table("Every result", ["Result", "Forecast", `${coverageOf(asked)} interval`], targets.map(each)),
      remarks(found.warnings),
      files(),
    ];
  };
  const more = ["coverage", "include_noise", "require", "quantiles", "units"];
  return giving(question(open, { action: "Forecast", route: "predict", fields: conditions, request, show, more }), "targets");
}
