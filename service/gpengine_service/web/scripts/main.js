// Shows the view that the address names, so that links and the back button work.

import { fill } from "./dom.js";
import { designView } from "./views/design.js";
import { listView } from "./views/list.js";
import { modelView } from "./views/model.js";
import { setupView } from "./views/setup.js";
import { uploadView } from "./views/upload.js";

const main = document.querySelector("main");
const VIEWS = new Map([
  ["setup", setupView],
  ["design", designView],
  ["models", (id, tab) => (id ? modelView(id, tab) : listView())],
]);

function show() {
  const [, section, ...rest] = location.hash.split("/");
  document.title = "gpengine";
  fill(main, (VIEWS.get(section) ?? uploadView)(...rest));
  const here = ["design", "models"].includes(section) ? `#/${section}` : "#/";
  for (const each of document.querySelectorAll("header nav a")) each.ariaCurrent = each.getAttribute("href") === here ? "page" : null;
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
});
// A file dropped beside its target would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.target.type === "file" || event.preventDefault());
}
show();
