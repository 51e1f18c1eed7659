"""Which of a name's versions may be its head: the one that the next version follows."""

import sqlalchemy as sa

from gpengine_service.store.records import VIABLE, Status
from gpengine_service.store.tables import models

VersionFilter = sa.ColumnElement[bool]

ANY_VIABLE = models.c.status.in_(VIABLE)


def parents(named_origin: str | None) -> VersionFilter:
    """The versions that rows may be added to.

    A failed batch is one, so that its rows stay. An upload whose every version failed is passed
    over while the name has a viable one, unless it is the upload that the request named.
    """
    other = models.alias()
    viable = sa.exists().where(other.c.name == models.c.name, other.c.status.in_(VIABLE))
    origin = origin_of(models)
    is_wanted = viable.where(origin_of(other) == origin) | ~viable | (origin == named_origin)
    return ANY_VIABLE | ((models.c.status == Status.FAILED) & is_wanted)


def origin_of(table: sa.FromClause) -> sa.ColumnElement[str]:
    """`ModelRecord.origin`, in SQL."""
    return sa.func.coalesce(table.c.lineage["origin"].as_string(), table.c.id)
