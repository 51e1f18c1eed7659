"""The variance of each row's noise, on the standardised scale."""

from dataclasses import dataclass
from math import log

import numpy as np

from gpengine.errors import InputError
from gpengine.numerics import Array, Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters

NOISELESS = 1e-12
"""The jitter that stands in for no noise, and keeps replicates and near twins apart."""

NOISE = Hyperprior.around(0.1, 2.0, 1e-8, 1e3)
# Counts may scatter less than a binomial's. Any excess is overdispersion, so the factor stops at 1.
BINOMIAL_FACTOR = Hyperprior.around(1.0, 0.5, 1e-3, 1.0)


@dataclass(frozen=True)
class Noise:
    """σ² + φ v / trials: what every measurement has, and what a count of trials adds."""

    slot: int | None
    sampling_slot: int | None = None
    one_trial_variance: float = 0.0

    @classmethod
    def build(
        cls,
        setting: str | float,
        parameters: Parameters,
        unit: float,
        one_trial_variance: float | None,
        constant_target: bool,
    ) -> "Noise":
        """`setting` is constant, none, or a known sd. `unit` is the target's variance."""
        if setting in ("none", 0):
            return cls(None)
        fixed = None
        if not isinstance(setting, str):
            fixed = max(2 * log(setting) - log(unit), log(NOISELESS))
            if fixed > log(1e60):
                message = (
                    "The noise is far out of scale with the target. Give it in the same units."
                )
                raise InputError.of("invalid_field", message)
        # With nothing to learn from, the evidence would drive the noise to zero.
        prior = Hyperprior.around(1.0, 1.0, 1.0, 1e3) if constant_target else NOISE
        slot = parameters.add(Parameter("noise_variance", prior, fixed, "noise", unit))
        if one_trial_variance is None:
            return cls(slot)
        factor = Parameter("binomial_factor", BINOMIAL_FACTOR, None if fixed is None else 0.0)
        return cls(slot, parameters.add(factor), one_trial_variance)

    @property
    def slots(self) -> Indices:
        return np.array(
            [s for s in (self.slot, self.sampling_slot) if s is not None], dtype=np.intp
        )

    def evaluate(self, theta: Array, rows: int, trials: Array | None) -> tuple[Array, Array]:
        """Each row's variance, and its derivative in each of `slots`."""
        parts = np.zeros((rows, len(self.slots)))
        if self.slot is not None:
            parts[:, 0] = np.exp(theta[self.slot])
        if self.sampling_slot is not None and trials is not None:
            sampling = np.exp(theta[self.sampling_slot]) * self.one_trial_variance / trials
            parts[:, 1] = np.nan_to_num(sampling)
        return parts.sum(axis=1), parts
