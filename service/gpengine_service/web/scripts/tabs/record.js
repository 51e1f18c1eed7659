// How each added batch was forecast before it was learned from, and which lab is drifting.

import { card, hint, text } from "../dom.js";
import { ask, modelPath, versionsOf } from "../api.js";
import { downloads, firstRows } from "../downloads.js";
import { conditionsText, figure, percent } from "../format.js";
import { drawn, fetchPlot } from "../plot.js";
import { loaded, notices, success } from "../states.js";
import { isTakenBack, lineOf } from "./history.js";

export const SCORE_HEADERS = ["Results", "CRPS", "Result minus forecast", "90% intervals held"];
export const scoreCells = ({ n, crps, bias, coverage }) => [n, figure(crps), figure(bias), percent(coverage)];

export function recordTab(open) {
  const { model, targeted } = open;
  const path = `${modelPath(model.id, "performance")}?${new URLSearchParams(targeted)}`;
  return loaded("Reading the track record…", async () => {
    const [{ batches, alarms }, versions] = await Promise.all([ask(path), versionsOf(model.name)]);
    const line = lineOf(model, versions);
    const start = line.find(({ parent }) => !parent);
    const since = start && start !== line.at(-1) ? ` It starts after version ${start.version}, when later rows were taken back.` : "";
    if (!batches.length) return card("Track record", text("It starts with the first batch that is given under Add results. Each is forecast before it is learned from."));
    const rows = batches.toReversed().flatMap((batch) => batch.scores.flatMap((score) => [score, ...score.groups].map((own) => ({ batch, score, own }))));
    const cells = ({ batch, score, own }) => [
      [batch.batch, batch.time && ` (${batch.time})`, isTakenBack(batch.batch, line) ? ", taken back" : ""].join(""),
      [score.model.version, ...score.aliases].join(", "),
      own.row ? conditionsText(own.row) : "All",
      ...scoreCells(own),
    ];
    const plot = async (signal) => {
      const reply = await fetchPlot(open, { kind: "performance" }, signal);
      return reply.figure.data.length ? drawn(reply, "Each batch's results, less their forecasts") : text("This version has no scored batch of its own.");
    };
    return [
      card("Alarms", alarms.length ? notices("warning", alarms) : success(`No lab is drifting away from version ${model.version}.`)),
      card("Errors over time", hint(`A line that stays on one side of 0 is a drift.${since}`), loaded("Drawing…", plot)),
      card("Each batch", firstRows("Batches", ["Batch", "Forecast by version", "Group", ...SCORE_HEADERS], rows, cells), downloads(`${model.name}-record`, path)),
    ];
  });
}
