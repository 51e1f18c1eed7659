"""The diagnostics, drawn."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gpengine.numerics import Array
from gpengine.plots import style
from gpengine.plots.columns import target_title
from gpengine.plots.style import BLUE, GREY, VERMILION, Figure, plain
from gpengine.tables import Dataset
from gpengine.tables.dataset import in_words

MOST_POINTS = 3_000
MOST_BARS = 40
BAR_HEIGHT = 22
BINS, Z95 = 8, 1.96

Found = Mapping[str, Any]


def place_of(dataset: Dataset, index: int) -> str:
    """Where a row is, as Plotly's text."""
    return plain(in_words(dataset.locate(index)), 120)


def held_out(found: Found, dataset: Dataset) -> Figure:
    target = target_title(dataset.schema.target)
    rows, odd = found["cross_validation"]["rows"], {each["row"] for each in found["outliers"]}
    usual = [row for row in rows if row["row"] not in odd]
    ends = np.quantile(_columns(rows, "mean", "observed"), [0, 1])
    traces = [style.line("Perfect forecast", ends, ends, color=GREY, width=1, dash="dash")]
    kinds: list[tuple[str, list[Found], dict[str, Any]]] = [
        ("Row", usual[:: len(usual) // MOST_POINTS + 1], {"color": BLUE, "opacity": 0.5}),
        ("Outlier", [r for r in rows if r["row"] in odd], {"color": VERMILION, "symbol": "x"}),
    ]
    note = "Measured {observed:.3g}, forecast {mean:.3g} (90%: {lower:.3g} to {upper:.3g})<br>"
    for name, own, look in kinds:
        if own:
            x, y = _columns(own, "mean", "observed")
            places = np.searchsorted(dataset.rows, [row["row"] for row in own]).tolist()
            each = zip(own, places, strict=True)
            notes = [note.format(**row) + place_of(dataset, k) for row, k in each]
            traces.append(style.points(name, x, y, notes, **look))
    shown = sum(len(own) for _, own, _ in kinds)
    some = [f"{shown:,} of the {len(dataset.y):,} results are drawn."] * (shown < len(dataset.y))
    xaxis, yaxis = style.axis("Forecast, without seeing the row"), style.axis(f"Measured {target}")
    return style.figure(traces, 360, some, xaxis=xaxis, yaxis=yaxis)


def calibration(found: Found, dataset: Dataset) -> Figure:
    if dataset.schema.target.kind == "binary":
        return _reliability(*_columns(found["cross_validation"]["rows"], "mean", "observed"))
    stated, held = _columns(found["cross_validation"]["calibration"], "stated", "coverage")
    notes = [f"{a:.0%} intervals held {b:.0%}" for a, b in zip(stated, held, strict=True)]
    ends, shares = np.array([0, 1]), {"tickformat": ".0%", "range": [-0.02, 1.02]}
    traces = [
        style.line("Honest intervals", ends, ends, color=GREY, width=1, dash="dash"),
        style.points("This model", stated, held, notes, color=BLUE) | {"mode": "lines+markers"},
    ]
    xaxis = style.axis("Results that an interval should hold", **shares)
    how = ["Below the line the intervals are too narrow, and above it they are cautious."]
    return style.figure(traces, 360, how, xaxis=xaxis, yaxis=style.axis("Results held", **shares))


def _reliability(chances: Array, outcomes: Array) -> Figure:
    """How often the answer was yes, among rows that were given about the same chance."""
    count = int(np.clip(len(chances) // 15, 2, BINS))
    edges = np.unique(np.quantile(chances, np.linspace(0, 1, count + 1)[1:-1]))
    _, bins = np.unique(np.searchsorted(edges, chances), return_inverse=True)
    sizes = np.bincount(bins)
    stated, seen = np.bincount(bins, chances) / sizes, np.bincount(bins, outcomes) / sizes
    # Wilson's interval, which keeps its width at 0 and 1.
    middle = (seen * sizes + Z95**2 / 2) / (sizes + Z95**2)
    half = Z95 * np.sqrt(seen * (1 - seen) * sizes + Z95**2 / 4) / (sizes + Z95**2)
    each = zip(sizes, stated, seen, strict=True)
    notes = [f"{n} rows were given {a:.0%} on average, and {b:.0%} were yes" for n, a, b in each]
    bars = style.error_bars(seen, middle - half, middle + half, color=BLUE, width=3)
    ends, shares = np.array([0, 1]), {"tickformat": ".0%", "range": [-0.02, 1.02]}
    traces = [
        style.line("Honest chances", ends, ends, color=GREY, width=1, dash="dash"),
        style.points("This model", stated, seen, notes, color=BLUE) | {"error_y": bars},
    ]
    how = [
        "Rows are grouped by their forecast. If the chances are honest, each bar meets the line."
    ]
    xaxis = style.axis("Forecast chance of yes", **shares)
    return style.figure(traces, 360, how, xaxis=xaxis, yaxis=style.axis("Share of yes", **shares))


def groups(found: Found, dataset: Dataset) -> Figure:
    """Each level's offset, coarsest column first. Of many levels, it shows the furthest out."""
    names: list[str] = []
    traces: list[style.Trace] = []
    target, left_out = target_title(dataset.schema.target), []
    for group in sorted(found["groups"]["columns"], key=lambda group: len(group["levels"])):
        bars_left = MOST_BARS - len(names)
        levels = sorted(group["levels"], key=lambda level: -abs(level["offset"]))[:bars_left]
        if (count := len(group["levels"])) > max(len(levels), 1):
            shown = f"the {len(levels)} furthest" if len(levels) > 1 else "none"
            left_out.append(f"Of the {count:,} levels of {group['column']}, {shown} are drawn.")
        if len(levels) < 2:
            continue
        levels.sort(key=lambda level: -level["offset"])
        offset, lower, upper = _columns(levels, "offset", "lower", "upper")
        notes = [
            "{offset:+.3g} ({lower:+.3g} to {upper:+.3g}), {n_rows} rows".format(**v)
            for v in levels
        ]
        look = {"color": (BLUE, VERMILION, GREY)[len(traces) % 3], "symbol": len(traces), "size": 8}
        places = np.arange(len(levels), dtype=float) + len(names)
        trace = style.points(plain(group["column"]), offset, places, notes, **look)
        traces.append(trace | {"error_x": style.error_bars(offset, lower, upper, width=0)})
        names += style.labels([level["level"] for level in levels], 20)
    xaxis = style.axis(f"{target}, less the average (95%)", zeroline=True, zerolinecolor=GREY)
    return _listing(traces, names, left_out, xaxis=xaxis, showlegend=True)


def relevance(found: Found, dataset: Dataset) -> Figure:
    entries = found["relevance"][:MOST_BARS]
    (shares,) = _columns(entries, "share")
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": style.numbers(shares),
        "y": list(range(len(entries))),
        "marker": {"color": BLUE},
        "text": [f"{share:.0%}" for share in shares],
        "textposition": "auto",
        "textangle": 0,
        "hoverinfo": "skip",
    }
    xaxis = style.axis("Share of the forecast's variation", tickformat=".0%", rangemode="tozero")
    names, rest = [entry["column"] for entry in entries], len(found["relevance"]) - len(entries)
    notes = [f"{rest} more columns matter less, and are not drawn."] * bool(rest)
    return _listing([bars], style.labels(names, 22), notes, xaxis=xaxis)


CHECKS: dict[str, Callable[[Found, Dataset], Figure]] = {
    plot.__name__: plot for plot in (held_out, calibration, groups, relevance)
}


def _listing(
    traces: list[style.Trace], names: list[str], notes: list[str], **layout: Any
) -> Figure:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    yaxis = style.axis("", range=[len(names) - 0.4, -0.6], ticklabelstandoff=6, **ticks)
    return style.figure(traces, 110 + BAR_HEIGHT * max(len(names), 3), notes, yaxis=yaxis, **layout)


def _columns(rows: Sequence[Found], *names: str) -> Array:
    return np.array([[row[name] for row in rows] for name in names], dtype=float)
