"""Kernels as users write them: named columns, values to hold fixed, `+` and `*`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from gpengine.errors import InputError
from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.derivatives import Derivative, Whole
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points

REGISTRY: dict[str, type["Kernel"]] = {}
NAME = re.compile(r"[^\W\d]\w*")
SMALLEST_VALUE, LARGEST_VALUE = 1e-100, 1e100
FINITE_STEP = 1e-5
DIAGONAL_BLOCK = 64


@dataclass(frozen=True)
class Hyperparameter:
    """A positive setting of a kernel, learned unless it is given.

    A `length` or a `period` is in its column's units, and comes as one value for each column. A
    `shape` is one number without units, whose prior is centred on `typical`.
    """

    kind: Literal["length", "period", "shape"] = "shape"
    typical: float = 1.0


class Expression:
    """A kernel, or a sum or product of kernels. `str` gives its text in the expression language."""

    def __add__(self, other: "Expression") -> "Expression":
        return Sum.of(self, other) if isinstance(other, Expression) else NotImplemented

    def __mul__(self, other: "Expression") -> "Expression":
        return Product.of(self, other) if isinstance(other, Expression) else NotImplemented

    def terms(self) -> Iterator["Kernel"]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(repr(self))


class Combination(Expression):
    def __init__(self, parts: Sequence[Expression]) -> None:
        self.parts = tuple(parts)

    @classmethod
    def of(cls, *parts: Expression) -> Expression:
        flat = [p for part in parts for p in (part.parts if isinstance(part, cls) else [part])]
        return flat[0] if len(flat) == 1 else cls(flat)

    def terms(self) -> Iterator["Kernel"]:
        for part in self.parts:
            yield from part.terms()


class Sum(Combination):
    def __repr__(self) -> str:
        return " + ".join(map(str, self.parts))


class Product(Combination):
    def __repr__(self) -> str:
        return " * ".join(f"({p})" if isinstance(p, Sum) else str(p) for p in self.parts)


class Kernel(Expression):
    """variance × `matrix`, on the columns named, or on every numeric column if none is.

    To add a kernel, subclass this with a `name`, its `hyperparameters` and `matrix`. Defining the
    class makes the name available to expressions and to `load`.
    """

    name: ClassVar[str]
    hyperparameters: ClassVar[Mapping[str, Hyperparameter]] = {}

    def __init_subclass__(cls) -> None:
        if name := vars(cls).get("name"):
            taken = name in REGISTRY and REGISTRY[name].__module__.startswith("gpengine.")
            if taken or name == "auto" or not NAME.fullmatch(name) or name != name.lower():
                raise TypeError(f"A kernel needs a lower-case name of its own, not {name!r}.")
            REGISTRY[name] = cls

    def __init__(self, /, *columns: str, **fixed: float | Sequence[float]) -> None:
        if len(set(columns)) < len(columns) or not all(isinstance(c, str) for c in columns):
            raise invalid_kernel(f"{self.name} takes column names, each once, then name=value.")
        self.columns = columns
        self.fixed = {name: self._checked(name, value) for name, value in fixed.items()}

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        """The covariance at unit variance between the rows of a and those of b."""
        raise NotImplementedError

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        blocks = np.split(a, range(DIAGONAL_BLOCK, a.shape[-2], DIAGONAL_BLOCK), axis=-2)
        each = [self._matrices(rows, rows, values).diagonal(0, -2, -1) for rows in blocks]
        return np.concatenate(each, axis=-1)

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        """The matrix, and derivatives by central differences. Built-in kernels give exact ones."""

        def nudged(slot: int, step: float) -> Array:
            moved = {k: v * np.exp(step * (slots[k] == slot)) for k, v in values.items()}
            left, right = (p.values + step * p.tangents * (p.warp_slots == slot) for p in (a, b))
            return self._matrices(left, right, moved)

        def derivatives() -> list[Derivative]:
            moving = np.concatenate([a.warp_slots[a.warped], *map(np.ravel, slots.values())])
            changes = (nudged(slot, FINITE_STEP) - nudged(slot, -FINITE_STEP) for slot in moving)
            return [
                Whole(change / (2 * FINITE_STEP), slot)
                for change, slot in zip(changes, moving, strict=True)
            ]

        return self._matrices(a.values, b.values, values), derivatives

    @property
    def in_own_units(self) -> bool:
        """Whether a fixed value is in its columns' units, so that they must not be rescaled."""
        return any(self._is_per_column(name) for name in self.fixed)

    @property
    def allows_warp(self) -> bool:
        periodic = any(setting.kind == "period" for setting in self.hyperparameters.values())
        return not (periodic or self.in_own_units)

    def terms(self) -> Iterator["Kernel"]:
        yield self

    def __repr__(self) -> str:
        arguments = [_quoted(column) for column in self.columns]
        for name, values in self.fixed.items():
            numbers = ", ".join(repr(value).removesuffix(".0") for value in values)
            arguments.append(f"{name}={numbers}" if len(values) == 1 else f"{name}=[{numbers}]")
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name

    def _matrices(self, a: Array, b: Array, values: Mapping[str, Array]) -> Array:
        """`matrix`, which need not know of batches, at each θ in turn."""
        if a.ndim == 2:
            return self.matrix(a, b, **values)
        each = ({name: value[k] for name, value in values.items()} for k in range(len(a)))
        return np.array([self.matrix(a[k], b[k], **own) for k, own in enumerate(each)])

    def _is_per_column(self, name: str) -> bool:
        return name != "variance" and self.hyperparameters[name].kind != "shape"

    def _checked(self, name: str, value: float | Sequence[float]) -> tuple[float, ...]:
        known = ["variance", *self.hyperparameters]
        if name not in known:
            raise invalid_kernel(f"{self.name} has no {name!r}. It takes {', '.join(known)}.")
        values = tuple(map(float, np.ravel(value)))
        if len(values) != 1 and not self._is_per_column(name):
            raise invalid_kernel(f"The {name} of {self.name} is one number, not a list.")
        if not values or not all(SMALLEST_VALUE <= number <= LARGEST_VALUE for number in values):
            raise invalid_kernel(
                f"The {name} of {self.name} must be a positive number, "
                f"from {SMALLEST_VALUE:g} to {LARGEST_VALUE:g}."
            )
        return values


def invalid_kernel(message: str) -> InputError:
    return InputError.of("invalid_kernel", message)


def _quoted(column: str) -> str:
    return column if NAME.fullmatch(column) else '"' + column.replace('"', '""') + '"'
