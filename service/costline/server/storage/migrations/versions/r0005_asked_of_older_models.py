"""Fills `models.asked` for the fits of 0.1.0, which did not record what was requested and what was a default."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_UNRECORDED = sa.text("SELECT id FROM models WHERE asked IS NULL AND dataset_id IS NOT NULL")
_MODEL = sa.text("SELECT document FROM models WHERE id = :id")
_COMPARISON = sa.text("SELECT document FROM comparisons WHERE model_id = :id")
_PARQUET = sa.text("SELECT parquet FROM dataset_parts WHERE dataset_id = :id ORDER BY start")
_RECORD = sa.text("UPDATE models SET asked = :asked WHERE id = :id")
# The reason that a comparison gave when it left a row out for a blank cell.
_BLANK_CELL = re.compile(r"'(.*)' is missing", re.DOTALL)


def upgrade() -> None:
    connection = op.get_bind()
    for id in connection.scalars(_UNRECORDED).all():
        model = json.loads(connection.scalar(_MODEL, {"id": id}))
        # An update has no fit of its own.
        if not model.get("parent_id"):
            connection.execute(_RECORD, {"id": id, "asked": json.dumps(_asked(connection, id, model))})


def _asked(connection: sa.Connection, id: str, model: dict[str, Any]) -> dict[str, Any]:
    validation = model["spec"]["validation"]
    default_folds = "loo" if validation["group_by"] or model["rows"]["train"] <= 30 else 10
    # Folds that equal the default may have been requested, but nothing stored says so.
    folds = None if validation["folds"] == default_folds else validation["folds"]
    if comparison := connection.scalar(_COMPARISON, {"id": id}):
        request = json.loads(comparison)["spec"]
        return {"folds": folds, "exclusions": len(request["exclude"]), "screens_costs": not request["candidates"]}
    return {"folds": folds, "exclusions": _requested_exclusions(connection, model), "screens_costs": False}


def _requested_exclusions(connection: sa.Connection, model: dict[str, Any]) -> int:
    """A comparison that has since been deleted may have appended exclusions, each naming a cell that is blank."""
    exclusions = model["spec"]["exclude"]
    count, table = len(exclusions), None
    while count and (blank := _BLANK_CELL.fullmatch(exclusions[count - 1]["reason"])):
        if table is None:
            # Every start of the service loads this file, and few need polars for it.
            import polars as pl

            table = pl.read_parquet(b"".join(connection.scalars(_PARQUET, {"id": model["dataset_id"]})))
        if blank[1] not in table.columns or table.get_column(blank[1])[exclusions[count - 1]["row"] - 1] is not None:
            break
        count -= 1
    return count
