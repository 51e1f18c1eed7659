// What the next runs are for, and where to look for them.

import { el, field, grid, select } from "../dom.js";
import { held, labelChoices, linkNested, titled, valueInput, valueOf } from "../conditions.js";
import { giving } from "../controls/options.js";
import { result, some, titled as under } from "../controls/widgets.js";
import { recall, remember } from "../memory.js";

const GOALS = [
  ["maximize", "The highest result"],
  ["minimize", "The lowest result"],
  ["hit", "A certain value"],
  ["explore", "Learning the most"],
];

/** A goal for each result. Its `read` gives the request's `goal` and `target`, or its `objectives`. */
export function aimFields({ model, target, targets }) {
  const [isOnly, memory] = [targets.length === 1, `${model.name} aims`];
  const saved = new Map(recall(memory, [[target.column, "maximize"]]));
  const aims = targets.map((own) => {
    const before = saved.get(own.column) ?? (isOnly ? "maximize" : "");
    const value = Object.assign(result(own)({}, typeof before === "number" ? before : undefined), { required: true });
    const goal = select([...(isOnly ? [] : [["", "No aim"]]), ...GOALS], { value: value.value ? "hit" : before });
    const fields = [field(isOnly ? "Aim for" : `Aim for ${own.column}`, goal), field(isOnly ? "Value to hit" : `Value of ${own.column} to hit`, value)];
    goal.onchange = () => (fields[1].hidden = value.disabled = goal.value !== "hit");
    goal.onchange();
    return { goal, fields, read: () => [own.column, goal.value === "hit" ? value.read() : goal.value] };
  });
  const given = () => aims.map((each) => each.read()).filter(([, goal]) => goal !== "");
  const check = () => {
    const isMixed = given().length > 1 && given().some(([, goal]) => goal === "explore");
    aims[0].goal.setCustomValidity(!given().length ? "Give at least one result an aim." : isMixed ? "Learning the most can't go with another aim." : "");
  };
  const read = () => {
    const [column, goal] = given()[0] ?? [];
    return given().length > 1 ? { objectives: Object.fromEntries(given()) } : { goal, target: isOnly ? undefined : column };
  };
  const onchange = () => {
    remember(memory, given());
    check();
  };
  check();
  return giving(Object.assign(grid(aims.map((each) => each.fields)), { read, onchange }), "goal", "objectives");
}

/** Its `read` gives a group's value or a column's bounds, or undefined if the user hasn't narrowed it. */
function scopeField(feature, saved) {
  if (feature.role === "group") {
    const choice = select(labelChoices(feature), { value: feature.levels.includes(saved) ? saved : "" });
    return Object.assign(field(feature.column, choice), { read: () => choice.value });
  }
  if (feature.levels) {
    const levels = some(() => feature.levels)({}, saved);
    return Object.assign(under(feature.column, levels, "Tick some to use only those"), { read: levels.read });
  }
  const tested = [feature.min, feature.max];
  const ends = ["Lowest", "Highest"].map((end, k) => valueInput(feature, (saved ?? tested)[k], { ariaLabel: `${end} ${feature.column}` }));
  const untouched = tested.map((value) => valueOf(valueInput(feature, value)));
  const read = () => (ends.every((end, k) => valueOf(end) === untouched[k]) ? undefined : ends.map(valueOf));
  return el("label", { read }, titled(feature), el(".ends", {}, ends[0], "to", ends[1]));
}

/** Its `read` gives the request's `bounds`, `fixed` and `average_over`. */
export function scopeFields(model, features) {
  const memory = `${model.name} scope`;
  const keyOf = ({ column, role }) => `${role} ${column}`;
  const saved = new Map(recall(memory, []));
  const scopes = linkNested(features, features.map((feature) => scopeField(feature, saved.get(keyOf(feature)) ?? undefined)));
  const narrowed = () => features.map((feature, k) => ({ ...feature, value: scopes[k].read() })).filter(({ value }) => value !== undefined);
  const read = () => ({
    bounds: Object.fromEntries(narrowed().filter(({ role }) => role !== "group").map(({ column, value }) => [column, value])),
    ...held(narrowed().filter(({ role }) => role === "group")),
  });
  const onchange = () => remember(memory, narrowed().map((each) => [keyOf(each), each.value]));
  return giving(Object.assign(grid(scopes), { read, onchange }), "bounds", "fixed", "average_over", "allow_new_groups");
}
