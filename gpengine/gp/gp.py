"""A Gaussian process with its likelihood, built on a table: everything but the value of θ."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpengine.gp.recipe import Recipe
from gpengine.gp.structure import build_process, noise_shape
from gpengine.gp.training_data import TrainingData
from gpengine.inference.exact import ExactPrior
from gpengine.inference.inducing import Support, choose_support
from gpengine.inference.inversion import precision_of
from gpengine.inference.laplace import Laplace, Mode
from gpengine.inference.neighbourhoods import NUGGET, NeighbourhoodPrior
from gpengine.inference.posterior import Posterior, PseudoObservations, TrainingPrior
from gpengine.inference.precision import Normal, Precision, Slope, Unseen
from gpengine.inference.propagation import Propagation
from gpengine.inference.sparse import SparsePrior
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS, Noise
from gpengine.numerics import Array, Batched
from gpengine.parameters import Parameters
from gpengine.predictive.mixture import Averaged
from gpengine.records import Conditions
from gpengine.transforms.outputs import OUTPUT_TRANSFORMS

NO_NOISE = 1e-5  # of the target's variance, as a simulation or a formula gives

Batch = Callable[[Array], Normal] | None
"""For a θ that is one of several draws, the latent function of them all at any rows."""


class Conditioned(NamedTuple):
    """The posterior at one θ, with what its gradient needs."""

    posterior: Posterior
    log_evidence: Batched
    """The log evidence of the target in its own units."""
    noise: Array
    noise_slopes: Array
    sites: PseudoObservations | None = None
    mode: Mode | None = None


class PosteriorSummary(NamedTuple):
    """A posterior's evidence, derivatives and held-out forecasts, without its matrices."""

    log_evidence: float
    slope: Slope
    sites: PseudoObservations | None
    without_condition: Unseen
    without_row: Unseen

    @property
    def residuals(self) -> Array:
        """Each row's held-out miss, in standard deviations."""
        return self.without_row.miss / np.sqrt(self.without_row.miss_variance)


class GP:
    """Gives the evidence, its derivatives and the posterior at any θ.

    `pilot` is a first fit's mean at each row, which noise that follows the response needs. With a
    `support`, inference is sparse.
    """

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        pilot: Array | None = None,
        support: Support | None = None,
    ) -> None:
        self.recipe, self.data, self.pilot, self.support = recipe, data, pilot, support
        self.parameters = parameters = Parameters()
        whole = data.whole
        low = whole.low if recipe.output_transform == "identity" else max(whole.low, whole.zero)
        transform = OUTPUT_TRANSFORMS[recipe.output_transform](
            low, whole.high, recipe.squeeze - whole.zero
        )
        self.likelihood = recipe.traits(data.observed, whole, transform, recipe.known_mean)
        self.likelihood.add_parameters(parameters)
        unit = self.likelihood.link.scale**2
        self.process = build_process(recipe, data, parameters, unit)
        self.noise = self._build_noise(unit)
        self._values, self._sides = self.likelihood.values, data.observed.sides
        if recipe.plateau and self._sides is not None:
            self._values, self._sides = self._values + recipe.plateau * self._sides, None
        self._noise_features = self.noise.features(data.x, pilot)
        self._sampling = self.likelihood.sampling_variance(data.conditions, self.likelihood.values)

    @property
    def has_sites(self) -> bool:
        """Whether the posterior is approximated, by Gaussian stand-ins for the rows."""
        return not self.likelihood.is_conjugate or self._sides is not None

    @property
    def has_neighbourhoods(self) -> bool:
        return self.support is not None and self.support.tree is not None

    def mean_noise(self, theta: Array) -> Batched:
        """The noise variance, averaged over the training rows."""
        return self.row_noise(theta)[0].mean(axis=-1)

    def is_nearly_noiseless(self, theta: Array) -> bool:
        return self.likelihood.is_conjugate and bool(self.mean_noise(theta) < NO_NOISE)

    def subset(self, count: int, seed: int) -> "GP":
        """The exact GP on `count` of the conditions, chosen at random."""
        rows = self.data.some_sets(count, seed)
        pilot = None if self.pilot is None else self.pilot[rows]
        return GP(self.recipe, self.data.rows(rows), pilot)

    def sparse(self, theta: Array, seed: int) -> "GP":
        """The same GP, on inducing points that suit this θ."""
        replicates, noise = self.data.replicates, self.row_noise(theta)[0]
        if not self.likelihood.is_conjugate:
            rough = self.likelihood.expand(theta, self.likelihood.values, noise)
            noise = noise + 1 / rough.weight.mean()
        of_conditions = 1 / replicates.total(1 / noise)
        support = choose_support(self.process, theta, replicates.conditions, of_conditions, seed)
        return GP(self.recipe, self.data, self.pilot, support)

    def condition(
        self,
        theta: Array,
        *,
        sites: PseudoObservations | None = None,
        rough: bool = False,
        settled: bool = False,
        jitter: Batched = 0.0,
    ) -> Conditioned:
        """Find the posterior at θ: exactly, or approximately and starting from `sites`.

        If θ and the sites are `settled`, it searches for nothing.
        """
        likelihood, prior = self.likelihood, self._prior(theta, keep=not settled)
        noise, slopes = self.row_noise(theta)
        if not likelihood.is_conjugate:
            laplace = Laplace(prior, likelihood, noise)
            mode = (
                laplace.given(sites, jitter) if settled and sites else laplace.search(sites, rough)
            )
            return Conditioned(mode.posterior, mode.log_evidence, noise, slopes, mode.sites, mode)
        jacobian = float(likelihood.log_jacobians.sum())
        if (sides := self._sides) is None:
            posterior = prior.given(PseudoObservations(self._values, noise), jitter)
            return Conditioned(posterior, posterior.log_evidence + jacobian, noise, slopes)
        ep = Propagation(prior, likelihood.values, sides, noise)
        found = ep.given(sites, jitter) if settled and sites else ep.search(sites, rough)
        return Conditioned(
            found.posterior, found.log_evidence + jacobian, noise, slopes, found.sites
        )

    def invert(
        self, conditioned: Conditioned, with_moves: bool = True
    ) -> tuple[Precision, NoiseSlopes]:
        """The precision and the noise's derivatives. This overwrites the posterior's factor."""
        posterior, _, noise, noise_slopes, _, mode = conditioned
        slopes = NoiseSlopes(self.noise.slots, noise_slopes)
        if mode is not None:
            slopes = self.likelihood.slopes(posterior.prior.theta, mode.latent, noise, slopes)
        return precision_of(posterior, with_moves or mode is not None), slopes

    def summarise(self, conditioned: Conditioned) -> PosteriorSummary:
        """Take from a posterior all that fitting needs. This overwrites its factor."""
        precision, slopes = self.invert(conditioned)
        held_out = precision.without_each_condition(), precision.without_each_row()
        slope = precision.slope(slopes, conditioned.mode)
        return PosteriorSummary(conditioned.log_evidence, slope, conditioned.sites, *held_out)

    def measurement(
        self, theta: Array, at: Conditions, latent: Normal, inflation: float, batch: Batch = None
    ) -> Marginals:
        """The distribution of a new measurement, given that of the latent function."""
        noise = inflation * self.noise_at(theta, at, latent.mean)
        mean = self.supported_mean(theta, at.x, latent, batch)
        if theta.ndim == 1:
            return self.likelihood.marginals(theta, mean, latent.variance, noise, at)
        figures = mean.ravel(), latent.variance.ravel(), noise.ravel()
        each = self.likelihood.marginals(
            theta.repeat(len(at), 0), *figures, at.repeated(len(theta))
        )
        return Averaged(each, len(theta))

    def response(self, theta: Array, x: Array, latent: Normal, batch: Batch = None) -> Marginals:
        """The distribution of the response without noise, given that of the latent function."""
        mean = self.supported_mean(theta, x, latent, batch)
        each = self.likelihood.link.marginals(mean.ravel(), latent.variance.ravel())
        return each if theta.ndim == 1 else Averaged(each, len(theta))

    def supported_mean(self, theta: Array, x: Array, latent: Normal, batch: Batch = None) -> Array:
        """The latent mean, lowered where an unbounded log scale would take it far past the data.

        How well a response is known is judged over all the draws of θ, since one may be sure of it
        by chance.
        """
        link = self.likelihood.link
        z = link.centre + link.scale * latent.mean
        if link.tail is None or (z <= link.tail.top).all():
            return latent.mean
        scaled = self.process.inputs(theta, x).values[..., list(self.data.varying.values())]
        beyond = np.maximum(np.abs(scaled) - 0.5, 0).sum(axis=-1)
        means, variances = np.atleast_2d(*(batch(x) if batch else latent))
        sd = link.scale * np.sqrt(variances.mean(axis=0) + means.var(axis=0))
        return latent.mean - link.tail.unsupported(z, sd, beyond) / link.scale

    def noise_at(self, theta: Array, at: Conditions, level: Array) -> Array:
        """The noise variance at new rows, where the latent function's mean is `level`.

        Neighbourhoods are fitted with a nugget, which passes for noise, so it counts here.
        """
        sampling = self.likelihood.sampling_variance(at, level)
        noise = self.noise.evaluate(theta, self.noise.features(at.x, level), sampling)[0]
        if not self.has_neighbourhoods:
            return noise
        process = self.process
        return noise + NUGGET * process.covariance.diagonal(theta, process.inputs(theta, at.x))

    def _prior(self, theta: Array, keep: bool) -> TrainingPrior:
        process, replicates = self.process, self.data.replicates
        if self.support is None:
            return ExactPrior(process, theta, replicates, keep)
        points, tree = self.support
        if tree is None:
            return SparsePrior(process, theta, replicates, points, keep)
        return NeighbourhoodPrior(process, theta, replicates, points, tree, keep)

    def row_noise(self, theta: Array) -> tuple[Array, Array]:
        """The noise variance of each training row, and its derivatives."""
        noise, slopes = self.noise.evaluate(theta, self._noise_features, self._sampling)
        return np.maximum(noise, NOISELESS), slopes

    def _build_noise(self, unit: float) -> Noise:
        recipe, data, likelihood = self.recipe, self.data, self.likelihood
        if (self.pilot is not None) != ("response" in recipe.noise_follows):
            raise ValueError("a pilot belongs with noise that follows the response")
        shape = None
        if recipe.noise == "varying":
            shape = noise_shape(recipe.noise_follows, data, self.pilot, self.parameters)
        prior, factor = likelihood.noise_prior(), likelihood.sampling_factor()
        return Noise.build(recipe.noise, prior, self.parameters, unit, factor, shape)
