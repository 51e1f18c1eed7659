// A form that asks the service something, with its answer under it.

import { buttons, el, folded } from "./dom.js";
import { ask, form } from "./api.js";
import { calls } from "./calls.js";
import { options } from "./controls/options.js";
import { downloads } from "./downloads.js";
import { label } from "./format.js";
import { caution, outlet } from "./states.js";

/**
 * `read` gives what the inputs now say, and `answer` works it out. An answer whose inputs have
 * changed is marked as old, and a second press overtakes the first.
 */
export function answering(action, fields, read, answer, choose = null) {
  const result = outlet("Working it out…", choose);
  result.ariaLive = "polite";
  const old = caution(`The inputs have changed since this answer. Press “${action}” for a new one.`);
  let asked = null;
  const mark = () => {
    old.hidden = !result.hasChildNodes() || asked === JSON.stringify(read());
    result.classList.toggle("stale", !old.hidden);
  };
  const run = () => {
    const given = read();
    asked = JSON.stringify(given);
    result.clear();
    mark();
    result.load((signal) => answer(given, signal));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  const node = el("form", { onsubmit, oninput: mark, onchange: mark }, fields, buttons(el("button.primary", {}, action)));
  // A control that is folded away can't show what is wrong with it.
  node.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  mark();
  return el(".stack", { run, mark }, node, old, result);
}

const isGiven = ([name, value]) =>
  ["a", "b", "row", "against", "sums"].includes(name) ? value !== undefined : value !== undefined && (typeof value !== "object" || Object.keys(value).length > 0);

/**
 * One of the API's questions about the open model.
 *
 * `request` gives its fields, and `more` names those that go under "More choices". `file` is a
 * control that gives its table. `show` gets the reply, the request, and the download's buttons.
 */
export function question(open, { action, route, fields, request, show, more = [], file = null, tooMany }) {
  const extra = options(more, open.context, `${open.model?.name} ${action}`);
  const about = open.model && { model: label(open.model), ...open.targeted };
  const read = () => {
    const all = { ...about, ...file?.request(), ...request(), ...extra.request() };
    return { path: route.call?.() ?? route, body: Object.fromEntries(Object.entries(all).filter(isGiven)), turn: file?.turn() };
  };
  const answer = async ({ path, body }, signal) => {
    const table = await file?.content();
    const sent = (fields) => (table ? form(table, fields) : fields);
    const name = [table?.name.replace(/\.\w+$/, "") ?? open.model?.name, path].filter(Boolean).join("-");
    const files = (fields = body, words) => downloads(name, path, sent(fields), words);
    try {
      const reply = await ask(path, { body: sent(body), signal });
      return [show(reply, body, files), !table && calls(path, body)];
    } catch (error) {
      if (tooMany && error.code === "too_many_rows") return tooMany(body, files);
      throw error;
    }
  };
  const node = answering(action, [file, fields, more.length > 0 && folded("More choices", extra)], read, answer, file?.choose);
  if (file) file.onchosen = node.run;
  return node;
}
