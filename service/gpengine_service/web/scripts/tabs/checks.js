// How far the model can be trusted, and what else was tried.

import { card, el, folded, hint, table, text } from "../dom.js";
import { range } from "../conditions.js";
import { figure, interval, percent } from "../format.js";
import { drawn, fetchPlot } from "../plot.js";
import { loaded } from "../states.js";

const WAITING = "Testing the model on rows that it hasn't seen…";
const BASELINES = {
  pooled: "Groups pooled",
  separate: "A model for each group",
  linear: "Linear regression",
  average: "Guessing the average",
};

export function diagnosticPlot({ model, diagnostics }, kind, title, caption) {
  const draw = async () => {
    await diagnostics();
    return drawn((await fetchPlot(model, { kind })).figure, `${title}. ${caption}`);
  };
  return card(title, hint(caption), loaded(WAITING, draw));
}

export function checksTab(open) {
  const part = (title, caption, show) =>
    card(title, hint(caption), loaded(WAITING, async () => show(await open.diagnostics())));
  return [
    el(
      ".pair",
      {},
      diagnosticPlot(open, "held_out", "Forecasts against results", "Each row was forecast without itself or its replicates."),
      diagnosticPlot(open, "calibration", "Are the intervals honest?", "Below the line they are too narrow, and above it cautious."),
    ),
    part("Against simpler models", "CRPS is the error of the whole forecast, and RMSE that of its mean. Lower is better.", scores),
    part("Choices compared", "Each pair was scored on the same rows, which it hadn't seen.", verdicts),
    part("Outliers", "Rows that the rest of the table makes very unlikely. They are still in the fit.", outliers),
    part("The candidates", "Weight is a candidate's part in the forecast. Evidence compares only those of one sample space.", candidates),
    card("How the table was read", columns(open.model)),
  ];
}

function scores({ cross_validation: own, baselines }) {
  const rows = [
    ["This model", own],
    ...Object.entries(own.leave_group_out).map(([column, each]) => [`This model, in a new ${column}`, each]),
    ...Object.entries(baselines).map(([name, each]) => [BASELINES[name] ?? name, each]),
  ];
  return table(
    "Scores",
    ["Model", "CRPS", "RMSE", "90% intervals held"],
    rows.map(([name, each]) => [name, figure(each.crps), figure(each.rmse), percent(each.coverage)]),
  );
}

function verdicts(found) {
  return found.verdicts.length ? found.verdicts.map((each) => text(each.message)) : text("There is no choice to compare.");
}

function outliers(found) {
  if (!found.outliers.length) return text("No row looks out of line.");
  const places = [["row", "Row"], ["line", "Line"], ["id", "Id"]].filter(([name]) => found.outliers.some((each) => each[name]));
  return table(
    "Outliers",
    [...places.map(([, title]) => title), "Measured", "Expected", "95% interval", "p"],
    found.outliers.map((each) => [...places.map(([name]) => each[name]), figure(each.observed), figure(each.median), interval(each), figure(each.p_value, 1)]),
  );
}

function candidates({ candidates: all }) {
  const [used, rest] = [all.filter((each) => each.weight > 0), all.filter((each) => !each.weight)];
  return [
    candidateTable("Candidates", used),
    rest.length > 0 && folded(`${rest.length} more, with no weight`, candidateTable("Other candidates", rest)),
  ];
}

function candidateTable(name, listed) {
  const logged = (each) =>
    Object.entries(each.input_transforms).flatMap(([column, kind]) => (kind === "identity" ? [] : column));
  return table(
    name,
    ["Weight", "Kernel", "Mean", "Likelihood", "Scale", "Noise", "Sample space", "Log evidence", "Log-like inputs"],
    listed.map((each) => [
      percent(each.weight),
      each.kernel,
      each.mean,
      each.likelihood,
      each.output_transform,
      each.noise,
      each.sample_space,
      each.integrated_log_evidence.toFixed(1),
      logged(each).join(", "),
    ]),
  );
}

function columns({ target, features }) {
  const values = (each) => (each.levels ? `${each.levels.length} levels` : range(each));
  const why = (each) => el("span.long", {}, each.reason);
  return table(
    "Columns",
    ["Column", "Role", "Values", "Why"],
    [
      [target.column, "target", target.kind, why(target)],
      ...features.map((each) => [each.column, each.role, values(each), why(each)]),
    ],
  );
}
