// Loading, error and warning states, which every part of the page shows alike.

import { button, el, fill } from "./dom.js";
import { Refusal } from "./api.js";
import { askForKey } from "./key.js";
import { count } from "./format.js";

function placed({ row, column, message }) {
  const where = [row && `Row ${row}`, row && column].filter(Boolean).join(", ");
  return where ? `${where}: ${message}` : message;
}

export function notices(kind, found, total = found.length) {
  if (!found.length) return null;
  const lines = [...new Set(found.map(placed))];
  if (total > found.length) lines.push(`And ${count(total - found.length)} more.`);
  const list = el(`ul.notice.${kind}`, { tabIndex: 0 }, lines.map((line) => el("li", {}, line)));
  return el("div", { role: kind === "error" ? "alert" : "note" }, list);
}

export const success = (...words) => el("p.notice.done", { role: "status" }, words);

/**
 * A part of the page that shows the result of some work. `load` keeps the last result in view
 * meanwhile, and drops a result that a later `load` has overtaken.
 */
export function outlet(waiting) {
  const node = el(".stack");
  let latest = 0;
  node.load = async (work) => {
    const turn = ++latest;
    const isCurrent = () => turn === latest;
    if (!node.hasChildNodes()) fill(node, el("p.loading", { role: "status" }, waiting));
    node.ariaBusy = "true";
    const content = await work(isCurrent).catch((error) => failure(error, () => node.load(work)));
    if (!isCurrent()) return;
    fill(node, content);
    node.ariaBusy = "false";
  };
  return node;
}

export function loaded(waiting, work) {
  const node = outlet(waiting);
  node.load(work);
  return node;
}

function failure(error, retry) {
  if (!(error instanceof Refusal)) console.error(error);
  const again =
    error.code === "scope_required"
      ? button("Use another key", async () => (await askForKey()) && retry())
      : button("Try again", retry);
  return [notices("error", error.errors ?? [error], error.total), el(".buttons", {}, again)];
}

/** A form whose answer appears under it. The browser checks its fields first. */
export function question(action, fields, answer) {
  const result = outlet("Working it out…");
  result.ariaLive = "polite";
  const onsubmit = (event) => {
    event.preventDefault();
    if (result.ariaBusy !== "true") result.load(answer);
  };
  const submit = el(".buttons", {}, el("button.primary", {}, action));
  return [el("form", { onsubmit }, fields, submit), result];
}
