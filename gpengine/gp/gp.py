"""A Gaussian process with its likelihood, built on a table: everything but the value of θ."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gpengine.gp.recipe import Recipe
from gpengine.gp.structure import build_process
from gpengine.gp.training_data import TrainingData
from gpengine.inference.exact import ExactPosterior, ExactPrior
from gpengine.inference.exact_precision import ExactPrecision
from gpengine.inference.inducing import Support, choose_support
from gpengine.inference.laplace import Laplace, Mode
from gpengine.inference.neighbourhood_precision import NeighbourhoodPrecision
from gpengine.inference.neighbourhoods import NUGGET, NeighbourhoodPosterior, NeighbourhoodPrior
from gpengine.inference.posterior import Posterior, PseudoObservations, TrainingPrior
from gpengine.inference.precision import Normal, Precision, Slope
from gpengine.inference.sparse import SparsePosterior, SparsePrior
from gpengine.inference.sparse_precision import SparsePrecision
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS, Noise
from gpengine.likelihoods.noise_shape import NoiseShape
from gpengine.numerics import Array
from gpengine.numerics.points import Points
from gpengine.parameters import Parameters
from gpengine.records import Conditions
from gpengine.transforms.outputs import OUTPUT_TRANSFORMS

MOST_NOISE_LEVELS = 60  # each adds a hyperparameter, so a column with more shares one noise


class Conditioned(NamedTuple):
    """The posterior at one θ, with what its gradient needs."""

    posterior: Posterior
    log_evidence: float
    """The log evidence of the target in its own units."""
    noise: Array
    noise_slopes: Array
    mode: Mode | None


class PosteriorSummary(NamedTuple):
    """A posterior's evidence, derivatives and held-out forecasts, without its matrices."""

    log_evidence: float
    slope: Slope
    sites: PseudoObservations | None
    without_condition: Normal
    without_row: Normal
    residuals: Array
    """Each row's held-out miss, in standard deviations."""
    held_out_misses: Array
    held_out_precision: Array
    """The precision of each condition's mean, given the other conditions."""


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
        self._noise_features = self.noise.features(data.x, pilot)

    @property
    def has_neighbourhoods(self) -> bool:
        return self.support is not None and self.support.tree is not None

    def subset(self, count: int, seed: int) -> "GP":
        """The exact GP on `count` of the conditions, chosen at random."""
        rows = self.data.some_sets(count, seed)
        pilot = None if self.pilot is None else self.pilot[rows]
        return GP(self.recipe, self.data.rows(rows), pilot)

    def sparse(self, theta: Array, seed: int) -> "GP":
        """The same GP, on inducing points that suit this θ."""
        replicates, noise = self.data.replicates, self._row_noise(theta)[0]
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
        settled: bool = False,
        jitter: float = 0.0,
    ) -> Conditioned:
        """Find the posterior at θ: exactly, or by Laplace's method from `sites`.

        If θ and the sites are `settled`, it only factorises.
        """
        likelihood, prior = self.likelihood, self._prior(theta, keep=not settled)
        noise, slopes = self._row_noise(theta)
        if likelihood.is_conjugate:
            posterior = prior.given(PseudoObservations(likelihood.values, noise), jitter)
            evidence = posterior.log_evidence + float(likelihood.log_jacobians.sum())
            return Conditioned(posterior, evidence, noise, slopes, None)
        laplace = Laplace(prior, likelihood, noise)
        mode = laplace.given(sites, jitter) if settled and sites else laplace.search(sites)
        return Conditioned(mode.posterior, mode.log_evidence, noise, slopes, mode)

    def invert(self, conditioned: Conditioned) -> tuple[Precision, NoiseSlopes]:
        """The precision and the noise's derivatives. This overwrites the posterior's factor."""
        posterior, _, noise, noise_slopes, mode = conditioned
        slopes = NoiseSlopes(self.noise.slots, noise_slopes)
        if mode is not None:
            slopes = self.likelihood.slopes(posterior.prior.theta, mode.latent, noise, slopes)
        if isinstance(posterior, SparsePosterior):
            return SparsePrecision(posterior), slopes
        if isinstance(posterior, NeighbourhoodPosterior):
            return NeighbourhoodPrecision(posterior), slopes
        assert isinstance(posterior, ExactPosterior)
        return ExactPrecision(posterior), slopes

    def summarise(self, conditioned: Conditioned) -> PosteriorSummary:
        """Take from a posterior all that fitting needs. This overwrites its factor."""
        posterior, log_evidence, _, _, mode = conditioned
        precision, slopes = self.invert(conditioned)
        held_out = precision.without_each_condition(), precision.without_each_row()
        sites = None if mode is None else mode.sites
        return PosteriorSummary(
            log_evidence,
            precision.slope(slopes, mode),
            sites,
            *held_out,
            posterior.row_alpha / np.sqrt(precision.row_diagonal),
            posterior.alpha / precision.diagonal,
            precision.diagonal,
        )

    def measurement(
        self, theta: Array, at: Conditions, latent: Normal, inflation: float
    ) -> Marginals:
        """The distribution of a new measurement, given that of the latent function."""
        noise = inflation * self.noise_at(theta, at, latent.mean)
        mean = self.supported_mean(latent, partial(self.process.inputs, theta, at.x))
        return self.likelihood.marginals(theta, mean, latent.variance, noise, at)

    def supported_mean(self, latent: Normal, points: Callable[[], Points]) -> Array:
        """The latent mean, lowered where an unbounded log scale would take it far past the data."""
        link = self.likelihood.link
        z = link.centre + link.scale * latent.mean
        if link.tail is None or (z <= link.tail.top).all():
            return latent.mean
        scaled = points().values[:, list(self.data.varying.values())]
        beyond = np.maximum(np.abs(scaled) - 0.5, 0).sum(axis=1)
        sd = link.scale * np.sqrt(latent.variance)
        return latent.mean - link.tail.unsupported(z, sd, beyond) / link.scale

    def noise_at(self, theta: Array, at: Conditions, level: Array) -> Array:
        """The noise variance at new rows, where the latent function's mean is `level`.

        Neighbourhoods are fitted with a nugget, which passes for noise, so it counts here.
        """
        noise = self.noise.evaluate(theta, self.noise.features(at.x, level), at.trials)[0]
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

    def _row_noise(self, theta: Array) -> tuple[Array, Array]:
        noise, slopes = self.noise.evaluate(theta, self._noise_features, self.data.observed.trials)
        return np.maximum(noise, NOISELESS), slopes

    def _build_noise(self, unit: float) -> Noise:
        recipe, data, likelihood = self.recipe, self.data, self.likelihood
        if (self.pilot is not None) != ("response" in recipe.noise_follows):
            raise ValueError("a pilot belongs with noise that follows the response")
        shape = None
        if recipe.noise == "varying":
            inputs = data.varying if "inputs" in recipe.noise_follows else {}
            labels = {
                name: (k, data.levels(name))
                for name, k in data.labelled.items()
                if "labels" in recipe.noise_follows and len(data.levels(name)) <= MOST_NOISE_LEVELS
            }
            rows = len(data.whole)
            shape = NoiseShape.build(self.parameters, data.frame, rows, self.pilot, inputs, labels)
        prior, sampling = likelihood.noise_prior(), likelihood.one_trial_variance()
        return Noise.build(recipe.noise, prior, self.parameters, unit, sampling, shape)
