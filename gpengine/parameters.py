"""Hyperparameters as one flat vector θ, on the standardised scale, with their priors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from scipy.special import beta

from gpengine.numerics import Array, Batched, Indices

LIGHT_SCALE, LIGHT_DEGREES = 0.7, 30.0  # of a light tail: a little narrower, and nearly normal


@dataclass(frozen=True)
class Hyperprior:
    """A Student-t on one entry of θ, and the bounds that the optimiser keeps to.

    Heavy tails let a few rows of clear evidence overrule it.
    """

    centre: float
    scale: float
    lower: float
    upper: float
    degrees: float = 4.0
    light_below: bool = False
    """Whether the tail below the centre is a narrower normal's instead."""
    start: float | None = None
    """Where the optimiser begins, if not at the centre."""

    @classmethod
    def around(
        cls, typical: float, scale: float, least: float, most: float, degrees: float = 4.0
    ) -> "Hyperprior":
        """The prior of a positive quantity, whose log is the entry."""
        return cls(log(typical), scale, log(least), log(most), degrees)


@dataclass(frozen=True)
class Parameter:
    """An entry of θ: the log of a positive quantity, unless `positive` is false."""

    name: str
    prior: Hyperprior
    fixed: float | None = None
    """The entry's value, if it isn't learned."""
    role: str = ""
    """What starting points treat it as: length, period, signal, departure, trend or noise."""
    unit: float = 1.0
    """The size of one standardised unit, in the user's units."""
    parent: int | None = None
    """The slot of an entry that is added to the prior's centre, to shrink siblings together."""
    column: int | None = None
    positive: bool = True

    def in_own_units(self, values: Array) -> Array:
        return np.exp(values) * self.unit if self.positive else values


class Parameters:
    """The entries of θ. Each piece of a model adds its own, and keeps the slots that it gets."""

    def __init__(self) -> None:
        self.entries: list[Parameter] = []

    def add(self, parameter: Parameter) -> int:
        self.entries.append(parameter)
        return len(self.entries) - 1

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @cached_property
    def free(self) -> Indices:
        return np.flatnonzero([entry.fixed is None for entry in self.entries])

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lower and upper bounds of the free entries."""
        return self._priors[2], self._priors[3]

    def start(self, known: Mapping[str, float] | None = None) -> Array:
        """θ at the priors' centres, or at what an earlier fit found under the same names."""
        theta = np.zeros(len(self))
        for slot, entry in enumerate(self.entries):
            prior = entry.prior
            centre = prior.centre + (0 if entry.parent is None else theta[entry.parent])
            guess = (known or {}).get(entry.name, centre if prior.start is None else prior.start)
            learned = min(max(guess, prior.lower), prior.upper)
            theta[slot] = learned if entry.fixed is None else entry.fixed
        return theta

    def with_free(self, point: Array) -> Array:
        """θ, from its free entries."""
        theta = np.empty((*point.shape[:-1], len(self)))
        theta[...] = self._fixed
        theta[..., self.free] = point
        return theta

    def admits(self, theta: Array) -> bool:
        """Whether θ has the fixed values, and keeps to the bounds."""
        if theta.shape[-1] != len(self):
            return False
        known = self.with_free(np.clip(theta[..., self.free], *self.bounds))
        return bool(np.allclose(theta, known, rtol=0, atol=1e-6))

    def log_prior(self, theta: Array) -> tuple[Batched, Array]:
        """The log density, and its gradient in the free entries."""
        deviation, degrees, spread = self._deviations(theta)
        density = self._log_normaliser - 0.5 * np.vecdot(
            degrees + 1, np.log1p(deviation**2 / spread)
        )
        pull = -(degrees + 1) / (spread + deviation**2) * deviation
        return density, pull @ self._free_contrasts

    def prior_curvature(self, theta: Array) -> Array:
        """A positive bound on the log prior's curvature, in the free entries."""
        deviation, degrees, spread = self._deviations(theta)
        precision = (degrees + 1) / (spread + deviation**2)
        return (self._free_contrasts.T * precision) @ self._free_contrasts

    def by_name(self, theta: Array) -> dict[str, float]:
        return dict(zip(self.names, theta.tolist(), strict=True))

    def in_own_units(self, theta: Array) -> dict[str, float]:
        return {
            entry.name: float(entry.in_own_units(value))
            for entry, value in zip(self.entries, theta, strict=True)
        }

    def _deviations(self, theta: Array) -> tuple[Array, Array, Array]:
        """Each free entry's distance from its centre, and its Student-t's ν and ν × scale²."""
        centre, scale, _, _, degrees, light_below = self._priors
        deviation = theta @ self._contrasts.T - centre
        is_light = (deviation < 0) & (light_below > 0)
        degrees = np.where(is_light, LIGHT_DEGREES, degrees)
        return deviation, degrees, degrees * np.where(is_light, LIGHT_SCALE * scale, scale) ** 2

    @cached_property
    def _fixed(self) -> Array:
        return np.array([entry.fixed or 0.0 for entry in self.entries])

    @cached_property
    def _priors(self) -> Array:
        priors = [self.entries[slot].prior for slot in self.free]
        rows = [(p.centre, p.scale, p.lower, p.upper, p.degrees, p.light_below) for p in priors]
        return np.array(rows, dtype=float).reshape(-1, 6).T

    @cached_property
    def _contrasts(self) -> Array:
        """Maps θ to each free entry less its parent."""
        contrasts = np.eye(len(self))
        for slot, entry in enumerate(self.entries):
            if entry.parent is not None:
                contrasts[slot, entry.parent] = -1
        return contrasts[self.free]

    @cached_property
    def _free_contrasts(self) -> Array:
        return self._contrasts[:, self.free]

    @cached_property
    def _log_normaliser(self) -> float:
        _, scale, _, _, degrees, light_below = self._priors
        above = _t_area(scale, degrees)
        below = np.where(light_below, _t_area(LIGHT_SCALE * scale, LIGHT_DEGREES), above)
        return -float(np.log((above + below) / 2).sum())


def _t_area(scale: Array, degrees: Array | float) -> Array:
    """The area under a Student-t curve whose peak is 1."""
    return scale * np.sqrt(degrees) * beta(degrees / 2, 0.5)
