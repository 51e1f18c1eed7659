// Elements are only ever built from nodes and text, so a label can't become markup.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name || "div");
  node.classList.add(...classes);
  node.append(...present(children));
  return Object.assign(node, properties); // after the children, so that a select finds its value
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

export const text = (words) => el("p", {}, words);
export const hint = (words) => el("p.quiet", {}, words);
export const card = (title, ...children) => el("section", {}, el("h2", {}, title), children);
export const button = (words, onclick) => el("button", { type: "button", onclick }, words);
export const buttons = (...children) => el(".buttons", {}, children);
export const grid = (...children) => el(".fields", {}, children);
export const group = (title, ...children) => el("fieldset.stack", {}, el("legend", {}, title), children);
export const lead = (...words) => el("p.lead", {}, words);
export const strong = (words) => el("b", {}, words);
export const long = (words) => el("span.long", {}, words);
export const link = (words, href) => el("a", { href }, words);

export function folded(title, ...children) {
  return el("details", {}, el("summary", {}, title), el("div", {}, children));
}

export function field(title, control, help) {
  control.ariaLabel ??= title;
  return el("label", {}, title, control, help && el("small", {}, help));
}

export const tick = (title, box) => el("label.tick", {}, box, title);
export const numberInput = (value, more) =>
  el("input", { type: "number", step: "any", required: true, value, ...more });

/** Each choice is a value, or a pair of a value and its wording. */
export function select(choices, properties = {}) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return el("select", properties, pairs.map(([value, words]) => el("option", { value }, words)));
}

/** Tells the form around a control that it has changed, as typing in it would. */
export const announce = (node) => node.dispatchEvent(new Event("change", { bubbles: true }));

/** A row may be a ready `tr`, and a cell a ready `td`. It scrolls from the keyboard when it is too wide. */
export function table(name, headers, rows) {
  const cell = (content) => (content?.tagName === "TD" ? content : el("td", {}, content));
  return el(
    ".scroll",
    { tabIndex: 0, role: "region", ariaLabel: name },
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, headers.map((header) => el("th", { scope: "col" }, header)))),
      el("tbody", {}, rows.map((row) => (row.tagName ? row : el("tr", {}, row.map(cell))))),
    ),
  );
}
