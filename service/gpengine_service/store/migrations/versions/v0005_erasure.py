"""Receipts name their model, and what was kept of deleted models loses its labels."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_models = sa.table(
    "models", sa.column("id"), sa.column("status"), sa.column("description", sa.JSON)
)
_receipts = sa.table(
    "receipts",
    *map(sa.column, ("actor", "key", "model_id")),
    sa.column("model", sa.JSON),
)
_DELETED = "This version was deleted."


def upgrade() -> None:
    op.add_column("receipts", sa.Column("model_id", sa.String(32)))
    op.create_index("ix_receipts_model_id", "receipts", ["model_id"])
    connection, cancelled = op.get_bind(), _models.c.status == "cancelled"
    for row in connection.execute(sa.select(_models).where(cancelled)).all():
        erasing = _models.update().where(_models.c.id == row.id)
        connection.execute(erasing.values(description=_erased(row.description)))
    living = set(connection.scalars(sa.select(_models.c.id).where(~cancelled)))
    for row in connection.execute(sa.select(_receipts)).all():
        model = row.model
        if model["id"] not in living:
            error = model["error"] and {"code": model["error"]["code"], "message": _DELETED}
            model = model | {"description": _erased(model["description"]), "error": error}
        this = _receipts.update().where(_receipts.c.actor == row.actor, _receipts.c.key == row.key)
        connection.execute(this.values(model_id=model["id"], model=model))


def _erased(description: dict[str, Any]) -> dict[str, Any]:
    """A copy of `tombstone.description` as it was at this revision."""
    return {
        "n_rows": description["n_rows"],
        "data_sha256": description["data_sha256"],
        "target": {"column": "", "kind": description["target"]["kind"], "reason": _DELETED},
        "features": [],
        "warnings": [{"code": "model_deleted", "message": _DELETED}],
    }
