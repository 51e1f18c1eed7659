"""Rows that were pasted or sent twice, and that would pass for perfect replicates."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.addition import Addition
from gpengine.tables.ambiguities.draft import Draft
from gpengine.tables.ambiguities.evidence import Array, Variable
from gpengine.tables.ambiguities.findings import Finding, taken
from gpengine.tables.dataset import Dataset
from gpengine.tables.infer.targets import UPPER_BOUNDS
from gpengine.tables.values.labels import read_id, read_label

COINCIDENCE = {"batch": 0.05, "rows": 1e-3, "counts": 1e-6}
"""Rows are taken for repeats if a match is less likely than this: of a whole batch, of some of its
rows, or of counts."""
LARGEST_COUNT = 200
FEWEST_PASTED = 4
"""Distinct results."""
CONDITION_DIGITS, RESULT_DIGITS = 9, 6
TOPS = UPPER_BOUNDS | {"binary": 1.0}


def pasted_twice(draft: Draft) -> Iterator[Finding]:
    """Leave out a stretch of rows that repeats an earlier one in every cell, in order."""
    used, results = draft.used, draft.results
    # Whole numbers are often equal by chance, so it takes more of them.
    fewest = FEWEST_PASTED * (2 if results.is_whole else 1)
    if draft.declared.id_column is not None or len(results.distinct) < fewest:
        return
    columns, y = list(used.table.columns.values()), results.values.tolist()
    first: dict[tuple[float, ...], int] = {}
    where, row = np.zeros(len(y), np.bool_), 0
    while row <= len(y) - fewest:
        gap, end = row - first.setdefault(tuple(y[row : row + fewest]), row), row
        while gap and end < len(y) and all(_same(own[end], own[end - gap]) for own in columns):
            end += 1
        where[row:end] = len(set(y[row:end])) >= fewest
        row = max(end, row + 1)
    if (where := where & draft.open_rows(used)).any():
        yield _left_out(draft, where, "they repeat earlier rows in every cell")


def _same(a: object, b: object) -> bool:
    return read_label(a) == read_label(b)


def _left_out(draft: Draft, where: NDArray[np.bool_], why: str) -> Finding:
    rows = draft.used.rows[where]
    notice = draft.used.notice(
        "duplicate_rows", f"Left out, because {why}: {draft.listed.named(rows)}.", where
    )
    again = Choice("They are new results", {"include_rows": rows.tolist()})
    return taken(notice, {"exclude_rows": rows.tolist()}, again)


def repeated_rows(draft: Addition) -> Iterator[Finding]:
    """Leave out rows that the model holds already. With ids, they replace their earlier selves."""
    held = draft.held
    if held.ids is not None or draft.target is None:
        return
    if (held.trials is None) != (draft.trials is None):
        return
    of_row, each = draft.measurements.of_row, draft.measurements.numbers
    trials, times = (
        None if a is None else a[of_row]
        for a in (draft.trials.values if draft.trials else None, draft.times)
    )
    top = TOPS.get(held.schema.target.kind)
    y = (
        np.clip(draft.measured, 0, top)
        if draft.options.out_of_range == "clip" and top
        else draft.measured
    )
    where = held_already(held, draft.x[of_row], y, trials, each.sides, times)
    rows = draft.open_rows(draft.used) & (np.bincount(of_row, ~where, len(draft.used.rows)) == 0)
    if rows.any():
        yield _left_out(draft, rows, "the model holds them already")


def held_already(
    held: Dataset,
    x: Array,
    y: Array,
    trials: Array | None,
    sides: Array | None,
    times: Array | None,
    to_score: bool = False,
) -> NDArray[np.bool_]:
    """Which results equal one of a dataset's at the same conditions, too often for chance.

    A new result must not be lost, and an old one must not be scored, so `to_score` asks for less.
    """
    old_x = held.x if held.blanks is None else np.where(held.blanks, np.nan, held.x)
    for old, new in ((held.times, times), (held.trials, trials)):
        if old is not None and new is not None and not np.isnan(new).all():
            old_x, x = np.c_[old_x, old], np.c_[x, new]
    results = defaultdict(list)
    for condition, result in zip(
        _keys(old_x), _rounded(held.y, RESULT_DIGITS).tolist(), strict=True
    ):
        results[condition].append(result)
    unmatched = {condition: Counter(own) for condition, own in results.items()}
    where, chances = np.zeros(len(x), np.bool_), []
    step, sd = Variable(held.y).step, _replicate_sd(held.y, list(results.values()))
    top, new_y = TOPS.get(held.schema.target.kind), _rounded(y, RESULT_DIGITS).tolist()
    for k, (condition, result) in enumerate(zip(_keys(x), new_y, strict=True)):
        if (own := results.get(condition)) is None:
            continue
        where[k], open_values = unmatched[condition][result] > 0, len(+unmatched[condition])
        if where[k]:
            unmatched[condition][result] -= 1
        if held.trials is not None:
            top, mean = condition[-1], sum(own) / len(own)
            sd = (mean * (1 - mean / top)) ** 0.5
        # Two normal readings fall in one step with the chance step / (2 √π sd). Bounds hold more.
        chance = 0.28 * open_values * max(step, 1e-5 * abs(result)) / sd if sd else float(step > 0)
        is_tied = result in (0, top) or (sides is not None and sides[k])
        chances.append(1.0 if where[k] and is_tied else min(1.0, chance))
    if to_score and where.sum() == len(chances):
        return where
    are_small = step == 1 and np.median(held.y) <= LARGEST_COUNT
    counts = held.trials is not None or (are_small and held.schema.target.kind != "percent")
    level = COINCIDENCE["counts" if counts else "batch" if where.all() else "rows"]
    level = COINCIDENCE["batch"] if to_score else level
    return where & bool(where.any() and _chance_of(int(where.sum()), np.array(chances)) < level)


def retracted_rows(draft: Addition) -> Iterator[Finding]:
    """Leave out results that were taken back, which the next overlapping export sends again."""
    name, listed = draft.held.schema.id_column, draft.listed
    if name is None or name not in listed.table.columns or not draft.held.retracted:
        return
    where = np.array([read_id(cell) in draft.held.retracted for cell in listed.table.columns[name]])
    if where.any():
        rows, ids = listed.rows[where], np.array(listed.table.columns[name], object)[where]
        message = f"Left out, because they were retracted: {draft.listed.named(rows)}."
        back = Choice("Restore them", {"restore": list(map(read_id, ids))})
        notice = listed.notice("rows_retracted", message, where, name)
        yield taken(notice, {"exclude_rows": rows.tolist()}, back)


def _keys(values: Array) -> Iterator[tuple[float, ...]]:
    return map(tuple, _rounded(values, CONDITION_DIGITS).tolist())


def _rounded(values: Array, digits: int) -> Array:
    """To these significant digits, which survive a trip through a spreadsheet or a database."""
    distinct, places = np.unique(np.nan_to_num(values, nan=1e300), return_inverse=True)
    rounded = np.array([float(f"{value:.{digits}g}") for value in distinct.tolist()])
    return rounded[places].reshape(values.shape)


def _replicate_sd(y: Array, replicates: list[list[float]]) -> float:
    """The sd among replicates or, if there are none, a tenth of the target's."""
    variances = [np.var(own, ddof=1) for own in replicates[:1_000] if len(own) > 1]
    return float(np.sqrt(np.mean(variances)) if len(variances) > 2 else 0.1 * y.std())


def _chance_of(matches: int, chances: Array) -> float:
    """Chernoff's bound on this many matches or more, where each row has its own chance."""
    tilts = np.linspace(0, 40, 81)[:, None]
    logs = np.log1p(chances * np.expm1(tilts)).sum(axis=1) - tilts[:, 0] * matches
    return float(np.exp(logs.min()))
