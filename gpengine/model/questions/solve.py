"""`solve`: for each level or reading, the range tested and where the response crosses a value."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gpengine.decisions.crossing import Crossing, first_crossing, first_dose, grid_over
from gpengine.errors import InputError, Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.questions.lines import Line, Lines
from gpengine.model.questions.question import question
from gpengine.model.questions.readings import Reading, read_readings
from gpengine.model.reader import Reader, refusal
from gpengine.model.results import Reply, about, if_asked, sent_as
from gpengine.numerics import Array
from gpengine.tables.cells import is_null, quote
from gpengine.tables.field_types import FEW_ENTRIES

NEAR_ZERO = 0.15  # of a curve's greatest height: a share of so low a start is mostly its noise
SURELY_NOT_ZERO = 4.0  # standard deviations


@dataclass(frozen=True, kw_only=True)
class Solution(Reply):
    """Where one curve first crosses the value. A figure outside `min` to `max` is null.

    Along a column of dates, the figures are ISO 8601 text.
    """

    row: Annotated[dict[str, Any], about("The values of the `by` and `fixed` columns.")]
    keep: Annotated[dict[str, Any] | None, about("The reading's cells in `keep`.")] = if_asked()
    value: Annotated[float | None, about("With `values` or `rows`, the one solved for.")] = None
    outside: Annotated[
        Literal["below", "above"] | None,
        about("With `values` or `rows`, the side of the range that a missing median lies on."),
    ] = None
    median: float | str | None
    lower: float | str | None
    upper: float | str | None
    p_reached: Annotated[float, about("The chance of a crossing between `min` and `max`.")]
    min: Annotated[float | str, about("The lowest value tested at this level, or in `bounds`.")]
    max: Annotated[float | str, about("The highest.")]
    warnings: tuple[Notice, ...]

    def to_dict(self) -> dict[str, Any]:
        is_listed = self.value is not None or any(w.code == "no_reading" for w in self.warnings)
        unasked = () if is_listed else ("value", "outside")
        each = super().to_dict().items()
        return {name: own for name, own in each if own is not None or name not in unasked}


@question({"column": "temp_c", "value": 0.7, "by": ["lab"]}, items="solutions")
def solve(
    forecaster: Forecaster,
    column: Annotated[str, about("The numeric column to solve for, such as a dose.")],
    value: Annotated[float | None, about("The response, on the target's own scale.")] = None,
    *,
    values: Annotated[
        Iterable[float] | None,
        sent_as(Annotated[list[float], Field(fail_fast=True)] | None),
        about("Several responses, in place of `value`."),
    ] = None,
    rows: Any = None,
    relative: Annotated[
        bool, about("Take `value` as a share of the response at no dose, or at the lowest value.")
    ] = False,
    by: Annotated[fields.Columns, about("Solve for each level of these columns.")] = (),
    fixed: fields.Fixed = None,
    bounds: Annotated[
        Mapping[str, Sequence[Any]] | Sequence[Any] | None,
        sent_as(dict[str, list[Any]] | list[Any] | None),
        FEW_ENTRIES,
        about('The range to search, if not that tested: `{"month": [0, 36]}`.'),
    ] = None,
    include_noise: Annotated[
        bool | None,
        about("Take `value` as one measurement, to read off a standard curve. `rows` implies it."),
    ] = None,
    keep: Annotated[fields.Columns, about("Columns of `rows` to copy into the reply.")] = (),
    dilution: Annotated[
        str | None, about("The column of `rows` with each sample's fold of dilution.")
    ] = None,
    target: fields.Target = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
    sheet: fields.Sheet = None,
    sheet_columns: fields.SheetColumns = None,
    encoding: fields.Encoding = None,
) -> list[Solution]:
    """Where along one column the response first crosses a value, or each reading of a table.

    Each other column goes in `by`, `fixed` or `average_over`, unless the table gives it.

    Up to 2,000 curves are drawn, and those that never cross count as lying beyond the range. So
    there is no median where `p_reached` is under a half, and the interval is open at one end where
    it is under 0.975. Between a control and the first dose, a crossing counts only if the curve is
    still across at that dose.

    Along a dilution series, `relative` takes both responses above any blank, and refuses a curve
    that starts near 0. A `dilution` may be written as 10, 1:10 or 10x.
    """
    forecaster = forecaster.of(target)
    levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
    noisy = rows is not None if include_noise is None else include_noise
    if (count := sum(each is not None for each in (value, values, rows))) != 1:
        message = "Give one of `value`, `values` and a table of readings in `rows`."
        raise InputError.of("invalid_field" if count else "missing_field", message, field="value")
    if relative and (noisy or rows is not None):
        raise refusal("relative", "relative can't be combined with include_noise or `rows`.")
    if rows is None and (keep or dilution):
        raise refusal("rows", "`keep` and `dilution` name columns of `rows`, a table of readings.")
    if rows is not None and by:
        raise refusal("by", "Each reading's own row names its curve, so leave out `by`.")
    where = {"sheet": sheet, "sheet_columns": sheet_columns, "encoding": encoding}
    table = None if rows is None else forecaster.read(rows, None, **where)
    reader = Reader(
        forecaster, allow_new_groups, average_over, units, table.columns if table else ()
    )
    lines = Lines(reader, column)
    if table is not None:
        kept = [keep] if isinstance(keep, str) else list(keep)
        readings = read_readings(lines, table, fixed, kept, dilution, noisy)
    else:
        wanted = [arguments.finite_number("value", value)] if values is None else _listed(values)
        each = lines.named(by, fixed, noisy)
        lines.check_count(len(each) * len(wanted), "values")
        readings = [Reading(c, v if relative else reader.own(v)) for c in each for v in wanted]
    solver = Solver(lines, _bounds(lines, bounds), relative, noisy, levels, seed, value is None)
    return solver.solve(readings)


def _listed(values: Any) -> list[float]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise refusal("values", "values must be a list of at least one number.")
    return [arguments.finite_number("values", each) for each in values]


def _bounds(lines: Lines, given: Any) -> Array:
    """The two ends, with NaN for one that is left to the range tested."""
    if isinstance(given, Mapping):
        named = lines.reader.by_column("bounds", given)
        if set(named) - {lines.column}:
            raise refusal("bounds", f"`bounds` is only for {quote(lines.column)}.")
        given = named.get(lines.column)
    given = [None, None] if given is None else given
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
        raise refusal("bounds", "bounds needs [lowest, highest], where either may be null.")
    is_open = [is_null(end) or end == "" for end in given]
    cells = [lines.placeholder if blank else end for end, blank in zip(given, is_open, strict=True)]
    ends = lines.reader.values("bounds", {lines.column: cells}, 2)[:, lines.place]
    if (ends := np.where(is_open, np.nan, ends))[0] >= ends[1]:
        raise refusal("bounds", "In `bounds`, the lowest must be below the highest.")
    return ends


@dataclass(frozen=True)
class Solver:
    """Answers one `solve` request. Each curve is drawn once, for all of its values."""

    lines: Lines
    bounds: Array
    relative: bool
    include_noise: bool
    levels: Array
    seed: int
    lists_values: bool

    def solve(self, readings: Sequence[Reading]) -> list[Solution]:
        by_curve: dict[bytes, list[int]] = {}
        for k, (line, *_) in enumerate(readings):
            own = (each for each in vars(line.at).values() if each is not None)
            by_curve.setdefault(b"".join(each.tobytes() for each in own), []).append(k)
        solutions: dict[int, Solution] = {}
        for numbers in by_curve.values():
            curve = _Curve(self, readings[numbers[0]].line)
            solutions |= {k: self._solution(readings[k], curve) for k in numbers}
        return [solutions[k] for k in range(len(readings))]

    def _solution(self, reading: Reading, curve: "_Curve") -> Solution:
        reader, column = self.lines.reader, self.lines.column

        def shown(value: float) -> Any:
            own = reader.shown(column, value) if np.isfinite(value) else None
            return own * reading.dilution if isinstance(own, float) else own

        found, (low, high) = curve.crossing(reading.value), map(shown, curve.range)
        value = outside = None
        if reading.side:  # only a limit, which may still show that the sample is out of range
            beyond = reading.side * curve.trend
            is_out = np.isnan(reading.value) or (found.p_reached < 0.5 and found.beyond == beyond)
            outside = ("below" if beyond < 0 else "above") if is_out and beyond else None
            reading = reading._replace(value=np.nan)
            found = curve.crossing(np.nan)
        median, lower, upper = map(shown, found.quantiles)
        if self.lists_values and not np.isnan(reading.value):
            target = reader.schema.target.column
            value = reading.value if self.relative else reader.shown(target, reading.value)
            if median is None and found.beyond:
                outside = "below" if found.beyond < 0 else "above"
        shortfalls = self._shortfalls(reading.value, found, low, high, outside)
        return Solution(
            row=reading.line.row,
            keep=reading.keep,
            value=value,
            outside=outside,  # type: ignore[arg-type]
            median=median,
            lower=lower,
            upper=upper,
            p_reached=found.p_reached,
            min=low,
            max=high,
            warnings=(*reading.line.warnings, *curve.warnings, *shortfalls),
        )

    def _shortfalls(
        self,
        value: float,
        found: Crossing,
        low: float | str,
        high: float | str,
        outside: str | None,
    ) -> Iterator[Notice]:
        reader, column = self.lines.reader, self.lines.column
        if np.isnan(value):
            yield Notice("no_reading", "This row's reading is blank, or only a limit.")
            return
        if np.isfinite(found.quantiles).all():
            return
        first, last = (end if isinstance(end, str) else f"{end:.6g}" for end in (low, high))
        span = "tested" if np.isnan(self.bounds).all() else "searched"
        message = (
            f"The chance that the response crosses the value while {quote(column)} is from "
            f"{first} to {last}, the range {span}, is {found.p_reached:.0%}. "
            "No figure is given beyond that range."
        )
        if outside and self.include_noise:
            message += f" The sample probably lies {outside} it."
        elif found.side and found.p_reached < 0.5:
            message += f" It probably stays {'above' if found.side > 0 else 'below'} the value."
        if low == high:
            message = f"Too little of {quote(column)} was tested here to give a curve."
        elif self.relative and value > 1:
            message += " With `relative`, the value is a share: 0.5 for 50%."
        elif not self.relative and (
            reason := reader.why_impossible(reader.shown(reader.schema.target.column, value))
        ):
            message += f" {reason}"
        yield Notice("not_reached", message, column=column, min=low, max=high)


class _Curve:
    """One line's draws, over the range to search."""

    def __init__(self, solver: Solver, line: Line) -> None:
        self._solver, self._lines, self._line, tested = solver, solver.lines, line, line.tested
        low, high = np.where(np.isnan(solver.bounds), tested[[0, -1]], solver.bounds).tolist()
        if low >= high and np.isnan(solver.bounds).sum() == 1:
            message = "That end of `bounds` is past the other end of the range tested. Give both."
            raise refusal("bounds", message, self._lines.column)
        self.range = low, high

    @cached_property
    def warnings(self) -> list[Notice]:
        (low, high), tested, column = self.range, self._line.tested, self._lines.column
        if tested[0] <= low and high <= tested[-1]:
            return []
        first, last = (self._lines.reader.shown(column, end) for end in tested[[0, -1]])
        message = (
            f"{quote(column)} was only tested from {first} to {last}. A figure beyond that rests "
            "on the curve keeping its shape, so treat it with care."
        )
        return [Notice("extrapolation", message, column=column, min=first, max=last)]

    @property
    def trend(self) -> float:
        """1 if the curve rises over the range, and −1 if it falls."""
        return float(np.sign(np.mean(self._drawn[1][:, -1] - self._drawn[1][:, 0])))

    def crossing(self, value: float) -> Crossing:
        if np.isnan(value) or self.range[0] == self.range[1] or len(self._line.tested) < 2:
            return Crossing(np.full(3, np.inf), 0.0, 0.0, 0.0)
        grid, curves, start, floor = self._drawn
        if self._solver.relative:
            self._refuse_a_start_near_zero(curves - floor, start - floor, value)
        level = floor + value * (start - floor) if self._solver.relative else value
        dosed_from = max(first_dose(self._line.tested), grid[0])
        return first_crossing(grid, curves - level, self._solver.levels, min(dosed_from, grid[-1]))

    @cached_property
    def _drawn(self) -> tuple[Array, Array, Array, Array | float]:
        """The grid, the curves on it, and the two responses that a share lies between."""
        solver, lines, line, (low, high) = self._solver, self._lines, self._line, self.range
        inside = line.tested[(line.tested > low) & (line.tested < high)]
        grid, ends = grid_over(np.append(inside, self.range)), []
        if solver.relative:
            dose = lines.reader.schema.dose
            from_none = lines.dosing and dose and dose.is_series
            start = lines.no_dose(line) if from_none else line.tested[0]
            ends = [lines.along(line, np.array([start])), *lines.blank(line)]
        drawn = lines.draws([lines.along(line, grid), *ends], solver.seed, solver.include_noise)
        curves, start, floor = np.hsplit(drawn, [len(grid), len(grid) + 1])
        if solver.include_noise:  # one reading errs one way, wherever it is from: quantile curves
            curves.sort(axis=0)
        return grid, curves, start, floor if floor.size else 0.0

    def _refuse_a_start_near_zero(self, curves: Array, start: Array, value: float) -> None:
        height, size = np.abs(curves.mean(axis=0)).max(), abs(float(start.mean()))
        if size < NEAR_ZERO * height and (value <= 1 or size < SURELY_NOT_ZERO * start.std()):
            where = "".join(f" for {name} {own}" for name, own in self._line.row.items())
            message = (
                f"The curve{where[:200]} starts near 0, so a share of its start means little. "
                "Leave out `relative` to ask for the response itself, or use /potency for an EC50."
            )
            raise InputError.of("invalid_field", message, field="relative")
