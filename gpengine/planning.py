"""Everything about a fit that can be checked quickly, for a new table or for added rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gpengine.capacity import check_request
from gpengine.diagnostics.leaks import possible_leaks
from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.options import FitOptions
from gpengine.selection.conflicts import refuse_conflicts
from gpengine.selection.dose_response import needs_no_rival
from gpengine.selection.space import Space
from gpengine.tables import Dataset, Inspection, ReadingOptions, Revision, Sought, Table, read_table
from gpengine.tables.infer.doses import with_dose
from gpengine.tables.infer.levels import with_levels
from gpengine.tables.options import with_answers
from gpengine.tables.several import appended_each, distinct_notices, inspect_each

Spaces = tuple[Space, ...]
"""One for each target."""


def read_first(table: Any, options: FitOptions, limits: Limits) -> Table:
    return read_table(table, limits, Sought.of(first := options.of_each_target()[0], first))


def first_spaces(table: Any, options: FitOptions, limits: Limits) -> Spaces:
    """Read a new table, and check the request against it."""
    found = inspect_each(read_first(table, options, limits), options.of_each_target(), limits)
    return inspected_spaces(found, options, limits)


def inspected_spaces(found: Sequence[Inspection], options: FitOptions, limits: Limits) -> Spaces:
    if errors := [own.error for own in found if own.error]:
        problems = distinct_notices(error.errors for error in errors)
        total = max(len(problems), *(error.total for error in errors))
        raise type(errors[0])(problems, total, (row for error in errors for row in error.rows))
    each = zip(filter(None, (own.dataset for own in found)), options.of_each_target(), strict=True)
    return _checked([Space(_with_stated_prior(*pair), pair[1]) for pair in each], limits)


def _with_stated_prior(dataset: Dataset, options: FitOptions) -> Dataset:
    target = dataset.schema.target
    if (options.kind, target.kind) != ("auto", "amount") or not Space(
        dataset, options
    ).states_prior:
        return dataset
    reason = "The request states a Gaussian prior, which has no bound."
    target = target.model_copy(update={"kind": "real", "reason": reason})
    return replace(dataset, schema=dataset.schema.model_copy(update={"target": target}))


def _checked(spaces: Sequence[Space], limits: Limits) -> Spaces:
    """The spaces with their levels and their dose, once their sizes and fields pass."""
    levels: dict[str, list[str]] = {}
    for feature in (feature for space in spaces for feature in space.dataset.schema.features):
        levels.setdefault(feature.column, []).extend(feature.levels or ())
    checked = []
    for space in spaces:
        options, dataset = space.options, with_levels(space.dataset, space.options, levels, limits)
        dataset = with_dose(dataset, options, "mean" if options.mean == "hill" else None)
        if not needs_no_rival(space := replace(space, dataset=dataset)):
            check_request(space.data, options, limits)
        refuse_conflicts(space)
        if leaks := possible_leaks(space.plain, dataset.schema.target.column):
            space = replace(space, dataset=replace(dataset, warnings=(*dataset.warnings, *leaks)))
        checked.append(space)
    return tuple(checked)


def read_added(parent: Space, table: Any, given: ReadingOptions, limits: Limits) -> Table:
    sought = Sought.of(given, parent.options, parent.dataset.schema.row_columns)
    return read_table([] if table is None else table, limits, sought)


def extended_spaces(parents: Spaces, table: Any, given: Revision, limits: Limits) -> Spaces:
    """Add a table's rows to a parent's, and check the result."""
    held, each = [own.dataset for own in parents], [own.options for own in parents]
    grown = appended_each(held, read_added(parents[0], table, given, limits), each, given, limits)
    pairs = zip(grown, parents, strict=True)
    try:
        spaces = _checked(
            [Space(d, with_answers(p.options, given), p.start) for d, p in pairs], limits
        )
    except InputError as error:  # these count the merged table's rows, which the user hasn't seen
        unplaced = (replace(e, row=None, line=None) for e in error.errors)
        raise type(error)(unplaced, error.total) from None
    if not changes_nothing(parents, spaces):
        return spaces
    same = Notice("nothing_changed", "The batch changes nothing, so it makes no new version.")
    first = replace(spaces[0].dataset, warnings=(same, *spaces[0].dataset.warnings))
    return (replace(spaces[0], dataset=first), *spaces[1:])


def changes_nothing(parents: Spaces, grown: Spaces) -> bool:
    return all(new.dataset.is_same_as(old.dataset) for old, new in zip(parents, grown, strict=True))
