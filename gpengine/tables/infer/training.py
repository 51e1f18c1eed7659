"""From a table as it was given to the dataset that a model is fitted to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities import FIRST_TABLE, Draft, settle
from gpengine.tables.ambiguities.unused_columns import ignored_warning
from gpengine.tables.dataset import FEWEST_ROWS, Dataset
from gpengine.tables.infer.column_units import unit_fields, unit_for_labels
from gpengine.tables.infer.declarations import Declarations
from gpengine.tables.infer.features import (
    feature_warnings,
    imputed_warning,
    read_values,
    summarise,
)
from gpengine.tables.infer.inspection import Inspection, as_error
from gpengine.tables.infer.row_ids import read_ids, with_ids
from gpengine.tables.infer.selection import Selection, unknown_rows
from gpengine.tables.infer.survey import Survey
from gpengine.tables.infer.targets import constant_target, read_target, target_values, trial_values
from gpengine.tables.options import TableOptions
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Schema
from gpengine.tables.table import Table, check_size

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
        settled = settle(draft, () if draft.target is None else FIRST_TABLE)
    except InputError as clash:  # `rename` gives two columns one name
        return Inspection(tuple(table.columns), table.n_rows, error=clash)
    draft, options = settled.draft, settled.draft.options
    declared, found, selection = draft.declared, draft.survey, draft.used
    faults = [*declared.problems, *unknown_rows(options, table), *selection.misshapen]
    faults += settled.questions
    report = Inspection(tuple(draft.table.columns), len(selection.rows), found.target)
    report.warnings += [*selection.warnings, *settled.warnings, *found.kind_warnings]
    if report.n_rows < FEWEST_ROWS:
        report.features += [
            {"column": column.name, "role": role, "reason": reason}
            for column, (role, reason) in found.verdicts.items()
            if role
        ]
        report.error = InputError(
            faults
            if selection.misshapen or settled.questions
            else [*faults, _too_few_rows(report.n_rows, report.warnings)]
        )
        return report

    problems = Problems(selection.table, selection.rows)
    for fault in (*faults, *found.problems):
        problems.add(fault)
    y, trials = _read_target(report, selection, options, declared, problems)
    features, columns = _read_features(report, found, options, declared, limits, problems)
    ids = None if declared.id_column is None else read_ids(selection, declared.id_column, problems)

    # Without the target, what is wrong with the other columns may be beside the point.
    report.error = InputError(faults) if declared.target is None else as_error(problems)
    report.warnings = with_ids(report.warnings, draft.table, declared.id_column)
    if report.error is not None:
        errors = with_ids(report.error.errors, draft.table, declared.id_column)
        report.error = type(report.error)(errors, report.error.total)
    if report.error is None and report.target is not None:
        schema = Schema(target=report.target, features=features, id_column=declared.id_column)
        x, blanks = fill_blanks(features, columns)
        lines = None if table.lines is None else np.array(selection.table.lines, np.int64)
        report.dataset = Dataset(
            schema, x, y, trials, selection.rows, tuple(report.warnings), ids, blanks, lines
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
    report: Inspection,
    selection: Selection,
    options: TableOptions,
    declared: Declarations,
    problems: Problems,
) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
    if (target := report.target) is None:
        return np.empty(0), None
    numbers = read_target(selection.table, target.column)
    clip = options.out_of_range == "clip"
    y, clipped = target_values(target, numbers, selection.rows, clip, problems)
    trials = trial_values(selection.table, target, y, problems)
    unit = unit_fields(target.column, declared.units.get(target.column), y, problems)
    report.target = target.model_copy(update=unit)
    report.warnings += [*clipped, *constant_target(target, y, trials)]
    return y, trials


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
            given |= unit_fields(name, declared.units.get(name), values.x, problems)
        elif name in declared.units:
            problems.add(unit_for_labels(name))
        feature = summarise(given, values, impute, limits, problems)
        if feature is None:
            report.features.append(given)
            continue
        features.append(feature)
        columns.append(values.x)
        report.features.append(feature.model_dump(mode="json", exclude_none=True))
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
