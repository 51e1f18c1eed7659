// One model: its fit while that runs, and then its tabs.

import { button, card, el, fill, hint, link, save } from "../dom.js";
import { ask, diagnosticsOf, modelPath, pause, send, whenDone } from "../api.js";
import { columnsOf } from "../conditions.js";
import { count, label, percent, when } from "../format.js";
import { loaded, notices, outlet } from "../states.js";
import { checksTab } from "../tabs/checks.js";
import { compareTab } from "../tabs/compare.js";
import { forecastTab } from "../tabs/forecast.js";
import { responseTab } from "../tabs/response.js";
import { solveTab } from "../tabs/solve.js";
import { suggestTab } from "../tabs/suggest.js";
import { versionsTab } from "../tabs/versions.js";

const TABS = new Map([
  ["response", ["Response", responseTab]],
  ["checks", ["Checks", checksTab]],
  ["forecast", ["Forecast", forecastTab]],
  ["solve", ["Find a dose", solveTab]],
  ["compare", ["Compare", compareTab]],
  ["suggest", ["What next", suggestTab]],
  ["versions", ["Versions", versionsTab]],
]);

let open = null; // so that conditions and diagnostics carry over between tabs

const isUnfinished = (model) => ["queued", "fitting"].includes(model.status);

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

function fitting(first, onEnd) {
  const bar = el("progress", { ariaLabel: "Progress of the fit" });
  const [words, cancelled] = [hint(), outlet("Cancelling…")];
  const cancel = button("Cancel the fit", () => {
    cancel.disabled = true;
    cancelled.load(async () => {
      // Deleting is how a fit is stopped, so one that has just ended is left alone.
      const path = modelPath(first.id);
      if (isUnfinished(await ask(path))) await send(path, { method: "DELETE" });
    });
  });
  const follow = async (model) => {
    while (isUnfinished(model)) {
      if (model.status === "fitting") bar.value = model.progress;
      fill(words, model.status === "queued" ? "Waiting for its turn." : `${percent(model.progress)} done.`);
      await pause();
      if (!node.isConnected) return;
      model = await ask(modelPath(model.id));
    }
  };
  const node = card(
    `Trying models of ${first.target.column} on ${count(first.n_rows)} rows`,
    bar,
    words,
    hint("The fit goes on if you leave this page."),
    el(".buttons", {}, cancel),
    cancelled,
  );
  const end = () => node.isConnected && onEnd();
  follow(first).then(end, end);
  return node;
}

function ended(model) {
  return card(
    model.status === "failed" ? "The fit failed" : "The fit was cancelled",
    notices("error", model.error ? [model.error] : []),
    el("p", {}, link("Start again", "#/")),
  );
}

/** What /plot shows unasked. The conditions that it holds are where the sliders start. */
async function startAtFirstView(model, features) {
  const { view } = await ask("plot", { body: { model: model.id } });
  const values = new Map(Object.entries(view.fixed));
  for (const feature of features) feature.value = values.get(feature.column) ?? feature.value;
  return view;
}

async function ready(model, tab) {
  if (open?.id !== model.id) {
    const features = columnsOf(model, await ask(modelPath(model.id, "schema")));
    let found = null;
    const diagnostics = async () => (found ??= await diagnosticsOf(model));
    let view = null;
    const firstView = async () => (view ??= await startAtFirstView(model, features));
    open = { id: model.id, features, diagnostics, firstView };
  }
  const reporting = outlet("Writing the report…");
  const download = async () => {
    const reply = await whenDone(`${modelPath(model.id, "report")}?wait=2`);
    save(await reply.blob(), `${model.name}-v${model.version}.html`);
  };
  const tabs = [...TABS].map(([name, [title]]) =>
    el("a", { href: `#/models/${model.id}/${name}`, ariaCurrent: name === tab ? "page" : null }, title),
  );
  const facts = [`${count(model.n_rows)} rows of ${model.target.column}`, when(model.created_at), ...model.aliases];
  return [
    el(
      ".heading",
      {},
      el("div", {}, el("h1", {}, label(model)), hint(facts.join(" · "))),
      button("Download the report", () => reporting.load(download)),
    ),
    reporting,
    el("nav", { ariaLabel: "Model" }, tabs),
    TABS.get(tab)[1]({ ...open, model }),
  ];
}
