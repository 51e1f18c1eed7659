// The next experiments to run.

import { card, el, field, folded, hint, numberInput, select, table } from "../dom.js";
import { AVERAGE, held, labelChoices, linkNested, put, titled, valueInput, valueOf, varies } from "../conditions.js";
import { interval, targetName, within } from "../format.js";
import { notices, question } from "../states.js";

const GOALS = [
  ["maximize", "The highest result"],
  ["minimize", "The lowest result"],
  ["hit", "A certain value"],
  ["explore", "Learning the most"],
];
const OPEN_UP_TO = 6; // columns

/** Its `read` gives the feature with its `bounds` or its `value`, if the user narrowed it. */
function scopeField(feature) {
  if (feature.levels) {
    const isFactor = feature.role !== "group";
    const choice = select([...(isFactor ? [[AVERAGE, "Any"]] : []), ...labelChoices(feature)]);
    const read = () => (isFactor && !choice.value ? {} : { ...feature, value: choice.value });
    return Object.assign(field(feature.column, choice), { read });
  }
  const ends = [["Lowest", feature.min], ["Highest", feature.max]].map(([end, value]) =>
    valueInput(feature, value, { ariaLabel: `${end} ${feature.column}` }),
  );
  const read = () => {
    const bounds = ends.map(valueOf);
    return bounds[0] === feature.min && bounds[1] === feature.max ? {} : { ...feature, bounds };
  };
  return el("label", { read }, titled(feature), el(".ends", {}, ends[0], "to", ends[1]));
}

export function suggestTab({ model, features }) {
  const open = features.filter(varies);
  const [runs, value] = [numberInput(4, { min: 1, step: 1 }), numberInput("", { disabled: true })];
  const goal = select(GOALS, { onchange: () => (value.disabled = goal.value !== "hit") });
  const scopes = linkNested(open, open.map(scopeField));
  const where = folded("Where to look", el(".fields", {}, scopes));
  where.open = open.length <= OPEN_UP_TO;

  const answer = async () => {
    const narrowed = scopes.map((scope) => scope.read()).filter((each) => each.column);
    const bounds = narrowed.filter((each) => each.bounds).map((each) => [each.column, each.bounds]);
    const [reply, calls] = await put("suggest", model, {
      n: runs.valueAsNumber,
      goal: goal.value === "hit" ? value.valueAsNumber : goal.value,
      bounds: Object.fromEntries(bounds),
      ...held(narrowed.filter((each) => !each.bounds)),
    });
    const shown = open.filter(({ column }) => Object.hasOwn(reply.suggestions[0].row, column));
    const rows = reply.suggestions.map((each, k) => [
      k + 1,
      el("b", {}, within(each.mean, each)),
      interval(each),
      ...shown.map(({ column }) => each.row[column]),
    ]);
    return [
      table("Suggestions", ["Run", `Forecast ${targetName(model.target)}`, "95% interval", ...shown.map(titled)], rows),
      hint("The most valuable run is first. One with a modest forecast may be there because it could surprise. Add the results under Versions, and ask again."),
      notices("warning", [...reply.warnings, ...reply.suggestions.flatMap((each) => each.warnings)]),
      calls,
    ];
  };
  const fields = el(".fields", {}, field("Aim for", goal), field("Value to hit", value), field("Number of runs", runs));
  return card("What to try next", question("Suggest experiments", [fields, where], answer));
}
