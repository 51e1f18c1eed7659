"""Draws from the posterior of all the curves."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpengine.curves.cells import Cells
from gpengine.curves.chains import Chains, Values
from gpengine.curves.formula import SCATTER, WAVES
from gpengine.curves.layout import Term
from gpengine.curves.moves import Follow, Pool, Redraw, Rescue, Stretch, Walk
from gpengine.curves.priors import SPREAD_DEGREES, Priors
from gpengine.curves.starts import FEW_CURVES, starting_values
from gpengine.numerics import Indices

Move = Callable[[Chains, float], None]
Turns = list[tuple[Move, int]]

WARM_UP, POOLED_WARM_UP, KEPT_SWEEPS = (
    100,
    300,
    128,
)  # the second, where labs or plates share curves
TUNING = 1.2
CELLS_IN_ALL, FEWEST_CHAINS, MOST_CHAINS = 3_000, 8, 128  # past this, chains cost more than calls
MOST_DRAWS, FEWEST_DRAWS, DRAWS_IN_ALL = 1_024, 256, 200_000  # the last, over all the series

PLATEAUS, RISE = ("baseline", "gain", "size"), ("midpoint", "slope")
SKEW, PHASE = ("skewed", "skew"), ("phased", "phase", "gap", "phase_slope")
ACTIVITY = ("active", "rising", "size", *RISE)


class Draws(NamedTuple):
    """Each effect's values and spread, with a column for each draw. The chains take turns."""

    values: Values
    spreads: Values


def chain_count(cells: Cells) -> int:
    return int(
        np.clip(2 ** np.round(np.log2(CELLS_IN_ALL / len(cells))), FEWEST_CHAINS, MOST_CHAINS)
    )


def sweep_count(priors: Priors) -> int:
    return KEPT_SWEEPS + (
        WARM_UP if priors.layout.finest is priors.layout.curves else POOLED_WARM_UP
    )


def sample(
    priors: Priors,
    seed: int,
    on_step: Callable[[], None] = lambda: None,
    folds: Indices | None = None,
) -> Draws:
    """With each cell's fold in `folds`, the chains take turns to leave one fold out."""
    rng, cells, sweeps = np.random.default_rng(seed), priors.cells, sweep_count(priors)
    count, turns, seen = chain_count(cells), 1, None
    if folds is not None:
        turns = int(folds.max()) + 1
        count = turns * max(count // 4, FEWEST_CHAINS // 2)
        seen = folds[:, None] != np.arange(count) % turns
    wanted = np.clip(DRAWS_IN_ALL / len(priors.layout.series), FEWEST_DRAWS, MOST_DRAWS)
    every = max(round(KEPT_SWEEPS * chain_count(cells) / wanted), 1)
    schedule, kept = list(_schedule(priors, turns)), []
    with np.errstate(all="ignore"):  # a wild proposal overflows, and is then rejected
        chains = Chains(priors, starting_values(priors, count, rng), rng, seen)
        for effect in (each for each in priors.effects if each.is_learned):
            spread = np.maximum(effect.spread / 2, chains.values[effect].std(axis=0, keepdims=True))
            drawn = effect.spread * np.abs(rng.standard_t(SPREAD_DEGREES, spread.shape))
            chains.spreads[effect] = (spread if effect.is_fitted else drawn).astype(np.float32)
        for sweep in range(sweeps):
            rate = max(1 - sweep / (sweeps - KEPT_SWEEPS), 0) * TUNING
            for turn, (move, period) in enumerate(schedule):
                if (sweep + turn) % period == 0:
                    move(chains, rate)
            if not rate and (sweeps - 1 - sweep) % every == 0:
                kept.append(Draws(dict(chains.values), dict(chains.spreads)))
            on_step()
    return Draws(
        *({e: np.hstack([k[e] for k in own]) for e in own[0]} for own in zip(*kept, strict=True))
    )


def _schedule(priors: Priors, folds: int) -> Iterator[tuple[Move, int]]:
    """Each move, and the number of sweeps between its turns."""
    layout, effects = priors.layout, [effect for effect in priors.effects if effect.is_fitted]

    def on(term: Term, kind: type, parts: Sequence[str], period: int, *gate: str) -> Turns:
        own = [effect for effect in effects if effect.term is term and effect.part in parts]
        return [(kind(own, *gate), period)] if own else []

    curves = layout.curves
    core = (*PLATEAUS, *RISE) if curves is not layout.root else ("baseline", "size", *RISE)
    yield from (walk := on(curves, Walk, core, 1))
    yield from on(curves, Redraw, PHASE, 1)
    yield from on(curves, Walk, (*core, *PHASE[1:]), 1, "phased")
    yield from on(curves, Redraw, SKEW, 2)
    yield from on(curves, Walk, (*core, *SKEW[1:]), 2, "skewed")
    yield from ((move, 2) for move, _ in walk)
    yield from on(curves, Redraw, ACTIVITY, 2)
    yield from on(curves, Redraw, ("departs", "departure", *WAVES), 3)
    yield from on(curves, Walk, (*core, "departure", *WAVES), 1, "departs")
    yield from on(layout.root, Walk, ("noise", "tilt", "swell"), 1)
    yield from on(layout.root, Walk, ("noise", "sharing", "tails"), 2)
    for parts in (SCATTER[1:3], SCATTER[4:6], SCATTER[6:]):
        yield from on(layout.root, Redraw, parts, 3)
    for term in (each for each in layout.terms if each is not layout.curves):
        period = 1 if term is layout.finest else 2
        yield from on(term, Walk, PLATEAUS if term.columns else ("baseline", "size"), period)
        yield from on(term, Walk, RISE, period)
    if layout.finest is not layout.root:
        yield from on(layout.finest, Walk, ("noise",), 2)
    if layout.finest is not layout.curves:
        yield from on(layout.finest, Redraw, RISE, 3)
    for term in dict.fromkeys([layout.curves, layout.finest]):
        yield from on(term, Rescue, list(priors.of_part), 12)
    if len(curves) <= FEW_CURVES:
        yield Follow(layout.root, folds), 10
    yield from ((Stretch(effect, layout.root), 4) for effect in effects if effect.is_learned)
    for part in priors.of_part:
        if len(own := [effect for effect in effects if effect.part == part]) > 1:
            yield Pool(own), 1 if any(effect.is_learned for effect in own) else 2
