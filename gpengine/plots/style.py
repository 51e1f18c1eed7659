"""What all figures share."""

import html
from typing import Any

import numpy as np

from gpengine.numerics import Array

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's blue and vermilion, which differ under every common colour blindness.
BLUE, VERMILION, INK, GREY = "#0072b2", "#d55e00", "#1c2430", "#8a94a0"
LONGEST_LABEL = 28
AXIS = {"gridcolor": "#e8ebef", "linecolor": GREY, "zeroline": False, "automargin": True}


def plain(text: str, longest: int = LONGEST_LABEL) -> str:
    """Shorten and escape a user's text, since Plotly reads tags as markup and $ as TeX."""
    short = text if len(text) <= longest else text[: longest - 1] + "…"
    return html.escape(short, quote=False).replace("$", "&#36;")


def numbers(values: Array) -> list[Any]:
    return values.astype(float).tolist()


def thinned(items: Any, most: int) -> Any:
    if len(items) <= most:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), most, replace=False))]


def axis(title: str, **more: Any) -> dict[str, Any]:
    return AXIS | {"title": {"text": title, "standoff": 8}} | more


def points(name: str, x: Array, y: Array, notes: list[str], **marker: Any) -> Trace:
    shown = {"name": name, "mode": "markers", "marker": marker, "hoverinfo": "text"}
    return {"type": "scatter", "x": numbers(x), "y": numbers(y), "hovertext": notes, **shown}


def line(name: str, x: Array, y: Array, **stroke: Any) -> Trace:
    shown = {"name": name, "mode": "lines", "line": stroke, "hoverinfo": "skip"}
    return {"type": "scatter", "x": numbers(x), "y": numbers(y), **shown}


def error_bars(middle: Array, lower: Array, upper: Array, **stroke: Any) -> dict[str, Any]:
    return {"array": numbers(upper - middle), "arrayminus": numbers(middle - lower), **stroke}


def figure(traces: list[Trace], height: int, **layout: Any) -> Figure:
    common = {
        "height": height,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 56, "r": 16, "t": 16, "b": 44},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "closest",
        "dragmode": False,  # so that a finger on a plot still scrolls the page
    }
    return {"data": traces, "layout": common | layout}
