"""The first page, the examples that it offers, and the files that every page needs."""

from importlib import import_module

from fastapi import APIRouter, BackgroundTasks, Response

from costline.errors import Refusal
from costline.server.api.permissions import allow
from costline.server.operations import examples, jobs, library
from costline.server.web.choices import newest
from costline.server.web.page_context import CurrentPage
from costline.server.web.rendering import assets

router = APIRouter()

_RECENT, _MOST_JOBS = 5, 20
_SAMPLES = {"nuclear": examples.NUCLEAR, "releases": examples.RELEASES, "lots": examples.LOTS}
_MEDIA_TYPES = {"app.css": "text/css", "app.js": "text/javascript"}


@router.get("/")
@allow("estimate")
def home(page: CurrentPage, afterwards: BackgroundTasks) -> Response:
    # The charts' library takes half a second to load, which passes unseen while a person chooses a file.
    afterwards.add_task(import_module, "costline.reports.html.charts.canvas")
    if not page.writes:
        return page.go_to("/app/library")
    recent = {kind: newest(page.workspace, kind, _RECENT).items for kind in ("dataset", "model", "estimate")}
    filings = library.filings(page.workspace, (one["id"] for one in recent["model"]))
    return page.show("home", recent=recent, filings=filings, running=jobs.unfinished(page.workspace, _MOST_JOBS))


@router.post("/app/examples")
@allow("write")
async def open_example(page: CurrentPage) -> Response:
    if sample := _SAMPLES.get((await page.posted()).text("example") or ""):
        return page.go_to(f"/app/datasets/{await page.work(lambda: examples.stored(page.workspace, sample))}")
    return page.go_to(f"/app/estimates/{await page.service.fit(lambda: examples.stored_project(page.workspace))}")


@router.get("/app/static/{name}")
@allow("anyone")
def asset(name: str) -> Response:
    if name not in _MEDIA_TYPES:
        raise Refusal("not_found", "There is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(assets()[name], headers=headers, media_type=_MEDIA_TYPES[name])
