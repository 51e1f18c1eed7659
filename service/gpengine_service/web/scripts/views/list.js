// Every model and version, newest first, and opening a saved one.

import { button, buttons, card, el, field, folded, hint, link, long, table } from "../dom.js";
import { ask, create, form } from "../api.js";
import { fileInput } from "../controls/files.js";
import { count, label, when } from "../format.js";
import { outlet, watched } from "../states.js";
import { asName } from "./draft.js";

export const HEADERS = ["Model", "In use as", "Status", "Forecasts", "Rows", "Created", "Description"];

export const targetsOf = (model) => model.targets ?? [model.target];

export const cellsOf = (model) => [
  link(label(model), `#/models/${model.id}`),
  model.aliases.join(", "),
  model.status,
  targetsOf(model).map(({ column }) => column).join(", "),
  count(model.n_rows),
  when(model.created_at),
  model.description && long(model.description),
];

/** The part of a model that a list shows, so that a fit's progress doesn't redraw it. */
export const listed = ({ progress, ...rest }) => rest;

export function listView() {
  let pages = 1;
  const read = async () => {
    const found = { models: [], next: "models" };
    for (let k = 0; k < pages && found.next; k++) {
      const { items, next } = await ask(found.next);
      Object.assign(found, { models: [...found.models, ...items.map(listed)], next });
    }
    return found;
  };
  const older = () => {
    pages++;
    list.refresh();
  };
  const show = ({ models, next }) =>
    models.length
      ? el(
          "section",
          {},
          table("Models", HEADERS, models.map(cellsOf)),
          next && buttons(button("Show older ones", older)),
          hint("Open a model to compare its versions, promote one, or add results."),
        )
      : card("There are no models yet", el("p", {}, link("Fit one from a spreadsheet", "#/")));
  const list = watched("Loading the models…", read, show);
  return el(".stack", {}, el("h1", {}, "Models"), list, importing());
}

function importing() {
  const opening = outlet("Opening the model…");
  const take = (chosen) =>
    chosen &&
    opening.load(async () => {
      const file = await chosen;
      const model = await create("models/import", form(file, { name: asName(file.name.replace(/(\.model)?\.\w+$/, "")) }));
      location.hash = `#/models/${model.id}`;
    });
  return folded("Add a saved model", field("Saved model", fileInput(take, { accept: ".zip" }), "It is named after its file"), opening);
}
