// A model that isn't ready: its fit while that runs, or why it ended.

import { button, buttons, card, el, fill, hint, link } from "../dom.js";
import { ask, modelPath, pause, send } from "../api.js";
import { count, percent } from "../format.js";
import { notices, outlet } from "../states.js";

export const isUnfinished = (model) => ["queued", "fitting"].includes(model.status);

export function fitting(first, onEnd) {
  const bar = el("progress", { ariaLabel: "Progress of the fit" });
  const [words, cancelled] = [hint(), outlet("Cancelling…")];
  const cancel = button("Cancel the fit", () => {
    cancel.disabled = true;
    cancelled.load(async () => {
      // Deleting is how a fit is stopped, so one that has just ended is left alone.
      const path = modelPath(first.id);
      if (isUnfinished(await ask(path))) await send(path, { method: "DELETE" });
    });
  });
  const follow = async (model) => {
    while (isUnfinished(model)) {
      if (model.status === "fitting") bar.value = model.progress;
      fill(words, model.status === "queued" ? "Waiting for its turn." : `${percent(model.progress)} done.`);
      await pause();
      if (!node.isConnected) return;
      model = await ask(modelPath(model.id));
    }
  };
  const node = card(
    `Trying models of ${first.target.column} on ${count(first.n_rows)} rows`,
    bar,
    words,
    hint("The fit goes on if you leave this page."),
    buttons(cancel),
    cancelled,
  );
  const end = () => node.isConnected && onEnd();
  follow(first).then(end, end);
  return node;
}

export function ended(model) {
  return card(
    model.status === "failed" ? "The fit failed" : "The fit was cancelled",
    notices("error", model.error ? [model.error] : []),
    model.parent
      ? el("p", {}, link(`Open version ${model.parent.version}`, `#/models/${model.parent.id}/versions`), ", where a batch can be taken back.")
      : el("p", {}, link("Back to the set-up", "#/setup")),
  );
}
