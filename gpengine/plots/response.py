"""The response along one column, in a panel for each lab or drug, and over two columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpengine.numerics import Array, Mask
from gpengine.plots import style
from gpengine.plots.columns import Column
from gpengine.plots.style import BLUE, GREY, INK, VERMILION, Figure, Trace, numbers

PANEL_HEIGHTS = (340, 230, 150)  # pixels: for one row of panels, for two, and for more
GAP, TOP, BOTTOM = 52, 64, 52
LABEL_HEIGHT = 17
SYMBOLS = {"Vehicle": "square-open", "Blank": "x-thin-open", "IC50": "circle", "EC50": "diamond"}
MOST_MARKS = 1_000
MOST_TICKS = (12, 6, 4)  # labelled decades: for one panel in a row, for up to three, and for more
MOST_COMPARED = 8  # panels that each show the others' curves


class Measured(NamedTuple):
    x: Array
    y: Array
    places: Sequence[str]
    is_near: Mask
    """Whether the row's other columns are about where the plot holds them."""
    sides: Array
    """−1 where the result lies below `y`, 1 above, and otherwise 0."""


class Controls(NamedTuple):
    name: str
    y: Array
    places: Sequence[str]


class Runs(NamedTuple):
    """The distinct values of a heat map's two columns that were run."""

    near: Array
    """With the other columns about where the map holds them."""
    elsewhere: Array


class Mark(NamedTuple):
    """A dose of note, with its interval."""

    name: str
    median: float
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Panel:
    title: str
    column: Column
    x: Array
    response: Array
    """Its rows are the median, the lower end and the upper end."""
    measurement: Array | None
    draws: Array
    measured: Measured
    controls: Sequence[Controls] = ()
    series: Sequence[tuple[Array, Array]] = ()
    """The curves that it is the average of."""
    mark: Mark | None = None


def span_of(panels: Sequence[Panel]) -> list[float]:
    """A range that holds every band, curve and point of these panels."""
    parts = [
        np.ravel(part)
        for p in panels
        for part in (p.response, p.measurement, p.draws, p.measured.y, *(c.y for c in p.controls))
        if part is not None
    ]
    shown = np.concatenate([*parts, *(curve for p in panels for _, curve in p.series)])
    margin = 0.04 * float(np.ptp(shown)) or 1.0
    return [float(shown.min()) - margin, float(shown.max()) + margin]


def curves(
    panels: Sequence[Panel], target: str, span: Sequence[float], per_row: int, notes: Sequence[str]
) -> Figure:
    """A figure of panels that share their axes where they can, to be compared by eye."""
    per_row, shares_axis = (
        min(per_row, len(panels)),
        all(p.column is panels[0].column for p in panels),
    )
    most = MOST_TICKS[(per_row > 1) + (per_row > 3)]
    titles = style.labels([panel.title for panel in panels], 100 // per_row)
    rows = -(-len(panels) // per_row)
    each = PANEL_HEIGHTS[min(rows, len(PANEL_HEIGHTS)) - 1]
    height = rows * (each + GAP) - GAP
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for k, panel in enumerate(panels):
        (down, across), n = divmod(k, per_row), k + 1 if k else ""
        top = 1 - down * (each + GAP) / height
        wide = [across / (per_row - 0.08), min((across + 0.92) / (per_row - 0.08), 1)]
        tall = [max(top - each / height, 0), top]
        is_last = k + per_row >= len(panels)
        layout[f"xaxis{n}"] = panel.column.axis(is_last, most=most)
        layout[f"xaxis{n}"] |= {"domain": wide, "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = style.axis(
            "" if across else target, range=list(span), showticklabels=not across
        ) | {"domain": tall, "anchor": f"x{n}"}
        for name in ("x", "y")[not shares_axis :] if k else ():  # so that they zoom together
            layout[f"{name}axis{n}"]["matches"] = name
        title = {"text": f"<b>{titles[k]}</b>", "x": wide[0], "y": top, "showarrow": False}
        placed = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(title | placed)
        is_compared = shares_axis and len(panels) <= MOST_COMPARED
        others = [p for p in panels if p is not panel] if is_compared else []
        axes = {"xaxis": f"x{n}", "yaxis": f"y{n}"}
        traces += (trace | axes for trace in _traces(panel, others) if trace["x"])
    named = set()
    for trace in traces:
        trace |= {"legendgroup": trace["name"], "showlegend": trace["name"] not in named}
        named.add(trace["name"])
    legend = {"orientation": "h", "x": 0, "y": 1 + 24 / height, "yanchor": "bottom"}
    margin = {"l": 56, "r": 12, "t": TOP, "b": BOTTOM}
    return style.figure(
        traces, height + TOP + BOTTOM, notes, legend=legend, margin=margin, **layout
    )


def surface(
    columns: Sequence[Column],
    grids: Sequence[Array],
    z: Array,
    runs: Runs,
    target: str,
    span: tuple[float, float] | None,
    notes: Sequence[str],
) -> Figure:
    """A heat map. `z` has a row for each value of the second column, and NaN for a gap."""
    is_shown = _is_tested(columns, grids, np.vstack(runs)) & ~np.isnan(z)
    cells = np.where(is_shown, z.astype(object), np.array(None)).tolist()
    x, y = (column.place(grid) for column, grid in zip(columns, grids, strict=True))
    bar = {"title": {"text": target, "side": "right"}, "thickness": 14, "outlinewidth": 0}
    heat = {"type": "heatmap", "x": numbers(x), "y": numbers(y), "z": cells, "colorbar": bar}
    heat |= {
        "colorscale": "Viridis",
        "hovertemplate": "%{z:.3g}<extra></extra>",
        "hoverongaps": False,
    }
    heat |= {"zmin": span[0], "zmax": span[1]} if span else {}
    ring = {"color": INK, "width": 1}
    marks = [
        _marks(
            "Tested at other settings",
            columns,
            runs.elsewhere,
            symbol="x",
            color="#c8ccd0",
            line=ring,
        ),
        _marks("Tested", columns, runs.near, color="white", line=ring),
    ]
    notes = [*notes, *["Blank parts lie beyond what was tested."] * (not is_shown.all())]
    xaxis, yaxis = (c.axis(longest=22) | {"showgrid": False} for c in columns)
    if levels := columns[1].feature.levels or ():
        yaxis["range"] = [len(levels) - 0.4, -0.6]  # to read from the top
    height = max(420, 100 + LABEL_HEIGHT * len(levels))
    traces = [heat, *(own for own in marks if own["x"])]
    return style.figure(traces, height, notes, showlegend=True, xaxis=xaxis, yaxis=yaxis)


def _marks(name: str, columns: Sequence[Column], tested: Array, **look: Any) -> Trace:
    each = list(zip(columns, style.thinned(tested, MOST_MARKS).T, strict=True))
    notes = list(map(", ".join, zip(*(column.notes(at) for column, at in each), strict=True)))
    across, up = (column.place(at) for column, at in each)
    return style.points(name, across, up, notes, size=6, **look)


def _is_tested(columns: Sequence[Column], grids: Sequence[Array], tested: Array) -> Mask:
    """Which cells of a heat map lie within the doses of their own lab or drug."""
    if columns[0].feature.levels and not columns[1].feature.levels:
        return _is_tested(columns[::-1], grids[::-1], tested[:, ::-1]).T
    inside = np.ones((len(grids[1]), len(grids[0])), np.bool_)
    if columns[1].feature.levels and not columns[0].feature.levels:
        for strip, code in zip(inside, grids[1], strict=True):
            doses = tested[tested[:, 1] == code, 0]
            first, last = (np.abs(grids[0] - end).argmin() for end in (doses.min(), doses.max()))
            strip[:first] = strip[last + 1 :] = False
    return inside


def _traces(panel: Panel, others: Sequence[Panel]) -> Iterator[Trace]:
    column = panel.column
    x, median = column.place(panel.x), panel.response[0]
    is_curve = len(x) > 1 and not column.feature.levels
    bands = [("New result, 95%", panel.measurement, 0.12), ("Response, 95%", panel.response, 0.28)]
    for name, band, opacity in bands:
        if band is not None:
            yield _band(name, x, band, f"rgba(0,114,178,{opacity})", is_curve)
    for other in others if is_curve else ():
        own = (other.x >= panel.x[0]) & (other.x <= panel.x[-1])
        doses, curve = column.place(other.x[own]), other.response[0, own]
        yield style.line("Other panels", doses, curve, color=GREY, width=0.6)
    for draw in panel.draws:
        yield style.line("Plausible curves", x, draw, color=VERMILION, width=0.8)
    for doses, curve in panel.series:
        yield style.line("Each run's curve", column.place(doses), curve, color=BLUE, width=0.7)
    figures = zip(*panel.response, column.notes(panel.x), strict=True)
    told = [f"{m:.3g} ({low:.3g} to {high:.3g}) at {note}" for m, low, high, note in figures]
    forecast = style.points("Forecast", x, median, told, color=BLUE, size=9, symbol="diamond")
    yield forecast | ({"mode": "lines", "line": {"color": BLUE, "width": 2}} if is_curve else {})
    at, values, places, is_near, sides = panel.measured
    signs = np.array(["", "> ", "< "])[sides.astype(int)]
    each = zip(places, signs, values, column.notes(at), strict=True)
    notes = np.array([f"{sign}{y:.4g} at {note}<br>{place}" for place, sign, y, note in each])
    kinds: list[tuple[str, Mask, dict[str, Any]]] = [
        (
            "Measured at other settings",
            ~is_near & (sides == 0),
            {"color": INK, "symbol": "circle-open", "opacity": 0.4},
        ),
        ("Measured", is_near & (sides == 0), {"color": INK, "opacity": 0.75}),
        ("Below this limit", sides < 0, {"color": VERMILION, "symbol": "triangle-down-open"}),
        ("Above this limit", sides > 0, {"color": VERMILION, "symbol": "triangle-up-open"}),
    ]
    for name, own, look in kinds:
        yield style.points(
            name, column.place(at[own]), values[own], notes[own].tolist(), size=5, **look
        )
    yield from _dose_traces(panel, column)


def _dose_traces(panel: Panel, column: Column) -> Iterator[Trace]:
    for name, y, places in panel.controls:
        each = zip(places, y, strict=True)
        notes = [f"{value:.4g}, {name.lower()}<br>{place}" for place, value in each]
        symbol = SYMBOLS[name]
        yield style.points(name, column.place(0 * y), y, notes, color=INK, size=6, symbol=symbol)
    if panel.mark:
        name, median, lower, upper = panel.mark
        at = np.array([[median], [lower or panel.x[0]], [upper or panel.x[-1]]])
        ends = " to ".join("beyond the doses" if e is None else f"{e:.3g}" for e in (lower, upper))
        height = np.interp(at[0], panel.x, panel.response[0])
        look = {"color": VERMILION, "size": 8, "symbol": SYMBOLS[name]}
        mark = style.points(name, at[0], height, [f"{name} {median:.3g} ({ends})"], **look)
        yield mark | {"error_x": style.error_bars(*column.place(at), color=VERMILION, width=3)}


def _band(name: str, x: Array, band: Array, colour: str, is_curve: bool) -> Trace:
    if not is_curve:
        bars = style.error_bars(*band, color=colour, thickness=12, width=0)
        swatch = {"mode": "markers", "marker": {"color": colour, "symbol": "square", "size": 12}}
        return style.line(name, x, band[0]) | swatch | {"error_y": bars}
    outline = style.line(name, np.append(x, x[::-1]), np.append(band[1], band[2][::-1]), width=0)
    return outline | {"fill": "toself", "fillcolor": colour}
