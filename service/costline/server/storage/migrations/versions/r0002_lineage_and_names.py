"""What a derived dataset rests on, and a model's document without its projects' names."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "dataset_references",
        sa.Column(
            "dataset_id",
            sa.Text,
            sa.ForeignKey("datasets.id", name="fk_dataset_references_dataset_id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column(
            "refers_to",
            sa.Text,
            sa.ForeignKey("datasets.id", name="fk_dataset_references_refers_to", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("dataset_id", "refers_to", name="pk_dataset_references"),
    )
    op.create_index("ix_dataset_references_refers_to", "dataset_references", ["refers_to"])
    op.add_column("models", sa.Column("unnamed_document", sa.Text))
