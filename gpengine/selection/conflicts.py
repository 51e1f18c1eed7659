"""Fields that can't work with the table, or with one another. They are refused before any fit."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.gp.gp import GP
from gpengine.likelihoods import LIKELIHOODS
from gpengine.likelihoods.base import Likelihood, Request
from gpengine.numerics import Array, Mask
from gpengine.selection.space import Space
from gpengine.tables.table import match_columns


def refuse_conflicts(space: Space) -> None:
    """Raise an InputError if the request's fields can't work on its table."""
    problems = [*_inputs(space), *_monotone(space), *_output(space), *_likelihood(space)]
    problems = problems or [*_replicates(space)]
    if problems:
        raise InputError(problems)
    recipe = space.first_recipe()
    for part in recipe.parts(space.data).values():  # binding the kernel checks its columns
        GP(recipe.but(**part.changes), space.data.of_part(part))


def _inputs(space: Space) -> Iterator[Notice]:
    numeric = space.data.numeric
    for name, transform in space.options.input_transforms.items():
        if name not in numeric:
            message = (
                f"input_transforms names {name[:80]!r}, which is not a numeric feature. "
                f"Those are: {', '.join(numeric) or 'none'}."
            )
            yield Notice("unknown_column", message, column=name[:80])
        elif transform == "log":
            values, zero = (
                space.data.x[:, numeric[name]],
                space.data.features[numeric[name]].zero or 0,
            )
            advice = "has no log. Leave its transform as auto, which takes zeros and finds a log."
            yield from _at_rows(space, values <= zero, "not_positive", name, values, advice)


def _monotone(space: Space) -> Iterator[Notice]:
    varying = space.data.varying
    for name in space.options.monotone.keys() - match_columns(space.options.monotone, varying):
        message = (
            f"monotone names {name[:80]!r}, which is not a numeric feature that varies. "
            f"Those are: {', '.join(varying) or 'none'}."
        )
        yield Notice("unknown_column", message, column=name[:80], field="monotone")


def _output(space: Space) -> Iterator[Notice]:
    transform, seen = space.options.output_transform, space.data.observed
    column = space.dataset.schema.target.column
    if transform in ("logit", "arcsine") and seen.high == np.inf:
        yield _conflict(
            f"output_transform={transform} needs a bounded target, but {column!r} is of kind "
            f"{seen.kind}. Pass kind=fraction or kind=percent, or another transform."
        )
    if transform == "log":
        advice = "has no log. Leave output_transform as auto, or pass identity."
        yield from _at_rows(
            space, seen.values < seen.zero, "not_positive", column, seen.values, advice
        )


def _likelihood(space: Space) -> Iterator[Notice]:
    options = space.options
    request = Request(
        space.data.observed, options.output_transform, options.noise, options.fit_method
    )
    return map(_conflict, islice(_leading(space).conflicts(request), 1))


def _leading(space: Space) -> type[Likelihood]:
    return LIKELIHOODS[space.likelihoods[0]["likelihood"]]


def _replicates(space: Space) -> Iterator[Notice]:
    if space.options.noise in ("none", 0) and not _leading(space).has_link:
        values, of_row = space.data.observed.values, space.data.replicates.of_row
        first = np.unique(of_row, return_index=True)[1][of_row]
        advice = (
            "differs from an earlier row with the same conditions, and noise=none can't pass "
            "through both. Leave noise as auto, or average such rows."
        )
        column, differs = space.dataset.schema.target.column, values != values[first]
        differs &= space.data.observed.is_measured & space.data.observed.is_measured[first]
        yield from _at_rows(
            space, differs, "conflicting_replicates", column, space.dataset.y, advice
        )


def _conflict(message: str) -> Notice:
    return Notice("conflicting_fields", message)


def _at_rows(
    space: Space, wrong: Mask, code: str, column: str, values: Array, advice: str
) -> Iterator[Notice]:
    dataset = space.dataset
    for k in np.flatnonzero(wrong).tolist():
        yield Notice(
            code,
            f"{column!r} is {values[k]:g}, which {advice}",
            int(dataset.rows[k]),
            dataset.locate(k).get("line"),
            column,
            float(values[k]),
            id=None if dataset.ids is None else dataset.ids[k],
        )
