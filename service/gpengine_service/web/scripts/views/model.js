// One model: its heading, and its tabs.

import { buttons, el, field, fill, hint, select } from "../dom.js";
import { ask, diagnosticsOf, modelPath, whenDone } from "../api.js";
import { columnsOf } from "../conditions.js";
import { giving } from "../controls/options.js";
import { savers } from "../downloads.js";
import { count, label, when } from "../format.js";
import { recall, remember } from "../memory.js";
import { loaded, watched } from "../states.js";
import { additionsTab } from "../tabs/additions.js";
import { checksTab } from "../tabs/checks.js";
import { compareTab } from "../tabs/compare.js";
import { forecastTab } from "../tabs/forecast.js";
import { potencyTab } from "../tabs/potency.js";
import { recordTab } from "../tabs/record.js";
import { responseTab } from "../tabs/response.js";
import { solveTab } from "../tabs/solve.js";
import { suggestTab } from "../tabs/suggest.js";
import { versionsTab } from "../tabs/versions.js";
import { ended, fitting, isUnfinished } from "./fitting.js";
import { targetsOf } from "./list.js";

const TABS = new Map([
  ["response", ["Response", responseTab]],
  ["checks", ["Checks", checksTab]],
  ["forecast", ["Forecast", forecastTab]],
  ["potency", ["Potency", potencyTab]],
  ["solve", ["Find a dose", solveTab]],
  ["compare", ["Compare", compareTab]],
  ["suggest", ["What next", suggestTab]],
  ["add", ["Add results", additionsTab]],
  ["record", ["Track record", recordTab]],
  ["versions", ["Versions", versionsTab]],
]);

const QUESTION_TABS = ["forecast", "potency", "solve", "compare", "suggest"];

let known = { id: null }; // so that what was fetched, typed and answered carries over between tabs

export function modelView(id, tab) {
  const node = loaded("Opening the model…", async function show() {
    const model = await ask(modelPath(id));
    document.title = `${label(model)} · gpengine`;
    if (model.status === "ready") return ready(model, TABS.has(tab) ? tab : "response");
    const title = el("h1", {}, label(model));
    return [title, isUnfinished(model) ? fitting(model, () => node.load(show)) : ended(model)];
  });
  return node;
}

/** What a tab gets: the model, the result that is in view, and its columns where the sliders left them. */
function opened(model, column, onAliasMoved) {
  const targets = targetsOf(model);
  const target = targets.find((each) => each.column === column) ?? targets[0];
  const targeted = targets.length > 1 ? { target: target.column } : {};
  const values = new Map(recall(`${model.id} values`, []));
  const features = columnsOf(model, known.schema).map((each) => ({ ...each, value: values.get(each.column) ?? each.value }));
  const diagnostics = async (scale = "identity") => {
    const [{ found }, key] = [known, `${scale} ${target.column}`];
    if (!found.has(key)) found.set(key, await diagnosticsOf(model, { scale, ...targeted }));
    return found.get(key);
  };
  const keepValues = () => remember(`${model.id} values`, features.map((each) => [each.column, each.value]));
  const context = { columns: [...features, ...targets].map((each) => each.column), features: features.filter((each) => !each.describes), targets };
  const viewMemory = `${model.id} ${target.column} view`;
  return { model, target, targets, targeted, features, context, diagnostics, viewMemory, keepValues, onAliasMoved };
}

async function ready(model, tab) {
  if (known.id !== model.id) known = { schema: await ask(modelPath(model.id, "schema")), id: model.id, found: new Map(), used: new Map() };
  const names = targetsOf(model).map(({ column }) => column);
  const described = (aliases) => hint([`${count(model.n_rows)} rows of ${names.join(", ")}`, when(model.created_at), ...aliases].join(" · "));
  const facts = watched("", async () => (await ask(modelPath(model.id))).aliases, described);

  const content = el(".stack");
  const show = () => {
    const [{ used }, key] = [known, `${tab} ${remember(`${model.name} target`, chosen.value)}`];
    const node = used.get(key) ?? el(".stack", {}, TABS.get(tab)[1](opened(model, chosen.value, facts.refresh)));
    // One that is untouched is made afresh, to start where the sliders are.
    if (QUESTION_TABS.includes(tab)) node.oninput = node.onsubmit = () => void used.set(key, node);
    fill(content, node);
  };
  const chosen = select(names, { onchange: show });
  chosen.selectedIndex = Math.max(names.indexOf(recall(`${model.name} target`)), 0);
  show();

  const report = (signal) => whenDone(`${modelPath(model.id, "report")}?wait=2`, { signal });
  const tabs = [...TABS].map(([name, [title]]) => el("a", { href: `#/models/${model.id}/${name}`, ariaCurrent: name === tab ? "page" : null }, title));
  return [
    el(
      ".heading",
      {},
      el("div", {}, el("h1", {}, label(model)), facts),
      buttons(
        names.length > 1 && giving(field("Result in view", chosen), "target"),
        savers([["Download the report", `${model.name}-v${model.version}.html`, report]]),
      ),
    ),
    el("nav", { ariaLabel: "Model" }, tabs),
    content,
  ];
}
