"""A generous estimate of each operation's peak memory, claimed before the work."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import orjson

from costline.data.preparation.rows import codes_of
from costline.data.tables import Table
from costline.documents.models import ModelDocument
from costline.estimation.arrays import BATCH, BLOCK
from costline.estimation.exploration import derived
from costline.estimation.fit import Fit
from costline.estimation.forms import FORMS
from costline.estimation.model.contributions import contributor_names
from costline.estimation.model.fitted import FittedModel
from costline.limits import Limits
from costline.progress import DesignSize, FormulaSize, SheetSize, Size, TableSize, TotalSize, checkpoint, stoppable
from costline.reports.estimate.project import CostedProject
from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.simulation.allocation import MOST_TRIALS_AT
from costline.simulation.events import MOST_TRIALS_FORCED
from costline.simulation.model_draws import score_count
from costline.simulation.swings import NUMBERS_TRIED_AT_ONCE
from costline.simulation.trials import Project
from costline.specs.estimates import Distribution, EstimateSpec
from costline.specs.predictions import PredictionOptions
from costline.specs.preparation import FilterStep, FormulaStep, LookupStep, LotsStep, Step
from costline.threads import THREADS

_FEWER_TERMS = "Fit a model with fewer terms or rows, or raise the budget."
_FEWER_COLUMNS = "Upload only the rows and columns that you need, or raise the budget."
_FEWER_ELEMENTS = "Make an estimate with fewer elements or percentiles, or raise the budget."
_SHORTER_FORMULAS = "Use fewer or shorter formulas."

# For each character of a formula: as operations, and as the parser's tree.
_PARSED_BYTES, _TREE_BYTES = 250, 800

# By the format whose reader is at work: the bytes for each cell, and the copies of the unpacked file.
_READERS = {None: (30, 0), "csv": (43, 6), "json": (38, 0), "parquet": (30, 2), "xls": (30, 21)}
_ROW_BYTES, _LOADED_CELL_BYTES, _TEXT_BYTES = 200, 80, 600
# Temporary arrays of one number for each row: residuals, intervals, a step's factors.
_WORKING_COLUMNS = 12
_MATCHED_ROW_BYTES = 250
# For an estimate: its strata, their order, the totals, and what each thread sorts.
_TRIAL_ARRAYS = 22
_CHART_BYTES = 16 * 2**20

# A number as text with its name, as text alone, and as a Python object.
_NAMED_CELL_BYTES, _CELL_TEXT_BYTES, _CELL_OBJECT_BYTES = 32, 24, 100
# Rows as Python objects: one piece of a long answer, at most.
_PIECE_BYTES = 8 * 2**20

_MOST_CELLS_IN_A_PAGE, _MOST_BYTES_IN_A_PAGE = 500_000, 128 * 2**20
_RECORD_BYTES = 2_000
_YEAR_BYTES, _MOST_YEARS = 120, 2_200
# A report examines a sample of the rows, and a workbook lists only the first.
_REPORT_ROWS, _REPORT_CELLS = 500_000, 11_000_000
_WORKBOOK_CELLS, _WORKBOOK_CELL_BYTES, _MATRIX_CELL_BYTES = 500_000, 600, 350


def claim_reported(size: Size) -> None:
    """For the sizes that are known only once the work is under way."""
    match size:
        case TableSize():
            cell_bytes, copies = _READERS.get(size.format, (30, 1))
            nbytes = size.rows * (cell_bytes * size.columns + _ROW_BYTES) + _TEXT_BYTES * size.distinct_texts
            nbytes += copies * size.unpacked_bytes + _LOADED_CELL_BYTES * size.loaded_cells
            memory.claim(nbytes, "reading this table", "Send only the rows and columns that you need.")
        case DesignSize(rows, inputs, terms, searched, is_copied):
            width = terms + 2
            # The design with QR's blocks, any copies for the folds, and columns of residuals and weights.
            by_row = rows * (inputs + (7 if is_copied else 3) * width // 2 + 32)
            # Eleven fits, each tuned on eleven sets along a hundred points; and the covariance on its way to JSON.
            matrices = 3 * min(BATCH, 11 * width * (1_100 + rows)) + 12 * width * min(width, rows)
            way_out = "Use fewer rows, fewer predictors, or categories with fewer levels."
            memory.claim(8 * (by_row + matrices + searched), f"a fit of {terms:,} terms to {rows:,} rows", way_out)
        case TotalSize(rows, trials, uncertainties):
            # A hold, since it adds to the prediction's claim.
            numbers = _drawing(THREADS * max(BLOCK, 4 * rows)) + trials * (2 * uncertainties + _TRIAL_ARRAYS)
            memory.hold(8 * numbers, "this total", "Total fewer rows.")
        case SheetSize(cells, characters):
            # A cell becomes a few objects. A character, of up to four bytes, is copied on its way to being stored.
            memory.hold(2 * _TEXT_BYTES * cells + 24 * characters, "this breakdown", "Use fewer rows or shorter texts.")
        case FormulaSize(characters):
            # A hold, since whoever parses a formula may keep it.
            memory.hold(_PARSED_BYTES * characters, "these formulas", _SHORTER_FORMULAS)
            memory.claim(_TREE_BYTES * characters, "these formulas", _SHORTER_FORMULAS)


def claim_derivation(
    table: Table, appended: Sequence[Table], steps: Sequence[Step], looked_up: Sequence[Table]
) -> None:
    """As if every step added a column and no filter dropped a row: the table before a step, after it, and stored."""
    rows, tables = sum(one.row_count for one in (table, *appended)), {id(one): one for one in (table, *appended)}
    columns = len({name for one in tables.values() for name in one.names}) + len(steps)
    columns += sum(len(one.take) for one in steps if isinstance(one, LookupStep))
    columns += 2 * sum(isinstance(one, LotsStep) for one in steps)
    tables |= {id(one): one for one in looked_up}
    labels = sum(len(one.column(name).labels) for one in tables.values() for name in one.names)
    texts = [one.where for one in steps if isinstance(one, FilterStep)]
    texts += [one.formula for one in steps if isinstance(one, FormulaStep)]
    nbytes = 8 * rows * (3 * columns + _WORKING_COLUMNS) + _TEXT_BYTES * labels + _formula_bytes(texts, rows)
    nbytes += 8 * 2 * _WORKING_COLUMNS * max((one.row_count for one in looked_up), default=0)
    memory.claim(
        nbytes, "preparing this dataset", "Use fewer steps, or upload only the rows and columns that you need."
    )


def claim_estimate(request: EstimateSpec, models: Mapping[str, FittedModel], limits: Limits) -> None:
    """`models` are by what the elements call them."""
    elements, trials = request.elements, request.trials
    values = [*request.inputs.values(), *(value for one in elements for value in (one.cost, one.times, one.convert))]
    levels = {level for model in models.values() for known in model.terms.inputs for level in known.levels}
    widest = varying = errors = 0
    for one in elements:
        if one.model is not None:
            rows, model = one.rows or [{}], models[one.model]
            values += [value for row in (one.inputs, *rows) for value in row.values()]
            cells = (value for row in stoppable(rows) for value in (one.inputs | row).values())
            varying = max(varying, sum(not isinstance(cell, float | int) and str(cell) not in levels for cell in cells))
            errors += 0 if model.terms.has_lots else len(rows) - 1
            widest = max(widest, len(rows) * (len(model.terms.inputs) + len(model.parameters) + score_count(model)))
    drawn = sum(isinstance(value, Distribution) for value in values)
    drawn += sum((one.model is not None) + (one.probability is not None) for one in elements)
    drawn = min(drawn + sum(score_count(model) + 1 for model in models.values()), limits.max_uncertainties)
    paired = min(drawn, 2 * len(request.correlations))
    factors = sum((one.times, one.convert, one.probability) != (None, None, None) for one in elements)
    starts = [one.spend.start for one in elements if one.spend]
    formulas = {value for value in (*values, *starts) if isinstance(value, str)}
    read = min(len(elements) + len(request.inputs), max(map(len, formulas), default=0) // 2)
    # An element whose cost is a distribution or a model keeps its costs where its scores were.
    apart = sum(one.model is None and not isinstance(one.cost, Distribution) for one in elements)
    # Each of these is an array over the trials. Paired scores are copied while they are correlated.
    arrays = drawn + errors + 2 * paired + len(request.inputs) + factors + varying + read
    # Some trials are played again for rare events, and those near the budget are copied to allocate it.
    forced = (arrays + apart) * min(trials, MOST_TRIALS_FORCED) if any(one.probability for one in elements) else 0
    copied = max(forced, len(elements) * min(trials, MOST_TRIALS_AT))
    simulating = (arrays + apart + _TRIAL_ARRAYS) * trials + copied
    # Ranking the drivers tries each uncertainty alone, at up to four values.
    tried = min(4 * drawn, NUMBERS_TRIED_AT_ONCE // (len(elements) + drawn + errors)) + 1
    numbers = max(simulating, tried * (arrays + len(elements)), 6 * paired**2)
    numbers += _drawing(max(widest * trials, min(drawn * trials, BATCH // 10)))
    records = len(elements) * (1 + len(request.percentiles) // 10) + 3 * drawn + errors
    # Nine bytes a number allows for what the threads' allocators keep.
    nbytes = 9 * numbers + _RECORD_BYTES * records + _formula_bytes(formulas, max(trials, tried))
    # An element may follow any other's years.
    years = {
        spend.start + year if isinstance(spend.start, int) else (spend.start, year)
        for spend in filter(None, (one.spend for one in elements))
        for year in range(spend.count)
    }
    nbytes += _YEAR_BYTES * len(elements) * min(len(years), _MOST_YEARS)
    memory.claim(nbytes, "this estimate", "Use fewer trials or elements.")


def claim_changes(earlier: Project, later: Project, limits: Limits) -> None:
    """A step between them may have the parts of both, in the earlier trials. Each is then played in the later ones."""
    old, new, models = earlier.request, later.request, dict(later.models)
    old_elements = []
    for one in old.elements:
        if one.model is not None:
            # One alias may mean a different model in each, so the earlier one's is then called by its id.
            named = earlier.models[one.model]
            if models.setdefault(one.model, named).key != named.key:
                one, models[named.key] = one.model_copy(update={"model": named.key}), named
        old_elements.append(one)
    kept = {one.model_dump_json() for one in stoppable(new.elements)}
    both = {
        "elements": [*new.elements, *(one for one in stoppable(old_elements) if one.model_dump_json() not in kept)],
        "inputs": old.inputs | new.inputs,
        "correlations": old.correlations + new.correlations,
    }
    fitted = {reference: one.forecaster.model for reference, one in models.items()}
    claim_estimate(old.model_copy(update=both), fitted, limits)
    claim_estimate(old.model_copy(update={"elements": old_elements, "trials": new.trials}), fitted, limits)
    claim_estimate(new, fitted, limits)


def claim_estimate_report(project: CostedProject, what: str, cells: int = 0) -> None:
    """`cells` are a workbook's. Each model keeps the places of its rows, and one at a time has its levels counted."""
    rows = [_row_count(model.document) for model in project.models.values()]
    nbytes = _CHART_BYTES + cells * _WORKBOOK_CELL_BYTES + 8 * (sum(rows) + _WORKING_COLUMNS * max(rows, default=0))
    memory.claim(nbytes, what, _FEWER_ELEMENTS)


def hold_dataset(document: bytes) -> None:
    """Its JSON as objects. A long line of derivations loads many, each with the warnings of all before it."""
    size = JsonSize.of(document)
    memory.hold(size.parsed + size.validating, "this dataset's history", "Upload its rows as a new dataset.")


def hold_estimate(document: bytes) -> None:
    """Its JSON as objects, and its request written out again."""
    memory.hold(25 * len(document), "this estimate", _FEWER_ELEMENTS)


def claim_prediction(
    model: FittedModel,
    rows: int,
    width: int,
    options: PredictionOptions,
    *,
    as_rows: bool,
    kept: int,
    parsed: int = 0,
    echoed: int = 0,
    text_bytes: int = 0,
) -> None:
    """The answer has `width` fields, perhaps `as_rows` of JSON. `kept` bytes stay, and `parsed` go once read.

    Beside them are `echoed` columns of the caller's. These, and the rows' problems, hold `text_bytes` of text.
    """
    inputs = len(model.terms.inputs)
    row_bytes = width * (8 + (_NAMED_CELL_BYTES if as_rows else _CELL_TEXT_BYTES))
    row_bytes += 2 * _longest(model.classes or ())
    if options.explain and as_rows:
        # Each row repeats the inputs' names, which may be long.
        row_bytes += len(orjson.dumps(contributor_names(model.terms)))
    writing = rows * row_bytes + min(_PIECE_BYTES, rows * width * _CELL_OBJECT_BYTES)
    # A text is held as it came, in a column, and as it is written.
    writing += 4 * text_bytes
    kept += rows * _CELL_OBJECT_BYTES * (echoed + 2 * bool(echoed))
    if options.on_fault == "skip":
        # The inputs and the fields are each held for all the rows, and for the sound ones. Each fault marks its rows.
        kept += rows * (_CELL_OBJECT_BYTES + 8 * width + 12 * inputs + 9 * len(model.parameters))
    # A form that is not a straight line in its terms has a gradient as large as the design.
    copies = (0 if model.terms.are_the_inputs else 1) + (0 if model.form.is_straight else 2)
    numbers = rows * copies * len(model.parameters)
    if options.explain:
        numbers += rows * (width + inputs) + min(BATCH, 8 * rows * (len(model.parameters) + width))
    if options.total:
        numbers += 5 * rows * (score_count(model) + len(model.parameters))
    # The design is gone by the time that the answer is written.
    answering = rows * (8 * _WORKING_COLUMNS + 11 * inputs) + max(8 * numbers, writing)
    way_out = "Send the rows in batches, ask for fewer percentiles, or accept Parquet."
    memory.claim(kept + max(parsed + 16 * rows * inputs, answering), f"predicting {rows:,} rows", way_out)


def text_bytes(columns: Iterable[Iterable[object]], names: Sequence[str], rows: int) -> int:
    """Of these cells as JSON, with the `names` in each row. Rows that share one long text each write it."""
    total, kinds = 0, (str, list, dict)
    for column in columns:
        checkpoint()
        total += sum(map(len, map(orjson.dumps, [cell for cell in column if isinstance(cell, kinds)])))
    return total + rows * len(orjson.dumps(names))


def claim_scores(document: ModelDocument, rows: int) -> None:
    """Each row as an object and as text, with its design and gradient, matched against the model's own rows."""
    nbytes = rows * (1_400 + 48 * len(document.coefficients)) + _MATCHED_ROW_BYTES * _row_count(document)
    memory.claim(nbytes, f"scoring {rows:,} rows", "Score fewer rows at a time.")


def claim_matching(*tables: Table | None) -> None:
    rows = sum(table.row_count for table in tables if table)
    memory.claim(_MATCHED_ROW_BYTES * rows, "matching the rows of two datasets", _FEWER_COLUMNS)


def claim_page_of_rows(table: Table, offset: int, limit: int) -> int:
    """Return how many rows the page may hold, since each repeats every name and a label may be long."""
    row_bytes = sum(_longest([name]) + _longest(table.column(name).labels) for name in table.names)
    row_bytes += len(table.names) * (_CELL_OBJECT_BYTES + _CELL_TEXT_BYTES)
    limit = max(1, min(limit, _MOST_CELLS_IN_A_PAGE // len(table.names), _MOST_BYTES_IN_A_PAGE // row_bytes))
    count = min(limit, max(0, table.row_count - offset))
    memory.claim(count * row_bytes, "this page of rows", "Ask for fewer with `?limit`.")
    return limit


def claim_export(table: Table) -> None:
    """Each cell in a frame, and three times over as text while the file grows."""
    nbytes = _CHART_BYTES
    for column in map(table.column, table.names):
        lengths = np.array([*(len(label.encode()) for label in column.labels), 0])
        texts = int(lengths[codes_of(column)].sum()) if column.labels else 0
        nbytes += table.row_count * (32 + 3 * _CELL_TEXT_BYTES) + 4 * texts
    memory.claim(nbytes, "writing this table", "Filter its rows first, or ask for pages of JSON.")


def claim_diagnostics(document: ModelDocument, listed: int = 0) -> None:
    """A model set beside all its rows, `listed` of which become diagnostics. Analogies add a batch of distances."""
    rows = _row_count(document)
    nbytes = _observed_bytes(document, rows) + min(listed, rows) * _RECORD_BYTES
    nbytes += 16 * min(BATCH, 8 * rows * len(document.inputs))
    memory.claim(nbytes, "setting this model beside its rows", _FEWER_TERMS)


def claim_report(document: ModelDocument) -> None:
    rows = min(_row_count(document), _REPORT_ROWS, _REPORT_CELLS // max(1, len(document.coefficients)))
    memory.claim(_observed_bytes(document, rows) + _CHART_BYTES, "this report", _FEWER_TERMS)


def claim_workbook(document: ModelDocument) -> None:
    columns, terms = len(document.inputs) + 5, len(document.coefficients)
    rows = min(_row_count(document), _WORKBOOK_CELLS // columns)
    # The covariance's root is a triangle for least squares. Otherwise it may be full, and the region's comes too.
    matrices = terms**2 * (1 if document.method == "ols" else 3) // 2 * _MATRIX_CELL_BYTES
    # The rows' design is gone by the time that the matrices are written.
    nbytes = rows * columns * _WORKBOOK_CELL_BYTES + max(_observed_bytes(document, rows), matrices)
    memory.claim(nbytes + _CHART_BYTES, "this workbook", _FEWER_TERMS)


def claim_saving(fit: Fit) -> None:
    """The design and its SVD, which finds rows that are fitted alone. The model then stays, as objects and as JSON."""
    document, model = fit.document, fit.model
    numbers = model.uncertainty.root.size + (model.region.root.size if model.region else 0)
    described = _RECORD_BYTES * (20 + 2 * len(document.coefficients) + len(document.inputs))
    memory.hold(numbers * (_CELL_OBJECT_BYTES + 3 * _CELL_TEXT_BYTES) + described, "this export", _FEWER_TERMS)
    rows = _row_count(document)
    memory.claim(_observed_bytes(document, rows) + 40 * rows * len(model.parameters), "this export", _FEWER_TERMS)


def claim_import(content: bytes) -> None:
    """The file as objects, as models and as records. The checksum and the ids each write it out once more."""
    size = JsonSize.of(content)
    memory.hold(size.parsed + size.validating + 2 * size.length, "reading this file", "Raise the budget.")
    memory.claim(size.parsed + size.parsing + 3 * size.length, "reading this file", "Raise the budget.")


def claim_drivers(table: Table, rows: int) -> None:
    """`rows` is the most that the ranking reads."""
    columns, rows = len(table.names), min(rows, table.row_count)
    # The search for derived columns holds a dozen arrays of a few hundred rows, and a block of pairs of columns.
    searching = columns * min(rows, derived.MOST_ROWS) * _WORKING_COLUMNS + 2 * min(columns**2, BATCH)
    cells = _WORKING_COLUMNS * (table.row_count + rows) + rows * columns + searching
    memory.claim(8 * cells + columns * _RECORD_BYTES, "ranking these drivers", _FEWER_COLUMNS)


def claim_dataset_report(table: Table) -> None:
    """It describes one column at a time."""
    memory.claim(8 * _WORKING_COLUMNS * table.row_count + _CHART_BYTES, "this report", _FEWER_COLUMNS)


def _row_count(document: ModelDocument) -> int:
    return document.rows.uploaded if document.rows and not document.origin else 0


def _drawing(numbers: int) -> int:
    """The temporaries of a simulation, which each thread works a batch at a time."""
    return 5 * min(THREADS * BATCH, numbers)


def _formula_bytes(texts: Collection[str], rows: int) -> int:
    """One at a time is a tree. Its arrays pile up only at parentheses, arguments and powers."""
    waiting = max((sum(map(text.count, ("(", ",", "^", "**"))) for text in texts), default=0)
    return _TREE_BYTES * max(map(len, texts), default=0) + 16 * rows * waiting


def _observed_bytes(document: ModelDocument, rows: int) -> int:
    """The inputs, the design and a dozen columns of residuals; and a place for each of the dataset's rows."""
    terms = len(document.coefficients) * (1 if FORMS[document.form].is_straight else 3)
    return 8 * (rows * (len(document.inputs) + terms + _WORKING_COLUMNS) + 3 * _row_count(document))


def _longest(labels: Iterable[object]) -> int:
    """The bytes that the longest takes as JSON."""
    return len(orjson.dumps(max(map(str, labels), key=len, default="")))
