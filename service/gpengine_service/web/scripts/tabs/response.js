// What the model found: the summary, the curves and the heat map, and what matters.

import { button, buttons, card, el, field, fill, folded, grid, hint, select, text } from "../dom.js";
import { areNested, held, isFree, linkNested, varies } from "../conditions.js";
import { control, giving, options } from "../controls/options.js";
import { targetName } from "../format.js";
import { recall, remember } from "../memory.js";
import { drawn, fetchPlot } from "../plot.js";
import { loaded, notices, outlet } from "../states.js";
import { inPageWords } from "../words.js";
import { TESTING, diagnosticPlot } from "./checks.js";
import { slider } from "./sliders.js";

const DRAWS = 6;
const PANEL_PIXELS = { few: 300, many: 230 };
const SLIDERS_SHOWN = 5;

export function responseTab(open) {
  const { model, target, features, diagnostics } = open;
  const hasGroups = features.some((feature) => feature.role === "group" && varies(feature));
  const summary = async () => text(inPageWords((await diagnostics()).summary));
  return loaded("Drawing…", async (signal) => {
    const { view } = await fetchPlot(open, {}, signal);
    return [
      card(
        "Summary",
        loaded(TESTING, summary),
        model.warnings.length > 0 && folded(`Notes on the table (${model.warnings.length})`, notices("warning", model.warnings)),
      ),
      card(`How ${targetName(target)} responds`, explorer(open, view)),
      el(
        ".pair",
        {},
        diagnosticPlot(open, "relevance", "What matters", "How far the forecast moves when each column changes."),
        hasGroups && diagnosticPlot(open, "groups", "The groups compared", "Bars include the doubt about the average. To tell whether two differ, use Compare."),
      ),
    ];
  });
}

function perRow(by) {
  const pixels = by?.levels.length > 9 ? PANEL_PIXELS.many : PANEL_PIXELS.few;
  const fitting = Math.floor((document.querySelector("main").clientWidth - 130) / pixels);
  return by?.levels.length === 4 ? Math.min(Math.max(fitting, 1), 2) : Math.max(fitting, 1);
}

/** The conditions that a view holds. A part of a blend that it varies takes what the others leave. */
function typicalRun({ fixed, blends }) {
  const values = new Map(Object.entries(fixed));
  for (const { columns, equals } of blends) {
    const rest = equals - columns.reduce((sum, column) => sum + (values.get(column) ?? 0), 0);
    for (const column of columns.filter((each) => !values.has(each))) values.set(column, Math.max(Number(rest.toFixed(9)), 0));
  }
  return values;
}

/** `first` is the view that /plot shows unasked. The sliders start at the conditions that it holds. */
function explorer(open, first) {
  const { model, target, features } = open;
  const named = (column) => features.find((feature) => feature.column === column);
  const saved = recall(open.viewMemory, { along: first.column, by: first.by, moved: [] });
  const [typical, parts] = [typicalRun(first), first.blends.flatMap(({ columns }) => columns)];
  if (!recall(`${model.id} values`)) {
    for (const [column, value] of typical) named(column).value = value;
    open.keepValues();
  }

  const names = features.filter((f) => varies({ ...f, describes: null }) || f.column === first.column).map((f) => f.column);
  const [along, by, second, page] = [select(names, { value: saved.along }), select([]), select([]), select([])];
  const draws = el("input", { type: "checkbox", checked: saved.draws });
  const limits = options(["require"], open.context, `${model.name} limits`);
  const [sliders, plot] = [giving(el(".stack"), "fixed", "average_over"), outlet("Drawing…")];
  const [moved, logFrom] = [new Set(saved.moved), new Map(Object.entries(first.log_from))];
  const varied = () => [along.value, second.value || by.value].filter(Boolean);
  const order = new Set([first.column, first.by, ...Object.keys(first.fixed), ...first.average_over, ...names]); // by effect
  const others = () => [...order].filter((name) => name && !varied().includes(name)).map(named).filter((each) => !each.describes);
  const isFilling = ({ column }) => parts.includes(column) && !moved.has(column);

  const redraw = () =>
    plot.load(async (signal) => {
      remember(open.viewMemory, { along: along.value, by: by.value, second: second.value, draws: draws.checked, page: page.value, moved: [...moved] });
      open.keepValues();
      const kind = second.value
        ? { kind: limits.read().require ? "design_space" : "surface", second: second.value, ...limits.request() }
        : { by: by.value || null, draws: draws.checked ? DRAWS : 0, per_row: perRow(named(by.value)), page: Number(page.value || 1) };
      const steady = held(others().filter((each) => !isFilling(each)), varied().map(named));
      const reply = await fetchPlot(open, { column: along.value, ...kind, ...steady }, signal);
      offerPages(reply.view.pages ?? 1, page.value);
      const shown = drawn(reply, `${target.column} against ${varied().join(" and ")}`);
      return named(kind.second)?.levels ? el(".scroll", { tabIndex: 0 }, shown) : shown;
    });

  const offer = (node, choices, wanted) => {
    fill(node, [...select(choices).options]);
    node.selectedIndex = Math.max([...node.options].findIndex(({ value }) => value === wanted), 0);
    node.parentNode.hidden = choices.length < 2;
  };
  const offerPages = (count, wanted) => offer(page, Array.from({ length: count }, (_, k) => String(k + 1)), wanted);
  const rearrange = (wanted) => {
    const free = names.filter((name) => name !== along.value && !areNested(named(name), named(along.value)));
    offer(by, [["", "One panel"], ...free.filter((name) => named(name).levels)], wanted.by);
    offer(second, [["", "No heat map"], ...free], wanted.second);
    offerPages(Number(wanted.page || 1), wanted.page);
    by.disabled = draws.disabled = Boolean(second.value);
    limits.hidden = !second.value;
    offerSliders();
    redraw();
  };
  const offerSliders = () => {
    const movable = others().filter((feature) => varies(feature) && isFree(feature, varied().map(named)));
    const sliderOf = (feature) =>
      slider(feature, { logFrom: logFrom.get(feature.column), isFilling: isFilling(feature) }, () => {
        moved.add(feature.column);
        redraw();
      });
    const all = linkNested(movable, movable.map(sliderOf));
    const [shown, rest] = [all.slice(0, SLIDERS_SHOWN), all.slice(SLIDERS_SHOWN)];
    const refill = () => {
      for (const column of parts) named(column).value = typical.get(column);
      moved.clear();
      offerSliders();
      redraw();
    };
    fill(
      sliders,
      shown.length > 0 && grid(shown),
      rest.length > 0 && folded(`${rest.length} more`, grid(rest)),
      first.blends.length > 0 && buttons(button("Let the other parts fill the blend", refill)),
    );
  };
  along.onchange = by.onchange = second.onchange = () => rearrange({ by: by.value, second: second.value });
  draws.onchange = page.onchange = limits.onchange = redraw;

  const choices = grid(
    giving(field("Along", along), "column"),
    giving(field("A panel for each", by), "by"),
    control("page", page),
    control("second", second),
    control("draws", draws),
  );
  rearrange(saved);
  return [choices, limits, sliders, plot, hint("Drag over the plot to zoom, and double-click to zoom out.")];
}
