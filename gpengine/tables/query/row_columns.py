"""Encodes one feature's column of the rows to predict."""

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import listing, quote, shorten, suggestion
from gpengine.tables.infer.column_units import flag_too_cold, in_own_unit
from gpengine.tables.infer.declarations import misplaced_header
from gpengine.tables.problems import Problems
from gpengine.tables.query.row_units import Conversion
from gpengine.tables.schema import Feature
from gpengine.tables.table import Table
from gpengine.tables.values.forms import form_of
from gpengine.tables.values.labels import BLANK, LevelIndex, read_label, read_labels
from gpengine.tables.values.measurements import read_measurements
from gpengine.tables.values.numerals import Status

AVERAGED = -1.0
MOST_SUGGESTIONS = 10


def _advice_for_blank(feature: Feature) -> str:
    if feature.role == "group":
        return "Give one, or name the column in `average_over` to forecast for no particular one."
    return "The model needs one in every row."


def flag_absent_column(
    table: Table, feature: Feature, unused: list[str], problems: Problems
) -> None:
    column, advice = feature.column, _advice_for_blank(feature)
    if hint := misplaced_header(column, table):
        advice = hint.lstrip()
    elif suggestion(column, unused):
        advice += f" Check the spelling: the unused columns are {listing(unused)}."
    if table.from_rows:
        problems.flag_blanks(np.ones(table.n_rows, np.bool_), column, advice)
    else:
        message = f"The table has no column {quote(column)}, so no value for it. {advice}"
        problems.add(Notice("missing_column", message, column=column))


def encode_numbers(
    table: Table, feature: Feature, positive: bool, problems: Problems, convert: Conversion | None
) -> NDArray[np.float64]:
    column = feature.column
    form = form_of(feature, convert.given if convert else None)
    numbers = read_measurements(table.columns[column], table.decimal_comma, column, form)
    problems.flag_non_numbers(column, numbers)
    problems.flag_mixed_percents(column, numbers)
    if convert:
        numbers.values[:] = convert(numbers.values)
    elif numbers.unit and not feature.unit:
        numbers.values[:] = in_own_unit(feature, numbers.unit, numbers.values, problems)
    if positive:
        zero = "absolute zero" if feature.zero else "0"
        problems.flag(
            numbers.values <= (feature.zero or 0),
            "not_positive",
            column,
            lambda cell: (
                f"The model takes the log of {quote(column)}, so it must be above {zero}, not "
                f"{quote(cell)}. To allow this, fit again with its input transform set to `auto`."
            ),
        )
    else:
        flag_too_cold(column, numbers.values, feature.zero, problems)
    blank = numbers.status == Status.BLANK.value
    if feature.constant:
        numbers.values[blank] = feature.min
    elif feature.imputed is None and not feature.describes:
        problems.flag_blanks(blank, column, _advice_for_blank(feature))
    return numbers.values


def encode_times(
    table: Table, time: Feature, problems: Problems, convert: Conversion | None
) -> NDArray[np.float64]:
    column, given = time.column, convert.given if convert else None
    numbers = read_measurements(
        table.columns[column], table.decimal_comma, column, form_of(time, given)
    )
    problems.flag_non_numbers(column, numbers)
    return (
        convert(numbers.values)
        if convert
        else in_own_unit(time, numbers.unit, numbers.values, problems)
    )


def untried_warnings(
    table: Table, feature: Feature, codes: NDArray[np.float64], untried: NDArray[np.intp]
) -> list[tuple[int, Notice]]:
    found, column = [], feature.column
    for row in np.flatnonzero(np.isin(codes, untried)).tolist():
        level = (feature.levels or ())[int(codes[row])]
        message = f"{shorten(column)} {quote(level)} is untried, so this rests on the other levels."
        found.append(
            (
                row,
                Notice(
                    "untried_level", message, row + 1, table.line_of(row, column), column, level
                ),
            )
        )
    return found


def far_time_warnings(
    table: Table, time: Feature, times: NDArray[np.float64]
) -> list[tuple[int, Notice]]:
    """For rows that lie further from the table's times than those span."""
    first, last = time.min or 0.0, time.max or 0.0
    message = (
        f"{quote(time.column)} is far from the training table's {time.worded(first)} to "
        f"{time.worded(last)}, so treat this forecast with care."
    )
    far = np.flatnonzero(np.maximum(first - times, times - last) > (last - first or np.inf))
    return [
        (k, Notice("extrapolation", message, k + 1, table.line_of(k, None), time.column))
        for k in far.tolist()
    ]


def encode_labels(
    table: Table,
    feature: Feature,
    index: LevelIndex,
    problems: Problems,
    *,
    allow_new: bool,
) -> NDArray[np.float64]:
    """Known labels get their level's code, and unseen ones the codes that follow.

    A blank is NaN, unless the column has only one level.
    """
    column, n_levels = feature.column, len(index.exact)
    labels = read_labels(table.columns[column], table.decimal_comma, index.case_sensitive)
    problems.flag_non_labels(column, labels)
    known = [index.find(label) for label in labels.levels]
    # Two spare places at the end take the negative codes of blank and invalid cells.
    codes = np.array([*known, AVERAGED, AVERAGED], np.float64)
    unseen = np.isnan(codes)
    if unseen.any():
        in_order = np.array(list(dict.fromkeys(labels.codes[unseen[labels.codes]].tolist())))
        codes[in_order] = n_levels + np.arange(len(in_order))
    values = codes[labels.codes]
    if not allow_new:
        problems.flag(values >= n_levels, "unknown_label", column, _UnknownLabel(feature))
    values[labels.codes == BLANK] = 0 if feature.constant else np.nan
    return values


def flag_blank_labels(feature: Feature, where: NDArray[np.bool_], problems: Problems) -> None:
    problems.flag_blanks(where, feature.column, _advice_for_blank(feature))


def impute(table: Table, feature: Feature, values: NDArray[np.float64]) -> list[tuple[int, Notice]]:
    """Fills the blanks that the encoding left, with what they were given in training."""
    fill, column = feature.describe()["imputed"], feature.column
    rows = np.flatnonzero(np.isnan(values))
    values[rows] = feature.fill
    message = (
        f"{quote(column)} has no value, and a typical one is {quote(fill)}. "
        "Give it for a surer forecast."
    )
    lines = [None if table.lines is None else table.lines[row] for row in rows.tolist()]
    return [
        (row, Notice("value_imputed", message, row + 1, line, column, fill))
        for row, line in zip(rows.tolist(), lines, strict=True)
    ]


class _UnknownLabel:
    """Words the message. Finding the nearest label is slow, so only the first few get one."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._hints: dict[str, str] = {}

    def __call__(self, cell: object) -> str:
        levels, label = self._feature.levels or (), read_label(cell) or ""
        if label not in self._hints and len(self._hints) < MOST_SUGGESTIONS:
            self._hints[label] = suggestion(label, levels)
        way_on = " If it is a new one, pass allow_new_groups=true."
        return (
            f"Unknown {shorten(self._feature.column)} {quote(label)}.{self._hints.get(label, '')} "
            f"The model knows: {listing(levels)}.{way_on if self._feature.role == 'group' else ''}"
        )


def new_group_warnings(
    table: Table, feature: Feature, codes: NDArray[np.float64]
) -> list[tuple[int, Notice]]:
    column, cells = feature.column, table.columns[feature.column]
    described: dict[float, tuple[str, str]] = {}
    found = []
    rows = np.flatnonzero(codes >= len(feature.levels or ()))
    for row, code in zip(rows.tolist(), codes[rows].tolist(), strict=True):
        if code not in described:
            label = shorten(read_label(cells[row]) or "")
            where = " with this row's other groups" if label in (feature.levels or ()) else ""
            message = (
                f"{shorten(column)} '{label}' isn't in the training table{where}, so this is the "
                "wider forecast for a new one."
            )
            described[code] = message, label
        message, label = described[code]
        line = None if table.lines is None else table.lines[row]
        found.append((row, Notice("new_group", message, row + 1, line, column, label)))
    return found
