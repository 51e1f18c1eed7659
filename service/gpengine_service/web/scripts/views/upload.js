// The start: choose a table.

import { button, buttons, el, field, hint, lead, link } from "../dom.js";
import { send } from "../api.js";
import { copyOf, fileInput } from "../controls/files.js";
import { outlet } from "../states.js";
import { takeFile } from "./draft.js";

/** A place to drop a file on. `take` gets a promise of it. */
export function dropZone(take, ...children) {
  const zone = el("section.drop", {}, children);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer.files[0]) take(copyOf(event.dataTransfer.files[0]));
  };
  return zone;
}

export function uploadView() {
  const opening = outlet("Reading the table…");
  const take = (file) =>
    file &&
    opening.load(async () => {
      await takeFile(await file);
      location.hash = "#/setup";
    });
  const example = async () => new File([await (await send("web/example.csv")).blob()], "example.csv");
  return el(
    ".stack",
    {},
    el("h1", {}, "From a table of experiments to a forecast"),
    lead("See what drives your result, how sure that is, and what to try next."),
    dropZone(
      take,
      field("Drop a spreadsheet here, or choose one", fileInput(take), "XLSX, CSV or TSV: a table of runs, or plates as grids."),
      buttons(button("Try the example", () => take(example())), hint("Simulated cell viability in three labs.")),
    ),
    opening,
    el("p", {}, "No results yet? ", link("Plan a first batch", "#/design"), "."),
  );
}
