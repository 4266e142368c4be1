"""Bringing a file, and reading it again in another way."""

from hashlib import sha256

from fastapi import APIRouter, Response

from costline.api.parsing.bodies import read_data
from costline.schemas.datasets import ReadOptions
from costline.web.form import Form, given
from costline.web.typed_numbers import whole
from costline.web.visit import Visit, id_for
from costline.web.wording import READING_OPTIONS
from costline.workflows import datasets

router = APIRouter()


@router.get("/upload")
def upload_page(visit: Visit) -> Response:
    return _upload_page(visit, visit.asked())


@router.post("/upload")
async def upload(visit: Visit) -> Response:
    body = await read_data(visit.request, visit.service.settings)
    # Blank fields are listed too, since a refusal goes beside the option that it names.
    form = Form([*body.form_fields, *((name, "") for name in READING_OPTIONS)])

    def store() -> str:
        typed = {name: form.read(name, whole if name.endswith("_row") else str) for name in READING_OPTIONS}
        chosen = form.validated(ReadOptions, given(**typed))
        name = (body.file_name or "")[:200]
        id = id_for(form, f"{name} {sha256(body.content).hexdigest()} {chosen.model_dump_json()}")
        datasets.create_from_file(visit.workspace, id, name, body.content, chosen)
        return id

    if not body.file_name:
        form.find_fault("file", "Choose a file.")
    with form.keeping_faults(otherwise="file"):
        return visit.go_to(f"/app/datasets/{await visit.work(store)}")
    return _upload_page(visit, form)


def _upload_page(visit: Visit, form: Form) -> Response:
    return visit.show("upload", form, sheets=form.all("sheets"))
