// The next experiments to run, or the conditions that are forecast to be best.

import { card, el, field, folded, grid, hint, numberInput, select, strong, table } from "../dom.js";
import { titled, varies } from "../conditions.js";
import { CONSTRAINT_FIELDS } from "../controls/fields.js";
import { control, options } from "../controls/options.js";
import { chance, coverageOf, figure, interval, targetName, within } from "../format.js";
import { question } from "../question.js";
import { remarks } from "../states.js";
import { aimFields, scopeFields } from "./aims.js";

const ROUTES = [
  ["suggest", "Runs to try next"],
  ["best", "The best by forecast"],
];
const OPEN_UP_TO = 6; // columns

export function suggestTab(open) {
  const { model, context } = open;
  const free = open.features.filter(varies);
  const [route, runs] = [select(ROUTES), numberInput(4, { min: 1, step: 1 })];
  const [aims, scope] = [aimFields(open), scopeFields(model, free)];
  const [limits, constraints, offers] = [["require"], CONSTRAINT_FIELDS, ["untried", "candidates", "pending"]].map((names) => options(names, context, `${model.name} ${names[0]}`));
  const part = (title, node, isOpen = Object.keys(node.read()).length > 0) => Object.assign(folded(title, node), { open: isOpen });

  const request = () => {
    const { pending, ...offered } = offers.request();
    const asked = { n: runs.valueAsNumber, ...aims.read(), ...scope.read(), ...limits.request(), ...constraints.request(), ...offered };
    return route.value === "suggest" ? { ...asked, pending } : asked;
  };
  const show = (reply, asked, files) => {
    const found = reply.suggestions ?? reply.conditions;
    const targets = found[0].by_target ? open.targets.filter(({ column }) => Object.hasOwn(found[0].by_target, column)) : [open.target];
    const columns = Object.keys(found[0].row);
    const forecast = (own) => [strong(within(own.mean, own)), el("small", {}, interval(own))];
    const cells = (each, k) => [
      k + 1,
      ...columns.map((column) => figure(each.row[column], 10)),
      ...targets.map(({ column }) => forecast(each.by_target?.[column] ?? each)),
      ...(asked.require ? [chance(each.p_pass)] : []),
    ];
    const header = (name) => titled(open.features.find(({ column }) => column === name) ?? { column: name });
    const headers = [reply.suggestions ? "Run" : "Option", ...columns.map(header), ...targets.map((own) => `Forecast ${targetName(own)}`), ...(asked.require ? ["Chance of passing"] : [])];
    const about = reply.suggestions
      ? "The most valuable run is first. One with a modest forecast may be there because it could surprise. Fill in the bench sheet, and give it back under Add results."
      : `${found.length > 1 ? "None of these beats another in every aim. " : ""}These conditions may never have been run, so confirm them at the bench.`;
    const numbered = found.flatMap((each, k) => each.warnings.map(({ message }) => ({ message: `${headers[0]} ${k + 1}: ${message}` })));
    return [
      table(reply.suggestions ? "Suggestions" : "Best conditions", headers, found.map(cells)),
      hint(`Each forecast has its ${coverageOf(asked)} interval under it. ${about}`),
      remarks([...reply.warnings, ...numbered]),
      files(asked, reply.suggestions && "Download the bench sheet"),
    ];
  };
  const fields = [
    grid(field("Find", route), control("n", runs)),
    aims,
    limits,
    part("Where to look", scope, free.length <= OPEN_UP_TO || Object.keys(scope.read().bounds).length > 0),
    part("Constraints", constraints),
    part("Runs on offer, or under way", offers),
  ];
  const asking = question(open, { action: "Suggest experiments", route: () => route.value, fields, request, show, more: ["coverage", "seed", "units"] });
  return card("What to try next", asking);
}
