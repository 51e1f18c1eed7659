"""Where the chains begin: at shapes from the prior that fit each curve by least squares."""

from math import hypot

import numpy as np
from scipy.special import logit

from gpengine.curves import formula
from gpengine.curves.cells import Cells
from gpengine.curves.chains import Values, summing
from gpengine.curves.formula import FAR, PHASE_BIAS, Doses
from gpengine.curves.priors import DEGREES, Priors
from gpengine.numerics import Floats

SHAPES_A_CHAIN, FEWEST_SHAPES = 24, 1_000
FEW_CURVES = 4  # with more, one chain is the best only by chance, and copying it loses variety
SEARCH_STEPS = (0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0)  # of each part's prior spread
LEAST_PHASE = 0.25  # of the effect, in a searched shape
BLOCK = 200_000  # cells times shapes
CLEAR_SIGNAL = 0.002  # of the largest, for a plate's signal to show its gain


def starting_values(priors: Priors, chains: int, rng: np.random.Generator) -> Values:
    layout, cells, scale = priors.layout, priors.cells, priors.cells.scale
    values = {effect: np.zeros((len(effect.term), chains)) for effect in priors.effects}
    y, logs = (
        _medians(scale.standard(layout.data.observed.values), cells.of_row),
        cells.at.logs[:, 0],
    )
    y = cells.mean[:, 0] if cells.is_counted else y
    for effect in (e for e in values if e.part == "gain" and e.is_learned and e.is_fitted):
        assert scale.zero is not None
        levels = effect.term.of_series[cells.at.series]
        # A plate's brightness shows in its baseline or, if its curves rise, in their upper part.
        signals = np.maximum(
            _baselines(y, logs, levels, len(effect.term)), _medians(y, levels, 0.7)
        )
        if effect.term is layout.curves:  # a compound's own shows only in its own controls
            has_controls = np.bincount(levels, logs == -FAR) > 0
            signals = np.where(has_controls, _baselines(y, logs, levels, len(effect.term)), np.nan)
        is_clear = signals - scale.zero > CLEAR_SIGNAL * np.abs(y - scale.zero).max()
        if is_clear.mean() > 0.5 and (
            effect.term is not layout.curves or _start_high(y - scale.zero, logs)
        ):
            gains = np.where(
                is_clear, (signals - scale.zero) / np.median(signals[is_clear] - scale.zero), 1
            )
            values[effect] += np.log(gains)[:, None]
            y = scale.zero + (y - scale.zero) / gains[levels]
    wanted = _fitted(priors, y, chains, rng)
    for effect in (e for e in values if e.part in wanted):
        own = wanted[effect.part] - priors.of_part[effect.part].centre
        if effect.term is layout.root:
            values[effect] += own if len(own) == 1 else np.median(own)
        elif effect.term is layout.curves:
            values[effect] += own - np.median(own)
    return values


def _medians(y: Floats, levels: np.ndarray, share: float = 0.5) -> Floats:
    """Each level's median, or another of its quantiles."""
    ordered, counts = y[np.lexsort([y, levels])], np.bincount(levels)
    places = np.cumsum(counts) - counts + share * (counts - 1)
    return np.interp(places, np.arange(len(y)), ordered)


def _start_high(signals: Floats, logs: Floats) -> bool:
    """Whether the controls have a good part of the usual signal, and not only noise about 0."""
    return bool(np.median(signals[logs == -FAR]) > np.median(signals) / 2)


def _baselines(y: Floats, logs: Floats, levels: np.ndarray, count: int) -> Floats:
    """Each level's mean result at its lowest dose."""
    lowest = np.full(count, np.inf)
    np.minimum.at(lowest, levels, logs)
    there = logs == lowest[levels]
    return np.bincount(levels, y * there, count) / np.bincount(levels, there, count)


def _fitted(priors: Priors, y: Floats, chains: int, rng: np.random.Generator) -> dict[str, Floats]:
    """The parts of each curve, with its midpoint taken from the middle of its doses."""
    layout, count = priors.layout, max(SHAPES_A_CHAIN * chains, FEWEST_SHAPES)

    def about(centre: Floats | float, part: str, step: float = 1.0) -> Floats:
        spread = step * hypot(priors.of_part[part].common, priors.of_part[part].own)
        return (centre + spread * rng.standard_t(DEGREES, (1, count))).astype("f")

    shapes = {part: about(priors.of_part[part].centre, part) for part in formula.SHAPE}
    plain = _chosen(priors, y, shapes, chains, rng)
    if layout.finest is layout.curves or len(layout.curves) > FEW_CURVES:
        return plain
    # Where plates share a curve, two steps can fit far better than one, yet lie too far from it
    # for a chain to find. So half of the chains start from a search among such shapes.
    for step in SEARCH_STEPS:
        weights = np.clip(shapes["phase"] + PHASE_BIAS, LEAST_PHASE, 1 - LEAST_PHASE)
        shapes |= {"phased": np.abs(shapes["phased"]), "phase": weights - PHASE_BIAS}
        phased = _chosen(priors, y, shapes, chains, rng)
        picks = rng.integers(len(layout.curves) * chains, size=(1, count))
        shapes = {part: about(phased[part].ravel()[picks], part, step) for part in shapes}
    is_searched = np.arange(chains) >= chains // 2
    return {part: np.where(is_searched, phased[part], own) for part, own in plain.items()}


def _chosen(
    priors: Priors, y: Floats, shapes: dict[str, Floats], chains: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """The parts of each curve in each chain, which takes one of these shapes by its fit."""
    layout, cells, count = priors.layout, priors.cells, shapes["slope"].size
    curves, logs = layout.curves.of_series[cells.at.series], cells.at.logs[:, 0]
    usual = float(np.median(_baselines(y, logs, cells.at.series, len(layout.series))))
    usual = float(np.median(y[logs == -FAR])) if (logs == -FAR).any() else usual
    logs = logs - layout.centres(layout.series.conditions)[cells.at.series, 0]
    found = np.empty((4, len(layout.curves), chains))
    step = max(BLOCK * len(layout.curves) // (count * len(cells)), 1)
    for first in range(0, len(layout.curves), step):
        own_cells = np.flatnonzero((curves >= first) & (curves < first + step))
        at = Doses(
            np.zeros(len(own_cells), np.intp),
            logs[own_cells, None].astype("f"),
            np.empty(0),
            np.array([[layout.direction]]),
        )
        shares, own_y = formula.share(shapes, at), (y[own_cells, None] - usual).astype("f")
        found[:, first : first + step] = _best(
            shares, own_y, curves[own_cells] - first, chains, rng
        )
    chosen, baseline, span, error = found
    wanted = {part: drawn[0, chosen.astype(np.intp)] for part, drawn in shapes.items()}
    return wanted | _levels(cells, usual + baseline, span, error, rng)


def _best(
    shares: Floats, y: Floats, curves: np.ndarray, chains: int, rng: np.random.Generator
) -> Floats:
    """For each curve and chain: a shape drawn by its fit, its baseline, its span and its error.

    One more cell at the usual baseline, and a ridge on the span, keep every shape's fit tame.
    """
    sums = summing(curves, curves.max() + 1)
    count, total = sums @ np.ones_like(y) + 1, sums @ y
    mean = (sums @ shares) / count
    spread = np.maximum(sums @ shares**2 - count * mean**2, 0) + 0.01
    span = (sums @ (shares * y) - mean * total) / spread
    squares = np.maximum(sums @ y**2 - total**2 / count - span**2 * spread, 1e-6)
    fit = -(count - 1) / 2 * np.log(squares) - np.log(spread) / 2
    reached = np.exp(fit - fit.max(axis=1, keepdims=True)).cumsum(axis=1)
    wanted = reached[:, -1:] * (np.arange(chains) + rng.random(count.shape)) / chains
    chosen = np.array([np.searchsorted(*pair) for pair in zip(reached, wanted, strict=True)])
    chosen = rng.permuted(np.minimum(chosen, shares.shape[1] - 1), axis=1)
    each = total / count - span * mean, span, np.sqrt(squares / count)
    return np.array([chosen, *(np.take_along_axis(figure, chosen, axis=1) for figure in each)])


def _levels(
    cells: Cells, baseline: Floats, span: Floats, error: Floats, rng: np.random.Generator
) -> dict[str, Floats]:
    size = np.log(np.maximum(np.abs(span), 0.01))
    if cells.scale.is_bounded:
        baseline = np.clip(baseline, 0.01, 0.99)
        size = logit(np.clip(span / ((span > 0) - baseline), 0.02, 0.98))
        baseline = logit(baseline)
    is_active = np.abs(span) > 3 * error * rng.random(span.shape)
    noise = np.full((1, 1), np.log(np.median(error)))
    gates = {"active": is_active - 0.5, "rising": np.sign(span) / 2}
    gates["tailed"] = rng.choice([-0.5, 0.5], (1, span.shape[1]))  # so a wild well needn't be found
    return gates | {"baseline": baseline, "size": size, "noise": noise}
