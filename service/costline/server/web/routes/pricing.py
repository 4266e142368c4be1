"""A spreadsheet of items, given back with their estimates."""

from fastapi import APIRouter, Response

from costline.errors import Refusal
from costline.server.api import responses
from costline.server.api.parsing.bodies import read_data
from costline.server.api.parsing.queries import options
from costline.server.api.permissions import allow
from costline.server.operations.predictions.requests import answer_file
from costline.server.web.option_labels import with_labels
from costline.server.web.page_context import CurrentPage
from costline.specs.predictions import PredictionOptions
from costline.specs.reading import ReadOptions

router = APIRouter(prefix="/models")

_FIELDS = ("estimate", "class", "lower", "upper", "lot_total", "extrapolation")
# Keeps the reading options apart from the model's inputs, which are on the same page and may have any name.
_READING = "reading."


@router.post("/{model_id}/items")
@allow("estimate")
async def price_items(model_id: str, page: CurrentPage) -> Response:
    settings = page.service.settings
    body = await read_data(page.request, settings)
    if not body.file_name:
        raise Refusal("invalid_request", "Choose a file.")
    served = await page.service.served_model(model_id)
    typed = [(name.removeprefix(_READING), text) for name, text in body.form_fields if name.startswith(_READING)]
    reading = options(ReadOptions, typed)
    model = served.forecaster.model
    percentiles = (80,) if model.has_interval and not model.classes else ()
    lacking = {"class": not model.classes, "lot_total": not model.terms.has_lots}
    lacking |= dict.fromkeys(("lower", "upper"), not model.has_interval)
    fields = [name for name in _FIELDS if not lacking.get(name)]
    chosen = PredictionOptions.model_validate(
        {"echo": True, "on_fault": "skip", "percentiles": percentiles, "fields": fields}
    )
    reply = await page.work(lambda: answer_file(served, body.content, reading, chosen, "xlsx", settings, with_labels))
    return responses.priced_items(served.key, reply.content)
