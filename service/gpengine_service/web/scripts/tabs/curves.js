// Which curves a question is about: along one column, for each of some labels, with the rest held.

import { el, fill, grid, hint, select } from "../dom.js";
import { conditionFields, varies } from "../conditions.js";
import { control } from "../controls/options.js";
import { some } from "../controls/widgets.js";
import { recall } from "../memory.js";

const DOSE_WORDS = /conc|dose/i;

export const numericColumns = ({ features }) => features.filter((each) => varies(each) && !each.levels).map(({ column }) => column);

export function doseSelect(open) {
  const [numeric, plotted] = [numericColumns(open), recall(open.viewMemory)?.along];
  const value = open.model.dose?.column ?? numeric.find((name) => DOSE_WORDS.test(name)) ?? numeric.find((name) => name === plotted) ?? numeric.at(-1);
  return select(numeric, { value });
}

/** Its `read` gives the request's `column`, `by`, `fixed` and `average_over`. `beside` are the question's own fields. */
export function curveFields(open, ...beside) {
  const free = open.features.filter(varies);
  const labels = free.filter((each) => each.levels).sort((a, b) => a.levels.length - b.levels.length);
  const factors = labels.filter(({ role }) => role !== "group");
  const [column, others] = [doseSelect(open), el(".stack")];
  const by = some(() => labels.map((each) => each.column))({}, (factors.length ? factors : labels.slice(0, 1)).map((each) => each.column));
  let conditions;
  column.onchange = by.onchange = () => {
    const varied = free.filter((each) => by.read()?.includes(each.column));
    conditions = conditionFields(free.filter((each) => each.column !== column.value && !varied.includes(each)), { varied });
    fill(others, conditions.hasChildNodes() && hint("With the other columns held here:"), conditions);
  };
  column.onchange();
  const read = () => ({ column: column.value, by: by.read() ?? [], ...conditions.read() });
  return el(".stack", { read }, grid(control("column", column), beside, labels.length > 0 && control("by", by)), others);
}
