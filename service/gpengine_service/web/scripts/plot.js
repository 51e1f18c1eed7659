// Draws the figures that /plot makes.

import { el } from "./dom.js";
import { Refusal, whenDone } from "./api.js";

const CONFIG = { displayModeBar: false, responsive: true };
let library = null;

/** Plotly is large, so it loads with the first plot and not with the page. */
function loadPlotly() {
  library ??= new Promise((onload, reject) => {
    const onerror = () => {
      library = null;
      reject(new Refusal({ detail: "The plotting library didn't load." }));
    };
    document.head.append(el("script", { src: "plotly/plotly.min.js", onload, onerror }));
  });
  return library;
}

export async function fetchPlot(model, fields) {
  const body = { model: model.id, ...fields };
  const [reply] = await Promise.all([whenDone("plot", { body }), loadPlotly()]);
  return reply.json();
}

/** Plotly needs a width, so this draws once it is on the page, and lets go when it leaves. */
class Plot extends HTMLElement {
  connectedCallback() {
    const { data, layout } = this.figure;
    Object.assign(this.style, { display: "block", height: `${layout.height}px` });
    this.drawing = Plotly.newPlot(this.appendChild(el("div")), data, layout, CONFIG);
  }

  disconnectedCallback() {
    this.drawing.then(Plotly.purge); // it throws if it is purged while it draws
    this.replaceChildren();
  }
}
customElements.define("model-plot", Plot);

export const drawn = (figure, ariaLabel) => el("model-plot", { figure, role: "img", ariaLabel });
