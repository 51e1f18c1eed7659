"""What a model's mixture needs of a member. Questions and plots know no more about one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.records import Conditions, Observations


class PathsAt(Protocol):
    """Sample paths of the response without noise, at some rows. Results have a row a path."""

    def rows(self, which: Indices) -> "PathsAt": ...

    def peek(self, every: int) -> Array:
        """One path in `every`, drawn jointly with the pinned rows, but at each row apart."""

    def pin(self) -> Array:
        """Settle the paths at these rows, so that all later draws agree with these values."""


Paths = Callable[[Array], PathsAt]
"""One set of sample paths, to be looked at on any rows."""


class Member(Protocol):
    """One model of the target, such as a Gaussian process."""

    @property
    def has_linear_trend(self) -> bool:
        """Whether its response keeps rising or falling beyond the data."""

    @property
    def split(self) -> Sequence["Member"]:
        """The equally likely members that it averages over, or itself. Draws come from these."""

    @property
    def most_draws(self) -> float:
        """How many of its joint draws can differ in their response."""

    def is_log_like(self, column: str) -> bool:
        """Whether it takes this column on a scale that stretches the low end."""

    def marginals(self, at: Conditions, include_noise: bool) -> Marginals:
        """Each row's distribution. Either all of these rows have trials, or none does."""

    def draw(
        self, at: Conditions, count: int, rng: np.random.Generator, include_noise: bool, prior: bool
    ) -> Array:
        """Joint draws over the rows, one to a row of the result."""

    def paths(self, count: int, rng: np.random.Generator) -> Paths: ...

    def leanings(self, at: Conditions, observed: Observations) -> Array:
        """The weight of each of the table's results in its forecast of one row."""


def joined(each: Sequence[Paths], join: Callable[[Sequence[Array]], Array]) -> Paths:
    """Paths whose values are made from those of several others."""
    return lambda x: _Joined([paths(x) for paths in each], join)


@dataclass(frozen=True)
class _Joined:
    each: Sequence[PathsAt]
    join: Callable[[Sequence[Array]], Array]

    def rows(self, which: Indices) -> "_Joined":
        return _Joined([at.rows(which) for at in self.each], self.join)

    def peek(self, every: int) -> Array:
        return self.join([at.peek(every) for at in self.each])

    def pin(self) -> Array:
        return self.join([at.pin() for at in self.each])
