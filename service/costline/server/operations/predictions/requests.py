"""Answers prediction requests from a model held in memory."""

from typing import Any

from costline.data.tables import Upload, read_file
from costline.errors import Refusal
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.answers import answer
from costline.estimation.prediction.fields import cells_in_a_row, check_size, wanted_fields
from costline.estimation.prediction.forecast import NamedModel
from costline.estimation.prediction.inputs import Items, in_columns, in_rows, in_table
from costline.estimation.prediction.one_item import input_types
from costline.limits import Limits
from costline.progress import checkpoint
from costline.server.operations.predictions.long_replies import CELLS_IN_A_PIECE, long_reply
from costline.server.operations.predictions.replies import Reply, reply
from costline.server.operations.predictions.serving import size_in_memory
from costline.server.resources import needs
from costline.server.schemas.predictions import Output
from costline.simulation.totals import require_amounts, total_of_rows
from costline.specs.predictions import PredictionOptions
from costline.specs.reading import ReadOptions

# Cells of the design and the answer that take a few milliseconds at most.
_QUICK_CELLS = 10_000
_QUICK_TERMS_TO_EXPLAIN = 100


def items_in(rows: Any, columns: Any, limits: Limits) -> Items:
    """From a JSON body. They are emptied once they have been read, to make room for the answer."""
    if columns is None and isinstance(rows, list) and {dict}.issuperset(map(type, rows)):
        items, widest = in_rows(rows), max(map(len, rows), default=0)
    elif rows is None and isinstance(columns, dict) and {list}.issuperset(map(type, columns.values())):
        items, widest = in_columns(columns), len(columns)
    else:
        raise Refusal("invalid_request", 'Give either "rows", a list of objects, or "columns", an object of lists.')
    limits.check("max_columns", widest, "columns", "Send only the model's inputs.")
    items.release = (columns if rows is None else rows).clear
    return items


def is_quick(served: NamedModel, items: Items, options: PredictionOptions) -> bool:
    """Whether the answer takes too little time and memory to be worth a thread or a claim."""
    model = served.forecaster.model
    if options.total or (options.explain and len(model.parameters) > _QUICK_TERMS_TO_EXPLAIN):
        return False
    if items.count == 1:
        return True
    width = cells_in_a_row(model, options, wanted_fields(model, options, of_a_file=False))
    return items.count * (len(model.parameters) + width) <= _QUICK_CELLS


def answer_quickly(served: NamedModel, items: Items, options: PredictionOptions, limits: Limits) -> Reply:
    fields = wanted_fields(served.forecaster.model, options, of_a_file=False)
    check_size(served.forecaster.model, items.count, options, fields, limits)
    return _respond(served, items, options, fields, "json", None, limits)


def answer_json(
    served: NamedModel, items: Items, item_bytes: int, options: PredictionOptions, output: Output, limits: Limits
) -> Reply:
    """The `items` take `item_bytes` of memory until they have been read."""
    model, count = served.forecaster.model, items.count
    _check_total(model, options, output)
    fields = wanted_fields(model, options, of_a_file=False)
    check_size(model, count, options, fields, limits)
    # The model counts too, since the cache may drop it while this request still uses it.
    width, as_rows = cells_in_a_row(model, options, fields), output == "json" and bool(items.rows)
    needs.claim_prediction(model, count, width, options, as_rows=as_rows, kept=size_in_memory(model), parsed=item_bytes)
    return _respond(served, items, options, fields, output, None, limits)


def answer_file(
    served: NamedModel, content: bytes, read: ReadOptions, options: PredictionOptions, output: Output, limits: Limits
) -> Reply:
    model = served.forecaster.model
    _check_total(model, options, output)
    fields = wanted_fields(model, options, of_a_file=True)
    upload = read_file(content, read, limits, input_types(model))
    count = upload.table.row_count
    check_size(model, count, options, fields, limits)
    width, kept = cells_in_a_row(model, options, fields) + 1, size_in_memory(model) + upload.table.nbytes
    needs.claim_prediction(model, count, width, options, as_rows=output == "json", kept=kept)
    return _respond(served, in_table(upload.table, upload.row_numbers), options, fields, output, upload, limits)


def _check_total(model: FittedModel, options: PredictionOptions, output: Output) -> None:
    if options.total and output != "json":
        raise Refusal(
            "invalid_request",
            "A table has no place for `total`: as one more row, it would be added up with the rest. "
            "Ask for it with `Accept: application/json`.",
        )
    if options.total:
        require_amounts(model)


def _respond(
    served: NamedModel,
    items: Items,
    options: PredictionOptions,
    fields: tuple[str, ...],
    output: Output,
    upload: Upload | None,
    limits: Limits,
) -> Reply:
    model, by_columns = served.forecaster.model, not (items.rows or upload)
    answered = answer(served.forecaster, items, options, fields)
    heading: dict[str, Any] = {"model_id": served.key, "level": options.level}
    if model.money:
        heading |= vars(model.money)
    if options.total:
        heading["total"] = total_of_rows(model, answered.forecast, options, limits)
    if options.explain:
        heading["typical_inputs"] = answered.typical_inputs
    if items.count > 1:
        checkpoint()
        cells = items.count * (cells_in_a_row(model, options, fields) + bool(upload))
        if output == "json" and not by_columns and cells > CELLS_IN_A_PIECE:
            return long_reply(heading, answered.fields, items.count, answered.warnings, upload)
    return reply(heading, answered.fields, answered.warnings, output, by_columns, upload)
