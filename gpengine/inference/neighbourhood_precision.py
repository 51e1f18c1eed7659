"""The slope of the evidence with neighbourhoods, and its forecasts of rows left out."""

import numpy as np

from gpengine.inference.neighbourhoods import Cell, NeighbourhoodPosterior
from gpengine.inference.precision import Precision
from gpengine.inference.sparse import SLACK
from gpengine.numerics import Array
from gpengine.numerics.linalg import backward_solve, forward_solve, inner, solve, whole_inverse


class NeighbourhoodPrecision(Precision):
    """P = Λ⁻¹ − Λ⁻¹Φ A⁻¹ ΦᵀΛ⁻¹, of which only each cell's own block is formed.

    The covariance is ΦΦᵀ everywhere, plus K − ΦΦᵀ within a cell. So each term of the slope comes
    once for the whole table, and once with its sign changed for each cell.
    """

    posterior: NeighbourhoodPosterior

    def __init__(self, posterior: NeighbourhoodPosterior) -> None:
        self.posterior, prior = posterior, posterior.prior
        self.covariance = whole_inverse(posterior.factor)  # A⁻¹
        count, size = len(prior.theta), len(prior.factor)
        self._gradient, self._moves = np.zeros(count), np.zeros((len(posterior.alpha), count))
        self._pushes = np.zeros((size, count))  # on Φᵀα, with α held
        self._among_points = [
            (span, piece)
            for covariance, points, span in prior.centres
            for piece in covariance.evaluate(prior.theta, points, points)[1]()
        ]
        self._whitened = np.outer(posterior.v, posterior.v) + self.covariance - np.eye(size)
        diagonal = np.empty(len(posterior.alpha))
        for leaf, (rows, features, _) in prior.neighbourhoods():
            diagonal[rows] = self._take_cell(posterior.cells[leaf], features)
        self._take_inducing_points()
        super().__init__(posterior, diagonal)

    def products(self, columns: Array) -> tuple[Array, Array]:
        cells, found = self.posterior.cells.values(), np.empty(columns.shape)
        pull = np.zeros((len(self.covariance), columns.shape[1]))
        for rows, factor, whitened in cells:
            found[rows] = forward_solve(factor, columns[rows])
            pull += inner(whitened, found[rows])
        v = solve(self.posterior.factor, pull)
        quadratic = v.T @ v
        for rows, factor, whitened in cells:
            residuals = found[rows] - whitened @ v
            quadratic += residuals.T @ residuals
            found[rows] = backward_solve(factor, residuals)
        return found, quadratic

    def _through_the_prior(self) -> tuple[Array, Array]:
        prior = self.posterior.prior
        pushes = forward_solve(prior.factor, self._pushes)
        for _, (rows, features, _) in prior.neighbourhoods():
            self._moves[rows] += inner(features, pushes)
        return self._gradient, self._moves

    def _take_cell(self, cell: Cell, features: Array) -> Array:
        """Adds this cell's share of the slope, and gives its part of P's diagonal."""
        posterior, prior, size = self.posterior, self.posterior.prior, self.posterior.prior.size
        theta, count, rows = prior.theta, len(self._gradient), cell.rows
        points, alpha = prior.points.rows(rows), posterior.alpha[rows]
        solved = backward_solve(cell.factor, cell.whitened).T  # ΦᵀΛ⁻¹
        spread, inverse = inner(self.covariance, solved), whole_inverse(cell.factor)
        block = inverse - inner(solved, spread)
        within = np.outer(alpha, alpha) - block  # twice the slope in this cell's K
        moves = np.zeros((len(rows), count))
        for piece in prior.process.covariance.evaluate(theta, points, points)[1]():
            self._gradient += 0.5 * piece.traces(within, count)
            moves += piece.times(alpha, count)

        doubled = inner(features[:size].T, within)
        self._whitened[:size, :size] -= inner(doubled.T, features[:size].T)
        weights = np.outer(posterior.v, alpha) - spread  # the slope in Φᵀ
        weights[:size] -= doubled
        weights = backward_solve(prior.factor, weights).T
        own = backward_solve(prior.factor, (features @ alpha)[:, None])[:size, 0]
        pushes = np.zeros(self._pushes.shape)
        for covariance, centres, span in prior.centres:
            for piece in covariance.evaluate(theta, points, centres)[1]():
                self._gradient += piece.traces(weights[:, span], count)
                moves += piece.times((posterior.weights - own)[span], count)
                pushes[span] += piece.transposed.times(alpha, count)
        self._pushes += pushes
        for span, piece in self._among_points:
            pushes[span] -= piece.times(own[span], count)
        moves -= inner(features, forward_solve(prior.factor, pushes))
        for slot, columns, change in prior.process.mean.derivatives(theta, points):
            self._gradient[slot] += np.vdot(weights[:, size:][:, columns], change)
            moves[:, slot] += change @ posterior.coefficients[columns]
            self._pushes[size:][columns, slot] += alpha @ change
        self._moves[rows] = moves
        return np.maximum(block.diagonal(), 1e-14 * inverse.diagonal())

    def _take_inducing_points(self) -> None:
        factor, count = self.posterior.prior.factor, len(self._gradient)
        weights = -0.5 * backward_solve(factor, backward_solve(factor, self._whitened).T)
        np.einsum("ii->i", weights)[:] *= 1 + SLACK
        for span, piece in self._among_points:
            self._gradient += piece.traces(weights[span, span], count)
            self._pushes[span] -= piece.times(self.posterior.weights[span], count)
