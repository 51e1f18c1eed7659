"""What every likelihood has: the observed targets, a link, and a forecast of a new measurement."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gpengine.likelihoods.marginals import Marginals, Transformed
from gpengine.numerics import Array, Indices, Mask
from gpengine.parameters import Parameters
from gpengine.transforms.outputs import OutputTransform
from gpengine.transforms.tail import Tail, tamed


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

    def response(self, f: Array, knee: Array | None) -> Array:
        """Of draws of f, as rows."""
        z = self.centre + self.scale * f
        return self.transform.inverse(z if knee is None else tamed(z, knee))

    def marginals(self, mean: Array, variance: Array, knee: Array | None = None) -> Transformed:
        sd = self.scale * np.sqrt(variance)
        return Transformed(self.transform, self.centre + self.scale * mean, sd, knee)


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

    `knee` is where each row's tail is tamed, if the link is an unbounded log.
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
        self.link = Link(transform, centre, self.scale_of(z, centre, transform))
        self.tail = Tail.over(z) if transform.is_explosive else None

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
        self,
        theta: Array,
        mean: Array,
        variance: Array,
        noise: Array,
        trials: Array | None,
        knee: Array | None,
    ) -> Marginals:
        """A new measurement, given the latent function's mean and variance."""
        raise NotImplementedError

    def measure(
        self,
        theta: Array,
        f: Array,
        noise: Array,
        trials: Array | None,
        knee: Array | None,
        rng: np.random.Generator,
    ) -> Array:
        """A measurement of each draw of f. A row without trials has NaN there."""
        raise NotImplementedError

    def _noisy_response(
        self, f: Array, noise: Array, knee: Array | None, rng: np.random.Generator
    ) -> Array:
        return self.link.response(f + np.sqrt(noise) * rng.standard_normal(f.shape), knee)
