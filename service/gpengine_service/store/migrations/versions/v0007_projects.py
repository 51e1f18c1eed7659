"""Projects. Whatever was there belongs to the default one."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("name", sa.String(30), nullable=False),
        sa.Column("last_number", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_projects"),
    )
    connection, last = op.get_bind(), 0
    for table, order in (("models", "number"), ("audit", "position")):
        op.add_column(
            table, sa.Column("project", sa.String(30), nullable=False, server_default="default")
        )
        op.add_column(table, sa.Column("number", sa.BigInteger))
        op.create_index(f"ix_{table}_project", table, ["project", order])
        last = max(last, connection.scalar(sa.text(f"SELECT max(position) FROM {table}")) or 0)
    op.execute("UPDATE models SET number = position")
    if last:
        op.bulk_insert(projects, [{"name": "default", "last_number": last}])
    op.add_column("api_keys", sa.Column("project", sa.String(30)))
    if connection.dialect.name == "postgresql":
        for table in ("names", "models", "aliases", "scores"):
            op.alter_column(table, "name", type_=sa.String(131))
