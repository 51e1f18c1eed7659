"""Draws of the whole response that are settled a few rows at a time.

A draw's values at the rows *pinned* so far are L z, with L a Cholesky factor of their covariance.
Any other row is then normal given z, so thousands can be tried against the same draws, each at the
cost of its covariance with the pinned rows alone.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtri

from gpengine.inference.precision import Normal
from gpengine.inference.process import Projection
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import column_norms, forward_solve, inner, pivoted_cholesky
from gpengine.numerics.points import Points
from gpengine.predictive.mixture import shares
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.component import Component

NEGLIGIBLE = 1e-10  # of the prior variance; a row that is this well known adds nothing when pinned
ROUGH = 4  # a rough look takes one draw in this many

Seen = list[Projection]
"""Some rows, as each latent function sees them."""


class _Latent:
    def __init__(self, component: Component, count: int, rng: np.random.Generator) -> None:
        self.component, self._rng = component, rng
        self._pinned: Projection | None = None
        self._root, self._normals = np.empty((0, 0)), np.empty((0, count))
        self._own = self._fresh(1)

    def peek(self, at: Projection, every: int) -> Array:
        carried, variance = self._carried(at), at.variance
        left = np.sqrt(np.maximum(variance - column_norms(carried), 0))
        normals = np.vstack([self._normals[:, ::every], self._own[:, ::every]])
        return self._response(at, variance, inner(normals, np.vstack([carried, left])))

    def pin(self, at: Projection) -> Array:
        carried = self._carried(at)
        least = NEGLIGIBLE * float(at.covariance.diagonal(at.theta, at.points).max())
        root, pivots = pivoted_cholesky(at.covariance_with(at) - inner(carried, carried), least)
        self._normals = np.vstack([self._normals, self._fresh(len(pivots))])
        loadings = np.hstack([carried.T, root])
        if len(pivots):
            widened = np.pad(self._root, ((0, 0), (0, len(pivots))))
            self._root = np.asfortranarray(np.vstack([widened, loadings[pivots]]))
            self._pinned = _joined(self._pinned, rows_of(at, pivots))
        return self._response(at, at.variance, inner(self._normals, loadings.T))

    def _carried(self, at: Projection) -> Array:
        if self._pinned is None:
            return np.empty((0, len(at.mean)))
        return forward_solve(self._root, self._pinned.covariance_with(at))

    def _fresh(self, rows: int) -> Array:
        """Standard normals, one from each of as many equally likely slices as there are draws."""
        count = self._normals.shape[1]
        slices = self._rng.permuted(np.tile(np.arange(count), (rows, 1)), axis=1)
        return ndtri((slices + self._rng.uniform(0.01, 0.99, slices.shape)) / count)

    def _response(self, at: Projection, variance: Array, steps: Array) -> Array:
        inflation, problem = self.component.estimate.inflation, self.component.problem
        link, variance = problem.likelihood.link, inflation * variance
        mean = problem.supported_mean(Normal(at.mean, variance), lambda: at.points)
        return link.response(mean + np.sqrt(inflation) * steps, mean, variance)


class Paths:
    """Results have a row for each draw, and are the response without noise, as /samples has it."""

    def __init__(
        self, members: Sequence[Candidate], weights: Array, count: int, rng: np.random.Generator
    ) -> None:
        counts = ROUGH * shares(weights, count // ROUGH)
        self._members = [
            (member, {name: _Latent(part, own, rng) for name, part in member.components.items()})
            for member, own in zip(members, counts.tolist(), strict=True)
            if own
        ]

    def see(self, x: Array) -> Seen:
        return [part.component.project(x) for _, parts in self._members for part in parts.values()]

    def peek(self, seen: Seen, every: int = 1) -> Array:
        """Each column is drawn jointly with the pinned rows, but not with the other columns."""
        return self._combined(seen, lambda part, at: part.peek(at, every))

    def pin(self, seen: Seen) -> Array:
        return self._combined(seen, _Latent.pin)

    def _combined(self, seen: Seen, draw: Callable[[_Latent, Projection], Array]) -> Array:
        views, draws = iter(seen), []
        for member, parts in self._members:
            each = {name: draw(part, next(views)) for name, part in parts.items()}
            response = each["response"]
            if "at_top" in each:
                response[each["at_top"] > 0.5] = member.response.problem.data.whole.high
            if "at_zero" in each:
                response[each["at_zero"] > 0.5] = 0.0
            draws.append(response)
        return np.vstack(draws)


def rows_of(at: Projection, which: Indices) -> Projection:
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
