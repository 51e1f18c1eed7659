"""Fields that can't work with the table, or with one another. They are refused before any fit."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.numerics import Array, Mask
from gpengine.recipe.parts import parts_of
from gpengine.recipe.problem import Problem
from gpengine.selection.space import LINKS, Space

KINDS_OF = {
    "binomial": ("successes", "binary"),
    "bernoulli": ("binary",),
    "poisson": ("count",),
    "hurdle": ("fraction", "percent", "successes"),
}


def refuse_conflicts(space: Space) -> None:
    problems = [*_inputs(space), *_output(space), *_likelihood(space)] or [*_replicates(space)]
    if problems:
        raise InputError(problems)
    for part in parts_of(space.first_recipe(), space.data).values():
        Problem(part.recipe, part.data)  # binds the kernel, which checks its columns and values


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


def _output(space: Space) -> Iterator[Notice]:
    transform, seen = space.options.output_transform, space.data.observed
    column = space.dataset.schema.target.column
    if transform in ("logit", "arcsine") and seen.high == np.inf:
        yield _conflict(
            f"output_transform={transform} needs a bounded target, but {column!r} is of kind "
            f"{space.data.kind}. Pass kind=fraction or kind=percent, or another transform."
        )
    if transform == "log":
        advice = "has no log. Leave output_transform as auto, or pass identity."
        yield from _at_rows(
            space, seen.values < space.data.zero, "not_positive", column, seen.values, advice
        )


def _likelihood(space: Space) -> Iterator[Notice]:
    options, kind = space.options, space.data.kind
    likelihood, transform = options.likelihood, options.output_transform
    if kind not in KINDS_OF.get(likelihood, (kind,)):
        yield _conflict(
            f"likelihood={likelihood} needs a target of kind {' or '.join(KINDS_OF[likelihood])}, "
            f"not {kind}. Pass that kind, or leave the likelihood as auto."
        )
    elif likelihood in LINKS and transform not in ("auto", LINKS[likelihood]):
        yield _conflict(
            f"likelihood={likelihood} works on the {LINKS[likelihood]} scale, not {transform}. "
            "Leave one of the two as auto."
        )
    elif likelihood == "student_t" and transform == "log":
        yield _conflict(
            "With likelihood=student_t and output_transform=log the forecast would have no mean. "
            "Leave one of the two as auto."
        )
    elif likelihood == "student_t" and options.fit_method == "cv":
        yield _conflict(
            "fit_method=cv can't judge likelihood=student_t, since a wild row has no reliable "
            "held-out density. Leave one of the two as auto."
        )
    elif likelihood == "student_t" and options.noise in ("none", 0):
        yield _conflict("likelihood=student_t describes noise, so it can't go with noise=none.")
    elif (
        likelihood == "hurdle"
        and not 1 <= space.data.observed.on_bound.sum() <= len(space.data.x) - 2
    ):
        yield _conflict(
            "likelihood=hurdle needs a target on a bound in at least one row, and between the "
            "bounds in at least two. Leave the likelihood as auto."
        )
    elif space.observations[0]["likelihood"] == "bernoulli" and options.noise not in (
        "auto",
        "none",
    ):
        yield _conflict("A yes-or-no target has no noise to set. Leave noise as auto.")


def _replicates(space: Space) -> Iterator[Notice]:
    if space.options.noise in ("none", 0) and space.observations[0]["likelihood"] not in LINKS:
        values, of_row = space.data.observed.values, space.data.replicates.of_row
        first = np.unique(of_row, return_index=True)[1][of_row]
        advice = (
            "differs from an earlier row with the same conditions, and noise=none can't pass "
            "through both. Leave noise as auto, or average such rows."
        )
        column, differs = space.dataset.schema.target.column, values != values[first]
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
            None if dataset.lines is None else int(dataset.lines[k]),
            column,
            float(values[k]),
            id=None if dataset.ids is None else dataset.ids[k],
        )
