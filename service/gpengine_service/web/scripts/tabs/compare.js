// The difference between two conditions or labs.

import { card, el, group, lead, strong, text } from "../dom.js";
import { conditionFields, varies } from "../conditions.js";
import { giving } from "../controls/options.js";
import { chance, coverageOf, interval, targetName, within } from "../format.js";
import { question } from "../question.js";
import { remarks } from "../states.js";

export function compareTab(open) {
  const sides = ["a", "b"].map((side) => conditionFields(open.features.filter(varies), { memory: `${open.model.id} side ${side}` }));
  const fields = el(".pair", {}, sides.map((side, k) => giving(group(`Condition ${"AB"[k]}`, side), "ab"[k])));
  const request = () => {
    const [a, b] = sides.map((side) => side.read());
    return { a: a.fixed, b: b.fixed, average_over: [...new Set([...a.average_over, ...b.average_over])] };
  };
  const show = (found, asked, files) => {
    if (JSON.stringify(asked.a) === JSON.stringify(asked.b)) return text("The two conditions are the same. Change one of them.");
    const verdict = found.lower > 0 ? "Condition A is higher." : found.upper < 0 ? "Condition B is higher." : "The data don't show a clear difference.";
    return [
      lead(strong(verdict)),
      text(
        `In ${targetName(open.target)}, A minus B is ${within(found.mean, found)}, with a ${coverageOf(asked)} ` +
          `interval of ${interval(found)}. The chance that A is higher is ${chance(found.p_greater)}.`,
      ),
      remarks(found.warnings),
      files(),
    ];
  };
  const more = ["coverage", "include_noise", "seed", "units"];
  return card("Compare two conditions", question(open, { action: "Compare", route: "compare", fields, request, show, more }));
}
