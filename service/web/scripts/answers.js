// The choices that the user has taken, which go with each later request about the same table.

import { button, el, fill } from "./dom.js";

const isObject = (value) => typeof value === "object" && value !== null;

/** Lists are joined, and objects merged. A column may be called anything, so names go in a Map. */
function merged(old, added) {
  if (Array.isArray(added)) return [...new Set([...[old ?? []].flat(), ...added])];
  if (!isObject(old) || !isObject(added)) return added;
  const all = new Map(Object.entries(old));
  for (const [name, value] of Object.entries(added)) all.set(name, merged(all.get(name), value));
  return Object.fromEntries(all);
}

/** A list of answers, each with a button that undoes it. `onChange` gets the fields that came or went. */
export function answerList(onChange) {
  const node = el(".stack", { tabIndex: -1 });
  let answers = [];

  const keep = (kept) => {
    answers = kept;
    const items = answers.map((answer) => {
      const words = [answer.about, answer.label].filter(Boolean).join(": ");
      const undo = button("Undo", () => change(answers.filter((each) => each !== answer), answer));
      undo.ariaLabel = `Undo ${words}`;
      return el("li.buttons", {}, el("span", { title: answer.question ?? "" }, words), undo);
    });
    fill(node, items.length > 0 && [el("h3", {}, "Your answers"), el("ul.notice.done.answers", { ariaLabel: "Your answers" }, items)]);
  };
  const change = (kept, { fields }) => {
    keep(kept);
    node.focus({ preventScroll: true }); // the button that was pressed is about to go
    onChange(fields);
  };

  return Object.assign(node, {
    /** Takes one of a notice's choices, in place of any earlier answer to the same notice. */
    choose({ label, fields }, { column, row, message } = {}) {
      const answer = { label, fields, about: column ?? (row && `Row ${row}`), question: message };
      const isSameQuestion = (each) => message && each.question === message && each.row === row && each.about === answer.about;
      change([...answers.filter((each) => !isSameQuestion(each)), { ...answer, row }], answer);
    },
    /** Drops the answers whose fields one of the page's own controls has just overruled. */
    withdraw: (isOverruled) => keep(answers.filter(({ fields }) => !isOverruled(fields))),
    addedTo: (request) => answers.map(({ fields }) => fields).reduce(merged, request),
  });
}
