"""Columns that were measured or worked out after the run, so that no forecast can be given them.

A setting is chosen freely, and a result follows the settings. So whether the other inputs explain
a column tells which it is.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.tables import headers
from gpengine.tables.ambiguities.draft import Draft, leave_out
from gpengine.tables.ambiguities.evidence import Variable, correlation, effect_on, is_balanced
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.ambiguities.formulas import Fit, from_one, from_several
from gpengine.tables.cells import listing, quote

MOST_JUDGED = 40
"""Each column is regressed on the others, which with more than this would take seconds."""
FEWEST_ROWS = 8


def named_results(draft: Draft) -> Iterator[Finding]:
    """An SD, or the target at another time or in another replicate."""
    target = draft.target or ""
    numeric = [name for name, v in draft.inputs.items() if v.is_numeric and draft.is_open(name)]
    statistics = [name for name in numeric if headers.names_a_statistic(name, target)]
    siblings = [n for n in numeric if n not in statistics and headers.are_siblings(n, target)]
    if not draft.others(*statistics, *siblings):
        return
    for name in statistics:
        column = draft.inputs[name]
        why = "it has the header of a mean or a spread of results"
        yield _finding(draft, name, why, plain=not is_balanced([column]))
    for name in siblings:
        why = f"it looks like {quote(target)} at another time or in another replicate"
        follows = (
            _follows(draft, name, siblings) or correlation(draft.inputs[name], draft.results) > 0.5
        )
        yield _finding(draft, name, why, plain=follows and not headers.names_a_baseline(name))


def restated_target(draft: Draft) -> Iterator[Finding]:
    """The target was computed from these columns, or they from it."""
    if len(draft.inputs) < 2 or not any(map(draft.is_open, draft.inputs)):
        return
    numeric = {name: v for name, v in draft.inputs.items() if v.is_numeric}
    labels = [v for v in draft.inputs.values() if not v.is_numeric]
    forms = [draft.response]
    if draft.trials is not None and draft.survey.target is not None:
        numeric[draft.survey.target.trials or ""] = draft.trials
        forms.append(draft.results)
    fits = [fit for y in forms for fit in from_one(y, numeric, labels)]
    found = list(_judged(draft, fits))
    if not found:
        single = {fit.columns[0] for fit in fits}
        rest = {name: v for name, v in numeric.items() if name not in single}
        found = list(_judged(draft, [fit for y in forms for fit in from_several(y, rest)]))
    yield from found or _verdicts(draft)


def _judged(draft: Draft, fits: Sequence[Fit]) -> Iterator[Finding]:
    target, done = quote(draft.target), set[str]()
    measured = [n for fit in fits for n in fit.columns if n in draft.inputs]
    singles = [fit.columns[0] for fit in fits if len(fit.columns) == 1]
    for fit in fits:
        members = [name for name in fit.columns if name in draft.inputs]
        unset = [name for name in members if not draft.inputs[name].looks_set]
        apart = [*singles, *(n for n in measured if not draft.inputs[n].looks_set)]
        following = [name for name in members if _follows(draft, name, apart, name in unset)]
        if following and (fit.formula == "the share" or _are_counts(draft, fit)):
            following = list(dict.fromkeys([*following, *unset]))
        doubtful = [] if following or not draft.others(*unset) else unset
        why = f"{target} can be worked out from {listing([quote(name) for name in fit.columns])}"
        for name in (*following, *doubtful):
            if name not in done and draft.is_open(name):
                done.add(name)
                yield _finding(draft, name, why, plain=name in following)


def _are_counts(draft: Draft, fit: Fit) -> bool:
    """Like live cells over all cells, of which neither is known beforehand."""
    columns = [draft.inputs[name] for name in fit.columns if name in draft.inputs]
    return fit.formula == "the ratio" and all(column.is_whole for column in columns)


def _follows(draft: Draft, name: str, apart: Sequence[str], readily: bool = True) -> bool:
    """Whether the other inputs explain a column. Less will do if it doesn't look set anyway."""
    others = draft.others(name, *apart, groups=False)
    effect = effect_on(draft.inputs[name], others)
    return effect.beats(0.0, 0.02) if readily else effect.beats(0.4, 1e-3)


def _verdicts(draft: Draft) -> Iterator[Finding]:
    """Labels like `hit` and `miss`, which cut the target's range into parts."""
    y = draft.response.values
    for name, column in draft.inputs.items():
        if column.role != "categorical" or not draft.is_open(name) or len(column.distinct) > 5:
            continue
        parts = [Variable(y[column.values == level]).known for level in column.distinct]
        if min(map(len, parts)) < 2 or len(y) < FEWEST_ROWS:
            continue
        ranges = sorted((part.min(), part.max()) for part in parts)
        if any(low <= high for (_, high), (low, _) in pairwise(ranges)):
            continue
        # In the order of the results, so that a regression can follow the labels.
        means = np.array([part.mean() for part in parts])
        ordered = Variable(means[np.searchsorted(column.distinct, column.values)])
        others = draft.others(name, groups=False)
        if effect_on(ordered, others).beats(0.2, 1e-3):
            exact = all(low == high for low, high in ranges)
            yield _finding(
                draft, name, f"its labels only say how high {quote(draft.target)} is", exact
            )


def other_readouts(draft: Draft) -> Iterator[Finding]:
    """A second result, which no formula ties to the target."""
    inputs = draft.inputs
    numeric = [name for name, v in inputs.items() if v.is_numeric and draft.is_open(name)]
    if len(inputs) > MOST_JUDGED:
        numeric = [name for name in numeric if headers.names_a_readout(name)]
    named = [name for name in numeric if headers.names_a_readout(name)]
    unset = [name for name in numeric if not inputs[name].looks_set]
    suspects = list(dict.fromkeys([*named, *unset]))
    if not suspects:
        return
    settings = [v for v in draft.others(*suspects, groups=False) if v.looks_set]
    # Beside a full design, even a weak dependence on it is no accident.
    is_design = (len(settings) > 1 or any(v.is_numeric for v in settings)) and is_balanced(settings)
    share = 0.0 if is_design else 0.5
    trailing = _trailing_results(draft, unset)
    for name in suspects:
        follows = name in trailing or effect_on(inputs[name], settings).beats(share, 1e-4)
        if follows and not headers.names_a_baseline(name):
            why = "it follows the other inputs, as a second result would"
            yield _finding(draft, name, why, plain=name in named)
        elif name in named and name in unset and draft.others(*named, groups=False):
            # An absorbance may well be the input for a concentration, but hardly for a yield.
            plain = headers.names_a_readout(draft.target or "")
            yield _finding(draft, name, "it has the header of a result", plain)


def _trailing_results(draft: Draft, unset: Sequence[str]) -> list[str]:
    """In a random design no value repeats, but the settings are unrelated, and stand first."""
    rest, found = {n: v for n, v in draft.inputs.items() if v.role != "group"}, []
    while len(rest) > 1 and (name := list(rest)[-1]) in unset:
        column = rest.pop(name)
        if not effect_on(column, list(rest.values())).beats(0.5, 1e-4):
            rest[name] = column
            break
        found.append(name)
    numeric = [v for v in rest.values() if v.is_numeric]
    if not found or _is_a_mixture([*numeric, *(draft.inputs[name] for name in found)]):
        return []
    allowed = max(0.3, 2.5 / np.sqrt(len(draft.used.rows)))
    related = any(
        abs(correlation(a, b)) > allowed for k, a in enumerate(numeric) for b in numeric[:k]
    )
    return [] if related else found


def _is_a_mixture(columns: Sequence[Variable]) -> bool:
    """Whether some of the columns keep a constant sum."""
    x = np.nan_to_num([column.sample for column in columns])
    x = x - x.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(x, axis=1, keepdims=True)
    return bool(np.linalg.svd(x / np.maximum(sizes, 1e-300), compute_uv=False)[-1] < 0.03)


def _finding(draft: Draft, name: str, why: str, plain: bool) -> Finding:
    field = "numeric" if draft.inputs[name].is_numeric else "categorical"
    known = Choice(f"{quote(name)} is known before the run: use it", {field: [name]})
    if plain:
        message = f"{quote(name)} is left out as a result, because {why}."
        return taken(Notice("result_column", message, column=name), {"ignore": [name]}, known)
    message = f"{quote(name)} may be a result, because {why}. Is it known before the run?"
    return asked(Notice("ambiguous_column", message, column=name), leave_out(name), known)
