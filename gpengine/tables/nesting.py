"""Groups that lie within others, as plates do within runs, and runs within labs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.schema import Feature, Schema

Codes = NDArray[np.float64]
"""Rows as in `Dataset.x`. A code past the known levels is a new one, and below 0 is none."""


@dataclass(frozen=True, eq=False)
class Nest:
    """Every level of the column `inner` occurs under one level of the column `outer`."""

    inner: int
    outer: int
    outer_of: NDArray[np.float64]
    """By the inner code."""
    is_mutual: bool
    """Whether the levels pair one to one, so that the table doesn't show which is the outer."""

    def implied(self, x: Codes) -> Codes:
        """Each row's outer code, or NaN if its inner level isn't a known one."""
        return self.outer_codes(x[:, self.inner])

    def outer_codes(self, codes: Codes) -> Codes:
        known = (codes >= 0) & (codes < len(self.outer_of))
        return np.where(known, self.outer_of[np.where(known, codes, 0).astype(np.intp)], np.nan)

    def contradicted(self, x: Codes) -> NDArray[np.bool_]:
        implied, given = self.implied(x), x[:, self.outer]
        wrong = (implied >= 0) & (given >= 0) & (given != implied)
        # A lab with one run so far may have another, so there a new level contradicts nothing.
        return wrong & (given < len(self.outer_of)) if self.is_mutual else wrong


class Nesting:
    """Every nested pair of groups, the finest first. A group with one level is in no pair."""

    def __init__(self, features: Sequence[Feature], x: Codes) -> None:
        sizes = {
            k: len(feature.levels or ())
            for k, feature in enumerate(features)
            if feature.role == "group" and not feature.constant
        }
        self.finest_first = sorted(sizes, key=lambda k: (sizes[k], k), reverse=True)
        self.nests = list(self._find(x[:, self.finest_first], sizes)) if len(sizes) > 1 else []

    def _find(self, codes: Codes, sizes: dict[int, int]) -> Iterator[Nest]:
        for place, inner in enumerate(self.finest_first):
            level, firsts = (
                codes[:, place].astype(np.intp),
                np.full((sizes[inner], len(sizes)), np.nan),
            )
            firsts[level] = codes  # a level with no rows implies nothing
            for other in np.flatnonzero((firsts[level] == codes).all(axis=0)).tolist():
                if (outer := self.finest_first[other]) != inner:
                    yield Nest(inner, outer, firsts[:, other], sizes[inner] == sizes[outer])

    def around(self, columns: Iterable[int]) -> list[int]:
        """The columns whose level follows from the level of one of these."""
        columns = set(columns)
        return sorted({nest.outer for nest in self.nests if nest.inner in columns})

    def filled(self, x: Codes) -> Codes:
        """The rows, with each missing outer level taken from the inner group that implies it."""
        x = x.copy()
        for nest in self.nests:
            implied = nest.implied(x)
            lacking = (implied >= 0) & ~(x[:, nest.outer] >= 0)
            x[lacking, nest.outer] = implied[lacking]
        return x

    def agrees(self, x: Codes) -> NDArray[np.bool_]:
        """Whether each row, with what it implies, is free of pairs that contradict the table."""
        x, wrong = self.filled(x), np.zeros(len(x), np.bool_)
        for nest in self.nests:
            wrong |= nest.contradicted(x)
        return ~wrong


def with_nesting(schema: Schema, x: Codes) -> Schema:
    """The schema, with each group's `nested_in`. Of two alike, the later is inside."""
    features, nesting = schema.features, Nesting(schema.features, x)
    parents: dict[int, str] = {}
    for nest in nesting.nests:
        if not nest.is_mutual or nest.outer < nest.inner:
            parents.setdefault(nest.inner, features[nest.outer].column)
    nested = (f.model_copy(update={"nested_in": parents.get(k)}) for k, f in enumerate(features))
    return schema.model_copy(update={"features": tuple(nested)})
