"""A process built by hand, with no training table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpengine.inference.pathwise import latent_draws
from gpengine.inference.process import Projection
from gpengine.kernels.base import Expression
from gpengine.kernels.binding import Axis, Binder
from gpengine.kernels.parser import parse
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.results import Draws
from gpengine.numerics import Array
from gpengine.numerics.points import Points
from gpengine.parameters import Parameters
from gpengine.tables import read_table
from gpengine.tables.problems import Problems
from gpengine.tables.values.numerals import Status, read_numbers


@dataclass(frozen=True)
class Prior:
    """Functions with this kernel about this mean. A setting that the kernel doesn't give is 1."""

    kernel: Expression | str
    mean: float = 0.0

    def sample(
        self,
        rows: Any,
        n_samples: int = 1,
        *,
        seed: int | None = None,
        limits: Limits | None = None,
    ) -> Draws:
        """`rows` is a table of numeric columns, or a flat array as the one column `x`."""
        limits, seed = limits or Limits(), arguments.checked_seed(seed)
        names, x = _numeric_columns({"x": rows} if isinstance(rows, np.ndarray) else rows, limits)
        arguments.check_draws(len(x), n_samples, limits)
        parameters, axes = Parameters(), {name: Axis(k) for k, name in enumerate(names)}
        covariance = Binder(parameters, axes, 1.0).bind(parse(str(self.kernel)))
        theta = np.array([entry.fixed or 0.0 for entry in parameters.entries])
        mean = arguments.finite_number("mean", self.mean)

        def project(some: Array) -> Projection:
            level, nothing = np.full(len(some), mean), np.empty((0, len(some)))
            return Projection(covariance, theta, Points.fixed(some), level, nothing, nothing)

        return Draws(latent_draws(project, x, n_samples, np.random.default_rng(seed)).values, seed)


def _numeric_columns(rows: Any, limits: Limits) -> tuple[list[str], Array]:
    table = read_table(rows, limits)
    if not len(table) or not table.columns:
        raise arguments.invalid("Give at least one row to draw at.")
    problems, columns = Problems(table), []
    for name, cells in table.columns.items():
        numbers = read_numbers(cells, table.decimal_comma)
        problems.flag_non_numbers(name, numbers)
        problems.flag_blanks(numbers.status == Status.BLANK, name, "Every row needs one.")
        columns.append(numbers.values)
    problems.raise_any()
    return list(table.columns), np.column_stack(columns)
