// Every model and version, newest first.

import { button, card, el, hint, link, table } from "../dom.js";
import { ask } from "../api.js";
import { count, label, when } from "../format.js";
import { loaded } from "../states.js";

export const HEADERS = ["Model", "In use as", "Status", "Forecasts", "Rows", "Created"];

export const cellsOf = (model) => [
  link(label(model), `#/models/${model.id}`),
  model.aliases.join(", "),
  model.status,
  model.target.column,
  count(model.n_rows),
  when(model.created_at),
];

/** Calls `show` with the models so far, and offers more while there are more. */
export function paged(path, show) {
  const from = (next, earlier) => async () => {
    const page = await ask(next);
    const models = [...earlier, ...page.items];
    const more = () => node.load(from(page.next.slice(1), models));
    return [show(models), page.next && el(".buttons", {}, button("Show older ones", more))];
  };
  const node = loaded("Loading the models…", from(path, []));
  node.refresh = () => node.load(from(path, []));
  return node;
}

export function listView() {
  const show = (models) =>
    models.length
      ? el(
          "section",
          {},
          table("Models", HEADERS, models.map(cellsOf)),
          hint("Open a model to compare its versions, promote one, or add results."),
        )
      : card("There are no models yet", el("p", {}, link("Fit one from a spreadsheet", "#/")));
  return el(".stack", {}, el("h1", {}, "Models"), paged("models", show));
}
