"""From a table as it was given to the dataset that a model is fitted to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities import FIRST_TABLE, SHAPES, Draft, settle
from gpengine.tables.ambiguities.unused_columns import ignored_warning
from gpengine.tables.dataset import FEWEST_ROWS, Dataset
from gpengine.tables.infer.column_units import unit_fields, unit_for_labels
from gpengine.tables.infer.declarations import Declarations
from gpengine.tables.infer.features import (
    feature_warnings,
    imputed_warning,
    read_times,
    read_values,
    summarise,
)
from gpengine.tables.infer.inspection import Inspection, as_error
from gpengine.tables.infer.measurements import Measurements
from gpengine.tables.infer.results import Results, flag_too_few_measured, read_results
from gpengine.tables.infer.row_ids import read_ids, with_ids
from gpengine.tables.infer.selection import Selection, unknown_rows
from gpengine.tables.infer.survey import Survey
from gpengine.tables.infer.targets import constant_target
from gpengine.tables.infer.untried import read_untried
from gpengine.tables.options import TableOptions
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.table import Table, check_size
from gpengine.tables.values.column import Column

IF_LABELS = " If the column holds labels, name it in `categorical` or `groups`."


def prepare(table: Table, options: TableOptions, limits: Limits) -> Dataset:
    """Type every column, inferring what `options` leaves unsaid. One error lists all problems."""
    found = inspect(table, options, limits)
    if found.dataset is None:
        raise found.error or InputError([])
    return found.dataset


def inspect(table: Table, options: TableOptions, limits: Limits) -> Inspection:
    """As `prepare`, but it reports the problems. It raises only for a table past a size limit."""
    check_size(table.n_rows, len(table.columns), limits)
    if not table.n_rows:
        error = InputError([_too_few_rows(0, [])])
        return Inspection(tuple(table.columns), 0, error=error)
    try:
        draft = Draft(table, options, options, limits)
        settled = settle(draft, SHAPES)  # which may be what gives the table its target
        if settled.draft.target is not None:
            settled = settle(settled.draft, FIRST_TABLE, settled.findings)
    except InputError as clash:  # `rename` gives two columns one name
        return Inspection(tuple(table.columns), table.n_rows, error=clash)
    draft, options = settled.draft, settled.draft.options
    declared, found, selection = draft.declared, draft.survey, draft.used
    faults = [*declared.problems, *unknown_rows(options, table), *selection.misshapen]
    faults += settled.questions
    report = Inspection(tuple(draft.table.columns), len(draft.measurements.of_row), found.target)
    report.used = selection.rows
    report.warnings += [*selection.warnings, *settled.warnings, *found.kind_warnings]
    if len(selection.rows) < FEWEST_ROWS:
        report.features += [
            {"column": column.name, "role": role, "reason": reason}
            for column, (role, reason) in found.verdicts.items()
            if role
        ]
        report.error = InputError(
            faults
            if selection.misshapen or settled.questions
            else [*faults, _too_few_rows(len(selection.rows), report.warnings)]
        )
        return report

    problems = Problems(selection.table, selection.rows)
    for fault in (*faults, *found.problems):
        problems.add(fault)
    results = None
    if report.target is not None and declared.results is not None:
        each = draft.measurements
        check_size(len(each.of_row), 0, limits)
        report.target, results = _read_target(report.target, each, selection, options, problems)
        report.warnings += results.warnings
    features, columns = _read_features(report, found, options, declared, limits, problems)
    time, times = _read_times(selection, declared, limits, problems)
    ids = None if declared.id_column is None else read_ids(selection, declared.id_column, problems)

    # Without the target, what is wrong with the other columns may be beside the point.
    report.error = InputError(faults) if declared.target is None else as_error(problems)
    report.warnings = with_ids(report.warnings, draft.table, declared.id_column)
    if report.error is not None:
        errors = with_ids(report.error.errors, draft.table, declared.id_column)
        report.error = type(report.error)(errors, report.error.total, report.error.rows)
    if report.error is None and report.target and results and declared.results:
        schema = Schema(
            target=report.target, features=features, id_column=declared.id_column, time=time
        )
        of_row, lines = results.of_row, selection.table.lines
        x, blanks = fill_blanks(features, [column[of_row] for column in columns])
        report.dataset = Dataset(
            schema,
            x,
            results.y,
            results.trials,
            selection.rows[of_row],
            tuple(report.warnings),
            ids and tuple(ids[k] for k in of_row.tolist()),
            blanks,
            None if lines is None else np.array(lines, np.int64)[of_row],
            results.sides,
            results.errors,
            read_untried(draft.listed.table, declared.results.measured, schema, {}, limits),
            None if times is None else times[of_row],
            sources=(options.source or "",),
        )
    return report


def fill_blanks(
    features: Sequence[Feature], columns: Sequence[NDArray[np.float64]]
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
    """A dataset's `x` and `blanks`, from columns that are NaN where they are blank."""
    x = np.column_stack(columns)
    blanks = np.isnan(x)
    if not blanks.any():
        return x, None
    return np.where(blanks, np.array([f.fill for f in features], np.float64), x), blanks


def _read_target(
    target: Target,
    each: Measurements,
    selection: Selection,
    options: TableOptions,
    problems: Problems,
) -> tuple[Target, Results]:
    """The target with its unit, and its results."""
    problems = each.located(problems)
    results = read_results(target, each, selection, options.out_of_range == "clip", problems)
    unit = each.table.forms[target.column].unit or each.numbers.unit
    results.warnings.extend(constant_target(target, results.y, results.trials))
    flag_too_few_measured(target, results.sides, problems)
    return target.model_copy(update=unit_fields(target.column, unit, results.y, problems)), results


def _read_times(
    selection: Selection, declared: Declarations, limits: Limits, problems: Problems
) -> tuple[Feature | None, NDArray[np.float64] | None]:
    if (name := declared.time) is None:
        return None, None
    column = Column(selection.table, name)
    values = read_times(column, problems)
    given = {"column": name, "role": "numeric", "reason": "Named in `time`."}
    given |= _scale_fields(column, declared, values.x, problems)
    return summarise(given, values, False, limits, problems), values.x


def _scale_fields(
    column: Column, declared: Declarations, x: NDArray[np.float64], problems: Problems
) -> dict[str, Any]:
    """Whether a numeric column holds dates, or else its unit."""
    unit, dates = declared.units.get(column.name, column.numbers.unit), column.numbers.dates
    return {"dates": dates} if dates else unit_fields(column.name, unit, x, problems)


def _read_features(
    report: Inspection,
    found: Survey,
    options: TableOptions,
    declared: Declarations,
    limits: Limits,
    problems: Problems,
) -> tuple[tuple[Feature, ...], list[NDArray[np.float64]]]:
    features, columns, impute = [], [], options.missing == "impute"
    for column, (role, reason) in found.verdicts.items():
        name = column.name
        if role is None:
            report.warnings.append(ignored_warning(column, reason))
            continue
        values = read_values(column, role, problems, allow_blanks=impute, advice=IF_LABELS)
        given = {"column": name, "role": role, "reason": reason}
        if role == "numeric":
            given |= _scale_fields(column, declared, values.x, problems)
        elif name in declared.units:
            problems.add(unit_for_labels(name))
        feature = summarise(given, values, impute, limits, problems)
        if feature is None:
            report.features.append(given)
            continue
        features.append(feature)
        columns.append(values.x)
        report.features.append(feature.describe())
        report.warnings += feature_warnings(feature, column, inferred=name not in declared.roles)
        report.warnings += imputed_warning(feature, np.isnan(values.x), found.selection)
    return tuple(features), columns


def _too_few_rows(count: int, warnings: Sequence[Notice]) -> Notice:
    causes = [
        each for each in warnings if each.code.startswith("rows_") or each.code == "summary_row"
    ]
    message = (
        f"At least {FEWEST_ROWS} rows are needed to fit a model, and the table has "
        f"{count}{' left' if causes else ''}."
    )
    message = " ".join([message, *(cause.message for cause in causes)])
    choices = tuple(choice for cause in causes for choice in cause.choices)
    return Notice("too_few_rows", message, min=FEWEST_ROWS, choices=choices)
