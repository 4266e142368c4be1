"""The tables. A change here needs a revision in migrations/versions."""

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

_POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _resource(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        # The order of arrival, which lists page by.
        sa.Column("position", _POSITION, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        # Text rather than JSONB, which reorders keys and respells numbers.
        sa.Column("document", sa.Text, nullable=False),
        *columns,
        sqlite_autoincrement=True,
    )


datasets = _resource("datasets")

# A dataset's Parquet file, cut into parts, since the drivers copy a value twice while they store it.
dataset_parts = sa.Table(
    "dataset_parts",
    metadata,
    sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("parquet", sa.LargeBinary, nullable=False),
)

# A derived dataset's parent, and any dataset that one of its steps read.
dataset_references = sa.Table(
    "dataset_references",
    metadata,
    sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("refers_to", sa.Text, sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True, index=True),
)

models = _resource(
    "models",
    sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id"), index=True),
    sa.Column("fitted", sa.Text, nullable=False),
    # What an `estimate` key reads, where the document's warnings name a project. See also redaction.py.
    sa.Column("unnamed_document", sa.Text),
    # Which parts of a fit's spec were requested, and not defaults. Null for an update or a published equation.
    sa.Column("asked", sa.Text),
)

model_references = sa.Table(
    "model_references",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("refers_to", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True, index=True),
)

comparisons = _resource(
    "comparisons",
    sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id"), nullable=False, index=True),
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id"), nullable=False, index=True),
)

# The dataset is its price index.
estimates = _resource("estimates", sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id"), index=True))

estimate_models = sa.Table(
    "estimate_models",
    metadata,
    sa.Column("estimate_id", sa.Text, sa.ForeignKey("estimates.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id"), primary_key=True, index=True),
)

estimate_revisions = sa.Table(
    "estimate_revisions",
    metadata,
    sa.Column("estimate_id", sa.Text, sa.ForeignKey("estimates.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("revision_of", sa.Text, sa.ForeignKey("estimates.id", ondelete="CASCADE"), nullable=False, index=True),
)

# The model that each alias, or `latest`, meant when an estimate was made.
estimate_aliases = sa.Table(
    "estimate_aliases",
    metadata,
    sa.Column("estimate_id", sa.Text, sa.ForeignKey("estimates.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("alias", sa.Text, primary_key=True),
    sa.Column("model_id", sa.Text, nullable=False),
)

# Tables of their own, since SQLite reads through a long document to reach the columns after it.
SEARCH_TABLES = {
    resources: sa.Table(
        f"{resources.name}_search",
        metadata,
        sa.Column("position", _POSITION, sa.ForeignKey(resources.c.position, ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("target", sa.Text),
        sa.Column("dataset_id", sa.Text),
    )
    for resources in (datasets, models, comparisons, estimates)
}

library_names = sa.Table(
    "library_names",
    metadata,
    sa.Column("position", _POSITION, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("latest", sa.Integer, nullable=False),
)

library_versions = sa.Table(
    "library_versions",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("library_names.name"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id"), nullable=False, index=True),
    sa.Column("note", sa.Text),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("by", sa.Text),
    # For an imported version, what tells its sender's name from any namesake, and its number there.
    sa.Column("series", sa.Text),
    sa.Column("sent_version", sa.BigInteger),
)

library_aliases = sa.Table(
    "library_aliases",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("library_names.name"), primary_key=True),
    sa.Column("alias", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
)

library_moves = sa.Table(
    "library_moves",
    metadata,
    sa.Column("position", _POSITION, primary_key=True),
    sa.Column("name", sa.Text, sa.ForeignKey("library_names.name"), nullable=False, index=True),
    sa.Column("alias", sa.Text, nullable=False),
    sa.Column("version", sa.Integer),
    sa.Column("previous_version", sa.Integer),
    sa.Column("note", sa.Text),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("by", sa.Text),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("created_at", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("created_by", sa.Text),
)

# No foreign keys, since an event outlives what it speaks of.
events = sa.Table(
    "events",
    metadata,
    sa.Column("position", _POSITION, primary_key=True),
    sa.Column("at", sa.Text, nullable=False),
    sa.Column("by", sa.Text),
    # For searching, since the two databases disagree on the case of letters beyond ASCII.
    sa.Column("by_folded", sa.Text),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("dataset_id", sa.Text),
    sa.Column("model_id", sa.Text),
    sa.Column("comparison_id", sa.Text),
    sa.Column("estimate_id", sa.Text),
    sa.Column("job_id", sa.Text),
    sa.Column("name", sa.Text),
    sa.Column("alias", sa.Text),
    sa.Column("version", sa.Integer),
    sa.Column("previous_version", sa.Integer),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # A count rather than a time, so that machines need not agree on the clock.
    sa.Column("heartbeats", sa.BigInteger, nullable=False),
)
