// Why a forecast is as high or as low as it is.

import { card, el, fill, folded, group, hint, lead, long, tick } from "../dom.js";
import { conditionFields, varies } from "../conditions.js";
import { giving } from "../controls/options.js";
import { firstRows, ownTable } from "../downloads.js";
import { conditionsText, coverageOf, figure, interval, percent, targetName } from "../format.js";
import { question } from "../question.js";
import { remarks } from "../states.js";
import { places } from "./checks.js";

/** `conditions` are the fields of the forecast that it explains. */
export function explanation(open, conditions) {
  const start = conditionFields(open.features.filter(varies));
  const other = el(".stack");
  const hasStart = el("input", { type: "checkbox", onchange: () => fill(other, hasStart.checked && group("Start from", start)) });
  const request = () => {
    const [row, against] = [conditions.read(), hasStart.checked ? start.read() : null];
    return { row: row.fixed, against: against?.fixed, average_over: [...new Set([...row.average_over, ...(against?.average_over ?? [])])] };
  };
  const show = ({ response, baseline, contributions, runs, warnings }, asked, files) => {
    const parts = contributions.toSorted((a, b) => Math.abs(b.mean) - Math.abs(a.mean));
    const verdict = ({ lower, upper }) => (upper < 0 ? "Lowers it" : lower > 0 ? "Raises it" : "No clear effect");
    const [headers, where] = places(runs);
    return [
      lead(`The underlying ${targetName(open.target)} is ${figure(response)} here, and ${figure(baseline)} ${asked.against ? "at the start" : "on average over the table"}.`),
      hint(`That leaves out the noise of a measurement${asked.average_over ? `, and is for the average ${asked.average_over.join(" and ")}` : ""}. So it can differ from the forecast of a new result.`),
      firstRows("Contributions", ["Column", "Adds", `${coverageOf(asked)} interval`, "Effect"], parts, (each) => [each.column, figure(each.mean), interval(each), verdict(each)]),
      files(),
      remarks(warnings),
      folded(
        "The runs that this forecast leans on most",
        ownTable("Runs", [...headers, "Conditions", "Result", "Weight"], runs.map((each) => [...where(each), long(conditionsText(each.row)), figure(each.result), percent(each.weight)])),
      ),
    ];
  };
  const fields = [giving(tick("Start from other conditions than the table's average", hasStart), "against"), other];
  const asking = question(open, { action: "Explain", route: "explain", fields, request, show, more: ["coverage", "seed", "units"] });
  conditions.addEventListener("input", asking.mark);
  return card("Why is it so high or low?", hint("What each of the conditions above adds to the forecast."), asking);
}
