"""Warnings about what a fit had to do to the data."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Notice
from gpengine.recipe.candidate import Candidate

NEAR_ENOUGH = 1e-4  # of the target's standard deviation


def disclosures(candidate: Candidate) -> Iterator[Notice]:
    recipe, posterior = candidate.problem.recipe, candidate.posterior
    if recipe.squeeze:
        yield Notice(
            "targets_squeezed",
            f"Some targets lie exactly on a bound, where the {recipe.output_transform} transform "
            f"breaks down, so all were moved inward by up to {recipe.squeeze:.2g} of the scale for "
            "fitting. Forecasts are moved back, and can reach the bound.",
            value=recipe.squeeze,
        )
    noiseless = candidate.problem.noise.slot is None
    missed = noiseless and np.abs(posterior.fitted - posterior.data.values).max() > NEAR_ENOUGH
    if posterior.jitter or missed:
        yield Notice(
            "jitter_added",
            f"Some conditions are too alike to tell apart, so a variance of {candidate.jitter:.2g} "
            "was added to each to keep the fit stable. It may not pass exactly through every row.",
            value=candidate.jitter,
        )
