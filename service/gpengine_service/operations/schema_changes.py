"""Refusing a new version that changes its name's target, kind or units."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from gpengine.errors import InputError, Notice
from gpengine.model.description import targets_of
from gpengine.tables import conversion
from gpengine.tables.cells import fold
from gpengine.training import Plan
from gpengine_service.errors import ConflictError
from gpengine_service.operations.kind_changes import kind_change, may_be_rescaled
from gpengine_service.store import Admission, Head


def admission(new: Plan, allow_schema_change: bool) -> Admission:
    """The check for `ModelStore.add` that refuses a schema change, unless that is allowed."""

    def admit(head: Head | None) -> None:
        if not allow_schema_change and (change := schema_change(head, new)):
            raise ConflictError(**change.to_dict())

    return admit


def schema_change(head: Head | None, new: Plan) -> Notice | None:
    """The problem that lists how a plan differs from the name's newest version, if it does."""
    if head is None or not (changes := list(_changes(head, new))):
        return None
    return Notice(
        "schema_changed",
        f"This changes the meaning of {head.model.name}@{head.model.version}: "
        f"{'; '.join(changes)}. Use another name, or pass allow_schema_change=true.",
    )


def _changes(head: Head, planned: Plan) -> Iterator[str]:
    old, new = head.model.description, planned.describe()
    olds, news = targets_of(old), targets_of(new)
    if _key(olds[0]) != _key(news[0]):
        yield f"the target was {olds[0]['column']!r} and would be {news[0]['column']!r}"
    places = {_key(olds[0]): 0} | {_key(target): k for k, target in enumerate(news)}
    stored = cache(lambda: (own := head.stored()) and Plan.from_bytes(own, planned.limits))
    for j, before in enumerate(olds):
        if (k := places.get(_key(before))) is None:
            yield f"{before['column']!r} would no longer be a target"
        elif may_be_rescaled(before["kind"], news[k]["kind"]) and (earlier_plan := stored()):
            change = kind_change(earlier_plan.spaces[j], planned.spaces[k])
            yield from [f"for {before['column']!r}, " * (j > 0) + change] if change else ()
    units = {_key(column): column.get("unit") for column in (*olds, *old["features"])}
    for column in (*news, *new["features"]):
        unit = column.get("unit")
        if not _is_same_unit(earlier := units.get(_key(column), unit), unit):
            yield (
                f"the unit of {column['column']!r} was {earlier or 'not given'} "
                f"and would be {unit or 'not given'}"
            )


def _is_same_unit(one: str | None, other: str | None) -> bool:
    """Whether two spellings mean the same unit, as `h` and `hour` do."""
    if one == other or one is None or other is None:
        return one == other
    try:
        return conversion(one, other) == (1, 0)
    except InputError:
        return False


def _key(column: dict[str, Any]) -> str:
    return fold(column["column"])
