"""Sample paths of a GP's response, which are settled a few rows at a time.

A draw's values at the rows *pinned* so far are L z, with L a Cholesky factor of their covariance.
Any other row is then normal given z, so thousands can be tried against the same draws, each at the
cost of its covariance with the pinned rows alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from gpengine.gp.posterior import PosteriorGP
from gpengine.inference.precision import Normal
from gpengine.inference.process import Projection
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import column_norms, forward_solve, inner, pivoted_cholesky
from gpengine.numerics.points import Points

NEGLIGIBLE = 1e-10  # of the prior variance; a row that is this well known adds nothing when pinned
SLICE_MARGIN = 0.01  # of each slice of probability, so that no normal is extreme


class LatentPaths:
    """The `Paths` of one posterior."""

    def __init__(self, posterior: PosteriorGP, count: int, rng: np.random.Generator) -> None:
        self.posterior, self._rng = posterior, rng
        self._pinned: Projection | None = None
        self._root, self._normals = np.empty((0, 0)), np.empty((0, count))
        self._own = self._fresh(1)

    def __call__(self, x: Array) -> "_PathsAt":
        return _PathsAt(self, x, self.posterior.project(x))

    def peek(self, x: Array, at: Projection, every: int) -> Array:
        carried, variance = self._carried(at), at.variance
        left = np.sqrt(np.maximum(variance - column_norms(carried), 0))
        normals = np.vstack([self._normals[:, ::every], self._own[:, ::every]])
        return self._response(x, at, variance, inner(normals, np.vstack([carried, left])))

    def pin(self, x: Array, at: Projection) -> Array:
        carried = self._carried(at)
        least = NEGLIGIBLE * float(at.covariance.diagonal(at.theta, at.points).max())
        root, pivots = pivoted_cholesky(at.covariance_with(at) - inner(carried, carried), least)
        self._normals = np.vstack([self._normals, self._fresh(len(pivots))])
        loadings = np.hstack([carried.T, root])
        if len(pivots):
            widened = np.pad(self._root, ((0, 0), (0, len(pivots))))
            self._root = np.asfortranarray(np.vstack([widened, loadings[pivots]]))
            self._pinned = _joined(self._pinned, _rows_of(at, pivots))
        return self._response(x, at, at.variance, inner(self._normals, loadings.T))

    def _carried(self, at: Projection) -> Array:
        if self._pinned is None:
            return np.empty((0, len(at.mean)))
        return forward_solve(self._root, self._pinned.covariance_with(at))

    def _fresh(self, rows: int) -> Array:
        """Standard normals, by stratified sampling with one stratum for each draw."""
        count = self._normals.shape[1]
        slices = self._rng.permuted(np.tile(np.arange(count), (rows, 1)), axis=1)
        within = self._rng.uniform(SLICE_MARGIN, 1 - SLICE_MARGIN, slices.shape)
        return ndtri((slices + within) / count)

    def _response(self, x: Array, at: Projection, variance: Array, steps: Array) -> Array:
        own, gp = self.posterior, self.posterior.gp
        latent = Normal(at.mean, own.inflation * variance)
        mean = gp.supported_mean(own.theta, x, latent, own.batch)
        values = mean + np.sqrt(own.inflation) * steps
        return gp.likelihood.link.response(values, mean, latent.variance)


@dataclass(frozen=True)
class _PathsAt:
    paths: LatentPaths
    x: Array
    at: Projection

    def rows(self, which: Indices) -> "_PathsAt":
        return _PathsAt(self.paths, self.x[which], _rows_of(self.at, which))

    def peek(self, every: int) -> Array:
        return self.paths.peek(self.x, self.at, every)

    def pin(self) -> Array:
        return self.paths.pin(self.x, self.at)


def _rows_of(at: Projection, which: Indices) -> Projection:
    return at._replace(
        points=at.points.rows(which),
        mean=at.mean[which],
        removed=at.removed[:, which],
        added=at.added[:, which],
        cells=None if at.cells is None else at.cells[which],
    )


def _joined(first: Projection | None, more: Projection) -> Projection:
    if first is None:
        return more
    a, b = first.points, more.points
    values, tangents = np.vstack([a.values, b.values]), np.vstack([a.tangents, b.tangents])
    cells = [at.cells for at in (first, more) if at.cells is not None]
    return more._replace(
        points=Points(values, tangents, b.warp_slots),
        mean=np.append(first.mean, more.mean),
        removed=np.hstack([first.removed, more.removed]),
        added=np.hstack([first.added, more.added]),
        cells=np.concatenate(cells) if cells else None,
    )
