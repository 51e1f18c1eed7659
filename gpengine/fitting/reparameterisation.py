"""Coordinates in which a skewed, heavy-tailed density is close to a standard normal.

A sampler then crosses it in fewer steps. Any such map leaves the draws exact.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gpengine.numerics import Array

# In standard deviations. A wide bend is a straight line.
NARROWEST, WIDEST, FARTHEST_BEND = 0.5, 20.0, 4.0
OUTER = 0.03  # the share of draws past each end of the reach, too few to show the shape there
MOST_STEPS = 15  # a rough fit serves, since it only affects the sampler's speed
SHRINKAGE = 2.0  # in draws, towards no correlation, so that few draws give a sound covariance


class Mapped(NamedTuple):
    point: Array
    stretch: Array
    """du/dw"""
    log_stretch_slope: Array


@dataclass(frozen=True)
class Reparameterisation:
    """u = bend + width × sinh(w), as in Johnson's distribution, where w = centre + root z.

    Past the `reach` of w it goes on along its tangent, since sinh would throw a trajectory out.
    """

    bend: Array
    width: Array
    centre: Array
    root: Array
    reach: Array
    """The least and the most."""

    @classmethod
    def linear(cls, centre: Array, root: Array) -> "Reparameterisation":
        zeros = np.zeros(len(centre))
        return cls(centre, np.ones(len(centre)), zeros, root, np.array([zeros, zeros]))

    @classmethod
    def learn(cls, points: Array, slopes: Array) -> "Reparameterisation":
        """Fit the map to draws and the log density's gradient at each, by least Fisher divergence.

        Gradients pin a shape down with far fewer draws than moments do.
        """
        middle, sd, size = np.median(points, axis=0), points.std(axis=0) + 1e-9, points.shape[1]

        def shaped(shape: Array) -> tuple["Reparameterisation", float]:
            bend, width = middle + sd * shape[:size], sd * np.exp(shape[size:])
            w = np.arcsinh((points - bend) / width)
            pulls = slopes * width * np.cosh(w) + np.tanh(w)
            # The best root root' is the geometric mean of cov(w) and the inverse of cov(pulls).
            factor = np.linalg.cholesky(_covariance(w))
            values, vectors = np.linalg.eigh(factor.T @ _covariance(pulls) @ factor)
            root = factor @ vectors * values**-0.25
            reach = np.quantile(w, [OUTER, 1 - OUTER], axis=0)
            return cls(bend, width, w.mean(axis=0), root, reach), np.sqrt(values).sum()

        bounds = [(-FARTHEST_BEND, FARTHEST_BEND)] * size + [np.log([NARROWEST, WIDEST])] * size
        start = np.repeat([0.0, 1.0], size)
        best = minimize(
            lambda at: shaped(at)[1], start, bounds=bounds, options={"maxiter": MOST_STEPS}
        )
        return shaped(best.x)[0]

    def __call__(self, position: Array) -> Mapped:
        w = self.centre + position @ self.root.T
        inner = np.minimum(np.maximum(w, self.reach[0]), self.reach[1])
        stretch = self.width * np.cosh(inner)
        point = self.bend + self.width * np.sinh(inner) + stretch * (w - inner)
        return Mapped(point, stretch, np.tanh(inner) * (w == inner))

    def position(self, point: Array) -> Array:
        """The inverse map, from u to z."""
        scaled = (point - self.bend) / self.width
        inner = np.clip(np.arcsinh(scaled), *self.reach)
        w = inner + (scaled - np.sinh(inner)) / np.cosh(inner)
        return np.linalg.solve(self.root, (w - self.centre).T).T


def _covariance(rows: Array) -> Array:
    spread = np.atleast_2d(np.cov(rows.T))
    return spread + np.diag(SHRINKAGE / len(rows) * spread.diagonal() + 1e-12)
