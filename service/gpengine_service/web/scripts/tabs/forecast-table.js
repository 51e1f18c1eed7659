// Forecasts, or draws, for each row of a file.

import { card, folded, grid, hint, long } from "../dom.js";
import { varies } from "../conditions.js";
import { tableInput } from "../controls/files.js";
import { control, options } from "../controls/options.js";
import { result } from "../controls/widgets.js";
import { firstRows } from "../downloads.js";
import { cellText, chance, count, counted, coverageOf, figure, interval, targetName, within } from "../format.js";
import { question } from "../question.js";
import { caution, notices, success } from "../states.js";
import { inPageWords } from "../words.js";

const MOST_COPIED = 6; // columns of the file, into the table on the page

export const allTargets = ({ targets }) => (targets.length > 1 ? targets.map(({ column }) => column) : []);

export function tableForecast(open) {
  const { model, target, features, context } = open;
  const outer = features.filter(varies).flatMap((feature) => feature.outer);
  const needed = features.filter((each) => varies(each) && !outer.includes(each.column)).map(({ column }) => column);
  const file = tableInput("Table to forecast", ["keep"], (columns) => ({ keep: columns.slice(0, MOST_COPIED) }));
  const [groups, least] = [options(["check", "average_over", "allow_new_groups"], context, `${model.name} table`), result(target)({})];
  const request = () => ({ ...groups.request(), threshold: least.read(), targets: allTargets(open), on_error: "report" });

  const show = ({ predictions, check }, asked, files) => {
    const failed = predictions.filter(({ errors }) => errors.length);
    const errors = notices("error", failed.slice(0, 100).flatMap((each) => each.errors));
    if (failed.length === predictions.length) return [caution("No row could be forecast, so there is nothing to save."), errors];
    const extras = [
      ["p_at_least", `Chance of ${asked.threshold} or more`, chance],
      ["p_pass", "Chance of passing", chance],
      ["outside_interval", "Result", (isOutside) => (isOutside ? "Outside" : "Inside")],
    ].filter(([name]) => predictions.some((each) => each[name] != null));
    const cells = (each) => [
      ...(asked.keep ?? []).map((name) => cellText(each.keep?.[name])),
      ...(each.errors.length ? ["", ""] : [within(each.mean, each), interval(each)]),
      ...extras.map(([name, , worded]) => (each[name] == null ? "" : worded(each[name]))),
      long([...each.errors, ...each.warnings].map(({ message }) => inPageWords(message)).join(" ")),
    ];
    const headers = [...(asked.keep ?? []), `Forecast ${targetName(target)}`, `${coverageOf(asked)} interval`, ...extras.map(([, title]) => title), "Notes"];
    return [
      failed.length
        ? [caution(`${count(failed.length)} of the ${count(predictions.length)} rows couldn't be forecast. They have no figures in the download.`), errors]
        : success(`${counted(predictions.length, "row")} forecast.`),
      check && hint(`${count(check.flagged)} of ${counted(check.checked, "result")} lie outside their interval, where chance would put ${figure(check.expected, 2)}.`),
      firstRows("Forecasts", headers, predictions, cells),
      files({ ...asked, keep: undefined }),
    ];
  };
  const tooMany = (asked, files) => [hint("The table is too long to show here. It can be downloaded if every row can be forecast."), files({ ...asked, keep: undefined, on_error: "error" })];
  const fields = [groups, target.kind !== "binary" && grid(control("threshold", least, least.placeholder))];
  const more = ["coverage", "include_noise", "prefix", "require", "quantiles", "units"];
  return card(
    "Forecast a table",
    hint(`It needs these columns: ${needed.join(", ")}. You get it back with the forecasts added.`),
    question(open, { action: "Forecast the table", route: "predict", file, fields, request, show, more, tooMany }),
  );
}

export function tableDraws(open) {
  const file = tableInput("Table to draw for");
  const fields = options(["n_samples", "seed", "include_noise", "prior", "average_over", "allow_new_groups", "units"], open.context, `${open.model.name} draws`);
  const request = () => ({ ...fields.request(), targets: allTargets(open) });
  const show = ({ samples, seed, warnings }, asked, files) => [
    success(`${counted(samples.length, "draw")} at ${counted(samples[0].length, "row")}, from the seed ${seed}.`),
    notices("warning", warnings.slice(0, 100), warnings.length),
    files({ ...asked, seed }),
  ];
  const asking = question(open, { action: "Draw", route: "samples", file, fields, request, show });
  return card("Simulate", folded("Draw plausible values for a whole table at once", asking));
}
