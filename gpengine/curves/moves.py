"""The ways in which the chains move. Each leaves the posterior as it is.

A move takes the chains and a rate at which to tune itself, which is 0 once draws are being kept.
"""

from collections.abc import Sequence

import numpy as np

from gpengine.curves.chains import Chains, summing
from gpengine.curves.layout import Term
from gpengine.curves.priors import DEGREES, SPREAD_DEGREES, Effect
from gpengine.numerics import Floats, Indices

FIRST_STEP = 0.15  # of an effect's spread
LATE = 0.3  # a rate of tuning below which copies of a chain would have no time to part
ENOUGH_CHAINS = 12  # to tune a step at the full rate
FAR_BEHIND = 8.0  # in log likelihood; sound chains differ by a few
LEAST_SPREAD = 1e-3  # of its prior's scale; a smaller one changes nothing, and traps a chain


class Walk:
    """A random step in some effects of one term, for the chains in which any `gate` is open.

    Each level learns the shape of its own steps, by Vihola's (2012) robust adaptation.
    """

    def __init__(self, effects: Sequence[Effect], gate: str | None = None) -> None:
        self.effects, self.term, self.gate, size = effects, effects[0].term, gate, len(effects)
        self._roots = np.tile(FIRST_STEP * np.eye(size, dtype=np.float32), (len(self.term), 1, 1))
        self._wanted = 0.25 + 0.2 / size
        self._series = np.unique(self.term.of_series, return_index=True)[1]

    def __call__(self, chains: Chains, rate: float) -> None:
        size, moving = len(self.effects), np.ones((1, chains.count), np.bool_)
        if self.gate and not (moving := chains.parts[self.gate][self._series] > 0).any():
            return
        normals = chains.rng.standard_normal((len(self.term), size, chains.count), np.float32)
        steps, proposed, odds = self._roots @ (normals * moving[:, None]), {}, 1.0
        for k, effect in enumerate(self.effects):
            old, spread = chains.values[effect], chains.spreads[effect]
            proposed[effect] = new = old + spread * steps[:, k]
            room = DEGREES * spread * spread
            odds *= (room + old * old) / (room + new * new)
        accepted = chains.offer(self.term, proposed, (DEGREES + 1) / 2 * np.log(odds))
        if rate:
            counts = moving.sum(axis=1, keepdims=True, dtype=np.float32)
            pull = (accepted - np.float32(self._wanted)) * moving / (normals**2).sum(axis=1)
            pull *= rate * size / np.maximum(counts, np.sqrt(ENOUGH_CHAINS * counts) + 1)
            self._roots += (steps * pull[:, None]) @ normals.transpose(0, 2, 1)


class Redraw:
    """Fresh values from the prior for some effects of one term, which switches features freely."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self.effects, self.term = effects, effects[0].term

    def __call__(self, chains: Chains, rate: float) -> None:
        shape = len(self.effects), len(self.term), chains.count
        drawn = chains.rng.standard_normal(shape, np.float32) / np.sqrt(
            _gamma(chains, DEGREES, shape)
        )
        each = zip(self.effects, drawn, strict=True)
        chains.offer(self.term, {effect: chains.spreads[effect] * t for effect, t in each}, 0.0)


class Stretch:
    """Scales an effect with its spread, which frees a spread that the results hardly pin."""

    def __init__(self, effect: Effect, root: Term) -> None:
        self.effect, self._root, self._step = effect, root, 0.5

    def __call__(self, chains: Chains, rate: float) -> None:
        effect, old = self.effect, chains.spreads[self.effect]
        new = old * np.exp(self._step * chains.rng.standard_normal(old.shape, np.float32))
        room = SPREAD_DEGREES * effect.spread**2
        log_odds = np.log(new / old) + (SPREAD_DEGREES + 1) / 2 * np.log(
            (room + old**2) / (room + new**2)
        )
        log_odds[new < LEAST_SPREAD * effect.spread] = -np.inf
        accepted = chains.offer(self._root, {effect: chains.values[effect] * (new / old)}, log_odds)
        chains.spreads[effect] = np.where(accepted, new, old)
        self._step *= float(np.exp(2 * rate * (accepted.mean() - 0.4)))


class Rescue:
    """During warm-up, offers a level that is stuck far behind the values of a leading chain."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self.effects, self.term = effects, effects[0].term
        self._sums = summing(self.term.of_series, len(self.term))
        self._counts = np.bincount(self.term.of_series)[:, None].astype(np.float32)

    def __call__(self, chains: Chains, rate: float) -> None:
        if not rate:
            return
        fits = chains.log_likelihoods(self.term)
        leaders = np.argsort(-fits, axis=1)[:, : max(chains.count // 3, 1)]
        picks = chains.rng.integers(leaders.shape[1], size=fits.shape)
        donors = np.take_along_axis(leaders, picks, axis=1)
        is_stuck = fits < np.take_along_axis(fits, leaders[:, -1:], axis=1) - FAR_BEHIND
        proposed = {}
        for effect in self.effects:
            usual = self._sums @ chains.parts[effect.part] / self._counts
            gaps = np.take_along_axis(usual, donors, axis=1) - usual
            proposed[effect] = chains.values[effect] + is_stuck * gaps
        chains.offer(self.term, proposed, 0.0)


class Follow:
    """During warm-up, restarts the chains that are far behind the best from that one.

    A shape that many series share is hard to find, and once is enough.
    """

    def __init__(self, root: Term, folds: int) -> None:
        self._root, self._folds = root, folds

    def __call__(self, chains: Chains, rate: float) -> None:
        if rate < LATE:
            return
        fits = chains.log_likelihoods(self._root).reshape(-1, self._folds)
        places = np.arange(chains.count).reshape(fits.shape)
        usual = np.median(np.abs(fits - np.median(fits, axis=0)))
        is_stuck = fits < fits.max(axis=0) - FAR_BEHIND - 5 * usual
        best = places[fits.argmax(axis=0), np.arange(self._folds)]
        chains.follow(np.where(is_stuck, best, places).ravel())


class Pool:
    """Gibbs's steps for the effects on one part, which change no curve and so need no results.

    They move what some levels have in common to the level around them, and draw the spreads.
    """

    def __init__(self, effects: Sequence[Effect]) -> None:
        self.effects = effects
        self._nests: list[tuple[Effect, Effect, Indices]] = [
            (inner, outer, levels)
            for inner in reversed(effects)
            for outer in effects
            if inner is not outer and (levels := inner.term.within(outer.term)) is not None
        ]
        self._sums = [summing(levels, len(outer.term)) for _, outer, levels in self._nests]

    def __call__(self, chains: Chains, rate: float) -> None:
        values, spreads, weights = chains.values, chains.spreads, dict[Effect, Floats]()
        for effect in self.effects:  # a t is a normal with a random precision
            squares = (values[effect] / spreads[effect]) ** 2
            drawn = _gamma(chains, DEGREES + 1, squares.shape)
            weights[effect] = drawn * (DEGREES + 1) / (DEGREES + squares)
        for (inner, outer, levels), sums in zip(self._nests, self._sums, strict=True):
            own, around = (weights[each] / spreads[each] ** 2 for each in (inner, outer))
            precision = sums @ own + around
            shift = (sums @ (own * values[inner]) - around * values[outer]) / precision
            shift += chains.rng.standard_normal(shift.shape, np.float32) / np.sqrt(precision)
            values[outer], values[inner] = (
                values[outer] + shift,
                values[inner] - shift.take(levels, 0),
            )
        for effect in (each for each in self.effects if each.is_learned):
            # Half of a t is an inverse gamma mixture of inverse gammas (Huang and Wand, 2013).
            old, count = spreads[effect], SPREAD_DEGREES + len(effect.term)
            mixer = (SPREAD_DEGREES + 1) * _gamma(chains, SPREAD_DEGREES + 1, old.shape)
            mixer /= SPREAD_DEGREES / old**2 + effect.spread**-2
            squares = SPREAD_DEGREES * mixer + (weights[effect] * values[effect] ** 2).sum(axis=0)
            new = np.sqrt(squares / (count * _gamma(chains, count, old.shape)))
            spreads[effect] = np.where(new < LEAST_SPREAD * effect.spread, old, new)


def _gamma(chains: Chains, degrees: int, shape: tuple[int, ...]) -> Floats:
    """χ² over its degrees of freedom."""
    return chains.rng.standard_gamma(degrees / 2, shape, np.float32) * (2 / degrees)
