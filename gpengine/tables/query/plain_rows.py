"""The short cut for the usual request: a few rows of plain numbers and known labels.

It has no messages and raises nothing. Whatever it isn't sure of goes to the encoder's full rules.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

from gpengine.limits import Limits
from gpengine.tables.cells import LARGEST, as_text, json_value
from gpengine.tables.schema import Schema

MOST_ROWS = 64
"""Up to this many rows, a Python loop beats the fixed cost of array operations."""

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class PlainRows:
    def __init__(self, schema: Schema, positive: Collection[str]) -> None:
        self._trials = schema.target.trials
        self._rules = [
            (
                feature.column,
                None if feature.levels is None else _codes(feature.levels),
                feature.zero or (0.0 if feature.column in positive else -LARGEST),
            )
            for feature in schema.features
        ]

    def features(self, rows: Any, limits: Limits) -> list[list[float]] | None:
        if type(rows) is not list or not 0 < len(rows) <= min(MOST_ROWS, limits.max_rows):
            return None
        encoded = []
        for row in rows:
            if type(row) is not dict or len(row) > limits.max_columns:
                return None
            values = []
            for column, codes, floor in self._rules:
                cell: Any = row.get(column)
                kind = type(cell)  # not isinstance, which would take True for 1
                if codes is None and (kind is float or kind is int) and floor < cell < LARGEST:
                    values.append(cell + 0.0)
                elif codes is not None and (kind is str or kind is int) and cell in codes:
                    values.append(codes[cell])
                else:
                    return None
            encoded.append(values)
        return encoded

    def totals(self, rows: list[dict[Any, Any]]) -> list[float] | None:
        totals = [row.get(self._trials, math.nan) for row in rows]
        for row, total in zip(rows, totals, strict=True):
            # Any key besides the features could be the total under another spelling.
            if not (type(total) is int and 0 < total < LARGEST) and len(row) > len(self._rules):
                return None
        return totals

    @staticmethod
    def kept(rows: list[dict[Any, Any]], keep: Sequence[str]) -> list[dict[str, Any]] | None:
        if not all(name in row for row in rows for name in keep):
            return None
        return [{as_text(name): json_value(row[name]) for name in keep} for row in rows]


def _codes(levels: Sequence[str]) -> dict[str | int, float]:
    codes: dict[str | int, float] = {}
    for code, level in enumerate(levels):
        codes[level] = float(code)
        if _INTEGER.fullmatch(level):
            codes[int(level)] = float(code)
    return codes
