"""The library, what lists are searched by, and what a model's caller asked for."""

import json
from unicodedata import normalize

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_DOCUMENTS_AT_ONCE = 100


def upgrade() -> None:
    op.add_column("models", sa.Column("asked", sa.Text))
    for resources in ("datasets", "models", "comparisons"):
        _fill(_create_search(resources), resources)
    _create_library()


def _position(*constraints: sa.ForeignKey) -> sa.Column[int]:
    return sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), *constraints, nullable=False)


def _create_search(resources: str) -> sa.Table:
    table = f"{resources}_search"
    return op.create_table(
        table,
        _position(sa.ForeignKey(f"{resources}.position", name=f"fk_{table}_position", ondelete="CASCADE")),
        *(sa.Column(name, sa.Text) for name in ("name", "target", "dataset_id")),
        sa.PrimaryKeyConstraint("position", name=f"pk_{table}"),
    )


def _fill(search: sa.Table, resources: str) -> None:
    stored, connection = sa.table(resources, sa.column("position"), sa.column("document")), op.get_bind()
    query, last = stored.select().order_by(stored.c.position).limit(_DOCUMENTS_AT_ONCE), 0
    while rows := connection.execute(query.where(stored.c.position > last)).all():
        connection.execute(search.insert(), [{"position": row.position, **_searched(row.document)} for row in rows])
        last = rows[-1].position


def _searched(document: str) -> dict[str, str]:
    """Folded as this revision's code folds, which a later version must not change under it."""
    fields = json.loads(document)
    texts = {name: (fields.get(name) or "").replace("\0", " ") for name in ("name", "target", "dataset_id")}
    return {name: " ".join(normalize("NFC", text).split()).casefold() for name, text in texts.items()}


def _name_in(table: str) -> sa.Column[str]:
    return sa.Column("name", sa.Text, sa.ForeignKey("library_names.name", name=f"fk_{table}_name"), nullable=False)


def _create_library() -> None:
    op.create_table(
        "library_names",
        _position(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("latest", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_library_names"),
        sa.UniqueConstraint("name", name="uq_library_names_name"),
    )
    op.create_table(
        "library_versions",
        _name_in("library_versions"),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", name="fk_library_versions_model_id"), nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", "version", name="pk_library_versions"),
    )
    op.create_table(
        "library_aliases",
        _name_in("library_aliases"),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("name", "alias", name="pk_library_aliases"),
    )
    op.create_table(
        "library_moves",
        _position(),
        _name_in("library_moves"),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("previous_version", sa.Integer),
        sa.Column("note", sa.Text),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_library_moves"),
    )
    op.create_index("ix_library_versions_model_id", "library_versions", ["model_id"])
    op.create_index("ix_library_moves_name", "library_moves", ["name"])
