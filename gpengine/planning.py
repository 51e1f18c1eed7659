"""Everything about a fit that can be checked quickly, for a new table or for added rows."""

from dataclasses import replace
from typing import Any

from gpengine.capacity import check_request
from gpengine.diagnostics.leaks import possible_leaks
from gpengine.errors import InputError, Notice
from gpengine.fitted import WarmStart
from gpengine.limits import Limits
from gpengine.options import FitOptions
from gpengine.selection.conflicts import refuse_conflicts
from gpengine.selection.space import Space
from gpengine.tables import (
    Dataset,
    ReadingOptions,
    Revision,
    Sought,
    Table,
    append,
    prepare,
    read_table,
)
from gpengine.tables.options import with_answers


def checked_space(
    dataset: Dataset, options: FitOptions, limits: Limits, start: WarmStart | None = None
) -> Space:
    """The space of a fit, once its size and fields pass, with warnings of possible leaks."""
    space = Space(dataset, options, start)
    check_request(space.data, options, limits)
    refuse_conflicts(space)
    if leaks := possible_leaks(space.data, dataset.schema.target.column):
        return replace(space, dataset=replace(dataset, warnings=(*dataset.warnings, *leaks)))
    return space


def first_space(table: Any, options: FitOptions, limits: Limits) -> Space:
    """Read a new table, and check the request against it."""
    dataset = prepare(read_table(table, limits, Sought.of(options, options)), options, limits)
    target = dataset.schema.target
    if (options.kind, target.kind) == ("auto", "amount") and Space(dataset, options).states_prior:
        reason = "The request states a Gaussian prior, which has no bound."
        target = target.model_copy(update={"kind": "real", "reason": reason})
        dataset = replace(dataset, schema=dataset.schema.model_copy(update={"target": target}))
    return checked_space(dataset, options, limits)


def read_added(parent: Space, table: Any, given: ReadingOptions, limits: Limits) -> Table:
    sought = Sought.of(given, parent.options, parent.dataset.schema.row_columns)
    return read_table([] if table is None else table, limits, sought)


def extended_space(parent: Space, table: Any, given: Revision, limits: Limits) -> Space:
    """Add a table's rows to a parent's, and check the result."""
    added = read_added(parent, table, given, limits)
    dataset = append(parent.dataset, added, parent.options, given, limits)
    if dataset.is_same_as(parent.dataset):
        same = Notice("nothing_changed", "The batch changes nothing, so it makes no new version.")
        dataset = replace(dataset, warnings=(same, *dataset.warnings))
    options = with_answers(parent.options, given)
    try:
        return checked_space(dataset, options, limits, parent.start)
    except InputError as error:  # these count the merged table's rows, which the user hasn't seen
        raise type(error)((replace(e, row=None) for e in error.errors), error.total) from None
