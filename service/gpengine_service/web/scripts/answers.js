// The choices that the user has taken, which go with each later request about the same table.

import { button, el, fill } from "./dom.js";
import { inPageWords } from "./words.js";

const isObject = (value) => typeof value === "object" && value !== null;

/** Lists are joined, and objects merged. A column may be called anything, so names go in a Map. */
export function merged(old, added) {
  if (Array.isArray(added)) return [...new Set([...[old ?? []].flat(), ...added])];
  if (!isObject(old) || !isObject(added)) return added;
  const all = new Map(Object.entries(old));
  for (const [name, value] of Object.entries(added)) all.set(name, merged(all.get(name), value));
  return Object.fromEntries(all);
}

/** Such as "dose: It stands for no value". A label may name its column already. */
function wording({ label, notice: { column, row, line } }) {
  const about = column ?? (row && `Row ${line ?? row}`);
  return (about && !label.includes(`'${about}'`) ? `${about}: ` : "") + inPageWords(label);
}

/** A list of answers, each with a button that undoes it. */
export function answerList(onChange, first = []) {
  const node = el(".stack", { tabIndex: -1 });
  let answers;

  const item = (answer) => {
    const undo = button("Undo", () => change(answers.filter((each) => each !== answer)));
    undo.ariaLabel = `Undo ${wording(answer)}`;
    return el("li.buttons", {}, el("span", { title: inPageWords(answer.notice.message ?? "") }, wording(answer)), undo);
  };
  const keep = (kept) => {
    answers = kept;
    const list = el("ul.answers", {}, answers.map(item));
    fill(node, answers.length > 0 && el("fieldset", {}, el("legend", {}, "Your answers"), list));
  };
  const change = (kept) => {
    keep(kept);
    node.focus({ preventScroll: true }); // the button that was pressed is about to go
    onChange();
  };
  keep(first);

  return Object.assign(node, {
    /** Takes one of a notice's choices. A second press, before the notice goes, replaces the first. */
    choose: (choice, notice = {}) =>
      change([...answers.filter((each) => each.notice !== notice), { ...choice, notice }]),
    /** Drops the answers whose fields one of the page's own controls has just overruled. */
    withdraw: (isOverruled) => keep(answers.filter(({ fields }) => !isOverruled(fields))),
    all: () => answers,
    addedTo: (request) => answers.map(({ fields }) => fields).reduce(merged, request),
  });
}
