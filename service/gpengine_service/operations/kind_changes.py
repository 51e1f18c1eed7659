"""Whether a new version may change its target's kind: only an inferred one, on the same scale."""

import numpy as np

from gpengine.numerics import Array
from gpengine.selection.space import Space

# Halfway, on a log scale, between the same figures and percents in place of fractions.
JUMP = 10
# Readings relative to a control stray past 0 and 1.
NEARLY_FRACTIONS = (-0.5, 2.0)


def may_be_rescaled(before: str, after: str) -> bool:
    """Whether the results' scale may differ: the kinds do, or are `amount`, which has no scale."""
    return before != after or before == "amount"


def kind_change(old: Space, new: Space) -> str | None:
    """A description of any change in kind or scale that would mislead the name's users."""
    before, after = old.dataset.schema.target.kind, new.dataset.schema.target.kind
    kinds, changed = {before, after}, f"the kind was {before} and would be {after}"
    if old.options.kind != "auto" or old.options.trials is not None:
        return None if before == after else f"the kind was given as {before} and would be {after}"
    if "successes" in kinds:  # its figures are fractions, though its cells are counts
        return None if kinds <= {"successes", "fraction"} else changed
    if "percent" in kinds and kinds & {"fraction", "binary"}:
        return changed
    one, other = old.dataset.y, new.dataset.y
    bounds = NEARLY_FRACTIONS if "percent" in kinds else (0.0, 1.0)
    if not (_jumps(one, other, *bounds) or _jumps(other, one, *bounds)):
        return None
    moved = f"the results ran from {_span(one)} and would run from {_span(other)}"
    return moved if before == after else f"{changed}, and {moved}"


def _jumps(small: Array, large: Array, lowest: float, highest: float) -> bool:
    """Whether one table reads as fractions, and the other as many times that."""
    if not lowest <= small.min() <= small.max() <= highest < np.abs(large).max():
        return False
    return _typical(large) > JUMP * _typical(small)


def _typical(results: Array) -> float:
    """The median size of the results that aren't zero, or 1 if all are."""
    return float(np.median(np.abs(results[results != 0]))) if results.any() else 1.0


def _span(results: Array) -> str:
    return f"{results.min():.3g} to {results.max():.3g}"
