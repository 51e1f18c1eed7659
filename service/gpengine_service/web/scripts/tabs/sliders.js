// The controls that hold a column at a value while a plot runs along others.

import { el, field, select } from "../dom.js";
import { labelChoices, titled, valueInput } from "../conditions.js";
import { figure } from "../format.js";

const STEPS = 200;

/** A slider's positions, as the plot's axis has them. `logFrom` is a log axis's smallest value above 0. */
function scaleOf({ min, max }, logFrom) {
  const [to, back] = logFrom ? [Math.log, Math.exp] : [Number, Number];
  const [low, first] = [logFrom ?? min, logFrom && min === 0 ? STEPS / 20 : 0]; // no dose has a stop of its own
  const position = (value) => (value < low ? 0 : first + ((STEPS - first) * (to(value) - to(low))) / (to(max) - to(low)));
  const value = (place) => {
    if (place < first / 2 || place === 0) return min;
    const exact = back(to(low) + ((to(max) - to(low)) * Math.max(place - first, 0)) / (STEPS - first));
    const digits = logFrom ? 3 : 3 + Math.max(0, Math.ceil(Math.log10(Math.abs(exact) / (max - min))));
    return place === STEPS ? max : Math.min(Math.max(Number(exact.toPrecision(Math.min(digits, 15))), low), max);
  };
  return { position, value };
}

/** It moves `feature.value`. A part of a blend that `isFilling` has no value until it is moved. */
export function slider(feature, { logFrom, isFilling }, onChange) {
  if (feature.levels || feature.dates) {
    const onchange = () => {
      if (feature.dates && !control.value) return; // half typed
      feature.value = control.value;
      onChange();
    };
    const { value } = feature;
    const control = feature.dates ? valueInput(feature, value, { onchange }) : select(labelChoices(feature), { value, onchange });
    return field(feature.column, control);
  }
  const scale = scaleOf(feature, logFrom);
  const shown = el("output", {}, isFilling ? "fills the blend" : figure(feature.value, 5));
  const control = el("input", {
    type: "range",
    max: STEPS,
    value: scale.position(feature.value),
    ariaLabel: titled(feature),
    ariaValueText: shown.value,
    oninput: () => {
      feature.value = scale.value(control.valueAsNumber);
      control.ariaValueText = shown.value = figure(feature.value, 10);
    },
    onchange: onChange,
  });
  return el("label", {}, el("span", {}, `${titled(feature)} `, shown), control);
}
