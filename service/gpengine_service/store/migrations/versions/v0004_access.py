"""API keys, the audit trail, metrics, and idempotency keys for each caller."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_REFUSAL = "'The audit trail is append-only'"
_ABORT = f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
_GUARDS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit {_ABORT}",
        f"CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit {_ABORT}",
        # INSERT OR REPLACE deletes a row without firing the trigger above.
        "CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit "
        f"WHEN EXISTS (SELECT 1 FROM audit WHERE position = NEW.position) {_ABORT}",
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE EXCEPTION {_REFUSAL}; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def upgrade() -> None:
    with op.batch_alter_table("receipts") as receipts:
        receipts.add_column(
            sa.Column("actor", sa.String(100), nullable=False, server_default="anonymous")
        )
        receipts.drop_constraint("pk_receipts", type_="primary")
        receipts.create_primary_key("pk_receipts", ["actor", "key"])
    op.create_table(
        "api_keys",
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("scope", sa.String(16), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
        sa.PrimaryKeyConstraint("name", name="pk_api_keys"),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
    )
    op.create_table(
        "audit",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("actor", sa.String(100), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("request_id", sa.String(128)),
        sa.Column("model_id", sa.String(32)),
        sa.Column("name", sa.String(100)),
        sa.Column("version", sa.Integer),
        sa.Column("details", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_audit"),
        sqlite_autoincrement=True,
    )
    for column in ("time", "actor", "action", "request_id", "model_id", "name"):
        op.create_index(f"ix_audit_{column}", "audit", [column])
    for guard in _GUARDS[op.get_bind().dialect.name]:
        op.execute(guard)
    op.create_table(
        "timings",
        sa.Column("metric", sa.String(16), nullable=False),
        sa.Column("labels", sa.String(200), nullable=False),
        sa.Column("bound", sa.String(16), nullable=False),
        sa.Column("events", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("metric", "labels", "bound", name="pk_timings"),
    )
