"""Refusing a new version that changes its name's target, kind or units."""

from collections.abc import Iterator
from typing import Any

from gpengine.errors import InputError, Notice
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
    before, after = old["target"], new["target"]
    if _key(before) != _key(after):
        yield f"the target was {before['column']!r} and would be {after['column']!r}"
    if may_be_rescaled(before["kind"], after["kind"]) and (stored := head.stored()):
        earlier_plan = Plan.from_bytes(stored, planned.limits)
        if change := kind_change(earlier_plan.space, planned.space):
            yield change
    units = {_key(column): column.get("unit") for column in (before, *old["features"])}
    for column in (after, *new["features"]):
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
