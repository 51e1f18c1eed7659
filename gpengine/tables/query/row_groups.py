"""Settles the nested groups of the rows to predict: what each implies, and what contradicts."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from gpengine.tables.cells import quote, shorten
from gpengine.tables.nesting import Codes, Nest, Nesting
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature
from gpengine.tables.values.labels import LevelIndex, read_label


def settled(
    x: Codes,
    features: Sequence[Feature],
    nesting: Nesting,
    allowed: Collection[str],
    problems: Problems,
) -> Codes:
    """The rows with outer levels filled in. A pair that contradicts the table is new or flagged."""
    renewable = [nest for nest in nesting.nests if features[nest.inner].column in allowed]
    x = x.copy()
    for _ in range(2):  # the levels given, then those that two inner groups imply
        for nest in renewable:
            _renew(x, nest)
        x = nesting.filled(x)
    reported = np.zeros(len(x), np.bool_)
    for feature, codes in zip(features, x.T, strict=True):
        if feature.role == "group" and feature.column not in allowed:
            reported |= codes >= len(feature.levels or ())  # as unknown labels
    for nest in nesting.nests:
        inner, wrong = features[nest.inner], nest.contradicted(x) & ~reported
        if wrong.any():
            wording = partial(_misplaced, inner, features[nest.outer], nest)
            problems.flag(wrong, "wrong_group", inner.column, wording)
            reported |= wrong
    return x


def _renew(x: Codes, nest: Nest) -> None:
    """Give each pair that contradicts the table an inner code of its own."""
    if (wrong := nest.contradicted(x)).any():
        pairs = np.unique(x[wrong][:, [nest.inner, nest.outer]], axis=0, return_inverse=True)[1]
        free = max(len(nest.outer_of), np.nanmax(x[:, nest.inner]) + 1)
        x[wrong, nest.inner] = free + pairs.ravel()


def _misplaced(inner: Feature, outer: Feature, nest: Nest, cell: object) -> str:
    label, name = read_label(cell) or "", shorten(outer.column)
    code = LevelIndex(inner.levels or ()).find(label)
    if code is None:  # a finer group implied it
        return f"The row's {shorten(inner.column)} and {name} never occur together in training."
    home = (outer.levels or ())[int(nest.outer_of[code])]
    return (
        f"In the training table, {shorten(inner.column)} {quote(label)} belongs to {name} "
        f"{quote(home)}, and this row puts it in another. Correct the row or, if it is a new "
        f"{shorten(inner.column)} with the same name, pass allow_new_groups=true."
    )
