// The difference between two conditions or labs.

import { card, el, text } from "../dom.js";
import { conditionFields, put, varies } from "../conditions.js";
import { chance, interval, targetName, within } from "../format.js";
import { notices, question } from "../states.js";

export function compareTab({ model, features }) {
  const sides = [0, 1].map(() => conditionFields(features.filter(varies)));
  const fields = sides.map((side, k) => el("fieldset", {}, el("legend", {}, `Condition ${"AB"[k]}`), side));
  const answer = async () => {
    const [a, b] = sides.map((side) => side.read());
    if (JSON.stringify(a) === JSON.stringify(b)) return text("The two conditions are the same. Change one of them.");
    const average_over = [...new Set([...a.average_over, ...b.average_over])];
    const [found, calls] = await put("compare", model, { a: a.fixed, b: b.fixed, average_over });
    const verdict =
      found.lower > 0 ? "Condition A is higher." : found.upper < 0 ? "Condition B is higher." : "The data don't show a clear difference.";
    return [
      el("p.lead", {}, el("b", {}, verdict)),
      text(
        `In ${targetName(model.target)}, A minus B is ${within(found.mean, found)}, with a 95% ` +
          `interval of ${interval(found)}. The chance that A is higher is ${chance(found.p_greater)}.`,
      ),
      notices("warning", found.warnings),
      calls,
    ];
  };
  return card("Compare two conditions", question("Compare", el(".pair", {}, fields), answer));
}
