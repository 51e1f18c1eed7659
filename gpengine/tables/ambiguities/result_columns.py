"""Columns that were measured or worked out after the run, so that no forecast can be given them.

A setting is chosen freely, and a result follows the settings. So whether the other inputs explain
a column tells which it is.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.tables.ambiguities.draft import Draft, leave_out
from gpengine.tables.ambiguities.evidence import (
    MOST_ROWS,
    Array,
    Residuals,
    Variable,
    correlation,
    effect_on,
    is_balanced,
)
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.ambiguities.formulas import Fit, from_one, from_several
from gpengine.tables.cells import listing, quote
from gpengine.tables.infer import headers

MOST_JUDGED = 40
"""Each column is regressed on the others, which with more than this would take seconds."""
FEWEST_ROWS = 8


def named_results(draft: Draft) -> Iterator[Finding]:
    """Find columns headed as an SD, or as the target at another time or in another replicate."""
    target = draft.target or ""
    numeric = [name for name, v in draft.inputs.items() if v.is_numeric and draft.is_open(name)]
    statistics = [name for name in numeric if headers.names_a_statistic(name, target)]
    siblings = [n for n in numeric if n not in statistics and headers.are_siblings(n, target)]
    if not draft.others(*statistics, *siblings):
        return
    for name in statistics:
        why = "it has the header of a mean or a spread of results"
        plain = not (is_balanced([draft.inputs[name]]) or _tells(draft, name, statistics))
        yield _finding(draft, name, why, plain)
    for name in siblings:
        # NO3 is no sibling of NO2 if it is a factor of the design.
        design = [v for v in draft.others(*siblings, groups=False) if v.looks_set]
        if any(is_balanced([draft.inputs[name], other]) for other in design):
            continue
        why = f"it looks like {quote(target)} at another time or in another replicate"
        follows = _follows(draft, name, siblings) and not headers.names_a_baseline(name)
        yield _finding(draft, name, why, plain=follows)


def _tells(draft: Draft, name: str, apart: Sequence[str]) -> bool:
    """Whether a column is free of the other inputs, and explains what they don't."""
    left = Residuals(draft.response, draft.others(name, *apart))
    return left.effect_of([draft.inputs[name]]).chance < 1e-3 and not _follows(draft, name, apart)


def restated_target(draft: Draft) -> Iterator[Finding]:
    """Find the columns that the target was computed from, or that were computed from it."""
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
        if following and _are_parts(draft, fit):
            following = [n for n in members if n in following or not is_balanced([draft.inputs[n]])]
        elif len(following) > 1:  # A yield and a turnover differ by a setting.
            others = draft.others(*members, *apart, groups=False)
            following = [max(following, key=lambda n: effect_on(draft.inputs[n], others).share)]
        doubtful = [] if following or not draft.others(*unset) else unset
        why = f"{target} can be worked out from {listing([quote(name) for name in fit.columns])}"
        for name in (*following, *doubtful):
            is_spared = headers.names_a_condition(name) and not (
                name in unset and name in following
            )
            if name not in done and draft.is_open(name) and not is_spared:
                done.add(name)
                yield _finding(draft, name, why, plain=name in following)


def _are_parts(draft: Draft, fit: Fit) -> bool:
    """Whether columns are parts of the target, like live and dead cells, and not settings."""
    columns = [draft.inputs[name] for name in fit.columns if name in draft.inputs]
    counts = fit.formula == "the ratio" and all(column.is_whole for column in columns)
    return counts or fit.formula in ("the share", "the sum")


def _follows(draft: Draft, name: str, apart: Sequence[str], readily: bool = True) -> bool:
    """Whether the other inputs explain a column: at all if `readily`, and otherwise well."""
    others = draft.others(name, *apart, groups=False)
    effect = effect_on(draft.inputs[name], others)
    return effect.beats(0.0, 0.02) if readily else effect.beats(0.4, 1e-3)


def _verdicts(draft: Draft) -> Iterator[Finding]:
    """Find labels like `hit` and `miss`, which cut the target's range into parts."""
    y = draft.response.values
    for name, column in draft.inputs.items():
        most = {"categorical": 5, "numeric": 2, "group": 0}[column.role]
        if len(column.distinct) > most or not draft.is_open(name):
            continue
        if len(y) < FEWEST_ROWS or not (parts := _cuts(column, y)):
            continue
        # `control` and `treated` cut the doses too, and each buffer has a pH of its own.
        others = draft.others(name, groups=False)
        if any(_cuts(column, other.values) for other in others if other.is_numeric):
            continue
        # In the order of the results, so that a regression can follow the labels.
        means = np.array([part.mean() for part in parts])
        ordered = Variable(means[np.searchsorted(column.distinct, column.values) % len(means)])
        if effect_on(ordered, others).beats(0.2, 1e-3):
            why = f"it only says how high {quote(draft.target)} is"
            yield _finding(draft, name, why, plain=not any(map(np.ptp, parts)))


def _cuts(column: Variable, values: Array) -> list[Array]:
    """The values at each of a column's levels, if their ranges don't overlap."""
    parts = [Variable(values[column.values == level]).known for level in column.distinct]
    if min(map(len, parts)) < 2:
        return []
    ranges = sorted((part.min(), part.max()) for part in parts)
    return [] if any(low <= high for (_, high), (low, _) in pairwise(ranges)) else parts


def other_readouts(draft: Draft) -> Iterator[Finding]:
    """Find second results, which no formula ties to the target."""
    inputs = draft.inputs
    numeric = [name for name, v in inputs.items() if v.is_numeric and draft.is_open(name)]
    if len(inputs) > MOST_JUDGED:
        numeric = [name for name in numeric if headers.names_a_readout(name)]
    named = [name for name in numeric if headers.names_a_readout(name)]
    labels = [v for v in inputs.values() if not v.is_numeric]
    unset = [
        name
        for name in numeric
        if (not inputs[name].looks_set or _looks_counted(inputs[name]))
        and not any(_describes(inputs[name], v) or _is_a_series(inputs[name], v) for v in labels)
    ]
    suspects = list(dict.fromkeys([*named, *unset]))
    if not suspects:
        return
    settings = [v for v in draft.others(*suspects, groups=False) if v.looks_set]
    # Beside a full design, even a weak dependence on it is no accident.
    is_design = (len(settings) > 1 or any(v.is_numeric for v in settings)) and is_balanced(settings)
    share = 0.0 if is_design else 0.5
    trailing = _trailing_results(draft, unset)
    for name in suspects:
        # Each catalyst may be run at its own temperatures.
        is_condition = headers.names_a_condition(name)
        causes = [v for v in settings if v.is_numeric or not is_condition]
        follows = effect_on(inputs[name], causes).beats(share, 1e-4)
        follows |= name in trailing and not is_condition
        if follows and not headers.names_a_baseline(name):
            why = "it follows the other inputs, as a second result would"
            yield _finding(draft, name, why, plain=name in named)
        elif name in named and name in unset and draft.others(*named, groups=False):
            # An absorbance may well be the input for a concentration, but hardly for a yield.
            plain = headers.names_a_readout(draft.target or "") and not _tells(draft, name, named)
            yield _finding(draft, name, "it has the header of a result", plain)


def _describes(column: Variable, labels: Variable) -> bool:
    """Whether each label always has the same number, as a donor has an age."""
    levels = labels.codes.max() + 1
    pairs = np.unique(labels.codes * len(column.codes) + column.codes)
    return bool(len(pairs) == levels and 2 * levels <= len(labels.codes))


def _is_a_series(column: Variable, labels: Variable) -> bool:
    """Whether the values look set within each label, as each drug has its own doses."""
    few = 4 * len(labels.distinct) <= len(labels.values) <= MOST_ROWS
    return few and all(column.at(labels.values == level).looks_set for level in labels.distinct)


def _looks_counted(column: Variable) -> bool:
    """Whether small whole numbers repeat as counts do: unevenly, and with few gaps."""
    levels = len(column.distinct)
    is_dense = column.is_whole and levels >= max(6, 0.6 * np.ptp(column.distinct))
    return is_dense and levels < len(column.known) and not is_balanced([column])


def _trailing_results(draft: Draft, unset: Sequence[str]) -> list[str]:
    """The last columns of a random design that follow the ones before them.

    In a random design no value repeats, but the settings are unrelated, and stand first.
    """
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
