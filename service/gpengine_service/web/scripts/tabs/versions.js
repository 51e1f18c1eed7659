// A name's versions: compare two, promote one, and add results to make the next.

import { button, card, el, field, hint, select, table } from "../dom.js";
import { ask, diagnosticsOf, modelPath } from "../api.js";
import { count, figure, label, percent } from "../format.js";
import { outlet, question, success } from "../states.js";
import { HEADERS, cellsOf, paged } from "../views/list.js";
import { additions } from "./additions.js";

const ALIAS = "production";

export function versionsTab({ model }) {
  const promoted = outlet("Promoting…");
  const promote = (chosen) =>
    promoted.load(async () => {
      const body = { version: chosen.version };
      await ask(modelPath(chosen.name, "aliases", ALIAS), { method: "PUT", body });
      await list.refresh();
      return success(`${chosen.name}@${ALIAS} is now version ${chosen.version}.`);
    });
  const action = (each) =>
    each.status === "ready" && !each.aliases.includes(ALIAS) && button(`Promote version ${each.version}`, () => promote(each));

  const list = paged(`models?name=${encodeURIComponent(model.name)}`, (versions) => [
    card(
      `Versions of ${model.name}`,
      table("Versions", [...HEADERS, "Action"], versions.map((each) => [...cellsOf(each), action(each)])),
      hint(`Programs that ask for ${model.name}@${ALIAS} get the promoted version. To roll back, promote an earlier one.`),
    ),
    comparison(versions.filter((each) => each.status === "ready")),
  ]);
  return [promoted, list, additions(model)];
}

function comparison(versions) {
  if (versions.length < 2) return null;
  const choices = versions.map((each, k) => [k, label(each)]);
  const picks = [1, 0].map((value) => select(choices, { value }));
  const answer = async () => {
    const chosen = picks.map((pick) => versions[pick.value]);
    const facts = await Promise.all(chosen.map(async (each) => factsOf(each, await diagnosticsOf(each))));
    const rows = Object.keys(facts[0]).map((name) => [name, ...facts.map((each) => el("span.long", {}, each[name]))]);
    return [
      table("Two versions", ["", ...chosen.map(label)], rows),
      chosen[0].data_sha256 !== chosen[1].data_sha256 &&
        hint("Each is scored on its own table, so harder rows can make the better model score worse."),
    ];
  };
  const fields = el(".fields", {}, field("First version", picks[0]), field("Second version", picks[1]));
  return card("Compare two versions", question("Compare the versions", fields, answer));
}

function factsOf({ n_rows, features, fit }, { cross_validation: scores, summary }) {
  return {
    Rows: count(n_rows),
    Columns: features.map((each) => each.column).join(", "),
    CRPS: figure(scores.crps),
    RMSE: figure(scores.rmse),
    "90% intervals held": percent(scores.coverage),
    "Main candidate": `${fit.kernel}, ${fit.likelihood} on the ${fit.output_transform} scale`,
    Summary: summary,
  };
}
