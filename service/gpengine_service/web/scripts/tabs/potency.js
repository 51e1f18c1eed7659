// The IC50 and its kin, for every curve of a screen.

import { card, el, folded, hint, numberInput, strong, text } from "../dom.js";
import { control, options } from "../controls/options.js";
import { firstRows } from "../downloads.js";
import { conditionsText, coverageOf, figure } from "../format.js";
import { question } from "../question.js";
import { notices } from "../states.js";
import { curveFields, numericColumns } from "./curves.js";

const MOST_NOTES = 200;
const DIRECTIONS = { falling: "Falls", rising: "Rises", flat: "Inactive", biphasic: "Biphasic", null: "Only one dose" };
const MARKS = { not_reached: "outside the doses", plateau_not_reached: "no plateau", extrapolation: "extrapolated" };

function estimate(own) {
  const end = (value) => figure(value ?? "?");
  return own ? [strong(figure(own.median)), el("small", {}, `${end(own.lower)} to ${end(own.upper)}`)] : "–";
}

export function potencyTab(open) {
  if (!numericColumns(open).length) return card("Potency", text("This needs a column of doses, and the model has no numeric column."));
  const effect = numberInput(50, { min: 1, max: 99 });
  const curves = curveFields(open, control("effect", effect, "In percent, so 90 for an IC90"));
  const reference = options(["reference"], open.context, `${open.model.name} reference`);
  const request = () => ({ ...curves.read(), ...reference.request(), effect: effect.valueAsNumber / 100 });

  const show = ({ curves: found }, asked, files) => {
    const [share, by] = [figure(100 * asked.effect), asked.by ?? []];
    const figures = [["ic", `IC${share}`], ["ec", `EC${share}`], ["baseline", "Baseline"], ["emax", "Emax"], ["slope", "Slope"], ["auc", "AUC"]];
    if (asked.reference) figures.push(["relative_potency", "Relative potency"]);
    const marks = ({ warnings }) => [...new Set(warnings.map(({ code }) => MARKS[code]).filter(Boolean))].join(", ");
    const cells = (each) => [...by.map((name) => each.row[name]), [DIRECTIONS[each.direction], el("small", {}, marks(each))], ...figures.map(([name]) => estimate(each[name]))];
    const notes = found.flatMap(({ row, warnings }) => warnings.map(({ message }) => ({ message, about: conditionsText(Object.fromEntries(by.map((name) => [name, row[name]]))) })));
    return [
      firstRows("Potency", [...by, "Curve", ...figures.map(([, title]) => title)], found, cells),
      hint(
        `Doses are in the units of ${asked.column}, and each figure has its ${coverageOf(asked)} interval under it. The IC is for a complete effect, and ` +
          "the EC for the effect of the highest dose, which is Emax. A dash or a question mark is a figure that the doses tested don't bound. " +
          "Where there is no plateau, other doses would move the EC. The slope is the Hill slope. The AUC is the mean response over a curve's own " +
          "doses, as a share of its baseline or its bound, so it compares only curves that were tested at the same doses.",
      ),
      files(),
      notes.length > 0 && folded(`Notes on the curves (${notes.length})`, notices("warning", notes.slice(0, MOST_NOTES), notes.length)),
    ];
  };
  const asking = question(open, { action: "Work out the potency", route: "potency", fields: [curves, reference], request, show, more: ["coverage", "seed", "units"] });
  if (open.model.dose) asking.run();
  return card("Potency", asking);
}
