"""Diagnostics, kept once they are computed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "diagnostics",
        sa.Column("model_id", sa.String(32), nullable=False),
        sa.Column("scale", sa.String(16), nullable=False),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("report", sa.LargeBinary),
        sa.Column("error", sa.JSON),
        sa.PrimaryKeyConstraint("model_id", "scale", name="pk_diagnostics"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_diagnostics_model_id", ondelete="CASCADE"
        ),
    )
