"""Routes for reports and workbooks. Their libraries are heavy, so they load on first use, in a thread."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from costline.api import openapi, responses
from costline.api.service import CurrentService

router = APIRouter(prefix="/v1", tags=["Reports"])


@router.get("/models/{model_id}/report", response_class=HTMLResponse)
async def model_report(model_id: str, service: CurrentService) -> Response:
    """One self-contained HTML document."""

    def write() -> str:
        from costline.workflows import reports

        return reports.model_report(service.workspace, model_id)

    return responses.report("model", model_id, await service.files.run(write))


@router.get("/models/{model_id}/workbook", response_class=Response, responses=openapi.WORKBOOK)
async def model_workbook(model_id: str, service: CurrentService) -> Response:
    """An xlsx file with live formulas."""

    def write() -> bytes:
        from costline.workflows import reports

        return reports.model_workbook(service.workspace, model_id)

    return responses.workbook("model", model_id, await service.files.run(write))


@router.get("/comparisons/{comparison_id}/report", response_class=HTMLResponse)
async def comparison_report(comparison_id: str, service: CurrentService) -> Response:
    """One self-contained HTML document."""

    def write() -> str:
        from costline.workflows import reports

        return reports.comparison_report(service.workspace, comparison_id)

    return responses.report("comparison", comparison_id, await service.files.run(write))


@router.get("/comparisons/{comparison_id}/workbook", response_class=Response, responses=openapi.WORKBOOK)
async def comparison_workbook(comparison_id: str, service: CurrentService) -> Response:
    """An xlsx file with live formulas."""

    def write() -> bytes:
        from costline.workflows import reports

        return reports.comparison_workbook(service.workspace, comparison_id)

    return responses.workbook("comparison", comparison_id, await service.files.run(write))
