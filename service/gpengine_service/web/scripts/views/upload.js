// The start: choose a table.

import { button, el, field, hint } from "../dom.js";
import { send } from "../api.js";
import { outlet } from "../states.js";
import { setUp } from "./setup.js";

export const FILE_TYPES = ".csv,.tsv,.txt,.xlsx,.xls";

/** A browser won't send a file again once a spreadsheet has saved over it. */
export const copyOf = async (file) => new File([await file.arrayBuffer()], file.name);

export function uploadView() {
  const result = outlet("Reading the table…");
  const open = (find) => {
    result.replaceChildren();
    result.load(async () => setUp(await find()));
  };
  const take = (file) => file && open(() => copyOf(file));
  const example = async () => new File([await (await send("web/example.csv")).blob()], "example.csv");

  const input = el("input", {
    type: "file",
    accept: FILE_TYPES,
    onclick: () => (input.value = ""), // so that a corrected file can be chosen again
    onchange: () => take(input.files[0]),
  });
  const drop = el(
    "section.drop",
    {
      ondragover: () => drop.classList.add("over"),
      ondragleave: () => drop.classList.remove("over"),
      ondrop: (event) => {
        event.preventDefault();
        drop.classList.remove("over");
        input.files = event.dataTransfer.files;
        take(input.files[0]);
      },
    },
    field("Drop a spreadsheet here, or choose one", input, "XLSX, CSV or TSV, with a row for each measurement."),
    el(".buttons", {}, button("Try the example", () => open(example)), hint("Simulated cell viability in three labs.")),
  );
  return el(
    ".stack",
    {},
    el("h1", {}, "From a table of experiments to a forecast"),
    el("p.lead", {}, "See what drives your result, how sure that is, and what to try next."),
    drop,
    result,
  );
}
