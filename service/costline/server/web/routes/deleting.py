"""Deleting, which first shows all that would go."""

from hashlib import sha256
from typing import Literal, get_args

import orjson
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api.permissions import allow
from costline.server.errors import ignoring_not_found
from costline.server.operations import catalog, library
from costline.server.operations.catalog import Kind, KindsAndIds
from costline.server.web.page_context import CurrentPage

router = APIRouter()

Collection = Literal["datasets", "models", "estimates"]
_KINDS: dict[Collection, Kind] = {"datasets": "dataset", "models": "model", "estimates": "estimate"}
_MOST_NAMED = 30


@router.get("/library/{name}/delete")
@allow("write")
def confirm_removal(name: str, page: CurrentPage) -> Response:
    return page.show("remove_name", entry=library.entry(page.workspace, page.caller, name))


@router.post("/library/{name}/delete")
@allow("write")
def remove_name(name: str, page: CurrentPage) -> Response:
    with ignoring_not_found():
        library.remove_name(page.workspace, name)
    return page.go_to("/app/library")


@router.get("/{collection}/{id}/delete")
@allow("write")
def confirm(collection: Collection, id: str, page: CurrentPage) -> Response:
    kind, workspace = _KINDS[collection], page.workspace

    def name_of(kind: str, id: str) -> str:
        return next((catalog.name_of(workspace, one, id) for one in get_args(Kind) if one == kind), id)

    dependents = catalog.dependents(workspace, kind, id)
    return page.show(
        "delete",
        kind=kind,
        id=id,
        name=name_of(kind, id),
        dependents=[(other, name_of(other, own)) for other, own in dependents[:_MOST_NAMED]],
        count=len(dependents),
        protected=catalog.aliases_in_the_way(workspace, page.caller, kind, id),
        called_as=catalog.aliases_resting_on(workspace, kind, id)
        + [reference for other, reference in dependents if other == "library version"],
        shown=_fingerprint(dependents),
    )


@router.post("/{collection}/{id}/delete")
@allow("write")
async def delete(collection: Collection, id: str, page: CurrentPage) -> Response:
    kind, form, workspace = _KINDS[collection], await page.posted(), page.workspace

    def work() -> Response:
        # A second click finds it gone, which is what was wanted.
        with ignoring_not_found():
            dependents = catalog.dependents(workspace, kind, id)
            if catalog.exists(workspace, kind, id) and _fingerprint(dependents) != form.text("shown"):
                # Someone has built on it since the question was asked.
                return confirm(collection, id, page)
            catalog.delete(page.workspace, kind, id, cascade=bool(dependents))
        return page.go_to(f"/app/{collection}")

    return await run_in_threadpool(work)


def _fingerprint(dependents: KindsAndIds) -> str:
    return sha256(orjson.dumps(sorted(dependents))).hexdigest()
