// The dose that gives a response, for each lab or drug.

import { card, el, field, fill, hint, numberInput, select, table, text } from "../dom.js";
import { conditionFields, put, range, varies } from "../conditions.js";
import { chance, figure } from "../format.js";
import { loaded, notices, question } from "../states.js";

const DOSE_WORDS = /conc|dose/i;
const MEANINGS = [
  ["share", "A share of control"],
  ["value", "The response itself"],
];

export function solveTab({ model, features, firstView }) {
  const open = features.filter(varies);
  const numeric = open.filter((each) => !each.levels).map((each) => each.column);
  const show = async () => {
    if (!numeric.length) return text("This needs a numeric column, and the model has none.");
    const likely = numeric.find((name) => DOSE_WORDS.test(name)) ?? (await firstView()).column;
    return finder(model, open, select(numeric, { value: likely }));
  };
  return card("Find the dose that gives a response, such as an IC50", loaded("Loading…", show));
}

function finder(model, open, column) {
  const byLevels = (a, b) => a.role.localeCompare(b.role) || a.levels.length - b.levels.length;
  const labels = open.filter((each) => each.levels).sort(byLevels).map((each) => each.column);
  const by = select([...labels, ["", "One answer"]]);
  const [value, meaning, others] = [numberInput(0.5), select(MEANINGS), el(".stack")];
  let conditions;
  column.onchange = by.onchange = () => {
    const rest = open.filter((each) => ![column.value, by.value].includes(each.column));
    conditions = conditionFields(rest, { varied: open.filter((each) => each.column === by.value) });
    fill(others, conditions.hasChildNodes() && [hint("With the other columns held here:"), conditions]);
  };
  column.onchange();

  const fields = el(
    ".fields",
    {},
    field("Dose column", column),
    field("Response to reach", value, "0.5 as a share gives an IC50"),
    field("That value is", meaning, "Control is the lowest dose"),
    labels.length > 0 && field("For each", by),
  );
  const answer = async () => {
    const asked = { column: column.value, value: value.valueAsNumber, relative: meaning.value === "share", by: by.value ? [by.value] : [] };
    const [reply, calls] = await put("solve", model, { ...asked, ...conditions.read() });
    const rows = reply.solutions.map((each) => [...asked.by.map((name) => each.row[name]), ...dose(each)]);
    const warnings = reply.solutions.flatMap((each) => each.warnings);
    const isPlain = asked.relative && asked.value <= 1; // otherwise "not reached" needs its reason
    return [
      table("Doses", [...asked.by, asked.column, "95% interval", "Chance that it is reached", "Tested"], rows),
      hint("Only the range tested is searched, so no dose is extrapolated."),
      notices("warning", warnings.filter(({ code }) => code !== "not_reached" || !isPlain)),
      calls,
    ];
  };
  return question("Find the dose", [fields, others], answer);
}

function dose({ median, lower, upper, p_reached, min, max }) {
  if (min === max) return ["Only one dose tested", "", "", figure(min, 5)];
  const end = (value) => (value === null ? `over ${figure(max)}` : figure(value));
  return [
    median === null ? "Not reached" : el("b", {}, figure(median)),
    lower === null && upper === null ? "" : `${end(lower)} to ${end(upper)}`,
    chance(p_reached),
    range({ min, max }),
  ];
}
