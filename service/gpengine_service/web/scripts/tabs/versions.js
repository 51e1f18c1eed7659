// A name's versions: promote one, roll back, take a batch back, delete, download and compare.

import { button, buttons, card, el, field, fill, folded, grid, hint, table } from "../dom.js";
import { modelPath, send, versionsOf } from "../api.js";
import { controls } from "../controls/options.js";
import { downloads, savers } from "../downloads.js";
import { outlet, success, watched } from "../states.js";
import { HEADERS, cellsOf, listed } from "../views/list.js";
import { comparisons } from "./evaluate.js";
import { PRODUCTION, confirmation, goBackTo, headOf, isTakenBack, lineOf, loss, point } from "./history.js";

export function versionsTab(open) {
  const { model } = open;
  const [step, compared, why] = [outlet("Working…"), el(".stack"), controls(["reason"], {})];
  const alias = el("input", { value: PRODUCTION, onchange: () => list.refresh() });
  const done = async (words) => {
    await Promise.all([list.refresh(), open.onAliasMoved()]);
    return success(words);
  };
  const promote = async (version, more = "") => {
    await point(version, alias.value, why.read().reason);
    return done(`${version.name}@${alias.value} is now version ${version.version}.${more}`);
  };

  const rollBack = (version, versions) => {
    const withRows = async () => {
      await point(version, alias.value, why.read().reason); // first, since it needs the wider scope
      return promote(await goBackTo(version), ` That is a copy of version ${version.version}, and new rows will join it.`);
    };
    const words = `Should the later rows go too? If they stay, they will be in the next version. If they go: ${loss(version, versions)}`;
    confirmation(step, words, ["Roll back, and take the later rows back", withRows], ["Roll back, and keep them", () => promote(version)]);
  };
  const takeBack = (parent, versions) =>
    confirmation(step, loss(parent, versions), ["Take them back", async () => done(`Version ${(await goBackTo(parent)).version} has the rows of version ${parent.version}. No alias has moved.`)]);
  const remove = (version) => {
    const erase = async () => {
      await send(modelPath(version.id), { method: "DELETE" });
      if (version.id !== model.id) return done(`Version ${version.version} is deleted.`);
      location.hash = "#/models";
    };
    confirmation(step, `Version ${version.version} and its table will be erased. Later versions keep any rows that they share with it.`, ["Delete it", erase]);
  };

  const actions = (each, versions) => {
    const inUse = versions.find(({ aliases }) => aliases.includes(alias.value));
    const parent = versions.find(({ id, status }) => id === each.parent?.id && status === "ready");
    const head = headOf(versions);
    const isOut = Boolean(head) && isTakenBack(each.version, lineOf(head, versions));
    const isBehind = !isOut && inUse?.version > each.version && head.data_sha256 !== each.data_sha256;
    const action = (words, work) => Object.assign(button(words, work), { ariaLabel: `${words} version ${each.version}` });
    return buttons(
      each.status === "ready" && each !== inUse && (isBehind ? action("Roll back to", () => rollBack(each, versions)) : action("Promote", () => step.load(() => promote(each)))),
      isOut ? el("small", {}, "Taken back") : parent && each.status !== "cancelled" && parent.data_sha256 !== head.data_sha256 && action("Take back", () => takeBack(parent, versions)),
      !each.aliases.length && action("Delete", () => remove(each)),
    );
  };
  let offered = null;
  const show = (versions) => {
    const ready = versions.filter(({ status }) => status === "ready");
    if (offered !== (offered = ready.map(({ id }) => id).join())) fill(compared, comparisons(open, ready));
    return table("Versions", ["Action", ...HEADERS], versions.map((each) => [actions(each, versions), ...cellsOf(each)]));
  };
  const list = watched("Loading the versions…", async () => (await versionsOf(model.name)).map(listed), show);
  const unalias = async () => {
    await send(`${modelPath(model.name, "aliases", alias.value)}?${new URLSearchParams(why.read())}`, { method: "DELETE" });
    return done(`${model.name}@${alias.value} is removed.`);
  };
  const removing = () => confirmation(step, `Programs that ask for ${model.name}@${alias.value} will get an error.`, ["Remove it", unalias]);

  return [
    card(
      `Versions of ${model.name}`,
      hint(`Programs that ask for ${model.name}@${PRODUCTION} get the promoted version.`),
      step,
      list,
      folded("Another alias, or a reason", grid(field("Alias", alias)), why, buttons(button("Remove this alias", removing))),
    ),
    compared,
    files(model),
  ];
}

function files(model) {
  const [name, data] = [`${model.name}-v${model.version}`, modelPath(model.id, "data")];
  return card(
    `Files of version ${model.version}`,
    downloads(name, data, undefined, "Its table"),
    model.n_untried > 0 && downloads(`${name}-untried`, `${data}?untried=true`, undefined, "Its untried rows"),
    savers([["The saved model", `${model.name}.zip`, (signal) => send(modelPath(model.id, "artifact"), { signal })]]),
  );
}
