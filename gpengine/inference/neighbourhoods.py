"""Inducing points for the broad shape, and the exact remainder among near neighbours.

This is Snelson and Ghahramani's partially independent conditional (2007). What the points leave
out keeps its covariance within each cell of a k-d tree, and has none between cells. So it follows
a response too rough for any affordable number of points.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from gpengine.inference.cells import MOST_IN_A_CELL, Tree
from gpengine.inference.posterior import Posterior, PseudoObservations
from gpengine.inference.process import LatentProcess, Projection
from gpengine.inference.replicates import Replicates
from gpengine.inference.sparse import SparsePrior
from gpengine.kernels.covariance import cross_matrix
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import (
    backward_solve,
    cholesky,
    forward_solve,
    inner,
    log_determinant,
    small_cholesky,
    solve,
)
from gpengine.numerics.points import Points

NUGGET = 1e-11  # of the prior variance, for the rounding in a remainder


class Neighbours(NamedTuple):
    rows: Indices
    features: Array
    """Φᵀ"""
    remainder: Array


class Cell(NamedTuple):
    rows: Indices
    factor: Array
    """L, where L Lᵀ = Λ, the remainder's covariance plus the noise."""
    whitened: Array
    """L⁻¹Φ"""


class NeighbourhoodPrior(SparsePrior):
    """The sparse prior, with the remainder's covariance kept within each cell."""

    def __init__(
        self,
        process: LatentProcess,
        theta: Array,
        replicates: Replicates,
        inducing: Array,
        tree: Tree,
        keep: bool,
    ) -> None:
        super().__init__(process, theta, replicates, inducing, keep)
        self.cells = tree.cells(replicates.conditions)
        self.tree = tree.on_points(process, theta, replicates.conditions[0])
        self._neighbours: dict[int, Neighbours] = {}

    def given(self, pseudo: PseudoObservations, jitter: float = 0.0) -> Posterior:
        return NeighbourhoodPosterior(self, pseudo)

    def neighbourhoods(self) -> Iterator[tuple[int, Neighbours]]:
        for leaf, rows in self.cells.items():
            found = self._neighbours.get(leaf)
            if found is None:
                points = self.points.rows(rows)
                features = self.features(points)
                matrix = cross_matrix(self.process.covariance, self.theta, points, points).T
                np.einsum("ii->i", matrix)[:] *= 1 + NUGGET
                matrix -= inner(features[: self.size], features[: self.size])
                found = Neighbours(rows, features, matrix)
                if self._keep:
                    self._neighbours[leaf] = found
            yield leaf, found


class NeighbourhoodPosterior(Posterior):
    """The posterior of v, with precision A = I + ΦᵀΛ⁻¹Φ, when y has covariance ΦΦᵀ + Λ."""

    prior: NeighbourhoodPrior

    def __init__(self, prior: NeighbourhoodPrior, pseudo: PseudoObservations) -> None:
        super().__init__(prior, pseudo)
        size, values = len(prior.factor), self.data.values.copy()
        precision, pull = np.eye(size, order="F"), np.zeros(size)
        self.cells: dict[int, Cell] = {}
        for leaf, (rows, features, remainder) in prior.neighbourhoods():
            factor = cholesky(partial(np.array, remainder, order="F"), self.data.noise[rows])[0]
            whitened = forward_solve(factor, features.T)
            values[rows] = forward_solve(factor, values[rows, None])[:, 0]
            precision = blas.dsyrk(1.0, whitened, 1.0, precision, trans=1, lower=1, overwrite_c=1)
            pull += values[rows] @ whitened
            self.cells[leaf] = Cell(rows, factor, whitened)
        self.factor = np.asfortranarray(np.tril(small_cholesky(precision)))
        self.v = solve(self.factor, pull[:, None])[:, 0]
        self.weights = backward_solve(prior.factor, self.v[:, None])[: prior.size, 0]
        self.coefficients = self.v[prior.size :]

        self.alpha, misfit, volume = np.empty(len(values)), float(self.v @ self.v), 0.0
        self.nbytes = 2 * self.factor.nbytes + 3 * prior.points.values.nbytes + prior.basis.nbytes
        for rows, factor, whitened in self.cells.values():
            residual = values[rows] - whitened @ self.v
            self.alpha[rows] = backward_solve(factor, residual[:, None])[:, 0]
            misfit, volume = misfit + float(residual @ residual), volume + log_determinant(factor)
            self.nbytes += factor.nbytes + whitened.nbytes
        self.log_evidence = self._log_density(misfit, volume + log_determinant(self.factor))

    def project(self, points: Points) -> Projection:
        prior, covariance = self.prior, self.prior.process.covariance
        features, size = prior.features(points), prior.size
        mean, leaves = self.v @ features, np.empty(len(points), dtype=np.intp)
        removed = np.zeros((size + MOST_IN_A_CELL, len(points)), order="F")
        removed[:size] = features[:size]
        for leaf, asked in prior.tree.cells(points.values).items():
            rows, factor, whitened = self.cells[leaf]
            own = prior.points.rows(rows)
            local = forward_solve(
                factor, cross_matrix(covariance, prior.theta, points.rows(asked), own).T
            )
            local -= whitened[:, :size] @ features[:size, asked]
            mean[asked] += blas.dtrmv(factor, self.alpha[rows], lower=1, trans=1) @ local
            features[:, asked] -= inner(whitened, local)
            removed[size : size + len(rows), asked], leaves[asked] = local, leaf
        added = forward_solve(self.factor, features)
        return Projection(covariance, prior.theta, points, mean, removed, added, leaves)

    def shifts(self, moves: Array, root: Array) -> tuple[Array, Array]:
        raise ValueError("a model with neighbourhoods keeps no covariance of its hyperparameters")
