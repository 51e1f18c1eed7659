"""The kernel matrix of the training conditions, worked on in tiles that fit the cache."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from gpengine.kernels.covariance import TILE, Covariance, Evaluation, tiles
from gpengine.numerics import Array
from gpengine.numerics.points import Points

MOST_KEPT = 2_100  # up to this size, tiles are kept for the gradient rather than computed twice


class Gram:
    """Builds K and contracts its derivatives. Matrices are Fortran-ordered lower triangles."""

    def __init__(self, covariance: Covariance, theta: Array, points: Points, keep: bool) -> None:
        self.covariance, self.theta, self.points = covariance, theta, points
        self._keep = keep and len(points) <= MOST_KEPT
        self._kept: dict[tuple[int, int], Evaluation] = {}

    def assemble(self) -> Array:
        size = len(self.points)
        upper = np.zeros((*self.theta.shape[:-1], size, size))
        for rows, columns in _tiles(size):
            upper[..., rows, columns], _ = self._tile(rows, columns)
        return upper.mT

    def contract(self, inverse: Array, low_rank: Array, alpha: Array | None) -> tuple[Array, Array]:
        """For each θᵢ: ½ tr(W ∂K/∂θᵢ) with W = low_rank low_rankᵀ − inverse, and (∂K/∂θᵢ) α.

        Without α, the second is left at zero.
        """
        count, traces = self.theta.shape[-1], np.zeros(self.theta.shape)
        moves = np.zeros((*inverse.shape[:-1], count))
        for rows, columns in _tiles(len(self.points)):
            weights = low_rank[..., rows, :] @ low_rank[..., columns, :].mT.copy()
            weights -= inverse.mT[..., rows, columns]
            if rows == columns:
                weights *= _once_a_pair(TILE)[: weights.shape[-1], : weights.shape[-1]]
            for piece in self._tile(rows, columns)[1]():
                traces += piece.traces(weights, count)
                if alpha is not None:
                    moves[..., rows, :] += piece.times(alpha[..., columns], count)
                if alpha is not None and rows != columns:
                    moves[..., columns, :] += piece.transposed.times(alpha[..., rows], count)
        return traces, moves

    def _tile(self, rows: slice, columns: slice) -> Evaluation:
        key = rows.start, columns.start
        tile = self._kept.get(key)
        if tile is None:
            left = self.points.rows(rows)
            right = left if rows == columns else self.points.rows(columns)
            tile = self.covariance.evaluate(self.theta, left, right)
            if self._keep:
                self._kept[key] = tile
        return tile


def _tiles(size: int) -> Iterator[tuple[slice, slice]]:
    spans = tiles(size)
    for k, rows in enumerate(spans):
        for columns in spans[k:]:
            yield rows, columns


@cache
def _once_a_pair(size: int) -> Array:
    """Weights that give half the sum of a symmetric matrix from its upper triangle."""
    return np.triu(np.ones((size, size))) - 0.5 * np.eye(size)
