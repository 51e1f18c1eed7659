// The API key, and the dialog that asks for it.

const STORED = "gpengine key";
const dialog = document.querySelector("dialog");
const [input, refusal] = ["input", ".error"].map((part) => dialog.querySelector(part));
let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    Object.assign(refusal, { textContent: reason ?? "", hidden: !reason });
    dialog.returnValue = input.value = "";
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
  sessionStorage.setItem(STORED, input.value.trim());
  dialog.close("given");
};
