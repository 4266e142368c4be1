"""The library's names and versions, and approving a model."""

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.errors import ignoring_not_found
from costline.schemas.library import AliasRequest, LibraryEntry, VersionRequest
from costline.schemas.results import Model
from costline.web.choices import PAGE_LENGTH, Listed, wanted_page
from costline.web.form import Form, given
from costline.web.typed_numbers import whole
from costline.web.visit import Visit
from costline.workflows.stored_models import document_of
from costline.workflows.workspace import Workspace

router = APIRouter()

APPROVED = "approved"


@router.get("/library")
def list_library(visit: Visit) -> Response:
    form = visit.asked()
    return visit.show("library", form, listed=Listed(*visit.workspace.library.page(*wanted_page(form))))


@router.get("/library/{name}")
def read_name(name: str, visit: Visit) -> Response:
    return _name_page(visit, name, Form())


@router.post("/library/{name}")
async def approve_version(name: str, visit: Visit) -> Response:
    form = await visit.posted()
    with form.keeping_faults(otherwise="version"):
        asked = form.validated(AliasRequest, given(version=form.read("version", whole), note=form.text("note")))
        await run_in_threadpool(_approve, visit, name, asked.version, asked.note)
        return visit.go_to(f"/app/library/{name}")
    return await run_in_threadpool(_name_page, visit, name, form)


def _name_page(visit: Visit, name: str, form: Form) -> Response:
    entry = visit.workspace.library.entry(name, with_notes=visit.writes)
    current = entry.aliases.get(APPROVED, entry.versions[-1].version)
    versions = [
        one for place, one in enumerate(reversed(entry.versions)) if place < PAGE_LENGTH or one.version == current
    ]
    models = {one.version: document_of(visit.workspace, one.model_id, named=False) for one in versions}
    return visit.show("library_name", form, entry=entry, versions=versions, models=models, current=current)


@router.get("/models/{model_id}/approval")
def approval_form(model_id: str, visit: Visit) -> Response:
    document = document_of(visit.workspace, model_id)
    earlier = [id for id in (document.id, document.refit_of, document.parent_id) if id]
    filed = visit.workspace.library.last_filed_as(earlier)
    name = next((filed[id].partition("@")[0] for id in earlier if id in filed), None)
    return _approval_page(visit, document, Form.holding({"name": name, "approve": True}))


@router.post("/models/{model_id}/approval")
async def file_model(model_id: str, visit: Visit) -> Response:
    form, workspace = await visit.posted(), visit.workspace

    def work() -> Response:
        document, name = document_of(workspace, model_id), form.text("name") or ""
        standing = _entry(workspace, name)
        # Other tools call that name, so its owner is first shown what it means now.
        is_unaware = standing and form.text("shown") != name and standing.versions[-1].model_id != model_id
        if not is_unaware:
            with form.keeping_faults(otherwise="name"):
                asked = form.validated(VersionRequest, given(model_id=model_id, note=form.text("note")))
                filed = workspace.library.file(name, model_id, asked.note, once=True)
                visit.service.forget_aliases()
                if form.is_ticked("approve"):
                    _approve(visit, name, filed.version, asked.note)
                return visit.go_to(f"/app/library/{name}")
        return _approval_page(visit, document, form)

    return await run_in_threadpool(work)


def _approval_page(visit: Visit, document: Model, form: Form) -> Response:
    standing = _entry(visit.workspace, form.text("name") or "")
    latest = document_of(visit.workspace, standing.versions[-1].model_id) if standing else None
    return visit.show("approval", form, document=document, standing=standing, latest=latest)


def _entry(workspace: Workspace, name: str) -> LibraryEntry | None:
    with ignoring_not_found():
        return workspace.library.entry(name, with_notes=False)
    return None


def _approve(visit: Visit, name: str, version: int, note: str | None) -> None:
    visit.workspace.library.point(name, APPROVED, version, note, once=True)
    visit.service.forget_aliases()
