// What the model found: the summary, the curves and the heat map, and what matters.

import { card, el, field, fill, folded, hint, select, tick } from "../dom.js";
import { areNested, held, isFree, labelChoices, linkNested, titled, valueInput, varies } from "../conditions.js";
import { figure, targetName } from "../format.js";
import { drawn, fetchPlot } from "../plot.js";
import { loaded, notices, outlet } from "../states.js";
import { diagnosticPlot } from "./checks.js";

const DRAWS = 6;
const PANEL_PIXELS = { few: 300, many: 190 };
const SLIDER_STEPS = 200;
const SLIDERS_SHOWN = 5;

export function responseTab(open) {
  const { model, features, diagnostics } = open;
  const hasGroups = features.some((feature) => feature.role === "group" && varies(feature));
  const summary = async () => el("p", {}, (await diagnostics()).summary);
  return [
    card(
      "Summary",
      loaded("Testing the model on rows that it hasn't seen…", summary),
      model.warnings.length > 0 && folded(`Notes on the table (${model.warnings.length})`, notices("warning", model.warnings)),
    ),
    card(`How ${targetName(model.target)} responds`, loaded("Drawing…", () => explorer(open))),
    el(
      ".pair",
      {},
      diagnosticPlot(open, "relevance", "What matters", "How far the forecast moves when each column changes."),
      hasGroups && diagnosticPlot(open, "groups", "The groups compared", "Bars include the doubt about the average. To tell whether two differ, use Compare."),
    ),
  ];
}

function perRow(by) {
  const pixels = by?.levels.length > 9 ? PANEL_PIXELS.many : PANEL_PIXELS.few;
  const fitting = Math.floor((document.querySelector("main").clientWidth - 130) / pixels);
  return by?.levels.length === 4 ? Math.min(Math.max(fitting, 1), 2) : Math.max(fitting, 1);
}

async function explorer({ model, features, firstView }) {
  const named = (column) => features.find((feature) => feature.column === column);
  const view = await firstView();

  const names = features.filter((f) => varies(f) || f.column === view.column).map((f) => f.column);
  const along = select(names, { value: view.column });
  const [by, second] = [select([]), select([])];
  const draws = el("input", { type: "checkbox" });
  const [sliders, plot] = [el(".stack"), outlet("Drawing…")];
  const varied = () => [along.value, second.value || by.value].filter(Boolean);
  const order = new Set([view.column, view.by, ...Object.keys(view.fixed), ...view.average_over, ...names]); // by effect
  const others = () => [...order].filter((name) => name && !varied().includes(name)).map(named);

  const redraw = () =>
    plot.load(async () => {
      const kind = second.value
        ? { kind: "surface", second: second.value }
        : { by: by.value || null, draws: draws.checked ? DRAWS : 0, per_row: perRow(named(by.value)) };
      const reply = await fetchPlot(model, { column: along.value, ...kind, ...held(others(), varied().map(named)) });
      const hasGaps = reply.figure.data[0].z?.flat().includes(null);
      const shown = drawn(reply.figure, `${model.target.column} against ${varied().join(" and ")}`);
      return [
        named(kind.second)?.levels ? el(".scroll", { tabIndex: 0 }, shown) : shown,
        hasGaps && hint("Blank parts lie beyond the range tested."),
      ];
    });

  const offer = (control, none, columns, wanted) => {
    fill(control, [...select([["", none], ...columns]).options]);
    control.value = columns.includes(wanted) ? wanted : "";
    control.parentNode.hidden = !columns.length;
  };
  const rearrange = (wantedBy) => {
    const free = names.filter((name) => name !== along.value && !areNested(named(name), named(along.value)));
    offer(by, "One panel", free.filter((name) => named(name).levels), wantedBy);
    offer(second, "No heat map", free, second.value);
    by.disabled = draws.disabled = Boolean(second.value);
    const movable = others().filter((feature) => varies(feature) && isFree(feature, varied().map(named)));
    const all = linkNested(movable, movable.map((feature) => slider(feature, redraw)));
    const [first, rest] = [all.slice(0, SLIDERS_SHOWN), all.slice(SLIDERS_SHOWN)];
    fill(
      sliders,
      first.length > 0 && [hint("The other columns are held here:"), el(".fields", {}, first)],
      rest.length > 0 && folded(`${rest.length} more`, el(".fields", {}, rest)),
    );
    redraw();
  };
  along.onchange = by.onchange = second.onchange = () => rearrange(by.value);
  draws.onchange = redraw;

  const choices = el(
    ".fields",
    {},
    field("Along", along),
    field("A panel for each", by),
    field("Heat map with", second),
    tick("Show plausible curves", draws),
  );
  rearrange(view.by);
  return [choices, sliders, plot];
}

function slider(feature, onChange) {
  if (feature.levels || feature.dates) {
    const onchange = () => {
      if (feature.dates && !control.value) return; // half typed
      feature.value = control.value;
      onChange();
    };
    const { value } = feature;
    const control = feature.dates ? valueInput(feature, value, { onchange }) : select(labelChoices(feature), { value, onchange });
    return field(feature.column, control);
  }
  const { min, max } = feature;
  const isLog = min > 0 && max / min >= 100;
  const [to, back] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const shown = el("output", {}, figure(feature.value, 5));
  const control = el("input", {
    type: "range",
    max: SLIDER_STEPS,
    value: (SLIDER_STEPS * (to(feature.value) - to(min))) / (to(max) - to(min)),
    ariaLabel: titled(feature),
    ariaValueText: shown.value,
    oninput: () => {
      const exact = back(to(min) + ((to(max) - to(min)) * control.value) / SLIDER_STEPS);
      const digits = isLog ? 3 : 3 + Math.max(0, Math.ceil(Math.log10(Math.abs(exact) / (max - min))));
      feature.value = Math.min(Math.max(Number(exact.toPrecision(Math.min(digits, 15))), min), max);
      control.ariaValueText = shown.value = String(feature.value);
    },
    onchange: onChange,
  });
  return el("label", {}, el("span", {}, `${titled(feature)} `, shown), control);
}
