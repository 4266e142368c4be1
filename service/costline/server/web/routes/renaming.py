"""Giving what is stored another name."""

from typing import Literal, cast

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api.permissions import allow
from costline.server.operations import catalog, renaming
from costline.server.operations.catalog import Kind
from costline.server.schemas.common import RenameRequest
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.page_context import CurrentPage

router = APIRouter()

Collection = Literal["datasets", "models", "comparisons", "estimates"]


@router.get("/{collection}/{id}/name")
@allow("write")
def name_form(collection: Collection, id: str, page: CurrentPage) -> Response:
    return _name_page(page, collection, id)


@router.post("/{collection}/{id}/name")
@allow("write")
async def rename(collection: Collection, id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    with form.catching_faults(otherwise="name"):
        request = form.validated(RenameRequest, without_blanks(name=form.text("name")))
        await run_in_threadpool(renaming.rename, page.workspace, _kind(collection), id, request)
        return page.go_to(f"/app/{collection}/{id}")
    return await run_in_threadpool(_name_page, page, collection, id, form)


def _name_page(page: CurrentPage, collection: Collection, id: str, refused: HtmlForm | None = None) -> Response:
    name = catalog.name_of(page.workspace, _kind(collection), id)
    form = refused or HtmlForm.filled_from({"name": name})
    return page.show("rename", form, kind=_kind(collection), id=id, name=name)


def _kind(collection: Collection) -> Kind:
    return cast(Kind, collection.removesuffix("s"))
