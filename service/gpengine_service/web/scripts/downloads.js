// Tables of answers, and saving them as files.

import { button, buttons, el, hint, table } from "./dom.js";
import { send } from "./api.js";
import { count } from "./format.js";
import { outlet, success } from "./states.js";

const MOST_SHOWN = 200;
const FORMATS = { xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", csv: "text/csv" };

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Buttons that each save a file. Each of `files` has a button's words, a file's name, and a request for it. */
export function savers(files) {
  const saving = outlet("Writing the file…");
  const saver = ([words, name, request]) =>
    button(words, () =>
      saving.load(async (signal) => {
        save(await (await request(signal)).blob(), name);
        return success(`Saved ${name}.`);
      }),
    );
  return el(".stack", {}, buttons(files.map(saver)), saving);
}

/** The service's own table for a request, with every row and every digit. */
export function downloads(name, path, body, words = "Download") {
  const file = ([ending, Accept]) => [
    `${words} as ${ending.toUpperCase()}`,
    `${name}.${ending}`,
    (signal) => send(path, { body, signal, headers: { Accept } }),
  ];
  return savers(Object.entries(FORMATS).map(file));
}

/** A table of the first `items`. `cells` gives each one's row. */
export function firstRows(name, headers, items, cells) {
  return [
    table(name, headers, items.slice(0, MOST_SHOWN).map(cells)),
    items.length > MOST_SHOWN && hint(`These are the first ${MOST_SHOWN} of ${count(items.length)}. The download has them all.`),
  ];
}

/** A table that the page puts together itself, with a button that saves it. */
export function ownTable(name, headers, rows) {
  const csv = async () => new Response(`\ufeff${[headers, ...rows].map((row) => row.map(csvCell).join()).join("\r\n")}\r\n`);
  const file = [`Download the ${name.toLowerCase()}`, `${name.toLowerCase().replaceAll(" ", "-")}.csv`, csv];
  return [firstRows(name, headers, rows, (row) => row), savers([file])];
}

/** An apostrophe keeps a spreadsheet from running a label as a formula. */
function csvCell(cell) {
  const text = String(cell?.textContent ?? cell ?? "");
  const isFormula = /^\s*[=+\-@]/.test(text) && !/^-[\d.e+-]+( to [\d.e+-]+)?$/.test(text);
  return `"${(isFormula ? "'" : "") + text.replaceAll('"', '""')}"`;
}
