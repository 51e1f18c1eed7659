"""Added rows that would spoil a model: in other units, or under other names."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gpengine.errors import Choice, InputError, Notice
from gpengine.tables.ambiguities.addition import Addition
from gpengine.tables.ambiguities.draft import at_first, with_rows, without_rows
from gpengine.tables.ambiguities.evidence import Array, Variable
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.ambiguities.spellings import SHORT, near_spellings
from gpengine.tables.cells import fold, quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.column_units import SHARE_UNITS
from gpengine.tables.infer.targets import UPPER_BOUNDS
from gpengine.tables.schema import Feature, Target
from gpengine.tables.table import match_columns
from gpengine.tables.values.labels import read_id
from gpengine.tables.values.meanings import meanings_of
from gpengine.tables.values.numerals import read_number
from gpengine.tables.values.units import convert

FAR_RANGES, FAR_RATIO = 4.0, 2.5
"""A setting is far if it is both this many ranges past the old ones and this many times their size.
The ratio lets a narrow range grow, and is under that of 98.6 °F to 37 °C."""
FAR_RESULT = 10.0
"""The same two figures for a result, which a campaign sets out to improve."""
FAR_DILUTION = 30.0
"""A dilution series spans at least this ratio, and may be extended by as much."""
OTHER_SCALE = 20.0
MOST_MATCHED = 200
OVERSHOOT = 0.5
"""How far past a bound a result may lie, as a share of the earlier results' size."""
TEMPERATURES = ("K", "degF", "degC")
PREFIXES = ("", "m", "u", "n", "k")


def renamed_columns(draft: Addition) -> Iterator[Finding]:
    """Ask about a header like `Temp (C)` for the model's `temp`, even a constant one."""
    columns = draft.table.columns
    ignored = match_columns(draft.options.ignore, columns).values()
    spare = [name for name in columns if name not in (*draft.needed, *ignored)]
    constant = {f.column for f in draft.held.schema.features if f.constant}
    for own in [name for name in draft.needed if name not in columns]:
        if (name := next((each for each in spare if headers.are_alike(each, own)), None)) is None:
            continue
        spare.remove(name)
        same = Choice(f"{quote(name)} is {quote(own)}", {"rename": {name: own}})
        message = f"The table has no column {quote(own)}, but it has {quote(name)}. Is that it?"
        if own in constant:
            other = Choice(
                f"It is something else, and {quote(own)} is as before", {"ignore": [name]}
            )
            yield asked(Notice("ambiguous_column", message, column=name), same, other)
        else:
            yield asked(Notice("missing_column", message, column=own), same)


def respelled_labels(draft: Addition) -> Iterator[Finding]:
    for feature in draft.held.schema.features:
        if feature.levels and feature.column in draft.columns:
            yield from near_spellings(draft, feature.column, feature.levels)


def labels_in_another_case(draft: Addition) -> Iterator[Finding]:
    """Ask about `aa` for the model's `AA`, if its results are unlike any of that level's."""
    held = draft.held
    for k, feature in enumerate(held.schema.features):
        name, column = feature.column, draft.columns.get(feature.column)
        if not feature.levels or column is None or column.case_sensitive:
            continue
        known = {fold(level): code for code, level in enumerate(feature.levels)}
        settled = {*feature.levels, *meanings_of(name, draft.options)}
        for code, label in enumerate(column.labels.levels):
            if label in settled or len(label) > SHORT or fold(label) not in known:
                continue
            where, own = column.labels.codes == code, known[fold(label)]
            new, old = draft.y[where], held.y[held.x[:, k] == own]
            if len(new) > 1 and (new.min() > old.max() or new.max() < old.min()):
                level = feature.levels[own]
                message = (
                    f"The results at {quote(label)} are unlike the earlier ones at {quote(level)}. "
                    "Are the two labels different?"
                )
                yield asked(
                    at_first(draft.used, where, "ambiguous_label", message, name),
                    Choice("They are different", {"case_sensitive": [name]}),
                    Choice("They are the same", draft.read_as(name, {label: level})),
                )


def misplaced_groups(draft: Addition) -> Iterator[Finding]:
    """Ask about a known run that comes under another lab than its own."""
    features = draft.held.schema.features
    for nest in draft.nesting.nests:
        where = nest.contradicted(draft.x) & draft.open_rows(draft.used)
        if where.any() and not nest.is_mutual:
            inner, outer = features[nest.inner].column, features[nest.outer].column
            message = (
                f"So far each {quote(inner)} has had one {quote(outer)}, and these rows give it "
                f"another: {draft.used.named(draft.used.rows[where])}. Is that right?"
            )
            notice = at_first(draft.used, where, "ambiguous_cell", message, outer)
            yield asked(notice, *without_rows(draft, where), with_rows(draft.used.rows[where]))


def respelled_ids(draft: Addition) -> Iterator[Finding]:
    """Ask about an id like 7 beside the model's 007, which would make a resent row count twice."""
    name = draft.held.schema.id_column
    if name is None or name not in draft.table.columns:
        return
    known = {*(draft.held.ids or ()), *meanings_of(name, draft.options)}
    spellings = {fold(each).lstrip("0"): each for each in draft.held.ids or ()}
    ids = list(map(read_id, draft.used.table.columns[name]))
    meant = {
        each: spellings[key]
        for each in ids
        if each and each not in known and (key := fold(each).lstrip("0")) in spellings
    }
    where = np.array([each in meant for each in ids], np.bool_) & draft.open_rows(draft.used)
    if where.any():
        new, old = next(iter(meant.items()))
        message = (
            f"Some ids differ from earlier ones only in case, spacing or leading zeros, as "
            f"{quote(new)} does from {quote(old)}: {draft.used.named(draft.used.rows[where])}. "
            "Are they the same rows?"
        )
        yield asked(
            at_first(draft.used, where, "ambiguous_label", message, name),
            Choice("They replace the earlier rows", draft.read_as(name, meant)),
            Choice("They are new rows", {"include_rows": draft.used.rows[where].tolist()}),
        )


def other_scale(draft: Addition) -> Iterator[Finding]:
    """Ask about results that are all far smaller than their neighbours, or on another scale."""
    held, target = draft.held, draft.held.schema.target
    where = draft.open_rows(draft.used) & (draft.y > 0)
    if draft.target is None or target.column in draft.declared.units or not where.any():
        return
    numbers = draft.measurements.numbers
    if numbers.percent.any() or numbers.unit or target.kind in ("successes", "binary"):
        return
    new = draft.y[where][:: where.sum() // MOST_MATCHED + 1]
    old = np.abs(held.y[_nearest(held.x, draft.x[where][:: where.sum() // MOST_MATCHED + 1])])
    as_they_are = with_rows(draft.used.rows[where])
    smaller = np.median(old / new) > OTHER_SCALE and new.max() * OTHER_SCALE < old.max()
    are_fractions = np.median(old) > 5 and (new.max() <= 1 or (new.max() <= 2 and smaller))
    if target.kind == "percent" and are_fractions:
        readings = [_shares("fraction", target), as_they_are]
    elif target.kind == "fraction" and np.median(new) > 2 and new.max() <= 200:
        readings = [_shares("percent", target)]
    elif smaller and (len(new) > 2 or are_fractions):
        readings = [*_other_units(target, new, held.y), as_they_are]
    else:
        return
    message = (
        f"{quote(target.column)} is {_span(new)} in these rows, and {_span(old)} in the nearest "
        "earlier ones. Is it on another scale?"
    )
    yield asked(at_first(draft.used, where, "ambiguous_cell", message, target.column), *readings)


def _shares(kind: str, target: Target) -> Choice:
    return Choice(f"They are {kind}s", {"units": {target.column: SHARE_UNITS[kind]}})


def _nearest(old: Array, new: Array) -> NDArray[np.intp]:
    """For each new row, the earlier one that is closest in the ranks of its inputs."""
    ordered = np.sort(old, axis=0)

    def ranks(x: Array) -> Array:
        each = [np.searchsorted(own, values) for own, values in zip(ordered.T, x.T, strict=True)]
        return np.column_stack(each)

    some = np.arange(0, len(old), len(old) // 2_000 + 1)
    return some[KDTree(ranks(old[some])).query(ranks(new))[1]]


def far_values(draft: Addition) -> Iterator[Finding]:
    """Ask about values far from the earlier ones, such as 310 among temperatures near 37."""
    schema, undecided = draft.held.schema, draft.open_rows(draft.used)
    columns: list[tuple[Feature | Target, Array, Array]] = [
        (feature, draft.held.x[:, k], draft.x[:, k])
        for k, feature in enumerate(schema.features)
        if feature.levels is None and feature.dates is None
    ]
    # Past a bound that the request gave, a result is an error anyway.
    is_open = draft.options.kind == "auto" or draft.options.out_of_range == "clip"
    if schema.target.kind not in UPPER_BOUNDS or (is_open and schema.target.kind != "successes"):
        columns.append((schema.target, draft.held.y, draft.y))
    for own, old, new in columns:
        answered = [read_number(m).value for m in meanings_of(own.column, draft.options).values()]
        where = _is_far(own, old, new) & undecided & ~np.isin(new, answered)
        if not where.any():
            continue
        message = (
            f"{quote(own.column)} is {_span(new[where])} in "
            f"{draft.used.named(draft.used.rows[where])}, "
            f"and {_span(old)} in the earlier rows. Is it a slip, or in another unit?"
        )
        converts = own.column not in draft.declared.units
        readings = list(_other_units(own, Variable(new).known, old)) if converts else []
        notice = at_first(draft.used, where, "ambiguous_cell", message, own.column)
        yield asked(
            notice, *readings, *without_rows(draft, where), with_rows(draft.used.rows[where])
        )


def _is_far(own: Feature | Target, old: Array, new: Array) -> NDArray[np.bool_]:
    low, high = float(old.min()), float(old.max())
    size, smallest = max(abs(low), abs(high)), float(np.abs(old[old != 0]).min(initial=np.inf))
    is_result, is_temperature = isinstance(own, Target), headers.names_a_temperature(own.column)
    is_temperature |= bool(own.zero)
    if isinstance(own, Target) and (top := UPPER_BOUNDS.get(own.kind)):
        return (new < -OVERSHOOT * top) | (new > (1 + OVERSHOOT) * top)
    ranges, ratio = FAR_RANGES, FAR_RATIO
    if low >= 0 and high >= FAR_DILUTION * smallest and not is_temperature:
        ratio = FAR_DILUTION
    elif is_result:
        ranges = ratio = FAR_RESULT
    elif low == high and not is_temperature:
        ratio = FAR_RESULT  # One value gives no scale, and 24 hours may well become 72.
    step = np.maximum(low - new, new - high)
    far = (
        (step > ranges * (high - low))
        & (size > 0)
        & ((np.abs(new) > ratio * size) | (new * low < 0))
    )
    if low >= 0 and not (is_temperature or headers.suggests_a_sign(own.column)):
        far |= new < (-OVERSHOOT * size if is_result else 0)
    if is_result:
        return far
    if is_temperature:
        far |= (step > max(high - low, 30)) & _on_another_thermometer(new, low, high)
    largest = np.nanmax(np.abs(new), initial=0)
    are_tiny = largest * FAR_DILUTION < smallest and largest * 1000 <= size
    smaller = are_tiny | ((step > ranges * (high - low)) & (np.abs(new) * ratio < smallest))
    return far | (smaller & (np.abs(new) > 0) & (size > 0))


def _on_another_thermometer(new: Array, low: float, high: float) -> NDArray[np.bool_]:
    """Which would lie in the old range, if one of the two were in °C and the other in K or °F."""
    slack = max(0.25 * (high - low), 5)
    readings = np.array([new - 273.15, new + 273.15, (new - 32) / 1.8, new * 1.8 + 32])
    return ((readings >= low - slack) & (readings <= high + slack)).sum(axis=0) > 0


def _other_units(own: Feature | Target, new: Array, old: Array) -> Iterator[Choice]:
    """The units in which all the new values would be near the old ones."""
    if own.unit is None:
        return
    stem = own.unit[1:] if own.unit[0] in "munkµμ" and len(own.unit) > 1 else own.unit
    for unit in dict.fromkeys(
        [*TEMPERATURES, *(prefix + stem for prefix in PREFIXES), "s", "min", "h", "day"]
    ):
        try:
            values = convert(new, unit, own.unit)
        except InputError:
            continue
        slack = max(float(np.ptp(old)), 0.2 * float(np.abs(old).max()))
        near = old.min() - slack <= values.min() and values.max() <= old.max() + slack
        if near and np.abs(values).max() * OTHER_SCALE > np.abs(old).max():
            yield Choice(f"The column is in {unit}", {"units": {own.column: unit}})


def _span(values: Array) -> str:
    low, high = values.min(), values.max()
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
