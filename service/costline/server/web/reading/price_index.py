"""The choice of a price index, which inflation and a project's estimate share."""

from calendar import month_name
from typing import Any

import numpy as np

from costline.columns import Names
from costline.data.preparation.index_layouts import naming_columns
from costline.data.preparation.periods import Periods, periods_in
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.typed import fits_type
from costline.server.operations import catalog, datasets, examples
from costline.server.operations.workspace import Workspace
from costline.server.web.choices import index_choices
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.typed_numbers import whole, yearly_rate

_SHIPPED_COLUMNS = ["year", "gdp_price_index", "cpi_u"]
_MOST_SERIES = 2_000


def index_in(form: HtmlForm, name: str) -> dict[str, Any]:
    if not form.text(f"{name}.dataset_id"):
        return {}
    fields = {field: form.text(f"{name}.{field}") for field in ("dataset_id", "year", "rates_in", "weighted")}
    fields["rates" if fields["rates_in"] else "raw"] = form.text(f"{name}.raw") or form.text(f"{name}.rates")
    return without_blanks(
        **fields,
        fiscal_start=form.read(f"{name}.fiscal_start", whole),
        future_rate=form.read(f"{name}.future_rate", yearly_rate),
    )


def store_if_shipped(workspace: Workspace, form: HtmlForm, name: str) -> None:
    if form.text(f"{name}.dataset_id") == examples.PRICES.id:
        examples.stored(workspace, examples.PRICES)


def index_fields(workspace: Workspace, form: HtmlForm, name: str, may_see_data: bool = True) -> dict[str, Any]:
    """The choices for the index's fields. Clears any choice that belongs to another index."""
    chosen, years, series = form.text(f"{name}.dataset_id"), list[str](), list[str]()
    if chosen == examples.PRICES.id:
        years, series = _SHIPPED_COLUMNS[:1], _SHIPPED_COLUMNS[1:]
    elif chosen and may_see_data and catalog.exists(workspace, "dataset", chosen):
        years, series = _choices_in(datasets.table(workspace, chosen))
    # Another index has been chosen, and these were the last one's.
    weighted = [] if chosen == examples.PRICES.id else series
    for field, offered in (("year", years), ("raw", series), ("rates", series), ("weighted", weighted)):
        if series and not Names(offered).matches(form.text(f"{name}.{field}") or ""):
            form.clear(f"{name}.{field}")
    if form.text(f"{name}.rates") and not form.text(f"{name}.rates_in"):
        form.fill(f"{name}.rates_in", "percent")
    return {
        "datasets": index_choices(workspace, chosen) if may_see_data else [(examples.PRICES.id, examples.PRICES.name)],
        "years": years,
        "columns": series,
        # One list chooses the series, under the name at which a refusal of it is shown.
        "series_field": "rates" if form.text(f"{name}.rates") else "raw",
        "is_shipped": chosen == examples.PRICES.id,
        "months": [(str(number), month_name[number]) for number in range(1, 13)],
    }


def _choices_in(table: Table) -> tuple[list[str], list[str]]:
    """The columns that may hold its years, likeliest first, and its series. With years across it, those are rows."""
    across = Periods.of_labels(table.names)
    if np.count_nonzero(~np.isnan(across.years)) > 1 and (naming := naming_columns(table, across)):
        return [], list(max(naming, key=lambda column: len(column.labels)).labels[:_MOST_SERIES])
    years = sorted(table.names, key=lambda name: not _holds_years(table.whole(name)))
    return years, sorted(years[1:], key=lambda name: table.column(name).type != "number") + years[:1]


def _holds_years(whole: WholeColumn) -> bool:
    if whole.column.type == "boolean" or len(whole.column.labels) > _MOST_SERIES:
        return False
    return bool(fits_type(periods_in(whole).years, "date").mean() > 0.5)
