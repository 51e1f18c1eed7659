"""The density of each condition's rows given all the others (Rasmussen and Williams, 5.4.2)."""

import numpy as np

from gpengine.inference.exact_precision import ExactPrecision
from gpengine.inference.laplace import Mode
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.numerics import Array
from gpengine.numerics.linalg import inner, symmetric


def leave_one_out(
    precision: ExactPrecision, noise: NoiseSlopes, mode: Mode | None
) -> tuple[float, Array]:
    """The log density of the observations, summed over conditions, and its gradient in θ.

    With a mode, the gradient also covers what Laplace's method adds to that density.
    """
    posterior, diagonal = precision.posterior, precision.diagonal
    prior, data, alpha = posterior.prior, posterior.data, posterior.alpha
    misses = alpha / diagonal
    value = 0.5 * (np.log(diagonal / (2 * np.pi)).sum() - alpha @ misses)

    whole = symmetric(precision.inverse) - precision.low_rank @ precision.low_rank.T
    of_means = -whole @ misses
    scaled = whole * np.sqrt(0.5 * (1 + alpha * misses) / diagonal)[:, None]
    crossed = np.outer(of_means, alpha)
    of_covariance = -inner(scaled, scaled) - 0.5 * (crossed + crossed.T)
    gradient, _ = prior.gram.contract(-2 * of_covariance, np.empty((len(alpha), 0)), None)
    for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
        gradient[slot] += 2 * np.vdot(of_covariance @ prior.basis[:, columns], change)

    of_row, strays = data.replicates.of_row, data.scatter / data.row_noise
    of_values = of_means[of_row] * data.shares - strays
    of_noise = (
        of_covariance.diagonal()[of_row] * data.shares**2
        - of_means[of_row] * data.shares * strays
        + 0.5 * (strays**2 - (1 - data.shares) / data.row_noise)
    )
    gradient[noise.slots] += of_noise @ noise.of_noise
    if mode is not None:
        site, row_alpha = mode.sites.noise, posterior.row_alpha
        of_sites = of_values * row_alpha + of_noise + 0.5 * (1 / site + row_alpha**2)
        pull = -(site**3) * mode.expansion.weight_slope * of_sites
        gradient += precision.through_the_mode(pull, noise)
    return float(value) + data.log_scatter_density, gradient
