"""The hyperparameters that forecast each condition best from all the others.

The priors stay in the objective. They are weak, and they hold θ where the density is flat, as it
is along the lengthscale of a column that doesn't matter.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from gpengine.gp.gp import GP
from gpengine.inference.exact_precision import ExactPrecision
from gpengine.inference.leave_one_out import leave_one_out
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads

MOST_CONDITIONS = 2_000  # a larger table is cross-validated on a subset
MOST_STEPS = 60  # it starts from the MAP estimate, which is near
TOLERANCE = 1e-5  # of log density, for each row: too little to move a forecast
VALUE_TOLERANCE = 1e-6  # relative; tighter, so that a flat stretch doesn't end the search


def held_out_density(gp: GP, theta: Array) -> tuple[float, Array]:
    """The leave-one-out log density of the target in its own units, and its gradient in θ."""
    conditioned = gp.condition(theta)
    correction = conditioned.log_evidence - conditioned.posterior.log_evidence
    precision, slopes = gp.invert(conditioned)
    assert isinstance(precision, ExactPrecision)
    value, gradient = leave_one_out(precision, slopes, conditioned.mode)
    return value + correction, gradient


def cross_validated(
    gp: GP, start: Array, seed: int, on_step: Callable[[], None]
) -> dict[str, float]:
    """Maximise the leave-one-out density times the prior, by L-BFGS, and give θ by name."""
    part, parameters = gp.subset(MOST_CONDITIONS, seed), gp.parameters
    theta, free, rows = start.copy(), parameters.free, len(part.data.x)

    def loss(point: Array) -> tuple[float, Array]:
        on_step()
        theta[free] = point
        value, gradient = held_out_density(part, theta)
        density, pull = parameters.log_prior(theta)
        return -(value + density) / rows, -(gradient[free] + pull) / rows

    if len(free):
        with blas_threads(len(part.data.replicates)):
            found = minimize(
                loss,
                start[free],
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(*parameters.bounds),
                options={"maxiter": MOST_STEPS, "ftol": VALUE_TOLERANCE, "gtol": TOLERANCE},
            )
        theta[free] = found.x if np.isfinite(found.fun) else start[free]
    return parameters.by_name(theta)
