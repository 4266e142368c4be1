"""Routes for the library of named models, and for keeping a model up to date."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.middleware.access import bearer_key, spreadsheet_token
from costline.server.api.parsing.queries import SearchQuery
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.routes.jobs import PrefersAJob, make_or_queue
from costline.server.api.service import CurrentCaller, CurrentService
from costline.server.operations import library, models
from costline.server.operations.stored_models import document_of
from costline.server.schemas.common import Page
from costline.server.schemas.jobs import OriginalAndRefit
from costline.server.schemas.library import (
    AliasRequest,
    LibraryEntry,
    LibraryName,
    Move,
    SpreadsheetToken,
    Version,
    VersionRequest,
)
from costline.server.schemas.models import Changes, Model, RefitRequest, Scorecard, ScoreRequest
from costline.specs.priors import LONGEST_REFERENCE, ModelReference

router = APIRouter(prefix="/v1", tags=["Library"], route_class=StrictRoute)

_From = Annotated[
    str | None,
    Query(
        alias="from",
        max_length=LONGEST_REFERENCE,
        description="The model before. Left out: the one that this refits or updates",
    ),
]


@router.post("/library/{name}/versions", status_code=201)
@allow("write")
async def file_version(name: str, asked: VersionRequest, response: Response, service: CurrentService) -> Version:
    """File a model as the name's next version. It can then be called as `name@1`. No alias moves."""
    filed = await run_in_threadpool(library.file_version, service.workspace, name, asked)
    response.headers["Location"] = f"/v1/models/{filed.name}@{filed.version}"
    return filed


@router.put("/library/{name}/aliases/{alias}")
@allow("approve")
async def point_alias(name: str, alias: str, asked: AliasRequest, service: CurrentService) -> Move:
    """Point `name@alias` at a version. Replicas follow within 2 seconds. If any key has `approve`, it needs one."""
    return await run_in_threadpool(library.point_alias, service.workspace, name, alias, asked)


@router.get("/library", response_model=Page[LibraryName])
@allow("estimate")
def list_library(paging: SearchQuery, service: CurrentService) -> Response:
    """Newest first."""
    return responses.library_page(service.workspace, paging)


@router.get("/library/{name}")
@allow("estimate")
def read_library_name(name: str, service: CurrentService, caller: CurrentCaller) -> LibraryEntry:
    return library.entry(service.workspace, caller, name)


@router.delete("/library/{name}", status_code=204, response_class=Response)
@allow("write")
def delete_library_name(name: str, service: CurrentService) -> None:
    """The models stay, and the name's version numbers are never used again. Its aliases need a key that may approve."""
    library.remove_name(service.workspace, name)


@router.delete("/library/{name}/aliases/{alias}", status_code=204, response_class=Response)
@allow("approve")
def delete_alias(name: str, alias: str, service: CurrentService) -> None:
    library.remove_alias(service.workspace, name, alias)


@router.get("/spreadsheet-token")
@allow("estimate")
def read_spreadsheet_token(
    model: Annotated[ModelReference, Query()], request: Request, response: Response, service: CurrentService
) -> SpreadsheetToken:
    """Lets a spreadsheet, which can send no key, get single numbers from one model. It lasts as long as your key."""
    document_of(service.workspace, library.resolve(service.workspace, model)[0], named=False)
    response.headers["Cache-Control"] = "no-store"
    token = spreadsheet_token(bearer_key(dict(request.scope["headers"])), model) if service.settings.api_keys else None
    return SpreadsheetToken(model=model, access_token=token)


@router.post("/models/{model_id}/refits", status_code=201, response_model=Model, responses=openapi.QUEUED)
@allow("write")
async def refit_model(model_id: str, asked: RefitRequest, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Store the same model fitted to other data. Exclusions and test rows follow their projects."""
    return await make_or_queue(service, OriginalAndRefit(original_id=model_id, refit=asked), as_job)


@router.get("/models/{model_id}/changes")
@allow("write")
async def read_changes(model_id: str, service: CurrentService, before: _From = None) -> Changes:
    """What differs between two models of one target."""
    return await service.files.run(lambda: models.changes(service.workspace, before, model_id))


@router.post("/models/{model_id}/scores", response_model=Scorecard)
@allow("write")
async def score_model(model_id: str, asked: ScoreRequest, service: CurrentService) -> Response:
    """How a stored model does on new actuals, with the warning `drift` if it misses by more than it should."""
    return responses.document(await service.files.run(lambda: models.scorecard(service.workspace, model_id, asked)))
