"""The first page, the examples that it offers, and the files that every page needs."""

from importlib import import_module

from fastapi import APIRouter, BackgroundTasks, Response

from costline.errors import Refusal
from costline.web.choices import newest
from costline.web.rendering import assets
from costline.web.visit import Visit
from costline.workflows import examples

router = APIRouter()

_RECENT = 5
_SAMPLES = {"nuclear": examples.NUCLEAR, "releases": examples.RELEASES, "lots": examples.LOTS}
_MEDIA_TYPES = {"app.css": "text/css", "app.js": "text/javascript"}


@router.get("/")
def home(visit: Visit, afterwards: BackgroundTasks) -> Response:
    # The charts' library takes half a second to load, which passes unseen while a person chooses a file.
    afterwards.add_task(import_module, "costline.reports.html.charts.canvas")
    if not visit.writes:
        return visit.go_to("/app/library")
    recent = {kind: newest(visit.workspace, kind, _RECENT).items for kind in ("dataset", "model", "estimate")}
    return visit.show("home", recent=recent)


@router.post("/app/examples")
async def open_example(visit: Visit) -> Response:
    if sample := _SAMPLES.get((await visit.posted()).text("example") or ""):
        return visit.go_to(f"/app/datasets/{await visit.work(lambda: examples.stored(visit.workspace, sample))}")
    return visit.go_to(f"/app/estimates/{await visit.service.fit(lambda: examples.stored_project(visit.workspace))}")


@router.get("/app/static/{name}")
def asset(name: str) -> Response:
    if name not in _MEDIA_TYPES:
        raise Refusal("not_found", "There is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(assets()[name], headers=headers, media_type=_MEDIA_TYPES[name])
