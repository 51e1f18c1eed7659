"""Each lab's errors over time."""

from collections.abc import Sequence

import numpy as np

from gpengine.plots import style
from gpengine.plots.style import BLUE, GREY, VERMILION, Figure
from gpengine.predictive.track import BatchScore, Score

COLOURS = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", GREY)


def errors_over_time(record: Sequence[BatchScore], target: str) -> Figure:
    """The mean error of each batch: by the group column with the fewest levels, or else overall."""
    columns: dict[str, dict[str, list[tuple[BatchScore, Score]]]] = {}
    for batch in record:
        for own in batch.groups:
            lines = columns.setdefault(own.column, {})
            lines.setdefault(f"{own.column} {own.level}", []).append((batch, own))
    whole = {"All results": [(batch, batch.score) for batch in record]}
    lines, traces = min(columns.values(), key=len, default=whole if record else {}), []
    names = sorted(lines, key=lambda n: (-len(lines[n]), n))
    for k, (name, label) in enumerate(zip(names, style.labels(names), strict=True)):
        round_of_colours, colour = k // len(COLOURS), COLOURS[k % len(COLOURS)]
        x, y = np.array([(batch.batch, score.bias) for batch, score in lines[name]], float).T
        notes = [
            f"{label}, batch {batch.batch}{f' ({batch.time})' if batch.time else ''}: "
            f"{score.bias:+.3g} over {score.n} results"
            for batch, score in lines[name]
        ]
        look = {"mode": "lines+markers", "line": {"color": colour, "width": 1}}
        marker = {"color": colour, "size": 6, "symbol": round_of_colours}
        traces.append(style.points(label, x, y, notes, **marker) | look)
    xaxis = style.axis("Batch", dtick=1 + len(record) // 12)
    yaxis = style.axis(f"{target}, less its forecast", zeroline=True, zerolinecolor=GREY)
    return style.figure(traces, 360, xaxis=xaxis, yaxis=yaxis, showlegend=True)
