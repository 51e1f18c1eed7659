"""Splits the space of conditions into cells of near neighbours, by a k-d tree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gpengine.inference.process import LatentProcess
from gpengine.numerics import Array, Indices

MOST_IN_A_CELL = 256  # conditions
DEEPEST = 2_000
SAMPLE = 32  # conditions, on which a cut's column is chosen
LEAF = -1


@dataclass(frozen=True)
class Tree:
    """A k-d tree. A row of `nodes` is a column, a threshold on it, and its first child."""

    nodes: Array

    @classmethod
    def grown(cls, process: LatentProcess, theta: Array, conditions: Array, seed: int) -> Self:
        """Build the tree, halving each cell along the column to which the kernel responds most."""
        rng, nodes, members = np.random.default_rng(seed), [], [conditions]
        for x in members:
            if len(x) <= MOST_IN_A_CELL:
                nodes.append((LEAF, 0.0, 0))
                continue
            column = _most_felt(process, theta, x, rng)
            values, counts = np.unique(x[:, column], return_counts=True)
            last = np.abs(counts.cumsum()[:-1] - len(x) / 2).argmin()
            middle = values[last] / 2 + values[last + 1] / 2
            threshold = middle if middle < values[last + 1] else values[last]
            nodes.append((column, threshold, len(members)))
            members += [x[x[:, column] <= threshold], x[x[:, column] > threshold]]
        return cls(np.array(nodes, dtype=float))

    def __len__(self) -> int:
        """The number of leaves."""
        return int((self.columns == LEAF).sum())

    @property
    def columns(self) -> Indices:
        return self.nodes[:, 0].astype(np.intp)

    def leaves(self, x: Array) -> Indices:
        columns, children = self.columns, self.nodes[:, 2].astype(np.intp)
        at, rows = np.zeros(len(x), dtype=np.intp), np.arange(len(x))
        for _ in range(DEEPEST):
            rows = rows[columns[at[rows]] != LEAF]
            if not len(rows):
                return at
            node = at[rows]
            at[rows] = children[node] + (x[rows, columns[node]] > self.nodes[node, 1])
        raise ValueError("its neighbourhoods don't form a tree")

    def cells(self, x: Array) -> dict[int, Indices]:
        """The rows in each leaf that has any."""
        leaves = self.leaves(x)
        order = np.argsort(leaves, kind="stable")
        found, starts = np.unique(leaves[order], return_index=True)
        return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=False))

    def on_points(self, process: LatentProcess, theta: Array, typical: Array) -> "Tree":
        """The same cuts on the kernel's scales, each of which keeps its column's order."""
        x, nodes = np.tile(typical, (len(self.nodes), 1)), self.nodes.copy()
        cuts = np.flatnonzero(self.columns != LEAF)
        x[cuts, self.columns[cuts]] = nodes[cuts, 1]
        nodes[cuts, 1] = process.inputs(theta, x).values[cuts, self.columns[cuts]]
        return Tree(nodes)

    def suits(self, conditions: Array) -> bool:
        """Whether the stored nodes form a valid tree, with no leaf too large for these rows."""
        is_cut, children = self.columns != LEAF, self.nodes[:, 2]
        in_order = np.array_equal(children[is_cut], np.arange(1, len(self.nodes) - 1, 2))
        if not in_order or not np.isin(self.columns[is_cut], range(conditions.shape[1])).all():
            return False
        sizes = [len(rows) for rows in self.cells(conditions).values()]
        return len(sizes) == len(self) and max(sizes) <= MOST_IN_A_CELL


def _most_felt(process: LatentProcess, theta: Array, x: Array, rng: np.random.Generator) -> int:
    some, others = (x[rng.integers(len(x), size=SAMPLE)] for _ in range(2))
    surface, here = process.surface, process.inputs(theta, some)
    distances = np.full(x.shape[1], -np.inf)
    for column in np.flatnonzero(np.ptp(x, axis=0)):
        there = process.inputs(theta, np.where(np.arange(x.shape[1]) == column, others, some))
        shared = surface.evaluate(theta, here, there)[0].diagonal()
        own = surface.diagonal(theta, here) + surface.diagonal(theta, there)
        distances[column] = (own - 2 * shared).mean()
    return int(distances.argmax())
