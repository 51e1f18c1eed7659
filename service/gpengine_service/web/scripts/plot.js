// Draws the figures that /plot makes.

import { el, hint } from "./dom.js";
import { Refusal, whenDone } from "./api.js";

const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]] };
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

export async function fetchPlot({ model, targeted }, fields, signal) {
  const body = { model: model.id, ...targeted, ...fields };
  const [reply] = await Promise.all([whenDone("plot", { body, signal }), loadPlotly()]);
  return reply.json();
}

/** Plotly needs a width, so this draws once it is on the page, and lets go when it leaves. */
class Plot extends HTMLElement {
  connectedCallback() {
    const { data, layout } = this.figure;
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // a finger must still scroll
    Object.assign(this.style, { display: "block", height: `${layout.height}px` });
    this.drawing = Plotly.newPlot(this.appendChild(el("div")), data, { ...layout, dragmode }, CONFIG);
  }

  disconnectedCallback() {
    this.drawing.then(Plotly.purge); // it throws if it is purged while it draws
    this.replaceChildren();
  }
}
customElements.define("model-plot", Plot);

/** A reply's figure, under its notes. */
export const drawn = ({ figure, notes }, ariaLabel) => [
  notes.length > 0 && hint(notes.join(" ")),
  el("model-plot", { figure, role: "img", ariaLabel }),
];
