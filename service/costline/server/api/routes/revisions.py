"""Routes for an estimate's revisions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.parsing.bodies import parse_request, read_short
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.routes.jobs import PrefersAJob, make_or_queue
from costline.server.api.service import CurrentService
from costline.server.operations import estimates, revisions
from costline.server.schemas.estimates import Estimate, RerunRequest, StoredEstimateChanges

router = APIRouter(prefix="/v1/estimates", tags=["Estimates"], route_class=StrictRoute)

_NO_OPTIONS = openapi.optional_body(RerunRequest, {"No options": {}})
_From = Annotated[str | None, Query(alias="from", description="The earlier estimate's id. Left out: `revision_of`")]


@router.post(
    "/{estimate_id}/reruns",
    status_code=201,
    response_model=Estimate,
    responses=openapi.QUEUED,
    openapi_extra=_NO_OPTIONS,
)
@allow("write")
async def rerun_estimate(estimate_id: str, request: Request, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Store a revision with the same request, and its aliases read afresh. It needs no body."""
    parse_request(await read_short(request, service.settings) or b"{}", RerunRequest, service.settings)
    pinned = await service.files.run(lambda: revisions.rerun_of(service.workspace, estimate_id))
    return await make_or_queue(service, pinned, as_job)


@router.get("/{estimate_id}/changes", response_model=StoredEstimateChanges)
@allow("write")
async def read_estimate_changes(estimate_id: str, service: CurrentService, earlier_id: _From = None) -> Response:
    """Why the budget moved, by cause. It also sets any two estimates side by side."""

    def work() -> bytes:
        later = estimates.load(service.workspace, estimate_id)
        return StoredEstimateChanges.__pydantic_serializer__.to_json(
            revisions.changes(service.workspace, later, earlier_id)
        )

    return responses.document(await service.fit(work))
