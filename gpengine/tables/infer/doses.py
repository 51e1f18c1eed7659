"""Infers which column is a dose, and which levels are its vehicle and its blank."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpengine.errors import Choice, InputError, Notice
from gpengine.numerics import Array, Mask
from gpengine.tables.cells import listing, quote, shorten, suggestion
from gpengine.tables.dataset import Dataset
from gpengine.tables.infer import headers
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Dose, Feature
from gpengine.tables.table import match_columns
from gpengine.tables.values.labels import LevelIndex

FEWEST_DOSES = 3  # above zero
LEAST_RATIO = 8  # of a dilution series' highest dose to its lowest
MOST_JUDGED = 200  # series
NEAR = 0.25  # of the results' range: how close a vehicle lies to the results at the lowest doses
APART = 0.12  # of that range, for two controls to differ
INFERRED = {"vehicle": "vehicle_inferred", "blank": "blank_inferred"}

SOLVENTS = re.compile(r"\b(dmso|veh|vehicle|vehikel|véhicule|solvent|carrier)\b")
CONTROLS = re.compile(
    r"\b(control|controls|ctrl|ctl|kontrolle|témoin|untreated|mock|none|nc|neg|negative"
    r"|water|h2o|pbs|saline|ethanol|etoh|methanol|meoh)\b"
)
BLANKS = re.compile(r"\b(blanks?|blk|background|bkg|bg|leerwert|blanc|no cells?|cell free)\b")
NO_DOSE = re.compile(
    r"((dmso|vehicle|solvent|negative|neg) )?(dmso|vehicle|veh|control|ctrl|untreated)"
)
MEDIA = re.compile(r"\b(medium|media|empty|buffer)\b")


def words_of(label: str) -> str:
    return re.sub(r"[\W_]+", " ", label[:100].lower())


def names_a_control(label: str) -> bool:
    return any(pattern.search(words_of(label)) for pattern in (SOLVENTS, CONTROLS, BLANKS, MEDIA))


class Control(NamedTuple):
    """A factor's level that has one dose, where the others have several."""

    column: str
    level: str
    rows: Mask


def with_dose(dataset: Dataset, options: TableOptions, wanted_by: str | None) -> Dataset:
    """The dataset with its dose, if it has one. `wanted_by` is a field that needs one."""
    stated = {f: _stated(dataset, f, getattr(options, f)) for f in ("vehicle", "blank")}
    wanted_by = wanted_by or next((field for field, own in stated.items() if own), None)
    found = _dose_column(dataset, options, bool(wanted_by))
    if found is None and wanted_by:
        message = (
            f"`{wanted_by}` needs a dose: a numeric column with no negative values, and at least "
            f"{FEWEST_DOSES} above 0. If there are several, name the dose in `monotone`."
        )
        raise InputError.of("conflicting_options", message, field=wanted_by)
    dose, warnings = None, list[Notice]()
    if found is not None:
        dose, warnings = _with_controls(found, dataset, options, stated)
    schema = dataset.schema.model_copy(update={"dose": dose})
    return replace(dataset, schema=schema, warnings=(*dataset.warnings, *warnings))


def _dose_column(dataset: Dataset, options: TableOptions, is_wanted: bool) -> Dose | None:
    """The column with the best claim, unless two have the same."""
    claims: list[tuple[tuple[bool, ...], Dose]] = []
    for k, feature in enumerate(dataset.schema.features):
        values = dataset.x[:, k]
        if feature.levels or feature.dates or feature.zero or values.min() < 0:
            continue
        is_named = headers.names_a_dose(feature.column, feature.unit)
        is_series = _is_series(dataset, k)
        may_be = not headers.names_no_dose(feature.column, feature.unit)
        if len(np.unique(values[values > 0])) >= FEWEST_DOSES and (
            is_wanted or is_named or (is_series and may_be)
        ):
            reason = "It is named like a dose." if is_named else "The request needs a dose."
            reason = "It holds a dilution series." if is_series else reason
            is_asked = is_wanted and bool(match_columns(options.monotone, [feature.column]))
            dose = Dose(column=feature.column, reason=reason, is_series=is_series)
            claims.append(((is_asked, may_be, is_named, is_series), dose))
    best = [dose for claim, dose in claims if claim == max(claim for claim, _ in claims)]
    return best[0] if len(best) == 1 else None


def _is_series(dataset: Dataset, column: int) -> bool:
    """Whether most labels' doses rise by factors, and not by steps."""
    labels = [k for k, feature in enumerate(dataset.schema.features) if feature.levels]
    dosed = np.unique(dataset.x[dataset.x[:, column] > 0][:, [*labels, column]], axis=0)
    starts = np.flatnonzero(np.diff(dosed[:, :-1], axis=0).any(axis=1)) + 1
    each = [own for own in np.split(dosed[:, -1], starts) if len(own) > FEWEST_DOSES]
    if 2 * sum(map(len, each)) < len(dosed):  # too thin to tell apart
        each = [np.unique(dosed[:, -1])]
    each = [own for own in each[:MOST_JUDGED] if len(own) > FEWEST_DOSES]
    return 2 * sum(map(_rise_by_factors, each)) > len(each)


def _rise_by_factors(doses: Array) -> bool:
    def unevenness(values: Array) -> float:
        return float(
            np.abs(np.linspace(0, 1, len(values)) - (values - values[0]) / np.ptp(values)).sum()
        )

    return doses[-1] >= LEAST_RATIO * doses[0] and 2 * unevenness(np.log(doses)) < unevenness(doses)


def _stated(dataset: Dataset, field: str, given: Mapping[str, str] | None) -> Control | None:
    features = {f.column: (k, f) for k, f in enumerate(dataset.schema.features)}
    factors = [name for name, (_, f) in features.items() if f.role == "categorical"]
    for name, label in (given or {}).items():
        if (column := match_columns([name], factors).get(name)) is None:
            message = (
                f"`{field}` names {quote(name)}, which is not a factor.{suggestion(name, factors)} "
                f"The factors are: {listing(factors) or 'none'}. `categorical` makes a column one."
            )
            raise InputError.of("unknown_column", message, column=shorten(name), field=field)
        k, feature = features[column]
        levels = feature.levels or ()
        if (code := LevelIndex(levels, False).find(label)) is None or feature.constant:
            message = (
                f"`{field}` must be one level of {quote(column)} among others, and is "
                f"{quote(label)}.{suggestion(label, levels)} The levels are: {listing(levels)}."
            )
            raise InputError.of("unknown_label", message, column=column, field=field)
        code = levels.index(label) if label in levels else code
        return Control(column, levels[code], dataset.x[:, k] == code)
    return None


def _with_controls(
    dose: Dose, dataset: Dataset, options: TableOptions, stated: Mapping[str, Control | None]
) -> tuple[Dose, list[Notice]]:
    features = dataset.schema.features
    doses = dataset.x[:, [feature.column for feature in features].index(dose.column)]
    y = dataset.y if dataset.trials is None else dataset.y / dataset.trials
    taken = np.any([np.zeros(len(y), bool), *(own.rows for own in stated.values() if own)], axis=0)
    each = (_controls(f, dataset.x[:, k], doses) for k, f in enumerate(features))
    controls = [c for own in each for c in own if not (c.rows & taken).any()]
    dosed = (doses > 0) & ~np.any([taken, *(c.rows for c in controls)], axis=0)
    if len(np.unique(doses[dosed])) < FEWEST_DOSES or (
        all(stated.values())
        and (
            stated["vehicle"].rows & stated["blank"].rows  # type: ignore[union-attr]
        ).any()
    ):
        message = (
            "`vehicle` and `blank` must be two levels, with doses of something else beside them."
        )
        raise InputError.of("conflicting_options", message)
    untreated = np.median(y[dosed & (doses <= np.quantile(doses[dosed], 0.1))])

    def distance(control: Control) -> float:
        return float(abs(np.median(y[control.rows]) - untreated) / (np.ptp(y) or 1))

    def named(pattern: re.Pattern[str]) -> list[Control]:
        return [c for c in sorted(controls, key=distance) if pattern.search(words_of(c.level))]

    blanks = named(BLANKS) + [c for c in named(MEDIA) if distance(c) > NEAR]
    undosed = sorted((c for c in controls if not doses[c.rows].any()), key=distance)
    treated = np.median(y[dosed & (doses >= np.quantile(doses[dosed], 0.9))])

    def is_untreated(control: Control) -> bool:
        """It may lie past the results at the lowest doses, if those already act."""
        is_past = (np.median(y[control.rows]) - untreated) * (untreated - treated) > 0
        return distance(control) <= NEAR or bool(is_past and names_a_control(control.level))

    offers = {c.level: c for c in (*named(SOLVENTS), *named(CONTROLS), *undosed) if is_untreated(c)}
    vehicles = [c for c in offers.values() if not any((c.rows & own.rows).any() for own in blanks)]
    chosen, warnings = dict(stated), []
    if options.vehicle is None and (rivals := _rival_vehicles(vehicles, dataset, y, doses, dosed)):
        vehicles, warnings = [], [_several(rivals)]
    for field, offered in (("vehicle", vehicles), ("blank", blanks)):
        if getattr(options, field) is None and offered:
            chosen[field] = offered[0]
            taken |= offered[0].rows
            warnings.append(_inferred(field, offered[0], dose.column))
    references: dict[str, tuple[str, ...]] = {}
    for column, level, _ in (c for c in undosed if not (c.rows & taken).any()):
        references[column] = (*references.get(column, ()), level)
    fields = {field: own and {own.column: own.level} for field, own in chosen.items()}
    return dose.model_copy(update=fields | {"references": references or None}), warnings


def _rival_vehicles(
    offered: list[Control], dataset: Dataset, y: Array, doses: Array, dosed: Mask
) -> list[Control]:
    """Controls that clearly differ, where each is where some compound's curve starts."""
    offered = [c for c in offered if c.column == offered[0].column and names_a_control(c.level)]
    if len(offered) < 2:
        return []
    codes = dataset.x[
        :, [feature.column for feature in dataset.schema.features].index(offered[0].column)
    ]
    each = (dosed & (codes == code) for code in np.unique(codes[dosed])[:MOST_JUDGED])
    starts = np.array([np.median(y[own & (doses == doses[own].min())]) for own in each])
    levels = np.array([np.median(y[control.rows]) for control in offered])
    gaps, apart = np.abs(starts[:, None] - levels), APART * np.ptp(y)
    matched = np.unique(gaps.argmin(axis=1)[gaps.min(axis=1) < apart / 2])
    return [offered[k] for k in matched] if len(matched) and np.ptp(levels[matched]) > apart else []


def _several(rivals: list[Control]) -> Notice:
    message = (
        f"{listing([quote(each.level) for each in rivals])} look like the vehicles of different "
        "compounds, so none is taken as everyone's zero dose. Each curve finds its own baseline."
    )
    choices = (
        Choice(f"{quote(c.level)} is the vehicle", {"vehicle": {c.column: c.level}}) for c in rivals
    )
    return Notice("several_vehicles", message, column=rivals[0].column, choices=tuple(choices))


def _controls(feature: Feature, codes: Array, doses: Array) -> Iterator[Control]:
    if feature.role != "categorical":
        return
    levels = feature.levels or ()
    counts = np.bincount(np.unique(np.column_stack([codes, doses]), axis=0)[:, 0].astype(np.intp))
    for code in np.flatnonzero(counts == 1).tolist() if counts.max() >= FEWEST_DOSES else ():
        rows = codes == code
        if not doses[rows].any() or names_a_control(levels[code]):
            yield Control(feature.column, levels[code], rows)


def _inferred(field: str, control: Control, dose: str) -> Notice:
    role = "every other level's zero dose" if field == "vehicle" else "the background alone"
    message = (
        f"{quote(control.level)} has only one {quote(dose)}, and its name or its results are a "
        f"{field}'s. So it is taken as {role}."
    )
    back = Choice(f"There is no {field}", {field: {}})
    return Notice(
        INFERRED[field], message, column=control.column, value=control.level, choices=(back,)
    )
