"""Ties an expression to a table's columns and to slots of θ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log, sqrt

import numpy as np

from gpengine.kernels.base import Combination, Expression, Kernel, Sum, invalid_kernel
from gpengine.kernels.covariance import Covariance, Evaluation, added, multiplied
from gpengine.kernels.derivatives import Derivative, Whole
from gpengine.kernels.elementary import Linear
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points
from gpengine.parameters import Hyperprior, Parameter, Parameters

# A signal is about as large as the target, but a long, tall kernel must stay within reach.
VARIANCE = Hyperprior.around(1.0, 1.5, 1e-8, 1e6, degrees=1.5)
ALIKE_LENGTH = Hyperprior.around(1.0, 0.85, 1e-4, 1e4, degrees=3)  # about the typical one
# In ranges of a column. The bounds are far enough out for any wiggle, and for an idle column.
LENGTH, PERIOD, SHORTEST, LONGEST_LENGTH, LONGEST_PERIOD = 0.5, 0.2, 1e-4, 1e4, 10
SPREAD, PERIOD_SPREAD = 1.0, 1.5  # in logs; a period is anyone's guess before the periodogram
LENGTH_DEGREES = 1.5  # a tail heavy enough for an idle column to drop out
SHAPE_BELOW, SHAPE_ABOVE = 100, 1000  # factors from a shape's typical value, past which it is flat
FEWEST_FOR_CHANCE = 3  # columns, among which one may seem to wiggle by chance
FARTHEST_FROM_DATA = 1e30  # a fixed value this many times off the data's scale would overflow


@dataclass(frozen=True)
class Axis:
    """A numeric column. Its own units are middle + width × the scaled value."""

    index: int
    middle: float = 0.0
    width: float = 1.0
    varies: bool = True


@dataclass(frozen=True)
class Term:
    """One kernel of an expression, as a covariance."""

    kernel: Kernel
    columns: Indices
    variance_slot: int | None
    slots: Mapping[str, Indices]
    own_units: tuple[Array, Array] | None
    """The columns' middles and widths, if the kernel must see them unscaled."""

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        unit, closure = self._unit(theta, a, b)
        slot = self.variance_slot
        if slot is None:
            return unit, closure
        variance = np.exp(theta[..., slot, None, None])
        matrix = variance * unit

        def derivatives() -> list[Derivative]:
            return [Whole(matrix, slot), *(piece.scaled(variance) for piece in closure())]

        return matrix, derivatives

    def diagonal(self, theta: Array, a: Points) -> Array:
        unit, slot = (
            self.kernel.diagonal(self._seen(a).values, self._values(theta)),
            self.variance_slot,
        )
        return unit if slot is None else np.exp(theta[..., slot, None]) * unit

    def _unit(self, theta: Array, a: Points, b: Points) -> Evaluation:
        left = self._seen(a)
        right = left if b is a else self._seen(b)
        return self.kernel.evaluate(left, right, self._values(theta), self.slots)

    def _values(self, theta: Array) -> dict[str, Array]:
        return {name: np.exp(theta[..., slots]) for name, slots in self.slots.items()}

    def _seen(self, points: Points) -> Points:
        chosen = points.columns(self.columns)
        if self.own_units is None:
            return chosen
        middle, width = self.own_units
        return Points.fixed(middle + width * chosen.values)


def columns_of(kernel: Kernel, varies: Mapping[str, bool]) -> list[str]:
    """The numeric columns that a term covers. Nothing can be learned along a constant one."""
    for column in kernel.columns:
        if column not in varies:
            raise invalid_kernel(
                f"The kernel names {column[:80]!r}, which is not a numeric feature. Those are: "
                f"{', '.join(varies) or 'none'}. Labels are added around the kernel."
            )
    return list(kernel.columns) or [c for c in varies if varies[c] or kernel.in_own_units]


class Binder:
    """Turns a kernel expression into a covariance, and adds its hyperparameters to θ.

    `target_variance` is the size of a standardised variance, in the target's own units.
    """

    def __init__(
        self,
        parameters: Parameters,
        axes: Mapping[str, Axis],
        target_variance: float,
        alike_lengths: bool = False,
    ) -> None:
        self.alike_lengths = alike_lengths
        self.parameters, self.axes, self.target_variance = parameters, axes, target_variance
        self.prefixes: list[str] = []

    def bind(self, expression: Expression) -> Covariance:
        names = [term.name for term in expression.terms()]
        numbered = [f"{name}_{k}." for k, name in enumerate(names, 1)]
        self.prefixes = numbered if len(names) > 1 else [""]
        return self._part(expression, self.target_variance, needs_variance=True)

    def _part(self, part: Expression, unit: float, needs_variance: bool) -> Covariance:
        if isinstance(part, Kernel):
            return self._term(part, unit, needs_variance)
        assert isinstance(part, Combination)
        if isinstance(part, Sum):
            return added([self._part(term, unit, True) for term in part.parts])
        # A product needs one variance, and only one factor carries the target's units.
        given = [any("variance" in term.fixed for term in p.terms()) for p in part.parts]
        carrier = given.index(True) if any(given) else 0
        factors = enumerate(part.parts)
        return multiplied(
            [self._part(p, unit if k == carrier else 1, k == carrier) for k, p in factors]
        )

    def _term(self, kernel: Kernel, unit: float, needs_variance: bool) -> Term:
        prefix = self.prefixes.pop(0)
        columns = columns_of(kernel, {name: axis.varies for name, axis in self.axes.items()})
        axes = [self.axes[column] for column in columns]
        middle, width = np.array([(axis.middle, axis.width) for axis in axes]).reshape(-1, 2).T
        variance_slot = None
        if needs_variance or "variance" in kernel.fixed:
            variance_slot = self._variance(kernel, prefix, unit, width)
        slots = {
            name: self._setting(kernel, name, prefix, columns) for name in kernel.hyperparameters
        }
        indices = np.array([axis.index for axis in axes], dtype=np.intp)
        own_units = (middle, width) if kernel.in_own_units else None
        return Term(kernel, indices, variance_slot, slots, own_units)

    def _variance(self, kernel: Kernel, prefix: str, unit: float, widths: Array) -> int:
        fixed = None
        if "variance" in kernel.fixed:
            (given,) = kernel.fixed["variance"]
            reach = float(widths.max(initial=1e-100)) ** 2 if isinstance(kernel, Linear) else 1
            _check_scale(kernel, "variance", given * reach / unit)
            fixed = log(given) - log(unit)
        return self.parameters.add(Parameter(f"{prefix}variance", VARIANCE, fixed, "signal", unit))

    def _setting(self, kernel: Kernel, name: str, prefix: str, columns: Sequence[str]) -> Indices:
        setting, given = kernel.hyperparameters[name], kernel.fixed.get(name)
        if setting.kind == "shape":
            typical = setting.typical
            prior = Hyperprior.around(typical, SPREAD, typical / SHAPE_BELOW, typical * SHAPE_ABOVE)
            if given:
                _check_scale(kernel, name, given[0])
            fixed = log(given[0]) if given else None
            return np.array(self.parameters.add(Parameter(prefix + name, prior, fixed)))
        if given and len(given) not in (1, len(columns)):
            raise invalid_kernel(
                f"{kernel.name} covers {len(columns)} columns, but has {len(given)} values for "
                f"{name}. Give one, or one for each column."
            )
        slots, parent = [], None
        if self.alike_lengths and setting.kind == "length" and not kernel.in_own_units:
            common = Parameter(
                f"{prefix}typical_{name}", self._length(len(columns), 1.0), role="length"
            )
            parent = self.parameters.add(common)
        for k, column in enumerate(columns):
            axis = self.axes[column]
            span, unit = (axis.width, 1.0) if kernel.in_own_units else (1.0, axis.width)
            if setting.kind == "period":
                prior = Hyperprior.around(
                    PERIOD * span, PERIOD_SPREAD, SHORTEST * span, LONGEST_PERIOD * span
                )
            else:
                prior = (
                    self._length(len(columns), span) if parent is None else self._wary(ALIKE_LENGTH)
                )
            fixed = None
            if given:
                _check_scale(kernel, name, given[k % len(given)] / span)
                fixed = log(given[k % len(given)])
            label = f"{prefix}{name}[{column}]"
            entry = Parameter(label, prior, fixed, setting.kind, unit, parent, axis.index)
            slots.append(self.parameters.add(entry))
        return np.array(slots, dtype=np.intp)

    def _length(self, columns: int, span: float) -> Hyperprior:
        """The prior of a lengthscale, which grows as distances do: with the root of the columns."""
        typical, bounds = (
            LENGTH * sqrt(max(columns, 1)) * span,
            (SHORTEST * span, LONGEST_LENGTH * span),
        )
        return self._wary(Hyperprior.around(typical, SPREAD, *bounds, LENGTH_DEGREES))

    def _wary(self, prior: Hyperprior) -> Hyperprior:
        """In a wide table, a short length needs more evidence."""
        varying = sum(axis.varies for axis in self.axes.values())
        return replace(prior, light_below=varying >= FEWEST_FOR_CHANCE)


def _check_scale(kernel: Kernel, name: str, relative: float) -> None:
    if not 1 / FARTHEST_FROM_DATA < relative < FARTHEST_FROM_DATA:
        raise invalid_kernel(
            f"The {name} of {kernel.name} is far out of scale with the table. "
            "Give it in the table's own units, or leave it to be learned."
        )
