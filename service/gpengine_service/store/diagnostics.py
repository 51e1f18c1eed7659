"""A model's diagnostics on each scale. Once a scale has its outcome, that never changes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from gpengine.errors import Notice
from gpengine_service.store.database import Store
from gpengine_service.store.records import Job
from gpengine_service.store.tables import diagnostics, models

_WAITING = sa.and_(diagnostics.c.report.is_(None), diagnostics.c.error.is_(None))


class Outcome(NamedTuple):
    report: bytes | None
    error: dict[str, Any] | None


class DiagnosticsStore(Store):
    def outcome(self, model_id: str, scale: str) -> Outcome | None:
        """The report or the error, or None until there is one."""
        query = sa.select(diagnostics.c.report, diagnostics.c.error).where(
            diagnostics.c.model_id == model_id, diagnostics.c.scale == scale, ~_WAITING
        )
        with self._database.transaction() as connection:
            row = connection.execute(query).first()
        return Outcome(*row) if row else None

    def ask_for(self, model_id: str, scales: Iterable[str]) -> None:
        """Queue the diagnostics on these scales, unless already asked for or the model is gone."""
        added: list[str] = []
        with self._database.transaction() as connection:
            for scale in scales:
                row = (
                    sa.select(models.c.id, sa.literal(scale), sa.literal(0))
                    .where(models.c.id == model_id)
                    .with_for_update(read=True, key_share=True)  # waits out a deletion under way
                )
                added += connection.scalars(
                    self._database.dialect.insert(diagnostics)
                    .from_select(["model_id", "scale", "crashes"], row)
                    .on_conflict_do_nothing()
                    .returning(diagnostics.c.scale)
                )
            if added:
                self._database.dialect.enqueue(connection, Job("diagnose", model_id))

    def unfinished(self) -> list[str]:
        """The models with a scale that is waiting."""
        query = sa.select(diagnostics.c.model_id).where(_WAITING).distinct()
        with self._database.transaction() as connection:
            return list(connection.scalars(query))

    def waiting(self, model_id: str) -> list[str]:
        """The model's scales that have no outcome yet."""
        query = sa.select(diagnostics.c.scale).where(diagnostics.c.model_id == model_id, _WAITING)
        with self._database.transaction() as connection:
            return list(connection.scalars(query))

    def finish(self, model_id: str, scale: str, outcome: bytes | Notice) -> None:
        values = {"report": outcome} if isinstance(outcome, bytes) else {"error": outcome.to_dict()}
        with self._database.transaction() as connection:
            connection.execute(
                _waiting(model_id).where(diagnostics.c.scale == scale).values(values)
            )

    def fail(self, model_id: str, error: Notice) -> None:
        with self._database.transaction() as connection:
            connection.execute(_waiting(model_id).values(error=error.to_dict()))

    def count_crash(self, model_id: str) -> int | None:
        """Count a crash, and return the total, or None if nothing is waiting."""
        counting = _waiting(model_id).values(crashes=diagnostics.c.crashes + 1)
        with self._database.transaction() as connection:
            return max(connection.scalars(counting.returning(diagnostics.c.crashes)), default=None)


def _waiting(model_id: str) -> sa.Update:
    return diagnostics.update().where(diagnostics.c.model_id == model_id, _WAITING)
