"""What every posterior has, whether it is exact or rests on inducing points."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpengine.inference.process import LatentProcess, Projection
from gpengine.inference.replicates import Collapsed, Replicates
from gpengine.kernels.covariance import Covariance
from gpengine.numerics import Array, Batched
from gpengine.numerics.points import Points


class PseudoObservations(NamedTuple):
    """Gaussian observations of the latent function: `values`, with error variances `noise`.

    They are the transformed targets, or the sites of an approximation.
    """

    values: Array
    noise: Array


class Centres(NamedTuple):
    """The functions k(·, z) of a covariance at some points z. A mean is their weighted sum."""

    covariance: Covariance
    points: Points
    span: slice
    """Where their weights lie among those of all the centres."""


class TrainingPrior:
    """The process at one θ, on the training conditions."""

    centres: Sequence[Centres]

    def __init__(self, process: LatentProcess, theta: Array, replicates: Replicates) -> None:
        self.process, self.theta, self.replicates = process, theta, replicates
        self.points = process.inputs(theta, replicates.conditions)
        self.basis = process.mean.basis(theta, self.points)

    def given(self, pseudo: PseudoObservations, jitter: Batched = 0.0) -> "Posterior":
        raise NotImplementedError


class Posterior:
    """The latent function given some pseudo-observations. docs/model.md has the notation."""

    alpha: Array
    """P times each condition's mean observation."""
    weights: Array
    """The posterior mean's weight on each of the prior's centres."""
    coefficients: Array
    """The posterior mean's weight on each function of the trend's basis."""
    jitter: Batched = 0.0
    """What was added to each condition's noise."""
    log_evidence: Batched
    nbytes: int

    def __init__(self, prior: TrainingPrior, pseudo: PseudoObservations) -> None:
        self.prior, self.pseudo = prior, pseudo
        self.data = Collapsed(prior.replicates, *pseudo)

    def project(self, points: Points) -> Projection:
        raise NotImplementedError

    def shifts(self, moves: Array, root: Array) -> tuple[Array, Array]:
        """How the weights and the coefficients change along each column of `root`, a step in θ.

        `moves` is the slope's, times `root`.
        """
        raise NotImplementedError

    @cached_property
    def row_alpha(self) -> Array:
        """P times the observations, before replicates are collapsed."""
        data = self.data
        return data.scatter / data.row_noise + data.shares * data.replicates.of_rows(self.alpha)

    @property
    def fitted(self) -> Array:
        """The mean at each training condition."""
        return (
            self.data.values - (self.data.noise + np.asarray(self.jitter)[..., None]) * self.alpha
        )

    def _log_density(self, misfit: Batched, volume: Batched) -> Batched:
        """The rows' log density, from the quadratic form and log determinant of their means."""
        of_means = -0.5 * (misfit + volume + len(self.prior.points) * np.log(2 * np.pi))
        return of_means + self.data.log_scatter_density
