// A first batch of runs, before there are any results.

import { card, el, fill, folded, grid, hint, lead, numberInput } from "../dom.js";
import { CONSTRAINT_FIELDS } from "../controls/fields.js";
import { control, giving, options } from "../controls/options.js";
import { lines, many, number, record, titled, words } from "../controls/widgets.js";
import { firstRows } from "../downloads.js";
import { figure } from "../format.js";
import { recall, remember } from "../memory.js";
import { question } from "../question.js";

const aRange = record({
  name: ["Name", words({ required: true })],
  low: ["Lowest", number({ required: true })],
  high: ["Highest", number({ required: true })],
});
const aList = record({ name: ["Name", words({ required: true })], levels: ["Levels", lines()] });
const isNumber = (text) => /^\s*-?(0|[1-9]\d*)(\.\d+)?\s*$/.test(text);

export function designView() {
  const saved = recall("design", { ranges: [{}], n: 12 });
  const [ranges, lists] = [many(aRange, "Add a range")({}, saved.ranges), many(aList, "Add a list")({}, saved.lists)];
  const [runs, results] = [numberInput(saved.n, { min: 1, step: 1 }), lines()({}, saved.results ?? ["result"])];
  const named = (list) => (list.read() ?? []).filter(({ name }) => name);
  const place = el(".stack");
  let [constraints, offered] = [null, null];

  const offer = () => {
    remember("design", { ranges: ranges.read(), lists: lists.read(), n: runs.value, results: results.read() });
    const features = [
      ...named(ranges).map(({ name }) => ({ column: name, role: "numeric" })),
      ...named(lists).map(({ name, levels = [] }) => (levels.every(isNumber) ? { column: name, role: "numeric" } : { column: name, role: "categorical", levels })),
    ];
    if (JSON.stringify(features) === offered) return;
    offered = JSON.stringify(features);
    constraints = options([...CONSTRAINT_FIELDS.filter((name) => name !== "no_sums"), "seed"], { features }, "design constraints");
    fill(place, constraints);
  };
  const request = () => {
    const rules = constraints.request();
    // Two numbers alone would be taken for the ends of a range.
    const listed = named(lists).filter(({ levels = [] }) => levels.length === 2 && levels.every(isNumber));
    const inOrder = (levels = []) => (levels.every(isNumber) ? levels.map(Number).sort((a, b) => a - b) : levels);
    return {
      ...rules,
      bounds: Object.fromEntries([...named(ranges).map(({ name, low, high }) => [name, [low, high]]), ...named(lists).map(({ name, levels }) => [name, inOrder(levels)])]),
      steps: { ...Object.fromEntries(listed.map(({ name, levels }) => [name, inOrder(levels)])), ...rules.steps },
      n: runs.valueAsNumber,
      results: results.read(),
    };
  };
  const show = ({ rows }, asked, files) => [
    firstRows("Design", ["Run", ...Object.keys(rows[0])], rows, (row, k) => [k + 1, ...Object.values(row).map((cell) => figure(cell, 10))]),
    hint("Run them in this order, which is random. Fill in the results, and drop the same sheet under New model."),
    files(asked, "Download the bench sheet"),
  ];
  const columns = el(
    ".stack",
    { onchange: offer },
    giving(titled("Conditions that can take any value in a range", ranges), "bounds"),
    giving(titled("Conditions with a list of levels", lists, "One level alone holds a condition fixed"), "fixed"),
    grid(control("n", runs), control("results", results)),
  );
  offer();
  const fields = [columns, folded("Constraints", place)];
  return el(
    ".stack",
    {},
    el("h1", {}, "Plan a first batch"),
    lead("Name what you can vary, and get runs that cover it evenly."),
    card("The conditions", question({}, { action: "Plan the runs", route: "designs", fields, request, show })),
  );
}
