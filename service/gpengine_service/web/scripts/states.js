// Loading, error and warning states, which every part of the page shows alike.

import { button, el, fill } from "./dom.js";
import { Refusal } from "./api.js";
import { askForKey } from "./key.js";
import { count } from "./format.js";

function placed({ row, line, id, column, message }) {
  const also = [line && `line ${line}`, id && `id ${id}`].filter(Boolean).join(", ");
  const where = [`Row ${row}`, column].filter(Boolean).join(", ") + (also && ` (${also})`);
  return row ? `${where}: ${message}` : message;
}

function withChoices(kind, notice, choose) {
  const buttons = notice.choices.map((choice) => button(choice.label, () => choose(choice, notice)));
  const words = placed(notice);
  return el(`.notice.stack.${kind}`, { role: "group", ariaLabel: words }, el("p", {}, words), el(".buttons", {}, buttons));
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

/** The errors and warnings of a reply from /models/validate, or from a dry run. */
export const findingsOf = ({ errors, total, warnings }, choose) => [
  notices("error", errors, total, choose),
  notices("warning", warnings, warnings.length, choose),
];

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
