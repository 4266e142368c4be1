"""Estimates, and the models and index that each rests on."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "estimates",
        sa.Column("position", _POSITION, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("dataset_id", sa.Text, sa.ForeignKey("datasets.id", name="fk_estimates_dataset_id")),
        sa.PrimaryKeyConstraint("position", name="pk_estimates"),
        sa.UniqueConstraint("id", name="uq_estimates_id"),
        sqlite_autoincrement=True,
    )
    its_position = sa.ForeignKey("estimates.position", name="fk_estimates_search_position", ondelete="CASCADE")
    op.create_table(
        "estimates_search",
        sa.Column("position", _POSITION, its_position, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("name", "target", "dataset_id")),
        sa.PrimaryKeyConstraint("position", name="pk_estimates_search"),
    )
    its_id = sa.ForeignKey("estimates.id", name="fk_estimate_models_estimate_id", ondelete="CASCADE")
    op.create_table(
        "estimate_models",
        sa.Column("estimate_id", sa.Text, its_id, nullable=False),
        sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", name="fk_estimate_models_model_id"), nullable=False),
        sa.PrimaryKeyConstraint("estimate_id", "model_id", name="pk_estimate_models"),
    )
    op.create_index("ix_estimates_dataset_id", "estimates", ["dataset_id"])
    op.create_index("ix_estimate_models_model_id", "estimate_models", ["model_id"])
