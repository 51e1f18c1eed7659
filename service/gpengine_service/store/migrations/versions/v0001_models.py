"""Names, models and their payloads."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "names",
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_names"),
    )
    op.create_table(
        "models",
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("progress", sa.Float, nullable=False),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("description", sa.JSON, nullable=False),
        sa.Column("error", sa.JSON),
        sa.PrimaryKeyConstraint("position", name="pk_models"),
        sa.UniqueConstraint("id", name="uq_models_id"),
        sa.UniqueConstraint("name", "version", name="uq_models_name_version"),
        sa.ForeignKeyConstraint(["name"], ["names.name"], name="fk_models_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "payloads",
        sa.Column("model_id", sa.String(32), nullable=False),
        sa.Column("plan", sa.LargeBinary),
        sa.Column("artifact", sa.LargeBinary),
        sa.PrimaryKeyConstraint("model_id", name="pk_payloads"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_payloads_model_id"),
    )
