"""The errors that a table states for its results, as variances on the standardised scale."""

import numpy as np

from gpengine.likelihoods.base import Link
from gpengine.likelihoods.noise import NOISELESS
from gpengine.numerics import Array

MOST_BANDS, ROWS_A_BAND = 5, 4  # of the response, each with a usual error of its own
FARTHEST_STEP = 0.9  # of the way to the far bound, where a transform may be infinite


class StatedErrors:
    """Gives each row the variance of its own error or, without one, the usual at its response."""

    def __init__(self, link: Link, levels: Array, errors: Array) -> None:
        """`levels` are the standardised results. An error is NaN where the table gives none."""
        self._link = link
        known = errors > 0
        self._least = float(errors[known].min())  # replicates that agree by chance give 0
        order = np.argsort(levels[known], kind="stable")
        levels, errors = levels[known][order], errors[known][order]
        count = int(np.clip(len(order) // ROWS_A_BAND, 1, MOST_BANDS))
        self._middles, self._usual = (
            [np.median(band) for band in np.array_split(figures, count)]
            for figures in (levels, np.log(self._own(levels, errors)))
        )

    def __call__(self, levels: Array, errors: Array | None) -> Array:
        usual = np.exp(np.interp(levels, self._middles, self._usual))
        if errors is None:
            return usual
        own = self._own(levels, np.fmax(errors, self._least))
        return np.where(np.isnan(errors), usual, own)

    def _own(self, levels: Array, errors: Array) -> Array:
        """By a secant away from the nearer bound, since the slope there may be without limit."""
        link, transform = self._link, self._link.transform
        if transform.name == "identity":
            return np.broadcast_to(np.maximum((errors / link.scale) ** 2, NOISELESS), levels.shape)
        z = np.clip(link.centre + link.scale * levels, *transform.ends)
        y = transform.inverse(z)
        up, down = transform.high - y, y - transform.low
        step = np.where(up >= down, 1, -1) * np.minimum(errors, FARTHEST_STEP * np.fmax(up, down))
        slope = np.abs((transform.forward(y + step) - z) / step)
        return np.maximum((errors * slope / link.scale) ** 2, NOISELESS)
