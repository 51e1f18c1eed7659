"""The track record: how each added batch was forecast by the versions that came before it."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa

from gpengine.predictive.track import Amended, BatchScore
from gpengine.tables.cells import fold
from gpengine_service.store.aliases import aliases_of
from gpengine_service.store.database import Store
from gpengine_service.store.heads import origin_of
from gpengine_service.store.projects import bare, qualified
from gpengine_service.store.records import ModelRecord, Status
from gpengine_service.store.tables import aliases, models, scores

_IS_READY = models.c.status == Status.READY


def target_key(column: str) -> str:
    return sha256(fold(column).encode()).hexdigest()


class Scored(NamedTuple):
    """One target's results in one batch, as one version forecast them."""

    model_id: str
    version: int
    is_parent: bool
    """Whether it was the newest ready version of the batch's own line."""
    aliases: list[str]
    """Those that it had when the batch was added."""
    score: BatchScore
    target: str
    """Its `target_key`."""


class Findings(NamedTuple):
    """What a new version brings to the track record."""

    scored: Sequence[Scored] = ()
    amended: Mapping[str, Sequence[Amended]] = {}
    """By `target_key`."""


class InUse(NamedTuple):
    """A version that a name or an alias means."""

    project: str
    name: str
    version: int
    aliases: tuple[str, ...]
    model_id: str
    tally: tuple[int, int]
    """The count of its name's ready versions, and the last. The scores change only with these."""


class ScoreStore(Store):
    def of_name(
        self, name: str, target: str, origin: str | None = None, version: int = 0
    ) -> list[Scored]:
        """A target's scores, oldest first. With `origin`, only that line's and this `version`'s."""
        query = sa.select(scores).filter_by(name=qualified(name), target=target_key(target))
        if origin is not None:
            query = query.where((scores.c.origin == origin) | (scores.c.version == version))
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(scores.c.batch, scores.c.version.desc()))
            return [
                Scored(
                    r.model_id, r.version, r.is_parent, r.aliases, BatchScore(**r.score), r.target
                )
                for r in rows
            ]

    def in_use(self) -> list[InUse]:
        """In every project: a scored name's newest ready version, and those with an alias."""
        tallies = sa.select(models.c.name, sa.func.count(), sa.func.max(models.c.version)).where(
            _IS_READY
        )
        newest = sa.select(sa.func.max(models.c.position)).where(_IS_READY).group_by(models.c.name)
        query = sa.select(models.c.id, models.c.project, models.c.name, models.c.version).where(
            models.c.name.in_(sa.select(scores.c.name)),
            models.c.position.in_(newest) | models.c.id.in_(sa.select(aliases.c.model_id)),
        )
        with self._database.transaction() as connection:
            tally = {n: (k, last) for n, k, last in connection.execute(tallies.group_by("name"))}
            rows = connection.execute(query.order_by(models.c.position)).all()
            pointing = aliases_of(connection, [row.id for row in rows])
        return [
            InUse(
                project,
                bare(name),
                version,
                tuple(pointing[model_id]),
                model_id,
                tally.get(name, (0, 0)),
            )
            for model_id, project, name, version in rows
        ]

    def forecasters(self, model: ModelRecord) -> list[tuple[str, int, bool]]:
        """The id and number of each ready version that is to score this one's batch.

        They are the newest before it in its line, which is marked, and those that had an alias.
        """
        ready = sa.select(models.c.id, models.c.version).where(
            models.c.name == qualified(model.name), _IS_READY
        )
        before = ready.where(origin_of(models) == model.origin, models.c.version < model.version)
        aliased = list(model.lineage.aliases.values()) if model.lineage else []
        with self._database.transaction() as connection:
            parent = connection.execute(before.order_by(models.c.version.desc()).limit(1)).all()
            others = connection.execute(ready.where(models.c.id.in_(aliased))).all()
        return [(row.id, row.version, row in parent) for row in dict.fromkeys([*parent, *others])]


def add_findings(connection: sa.Connection, model_id: str, found: Findings) -> None:
    """Store the scores of the batch that this version added, and mark the results it amended."""
    this = sa.select(models.c.name, origin_of(models)).where(models.c.id == model_id)
    name, origin = connection.execute(this).one()
    line = sa.select(scores).filter_by(name=name, origin=origin).order_by(*scores.primary_key)
    for row in (
        connection.execute(line.with_for_update()).all() if any(found.amended.values()) else ()
    ):
        less = (score := BatchScore(**row.score)).less(found.amended.get(row.target, ()))
        if less != score:
            this_row = scores.update().where(
                *(key == row._mapping[key] for key in scores.primary_key)
            )
            connection.execute(this_row.values(score=less.model_dump(mode="json")))
    for each in found.scored:
        own = {"batch": each.score.batch, "score": each.score.model_dump(mode="json")}
        connection.execute(scores.insert(), each._asdict() | own | {"name": name, "origin": origin})


def drop_lost_batches(connection: sa.Connection, name: str) -> None:
    """After a deletion, drop the scores of the batches that no version holds any more."""
    holders = sa.exists().where(
        models.c.name == name,
        origin_of(models) == scores.c.origin,
        models.c.version >= scores.c.batch,
        models.c.status != Status.CANCELLED,
    )
    connection.execute(scores.delete().where(scores.c.name == name, ~holders))
