// Fields for a model's columns, built from its row schema.

import { el, field, numberInput, select } from "./dom.js";
import { giving } from "./controls/options.js";
import { figure } from "./format.js";
import { recall, remember } from "./memory.js";

export const AVERAGE = ""; // no label is blank

export const varies = (feature) =>
  !feature.describes && (feature.levels ? feature.levels.length > 1 : feature.min < feature.max);
export const titled = ({ column, unit }) => (unit ? `${column} (${unit})` : column);
export const range = (feature) => `${figure(feature.min, 5)} to ${figure(feature.max, 5)}`;

/** The columns whose level follows from this one's, nearest first. */
function outerColumns(feature, features) {
  const outer = features.find(({ column }) => column === feature.nested_in);
  return outer ? [outer.column, ...outerColumns(outer, features)] : [];
}

/** The features, each with the value at which forms start. Sliders move those values. */
export function columnsOf(model, schema) {
  const properties = new Map(Object.entries(schema.properties));
  const { vehicle, blank } = model.dose ?? {};
  const controls = [vehicle, blank].flatMap((own) => Object.values(own ?? {}));
  return model.features.map((feature) => {
    const first = feature.levels?.find((level) => !controls.includes(level)) ?? properties.get(feature.column)?.examples[0];
    return { ...feature, value: feature.role === "group" ? AVERAGE : first, outer: outerColumns(feature, model.features) };
  });
}

const isWithin = (inner, outer) => inner.outer.includes(outer.column);
export const areNested = (a, b) => isWithin(a, b) || isWithin(b, a);

/** Whether a feature can be held at a value while the `varied` ones take each of theirs. */
export const isFree = (feature, varied) => !varied.some((each) => areNested(each, feature));

/** An inner level settles the outer one. So while it is chosen, a note replaces the outer select. */
export function linkNested(features, fields) {
  const selects = fields.map((each) => each.querySelector("select"));
  const notes = fields.map((each) => each.appendChild(el("small", { hidden: true })));
  const update = () => {
    const chosen = features.filter((_, k) => selects[k]?.value);
    for (const [k, feature] of features.entries()) {
      if (!selects[k]) continue;
      const inner = chosen.find((each) => isWithin(each, feature));
      selects[k].hidden = Boolean(inner);
      Object.assign(notes[k], { hidden: !inner, textContent: inner ? `Follows from ${inner.column}` : "" });
    }
  };
  for (const each of selects) each?.addEventListener("change", update);
  update();
  return fields;
}

export function labelChoices(feature, average = "Average of all") {
  return [...(feature.role === "group" ? [[AVERAGE, average]] : []), ...feature.levels];
}

/** A grid of fields. Its `read` gives the row, and the groups that were left at the average. What is typed is kept under `memory`. */
export function conditionFields(features, { average, varied = [], memory = null } = {}) {
  const [free, typed] = [features.filter((feature) => isFree(feature, varied)), new Map(memory && recall(memory, []))];
  const controlOf = (feature) => {
    const value = typed.get(feature.column) ?? feature.value;
    return feature.levels ? select(labelChoices(feature, average), { value }) : valueInput(feature, value);
  };
  const controls = new Map(features.map((feature) => [feature, controlOf(feature)]));
  const fields = free.map((feature) =>
    field(titled(feature), controls.get(feature), !feature.levels && `Tested: ${range(feature)}`),
  );
  const read = () =>
    held(features.map((feature) => ({ ...feature, value: valueOf(controls.get(feature)) })), varied);
  const onchange = () => memory && remember(memory, features.map((feature) => [feature.column, valueOf(controls.get(feature))]));
  return giving(el(".fields", { read, onchange }, linkNested(free, fields)), "rows", "row", "fixed", "average_over", "allow_new_groups");
}

/** A field for one value of a numeric feature, which may be a date. */
export function valueInput(feature, value, more) {
  if (!feature.dates) return numberInput(value, more);
  const type = `${feature.min}${feature.max}`.includes("T") ? "datetime-local" : "date";
  const whole = type === "date" || value.includes("T") ? value : `${value}T00:00`;
  return el("input", { type, step: 1, required: true, value: whole, ...more });
}

export const valueOf = (control) => (control.type === "number" ? control.valueAsNumber : control.value);

/** A column is left out where an inner one settles it, and averaged where its outer one varies. */
export function held(features, varied = []) {
  const given = features.filter((feature) => feature.value !== AVERAGE && isFree(feature, varied));
  const needed = features.filter((feature) => ![...given, ...varied].some((each) => isWithin(each, feature)));
  const fixed = needed.filter((feature) => given.includes(feature));
  return {
    fixed: Object.fromEntries(fixed.map(({ column, value }) => [column, value])),
    average_over: needed.filter((feature) => !fixed.includes(feature)).map(({ column }) => column),
  };
}
