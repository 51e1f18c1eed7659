"""Added rows that the model holds already, and that would pass for perfect replicates."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from gpengine.errors import Choice
from gpengine.tables.ambiguities.addition import Addition
from gpengine.tables.ambiguities.evidence import Array, Variable
from gpengine.tables.ambiguities.findings import Finding, taken
from gpengine.tables.targets import UPPER_BOUNDS, row_listing

COINCIDENCE = {"batch": 0.05, "rows": 1e-3, "counts": 1e-6}
"""Rows are taken for repeats if a match is less likely than this: of a whole batch, of some of its
rows, or of counts."""
LARGEST_COUNT = 200
TOPS = UPPER_BOUNDS | {"binary": 1.0}


def repeated_rows(draft: Addition) -> Iterator[Finding]:
    """Rows that the model holds already. With ids, a row replaces its earlier self instead."""
    held = draft.held
    if held.ids is not None or (held.trials is not None and draft.trials is None):
        return
    old_x = held.x if held.blanks is None else np.where(held.blanks, np.nan, held.x)
    new_x = draft.x
    if held.trials is not None and draft.trials is not None:
        old_x, new_x = np.c_[old_x, held.trials], np.c_[new_x, draft.trials.values]
    results = defaultdict(list)
    for condition, result in zip(_keys(old_x), _rounded(held.y).tolist(), strict=True):
        results[condition].append(result)
    unmatched = {condition: Counter(own) for condition, own in results.items()}
    where, chances = np.zeros(len(new_x), np.bool_), []
    step, sd = Variable(held.y).step, _replicate_sd(held.y, list(results.values()))
    top = TOPS.get(held.schema.target.kind)
    for k, (condition, result) in enumerate(
        zip(_keys(new_x), _rounded(draft.y).tolist(), strict=True)
    ):
        if (own := results.get(condition)) is None:
            continue
        where[k] = unmatched[condition][result] > 0
        if where[k]:
            unmatched[condition][result] -= 1
        if held.trials is not None:
            top, mean = condition[-1], sum(own) / len(own)
            sd = (mean * (1 - mean / top)) ** 0.5
        # Two normal readings fall in one step with the chance step / (2 √π sd). Bounds hold more.
        chance = 0.28 * len(unmatched[condition]) * step / sd if sd else float(step > 0)
        chances.append(1.0 if where[k] and result in (0, top) else min(1.0, chance))
    counts = held.trials is not None or (step == 1 and np.median(held.y) <= LARGEST_COUNT)
    level = COINCIDENCE["counts" if counts else "batch" if where.all() else "rows"]
    where &= draft.open_rows(draft.used)
    if where.any() and _chance_of(int(where.sum()), np.array(chances)) < level:
        rows = draft.used.rows[where]
        message = f"Left out, because the model holds them already: {row_listing(rows)}."
        again = Choice("They are new results", {"include_rows": rows.tolist()})
        notice = draft.used.notice("duplicate_rows", message, where)
        yield taken(notice, {"exclude_rows": rows.tolist()}, again)


def _keys(values: Array) -> Iterator[tuple[float, ...]]:
    return map(tuple, _rounded(values).tolist())


def _rounded(values: Array) -> Array:
    """To twelve digits, so that a row is the same after a spreadsheet has saved it."""
    fraction, exponent = np.frexp(np.nan_to_num(values, nan=1e300))
    return np.ldexp(np.round(fraction * 2**40), exponent - 40)


def _replicate_sd(y: Array, replicates: list[list[float]]) -> float:
    """Without replicates, a tenth of the target's spread stands in."""
    variances = [np.var(own, ddof=1) for own in replicates[:1_000] if len(own) > 1]
    return float(np.sqrt(np.mean(variances)) if len(variances) > 2 else 0.1 * y.std())


def _chance_of(matches: int, chances: Array) -> float:
    """Chernoff's bound on this many matches or more, where each row has its own chance."""
    tilts = np.linspace(0, 40, 81)[:, None]
    logs = np.log1p(chances * np.expm1(tilts)).sum(axis=1) - tilts[:, 0] * matches
    return float(np.exp(logs.min()))
