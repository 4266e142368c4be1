"""Which estimate revises which, and what each alias meant to an estimate that named it."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "estimate_revisions",
        _estimate("estimate_revisions", "estimate_id"),
        _estimate("estimate_revisions", "revision_of"),
        sa.PrimaryKeyConstraint("estimate_id", name="pk_estimate_revisions"),
    )
    op.create_index("ix_estimate_revisions_revision_of", "estimate_revisions", ["revision_of"])
    aliases = op.create_table(
        "estimate_aliases",
        _estimate("estimate_aliases", "estimate_id"),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "alias", "model_id")),
        sa.PrimaryKeyConstraint("estimate_id", "name", "alias", name="pk_estimate_aliases"),
    )
    connection, estimates = op.get_bind(), sa.table("estimates", sa.column("id"), sa.column("document"))
    # One at a time, since a document may be large.
    for id in connection.scalars(sa.select(estimates.c.id)).all():
        document = json.loads(connection.scalars(sa.select(estimates.c.document).where(estimates.c.id == id)).one())
        pairs = zip(document["spec"]["elements"], document["elements"], strict=True)
        for reference, model_id in {stated.get("model") or "": cost["model_id"] for stated, cost in pairs}.items():
            name, _, alias = reference.partition("@")
            if alias and not alias.isdigit():
                connection.execute(aliases.insert().values(estimate_id=id, name=name, alias=alias, model_id=model_id))


def _estimate(table: str, column: str) -> sa.Column[str]:
    key = sa.ForeignKey("estimates.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Text, key, nullable=False)
