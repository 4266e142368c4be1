"""The library's names and versions, and approving a model."""

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api.middleware.access import require_role
from costline.server.api.permissions import allow
from costline.server.errors import ignoring_not_found
from costline.server.operations import library
from costline.server.operations.stored_models import document_of
from costline.server.schemas.library import APPROVED, AliasRequest, LibraryEntry, VersionRequest
from costline.server.schemas.models import Model
from costline.server.web.choices import PAGE_LENGTH, Listed, wanted_page
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.page_context import CurrentPage
from costline.server.web.typed_numbers import whole

router = APIRouter()


@router.get("/library")
@allow("estimate")
def list_library(page: CurrentPage) -> Response:
    form = page.asked()
    return page.show("library", form, listed=Listed(*library.newest(page.workspace, *wanted_page(form))))


@router.get("/library/{name}")
@allow("estimate")
def read_name(name: str, page: CurrentPage) -> Response:
    return _name_page(page, name, HtmlForm())


@router.post("/library/{name}")
@allow("approve")
async def approve_version(name: str, page: CurrentPage) -> Response:
    form = await page.posted()
    with form.catching_faults(otherwise="version"):
        asked = form.validated(
            AliasRequest, without_blanks(version=form.read("version", whole), note=form.text("note"))
        )
        await run_in_threadpool(_approve, page, name, asked.version, asked.note)
        return page.go_to(f"/app/library/{name}")
    return await run_in_threadpool(_name_page, page, name, form)


def _name_page(page: CurrentPage, name: str, form: HtmlForm) -> Response:
    entry = library.entry(page.workspace, page.caller, name)
    current = entry.aliases.get(APPROVED, entry.versions[-1].version)
    versions = [
        one for place, one in enumerate(reversed(entry.versions)) if place < PAGE_LENGTH or one.version == current
    ]
    models = {one.version: document_of(page.workspace, one.model_id, named=False) for one in versions}
    return page.show("library_name", form, entry=entry, versions=versions, models=models, current=current)


@router.get("/models/{model_id}/approval")
@allow("write")
def approval_form(model_id: str, page: CurrentPage) -> Response:
    document = document_of(page.workspace, model_id)
    earlier = [id for id in (document.id, document.refit_of, document.parent_id) if id]
    filed = library.last_filed_as(page.workspace, earlier)
    name = next((filed[id].partition("@")[0] for id in earlier if id in filed), None)
    return _approval_page(page, document, HtmlForm.filled_from({"name": name, "approve": True}))


@router.post("/models/{model_id}/approval")
@allow("write")
async def file_model(model_id: str, page: CurrentPage) -> Response:
    form, workspace = await page.posted(), page.workspace
    if form.is_ticked("approve"):
        # Before the filing, so that a refusal stores nothing.
        require_role(page.caller, "approve")

    def work() -> Response:
        document, name = document_of(workspace, model_id), form.text("name") or ""
        existing = _entry(page, name)
        # Other tools call that name, so its owner is first shown what it means now.
        must_confirm = existing and form.text("shown") != name and existing.versions[-1].model_id != model_id
        if not must_confirm:
            with form.catching_faults(otherwise="name"):
                asked = form.validated(VersionRequest, without_blanks(model_id=model_id, note=form.text("note")))
                filed = library.file_version(workspace, name, asked, once=True)
                if form.is_ticked("approve"):
                    _approve(page, name, filed.version, asked.note)
                return page.go_to(f"/app/library/{name}")
        return _approval_page(page, document, form)

    return await run_in_threadpool(work)


def _approval_page(page: CurrentPage, document: Model, form: HtmlForm) -> Response:
    existing = _entry(page, form.text("name") or "")
    latest = document_of(page.workspace, existing.versions[-1].model_id) if existing else None
    return page.show("approval", form, document=document, existing=existing, latest=latest)


def _entry(page: CurrentPage, name: str) -> LibraryEntry | None:
    with ignoring_not_found():
        return library.entry(page.workspace, page.caller, name)
    return None


def _approve(page: CurrentPage, name: str, version: int, note: str | None) -> None:
    library.point_alias(page.workspace, name, APPROVED, AliasRequest(version=version, note=note), once=True)
