"""The routes for predictions."""

from collections.abc import Sequence
from typing import Annotated

import orjson
from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import PlainTextResponse

from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.prediction.forecast import NamedModel
from costline.estimation.prediction.inputs import Items
from costline.server.api.docs import examples, openapi
from costline.server.api.parsing.accept import preferred
from costline.server.api.parsing.bodies import SEND_A_FILE, SMALL_BYTES, Payload, read_data
from costline.server.api.parsing.one_number import FIELDS, Question
from costline.server.api.parsing.queries import options
from costline.server.api.parsing.strict_json import parse_object
from costline.server.api.permissions import allow
from costline.server.api.responses import MEDIA_TYPES
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentService
from costline.server.operations.predictions.replies import Reply
from costline.server.operations.predictions.requests import answer_file, answer_json, answer_quickly, is_quick, items_in
from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.server.schemas.predictions import Output, PredictionRequest, Predictions
from costline.server.settings import Settings
from costline.specs.checking import validated
from costline.specs.predictions import PredictionOptions
from costline.specs.reading import ReadOptions

router = APIRouter(prefix="/v1/models", tags=["Predictions"], route_class=StrictRoute)

_OUTPUTS: tuple[Output, ...] = ("json", "csv", "xlsx", "parquet")
_DEFAULTS = PredictionOptions()


class FileOptions(ReadOptions, PredictionOptions):
    pass


@router.post(
    "/{model_id}/predictions",
    response_model=Predictions,
    responses={200: {"content": {MEDIA_TYPES[output]: {} for output in _OUTPUTS[1:]}}},
    openapi_extra=openapi.json_or_file_body(
        PredictionRequest, examples.PREDICTIONS, FileOptions, examples.PREDICTION_CSV
    ),
)
@allow("estimate")
async def predict(model_id: str, request: Request, service: CurrentService) -> Response:
    """Estimates with intervals, for JSON rows or columns, or for a file in any dataset format.

    `Accept` chooses JSON, CSV, xlsx or Parquet. The query's options are for files: with JSON, they go in the body.
    """
    body = await read_data(request, service.settings)
    served = await service.served_model(model_id)
    output = preferred(request.headers.get("accept", ""), _OUTPUTS)
    query = request.query_params.multi_items() if request.scope["query_string"] else ()
    if body.is_json and query:
        raise Refusal(
            "invalid_request",
            f"The body is JSON, so options go in it: take {query[0][0][:100]!r} out of the query.",
        )
    is_small = body.is_json and output == "json" and len(body.content) <= SMALL_BYTES
    reply = answer_if_quick(served, body.content, service.settings) if is_small else None
    content, unsaid = reply or await service.files.run(lambda: _answer(served, body, query, output, service.settings))
    return Response(content, headers=_warning_header(unsaid), media_type=MEDIA_TYPES[output])


@router.get("/{model_id}/predictions/{field}", response_class=PlainTextResponse, openapi_extra=openapi.INPUTS_IN_QUERY)
@allow("estimate", token=True)
async def predict_one_number(
    model_id: str, field: Annotated[str, Path(description=FIELDS)], request: Request, service: CurrentService
) -> Response:
    """One number as plain text, for a spreadsheet's `WEBSERVICE`. The query gives the model's inputs by name."""
    served = await service.served_model(model_id)
    question = Question.read(served.forecaster.model, field, request.query_params.multi_items())
    items = items_in([question.inputs], None, service.settings)
    answer = orjson.loads(answer_quickly(served, items, question.options, service.settings).content)
    # An alias may move, so no answer may be kept.
    headers = {"Cache-Control": "no-store", **_warning_header([Notice(**one) for one in answer["warnings"]])}
    return PlainTextResponse(question.number_in(answer["predictions"][0]), headers=headers)


def _warning_header(warnings: Sequence[Notice]) -> dict[str, str]:
    return {"X-Costline-Warnings": ", ".join(sorted({one.code for one in warnings}))} if warnings else {}


def answer_if_quick(served: NamedModel, content: bytes, settings: Settings) -> Reply | None:
    """On the event loop, so it waits for no slot and no memory."""
    items, chosen = _parsed(content, settings)
    return answer_quickly(served, items, chosen, settings) if is_quick(served, items, chosen) else None


def _answer(
    served: NamedModel, body: Payload, query: Sequence[tuple[str, str]], output: Output, settings: Settings
) -> Reply:
    if not body.is_json:
        chosen = options(FileOptions, body.options(query))
        return answer_file(served, body.content, chosen, chosen, output, settings)
    size = JsonSize.of(body.content)
    memory.claim(size.parsed + size.parsing, "reading this JSON", SEND_A_FILE)
    items, asked = _parsed(body.content, settings)
    return answer_json(served, items, size.parsed, asked, output, settings)


def _parsed(content: bytes, settings: Settings) -> tuple[Items, PredictionOptions]:
    """Only the options go through pydantic, which would copy every row."""
    given = parse_object(content, settings)
    rows, columns = given.pop("rows", None), given.pop("columns", None)
    chosen = validated(PredictionRequest, given) if given else _DEFAULTS
    return items_in(rows, columns, settings), chosen
