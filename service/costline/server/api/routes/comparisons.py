"""Routes for comparisons."""

from fastapi import APIRouter, Response

from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.parsing.queries import Cascade, SearchQuery
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.routes.jobs import PrefersAJob, make_or_queue
from costline.server.api.service import CurrentCaller, CurrentService
from costline.server.operations import catalog
from costline.server.schemas.common import Page
from costline.server.schemas.models import Comparison, ComparisonRequest

router = APIRouter(prefix="/v1/comparisons", tags=["Comparisons"], route_class=StrictRoute)


@router.post("", status_code=201, response_model=Comparison, responses=openapi.QUEUED)
@allow("write")
async def compare(spec: ComparisonRequest, service: CurrentService, as_job: PrefersAJob) -> Response:
    """Rank candidates on the same folds, and store the recommended model, ready to predict."""
    return await make_or_queue(service, spec, as_job)


@router.get("", response_model=Page[Comparison])
@allow("write")
def list_comparisons(paging: SearchQuery, service: CurrentService, caller: CurrentCaller) -> Response:
    """Newest first."""
    return responses.stored_page(service.workspace, caller, "comparison", paging)


@router.get("/{comparison_id}", response_model=Comparison)
@allow("write")
def read_comparison(comparison_id: str, service: CurrentService, caller: CurrentCaller) -> Response:
    return responses.document(catalog.document(service.workspace, caller, "comparison", comparison_id))


@router.delete("/{comparison_id}", status_code=204, response_class=Response)
@allow("write")
def delete_comparison(comparison_id: str, service: CurrentService, cascade: Cascade = False) -> None:
    """The model that it recommended stays."""
    catalog.delete(service.workspace, "comparison", comparison_id, cascade=cascade)
