// The dose that gives a response, for each lab or drug.

import { card, el, field, fill, hint, numberInput, select, table, text } from "../dom.js";
import { conditionFields, put, range, varies } from "../conditions.js";
import { chance, figure } from "../format.js";
import { notices, question } from "../states.js";

const DOSE_WORDS = /conc|dose/i;
const MEANINGS = [
  ["share", "A share of the response at the lowest dose"],
  ["value", "The response itself"],
];

export function solveTab({ model, features }) {
  const title = "Find the dose that gives a response, such as an IC50";
  const open = features.filter(varies);
  const numeric = open.filter((each) => !each.levels).map((each) => each.column);
  if (!numeric.length) return card(title, text("This needs a numeric column, and the model has none."));

  const byLevels = (a, b) => a.role.localeCompare(b.role) || a.levels.length - b.levels.length;
  const labels = open.filter((each) => each.levels).sort(byLevels).map((each) => each.column);
  const column = select(numeric, { value: numeric.find((name) => DOSE_WORDS.test(name)) ?? numeric[0] });
  const by = select([...labels, ["", "One answer"]]);
  const [value, meaning, others] = [numberInput(0.5), select(MEANINGS), el(".stack")];
  let conditions;
  column.onchange = by.onchange = () => {
    const rest = open.filter((each) => ![column.value, by.value].includes(each.column));
    conditions = conditionFields(rest);
    fill(others, rest.length > 0 && [hint("With the other columns held here:"), conditions]);
  };
  column.onchange();

  const fields = el(
    ".fields",
    {},
    field("Dose column", column),
    field("Response to reach", value, "0.5 as a share gives an IC50"),
    field("That value is", meaning),
    labels.length > 0 && field("For each", by),
  );
  const answer = async () => {
    const asked = { column: column.value, value: value.valueAsNumber, relative: meaning.value === "share", by: by.value ? [by.value] : [] };
    const [reply, calls] = await put("solve", model, { ...asked, ...conditions.read() });
    const rows = reply.solutions.map((each) => [
      ...asked.by.map((name) => each.row[name]),
      ...dose(each),
      chance(each.p_reached),
      range(each),
    ]);
    const warnings = reply.solutions.flatMap((each) => each.warnings);
    return [
      table("Doses", [...asked.by, asked.column, "95% interval", "Chance that it is reached", "Tested"], rows),
      hint("Only the range tested is searched, so no dose is extrapolated."),
      notices("warning", warnings.filter(({ code }) => code !== "not_reached")),
      calls,
    ];
  };
  return card(title, question("Find the dose", [fields, others], answer));
}

function dose({ median, lower, upper }) {
  const end = (value) => (value === null ? "outside the range" : figure(value));
  return [
    median === null ? "Not reached" : el("b", {}, figure(median)),
    lower === null && upper === null ? "" : `${end(lower)} to ${end(upper)}`,
  ];
}
