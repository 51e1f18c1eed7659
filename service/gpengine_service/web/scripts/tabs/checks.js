// How far the model can be trusted, and what else was tried.

import { card, el, folded, hint, long, text } from "../dom.js";
import { range } from "../conditions.js";
import { FIELDS } from "../controls/fields.js";
import { controls } from "../controls/options.js";
import { ownTable } from "../downloads.js";
import { conditionsText, figure, interval, percent } from "../format.js";
import { drawn, fetchPlot } from "../plot.js";
import { loaded } from "../states.js";
import { inPageWords } from "../words.js";

export const TESTING = "Testing the model on rows that it hasn't seen…";
const ROLES = { numeric: "Number", group: "Group", categorical: "Factor" };
const BASELINES = {
  pooled: "Groups pooled",
  separate: "A model for each group",
  linear: "Linear regression",
  average: "Guessing the average",
};

export function diagnosticPlot(open, kind, title, caption) {
  const draw = async (signal) => {
    await open.diagnostics();
    return drawn(await fetchPlot(open, { kind }, signal), title);
  };
  return card(title, caption && hint(caption), loaded(TESTING, draw));
}

export function checksTab(open) {
  return loaded(TESTING, async () => {
    const found = await open.diagnostics();
    const isBinary = open.target.kind === "binary";
    const scale = controls(["scale"], {});
    const score = async () => scores(await open.diagnostics(scale.read().scale), isBinary);
    const scored = loaded(TESTING, score);
    scale.onchange = () => scored.load(score);
    return [
      el(
        ".pair",
        {},
        diagnosticPlot(open, "held_out", "Forecasts against results", "Each row was forecast without itself or its replicates."),
        diagnosticPlot(open, "calibration", isBinary ? "Are the chances honest?" : "Are the intervals honest?"),
      ),
      card("Against simpler models", hint("CRPS is the error of the whole forecast, and RMSE that of its mean. Lower is better."), scale, scored),
      card("Choices compared", hint("Each pair was scored on the same rows, which it hadn't seen."), verdicts(found)),
      card("Outliers", hint("Rows that the rest of the table makes very unlikely. They are still in the fit."), outliers(found)),
      groups(found),
      card("The candidates", hint("Weight is a candidate's part in the forecast. Evidence compares only those of one sample space."), candidates(found)),
      card("How the table was read", columns(open)),
    ];
  });
}

/** An interval around a yes or a no says nothing, so a binary target has no coverage. */
function scores({ cross_validation: own, baselines }, isBinary) {
  const rows = [
    ["This model", own],
    ...Object.entries(own.leave_group_out).map(([column, each]) => [`This model, in a new ${column}`, each]),
    ...Object.entries(baselines).map(([name, each]) => [BASELINES[name] ?? name, each]),
  ];
  const shown = (cells) => cells.slice(0, isBinary ? -1 : undefined);
  return ownTable(
    "Scores",
    shown(["Model", "CRPS", "RMSE", "Typical miss", "90% intervals held"]),
    rows.map(([name, each]) => shown([name, figure(each.crps), figure(each.rmse), figure(each.median_miss), percent(each.coverage)])),
  );
}

function verdicts(found) {
  return found.verdicts.length ? found.verdicts.map((each) => text(each.message)) : text("There is no choice to compare.");
}

/** The headers and cells that say where some training rows are. A row with no line has only its place in the training table. */
export function places(rows) {
  const all = [["source", "From"], ["line", "Row"], ["id", "Id"], ["place", "Row of the training table"]];
  const placed = (each) => ({ ...each, place: each.line ? null : (each.number ?? each.row) });
  const known = all.filter(([name]) => rows.some((each) => placed(each)[name]));
  return [known.map(([, title]) => title), (each) => known.map(([name]) => placed(each)[name])];
}

function outliers({ outliers: odd }) {
  if (!odd.length) return text("No row looks out of line.");
  const [headers, where] = places(odd);
  const measured = ({ censored, observed }) => (censored ? `${censored} ${figure(observed)}` : figure(observed));
  return ownTable(
    "Outliers",
    [...headers, "Conditions", "Measured", "Expected", "95% interval", "p"],
    odd.map((each) => [...where(each), long(conditionsText(each.conditions ?? {})), measured(each), figure(each.median), interval(each), figure(each.p_value, 1)]),
  );
}

function groups({ groups: { columns: all } }) {
  const several = all.filter(({ levels }) => levels.length > 1);
  const rows = several.flatMap(({ column, levels }) => levels.map((each) => [column, each.level, each.n_rows, figure(each.offset), interval(each)]));
  const headers = ["Column", "Level", "Rows", "Above the average by", "95% interval"];
  return rows.length > 0 && card("Each group", folded(`${rows.length} levels`, ownTable("Groups", headers, rows)));
}

function candidates({ candidates: all }) {
  const [used, rest] = [all.filter((each) => each.weight > 0), all.filter((each) => !each.weight)];
  return [
    candidateTable("Candidates", used),
    rest.length > 0 && folded(`${rest.length} more, with no weight`, candidateTable("Other candidates", rest)),
  ];
}

/** A value of one of the API's fields, as its control words it. */
const chosen = (name, value) => FIELDS[name].widget.choices.find(([each]) => each === value)?.[1] ?? value;

function candidateTable(name, listed) {
  const logged = (each) =>
    Object.entries(each.input_transforms).flatMap(([column, kind]) => (kind === "identity" ? [] : column));
  return ownTable(
    name,
    ["Weight", "Kernel", "Trend", "Scatter", "Scale", "Noise", "Sample space", "Log evidence", "Log-like inputs"],
    listed.map((each) => [
      percent(each.weight),
      each.kernel,
      ...["mean", "likelihood", "output_transform", "noise"].map((name) => chosen(name, each[name])),
      each.sample_space,
      each.integrated_log_evidence?.toFixed(1),
      logged(each).join(", "),
    ]),
  );
}

function columns({ targets, features }) {
  const values = (each) => (each.levels ? `${each.levels.length} levels` : range(each));
  const why = (each) => long(inPageWords(each.reason));
  return ownTable(
    "Columns",
    ["Column", "Role", "Values", "Why"],
    [
      ...targets.map((each) => [each.column, "Result", chosen("kind", each.kind), why(each)]),
      ...features.map((each) => [each.column, ROLES[each.role], values(each), why(each)]),
    ],
  );
}
