// Loading, error and warning states, which every part of the page shows alike.

import { button, buttons, el, fill } from "./dom.js";
import { Refusal, pause } from "./api.js";
import { askForKey } from "./key.js";
import { count } from "./format.js";
import { inPageWords } from "./words.js";

const REFRESH_MS = 4000;

/** A row is called by the number that its spreadsheet shows, which the service calls its line. */
function placed({ row, line, id, column, message, about }) {
  const where = [`Row ${line ?? row}`, column].filter(Boolean).join(", ") + (id ? ` (${id})` : "");
  const isSaid = !id && message.includes(`${line ? "line" : "row"} ${line ?? row}.`);
  return (row && !isSaid ? `${where}: ` : about ? `${about}: ` : "") + inPageWords(message);
}

function withChoices(kind, notice, choose) {
  const each = notice.choices.map((choice) => button(inPageWords(choice.label), () => choose(choice, notice)));
  const words = placed(notice);
  return el(`.notice.stack.${kind}`, { role: "group", ariaLabel: words }, el("p", {}, words), buttons(each));
}

/** Given `choose`, the notices that have choices come first, with a button for each. */
export function notices(kind, found, total = found.length, choose = null) {
  if (!found.length) return null;
  const asking = found.filter(({ choices }) => choose && choices?.length);
  const lines = [...new Set(found.filter((notice) => !asking.includes(notice)).map(placed))];
  if (total > found.length) lines.push(`And ${count(total - found.length)} more.`);
  return el(
    ".stack",
    { role: kind === "error" ? "alert" : "note" },
    asking.map((notice) => withChoices(kind, notice, choose)),
    lines.length > 0 && el(`ul.notice.${kind}`, { tabIndex: 0 }, lines.map((line) => el("li", {}, line))),
  );
}

/** Warnings about rows that the page made up itself, so that their numbers mean nothing. */
export const remarks = (found) => notices("warning", found.map(({ message }) => ({ message })));
export const success = (...words) => el("p.notice.done", { role: "status" }, words);
export const caution = (...words) => el("p.notice.warning", { role: "status" }, words);

/**
 * A part of the page that shows the result of some work. `load` keeps the last result in view
 * meanwhile. It gives the work a signal, which aborts when a later `load` overtakes it.
 */
export function outlet(waiting, choose = null) {
  const node = el(".stack");
  let latest = null;
  node.load = async (work) => {
    latest?.abort();
    const turn = (latest = new AbortController());
    addEventListener("hashchange", () => (node.ariaBusy === "true" ? node.clear() : turn.abort()), { signal: turn.signal });
    if (!node.hasChildNodes()) fill(node, el("p.loading", { role: "status" }, waiting));
    node.ariaBusy = "true";
    const content = await work(turn.signal).catch((error) => failure(error, () => node.load(work), choose));
    if (turn.signal.aborted) return;
    fill(node, content);
    node.ariaBusy = "false";
  };
  node.clear = () => {
    latest?.abort();
    fill(node);
    node.ariaBusy = "false";
  };
  return node;
}

export function loaded(waiting, work) {
  const node = outlet(waiting);
  node.load(work);
  return node;
}

/** Shows what `read` gives, and shows it again whenever that has changed. */
export function watched(waiting, read, show) {
  const node = outlet(waiting);
  let shown = null;
  const showing = (found) => {
    shown = JSON.stringify(found);
    return show(found);
  };
  node.refresh = () => node.load(async () => showing(await read()));
  const watch = async () => {
    for (await pause(REFRESH_MS); node.isConnected; await pause(REFRESH_MS)) {
      if (document.hidden || !shown || document.querySelector("dialog[open]")) continue;
      const before = shown;
      const found = await read().catch(() => null); // what is shown stays through an outage
      if (found && shown === before && JSON.stringify(found) !== shown) fill(node, showing(found));
    }
  };
  node.refresh().then(watch);
  return node;
}

function failure(error, retry, choose) {
  if (error.name === "AbortError") return null;
  if (!(error instanceof Refusal)) console.error(error);
  if (error.code === "scope_required") {
    const another = button("Use another key", async () => (await askForKey()) && retry());
    return [notices("error", error.errors), buttons(another)];
  }
  return [notices("error", error.errors ?? [error], error.total, choose), buttons(button("Try again", retry))];
}
