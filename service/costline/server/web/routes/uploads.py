"""Bringing a file, and reading it again in another way."""

from hashlib import sha256
from urllib.parse import quote

from fastapi import APIRouter, Response

from costline.server.api.parsing.bodies import read_data
from costline.server.api.permissions import allow
from costline.server.operations import datasets
from costline.server.web.carried import CarriedChoices
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.json_file import table_in_json
from costline.server.web.reading.steps import STEP
from costline.server.web.typed_numbers import whole
from costline.server.web.wording import READING_OPTIONS
from costline.specs.reading import ReadOptions

router = APIRouter()

_STEPS_THAT_TAKE_A_FILE = ("append", "lookup")


@router.get("/upload")
@allow("write")
def upload_page(page: CurrentPage) -> Response:
    return _upload_page(page, page.asked())


@router.post("/upload")
@allow("write")
async def upload(page: CurrentPage) -> Response:
    body = await read_data(page.request, page.service.settings)
    # Blank fields are listed too, since a refusal goes beside the field at fault.
    form = HtmlForm([*body.form_fields, *((name, "") for name in READING_OPTIONS)])

    def store() -> str:
        typed = {name: form.read(name, whole if name.endswith("_row") else str) for name in READING_OPTIONS}
        chosen = form.validated(ReadOptions, without_blanks(**typed))
        name = (body.file_name or "")[:200]
        id = page.id_for(form, f"{name} {sha256(body.content).hexdigest()} {chosen.model_dump_json()}")
        if table := table_in_json(body.content, page.service.settings):
            datasets.create_from_json(page.workspace, id, name, body.content, table, chosen)
        else:
            datasets.create_from_file(page.workspace, id, name, body.content, chosen)
        return id

    if not body.file_name:
        form.add_fault("file", "Choose a file.")
    with form.catching_faults(otherwise="file"):
        return page.go_to(_next_page(page.asked(), await page.work(store)))
    return _upload_page(page, form)


def _next_page(asked: HtmlForm, id: str) -> str:
    """Back to the step or the refit that the file was brought for."""
    carried = CarriedChoices.in_form(asked)
    for kind in _STEPS_THAT_TAKE_A_FILE:
        if dataset_id := asked.text(kind):
            address = f"/app/datasets/{quote(dataset_id, safe='')}/steps/{kind}"
            return carried.to(address, **{f"{STEP}.dataset_id": id})
    return carried.to_refit(id) if carried.refit else carried.to(f"/app/datasets/{id}")


def _upload_page(page: CurrentPage, form: HtmlForm) -> Response:
    asked = page.asked()
    steps = {kind: id for kind in _STEPS_THAT_TAKE_A_FILE if (id := asked.text(kind))}
    return page.show(
        "upload", form, sheets=form.all("sheets"), address=CarriedChoices.in_form(asked).to("/upload", **steps)
    )
