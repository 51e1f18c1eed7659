"""Heavy-tailed noise, for tables with outliers."""

from collections.abc import Iterator

import numpy as np
from scipy.special import digamma, gammaln, ndtr, ndtri, softmax, stdtrit

from gpengine.likelihoods.base import Expansion, LatentDraws, NoiseSlopes, Request
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.marginals import Marginals, Transformed, mixture_moments
from gpengine.numerics import Array
from gpengine.parameters import Hyperprior, Parameter, Parameters
from gpengine.records import Conditions

EXTRA_DEGREES = Hyperprior.around(2.0, 1.0, 0.5, 100.0)  # above 2, so that the variance exists
LEAST_STEP_WEIGHT = 0.1  # of the bound: an outlier's own curvature is negative
NODES = np.linspace(-1, 1, 28)


class StudentT(Gaussian):
    """g(y) = centre + scale × (f + σ t), where σ² is the noise and t has ν degrees of freedom.

    It isn't log-concave, so its weight is the Fisher information, (ν + 1) / ((ν + 3) σ²).
    """

    name = "student_t"
    wording = "{scale}, allowing for the odd wild value"
    robust_form_of = Gaussian.name
    is_conjugate = is_log_concave = noise_is_latent = takes_limits = False

    @classmethod
    def takes(cls, transform: str) -> bool:
        return transform != "log"

    @classmethod
    def conflicts(cls, request: Request) -> Iterator[str]:
        yield from super().conflicts(request)
        if not cls.takes(request.transform):
            yield (
                "With likelihood=student_t and output_transform=log the forecast would have no "
                "mean. Leave one of the two as auto."
            )
        if request.fit_method == "cv":
            yield (
                "fit_method=cv can't judge likelihood=student_t, since a wild row has no reliable "
                "held-out density. Leave one of the two as auto."
            )
        if request.noise in ("none", 0):
            yield "likelihood=student_t describes noise, so it can't go with noise=none."

    def add_parameters(self, parameters: Parameters) -> None:
        self.slot = parameters.add(Parameter("degrees_above_2", EXTRA_DEGREES))

    def degrees(self, theta: Array) -> Array:
        return 2 + np.exp(theta[..., self.slot, None])

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        nu, miss = self.degrees(theta), self.values - g
        spread = nu * noise + miss**2
        normaliser = gammaln((nu + 1) / 2) - gammaln(nu / 2) - 0.5 * np.log(np.pi * nu * noise)
        density = normaliser - (nu + 1) / 2 * np.log1p(miss**2 / (nu * noise))
        bound = (nu + 1) / spread  # the curvature of a quadratic that lies below the density
        return Expansion(
            density + self.log_jacobians,
            bound * miss,
            (nu + 1) / ((nu + 3) * noise),
            np.zeros_like(g),
            bound * np.maximum(1 - 2 * miss**2 / spread, LEAST_STEP_WEIGHT),
        )

    def slopes(self, theta: Array, g: Array, noise: Array, given: NoiseSlopes) -> NoiseSlopes:
        nu, square = self.degrees(theta), (self.values - g) ** 2
        pull = (nu + 1) * square / (nu * noise + square)
        gammas = digamma((nu + 1) / 2) - digamma(nu / 2)
        by_degrees = 0.5 * (gammas + (pull - 1) / nu - np.log1p(square / (nu * noise)))
        by_noise = 0.5 * (pull - 1) / noise
        site_by_degrees = -2 * noise / (nu + 1) ** 2

        def chained(in_noise: Array, in_degrees: Array) -> Array:
            columns = given.of_noise * in_noise[..., None], ((nu - 2) * in_degrees)[..., None]
            return np.concatenate(columns, axis=-1)

        return NoiseSlopes(
            np.append(given.slots, self.slot),
            chained((nu + 3) / (nu + 1), site_by_degrees),
            chained(by_noise, by_degrees),
        )

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, at: Conditions
    ) -> Marginals:
        latent = self.link.marginals(mean, variance)
        scale = self.link.scale * np.sqrt(noise)
        return self._on_grid(HeavyTailed(latent, scale, self.degrees(theta)), at)

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        nu = self.degrees(theta)
        return super().measure(theta, f, noise * nu / rng.chisquare(nu, f.values.shape), at, rng)


class HeavyTailed(Marginals):
    """g⁻¹(Z + scale × t), as a mixture of normals over the precision λ ~ Gamma(ν/2, ν/2) of t."""

    def __init__(self, latent: Transformed, scale: Array, degrees: Array | float) -> None:
        """`degrees` is one number for all the rows, or one for each."""
        self.latent, self.scale, self.degrees = latent, scale, np.reshape(degrees, (-1, 1))
        half = self.degrees / 2
        start, stop = -(5 / np.sqrt(half) + 9 / half), np.log1p(5 / np.sqrt(half) + 6 / half)
        log_precision = start + (stop - start) * (NODES + 1) / 2
        self.weights = softmax(half * (log_precision - np.exp(log_precision)), axis=1).T
        self.sds = np.sqrt(latent.sd**2 + np.exp(-log_precision).T * scale**2)

    def moments(self) -> tuple[Array, Array]:
        latent, nu = self.latent, self.degrees[:, 0]
        if latent.transform.is_unbounded_identity:
            return latent.mean, latent.sd**2 + self.scale**2 * nu / (nu - 2)
        each = [Transformed(latent.transform, latent.mean, sd).moments() for sd in self.sds]
        return mixture_moments(each, self.weights)

    def cdf(self, y: Array) -> Array:
        return self.latent.probability(y, self._below_on_modelled_scale, inclusive=True)

    def below(self, y: Array) -> Array:
        return self.latent.probability(y, self._below_on_modelled_scale, inclusive=False)

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        # The sum passes the sum of its terms' quantiles only if one of the terms does.
        latent, scale = self.latent, self.scale[:, None]
        tail = np.minimum(levels, 1 - levels) / 2
        far = -latent.sd[:, None] * ndtri(tail) - scale * stdtrit(self.degrees, tail)
        ends = far * np.where(levels < 0.5, -1, 0), far * np.where(levels > 0.5, 1, 0)
        low, high = (latent.transform.inverse(latent.mean[:, None] + end) for end in ends)
        return low, high

    def rough_quantiles(self, levels: Array) -> Array:
        latent = self.latent
        each = (
            latent.sd[:, None] * ndtri(levels),
            self.scale[:, None] * stdtrit(self.degrees, levels),
        )
        steps = np.sign(levels - 0.5) * np.hypot(*each)
        # One secant step, on the probit scale.
        reached = ndtri(self._below_on_modelled_scale(latent.mean[:, None] + steps))
        steps *= np.clip(
            np.divide(ndtri(levels), reached, out=np.ones_like(steps), where=reached != 0),
            0.8,
            1.25,
        )
        return latent.at(steps)

    def _below_on_modelled_scale(self, z: Array) -> Array:
        each = ndtr((z - self.latent.mean[:, None]) / self.sds[:, :, None])
        return np.minimum(np.einsum("ki,kij->ij", self.weights, each), 1)
