"""Downloading an export, after a page that says what it holds, and importing one."""

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.api.routes.sharing import exported, read_export
from costline.server.operations import exports, imports
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage

router = APIRouter()


@router.get("/{collection}/{reference}/export")
@allow("write")
async def export_page(collection: exports.Exportable, reference: str, page: CurrentPage) -> Response:
    form = page.asked()
    if form.text("download"):
        with form.catching_faults(otherwise="disclose"):
            return await exported(page.service, page.caller, collection, reference, form.is_ticked("disclose"))

    def show() -> Response:
        contents = exports.contents(page.workspace, page.caller, collection, reference, disclose=False)
        return page.show("export", form, collection=collection, reference=reference, contents=contents)

    return await page.work(show)


@router.get("/import")
@allow("write")
def import_page(page: CurrentPage) -> Response:
    return page.show("import", imported=None)


@router.post("/import")
@allow("write")
async def import_upload(page: CurrentPage) -> Response:
    body = await read_export(page.request, page.service.settings)
    form, imported = HtmlForm(body.form_fields), None
    if not body.file_name:
        form.add_fault("file", "Choose a file.")
    with form.catching_faults(otherwise="file"):
        imported = await page.service.fit(lambda: imports.import_file(page.workspace, body.content))
    return page.show("import", form, imported=imported)
