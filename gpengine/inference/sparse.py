"""The posterior through inducing points, on the collapsed variational bound (Titsias, 2009).

The function is Φv plus a remainder that the data don't inform, with v standard normal. A row of Φ
is L⁻¹ times the covariances with the points, where L Lᵀ is theirs, and then the trend's basis.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise, starmap

import numpy as np
from scipy.linalg import blas, block_diag

from gpengine.inference.posterior import Centres, Posterior, PseudoObservations, TrainingPrior
from gpengine.inference.process import LatentProcess, Projection
from gpengine.inference.replicates import Replicates
from gpengine.kernels.covariance import cross_matrix
from gpengine.numerics import Array
from gpengine.numerics.linalg import (
    backward_solve,
    column_norms,
    forward_solve,
    log_determinant,
    small_cholesky,
    solve,
)
from gpengine.numerics.points import Points

BLOCK = 2_000  # conditions
MOST_KEPT = 32_000_000  # entries of Φ; a larger one is computed again for each pass
SLACK = 1e-10  # of each point's variance, so that near twins can both be points


class SparsePrior(TrainingPrior):
    """The prior through inducing points. Each offset gets a point a level, which makes it exact."""

    def __init__(
        self,
        process: LatentProcess,
        theta: Array,
        replicates: Replicates,
        inducing: Array,
        keep: bool,
    ) -> None:
        super().__init__(process, theta, replicates)
        sets = [process.inputs(theta, inducing)] + [
            self.points.rows(replicates.one_of_each(offset.column)) for offset in process.offsets
        ]
        ends = list(accumulate(map(len, sets), initial=0))
        spans = starmap(slice, pairwise(ends))
        parts = zip([process.surface, *process.offsets], sets, spans, strict=True)
        self.centres = [Centres(*part) for part in parts]
        self.size = ends[-1]
        roots = [self._root(centres) for centres in self.centres]
        self.factor = np.asfortranarray(block_diag(*roots, np.eye(self.basis.shape[1])))
        self._keep = keep and len(self.points) * len(self.factor) <= MOST_KEPT
        self._kept: dict[int, Array] = {}

    def given(self, pseudo: PseudoObservations, jitter: float = 0.0) -> Posterior:
        return SparsePosterior(self, pseudo)

    def features(self, points: Points) -> Array:
        """Φᵀ at these points."""
        return forward_solve(self.factor, self._covariances(points).T, overwrite=True)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """Φᵀ at the training conditions, some at a time."""
        for rows in self._spans():
            block = self._kept.get(rows.start)
            if block is None:
                block = self.features(self.points.rows(rows))
                if self._keep:
                    self._kept[rows.start] = block
            yield rows, block

    def times(self, v: Array) -> Array:
        """Φv"""
        if self._keep:
            return np.concatenate([block.T @ v for _, block in self.blocks()])
        weights = backward_solve(self.factor, v.reshape(len(v), -1)).reshape(v.shape)
        spans = self._spans()
        return np.concatenate([self._covariances(self.points.rows(s)) @ weights for s in spans])

    def _spans(self) -> Iterator[slice]:
        return (slice(start, start + BLOCK) for start in range(0, len(self.points), BLOCK))

    def _covariances(self, points: Points) -> Array:
        matrix = np.empty((len(points), len(self.factor)))
        for covariance, centres, span in self.centres:
            cross_matrix(covariance, self.theta, points, centres, out=matrix[:, span])
        matrix[:, self.size :] = self.process.mean.basis(self.theta, points)
        return matrix

    def _root(self, centres: Centres) -> Array:
        matrix = cross_matrix(centres.covariance, self.theta, centres.points, centres.points)
        diagonal = np.einsum("ii->i", matrix)
        diagonal += SLACK * diagonal + 1e-200
        return np.tril(small_cholesky(matrix))


class SparsePosterior(Posterior):
    """The posterior of v, whose precision is A = I + ΦᵀS⁻¹Φ, with S the noise.

    The bound is log N(y | 0, ΦΦᵀ + S) less half the remainder's variance over the noise.
    """

    prior: SparsePrior

    def __init__(self, prior: SparsePrior, pseudo: PseudoObservations) -> None:
        super().__init__(prior, pseudo)
        values, noise, size = self.data.values, self.data.noise, len(prior.factor)
        precision, pull, scale = np.eye(size, order="F"), np.zeros(size), noise**-0.5
        self.remainder = prior.process.covariance.diagonal(prior.theta, prior.points).copy()
        for rows, block in prior.blocks():
            self.remainder[rows] -= column_norms(block[: prior.size])
            scaled = block * scale[rows]
            precision = blas.dsyrk(1.0, scaled, 1.0, precision, lower=1, overwrite_c=1)
            pull += scaled @ (values * scale)[rows]
        np.maximum(self.remainder, 0, out=self.remainder)
        self.factor = np.asfortranarray(np.tril(small_cholesky(precision)))
        self.v = solve(self.factor, pull[:, None])[:, 0]
        self.weights, self.coefficients = (
            self._unwhitened(self.v[:, None]).T[0],
            self.v[prior.size :],
        )
        residual = values - prior.times(self.v)
        self.alpha = residual / noise
        self.log_evidence = self._log_density(
            misfit=residual @ self.alpha + self.v @ self.v + (self.remainder / noise).sum(),
            volume=log_determinant(self.factor) + np.log(noise).sum(),
        )
        self.nbytes = 2 * self.factor.nbytes + 3 * prior.points.values.nbytes + prior.basis.nbytes

    def project(self, points: Points) -> Projection:
        prior = self.prior
        features = prior.features(points)
        roots = features[: prior.size], forward_solve(self.factor, features)
        return Projection(prior.process.covariance, prior.theta, points, self.v @ features, *roots)

    def shifts(self, moves: Array, root: Array) -> tuple[Array, Array]:
        return self._unwhitened(moves), moves[self.prior.size :]

    def _unwhitened(self, columns: Array) -> Array:
        return backward_solve(self.prior.factor, columns)[: self.prior.size]
