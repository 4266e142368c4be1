"""Who filed a version, moved an alias or sent a job, and the table of events. What is there already has no author."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_IDENTIFIERS = ("dataset_id", "model_id", "comparison_id", "estimate_id", "job_id", "name", "alias")


def upgrade() -> None:
    op.add_column("library_versions", sa.Column("by", sa.Text))
    op.add_column("library_moves", sa.Column("by", sa.Text))
    op.add_column("jobs", sa.Column("created_by", sa.Text))
    op.create_table(
        "events",
        sa.Column("position", _POSITION, nullable=False),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("by", sa.Text),
        sa.Column("by_folded", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        *(sa.Column(name, sa.Text) for name in _IDENTIFIERS),
        sa.Column("version", sa.Integer),
        sa.Column("previous_version", sa.Integer),
        sa.PrimaryKeyConstraint("position", name="pk_events"),
    )
