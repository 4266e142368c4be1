"""Routes for estimates."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api import responses
from costline.server.api.docs import examples, openapi
from costline.server.api.parsing.breakdowns import read_estimate_request
from costline.server.api.parsing.queries import Cascade, EstimateQuery
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.routes.jobs import PrefersAJob, make_or_queue
from costline.server.api.service import CurrentCaller, CurrentService
from costline.server.operations import catalog, estimates
from costline.server.schemas.common import Page
from costline.server.schemas.estimates import BreakdownOptions, Estimate, EstimatePreview, EstimateRequest

router = APIRouter(prefix="/v1/estimates", tags=["Estimates"], route_class=StrictRoute)


_BODY = openapi.json_or_file_body(EstimateRequest, examples.ESTIMATES, BreakdownOptions, examples.BREAKDOWN_CSV)


@router.post("", status_code=201, response_model=Estimate, responses=openapi.QUEUED, openapi_extra=_BODY)
@allow("write")
async def create_estimate(request: Request, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Simulate a whole project's cost from its work breakdown, and store it.

    Of JSON, only `elements` is required. A CSV, xlsx or ods file has the estimate's own fields in the query.
    """
    spec = await read_estimate_request(request, service)
    return await make_or_queue(service, await run_in_threadpool(estimates.pin, service.workspace, spec), as_job)


@router.post("/previews", response_model=EstimatePreview, openapi_extra=_BODY)
@allow("estimate")
async def preview_estimate(request: Request, service: CurrentService, caller: CurrentCaller) -> Response:
    """The same figures, with nothing stored. An `estimate` key may name no `index` but the US price indices."""
    spec = await read_estimate_request(request, service)
    return responses.document(await service.fit(lambda: estimates.preview(service.workspace, caller, spec)))


@router.get("", response_model=Page[Estimate])
@allow("write")
def list_estimates(paging: EstimateQuery, service: CurrentService, caller: CurrentCaller) -> Response:
    """Newest first."""
    search = catalog.EstimateSearch.model_validate(paging.model_dump())
    return responses.stored_page(service.workspace, caller, "estimate", paging, search)


@router.get("/{estimate_id}", response_model=Estimate)
@allow("write")
def read_estimate(estimate_id: str, service: CurrentService, caller: CurrentCaller) -> Response:
    return responses.document(catalog.document(service.workspace, caller, "estimate", estimate_id))


@router.delete("/{estimate_id}", status_code=204, response_class=Response)
@allow("write")
def delete_estimate(estimate_id: str, service: CurrentService, cascade: Cascade = False) -> None:
    """Its models, its index and its revisions stay. Those become revisions of the one that it revised."""
    catalog.delete(service.workspace, "estimate", estimate_id, cascade=cascade)
