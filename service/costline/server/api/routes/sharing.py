"""Routes that pass models, library names and estimates between installations."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from costline.errors import Refusal
from costline.server.api import responses
from costline.server.api.docs import openapi
from costline.server.api.parsing.bodies import Payload, read_data
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentCaller, CurrentService, Service
from costline.server.operations import exports, imports
from costline.server.operations.caller import Caller
from costline.server.schemas.imports import Imported
from costline.server.settings import Settings

router = APIRouter(prefix="/v1", tags=["Sharing"], route_class=StrictRoute)

Disclose = Annotated[bool, Query(description="Export it even though it gives a project's cost away")]


@router.get("/models/{model_id}/export", response_class=Response, responses=openapi.EXPORT)
@allow("write", signed_in=True)
async def export_model(
    model_id: str, service: CurrentService, caller: CurrentCaller, disclose: Disclose = False
) -> Response:
    """One JSON file that gives the same numbers elsewhere, and holds none of the past projects."""
    return await exported(service, caller, "models", model_id, disclose)


@router.get("/library/{name}/export", response_class=Response, responses=openapi.EXPORT)
@allow("write", signed_in=True)
async def export_name(
    name: str, service: CurrentService, caller: CurrentCaller, disclose: Disclose = False
) -> Response:
    """The name with its latest version, or with that of `name@alias`. Notes and aliases stay here."""
    return await exported(service, caller, "library", name, disclose)


@router.get("/estimates/{estimate_id}/export", response_class=Response, responses=openapi.EXPORT)
@allow("write", signed_in=True)
async def export_estimate(
    estimate_id: str, service: CurrentService, caller: CurrentCaller, disclose: Disclose = False
) -> Response:
    """Its request, its models, and the years of its index that it reads."""
    return await exported(service, caller, "estimates", estimate_id, disclose)


@router.post("/imports", status_code=201, response_model=Imported, openapi_extra=openapi.EXPORTED_FILE)
@allow("write")
async def import_file(request: Request, service: CurrentService) -> Imported:
    """Store an export, or a file of `Model.save`, whole or not at all. It sets no alias, and stores nothing twice."""
    body = await read_export(request, service.settings)
    return await service.fit(lambda: imports.import_file(service.workspace, body.content))


async def exported(
    service: Service, caller: Caller, collection: exports.Exportable, reference: str, disclose: bool
) -> Response:
    content = await service.files.run(
        lambda: exports.export(service.workspace, caller, collection, reference, disclose=disclose)
    )
    return responses.export(reference, content)


async def read_export(request: Request, settings: Settings) -> Payload:
    try:
        return await read_data(request, settings)
    except Refusal as refusal:
        if refusal.limit != "max_body_bytes":
            raise
        # The usual way out, to send fewer rows, does not apply.
        limit = f"{settings.max_body_bytes:,} bytes ({settings.name_of('max_body_bytes')})"
        raise Refusal("too_large", f"The file is past the limit of {limit}. Check that it is an export.") from None
