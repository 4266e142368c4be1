"""Answers prediction requests from a model held in memory."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from costline.data.tables import Upload, read_file
from costline.data.tables.own_columns import OwnColumns, of_columns, of_rows
from costline.data.tables.write import WRITERS, write_xlsx
from costline.errors import Refusal
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.answers import Answer, answer
from costline.estimation.prediction.echo import echoed_names
from costline.estimation.prediction.fields import cells_in_a_row, check_echo, check_size, wanted_fields
from costline.estimation.prediction.forecast import NamedModel
from costline.estimation.prediction.inputs import Items, in_columns, in_rows, in_upload
from costline.estimation.prediction.one_item import input_types
from costline.limits import Limits
from costline.messages import Message
from costline.progress import checkpoint
from costline.server.operations.predictions.long_replies import CELLS_IN_A_PIECE, long_reply
from costline.server.operations.predictions.replies import Reply, reply
from costline.server.operations.predictions.serving import size_in_memory
from costline.server.operations.predictions.tables import notes_on, table_of
from costline.server.resources import needs
from costline.server.schemas.predictions import Output
from costline.simulation.totals import require_amounts, total_of_rows
from costline.specs.predictions import PredictionOptions
from costline.specs.reading import ReadOptions

# Cells of the design and the answer that take a few milliseconds at most.
_QUICK_CELLS = 10_000
_QUICK_TERMS_TO_EXPLAIN = 100

Wording = Callable[[Message], str]


class _Source(NamedTuple):
    """The items, the file that they came in, and the columns to echo."""

    items: Items
    upload: Upload | None
    own: OwnColumns | None
    # The bytes that a JSON body takes until it has been read.
    parsed: int = 0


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
    if options.total or options.echo or options.on_fault == "skip":
        return False
    if options.explain and len(model.parameters) > _QUICK_TERMS_TO_EXPLAIN:
        return False
    if items.count == 1:
        return True
    width = cells_in_a_row(model, options, wanted_fields(model, options, of_a_file=False))
    return items.count * (len(model.parameters) + width) <= _QUICK_CELLS


def answer_quickly(served: NamedModel, items: Items, options: PredictionOptions, limits: Limits) -> Reply:
    fields = wanted_fields(served.forecaster.model, options, of_a_file=False)
    check_size(served.forecaster.model, items.count, options, fields, limits)
    by_columns = not items.rows
    heading, answered = _answered(served, items, options, fields, limits)
    return reply(heading, answered.fields, answered.warnings, by_columns)


def answer_json(
    served: NamedModel, items: Items, item_bytes: int, options: PredictionOptions, output: Output, limits: Limits
) -> Reply:
    """The `items` take `item_bytes` of memory until they have been read."""
    model, own = served.forecaster.model, None
    _check_total(model, options, output)
    fields = wanted_fields(model, options, of_a_file=False)
    if options.echo:
        own = of_columns(items.columns) if items.columns else of_rows(items.rows)
    return _respond(served, _Source(items, None, own, item_bytes), options, fields, output, limits)


def answer_file(
    served: NamedModel,
    content: bytes,
    read: ReadOptions,
    options: PredictionOptions,
    output: Output,
    limits: Limits,
    notes_above: Wording | None = None,
) -> Reply:
    """With `notes_above`, an xlsx answer has its notes over the table, in those words, and not on a second sheet."""
    model = served.forecaster.model
    _check_total(model, options, output)
    fields = wanted_fields(model, options, of_a_file=True)
    skips = options.on_fault == "skip"
    upload = read_file(content, read, limits, input_types(model), echo=options.echo, keep_blanks=skips)
    source = _Source(in_upload(upload), upload, upload.own)
    return _respond(served, source, options, fields, output, limits, notes_above)


def _check_total(model: FittedModel, options: PredictionOptions, output: Output) -> None:
    if options.total and output != "json":
        raise Refusal(
            "invalid_request",
            "A table has no place for `total`: as one more row, it would be added up with the rest. "
            "Ask for it with `Accept: application/json`.",
        )
    if options.total:
        require_amounts(model)


def _answered(
    served: NamedModel, items: Items, options: PredictionOptions, fields: tuple[str, ...], limits: Limits
) -> tuple[dict[str, Any], Answer]:
    """With the fields that come before the answer in JSON."""
    model, answered = served.forecaster.model, answer(served.forecaster, items, options, fields)
    heading: dict[str, Any] = {"model_id": served.key, "level": options.level}
    if model.money:
        heading |= vars(model.money)
    if options.total:
        heading["total"] = total_of_rows(model, answered.forecast, options, limits)
    if options.explain:
        heading["typical_inputs"] = answered.typical_inputs
    return heading, answered


def _respond(
    served: NamedModel,
    source: _Source,
    options: PredictionOptions,
    fields: tuple[str, ...],
    output: Output,
    limits: Limits,
    notes_above: Wording | None = None,
) -> Reply:
    model, (items, upload, own, _) = served.forecaster.model, source
    by_columns, width = not (items.rows or upload), cells_in_a_row(model, options, fields) + bool(upload)
    check_size(model, items.count, options, fields, limits)
    if own:
        check_echo(items.count, width + len(own.names), limits)
    claim = _claim_for(model, source, width, options, output)
    claim(text_bytes=0)
    own_cells = list(own.read()) if own else []
    heading, answered = _answered(served, items, options, fields, limits)
    checkpoint()
    ours, warnings = answered.fields, (upload.warnings if upload else []) + answered.warnings
    echoed = dict(zip(echoed_names(own.names, ours, bool(upload)), own_cells, strict=True)) if own else {}
    if own or "problem" in ours:
        repeated_names = list(echoed) if output == "json" and not by_columns else []
        claim(text_bytes=needs.text_bytes([*own_cells, ours.get("problem", ())], repeated_names, items.count))
    if output == "json":
        whole = echoed | ours | ({"row": upload.row_numbers} if upload else {})
        if not by_columns and items.count * (width + len(echoed)) > CELLS_IN_A_PIECE:
            return long_reply(heading, whole, items.count, warnings)
        return reply(heading, whole, warnings, by_columns)
    table = table_of(echoed, ours, upload, output)
    if output != "xlsx":
        return Reply(WRITERS[output](table), warnings)
    notes = list(map(notes_above or str, notes_on(served, options.level, ours, warnings, bool(upload))))
    marked = set(table["problem"].is_not_null().arg_true()) if "problem" in ours else ()
    return Reply(write_xlsx(table, notes, marked, notes_first=bool(notes_above)), warnings)


def _claim_for(
    model: FittedModel, source: _Source, width: int, options: PredictionOptions, output: Output
) -> Callable[..., None]:
    """It is made again once the length of the answer's texts is known."""
    items, upload, own, parsed = source
    # The model counts too, since the cache may drop it while this request still uses it.
    kept = size_in_memory(model) + (upload.table.nbytes if upload else 0)
    if own:
        kept += parsed + own.nbytes
    return partial(
        needs.claim_prediction,
        model,
        items.count,
        width,
        options,
        as_rows=output == "json" and bool(items.rows or upload),
        kept=kept,
        parsed=0 if own else parsed,
        echoed=len(own.names) if own else 0,
    )
