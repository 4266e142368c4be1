"""The memory that answers, listings, reports and workbooks need, claimed before they are made."""

from collections.abc import Iterable

import orjson

from costline import memory
from costline.columns import Column
from costline.data.tables import Table
from costline.documents.models import ModelDocument
from costline.estimation.arrays import BATCH
from costline.estimation.exploration import derived
from costline.estimation.forms import FORMS
from costline.estimation.model import analogies
from costline.estimation.model.contributions import contributor_names
from costline.estimation.model.fitted import FittedModel
from costline.server.schemas.predictions import Output
from costline.specs.predictions import PredictionOptions

FEWER_ROWS = "Send the rows in batches, ask for fewer percentiles, or accept Parquet."
_FEWER_TERMS = "Fit a model with fewer terms or rows, or raise the budget."
_FEWER_COLUMNS = "Upload only the rows and columns that you need, or raise the budget."

_ORDINARY_FIELDS = 7
_DISTRIBUTION_FIELDS = 4
_EXPLANATION_FIELDS = 2
# The line, its spread, the intervals' locations and scales, and their temporaries.
_WORKING_COLUMNS = 12
# A number's text with its name in a row of JSON, without it in JSON columns or CSV, and as it is in Parquet.
_NAMED_CELL_BYTES, _CELL_TEXT_BYTES, _PARQUET_CELL_BYTES = 32, 24, 24
# Rows as Python objects: one piece of a long answer, at most.
_PIECE_BYTES = 8 * 2**20

_MOST_CELLS_IN_A_PAGE, _MOST_BYTES_IN_A_PAGE = 500_000, 128 * 2**20
_CELL_OBJECT_BYTES = 100
_DIAGNOSTIC_BYTES = 2_000
# A report examines a sample of the rows, and a workbook lists only the first.
_REPORT_ROWS, _REPORT_CELLS, _REPORT_CHART_BYTES = 500_000, 11_000_000, 16 * 2**20
_WORKBOOK_CELLS, _WORKBOOK_CELL_BYTES, _MATRIX_CELL_BYTES = 500_000, 600, 350
_ITEM_LIST_BYTES = 16 * 2**20


def answer_width(model: FittedModel, options: PredictionOptions) -> int:
    """The cells in each row of an answer."""
    distribution = _DISTRIBUTION_FIELDS if options.distribution else 0
    extras = bool(model.classes) + model.terms.has_lots
    explanation = _EXPLANATION_FIELDS + len(model.terms.inputs) - model.terms.has_lots if options.explain else 0
    return _ORDINARY_FIELDS + len(options.percentiles) + distribution + explanation + extras


def binding_bytes(model: FittedModel, rows: int) -> int:
    """JSON's cells, gathered in a list and then in an array."""
    return rows * 16 * len(model.terms.inputs)


def prediction_bytes(
    model: FittedModel, rows: int, options: PredictionOptions, output: Output, by_columns: bool
) -> int:
    """The inputs stay throughout. The design is gone by the time that the answer is written."""
    if output == "parquet":
        cell_bytes = _PARQUET_CELL_BYTES
    else:
        cell_bytes = _NAMED_CELL_BYTES if output == "json" and not by_columns else _CELL_TEXT_BYTES
    width, label_bytes = answer_width(model, options), 2 * _longest(model.classes or ())
    if options.explain and cell_bytes == _NAMED_CELL_BYTES:
        # Each row repeats the inputs' names, which may be long.
        label_bytes += len(orjson.dumps(contributor_names(model.terms)))
    writing = rows * (width * (8 + cell_bytes) + label_bytes) + min(_PIECE_BYTES, rows * width * _CELL_OBJECT_BYTES)
    working = _design_bytes(model, rows)
    if options.explain:
        # The answer's arrays, beside one piece of the work on them.
        working += 8 * (rows * width + min(BATCH, 8 * rows * (len(model.parameters) + width)))
    return rows * 8 * _WORKING_COLUMNS + _input_bytes(model, rows) + max(working, writing)


def claim_page_of_rows(table: Table, offset: int, limit: int) -> int:
    """Return how many rows the page may hold, since each repeats every name and a label may be long."""
    row_bytes = sum(_cell_bytes(table.column(name)) for name in table.names)
    limit = max(1, min(limit, _MOST_CELLS_IN_A_PAGE // len(table.names), _MOST_BYTES_IN_A_PAGE // row_bytes))
    count = min(limit, max(0, table.row_count - offset))
    memory.claim(count * row_bytes, "this page of rows", "Ask for fewer with `?limit`.")
    return limit


def claim_diagnostics(document: ModelDocument, listed: int = 0) -> None:
    """A model set beside all its rows, `listed` of which become diagnostics."""
    rows = _row_count(document)
    nbytes = _observed_bytes(document, rows) + min(listed, rows) * _DIAGNOSTIC_BYTES
    memory.claim(nbytes, "setting this model beside its rows", _FEWER_TERMS)


def claim_report(document: ModelDocument) -> None:
    rows = min(_row_count(document), _REPORT_ROWS, _REPORT_CELLS // max(1, len(document.coefficients)))
    memory.claim(_observed_bytes(document, rows) + _REPORT_CHART_BYTES, "this report", _FEWER_TERMS)


def claim_workbook(document: ModelDocument) -> None:
    columns, terms = len(document.inputs) + 5, len(document.coefficients)
    rows = min(_row_count(document), _WORKBOOK_CELLS // columns)
    # The covariance's root is a triangle for least squares. Otherwise it may be full, and the region's comes too.
    matrices = terms**2 * (1 if document.method == "ols" else 3) // 2 * _MATRIX_CELL_BYTES
    # The rows' design is gone by the time that the matrices are written.
    nbytes = rows * columns * _WORKBOOK_CELL_BYTES + max(_observed_bytes(document, rows), matrices)
    memory.claim(nbytes + _ITEM_LIST_BYTES, "this workbook", _FEWER_TERMS)


def claim_drivers(table: Table, rows: int) -> None:
    """`rows` is the most that the ranking reads."""
    columns, rows = len(table.names), min(rows, table.row_count)
    # The search for derived columns holds a dozen arrays of a few hundred rows, and a block of pairs of columns.
    searching = columns * min(rows, derived.MOST_ROWS) * _WORKING_COLUMNS + 2 * min(columns**2, BATCH)
    cells = _WORKING_COLUMNS * (table.row_count + rows) + rows * columns + searching
    memory.claim(8 * cells + columns * _DIAGNOSTIC_BYTES, "ranking these drivers", _FEWER_COLUMNS)


def claim_dataset_report(table: Table) -> None:
    """It describes one column at a time."""
    memory.claim(8 * _WORKING_COLUMNS * table.row_count + _REPORT_CHART_BYTES, "this report", _FEWER_COLUMNS)


def claim_analogies(document: ModelDocument) -> None:
    """One piece of the rows' inputs and their moves, beside a distance and a place for each row."""
    rows, inputs = _row_count(document), len(document.inputs) + 1
    cells = min(BATCH, 8 * rows * inputs) + 4 * min(rows, analogies.ROWS_FOR_A_SPREAD) * inputs + 6 * rows
    memory.claim(8 * cells, "finding these analogies", _FEWER_TERMS)


def _row_count(document: ModelDocument) -> int:
    return document.rows.uploaded if document.rows else 0


def _input_bytes(model: FittedModel, rows: int) -> int:
    """Each value, and the masks that set it against its range."""
    return rows * 11 * len(model.terms.inputs)


def _design_bytes(model: FittedModel, rows: int) -> int:
    """A form that is not a straight line in its terms has a gradient as large as the design."""
    copies = (0 if model.terms.are_the_inputs else 1) + (0 if model.form.is_straight else 2)
    return rows * 8 * copies * len(model.parameters)


def _observed_bytes(document: ModelDocument, rows: int) -> int:
    """The inputs, the design and a dozen columns of residuals; and a place for each of the dataset's rows."""
    terms = len(document.coefficients) * (1 if FORMS[document.form].is_straight else 3)
    return 8 * (rows * (len(document.inputs) + terms + _WORKING_COLUMNS) + 3 * _row_count(document))


def _cell_bytes(column: Column) -> int:
    return _CELL_OBJECT_BYTES + _CELL_TEXT_BYTES + _longest([column.name]) + _longest(column.labels)


def _longest(labels: Iterable[object]) -> int:
    """The bytes that the longest takes as JSON."""
    return len(orjson.dumps(max(map(str, labels), key=len, default="")))
