"""Forecasts that allow for doubt about θ, to first order.

With θ normal about its peak, of covariance R Rᵀ, the mean μ(x) gains the covariance G Gᵀ, where
G = (∂μ/∂θ) R. That costs one more pass over the kernel, and no more factorisations.
"""

from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import CROSS_TILE, Posterior
from gpengine.numerics import Array
from gpengine.numerics.linalg import backward_solve, forward_solve
from gpengine.numerics.points import Points


class Doubt(NamedTuple):
    root: Array
    """R, with a row for each entry of θ."""
    moves: Array
    """U R, with a row for each condition."""


class MeanShifts:
    """Gives G, with a row for each point."""

    def __init__(self, posterior: Posterior, doubt: Doubt) -> None:
        self.posterior, self.root, prior = posterior, doubt.root, posterior.prior
        whitened = forward_solve(posterior.factor, doubt.moves)
        whitened -= posterior.projection @ (posterior.projection.T @ whitened)
        self.alpha_shifts = -backward_solve(posterior.factor, whitened)
        self.coefficient_shifts = prior.basis.T @ self.alpha_shifts
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
            self.coefficient_shifts[columns] += np.outer(posterior.alpha @ change, self.root[slot])

    def __call__(self, points: Points) -> Array:
        posterior, prior = self.posterior, self.posterior.prior
        theta, process = prior.theta, prior.process
        shifts = process.mean.basis(theta, points) @ self.coefficient_shifts
        direct = np.zeros((len(points), len(theta)))
        for slot, columns, change in process.mean.derivatives(theta, points):
            direct[:, slot] += change @ posterior.coefficients[columns]
        step = max(1, CROSS_TILE // len(prior.points))
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            cross, derivatives = process.covariance.evaluate(theta, points.rows(rows), prior.points)
            shifts[rows] += cross @ self.alpha_shifts
            for piece in derivatives():
                direct[rows] += piece.times(posterior.alpha, len(theta))
        return shifts + direct @ self.root
