// A table that is being set up: its file, and all that the user has said about it.

import { merged } from "../answers.js";
import { requestOf } from "../controls/options.js";
import { recall, remember } from "../memory.js";

const SINGLE_ROLES = ["trials", "standard_error", "id_column", "time"];
const OF_ONE_TARGET = ["kind", "trials", "replicate_columns", "standard_error", "detection_limits"];
const SURE_RESULT = /viability|surviv|yield/i;
const LIKELY_RESULT = /viab|alive|(^|[^a-z])live|response|result|outcome|signal|luminesc|fluoresc|absorbance/i;
const SETTING = /^(n|total|trials)$|(^|[^a-z])(conc|dose|temp)/i;
const LARGEST_KEPT = 3e6; // bytes, for a browser's storage

let file = null;

/** `roles` has only those that the user changed, and `others` the choices for each further result. */
const afresh = (source) => ({ source, columns: [], target: null, name: null, roles: [], others: [], values: {}, answers: [] });

export const currentDraft = () => recall("draft", null);
export const keepDraft = (draft) => remember("draft", draft);
export const resetDraft = (draft) => keepDraft(Object.assign(draft, afresh(draft.source), { isCarried: false }));

/** The draft's file, or null after a reload if it was too large to keep. */
export function draftFile() {
  const [kept, draft] = [file ?? recall("draft file", null), currentDraft()];
  if (typeof kept !== "string") return kept;
  return (file = new File([Uint8Array.from(atob(kept), (letter) => letter.charCodeAt(0))], draft.source));
}

/** Takes a file. A correction, or a file of the same name, keeps what was said but for the numbers of rows, which may have moved. */
export async function takeFile(chosen, isCorrection = false) {
  const [old, bytes] = [currentDraft(), chosen.size <= LARGEST_KEPT && new Uint8Array(await chosen.arrayBuffer())];
  const isSame = old?.source === chosen.name;
  const draft = old && (isSame || isCorrection) ? { ...old, source: chosen.name, columns: [], isCarried: isSame ? "same" : "other" } : afresh(chosen.name);
  draft.answers = draft.answers.filter(({ fields }) => !fields.exclude_rows && !fields.include_rows);
  delete draft.values.exclude_lines;
  file = chosen;
  keepDraft(draft);
  remember("draft file", bytes ? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) : null);
}

/** Fits the draft to the columns that the service found. It says whether that changed the request. */
export function adopt(draft, report) {
  const { columns } = report;
  const before = JSON.stringify(requestFor(draft));
  const isOtherTable = draft.isCarried && !draft.columns.length && (columns.length ? !targetsIn(report).includes(draft.target) : draft.isCarried === "other");
  if (isOtherTable) {
    resetDraft(draft);
    return before !== JSON.stringify(requestFor(draft));
  }
  if (!columns.length) return false;
  const wasKnown = draft.columns.length > 0;
  draft.columns = columns;
  draft.answers = draft.answers.filter(({ notice: { column } }) => wasKnown || draft.isCarried !== "other" || !column || targetsIn(report).includes(column));
  draft.roles = draft.roles.filter(([column]) => columns.includes(column));
  if (!targetsIn(report).includes(draft.target)) draft.target = likelyTarget(report);
  return before !== JSON.stringify(requestFor(draft));
}

const stemOf = (column) => /^(.*?\p{L}.*?)[\s_.-]*(?:[\s_.-]rep(?:licate)?[\s_.-]*|[\s_.#-]+)\d{1,2}$/iu.exec(column)?.[1].trim();

/** What may be forecast: each column, and the name that numbered replicates share. */
export function targetsIn({ columns }) {
  const stems = columns.map(stemOf);
  return [...new Set([...columns, ...stems.filter((stem, k) => stem && stems.indexOf(stem) < k)])];
}

/** Only a first offer: the page shows it, and the user confirms it by fitting. */
function likelyTarget(report) {
  const { columns, preview } = report;
  const cellsOf = (name) => preview.map(({ cells }) => cells[columns.indexOf(name)]?.trim() ?? "");
  const numeric = columns.filter((name) => cellsOf(name).some((cell) => /^[<>≤≥]? ?-?[\d.,]+(e[+-]?\d+)? ?(%|±.*)?$/i.test(cell)));
  const varying = numeric.filter((name) => new Set(cellsOf(name)).size > 1);
  const named = [numeric.find((name) => SURE_RESULT.test(name)), varying.find((name) => LIKELY_RESULT.test(name))];
  const column = named.find(Boolean) ?? varying.findLast((name) => !SETTING.test(name)) ?? numeric.at(-1) ?? columns.at(-1);
  return targetsIn(report).includes(stemOf(column)) && /rep|#/i.test(column) ? stemOf(column) : column;
}

/** The role that a request's fields give a column, if they give it one. */
export const hasRole = (fields, role, column) => [fields[role]].flat().some((each) => (each?.column ?? each) === column);

export function setRole(draft, column, role) {
  draft.roles = draft.roles.filter(([other, held]) => other !== column && !(held === role && SINGLE_ROLES.includes(role)));
  draft.roles.push([column, role]);
}

export const otherTargets = ({ roles, target }) => roles.filter(([column, role]) => role === "targets" && column !== target).map(([column]) => column);
export const asName = (text) => text.replace(/[^\p{L}\p{N}_.-]+/gu, "_").replace(/^[.-]/, "_").slice(0, 100);
export const nameOf = (draft) => draft.name ?? asName(draft.source.replace(/\.\w+$/, ""));

/** The request holds only what the user said, since what a request names is never questioned. */
export function requestFor(draft) {
  const own = { ...requestOf(draft.values), target: draft.target ?? "?", name: nameOf(draft), source: draft.source.slice(0, 255) };
  const answered = draft.answers.map(({ fields }) => fields).reduce(merged, {});
  for (const [column, role] of draft.roles) {
    const isAnswered = ["numeric", "groups", "categorical", "ignore", "trials"].some((each) => hasRole(answered, each, column));
    if (column === own.target || isAnswered || role === "targets") continue;
    own[role] = SINGLE_ROLES.includes(role) ? column : [...(own[role] ?? []), column];
  }
  if (own.replicate_columns && draft.columns.includes(own.target)) own.replicate_columns.unshift(own.target);
  return otherTargets(draft).length ? forSeveral(draft, own) : merged(own, answered);
}

/** What is true of one result alone goes with that result. An answer is about the one that its question named. */
function forSeveral(draft, own) {
  const others = otherTargets(draft).map((column) => ({ column, ...requestOf(new Map(draft.others).get(column) ?? {}) }));
  const targets = [{ column: own.target }, ...others];
  let shared = {};
  for (const { fields, notice } of [{ fields: own, notice: {} }, ...draft.answers]) {
    const owner = others.find(({ column }) => notice.column === column || notice.message?.startsWith(`'${column}'`)) ?? targets[0];
    for (const [name, value] of Object.entries(fields)) {
      if (OF_ONE_TARGET.includes(name)) owner[name] = merged(owner[name], value);
      else shared = merged(shared, { [name]: value });
    }
  }
  return { ...shared, targets };
}
