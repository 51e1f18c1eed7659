"""One latent process and its likelihood, built on a table: everything but the value of θ."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import ExactPosterior, ExactPrior
from gpengine.inference.exact_precision import ExactPrecision
from gpengine.inference.inducing import Support, choose_support
from gpengine.inference.laplace import Laplace, Mode
from gpengine.inference.neighbourhood_precision import NeighbourhoodPrecision
from gpengine.inference.neighbourhoods import NUGGET, NeighbourhoodPosterior, NeighbourhoodPrior
from gpengine.inference.posterior import Posterior, Readings, TrainingPrior
from gpengine.inference.precision import Normal, Precision, Slope
from gpengine.inference.sparse import SparsePosterior, SparsePrior
from gpengine.inference.sparse_precision import SparsePrecision
from gpengine.likelihoods import LIKELIHOODS
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISE, NOISE_OF_A_CONSTANT, NOISELESS, Noise
from gpengine.likelihoods.noise_shape import NoiseShape
from gpengine.numerics import Array
from gpengine.numerics.points import Points
from gpengine.parameters import Parameters
from gpengine.recipe.choices import Recipe
from gpengine.recipe.structure import build_process
from gpengine.recipe.training_data import TrainingData
from gpengine.transforms.outputs import OUTPUT_TRANSFORMS

MOST_NOISE_LEVELS = 60  # a label column with more levels than this shares one noise


class Conditioned(NamedTuple):
    posterior: Posterior
    log_evidence: float
    """Of the target in its own units."""
    noise: Array
    noise_slopes: Array
    mode: Mode | None


class Examined(NamedTuple):
    """What is kept of a posterior once its matrices are let go."""

    log_evidence: float
    slope: Slope
    sites: Readings | None
    without_condition: Normal
    without_row: Normal
    surprises: Array
    """Each row's held-out miss, in standard deviations."""
    held_out_misses: Array
    held_out_precision: Array
    """Of each condition's mean reading."""


class Problem:
    """`pilot` is a first fit's mean at each row, which noise that follows the response needs.

    With a `support`, inference is sparse.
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
        low = data.whole.low
        low = low if recipe.output_transform == "identity" else max(low, data.zero)
        transform = OUTPUT_TRANSFORMS[recipe.output_transform](
            low, data.whole.high, recipe.squeeze - data.zero
        )
        self.likelihood = LIKELIHOODS[recipe.likelihood](
            data.observed, data.whole, transform, recipe.known_mean
        )
        self.likelihood.add_parameters(parameters)
        unit = self.likelihood.link.scale**2
        self.process = build_process(recipe, data, parameters, unit)
        self.noise = self._build_noise(unit)
        self._noise_features = self.noise.features(data.x, pilot)

    @property
    def has_neighbourhoods(self) -> bool:
        return self.support is not None and self.support.tree is not None

    def some_sets(self, count: int, seed: int) -> "Problem":
        """The exact problem on part of the table."""
        rows = self.data.some_sets(count, np.random.default_rng(seed))
        pilot = None if self.pilot is None else self.pilot[rows]
        return Problem(self.recipe, self.data.rows(rows), pilot)

    def sparse(self, theta: Array, seed: int) -> "Problem":
        """The same problem, on a support that suits this θ."""
        replicates, noise = self.data.replicates, self._row_noise(theta)[0]
        if type(self.likelihood) is not Gaussian:
            rough = self.likelihood.expand(theta, self.likelihood.standardised(), noise)
            noise = noise + 1 / rough.weight.mean()
        of_conditions = 1 / replicates.total(1 / noise)
        support = choose_support(self.process, theta, replicates.conditions, of_conditions, seed)
        return Problem(self.recipe, self.data, self.pilot, support)

    def condition(
        self,
        theta: Array,
        *,
        sites: Readings | None = None,
        settled: bool = False,
        jitter: float = 0.0,
    ) -> Conditioned:
        """The search for a mode starts from `sites`. If all is `settled`, it only factorises."""
        likelihood, prior = self.likelihood, self._prior(theta, keep=not settled)
        noise, slopes = self._row_noise(theta)
        if type(likelihood) is Gaussian:
            posterior = prior.given(Readings(likelihood.values, noise), jitter)
            evidence = posterior.log_evidence + float(likelihood.log_jacobians.sum())
            return Conditioned(posterior, evidence, noise, slopes, None)
        laplace = Laplace(prior, likelihood, noise)
        mode = laplace.given(sites, jitter) if settled and sites else laplace.search(sites)
        return Conditioned(mode.posterior, mode.log_evidence, noise, slopes, mode)

    def invert(self, conditioned: Conditioned) -> tuple[Precision, NoiseSlopes]:
        """What gradients need. This uses the posterior up."""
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

    def examine(self, conditioned: Conditioned) -> Examined:
        """This uses the posterior up."""
        posterior, log_evidence, _, _, mode = conditioned
        precision, slopes = self.invert(conditioned)
        held_out = precision.without_each_condition(), precision.without_each_row()
        sites = None if mode is None else mode.sites
        return Examined(
            log_evidence,
            precision.slope(slopes, mode),
            sites,
            *held_out,
            posterior.row_alpha / np.sqrt(precision.row_diagonal),
            posterior.alpha / precision.diagonal,
            precision.diagonal,
        )

    def measurement(
        self, theta: Array, x: Array, latent: Normal, trials: Array | None, inflation: float
    ) -> Marginals:
        noise = inflation * self.noise_at(theta, x, latent.mean, trials)
        mean = self.supported_mean(latent, partial(self.process.inputs, theta, x))
        return self.likelihood.marginals(theta, mean, latent.variance, noise, trials)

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

    def noise_at(self, theta: Array, x: Array, level: Array, trials: Array | None) -> Array:
        """Neighbourhoods are fitted with a nugget, which passes for noise, so it counts here."""
        noise = self.noise.evaluate(theta, self.noise.features(x, level), trials)[0]
        if not self.has_neighbourhoods:
            return noise
        process = self.process
        return noise + NUGGET * process.covariance.diagonal(theta, process.inputs(theta, x))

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
            rows = len(data.whole.values)
            shape = NoiseShape.build(self.parameters, data.frame, rows, self.pilot, inputs, labels)
        sampling, prior = None, NOISE
        if isinstance(likelihood, Gaussian):
            sampling = likelihood.one_trial_variance() if data.kind == "successes" else None
            prior = NOISE if np.ptp(data.whole.values) else NOISE_OF_A_CONSTANT
        return Noise.build(recipe.noise, prior, self.parameters, unit, sampling, shape)
