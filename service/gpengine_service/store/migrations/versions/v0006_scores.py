"""The track record, and stored diagnostics with the right names for their figures."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_diagnostics = sa.table(
    "diagnostics", sa.column("model_id"), sa.column("scale"), sa.column("report", sa.LargeBinary)
)
_RMSE = "the model typically missed by", "the model's RMSE was"
_RMSE_OF_AVERAGE = "where guessing the average missed by", "where that of guessing the average was"


def upgrade() -> None:
    op.create_table(
        "scores",
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("origin", sa.String(32), nullable=False),
        sa.Column("batch", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("target", sa.String(64), nullable=False),
        sa.Column("model_id", sa.String(32), nullable=False),
        sa.Column("is_parent", sa.Boolean, nullable=False),
        sa.Column("aliases", sa.JSON, nullable=False),
        sa.Column("score", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("name", "batch", "version", "target", name="pk_scores"),
    )
    connection, rows = op.get_bind(), _diagnostics
    keys = sa.select(rows.c.model_id, rows.c.scale).where(rows.c.report.is_not(None))
    for model_id, scale in connection.execute(keys).all():
        this = rows.c.model_id == model_id, rows.c.scale == scale
        report = json.loads(connection.execute(sa.select(rows.c.report).where(*this)).scalar_one())
        for candidate in report["candidates"]:
            candidate["integrated_log_evidence"] = candidate.pop("log_evidence")
        report["summary"] = report["summary"].replace(*_RMSE).replace(*_RMSE_OF_AVERAGE)
        content = json.dumps(report | {"verdicts": []}).encode()
        connection.execute(rows.update().where(*this).values(report=content))
