"""The route for events."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from costline.server.api import responses
from costline.server.api.parsing.queries import EventPaging
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentService
from costline.server.schemas.common import Page
from costline.server.schemas.events import Event

router = APIRouter(prefix="/v1/events", tags=["Events"], route_class=StrictRoute)


@router.get("", response_model=Page[Event])
@allow("write")
def list_events(paging: Annotated[EventPaging, Query()], service: CurrentService) -> Response:
    """Every write and deletion, newest first. An event outlives what it speaks of, and nothing deletes it."""
    return responses.events_page(service.workspace, paging)
