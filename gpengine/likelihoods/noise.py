"""The variance of each row's noise, on the standardised scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np

from gpengine.errors import InputError
from gpengine.likelihoods.noise_shape import NoiseShape
from gpengine.numerics import Array, Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters

NOISELESS = 1e-12
"""The jitter that stands in for no noise, and keeps replicates and near twins apart."""
LEAST_NOISE = 1e-10  # that is learned; with less, rounding would rule the evidence

# Scatter beyond that of counting is usually small, and there may be next to none.
OVERDISPERSION = Hyperprior.around(0.1, 2.0, LEAST_NOISE, 1e3)
# Nearly flat in the sd, like a half-Cauchy. A few rows that happen to lie on a curve can't then
# drive the noise to nothing, though many can. A tenth of the variance is the usual answer.
NOISE = replace(OVERDISPERSION, centre=0.0, start=OVERDISPERSION.centre)
# With nothing to learn from, the evidence would drive the noise to zero.
NOISE_OF_A_CONSTANT = Hyperprior.around(1.0, 1.0, 1.0, 1e3)
# Counts may scatter less than a binomial's. Any excess is overdispersion, so the factor stops at 1.
BINOMIAL_FACTOR = Parameter("binomial_factor", Hyperprior.around(1.0, 0.5, 1e-3, 1.0))
# A stated error may be the SD of the replicates behind a mean, or leave out a source of scatter.
ERROR_FACTOR = Parameter("error_factor", Hyperprior.around(1.0, 1.5, 1e-4, 1e4))


@dataclass(frozen=True)
class Noise:
    """Each row's noise variance, (σ² + φ v) × shape, where v comes from its trials or its error."""

    slot: int | None
    sampling_slot: int | None = None
    shape: NoiseShape | None = None

    @classmethod
    def build(
        cls,
        setting: str | float,
        prior: Hyperprior,
        parameters: Parameters,
        unit: float,
        factor: Parameter | None,
        shape: NoiseShape | None,
    ) -> "Noise":
        """Add the noise's hyperparameters. `setting` is a word or a known standard deviation."""
        if setting in ("none", 0):
            return cls(None)
        fixed = None
        if not isinstance(setting, str):
            fixed = max(2 * log(setting) - log(unit), log(NOISELESS))
            if fixed > log(1e60):
                message = "The noise is far out of scale with the target. Use the same units."
                raise InputError.of("invalid_field", message)
        slot = parameters.add(Parameter("noise_variance", prior, fixed, "noise", unit))
        if factor is None:
            return cls(slot, shape=shape)
        return cls(
            slot, parameters.add(replace(factor, fixed=None if fixed is None else 0.0)), shape
        )

    @cached_property
    def slots(self) -> Indices:
        own = [slot for slot in (self.slot, self.sampling_slot) if slot is not None]
        return np.array([*own, *(self.shape.slots if self.shape else ())], dtype=np.intp)

    def features(self, x: Array, level: Array | None) -> Array:
        """What the shape depends on. `level` is the latent function's mean at each row."""
        return self.shape.features(x, level) if self.shape else np.empty((len(x), 0))

    def evaluate(
        self, theta: Array, features: Array, sampling: Array | None
    ) -> tuple[Array, Array]:
        """Each row's variance, and its derivative in each of `slots`. `sampling` is v."""
        terms = 2 - (self.slot, self.sampling_slot).count(None)
        parts = np.zeros((*theta.shape[:-1], features.shape[-2], terms))
        if self.slot is not None:
            parts[..., 0] = np.exp(theta[..., self.slot, None])
        if self.sampling_slot is not None and sampling is not None:
            parts[..., 1] = np.exp(theta[..., self.sampling_slot, None]) * sampling
        if self.shape is None:
            return parts.sum(axis=-1), parts
        parts *= np.exp(features @ theta[..., self.shape.slots, None])
        variances = parts.sum(axis=-1)
        return variances, np.concatenate([parts, variances[..., None] * features], axis=-1)
