"""Rows that are equal in every feature share one value of the latent function."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.numerics import Array, Batched, Indices


@dataclass(frozen=True)
class Replicates:
    """The distinct conditions of a table, and which one each row has."""

    conditions: Array
    """The distinct rows, in sorted order."""
    of_row: Indices
    """Each row's condition."""

    @classmethod
    def find(cls, x: Array) -> "Replicates":
        order = np.lexsort(x.T[::-1])
        ordered = x[order]
        starts = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
        of_row = np.empty(len(x), dtype=np.intp)
        of_row[order] = np.cumsum(starts) - 1
        return cls(ordered[starts], of_row)

    def __len__(self) -> int:
        return len(self.conditions)

    def one_of_each(self, column: int) -> Indices:
        """A condition for each value that the column takes."""
        return np.unique(self.conditions[:, column], return_index=True)[1]

    def total(self, values: Array) -> Array:
        """Sums over each condition's rows, which are on the last axis."""
        order, starts = self._runs
        ordered = values.take(order, axis=-1)
        return ordered if len(starts) == len(order) else np.add.reduceat(ordered, starts, axis=-1)

    def of_rows(self, values: Array) -> Array:
        """The value of each row's condition, from one for each condition on the last axis."""
        return values.take(self.of_row, axis=-1)

    @cached_property
    def _runs(self) -> tuple[Indices, Indices]:
        """The rows in order of their conditions, and where each condition's start."""
        order = np.argsort(self.of_row, kind="stable")
        return order, np.searchsorted(self.of_row[order], np.arange(len(self)))


class Collapsed:
    """Independent Gaussian observations of each row, as one precision-weighted mean a condition.

    Nothing is lost: the density of the rows is that of the means times that of the scatter.
    """

    def __init__(self, replicates: Replicates, values: Array, noise: Array) -> None:
        self.replicates, self.row_noise = replicates, noise
        precision = 1 / noise
        total = replicates.total(precision)
        self.noise = 1 / total
        self.shares = precision / replicates.of_rows(total)
        self.values = replicates.total(self.shares * values)
        self.scatter = values - replicates.of_rows(self.values)

    @property
    def log_scatter_density(self) -> Batched:
        of_rows = np.log(2 * np.pi * self.row_noise) + self.scatter**2 / self.row_noise
        return -0.5 * (of_rows.sum(axis=-1) - np.log(2 * np.pi * self.noise).sum(axis=-1))
