// The API key, and the dialog that asks for it.

import { recall, remember } from "./memory.js";

const dialog = document.querySelector("dialog");
const [key, project, refusal] = ["[type=password]", "[name=project]", ".error"].map((part) => dialog.querySelector(part));
const change = document.querySelector("header button");
let asking = null;

export const currentKey = () => recall("key", null);
export const currentProject = () => recall("project", "");

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    Object.assign(refusal, { textContent: reason ?? "", hidden: !reason });
    dialog.returnValue = key.value = "";
    project.value = currentProject();
    dialog.onclose = () => {
      asking = null;
      resolve(dialog.returnValue === "given");
    };
    dialog.showModal();
  });
  return asking;
}

dialog.querySelector("[value=cancel]").onclick = () => dialog.close();
dialog.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  remember("key", key.value.trim());
  remember("project", project.value.trim());
  change.hidden = false;
  dialog.close("given");
};
change.hidden = !currentKey();
change.onclick = async () => (await askForKey()) && location.reload();
