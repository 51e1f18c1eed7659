"""What every likelihood has: the observed targets, a link, and a forecast of a new measurement."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gpengine.likelihoods.marginals import Marginals, Transformed
from gpengine.numerics import Array, Mask
from gpengine.transforms.outputs import OutputTransform


@dataclass(frozen=True)
class Observed:
    """Targets on the scale of the forecasts, so a fraction where there are trials."""

    values: Array
    trials: Array | None
    low: float
    high: float

    @property
    def on_bound(self) -> Mask:
        return (self.values == self.low) | (self.values == self.high)


@dataclass(frozen=True)
class Link:
    """The response is g⁻¹(centre + scale × f), where f is the standardised latent function."""

    transform: OutputTransform
    centre: float
    scale: float

    @classmethod
    def standardising(
        cls, transform: OutputTransform, z: Array, known_mean: float | None
    ) -> "Link":
        """`z` is the target on the modelled scale."""
        centre = float(z.mean()) if known_mean is None else known_mean
        spread, size = float(np.sqrt(np.mean((z - centre) ** 2))), float(np.abs(z).max())
        if spread <= 1e-13 * size or spread < 1e-140:  # a constant target has no scale of its own
            spread = 0.01 * (
                size if size > 1e-100 else transform.high if transform.high < np.inf else 1
            )
        return cls(transform, centre, spread)

    def response(self, f: Array) -> Array:
        return self.transform.inverse(self.centre + self.scale * f)

    def marginals(self, mean: Array, variance: Array) -> Transformed:
        return Transformed(
            self.transform, self.centre + self.scale * mean, self.scale * np.sqrt(variance)
        )


class Likelihood:
    """In both methods `noise` is each row's noise variance, on the standardised scale."""

    name: ClassVar[str]

    def __init__(self, observed: Observed, link: Link) -> None:
        self.observed, self.link = observed, link

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        """A new measurement, given the latent function's mean and variance."""
        raise NotImplementedError

    def measure(
        self, theta: Array, f: Array, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        """A measurement of each draw of the latent function. A row without trials has NaN there."""
        raise NotImplementedError

    def _noisy_response(self, f: Array, noise: Array, rng: np.random.Generator) -> Array:
        return self.link.response(f + np.sqrt(noise) * rng.standard_normal(f.shape))
