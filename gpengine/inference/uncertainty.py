"""Forecasts that allow for the uncertainty of θ, to first order.

With θ normal about its peak, of covariance R Rᵀ, the mean μ(x) gains the covariance G Gᵀ, where G =
(∂μ/∂θ) R. That costs one more pass over the kernel, and no more factorisations.
"""

from typing import NamedTuple

import numpy as np

from gpengine.inference.posterior import Posterior
from gpengine.kernels.covariance import strips
from gpengine.numerics import Array
from gpengine.numerics.points import Points


class ThetaCovariance(NamedTuple):
    """The posterior covariance R Rᵀ of θ, in the form that forecasts need."""

    root: Array
    """R, with a row for each entry of θ."""
    moves: Array
    """The slope's moves times R."""


class MeanShifts:
    """Computes G, how the posterior mean moves with θ, with a row for each point."""

    def __init__(self, posterior: Posterior, covariance: ThetaCovariance) -> None:
        self.posterior, self.root = posterior, covariance.root
        self.weight_shifts, self.coefficient_shifts = posterior.shifts(
            covariance.moves, covariance.root
        )

    def __call__(self, points: Points) -> Array:
        posterior, prior = self.posterior, self.posterior.prior
        theta, process = prior.theta, prior.process
        shifts = process.mean.basis(theta, points) @ self.coefficient_shifts
        direct = np.zeros((len(points), len(theta)))
        for slot, columns, change in process.mean.derivatives(theta, points):
            direct[:, slot] += change @ posterior.coefficients[columns]
        for covariance, centres, span in prior.centres:
            for rows in strips(len(points), len(centres)):
                cross, derivatives = covariance.evaluate(theta, points.rows(rows), centres)
                shifts[rows] += cross @ self.weight_shifts[span]
                for piece in derivatives():
                    direct[rows] += piece.times(posterior.weights[span], len(theta))
        return shifts + direct @ self.root
