// Shows the view that the address names, so that links and the back button work.

import { fill } from "./dom.js";
import { listView } from "./views/list.js";
import { modelView } from "./views/model.js";
import { uploadView } from "./views/upload.js";

const main = document.querySelector("main");

function show() {
  const [, section, id, tab] = location.hash.split("/");
  const isList = section === "models";
  document.title = "gpengine";
  fill(main, isList ? (id ? modelView(id, tab) : listView()) : uploadView());
  const [fresh, list] = document.querySelectorAll("header nav a");
  fresh.ariaCurrent = isList ? null : "page";
  list.ariaCurrent = isList ? "page" : null;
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
