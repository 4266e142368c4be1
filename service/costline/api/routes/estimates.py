"""Routes for estimates."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.api import responses
from costline.api.docs import examples, openapi
from costline.api.parsing.bodies import read_request
from costline.api.parsing.queries import Cascade, NameQuery
from costline.api.routes.jobs import PrefersAJob, make_or_queue
from costline.api.service import CurrentService, Service
from costline.errors import Refusal
from costline.schemas.common import Page
from costline.schemas.estimates import Estimate, EstimatePreview, EstimateRequest
from costline.settings import Role
from costline.workflows import estimates

router = APIRouter(prefix="/v1/estimates", tags=["Estimates"])


@router.post(
    "",
    status_code=201,
    response_model=Estimate,
    responses=openapi.QUEUED,
    openapi_extra=openapi.json_body(EstimateRequest, examples.ESTIMATES),
)
async def create_estimate(request: Request, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Simulate a whole project's cost from its work breakdown, and store it. Only `elements` is required."""
    spec = await read_request(request, EstimateRequest, service.settings)
    return await make_or_queue(service, await run_in_threadpool(estimates.pin, service.workspace, spec), as_job)


@router.post(
    "/previews", response_model=EstimatePreview, openapi_extra=openapi.json_body(EstimateRequest, examples.ESTIMATES)
)
async def preview_estimate(request: Request, service: CurrentService) -> Response:
    """The same figures, with nothing stored. An `estimate` key may ask for one that has no `index`."""
    spec = await read_request(request, EstimateRequest, service.settings)
    return responses.document(await previewed(service, spec, request.scope["role"]))


async def previewed(service: Service, spec: EstimateRequest, role: Role | None) -> bytes:
    # Any column can be named as an index, and then-year money gives away its values.
    if spec.index and role != "write":
        raise Refusal(
            "forbidden",
            "An `index` reads a dataset, which an `estimate` key may not. Leave it out, or use a `write` key.",
        )
    return await service.fit(lambda: estimates.preview(service.workspace, spec))


@router.get("", response_model=Page[Estimate])
def list_estimates(paging: NameQuery, service: CurrentService) -> Response:
    """Newest first."""
    return responses.stored_page(service.store, "estimate", paging)


@router.get("/{estimate_id}", response_model=Estimate)
def read_estimate(estimate_id: str, service: CurrentService) -> Response:
    return responses.document(service.store.document("estimate", estimate_id))


@router.delete("/{estimate_id}", status_code=204, response_class=Response)
def delete_estimate(estimate_id: str, service: CurrentService, cascade: Cascade = False) -> None:
    """Its models and its index stay."""
    service.delete("estimate", estimate_id, cascade=cascade)
