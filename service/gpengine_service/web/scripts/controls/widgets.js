// The kinds of control. Each widget takes what is known of the table and a value, and gives an
// element whose `read` gives the value back, or undefined while it says nothing.

import { announce, button, el, field, fill, group, select, tick } from "../dom.js";

const reading = (node, read) => Object.assign(node, { read });
const orNothing = (items, value = items) => (items.length ? value : undefined);
export const isSingle = (node) => ["INPUT", "SELECT", "TEXTAREA"].includes(node.tagName);

/** A control under its title. */
export function titled(title, node, help) {
  if (node.type === "checkbox") return tick(title, node);
  return isSingle(node) ? field(title, node, help) : group(title, help && el("small", {}, help), node);
}

/** Each choice is a value and its wording. The first stands for saying nothing. */
export function choice(choices) {
  const widget = (_, value) => {
    const node = select(choices.map(([each, words]) => [String(each), words]), { value: String(value ?? choices[0][0]) });
    return reading(node, () => (node.selectedIndex > 0 ? choices[node.selectedIndex][0] : undefined));
  };
  return Object.assign(widget, { choices });
}

export const words = (properties) => (_, value = "") => {
  const node = el("input", { value, ...properties });
  return reading(node, () => node.value.trim() || undefined);
};

export const number = (properties) => (_, value) => {
  const node = el("input", { type: "number", step: "any", ...properties, value: value ?? "" });
  return reading(node, () => (node.value ? node.valueAsNumber : undefined));
};

export const flag = (_, checked = false) => {
  const node = el("input", { type: "checkbox", checked });
  return reading(node, () => node.checked || undefined);
};

/** Labels, one to a line, since they may hold commas. */
export const lines = (placeholder = "One on each line") => (_, value = []) => {
  const node = el("textarea", { rows: 3, placeholder, value: value.join("\n") });
  return reading(node, () => orNothing(node.value.split("\n").filter((line) => line.trim())));
};

/** One of the names that `list` finds in the context. If they aren't known, it is typed. */
export const one = (list, none = "None") => (context, value) => {
  const names = list(context);
  if (!names) return words()(context, value);
  return choice([["", none], ...[...new Set([...names, ...[value ?? []].flat()])].map((name) => [name, name])])(context, value);
};

/** Any of those names. */
export const some = (list) => (context, value = []) => {
  const names = list(context);
  if (!names) return lines()(context, value);
  const boxes = new Map([...new Set([...names, ...value])].map((name) => [name, flag(context, value.includes(name))]));
  const node = el(".ticks", {}, [...boxes].map(([name, box]) => tick(name, box)));
  return reading(node, () => orNothing([...boxes.keys()].filter((name) => boxes.get(name).checked)));
};

/** The lowest and the highest, either of which may be left open. */
export const ends = (end = number()) => (context, value = []) => {
  const both = ["Lowest", "Highest"].map((name, k) => Object.assign(end(context, value[k] ?? undefined), { ariaLabel: name, placeholder: name }));
  const read = () => both.map((each) => each.read() ?? null);
  return reading(el(".ends", {}, both[0], "to", both[1]), () => (read().some((each) => each !== null) ? read() : undefined));
};

/** A choice, or else a known number. */
export function choiceOrNumber(choices, known) {
  const widget = (context, value) => {
    const isNumber = typeof value === "number";
    const [word, size] = [choice([...choices, ["known", known]])(context, isNumber ? "known" : value), number()(context, isNumber ? value : undefined)];
    Object.assign(size, { ariaLabel: known, hidden: !isNumber });
    Object.assign(word, { ariaLabel: "Choice", onchange: () => (size.hidden = word.read() !== "known") });
    return reading(el(".entry", {}, word, size), () => (word.read() === "known" ? size.read() : word.read()));
  };
  return Object.assign(widget, { choices });
}

/** A list that grows by a button. */
export const many = (widget, adding = "Add") => (context, values = []) => {
  const entry = (value) => {
    const inner = widget(context, value);
    const remove = button("Remove", () => {
      row.remove();
      announce(node);
    });
    const row = el(".entry", { read: inner.read }, inner, remove);
    return row;
  };
  const add = button(adding, () => {
    add.before(entry());
    add.previousSibling.querySelector("input, select, textarea, button").focus();
  });
  const node = el(".entries", {}, values.map(entry), add);
  return reading(node, () => orNothing([...node.children].map((row) => row.read?.()).filter((value) => value !== undefined)));
};

/** A value for each of some keys. `widgetFor` gets the context and the key. */
export function mapping(keyWidget, widgetFor, [keyName, valueName] = ["Column", "Value"]) {
  const pair = (context, [name, value] = []) => {
    const [key, place] = [keyWidget(context, name), el("div")];
    const show = (given) => fill(place, Object.assign(widgetFor(context, key.read())(context, given), { ariaLabel: valueName }));
    key.ariaLabel = keyName;
    if (key.tagName === "SELECT") key.onchange = () => show();
    show(value);
    const read = () => [key.read(), place.firstChild.read()];
    return reading(el(".entry", {}, key, place), () => (read().includes(undefined) ? undefined : read()));
  };
  return (context, value = {}) => {
    const node = many(pair)(context, Object.entries(value));
    const { read } = node;
    return reading(node, () => read() && Object.fromEntries(read()));
  };
}

/** An object of named parts. Each part is its title and its widget. */
export const record = (parts) => (context, value = {}) => {
  const each = Object.entries(parts).map(([name, [title, widget]]) => [name, title, widget(context, value[name])]);
  const read = () => each.map(([name, , node]) => [name, node.read()]).filter(([, own]) => own !== undefined);
  const node = el(".fields", {}, each.map(([, title, own]) => titled(title, own)));
  return reading(node, () => orNothing(read(), Object.fromEntries(read())));
};

const NOT_CELLS = "Commas don't part cells here. Open the table in a spreadsheet, and copy its cells from there.";

/** Cells copied from a spreadsheet, which puts tabs between them. */
export const pasted = (_, value = "") => {
  const node = el("textarea", { rows: 3, value, placeholder: "Paste cells from a spreadsheet, with their headers" });
  node.oninput = () => node.setCustomValidity(/^[^\t\n]*[,;][^\t\n]*\n/.test(node.value) && !node.value.includes("\t") ? NOT_CELLS : "");
  return reading(node, () => (node.value.trim() ? node.value : undefined));
};

/** What was pasted, as an object for each row. */
export function pastedRows(text) {
  const [header, ...rows] = text.split(/\r?\n/).filter((line) => line.trim()).map((line) => line.split("\t"));
  return rows.map((cells) => Object.fromEntries(header.map((name, k) => [name.trim(), cells[k]?.trim() || null])));
}

/** A value of a result. Its scale is shown and enforced, so that 80 isn't sent for a fraction of 0.8. */
export function result({ kind }) {
  if (["fraction", "successes", "binary"].includes(kind)) return number({ min: 0, max: 1, placeholder: "A fraction, 0 to 1" });
  return number(kind === "percent" ? { min: 0, max: 100, placeholder: "A percentage, 0 to 100" } : {});
}
