// Choosing a table's file.

import { announce, el, field, fill, folded } from "../dom.js";
import { answerList } from "../answers.js";
import { ask, form } from "../api.js";
import { controls } from "./options.js";

const TABLE_TYPES = ".csv,.tsv,.txt,.xlsx,.xls";
export const PLACING_FIELDS = ["sheet", "sheet_columns", "encoding"];

/** A browser won't send a file again once a spreadsheet has saved over it. */
export const copyOf = async (file) => new File([await file.arrayBuffer()], file.name);

/** `take` gets a promise of the file, or null while none is chosen. */
export function fileInput(take, properties) {
  const taken = () => take(input.files[0] ? copyOf(input.files[0]) : null);
  const onclick = () => {
    input.value = ""; // so that a corrected file can be chosen again
    taken();
  };
  const input = el("input", { type: "file", accept: TABLE_TYPES, onclick, onchange: taken, ...properties });
  return input;
}

/** A table's headers, or null if the file or the key's scope doesn't allow them to be read. */
async function headersOf(file, fields) {
  const report = await ask("models/validate", { body: form(file, { ...fields, target: "?" }) }).catch(() => null);
  return report?.columns.length ? report.columns : null;
}

/**
 * The table that a question is about. `named` are the fields that name its columns, and `start`
 * gives their values once its headers are known.
 */
export function tableInput(title, named = [], start = () => ({})) {
  let [file, turn, own] = [null, 0, null];
  const [placing, naming] = [controls(PLACING_FIELDS, {}), el(".stack")];
  const placed = () => answers.addedTo(placing.request());
  const offer = (columns) => fill(naming, named.length > 0 && (own = controls(named, { columns }, start(columns ?? []))));
  const look = async () => {
    const mine = ++turn;
    naming.ariaBusy = "true";
    const columns = file && named.length ? await headersOf(await file, placed()) : null;
    if (mine !== turn) return;
    offer(file ? columns : []);
    naming.ariaBusy = "false";
    announce(naming);
  };
  const answers = answerList(() => look().then(node.onchosen));
  const input = fileInput((chosen) => {
    file = chosen;
    answers.withdraw(() => true);
    look();
  }, { required: true });
  placing.onchange = look;
  offer([]);
  const node = el(".stack", {}, field(title, input), answers, naming, folded("Where the table is in its file", placing));
  return Object.assign(node, { request: () => ({ ...placed(), ...own?.request() }), content: () => file, turn: () => turn, choose: answers.choose });
}
