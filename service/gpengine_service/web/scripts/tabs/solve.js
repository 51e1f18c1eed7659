// The dose that gives a response, and the unknowns of a plate read off a standard curve.

import { card, el, field, fill, grid, hint, long, select, strong, text } from "../dom.js";
import { range, valueInput, valueOf } from "../conditions.js";
import { tableInput } from "../controls/files.js";
import { control, giving, options } from "../controls/options.js";
import { ends, number, result } from "../controls/widgets.js";
import { firstRows } from "../downloads.js";
import { cellText, chance, coverageOf, figure } from "../format.js";
import { question } from "../question.js";
import { remarks } from "../states.js";
import { inPageWords } from "../words.js";
import { curveFields, doseSelect, numericColumns } from "./curves.js";

const MEANINGS = [
  ["share", "A share of control"],
  ["value", "The response itself"],
];
const MOST_COPIED = 6;

export function solveTab(open) {
  if (!numericColumns(open).length) return card("Find a dose", text("This needs a numeric column, and the model has none."));
  return [card("Find the dose that gives a response", finder(open)), card("Read unknowns off a standard curve", unknowns(open))];
}

function finder(open) {
  const [meaning, place, search] = [select(MEANINGS), el("div"), el(".stack")];
  let value, bounds;
  meaning.onchange = () => {
    value = meaning.value === "share" ? number({ min: 0, placeholder: "0.5 for half of control" })({}, 0.5) : result(open.target)({});
    fill(place, control("value", Object.assign(value, { required: true }), value.placeholder));
  };
  meaning.onchange();
  const curves = curveFields(open, place, control("relative", meaning, "Control is no dose, or the lowest"));
  let along = null;
  curves.onchange = () => {
    if (along?.column === curves.read().column) return;
    along = open.features.find(({ column }) => column === curves.read().column);
    const anEnd = () => {
      const node = valueInput(along, "", { required: false, value: "" });
      return Object.assign(node, { read: () => (node.value ? valueOf(node) : undefined) });
    };
    fill(search, grid(control("bounds", (bounds = ends(anEnd)({})), `Optional. Otherwise the range of ${along.column} that was tested`)));
  };
  curves.onchange();

  const request = () => ({ ...curves.read(), value: value.read(), relative: meaning.value === "share", bounds: bounds.read() && { [along.column]: bounds.read() } });
  const show = ({ solutions }, asked, files) => {
    const by = asked.by ?? [];
    const isPlain = asked.relative && asked.value <= 1; // otherwise "not reached" needs its reason
    const headers = [...by, asked.column, `${coverageOf(asked)} interval`, "Chance that it is reached", "Searched"];
    return [
      firstRows("Doses", headers, solutions, (each) => [...by.map((name) => each.row[name]), ...dose(each)]),
      remarks(solutions.flatMap((each) => each.warnings).filter(({ code }) => code !== "not_reached" || !isPlain)),
      files(),
    ];
  };
  return question(open, { action: "Find the dose", route: "solve", fields: [curves, search], request, show, more: ["coverage", "include_noise", "seed", "units"] });
}

/** An end that is null lies outside the range searched: the lower below it, unless the median is above. */
function intervalOf({ median, lower, upper, min, max }) {
  if (lower === null && upper === null) return median === null ? "" : "Not bounded";
  return `${lower === null ? `under ${figure(min)}` : figure(lower)} to ${upper === null ? `over ${figure(max)}` : figure(upper)}`;
}

function dose(found) {
  const { median, p_reached, min, max } = found;
  if (min === max) return ["Only one dose tested", "", "", figure(min, 5)];
  return [median === null ? "Not reached" : strong(figure(median)), intervalOf(found), chance(p_reached), range({ min, max })];
}

function unknowns(open) {
  const start = (columns) => ({ keep: columns.filter((name) => name !== open.target.column).slice(0, MOST_COPIED), dilution: columns.find((name) => /dilut/i.test(name)) });
  const [file, column] = [tableInput("Readings", ["dilution", "keep"], start), doseSelect(open)];
  const groups = options(["average_over", "allow_new_groups"], open.context, `${open.model.name} readings`);
  const request = () => ({ column: column.value, ...groups.request() });
  const show = ({ solutions }, asked, files) => {
    const kept = asked.keep ?? [];
    const amount = ({ median, outside }) => (median !== null ? strong(figure(median)) : outside ? `${outside === "below" ? "Below" : "Above"} the standards` : "–");
    const notes = ({ warnings }) => warnings.filter(({ code }) => code !== "not_reached").map(({ message }) => inPageWords(message)).join(" ");
    const cells = (each) => [...kept.map((name) => cellText(each.keep[name])), figure(each.value, 6), amount(each), each.median === null ? "" : intervalOf(each), long(notes(each))];
    return [
      firstRows("Unknowns", [...kept, open.target.column, asked.column, `${coverageOf(asked)} interval`, "Notes"], solutions, cells),
      asked.dilution && hint(`Each is multiplied by its ${asked.dilution}.`),
      files(),
    ];
  };
  const fields = [grid(giving(field("Column of the standards", column), "column")), groups];
  return [
    hint(`Give a table with each sample's reading under ${open.target.column}, and any columns that say which curve it belongs to.`),
    question(open, { action: "Read them", route: "solve", file, fields, request, show, more: ["coverage", "seed", "units"] }),
  ];
}
