"""Warnings about what a fit had to do to the data, and about what it found."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpengine.errors import Notice
from gpengine.gp.member import GPMember

NEAR_ENOUGH = 1e-4  # of the target's standard deviation: a smaller miss still interpolates


def fit_warnings(members: Sequence[GPMember]) -> Iterator[Notice]:
    squeezed = next((member.recipe for member in members if member.recipe.squeeze), None)
    if squeezed:
        yield Notice(
            "targets_squeezed",
            f"Some targets lie exactly on a bound, where the {squeezed.output_transform} transform "
            f"breaks down, so all were moved inward by up to {squeezed.squeeze:.2g} of the scale "
            "for fitting. Forecasts are moved back, and can reach the bound.",
            value=squeezed.squeeze,
        )
    for part in (part for member in members for part in member.parts.values()):
        miss = np.abs(part.factorised.fitted - part.factorised.data.values).max()
        if part.factorised.jitter or (part.interpolates and miss > NEAR_ENOUGH):
            yield Notice(
                "jitter_added",
                "Some conditions are too alike to tell apart, so a variance of "
                f"{part.jitter:.2g} was added to each to keep the fit stable. It may not pass "
                "exactly through every row.",
                value=part.jitter,
            )
            break
