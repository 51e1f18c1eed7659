// Fields for a model's columns, built from its row schema.

import { el, field, numberInput, select } from "./dom.js";
import { ask } from "./api.js";
import { calls } from "./calls.js";
import { figure, label } from "./format.js";

export const AVERAGE = ""; // no label is blank

export const varies = (feature) =>
  feature.levels ? feature.levels.length > 1 : feature.min < feature.max;
export const titled = ({ column, unit }) => (unit ? `${column} (${unit})` : column);
export const range = (feature) => `${figure(feature.min, 5)} to ${figure(feature.max, 5)}`;

/** The features, each with the value at which forms start. Sliders move those values. */
export function columnsOf(model, schema) {
  const properties = new Map(Object.entries(schema.properties));
  return model.features.map((feature) => {
    const [first] = properties.get(feature.column).examples;
    return { ...feature, value: feature.role === "group" ? AVERAGE : first };
  });
}

export function labelChoices(feature, average = "Average of all") {
  return [...(feature.role === "group" ? [[AVERAGE, average]] : []), ...feature.levels];
}

/** A grid of fields. Its `read` gives the row, and the groups that were left at the average. */
export function conditionFields(features, average) {
  const controls = features.map((feature) =>
    feature.levels
      ? select(labelChoices(feature, average), { value: feature.value })
      : numberInput(feature.value),
  );
  const fields = features.map((feature, k) =>
    field(titled(feature), controls[k], !feature.levels && `Tested: ${range(feature)}`),
  );
  const read = () =>
    held(features.map((feature, k) => ({ ...feature, value: valueOf(controls[k]) })));
  return el(".fields", { read }, fields);
}

const valueOf = (control) => (control.type === "number" ? control.valueAsNumber : control.value);

export function held(features) {
  const given = features.filter(({ value }) => value !== AVERAGE);
  return {
    fixed: Object.fromEntries(given.map(({ column, value }) => [column, value])),
    average_over: features.filter(({ value }) => value === AVERAGE).map(({ column }) => column),
  };
}

/** The reply, and the calls that would give it. Empty fields are left out of both. */
export async function put(route, model, fields) {
  const isGiven = (value) => (typeof value === "object" ? Object.keys(value).length : value != null);
  const needed = ([name, value]) => ["a", "b"].includes(name) || isGiven(value);
  const given = Object.entries(fields).filter(needed);
  const body = { model: label(model), ...Object.fromEntries(given) };
  return [await ask(route, { body }), calls(route, body)];
}
