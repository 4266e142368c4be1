"""The choice of a price index, which inflation and a project's estimate share."""

from typing import Any

from costline.web.choices import index_choices
from costline.web.form import Form, given
from costline.web.typed_numbers import share
from costline.workflows import datasets, examples
from costline.workflows.workspace import Workspace

_SHIPPED_COLUMNS = ["year", "gdp_price_index", "cpi_u"]


def index_in(form: Form, name: str) -> dict[str, Any]:
    if not form.text(f"{name}.dataset_id"):
        return {}
    columns = {field: form.text(f"{name}.{field}") for field in ("dataset_id", "year", "raw", "weighted")}
    return given(**columns, future_rate=form.read(f"{name}.future_rate", share))


def store_if_shipped(workspace: Workspace, form: Form, name: str) -> None:
    if form.text(f"{name}.dataset_id") == examples.PRICES.id:
        examples.stored(workspace, examples.PRICES)


def index_fields(workspace: Workspace, form: Form, name: str) -> dict[str, Any]:
    """What its fields offer."""
    chosen, columns = form.text(f"{name}.dataset_id"), []
    if chosen == examples.PRICES.id:
        columns = _SHIPPED_COLUMNS
    elif chosen and workspace.store.holds("dataset", chosen):
        columns = [column.name for column in datasets.load(workspace, chosen).columns]
    return {"datasets": index_choices(workspace, chosen), "columns": columns}
