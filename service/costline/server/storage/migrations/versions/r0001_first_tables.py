"""Datasets, models, comparisons and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _create_resource(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("position", name=f"pk_{name}"),
        sa.UniqueConstraint("id", name=f"uq_{name}_id"),
        sqlite_autoincrement=True,
    )


def upgrade() -> None:
    _create_resource("datasets")
    op.create_table(
        "dataset_parts",
        sa.Column(
            "dataset_id",
            sa.Text,
            sa.ForeignKey("datasets.id", name="fk_dataset_parts_dataset_id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("parquet", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "start", name="pk_dataset_parts"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Trying to compress Parquet again would take longer than storing it.
        op.execute("ALTER TABLE dataset_parts ALTER COLUMN parquet SET STORAGE EXTERNAL")
    _create_resource(
        "models",
        sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id", name="fk_models_dataset_id")),
        sa.Column("fitted", sa.Text, nullable=False),
    )
    op.create_table(
        "model_references",
        *(
            sa.Column(
                name,
                sa.Text,
                sa.ForeignKey("models.id", name=f"fk_model_references_{name}", ondelete="CASCADE"),
            )
            for name in ("model_id", "refers_to")
        ),
        sa.PrimaryKeyConstraint("model_id", "refers_to", name="pk_model_references"),
    )
    _create_resource(
        "comparisons",
        *(
            sa.Column(name, sa.Text, sa.ForeignKey(referent, name=f"fk_comparisons_{name}"), nullable=False)
            for name, referent in (("dataset_id", "datasets.id"), ("model_id", "models.id"))
        ),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("heartbeats", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    for table, column in (
        ("models", "dataset_id"),
        ("model_references", "refers_to"),
        ("comparisons", "dataset_id"),
        ("comparisons", "model_id"),
        ("jobs", "status"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])
