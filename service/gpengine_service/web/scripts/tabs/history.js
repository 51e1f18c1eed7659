// Going back to an earlier version's rows. Nothing is deleted: a copy of that version becomes the newest.

import { button, buttons, el, text } from "../dom.js";
import { ask, create, form, modelPath, send } from "../api.js";
import { count } from "../format.js";

export const PRODUCTION = "production";

export const point = (version, alias, reason) =>
  ask(modelPath(version.name, "aliases", alias), { method: "PUT", body: { version: version.version, reason } });

/** The version that added rows go on top of. `versions` are newest first. */
export const headOf = (versions) => versions.find(({ status, parent }) => status !== "cancelled" && (parent || status !== "failed"));

/** The versions whose rows this one holds, from itself back. A copy holds those of its original. */
export function lineOf(version, versions) {
  const isOriginal = (each) => each.version < version.version && each.data_sha256 === version.data_sha256;
  const before = versions.find((each) => (version.parent ? each.id === version.parent.id : isOriginal(each)));
  return [version, ...(before ? lineOf(before, versions) : [])];
}

/** Whether a later version went back to before this one, and so left its batch out. */
export function isTakenBack(number, line) {
  return line.some((copy, k) => !copy.parent && line[k + 1]?.version < number && number < copy.version);
}

export async function goBackTo(version) {
  const saved = await (await send(modelPath(version.id, "artifact"))).blob();
  return create("models/import", form(new File([saved], "model.zip"), { name: version.name, allow_schema_change: true }));
}

/** What going back would leave out. */
export function loss(version, versions) {
  const later = versions.filter((each) => each.version > version.version && each.status !== "cancelled").map((each) => each.version).reverse();
  return (
    `The newest version will then have the ${count(version.n_rows)} rows of version ${version.version}, without what came in ` +
    `version${later.length > 1 ? "s" : ""} ${later.join(", ")}. Those stay as they are, and any good batch among them can be added again.`
  );
}

/** Asks before a step. Each of `steps` is a button's words, and what it does. */
export function confirmation(outlet, words, ...steps) {
  const each = steps.map(([title, work]) => button(title, () => outlet.load(work)));
  outlet.load(async () => el(".notice.warning.stack", { role: "alert" }, text(words), buttons(each, button("Cancel", outlet.clear)))).then(() => each[0].focus());
}
