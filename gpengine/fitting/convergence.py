"""Whether Markov chains agree, by the rank-normalised measures of Vehtari and others (2021).

Each function takes the draws of one quantity, with a row for each chain.
"""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from gpengine.numerics import Array

STUCK = 100.0  # the R-hat of chains that never move


def r_hat(chains: Array) -> float:
    """The worse of the split R-hats of the draws and of their distances from the median."""
    halves = _halves(chains)
    folded = np.abs(halves - np.median(halves))
    spreads = (_spreads(_normal_scores(part)) for part in (halves, folded))
    return max(
        min(np.sqrt(total / within), STUCK) if within else STUCK for within, total in spreads
    )


def effective_size(chains: Array) -> float:
    """The bulk effective sample size, by Geyer's initial monotone sequence."""
    scores = _normal_scores(_halves(chains))
    (within, total), length = _spreads(scores), scores.shape[1]
    if not within:
        return 1.0
    power = np.abs(np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0))[:length] / length
    correlations = np.append(1.0, 1 - (within - covariances[1:]) / total)
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _halves(chains: Array) -> Array:
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: Array) -> Array:
    """Replace each draw by the normal quantile of its rank, with Blom's offsets."""
    return ndtri((rankdata(chains).reshape(chains.shape) - 0.375) / (chains.size + 0.25))


def _spreads(chains: Array) -> tuple[float, float]:
    """The variance within a chain, and over all of them."""
    within, length = float(chains.var(axis=1, ddof=1).mean()), chains.shape[1]
    return within, within * (length - 1) / length + float(chains.mean(axis=1).var(ddof=1))
