"""What all figures share."""

import html
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Any

import numpy as np

from gpengine.numerics import Array

Figure = dict[str, Any]
"""Plotly's `data` and `layout`, and `notes`: what a reader must know that it doesn't show."""
Trace = dict[str, Any]

# Okabe and Ito's blue and vermilion, which differ under every common colour blindness.
BLUE, VERMILION, INK, GREY = "#0072b2", "#d55e00", "#1c2430", "#8a94a0"
LONGEST_LABEL = 28
CAPTION_WIDTH, CAPTION_LINE = 100, 18  # characters, and pixels
AXIS = {"gridcolor": "#e8ebef", "linecolor": GREY, "zeroline": False, "automargin": True}


def plain(text: str, longest: int = LONGEST_LABEL) -> str:
    return labels([text], longest)[0]


def labels(names: Sequence[str], longest: int = LONGEST_LABEL) -> list[str]:
    """Users' names, shortened so that they still differ.

    They are escaped, since Plotly reads tags as markup and $ as TeX.
    """
    short = [_shortened(name, longest, len(name)) for name in names]
    alike: dict[str, list[int]] = {}
    for k, name in enumerate(short):
        alike.setdefault(name, []).append(k)
    for own in (own for own in alike.values() if len(own) > 1):
        letters = zip_longest(*(names[k] for k in own))
        differs_at = next((at for at, each in enumerate(letters) if len({*each}) > 1), 0)
        for k in own:
            short[k] = _shortened(names[k], longest, differs_at + longest // 3)
    counts = Counter(short)
    each = (cut if counts[cut] == 1 else name for name, cut in zip(names, short, strict=True))
    return [html.escape(name, quote=False).replace("$", "&#36;") for name in each]


def _shortened(text: str, longest: int, end: int) -> str:
    """The text's start, and its part before `end`."""
    if len(text) <= longest:
        return text
    kept, end = (longest - 1) // 2, max(end, longest)
    return f"{text[:kept]}…{text[:end][-kept:]}" + "…" * (end < len(text))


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


def figure(traces: list[Trace], height: int, notes: Sequence[str] = (), **layout: Any) -> Figure:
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
    return {"data": traces, "layout": common | layout, "notes": list(notes)}


def captioned(figure: Figure, notes: Sequence[str]) -> Figure:
    """The figure with its notes under it, for where no page stands around it."""
    lines, layout = [line for note in notes for line in wrap(note, CAPTION_WIDTH)], figure["layout"]
    text, room = (
        "<br>".join(plain(line, CAPTION_WIDTH) for line in lines),
        CAPTION_LINE * len(lines),
    )
    placed = {"x": 0.01, "y": room / (layout["height"] + room), "yanchor": "top"}
    caption = {"text": text, "font": {"size": 12}, **placed}
    more = {"height": layout["height"] + room, "title": caption}
    margin = layout["margin"] | {"b": layout["margin"]["b"] + room}
    return figure | {"layout": layout | more | {"margin": margin}}
