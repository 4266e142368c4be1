"""Routes for reports and workbooks."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentService, Service
from costline.server.operations import estimate_reports, reports
from costline.server.operations.catalog import Kind
from costline.server.operations.workspace import Workspace

router = APIRouter(prefix="/v1", tags=["Reports"], route_class=StrictRoute)


@router.get("/models/{model_id}/report", response_class=HTMLResponse, openapi_extra=openapi.ITEM_TO_REPORT_ON)
@allow("write", signed_in=True)
async def model_report(model_id: str, request: Request, service: CurrentService) -> Response:
    """One self-contained HTML document. With an item's inputs in the query, it estimates that item too."""
    return await _report(service, request, "model", model_id, reports.model_report)


@router.get(
    "/models/{model_id}/workbook",
    response_class=Response,
    responses=openapi.WORKBOOK,
    openapi_extra=openapi.WORKBOOK_QUERY,
)
@allow("write", signed_in=True)
async def model_workbook(model_id: str, request: Request, service: CurrentService) -> Response:
    """An xlsx file with live formulas. With an item's inputs in the query, it opens on that item."""
    write = partial(reports.model_workbook, query=request.query_params.multi_items())
    return await _workbook(service, "model", model_id, write)


@router.get("/comparisons/{comparison_id}/report", response_class=HTMLResponse, openapi_extra=openapi.ITEM_TO_REPORT_ON)
@allow("write", signed_in=True)
async def comparison_report(comparison_id: str, request: Request, service: CurrentService) -> Response:
    """One self-contained HTML document. With an item's inputs in the query, each tied candidate estimates it too."""
    return await _report(service, request, "comparison", comparison_id, reports.comparison_report)


@router.get(
    "/comparisons/{comparison_id}/workbook",
    response_class=Response,
    responses=openapi.WORKBOOK,
    openapi_extra=openapi.WORKBOOK_QUERY,
)
@allow("write", signed_in=True)
async def comparison_workbook(comparison_id: str, request: Request, service: CurrentService) -> Response:
    """An xlsx file with live formulas. With an item's inputs in the query, it opens on that item."""
    write = partial(reports.comparison_workbook, query=request.query_params.multi_items())
    return await _workbook(service, "comparison", comparison_id, write)


@router.get("/estimates/{estimate_id}/report", response_class=HTMLResponse)
@allow("write", signed_in=True)
async def estimate_report(estimate_id: str, service: CurrentService) -> Response:
    """One self-contained HTML document, for a review board."""
    html = await service.files.run(lambda: estimate_reports.report(service.workspace, estimate_id))
    return responses.report("estimate", estimate_id, html)


@router.get("/estimates/{estimate_id}/workbook", response_class=Response, responses=openapi.WORKBOOK)
@allow("write", signed_in=True)
async def estimate_workbook(estimate_id: str, service: CurrentService) -> Response:
    """An xlsx file with the report's tables and charts. Its figures do not recalculate."""
    return await _workbook(service, "estimate", estimate_id, estimate_reports.workbook)


async def _report(
    service: Service, request: Request, kind: Kind, id: str, write: Callable[[Workspace, str, reports.Query], str]
) -> Response:
    query = request.query_params.multi_items()
    return responses.report(kind, id, await service.files.run(lambda: write(service.workspace, id, query)))


async def _workbook(service: Service, kind: Kind, id: str, write: Callable[[Workspace, str], bytes]) -> Response:
    return responses.workbook(kind, id, await service.files.run(lambda: write(service.workspace, id)))
