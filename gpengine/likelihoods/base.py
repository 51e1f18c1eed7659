"""What every likelihood has: the observed targets, a link, and a forecast of a new measurement."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gpengine.likelihoods.marginals import Marginals, Transformed
from gpengine.numerics import Array, Indices, Mask
from gpengine.parameters import Parameters
from gpengine.transforms.outputs import OutputTransform
from gpengine.transforms.tail import Tail


@dataclass(frozen=True)
class Observed:
    """Targets on the scale of the forecasts, so a fraction where there are trials."""

    values: Array
    trials: Array | None
    """The steps to one unit of a discrete target, so 1 for a count or a binary one."""
    low: float
    high: float

    @property
    def on_bound(self) -> Mask:
        return (self.values == self.low) | (self.values == self.high)

    def rows(self, which: Indices) -> "Observed":
        trials = None if self.trials is None else self.trials[which]
        return Observed(self.values[which], trials, self.low, self.high)


@dataclass(frozen=True)
class Link:
    """The response is g⁻¹(centre + scale × f), where f is the standardised latent function."""

    transform: OutputTransform
    centre: float
    scale: float
    tail: Tail | None
    """If g is a log with no upper bound."""

    def response(self, f: Array, mean: Array, variance: Array) -> Array:
        """Of draws of f, as rows, which have this mean and variance."""
        return self.marginals(mean, variance).at(self.scale * (f - mean).T).T

    def marginals(self, mean: Array, variance: Array) -> Transformed:
        z, sd = self.centre + self.scale * mean, self.scale * np.sqrt(variance)
        return Transformed(self.transform, z, sd, self.tail.knee(z, sd) if self.tail else None)


class Drawn(NamedTuple):
    """Draws of the latent function, as rows, and its moments."""

    values: Array
    mean: Array
    variance: Array


class Expansion(NamedTuple):
    """log p(y | g) about each row's latent value g, for the Laplace approximation."""

    log_density: Array
    gradient: Array
    weight: Array
    """Minus the second derivative, or its expectation where that can be negative."""
    weight_slope: Array
    step_weight: Array
    """The curvature that the search for the mode should use."""


class NoiseSlopes(NamedTuple):
    """How entries of θ move each row's reading noise, and its density in any other way."""

    slots: Indices
    of_noise: Array
    of_density: Array | None = None


class Likelihood:
    """Throughout, `noise` is each row's noise variance, on the standardised scale.

    `whole` is the table that sets the scale, of which `observed` may be a part.
    """

    name: ClassVar[str]
    noise_is_latent: ClassVar[bool] = True
    """Whether noise is a normal term added to f, rather than the likelihood's own scale."""

    def __init__(
        self,
        observed: Observed,
        whole: Observed,
        transform: OutputTransform,
        known_mean: float | None,
    ) -> None:
        self.observed, self.whole = observed, whole
        z = self.rough_latent(whole, transform)
        centre = float(z.mean()) if known_mean is None else known_mean
        tail = Tail.over(z) if transform.is_explosive else None
        self.link = Link(transform, centre, self.scale_of(z, centre, transform), tail)

    def add_parameters(self, parameters: Parameters) -> None:
        """Any that the likelihood has besides the noise."""

    @staticmethod
    def rough_latent(observed: Observed, transform: OutputTransform) -> Array:
        """Each row's own estimate of its value on the modelled scale."""
        raise NotImplementedError

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        """A link's scale means the same in every table, so it has a floor."""
        return max(float(np.sqrt(np.mean((z - centre) ** 2))), 0.5)

    def standardised(self) -> Array:
        rough = self.rough_latent(self.observed, self.link.transform)
        return (rough - self.link.centre) / self.link.scale

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        raise NotImplementedError

    def slopes(self, theta: Array, g: Array, noise: Array, given: NoiseSlopes) -> NoiseSlopes:
        """`given` holds the derivatives of `noise` itself."""
        return given

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        """A new measurement, given the latent function's mean and variance."""
        raise NotImplementedError

    def measure(
        self, theta: Array, f: Drawn, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        """A measurement of each draw of f. A row without trials has NaN there."""
        raise NotImplementedError

    def _noisy_response(self, f: Drawn, noise: Array, rng: np.random.Generator) -> Array:
        noisy = f.values + np.sqrt(noise) * rng.standard_normal(f.values.shape)
        return self.link.response(noisy, f.mean, f.variance + np.atleast_2d(noise)[0])
