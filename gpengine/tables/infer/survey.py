"""Decides what the columns of a training table are, and which of its rows are used."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import listing, quote
from gpengine.tables.dataset import FEWEST_ROWS
from gpengine.tables.infer.declarations import ROLE_FIELDS, Declarations
from gpengine.tables.infer.features import blank_cells
from gpengine.tables.infer.kinds import infer_target
from gpengine.tables.infer.measurements import Measurements
from gpengine.tables.infer.roles import Verdict, infer_role
from gpengine.tables.infer.selection import Selection
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Target
from gpengine.tables.values.column import Column

DECLARED = {role: Verdict(role, f"Named in `{field}`.") for field, role in ROLE_FIELDS.items()}
TO_USE = "name it in `numeric`, `categorical` or `groups`."


@dataclass(frozen=True)
class Survey:
    selection: Selection
    target: Target | None
    verdicts: dict[Column, Verdict]
    kind_warnings: list[Notice]
    """Warnings about the target's kind."""
    problems: list[Notice]

    def blanks(self) -> dict[str, NDArray[np.bool_]]:
        found = {c.name: blank_cells(c, role) for c, (role, _) in self.verdicts.items() if role}
        if (
            self.target is not None
            and (trials := self.target.trials or "") in self.selection.table.columns
        ):
            found[trials] = blank_cells(Column(self.selection.table, trials), "numeric")
        return found


def survey(
    selection: Selection, options: TableOptions, declared: Declarations, limits: Limits
) -> Survey:
    if declared.results is not None:
        selection = selection.with_target(declared.results)
    found = _survey(selection, options, declared, limits)
    # Dropped rows have no say in kinds and roles, so the rest are judged afresh.
    while options.missing == "drop":
        fewer = found.selection.without_blanks(found.blanks())
        if fewer is found.selection:
            break
        if len(fewer.rows) < FEWEST_ROWS:
            verdicts = {Column(fewer.table, c.name): each for c, each in found.verdicts.items()}
            return replace(found, selection=fewer, verdicts=verdicts)
        found = _survey(fewer, options, declared, limits)
    return found


def _survey(
    selection: Selection, options: TableOptions, declared: Declarations, limits: Limits
) -> Survey:
    table, target, kind_warnings, problems = selection.table, None, list[Notice](), list[Notice]()
    if not table.n_rows:
        return Survey(selection, None, {}, [], [])
    if declared.results is not None:
        try:
            each = Measurements(table, declared.results)
            target, kind_warnings = infer_target(each, options, declared)
        except InputError as error:
            problems += error.errors
    taken = (declared.target, declared.id_column, target and target.trials)
    verdicts = {}
    for name in table.columns:
        if name not in taken and not declared.excludes(name):
            column, given = Column(table, name), declared.roles.get(name)
            wanted = declared.claims(name)
            verdicts[column] = (
                DECLARED[given] if given else infer_role(column, wanted, limits.max_levels)
            )
    if declared.target is not None and not any(role for role, _ in verdicts.values()):
        problems.append(_no_features(declared.target, verdicts))
    return Survey(selection, target, verdicts, kind_warnings, problems)


def _no_features(target: str, verdicts: dict[Column, Verdict]) -> Notice:
    message = f"No column is left to forecast {quote(target)} from. "
    if left_out := [f"{quote(column.name)} ({why})" for column, (_, why) in verdicts.items()]:
        message += f"Left out: {listing(left_out)}. To use one, {TO_USE}"
    else:
        message += "The model needs at least one more, such as a dose, a time or a lab."
    return Notice("no_features", message)
