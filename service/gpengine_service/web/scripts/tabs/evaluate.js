// Fair comparisons of versions: on the same results, which none of them has seen.

import { card, field, grid, hint, lead, long, select } from "../dom.js";
import { diagnosticsOf } from "../api.js";
import { tableInput } from "../controls/files.js";
import { control } from "../controls/options.js";
import { some } from "../controls/widgets.js";
import { firstRows, ownTable } from "../downloads.js";
import { conditionsText, count, counted, figure, interval, label, percent } from "../format.js";
import { answering, question } from "../question.js";
import { notices } from "../states.js";
import { inPageWords } from "../words.js";
import { PRODUCTION } from "./history.js";
import { SCORE_HEADERS, scoreCells } from "./record.js";

/** `versions` are the ready ones, newest first. */
export function comparisons(open, versions) {
  return versions.length > 1 && [evaluation(open, versions), sideBySide(open, versions)];
}

function evaluation(open, versions) {
  const inUse = versions.slice(1).find(({ aliases }) => aliases.includes(PRODUCTION)) ?? versions[1];
  const models = some(() => versions.map(label).reverse())({}, [inUse, versions[0]].map(label));
  const by = some(() => open.features.filter(({ levels }) => levels).map(({ column }) => column))({});
  const request = () => ({ model: undefined, models: models.read(), by: by.read() });
  const show = ({ scores, seen, warnings }, _, files) => {
    const first = label(scores[0].model);
    const verdict = ({ model, against_first: { lower, upper } }) =>
      upper < 0 ? `${label(model)} is better than ${first}.` : lower > 0 ? `${label(model)} is worse than ${first}.` : `These results can't tell ${label(model)} from ${first}.`;
    const rows = scores.flatMap((score) => [score, ...score.groups].map((own) => [score.model, own]));
    const gap = ({ against_first: own }) => (own ? `${figure(own.mean)}${own.lower === null ? "" : ` (${interval(own)})`}` : "");
    const cells = ([model, own]) => [label(model), own.row ? conditionsText(own.row) : "All", ...scoreCells(own), gap(own)];
    return [
      scores.slice(1).map((each) => lead(verdict(each))),
      firstRows("Scores on new results", ["Version", "Group", ...SCORE_HEADERS, `CRPS minus that of ${first} (95%)`], rows, cells),
      seen > 0 && hint(`${counted(seen, "row")} that a version was fitted to had no part in this.`),
      notices("warning", warnings),
      files(),
    ];
  };
  const fields = grid(control("models", models), by.hasChildNodes() && control("by", by));
  return card(
    "Compare versions on new results",
    hint("Give results that have not been added yet. Lower CRPS is better."),
    question(open, { action: "Score the versions", route: "evaluate", file: tableInput("Results to score"), fields, request, show, more: ["units"] }),
  );
}

function sideBySide({ targeted }, versions) {
  const picks = [1, 0].map((value) => select(versions.map((each, k) => [k, label(each)]), { value }));
  const answer = async (places) => {
    const chosen = places.map((k) => versions[k]);
    const isFair = chosen[0].data_sha256 === chosen[1].data_sha256;
    const facts = await Promise.all(chosen.map(async (each) => factsOf(each, await diagnosticsOf(each, targeted), isFair)));
    return [
      ownTable("Two versions", ["Fact", ...chosen.map(label)], Object.keys(facts[0]).map((name) => [name, ...facts.map((each) => long(each[name]))])),
      !isFair && hint("Their tables differ, so their own scores can't rank them. Compare them on new results."),
    ];
  };
  const fields = grid(field("First version", picks[0]), field("Second version", picks[1]));
  return card("Two versions side by side", answering("Compare the versions", fields, () => picks.map((pick) => pick.value), answer));
}

function factsOf({ n_rows, features }, { cross_validation: scores, summary }, isFair) {
  return {
    Rows: count(n_rows),
    Columns: features.map((each) => each.column).join(", "),
    ...(isFair && { CRPS: figure(scores.crps), RMSE: figure(scores.rmse), "90% intervals held": percent(scores.coverage) }),
    Summary: inPageWords(summary),
  };
}
