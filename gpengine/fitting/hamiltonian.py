"""Hamiltonian Monte Carlo on θ, with all the chains moving in step as one batch (Neal, 2011).

On a small table a gradient is mostly the overhead of NumPy's calls, which the chains then share.
A sampler that varies the length of each chain's trajectory, as NUTS does, could not.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gpengine.errors import FitError
from gpengine.fitting.optimum import Optimum
from gpengine.fitting.reparameterisation import Reparameterisation
from gpengine.numerics import Array
from gpengine.numerics.linalg import forward_solve, small_cholesky

ACCEPTANCE = 0.7  # near the most efficient rate for a normal (Beskos and others, 2013)
STEP_JITTER = (0.4, 1.3)  # short steps get through narrow places, and varied ones don't cycle
DIVERGENT = 1_000.0  # of energy, gained on a trajectory that has lost its way
INSIDE = 0.005  # of the span between bounds, where a chain starts if the peak lies on one


class State(NamedTuple):
    """A row for each chain."""

    position: Array
    log_density: Array
    gradient: Array


class Target:
    """The log posterior of θ, at positions that are mapped onto its logits between its bounds.

    At first the map is the one in which the peak's normal approximation is standard.
    """

    def __init__(self, optimum: Optimum) -> None:
        self.gp, self._sites = optimum.gp, optimum.summary.sites
        self._lower, upper = self.gp.parameters.bounds
        self._span = upper - self._lower
        share = np.clip((optimum.peak.point - self._lower) / self._span, INSIDE, 1 - INSIDE)
        stretch = self._span * share * (1 - share)
        curvature = optimum.peak.local.curvature * np.outer(stretch, stretch)
        # In order of their values, so that the names of labs and columns don't change the draws.
        order, unit = np.argsort(optimum.peak.point.round(6), kind="stable"), np.eye(len(share))
        factor = small_cholesky(curvature[np.ix_(order, order)] + unit / 2)
        root = forward_solve(factor, unit).T[np.argsort(order)]
        self.mapping = Reparameterisation.linear(logit(share), root)

    def theta(self, positions: Array) -> Array:
        return self._at(expit(self.mapping(positions).point))

    def __call__(self, positions: Array) -> State:
        point, stretch, log_stretch_slope = self.mapping(positions)
        value, slope = self._of_logits(point)
        gradient = (slope * stretch + log_stretch_slope) @ self.mapping.root
        return State(positions, value + np.log(stretch).sum(axis=1), gradient)

    def adapt(self, seen: State, positions: Array) -> Array:
        """Learn a map in which the states `seen` are roughly normal, and convert `positions`."""
        old = self.mapping
        points, stretch, log_stretch_slope = old(seen.position)
        slopes = (np.linalg.solve(old.root.T, seen.gradient.T).T - log_stretch_slope) / stretch
        self.mapping = Reparameterisation.learn(points, slopes)
        return self.mapping.position(old(positions).point)

    def _of_logits(self, points: Array) -> tuple[Array, Array]:
        gp, share = self.gp, expit(points)
        theta, stretch = self._at(share), share * (1 - share)
        try:
            conditioned = gp.condition(theta, sites=self._sites, rough=True)
        except FitError:
            return np.full(len(points), -np.inf), np.zeros(points.shape)
        precision, slopes = gp.invert(conditioned, with_moves=False)
        density, pull = gp.parameters.log_prior(theta)
        pull += precision.gradient(slopes, conditioned.mode)[:, gp.parameters.free]
        value = conditioned.log_evidence + density + np.log(stretch).sum(axis=1)
        return value, np.nan_to_num(pull * self._span * stretch + 1 - 2 * share)

    def _at(self, share: Array) -> Array:
        return self.gp.parameters.with_free(self._lower + self._span * share)


class Chains:
    """Markov chains that start scattered about the peak. Each tunes its own step size."""

    def __init__(self, optimum: Optimum, count: int, scatter: float, seed: int) -> None:
        self.target, self._rng = Target(optimum), np.random.default_rng(seed)
        size = len(optimum.peak.point)
        self.state = self.target(scatter * self._rng.standard_normal((count, size)))
        self.steps, self.divergences = np.full((count, 1), size**-0.25 / 1.5), 0

    def run(self, count: int, leaps: int, on_step: Callable[[], None], tune: bool) -> State:
        """Make `count` moves of so many leapfrog steps. Gives every state, by move and chain."""
        states = []
        for done in range(count):
            on_step()
            with np.errstate(all="ignore"):  # a diverging trajectory is counted, not announced
                gain = self._move(leaps)
            if tune:
                chance = np.exp(np.minimum(gain, 0))
                self.steps *= np.exp((chance - ACCEPTANCE) / (1 + done) ** 0.5)[:, None]
            else:
                self.divergences += int((gain < -DIVERGENT).sum())
            states.append(self.state)
        return State(*map(np.array, zip(*states, strict=True)))

    def adapt(self, seen: State) -> None:
        """Go on in coordinates that suit the states seen so far."""
        pooled = State(*(np.concatenate(part) for part in seen))
        self.state = self.target(self.target.adapt(pooled, self.state.position))

    def _move(self, leaps: int) -> Array:
        """Follow a trajectory from each chain, and accept its end or not. Gives the log odds."""
        rng, start = self._rng, self.state
        steps = self.steps * rng.uniform(*STEP_JITTER, self.steps.shape)
        first = momentum = rng.standard_normal(start.position.shape)
        end = start
        for _ in range(leaps):
            momentum = momentum + steps / 2 * end.gradient
            end = self.target(np.clip(end.position + steps * momentum, -1e3, 1e3))
            momentum = momentum + steps / 2 * end.gradient
        kinetic = (np.vecdot(momentum, momentum) - np.vecdot(first, first)) / 2
        gain = np.nan_to_num(end.log_density - start.log_density - kinetic, nan=-np.inf)
        moves = np.log(rng.random(len(gain))) < gain
        self.state = State(
            *(np.where(moves, new.T, old.T).T for new, old in zip(end, start, strict=True))
        )
        return gain
