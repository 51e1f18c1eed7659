"""Rows that are equal in every feature share one value of the latent function."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gpengine.numerics import Array, Indices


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
        """Sums of rows, for each condition."""
        if values.ndim == 1:
            return np.bincount(self.of_row, values).astype(float, copy=False)
        return self._members @ values

    @cached_property
    def _members(self) -> csr_array:
        rows = np.arange(len(self.of_row))
        return csr_array((np.ones(len(rows)), (self.of_row, rows)))


class Collapsed:
    """Independent Gaussian observations of each row, as one precision-weighted mean a condition.

    Nothing is lost: the density of the rows is that of the means times that of the scatter.
    """

    def __init__(self, replicates: Replicates, values: Array, noise: Array) -> None:
        self.replicates, self.row_noise = replicates, noise
        precision = 1 / noise
        total = replicates.total(precision)
        self.noise = 1 / total
        self.shares = precision / total[replicates.of_row]
        self.values = replicates.total(self.shares * values)
        self.scatter = values - self.values[replicates.of_row]

    @property
    def log_scatter_density(self) -> float:
        logs = np.log(2 * np.pi * self.row_noise).sum() - np.log(2 * np.pi * self.noise).sum()
        return -0.5 * float(logs + self.scatter @ (self.scatter / self.row_noise))
