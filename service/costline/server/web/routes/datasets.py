"""The list of datasets, one dataset with its drivers, and its rows."""

import numpy as np
from fastapi import APIRouter, Response

from costline.data.tables.write import WrittenFormat
from costline.reports.lineage import lineage
from costline.reports.source_listings import skipped_lines
from costline.server.api import responses
from costline.server.api.parsing.queries import Paging
from costline.server.api.permissions import allow
from costline.server.operations import catalog, datasets, exploration, suggestions
from costline.server.operations.catalog import Search
from costline.server.operations.rows import rows_as_written, whole_table
from costline.server.web.carried import CarriedChoices
from costline.server.web.choices import newest, wanted_page
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage

router = APIRouter(prefix="/datasets")

_FIRST_ROWS, _ROWS_IN_A_PAGE, _MOST_CELLS = 4, 100, 10_000


@router.get("")
@allow("write")
def list_datasets(page: CurrentPage) -> Response:
    form = page.asked()
    listed = newest(page.workspace, "dataset", *wanted_page(form))
    names = catalog.names_of(page.workspace, "dataset", (one.get("parent_id") for one in listed.items))
    return page.show("datasets", form, listed=listed, names=names)


@router.get("/{dataset_id}")
@allow("write")
async def read_dataset(dataset_id: str, page: CurrentPage) -> Response:
    return await page.work(lambda: dataset_page(page, dataset_id, page.asked()))


@np.errstate(all="ignore")
def dataset_page(page: CurrentPage, dataset_id: str, form: HtmlForm) -> Response:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.dataset_page import Explored

    workspace = page.workspace
    history, table = exploration.dataset_to_show(workspace, dataset_id)
    dataset, lots = history.document, suggestions.likely_lots(table)
    outcome = ranking = None
    is_unasked = not form.text("target")
    # A guess is not carried on, since a step may bring a better one.
    carried = CarriedChoices.in_form(form)
    if target := form.text("target") or suggestions.likely_target(table):
        form.fill("target", target)
        with form.catching_faults(otherwise="target"):
            outcome, ranking = exploration.ranked(table, target)
    # Data that cannot be ranked is no fault of whoever only opened it.
    unranked = form.take_fault("target") if is_unasked else None
    if unranked:
        form.status = 200
    # Ticks that were made for another target say nothing of this one.
    if ranking and form.text("ranked") != target:
        form.choose("use", [] if lots else suggestions.likely_drivers(table, ranking))
    return page.show(
        "dataset",
        form,
        dataset=dataset,
        history=history,
        carried=carried,
        may_delete=page.may_delete("dataset", dataset_id),
        first_rows=rows_as_written(table, 0, _FIRST_ROWS),
        steps=lineage(history),
        skipped=skipped_lines(history),
        is_guess=bool(ranking and is_unasked and not suggestions.is_a_cost(table.whole(ranking.target))),
        targets=suggestions.possible_targets(table),
        currency=suggestions.currency_in_doubt(table, ranking.target) if ranking else None,
        unranked=unranked,
        added_warnings=history.added_warnings,
        lots=lots,
        lot_totals=suggestions.likely_lot_totals(table),
        ranking=ranking,
        explored=Explored(dataset, table, outcome, ranking),
        models=newest(workspace, "model", 10, None, Search(dataset_id=dataset_id)).items,
    )


@router.get("/{dataset_id}/rows")
@allow("write")
async def list_rows(dataset_id: str, page: CurrentPage) -> Response:
    def work() -> Response:
        dataset, table = datasets.load(page.workspace, dataset_id), datasets.table(page.workspace, dataset_id)
        start = Paging(cursor=page.asked().text("cursor")).position or 0
        length = min(_ROWS_IN_A_PAGE, 1 + _MOST_CELLS // len(table.names))
        rows = rows_as_written(table, start, length)
        carried = CarriedChoices.in_form(page.asked())
        return page.show("rows", dataset=dataset, rows=rows, start=start, length=length, carried=carried)

    return await page.work(work)


@router.get("/{dataset_id}/rows.{format}")
@allow("write")
async def download_rows(dataset_id: str, format: WrittenFormat, page: CurrentPage) -> Response:
    """The format is in the address, since a link cannot send `Accept`."""
    return await page.work(
        lambda: responses.table_file(dataset_id, format, whole_table(page.workspace, dataset_id, format))
    )
