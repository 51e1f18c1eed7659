"""The current schema. A change here needs a migration, which a test checks."""

import sqlalchemy as sa

# Named constraints can be altered later, on SQLite too.
metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)

# With its project. SQLite has no lengths, so there it needed no migration.
QUALIFIED_NAME = sa.String(100).with_variant(sa.String(131), "postgresql")

# Entries and models are numbered within their project, so that no gap tells of another's.
projects = sa.Table(
    "projects",
    metadata,
    sa.Column("name", sa.String(30), primary_key=True),
    sa.Column("last_number", sa.BigInteger, nullable=False),
)

# A name's counter outlives its models, so that a version number is never reused.
names = sa.Table(
    "names",
    metadata,
    sa.Column("name", QUALIFIED_NAME, primary_key=True),
    sa.Column("last_version", sa.Integer, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("id", sa.String(32), nullable=False, unique=True),
    sa.Column("name", sa.ForeignKey("names.name"), nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("description", sa.JSON, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    # Not a foreign key: the record of a parent outlives it.
    sa.Column("lineage", sa.JSON(none_as_null=True)),
    sa.Column("project", sa.String(30), nullable=False, server_default="default"),
    sa.Column("number", sa.BigInteger),  # of the audit entry that added it
    sa.UniqueConstraint("name", "version"),
    sa.Index(None, "project", "number"),
    sqlite_autoincrement=True,
)

# Apart from `models`, so that a progress report doesn't rewrite megabytes.
payloads = sa.Table(
    "payloads",
    metadata,
    sa.Column("model_id", sa.ForeignKey("models.id"), primary_key=True),
    sa.Column("plan", sa.LargeBinary),
    sa.Column("artifact", sa.LargeBinary),
)

# A row with neither a report nor an error is waiting for a worker.
diagnostics = sa.Table(
    "diagnostics",
    metadata,
    sa.Column("model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("scale", sa.String(16), primary_key=True),
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("report", sa.LargeBinary),  # JSON, ready to send
    sa.Column("error", sa.JSON(none_as_null=True)),
)

aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("name", sa.ForeignKey("names.name"), primary_key=True),
    sa.Column("alias", sa.String(100), primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False, index=True),
)

# No foreign key: a batch's scores stay for as long as any version holds its rows.
scores = sa.Table(
    "scores",
    metadata,
    sa.Column("name", QUALIFIED_NAME, primary_key=True),
    sa.Column("origin", sa.String(32), nullable=False),  # of the line that the batch was added to
    sa.Column("batch", sa.Integer, primary_key=True),  # the version that added it
    sa.Column("version", sa.Integer, primary_key=True),  # the one that forecast it
    sa.Column("target", sa.String(64), primary_key=True),  # a hash, since a header can be long
    sa.Column("model_id", sa.String(32), nullable=False),
    sa.Column("is_parent", sa.Boolean, nullable=False),
    sa.Column("aliases", sa.JSON, nullable=False),
    sa.Column("score", sa.JSON, nullable=False),
)

# No foreign key: a retry must not bring back a model that has been deleted since.
receipts = sa.Table(
    "receipts",
    metadata,
    sa.Column("actor", sa.String(100), primary_key=True, server_default="anonymous"),
    sa.Column("key", sa.String(255), primary_key=True),
    sa.Column("fingerprint", sa.String(64), nullable=False),
    sa.Column("expires_at", sa.DateTime, nullable=False, index=True),  # UTC
    sa.Column("model", sa.JSON, nullable=False),
    sa.Column("answered", sa.Boolean, nullable=False),
    sa.Column("model_id", sa.String(32), index=True),
)

# A revoked key keeps its row: its name stays its own, and the service stays closed.
api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("name", sa.String(64), primary_key=True),
    sa.Column("scope", sa.String(16), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False, unique=True),
    sa.Column("created_at", sa.DateTime, nullable=False),  # UTC
    sa.Column("revoked_at", sa.DateTime),  # UTC
    sa.Column("project", sa.String(30)),
)

# Triggers refuse every change but an insert. No foreign key: an entry outlives its model.
audit = sa.Table(
    "audit",
    metadata,
    # SQLite numbers rows only in a column of the type INTEGER, which has 64 bits there.
    sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("time", sa.DateTime, nullable=False, index=True),  # UTC
    sa.Column("actor", sa.String(100), nullable=False, index=True),
    sa.Column("action", sa.String(16), nullable=False, index=True),
    sa.Column("request_id", sa.String(128), index=True),
    sa.Column("model_id", sa.String(32), index=True),
    sa.Column("name", sa.String(100), index=True),
    sa.Column("version", sa.Integer),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("project", sa.String(30), nullable=False, server_default="default"),
    sa.Column("number", sa.BigInteger),  # or, from before there were projects, its position
    sa.Index(None, "project", "position"),
    sqlite_autoincrement=True,
)

# The buckets of the histograms in /metrics, to which every process adds.
timings = sa.Table(
    "timings",
    metadata,
    sa.Column("metric", sa.String(16), primary_key=True),
    sa.Column("labels", sa.String(200), primary_key=True),  # their values, with spaces between
    sa.Column("bound", sa.String(16), primary_key=True),  # text, since the last is infinite
    sa.Column("events", sa.BigInteger, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
)
