"""Inputs that restate other inputs, so that a request could set the two at odds."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from gpengine.errors import Notice
from gpengine.tables.ambiguities.draft import Draft, use
from gpengine.tables.ambiguities.evidence import Variable, correlation
from gpengine.tables.ambiguities.findings import Finding, taken
from gpengine.tables.ambiguities.formulas import from_one, from_several
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.roles import REPEATED_IDS

FEWEST_VALUES = 3
"""Any two columns with two values each lie on a line, if they change together."""
FEWEST_COMBINED = 5
"""A fractional factorial sets one column to the product of others on purpose."""
MOST_COMBINED = 12
FEWEST_ROWS = 6

_NUMBER = re.compile(r"\d*[.,]?\d+")
_GRADES = re.compile(
    r"\b(?:none|zero|control|ctrl|vehicle|untreated|low?|mid|med(?:ium)?|moderate|hi(?:gh)?)\b"
)


def derived_columns(draft: Draft) -> Iterator[Finding]:
    """Of two columns that restate each other, a log or an id is left out, or else the later."""
    kept = dict(draft.inputs)
    for name in sorted(kept, key=partial(_is_spare, draft))[::-1]:
        others = {other: v for other, v in kept.items() if other != name}
        if draft.is_open(name) and (why := _restates(draft, name, others)):
            role = kept.pop(name).role
            message = f"{quote(name)} is left out, because it {why}."
            notice = Notice("derived_column", message, column=name)
            yield taken(notice, {"ignore": [name]}, use(name, role))


def _is_spare(draft: Draft, name: str) -> bool:
    return any(
        column.name == name and reason == REPEATED_IDS
        for column, (_, reason) in draft.survey.verdicts.items()
    )


def _restates(draft: Draft, name: str, others: dict[str, Variable]) -> str | None:
    column = draft.inputs[name]
    for other, v in others.items():
        is_named = column.is_numeric and v.is_numeric and headers.names_a_form_of(name, other)
        if is_named and abs(correlation(column, v)) > 0.9999:
            return f"is {quote(other)} on another scale"
    if len(draft.used.rows) < FEWEST_ROWS:
        return None
    if not column.is_numeric:
        if column.role == "group" and not _is_spare(draft, name):
            return None
        twins = (n for n, v in others.items() if _one_to_one(column, v) and _names(draft, name, v))
        return (twin := next(twins, None)) and f"is another name for {quote(twin)}"
    numeric = {n: v for n, v in others.items() if v.is_numeric}
    if len(column.distinct) < FEWEST_VALUES:
        return None
    related = {n: v for n, v in numeric.items() if abs(correlation(column, v)) > 0.7}
    for fit in from_one(column, related):
        if fit.formula == "a multiple" and np.isclose(fit.slope, -1, atol=0.01):
            continue  # the two parts of a mixture
        if fit.formula not in ("the exponential", "the square"):
            return f"is {fit.formula} of {quote(fit.columns[0])}"
        # The other is then the log, and goes instead, unless so narrow a range hardly bends.
        if column.distinct[-1] < 2 * column.distinct[0] or not draft.is_open(fit.columns[0]):
            return f"is {quote(fit.columns[0])} on another scale"
    if len(column.distinct) < FEWEST_COMBINED or len(numeric) > MOST_COMBINED:
        return None
    for fit in from_several(column, numeric):
        finest = all(len(numeric[n].distinct) <= len(column.distinct) for n in fit.columns)
        # The parts of a mixture are each 100 less the others, and all of them are inputs.
        if fit.slope > 0 and fit.through_zero and finest:
            return f"is {fit.formula} of {listing([quote(n) for n in fit.columns])}"
    return None


def _one_to_one(a: Variable, b: Variable) -> bool:
    if len(a.distinct) != len(b.distinct) or 2 * len(a.distinct) > len(a.values):
        return False
    return len(np.unique(np.nan_to_num([a.values, b.values]), axis=1).T) == len(a.distinct)


def _names(draft: Draft, name: str, other: Variable) -> bool:
    """Whether labels only name the values of a column, as `high` and `10 mM` name doses."""
    if not other.is_numeric:
        return other.role == "categorical" or _is_spare(draft, name)
    labels = draft.columns[name].labels
    first = [int(np.argmax(labels.codes == code)) for code in range(len(labels.levels))]

    def says(label: str, value: float) -> bool:
        numbers = [float(text.replace(",", ".")) for text in _NUMBER.findall(label)]
        return value in numbers or bool(_GRADES.search(fold(label).replace("_", " ")))

    return all(map(says, labels.levels, other.values[first].tolist()))
