// Controls for some of the API's fields.

import { el } from "../dom.js";
import { recall, remember } from "../memory.js";
import { FIELDS } from "./fields.js";
import { titled } from "./widgets.js";

/** Marks an element as the control of some fields. A test finds any field that has none. */
export function giving(node, ...names) {
  node.dataset.fields = names.join(" ");
  return node;
}

/** An element under its field's title. */
export const control = (name, node, help = FIELDS[name].help) => giving(titled(FIELDS[name].title, node, help), name);

/** The request's fields for some values of the controls. */
export const requestOf = (values) =>
  Object.assign({}, ...Object.entries(values).map(([name, value]) => FIELDS[name].sent?.(value) ?? { [name]: value }));

/** A grid of controls that start at `values`. Its `read` gives those that say something. */
export function controls(names, context, values = {}) {
  const each = names.map((name) => [name, FIELDS[name].widget(context, values[name])]);
  const read = () => Object.fromEntries(each.map(([name, node]) => [name, node.read()]).filter(([, value]) => value !== undefined));
  const isEmpty = (node) => node.matches(".ticks:empty");
  const shown = each.map(([name, node]) => Object.assign(control(name, node), { hidden: isEmpty(node) }));
  return el(".fields", { read, request: () => requestOf(read()) }, shown);
}

/** The same, starting where the user last left them. */
export function options(names, context, memory) {
  const node = controls(names, context, recall(memory, {}));
  node.addEventListener("change", () => remember(memory, node.read()));
  return node;
}
