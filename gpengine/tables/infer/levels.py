"""Levels that have no result yet, and the numbers that describe each level of a factor."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.numerics import Array, Indices, Mask
from gpengine.tables.cells import fold, listing, quote, shorten, suggestion
from gpengine.tables.dataset import Dataset
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Feature
from gpengine.tables.table import match_columns
from gpengine.tables.values.labels import LevelIndex

MOST_AXES, ENOUGH_VARIANCE = 4, 0.95  # of a factor's descriptors; each axis costs a lengthscale
FEWEST_DESCRIBED = 3  # levels; any two levels differ in one number as well as in their label
FEWEST_AGREEING = 3  # further conditions that must share their level's value
MOST_DIFFERING = 0.05  # of the conditions, so that a slip doesn't turn a descriptor into a setting


def with_levels(
    dataset: Dataset, options: TableOptions, more: Mapping[str, Iterable[str]], limits: Limits
) -> Dataset:
    """The dataset with the levels of `more`, of its untried rows and of the request's fields."""
    features, x, warnings = list(dataset.schema.features), dataset.x.copy(), list[Notice]()
    stated, described = (
        _by_column(dataset, f, getattr(options, f)) for f in ("levels", "descriptors")
    )
    for k, old in enumerate(features):
        if old.levels is None:
            continue
        name, is_exact = old.column, bool(match_columns(options.case_sensitive, [old.column]))
        untried = (run[k] for run in dataset.untried if old.role == "categorical")
        labels = [
            *old.levels,
            *more.get(name, ()),
            *stated.get(name, ()),
            *described.get(name, ()),
            *untried,
        ]
        levels = tuple(sorted({fold(own, is_exact): own for own in reversed(labels)}.values()))
        if len(levels) > limits.max_levels:
            message = (
                f"{quote(name)} would have {len(levels):,} levels, and the limit (max_levels) "
                f"is {limits.max_levels:,}."
            )
            raise LimitError.of("too_many_levels", message, column=name, max=limits.max_levels)
        x[:, k] = np.searchsorted(np.array(levels, object), old.levels)[x[:, k].astype(np.intp)]
        features[k] = old.model_copy(update={"levels": levels})
        if name in described:
            values = _descriptor_table(LevelIndex(levels, is_exact), len(levels), described[name])
            features[k] = features[k].model_copy(update={"coordinates": _principal(values)})
            warnings += _undescribed(features[k], values)
    schema = dataset.schema.model_copy(update={"features": tuple(features)})
    dataset = replace(dataset, schema=schema, x=x)
    for k, feature, notices in _following(dataset):
        features[k] = feature
        warnings += notices
    schema = dataset.schema.model_copy(update={"features": tuple(features)})
    return replace(dataset, schema=schema, warnings=(*dataset.warnings, *warnings))


def _by_column(dataset: Dataset, field: str, given: Mapping[str, Any]) -> dict[str, Any]:
    labelled = [feature.column for feature in dataset.schema.features if feature.levels]
    matches = match_columns(given, labelled)
    for name in (name for name in given if name not in matches):
        message = (
            f"`{field}` names {quote(name)}, which is no column of labels."
            f"{suggestion(name, labelled)} Those are: {listing(labelled) or 'none'}."
        )
        raise InputError.of("unknown_column", message, column=shorten(name), field=field)
    return {matches[name]: own for name, own in given.items()}


def _descriptor_table(
    index: LevelIndex, count: int, given: Mapping[str, Mapping[str, float | None]]
) -> Array:
    """A row for each level and a column for each descriptor, with NaN where none was given."""
    names = sorted({name for own in given.values() for name in own})
    table = np.full((count, len(names)), np.nan)
    for label, own in given.items():
        table[index.find(label)] = np.array([own.get(name) for name in names], float)
    return table


def _undescribed(factor: Feature, values: Array) -> Iterator[Notice]:
    lacking = np.isnan(values).sum(axis=1)
    if factor.coordinates is None:
        message = f"The descriptors of {quote(factor.column)} are alike for every level, so unused."
        yield Notice("descriptors_missing", message, column=factor.column)
    elif names := [
        quote(level) for level, no in zip(factor.levels or (), lacking, strict=True) if no
    ]:
        message = f"Some descriptors are missing for {listing(names)}, and are taken to be average."
        yield Notice("descriptors_missing", message, column=factor.column)


def _principal(values: Array) -> tuple[tuple[float, ...], ...] | None:
    """Each level's place along the few axes that hold most of the descriptors' variety."""
    known = np.ma.masked_invalid(values)
    varies = (
        known.std(axis=0).filled(0) > 1e-12 * np.abs(known).max(axis=0).filled(0)
        if values.size
        else []
    )
    if not np.any(varies):
        return None
    z = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)[:, varies]
    if z.shape[1] > MOST_AXES:
        places, sizes, _ = np.linalg.svd(z, full_matrices=False)
        count = min(np.searchsorted(np.cumsum(sizes**2), ENOUGH_VARIANCE * z.size) + 1, MOST_AXES)
        z = (places * sizes)[:, :count]
    return tuple(map(tuple, z.round(9).tolist()))


def _following(dataset: Dataset) -> Iterator[tuple[int, Feature, list[Notice]]]:
    """The numeric features that have one value for each level of a factor, tried or not."""
    features = dataset.schema.features
    codes = [{level: float(c) for c, level in enumerate(f.levels or ())} for f in features]
    untried = [
        [own.get(cell, -1.0) if own else cell for own, cell in zip(codes, run, strict=False)]
        for run in dataset.untried
    ]
    factors = [
        j
        for j, f in enumerate(features)
        if f.role == "categorical" and len(f.levels or ()) >= FEWEST_DESCRIBED
    ]
    runs = np.unique(np.vstack([dataset.x, *untried]), axis=0) if factors else dataset.x
    for k, feature in enumerate(features):
        is_open = feature.levels is None and feature.imputed is None and not feature.constant
        for j in factors if is_open else ():
            factor, own = features[j], runs[:, j].astype(np.intp)
            values, known = _medians(runs[:, k], own, len(factor.levels or ())), np.unique(own)
            differs = values[own] != runs[:, k]
            is_fixed = differs.mean() <= MOST_DIFFERING and len(known) >= FEWEST_DESCRIBED
            if is_fixed and (~differs).sum() >= len(known) + FEWEST_AGREEING:
                notices = list(_doubts(feature, factor, np.isnan(values), np.unique(own[differs])))
                values[np.isnan(values)] = np.sort(values[known])[len(known) // 2]
                fields = {"describes": factor.column, "by_level": tuple(values.tolist())}
                yield k, feature.model_copy(update=fields), notices
                break


def _medians(values: Array, codes: Indices, count: int) -> Array:
    """One of each level's middle values, or NaN if it has none."""
    sizes = np.bincount(codes, minlength=count)
    ordered = np.append(values[np.lexsort([values, codes])], np.nan)
    return np.where(sizes > 0, ordered[np.cumsum(sizes) - (sizes + 1) // 2], np.nan)


def _doubts(own: Feature, factor: Feature, lacking: Mask, differing: Indices) -> Iterator[Notice]:
    names = np.array(list(map(quote, factor.levels or ())), object)
    start = f"{quote(own.column)} is taken to describe {quote(factor.column)}, but"
    if lacking.any():
        message = (
            f"{start} has no value for {listing(list(names[lacking]))}. The middle one is used."
        )
        yield Notice("descriptors_missing", message, column=own.column)
    if len(differing):
        message = (
            f"{start} differs between the rows of {listing(list(names[differing]))}. Suggestions "
            "use each level's usual value."
        )
        yield Notice("descriptor_differs", message, column=own.column)
