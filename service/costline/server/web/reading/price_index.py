"""The choice of a price index, which inflation and a project's estimate share."""

from typing import Any

from costline.columns import Names
from costline.server.operations import catalog, datasets, examples
from costline.server.operations.workspace import Workspace
from costline.server.web.choices import index_choices
from costline.server.web.html_form import HtmlForm, given
from costline.server.web.typed_numbers import yearly_rate

_SHIPPED_COLUMNS = ["year", "gdp_price_index", "cpi_u"]


def index_in(form: HtmlForm, name: str) -> dict[str, Any]:
    if not form.text(f"{name}.dataset_id"):
        return {}
    columns = {field: form.text(f"{name}.{field}") for field in ("dataset_id", "year", "raw", "weighted")}
    return given(**columns, future_rate=form.read(f"{name}.future_rate", yearly_rate))


def store_if_shipped(workspace: Workspace, form: HtmlForm, name: str) -> None:
    if form.text(f"{name}.dataset_id") == examples.PRICES.id:
        examples.stored(workspace, examples.PRICES)


def index_fields(workspace: Workspace, form: HtmlForm, name: str) -> dict[str, Any]:
    """What its fields offer."""
    chosen, columns = form.text(f"{name}.dataset_id"), []
    if chosen == examples.PRICES.id:
        columns = _SHIPPED_COLUMNS
    elif chosen and catalog.exists(workspace, "dataset", chosen):
        columns = [column.name for column in datasets.load(workspace, chosen).columns]
    # Another index has been chosen, and these were the last one's.
    for field in (f"{name}.{column}" for column in ("year", "raw", "weighted")):
        if columns and not Names(columns).matches(form.text(field) or ""):
            form.clear(field)
    return {"datasets": index_choices(workspace, chosen), "columns": columns}
