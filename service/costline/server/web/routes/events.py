"""The list of who wrote or deleted what."""

from fastapi import APIRouter, Response

from costline.server.api.parsing.queries import EventPaging, options
from costline.server.api.permissions import allow
from costline.server.operations import events
from costline.server.web.choices import PAGE_LENGTH, Listed
from costline.server.web.page_context import CurrentPage

router = APIRouter()

_FILTERS = ("by", "action", "subject")


@router.get("/events")
@allow("write")
def list_events(page: CurrentPage) -> Response:
    form = page.asked()
    typed = {name: text for name in (*_FILTERS, "cursor") if (text := form.text(name))}
    asked = options(EventPaging, typed.items())
    listed = Listed(*events.newest(page.workspace, PAGE_LENGTH, asked.position, asked))
    return page.show(
        "events",
        form,
        listed=listed,
        names=events.names_of_subjects(page.workspace, listed.items),
        filters={name: typed[name] for name in _FILTERS if name in typed},
    )
