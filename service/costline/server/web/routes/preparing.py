"""One step that makes a dataset from another."""

import re
from typing import Literal

from fastapi import APIRouter, Response

from costline.data.tables import Table
from costline.documents.common import Money
from costline.server.api.permissions import allow
from costline.server.operations import catalog, datasets, examples, suggestions
from costline.server.operations.rows import rows_as_written
from costline.server.web.carried import CarriedChoices
from costline.server.web.choices import dataset_choices
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.correction import chosen_cell, fill_in_clicked
from costline.server.web.reading.decimal_comma import respell_typed_cells
from costline.server.web.reading.price_index import index_fields, store_if_shipped
from costline.server.web.reading.steps import STEP, derivation_in, typed_cells
from costline.specs.preparation import DerivationRequest

router = APIRouter(prefix="/datasets/{dataset_id}/steps")

StepKind = Literal["filter", "inflation", "formula", "correct", "describe", "label", "append", "lots", "lookup", "like"]
# Where a step's own refusal is shown.
_MAIN_FIELDS = {
    "filter": f"{STEP}.where",
    "formula": f"{STEP}.formula",
    "append": f"{STEP}.dataset_id",
    "correct": "value",
}
_MOST_TICKED = 3


@router.get("/{kind}")
@allow("write")
async def step_form(dataset_id: str, kind: StepKind, page: CurrentPage) -> Response:
    def work() -> Response:
        form, table = page.asked(), datasets.table(page.workspace, dataset_id)
        if kind in ("inflation", "describe"):
            form.fill(f"{STEP}.column", form.text("target") or suggestions.likely_target(table))
        if kind == "inflation":
            form.fill(f"{STEP}.year", table.money.get(form.text(f"{STEP}.column") or "", Money()).base_year)
            form.fill(f"{STEP}.index", {"dataset_id": examples.PRICES.id, "year": "year", "raw": "gdp_price_index"})
        if kind == "lots" and (likely := suggestions.likely_lot_totals(table)):
            form.fill(STEP, {"quantity": likely.quantity, "total": likely.total})
        if kind == "correct":
            fill_in_clicked(form, table)
        return _step_page(page, dataset_id, table, kind, form)

    return await page.work(work)


@router.post("/{kind}")
@allow("write")
async def take_step(dataset_id: str, kind: StepKind, page: CurrentPage) -> Response:
    form, workspace = await page.posted(), page.workspace

    def work() -> Response:
        table = datasets.table(workspace, dataset_id)
        if not form.text("again"):
            with form.catching_faults(otherwise=_MAIN_FIELDS.get(kind, "")):
                if datasets.load(workspace, dataset_id).reading.decimal == ",":
                    respell_typed_cells(form, table)
                request = (
                    _with_typed_project(page, form, dataset_id, table)
                    if kind == "append"
                    else derivation_in(form, kind, table)
                )
                store_if_shipped(workspace, form, f"{STEP}.index")
                id = page.id_for(form, dataset_id + request.model_dump_json())
                datasets.derive_dataset(workspace, dataset_id, request, id)
                return page.go_to(_next_page(CarriedChoices.in_form(page.asked()), request, id))
        return _step_page(page, dataset_id, table, kind, form)

    return await page.work(work)


def _with_typed_project(page: CurrentPage, form: HtmlForm, dataset_id: str, table: Table) -> DerivationRequest:
    """The request to add rows. A project that was typed is first stored as data of its own."""
    if not (cells := typed_cells(form, table)):
        return derivation_in(form, "append", table)
    id = page.id_for(form, f"{dataset_id} {cells!r}")
    form.fill(f"{STEP}.dataset_id", id)
    try:
        request = derivation_in(form, "append", table)
    finally:
        form.clear(f"{STEP}.dataset_id")
    datasets.create_typed_row(page.workspace, id, dataset_id, cells, form.text(f"{STEP}.on_repeat"))
    return request


def _next_page(carried: CarriedChoices, request: DerivationRequest, id: str) -> str:
    for step in request.steps:
        if carried.refit and step.kind == "append":
            return carried.to_refit(id)
        carried = carried.after(step)
    return carried.to(f"/app/datasets/{id}")


def _step_page(page: CurrentPage, dataset_id: str, table: Table, kind: StepKind, form: HtmlForm) -> Response:
    workspace = page.workspace
    dataset = datasets.load(workspace, dataset_id)
    if not form.text("name"):
        form.fill("name", _next_name(dataset.name))
    return page.show(
        f"steps/{kind}",
        form,
        dataset=dataset,
        table=table,
        kind=kind,
        carried=CarriedChoices.in_form(page.asked()),
        index=index_fields(workspace, form, f"{STEP}.index") if kind == "inflation" else None,
        others=dataset_choices(workspace, form.text("like") or form.text(f"{STEP}.dataset_id"))
        if kind in ("append", "lookup", "like")
        else None,
        **(_lookup_fields(page, table, form) if kind == "lookup" else {}),
        **(_correction_fields(table, form) if kind == "correct" else {}),
    )


def _correction_fields(table: Table, form: HtmlForm) -> dict[str, object]:
    cell = chosen_cell(form, table)
    return {"cell": cell, "its_row": rows_as_written(table, cell.row - 1, 1) if cell else []}


def _lookup_fields(page: CurrentPage, table: Table, form: HtmlForm) -> dict[str, list[str]]:
    """The chosen table's columns. Until some are ticked, it matches on all that are shared and brings the rest."""
    chosen, names = form.text(f"{STEP}.dataset_id"), []
    if chosen and catalog.exists(page.workspace, "dataset", chosen):
        names = [column.name for column in datasets.load(page.workspace, chosen).columns]
    shared, unshared = [name for name in names if table.has(name)], [name for name in names if not table.has(name)]
    for field, offered in ((f"{STEP}.on", shared), (f"{STEP}.take", unshared)):
        if not set(form.all(field)) & set(offered):
            form.choose(field, offered if len(offered) <= _MOST_TICKED else [])
    return {"shared": shared, "unshared": unshared}


def _next_name(name: str) -> str:
    """`costs.csv` is followed by `costs.csv, step 1`, and that by `costs.csv, step 2`."""
    numbered = re.fullmatch(r"(.*), step ([0-9]{1,6})", name, re.DOTALL)
    start, number = (numbered[1], int(numbered[2])) if numbered else (name, 0)
    return f"{start[:400]}, step {number + 1}"
