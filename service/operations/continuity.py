"""A name keeps its meaning, so that whoever asks it for forecasts can trust the numbers."""

from collections.abc import Iterator
from typing import Any

from gpengine.errors import InputError, Notice
from gpengine.tables import conversion
from gpengine.tables.cells import fold
from service.errors import ConflictError
from service.store import Admission, Head


def admission(description: dict[str, Any], allow_schema_change: bool) -> Admission:
    def admit(head: Head | None) -> None:
        if not allow_schema_change and (change := schema_change(head, description)):
            raise ConflictError(**change.to_dict())

    return admit


def schema_change(head: Head | None, description: dict[str, Any]) -> Notice | None:
    if head is None or not (changes := list(_changes(head.model.description, description))):
        return None
    return Notice(
        "schema_changed",
        f"This changes the meaning of {head.model.name}@{head.model.version}: "
        f"{'; '.join(changes)}. Use another name, or pass allow_schema_change=true.",
    )


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    before, after = old["target"], new["target"]
    if _key(before) != _key(after):
        yield f"the target was {before['column']!r} and would be {after['column']!r}"
    if before["kind"] != after["kind"]:
        yield f"the kind was {before['kind']} and would be {after['kind']}"
    units = {_key(column): column.get("unit") for column in (before, *old["features"])}
    for column in (after, *new["features"]):
        unit = column.get("unit")
        if not _is_same_unit(earlier := units.get(_key(column), unit), unit):
            yield (
                f"the unit of {column['column']!r} was {earlier or 'not given'} "
                f"and would be {unit or 'not given'}"
            )


def _is_same_unit(one: str | None, other: str | None) -> bool:
    """`h` and `hour` are."""
    if one == other or one is None or other is None:
        return one == other
    try:
        return conversion(one, other) == (1, 0)
    except InputError:
        return False


def _key(column: dict[str, Any]) -> str:
    return fold(column["column"])
