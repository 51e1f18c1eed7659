"""Draws of θ from its posterior, by Mici's no-U-turn sampler on our own gradient."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from mici.adapters import DualAveragingStepSizeAdapter
from mici.integrators import LeapfrogIntegrator
from mici.states import ChainState
from mici.systems import EuclideanMetricSystem
from mici.transitions import MultinomialDynamicIntegrationTransition
from scipy.special import expit, logit

from gpengine.errors import FitError
from gpengine.fitting.optimum import Optimum
from gpengine.fitting.reparameterisation import Reparameterisation
from gpengine.numerics import Array
from gpengine.numerics.linalg import forward_solve, small_cholesky

CHAINS, DRAWS = 4, 600  # R-hat needs several chains, and 95% intervals some hundreds of draws
WARM_UP = (60, 60)  # each chain's steps before and after the reparameterisation is learned
SETTLING = 8  # first steps, which still tell of the start, so nothing is learned from them
SCATTER = 2  # standard deviations about the peak; R-hat needs the chains to start apart
ITERATIONS = CHAINS * (sum(WARM_UP) + DRAWS)
ACCEPTANCE = 0.65  # the most efficient rate near a normal (Beskos and others, 2013)
DEEPEST = 7  # doublings of a trajectory, which bounds the cost of one draw
INSIDE = 0.005  # of the span between bounds, where a chain starts if the peak lies on one


class Chains(NamedTuple):
    theta: Array
    """By chain, draw and entry."""
    divergences: int


class PotentialEnergy:
    """Minus the log posterior, at a position that is mapped onto θ's logits between its bounds."""

    def __init__(self, optimum: Optimum) -> None:
        self.gp, self._theta = optimum.gp, optimum.theta
        self._sites = optimum.summary.sites
        self._lower, upper = self.gp.parameters.bounds
        self._span = upper - self._lower
        share = np.clip((optimum.peak.point - self._lower) / self._span, INSIDE, 1 - INSIDE)
        stretch = self._span * share * (1 - share)
        curvature = optimum.peak.local.curvature * np.outer(stretch, stretch)
        unit = np.eye(len(share))
        root = forward_solve(small_cholesky(curvature + unit / 2), unit).T
        self.mapping = Reparameterisation.linear(logit(share), root)

    def theta(self, position: Array) -> Array:
        return self._at(expit(self.mapping(position).point))

    def adapt(self, seen: Array, chains: list["Chain"]) -> None:
        """Learn a map that makes the positions `seen` roughly normal. Each chain keeps its θ."""
        old = self.mapping
        points = np.array([old(position).point for position in seen])
        self.mapping = Reparameterisation.learn(
            points, np.array([self._of_logits(u)[0] for u in points])
        )
        for chain in chains:
            chain.position = self.mapping.position(old(chain.position).point)

    def __call__(self, position: Array) -> tuple[Array, float]:
        """The gradient and the value."""
        point, stretch, log_stretch_slope = self.mapping(position)
        slope, value = self._of_logits(point)
        gradient = (slope * stretch + log_stretch_slope) @ self.mapping.root
        return -gradient, -value - np.log(stretch).sum()

    def _of_logits(self, point: Array) -> tuple[Array, float]:
        """The log density's gradient and value."""
        gp, share = self.gp, expit(point)
        theta, stretch = self._at(share), share * (1 - share)
        try:
            conditioned = gp.condition(theta, sites=self._sites)
        except FitError:
            return np.zeros(len(point)), -np.inf
        precision, slopes = gp.invert(conditioned)
        density, pull, _ = gp.parameters.log_prior(theta)
        pull += precision.gradient(slopes, conditioned.mode)[gp.parameters.free]
        value = conditioned.log_evidence + density + np.log(stretch).sum()
        return pull * self._span * stretch + 1 - 2 * share, value

    def _at(self, share: Array) -> Array:
        theta = self._theta.copy()
        theta[self.gp.parameters.free] = self._lower + self._span * share
        return theta


class Chain:
    """One Markov chain, with its own step size."""

    def __init__(self, energy: PotentialEnergy, position: Array, rng: np.random.Generator) -> None:
        self.position, self.rng, self.divergences = position, rng, 0
        system = EuclideanMetricSystem(lambda at: energy(at)[1], grad_neg_log_dens=energy)
        self._transition = MultinomialDynamicIntegrationTransition(
            system, LeapfrogIntegrator(system), max_tree_depth=DEEPEST
        )

    def run(self, steps: int, on_step: Callable[[], None], tune: bool) -> Array:
        """Take some steps, and give their positions.

        Mici's own loop would swallow Ctrl-C, and can't report progress.
        """
        transition, rng, size = self._transition, self.rng, len(self.position)
        state: Any = ChainState(pos=self.position, mom=rng.standard_normal(size), dir=1)
        adapter = DualAveragingStepSizeAdapter(ACCEPTANCE, log_step_size_reg_target=0.0)
        tuning = adapter.initialize(state, transition) if tune else {}
        positions = np.empty((steps, size))
        for step in range(steps):
            on_step()
            state.mom = rng.standard_normal(size)
            state, figures = transition.sample(state, rng)
            positions[step] = self.position = state.pos
            if tune:
                adapter.update(tuning, state, figures, transition)
            else:
                self.divergences += bool(figures["diverging"])
        if tune:
            adapter.finalize(tuning, state, transition, rng)
        return positions


def sample(optimum: Optimum, seed: int, on_step: Callable[[], None]) -> Chains:
    """Warm the chains up from about the optimum, and then draw θ from its posterior."""
    size = len(optimum.gp.parameters.free)
    if not size:
        return Chains(np.tile(optimum.theta, (CHAINS, DRAWS, 1)), 0)
    energy, rngs = PotentialEnergy(optimum), np.random.default_rng(seed).spawn(CHAINS)
    chains = [Chain(energy, rng.uniform(-SCATTER, SCATTER, size), rng) for rng in rngs]
    with np.errstate(all="ignore"):  # a diverging trajectory is counted, not announced
        first, second = WARM_UP
        seen = [chain.run(first, on_step, tune=True)[SETTLING:] for chain in chains]
        energy.adapt(np.vstack(seen), chains)
        for chain in chains:
            chain.run(second, on_step, tune=True)
        positions = [chain.run(DRAWS, on_step, tune=False) for chain in chains]
    theta = np.apply_along_axis(energy.theta, 2, np.array(positions))
    return Chains(theta, sum(chain.divergences for chain in chains))
