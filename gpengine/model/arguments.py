"""Checks on the arguments of `predict` and `sample`."""

import secrets
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from gpengine.errors import InputError, LimitError
from gpengine.limits import Limits
from gpengine.numerics import Array

MOST_QUANTILES = 1_000
NEAREST_END = 1e-12


def quantile_levels(coverage: float, quantiles: Iterable[float] | None) -> Array:
    """The median, the interval's ends, then the levels asked for."""
    if not _is_share(coverage):
        raise invalid("coverage must lie between 0 and 1, such as 0.95.")
    asked = listed_quantiles(quantiles)
    tail = max((1 - coverage) / 2, NEAREST_END)
    return np.array(
        [0.5, tail, 1 - tail, *(min(max(q, NEAREST_END), 1 - NEAREST_END) for q in asked)]
    )


def listed_quantiles(quantiles: Any) -> list[float]:
    asked = [] if quantiles is None else list(quantiles) if np.iterable(quantiles) else [quantiles]
    if not all(map(_is_share, asked)):
        raise invalid("quantiles must be a list of numbers between 0 and 1, such as [0.1, 0.9].")
    if len(asked) > MOST_QUANTILES:
        raise LimitError.of("too_many_values", f"Ask for at most {MOST_QUANTILES:,} quantiles.")
    return asked


def finite_number(name: str, value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not -1e100 <= value <= 1e100:
        raise invalid(f"{name} must be a finite number.")
    return float(value)


def checked_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(2**53)  # the most that JSON keeps exact in every language
    if not _is_whole(seed) or seed < 0:
        raise invalid("seed must be a whole number that is not negative.")
    return int(seed)


def check_draws(rows: int, n_samples: int, limits: Limits) -> None:
    if not _is_whole(n_samples) or n_samples < 1:
        raise invalid("n_samples must be a whole number, at least 1.")
    if n_samples > limits.max_samples:
        message = f"Ask for at most {limits.max_samples:,} draws at a time, with different seeds."
        raise LimitError.of("too_many_samples", message)
    if rows > limits.max_sample_rows:
        message = f"A joint draw may cover at most {limits.max_sample_rows:,} rows, not {rows:,}."
        raise LimitError.of("too_many_rows", message)
    check_values(rows, n_samples, "draws", limits)


def check_values(rows: int, each: int, what: str, limits: Limits) -> None:
    if rows * each > limits.max_values:
        raise LimitError.of(
            "too_many_values",
            f"{rows:,} rows times {each:,} {what} is more than the limit of "
            f"{limits.max_values:,} values. Split the request.",
        )


def invalid(message: str) -> InputError:
    return InputError.of("invalid_field", message)


def _is_share(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(0 < value < 1)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
