"""A recipe built on a table: everything but the value of θ."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import Posterior, Readings, TrainingPrior
from gpengine.inference.precision import Precision, Slope
from gpengine.inference.process import Process
from gpengine.likelihoods.base import Link
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.noise import NOISELESS, Noise
from gpengine.means import Mean
from gpengine.numerics import Array, Indices
from gpengine.parameters import Parameters
from gpengine.recipe.choices import Recipe
from gpengine.recipe.structure import build_covariance
from gpengine.recipe.training_data import TrainingData
from gpengine.transforms.inputs import InputMap
from gpengine.transforms.outputs import OUTPUT_TRANSFORMS


class Conditioned(NamedTuple):
    posterior: Posterior
    log_evidence: float
    """Of the target in its own units."""
    noise_slopes: Array


class Problem:
    def __init__(self, recipe: Recipe, data: TrainingData) -> None:
        self.recipe, self.data = recipe, data
        self.parameters = parameters = Parameters()
        if set(recipe.input_transforms) != set(data.numeric):
            raise ValueError("a recipe needs a transform for each numeric column")
        whole = data.whole.observed
        low = whole.low if recipe.output_transform == "identity" else 0.0
        transform = OUTPUT_TRANSFORMS[recipe.output_transform](low, whole.high, recipe.squeeze)
        link = Link.standardising(transform, transform.forward(whole.values), recipe.known_mean)
        unit = link.scale**2

        transforms = [(f.column, recipe.input_transforms.get(f.column)) for f in data.features]
        inputs = InputMap.build(data.whole.replicates.conditions, transforms, parameters)
        covariance = build_covariance(recipe, data, inputs, parameters, unit)
        varying: Indices = np.array(
            [k for k in data.numeric.values() if not data.features[k].constant], dtype=np.intp
        )
        self.process = Process(
            inputs, covariance, Mean.named(recipe.mean, varying, parameters, unit)
        )

        self.likelihood = Gaussian(data.observed, link)
        sampling = None if whole.trials is None else Gaussian(whole, link).one_trial_variance
        constant = bool(np.ptp(whole.values) == 0)
        self.noise = Noise.build(recipe.noise, parameters, unit, sampling, constant)

    def condition(
        self, theta: Array, for_gradient: bool = False, jitter: float = 0.0
    ) -> Conditioned:
        prior = TrainingPrior(self.process, theta, self.data.replicates, for_gradient)
        noise, slopes = self.noise.evaluate(theta, len(self.data.x), self.data.observed.trials)
        readings = Readings(self.likelihood.standardised, np.maximum(noise, NOISELESS))
        posterior = Posterior(prior, readings, jitter)
        return Conditioned(posterior, posterior.log_evidence + self.likelihood.log_jacobian, slopes)

    def slope(self, conditioned: Conditioned) -> Slope:
        """This uses the posterior up."""
        return Precision(conditioned.posterior).slope(self.noise.slots, conditioned.noise_slopes)
