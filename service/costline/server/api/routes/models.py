"""Routes for models."""

from fastapi import APIRouter, Response

from costline.documents.models import Diagnostic
from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.parsing.queries import Cascade, PagingQuery, SearchQuery
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.routes.jobs import PrefersAJob, make_or_queue
from costline.server.api.service import CurrentCaller, CurrentService
from costline.server.operations import catalog, models
from costline.server.schemas.common import Page
from costline.server.schemas.jobs import ParentAndUpdate
from costline.server.schemas.models import Model, ModelRequest
from costline.specs.fitting import EquationRequest
from costline.specs.priors import UpdateRequest

router = APIRouter(prefix="/v1/models", tags=["Models"], route_class=StrictRoute)

_MOST_DIAGNOSTICS = 50_000


@router.post("", status_code=201, response_model=Model, responses=openapi.QUEUED)
@allow("write")
async def fit_model(spec: ModelRequest, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Fit, validate and store a model. Only `dataset_id`, `target` and `predictors` are required."""
    return await make_or_queue(service, spec, as_job)


@router.post("/from-equation", status_code=201, response_model=Model, responses=openapi.QUEUED)
@allow("write")
async def publish_equation(spec: EquationRequest, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Store a published equation as a model. It has intervals only with `cv`, or with `sigma` and `n`."""
    return await make_or_queue(service, spec, as_job)


@router.get("", response_model=Page[Model])
@allow("estimate")
def list_models(paging: SearchQuery, service: CurrentService, caller: CurrentCaller) -> Response:
    """Newest first."""
    return responses.stored_page(service.workspace, caller, "model", paging)


@router.get("/{model_id}", response_model=Model)
@allow("estimate")
def read_model(model_id: str, service: CurrentService, caller: CurrentCaller) -> Response:
    return responses.document(catalog.document(service.workspace, caller, "model", model_id))


@router.delete("/{model_id}", status_code=204, response_class=Response)
@allow("write")
def delete_model(model_id: str, service: CurrentService, cascade: Cascade = False) -> None:
    """Refused while it is in the library, or while a comparison, an estimate or another model rests on it."""
    catalog.delete(service.workspace, "model", model_id, cascade=cascade)


@router.post("/{model_id}/updates", status_code=201, response_model=Model, responses=openapi.QUEUED)
@allow("write")
async def update_model(model_id: str, spec: UpdateRequest, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Add evidence from outside the data. The result is a new model with this one as its parent."""
    return await make_or_queue(service, ParentAndUpdate(parent_id=model_id, update=spec), as_job)


@router.get("/{model_id}/diagnostics", response_model=Page[Diagnostic])
@allow("write")
async def list_diagnostics(model_id: str, paging: PagingQuery, service: CurrentService) -> Response:
    """How each row was fitted, and how much it weighs on the fit."""
    offset, limit = paging.position or 0, min(paging.limit, _MOST_DIAGNOSTICS)

    def page() -> Response:
        items, total = models.diagnostics(service.workspace, model_id, offset, limit)
        return responses.rows_page([item.model_dump() for item in items], offset, total)

    return await service.files.run(page)
