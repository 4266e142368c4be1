"""Routes for whoever runs the service."""

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from costline.server.api.permissions import allow
from costline.server.api.service import CurrentService
from costline.server.operations.health import require_ready
from costline.version import __version__

router = APIRouter(tags=["Operations"])


@router.get("/docs", include_in_schema=False)
@allow("anyone")
async def docs() -> HTMLResponse:
    """Its addresses are relative, so that they hold under any root path."""
    return get_swagger_ui_html(
        title="Costline",
        openapi_url="openapi.json",
        swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url="static-offline-docs/swagger-ui.css",
        swagger_favicon_url="static-offline-docs/favicon.png",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )


@router.get("/health")
@allow("anyone")
async def health() -> dict[str, str]:
    """Answers while the process lives."""
    return {"status": "ok", "version": __version__}


@router.get("/ready")
@allow("anyone")
def ready(service: CurrentService) -> dict[str, str]:
    """Answers while the database does."""
    require_ready(service.workspace)
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
@allow("estimate")
def metrics(service: CurrentService) -> Response:
    """Counts and durations of requests, for Prometheus."""
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
