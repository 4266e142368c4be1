"""Deleting, which first shows all that would go."""

from hashlib import sha256
from typing import Literal

import orjson
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.errors import ignoring_not_found
from costline.storage.resting import Dependents
from costline.storage.store import TABLES, Kind
from costline.web.visit import Visit

router = APIRouter()

Collection = Literal["datasets", "models", "estimates"]
_KINDS: dict[Collection, Kind] = {"datasets": "dataset", "models": "model", "estimates": "estimate"}
_MOST_NAMED = 30


@router.get("/library/{name}/delete")
def confirm_removal(name: str, visit: Visit) -> Response:
    return visit.show("remove_name", entry=visit.workspace.library.entry(name, with_notes=False))


@router.post("/library/{name}/delete")
def remove_name(name: str, visit: Visit) -> Response:
    with ignoring_not_found():
        visit.workspace.library.remove(name)
    visit.service.forget_aliases()
    return visit.go_to("/app/library")


@router.get("/{collection}/{id}/delete")
def confirm(collection: Collection, id: str, visit: Visit) -> Response:
    kind, store = _KINDS[collection], visit.workspace.store

    def name_of(kind: str, id: str) -> str:
        return next((orjson.loads(store.document(one, id))["name"] for one in TABLES if one == kind), id)

    dependents = store.resting_on(kind, id)
    return visit.show(
        "delete",
        kind=kind,
        id=id,
        name=name_of(kind, id),
        dependents=[(other, name_of(other, own)) for other, own in dependents[:_MOST_NAMED]],
        count=len(dependents),
        shown=_fingerprint(dependents),
    )


@router.post("/{collection}/{id}/delete")
async def delete(collection: Collection, id: str, visit: Visit) -> Response:
    kind, form, store = _KINDS[collection], await visit.posted(), visit.workspace.store

    def work() -> Response:
        # A second click finds it gone, which is what was wanted.
        with ignoring_not_found():
            dependents = store.resting_on(kind, id)
            if store.holds(kind, id) and _fingerprint(dependents) != form.text("shown"):
                # Someone has built on it since the question was asked.
                return confirm(collection, id, visit)
            visit.service.delete(kind, id, cascade=bool(dependents))
        return visit.go_to(f"/app/{collection}")

    return await run_in_threadpool(work)


def _fingerprint(dependents: Dependents) -> str:
    return sha256(orjson.dumps(sorted(dependents))).hexdigest()
