"""The diagnostics, drawn."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gpengine.numerics import Array
from gpengine.plots import style
from gpengine.plots.style import BLUE, GREY, VERMILION, Figure, plain

MOST_POINTS = 3_000
MOST_BARS = 40
BAR_HEIGHT = 22

Found = Mapping[str, Any]


def held_out(found: Found, target: str) -> Figure:
    rows, odd = found["cross_validation"]["rows"], {each["row"] for each in found["outliers"]}
    usual = [row for row in rows if row["row"] not in odd]
    ends = np.quantile(_columns(rows, "mean", "observed"), [0, 1])
    traces = [style.line("Perfect forecast", ends, ends, color=GREY, width=1, dash="dash")]
    kinds: list[tuple[str, list[Found], dict[str, Any]]] = [
        ("Row", usual[:: len(usual) // MOST_POINTS + 1], {"color": BLUE, "opacity": 0.5}),
        ("Outlier", [r for r in rows if r["row"] in odd], {"color": VERMILION, "symbol": "x"}),
    ]
    note = (
        "Row {row}: measured {observed:.3g}, forecast {mean:.3g} (90%: {lower:.3g} to {upper:.3g})"
    )
    for name, own, look in kinds:
        if own:
            x, y = _columns(own, "mean", "observed")
            traces.append(style.points(name, x, y, [note.format(**row) for row in own], **look))
    xaxis, yaxis = style.axis("Forecast, without seeing the row"), style.axis(f"Measured {target}")
    return style.figure(traces, 360, xaxis=xaxis, yaxis=yaxis)


def calibration(found: Found, target: str) -> Figure:
    stated, held = _columns(found["cross_validation"]["calibration"], "stated", "coverage")
    notes = [f"{a:.0%} intervals held {b:.0%}" for a, b in zip(stated, held, strict=True)]
    ends, shares = np.array([0, 1]), {"tickformat": ".0%", "range": [-0.02, 1.02]}
    traces = [
        style.line("Honest intervals", ends, ends, color=GREY, width=1, dash="dash"),
        style.points("This model", stated, held, notes, color=BLUE) | {"mode": "lines+markers"},
    ]
    xaxis = style.axis("Results that an interval should hold", **shares)
    return style.figure(traces, 360, xaxis=xaxis, yaxis=style.axis("Results held", **shares))


def groups(found: Found, target: str) -> Figure:
    """Each level's offset, coarsest column first. Of many levels, it shows the furthest out."""
    names: list[str] = []
    traces: list[style.Trace] = []
    for group in sorted(found["groups"]["columns"], key=lambda group: len(group["levels"])):
        bars_left = MOST_BARS - len(names)
        levels = sorted(group["levels"], key=lambda level: -abs(level["offset"]))[:bars_left]
        if len(levels) < 2:
            continue
        levels.sort(key=lambda level: -level["offset"])
        offset, lower, upper = _columns(levels, "offset", "lower", "upper")
        notes = [
            "{offset:+.3g} ({lower:+.3g} to {upper:+.3g}), {n_rows} rows".format(**v)
            for v in levels
        ]
        shown = "" if len(levels) == len(group["levels"]) else f", the {len(levels)} furthest"
        look = {"color": (BLUE, VERMILION, GREY)[len(traces) % 3], "symbol": len(traces), "size": 8}
        places = np.arange(len(levels), dtype=float) + len(names)
        trace = style.points(plain(group["column"]) + shown, offset, places, notes, **look)
        traces.append(trace | {"error_x": style.error_bars(offset, lower, upper, width=0)})
        names += (plain(level["level"], 20) for level in levels)
    xaxis = style.axis(f"{target}, less the average (95%)", zeroline=True, zerolinecolor=GREY)
    return _listing(traces, names, xaxis=xaxis, showlegend=True)


def relevance(found: Found, target: str) -> Figure:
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
    return _listing([bars], [plain(entry["column"], 22) for entry in entries], xaxis=xaxis)


CHECKS: dict[str, Callable[[Found, str], Figure]] = {
    plot.__name__: plot for plot in (held_out, calibration, groups, relevance)
}


def _listing(traces: list[style.Trace], names: list[str], **layout: Any) -> Figure:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    yaxis = style.axis("", range=[len(names) - 0.4, -0.6], ticklabelstandoff=6, **ticks)
    return style.figure(traces, 110 + BAR_HEIGHT * max(len(names), 3), yaxis=yaxis, **layout)


def _columns(rows: Sequence[Found], *names: str) -> Array:
    return np.array([[row[name] for row in rows] for name in names], dtype=float)
