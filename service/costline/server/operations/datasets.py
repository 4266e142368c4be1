"""Stores uploads and derived datasets, and loads them with their history."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from graphlib import TopologicalSorter

import numpy as np

from costline.data.history import History, derive, document_of
from costline.data.preparation.repeats import settle_repeats
from costline.data.preparation.typed_row import row_like
from costline.data.tables import Table, Upload, read_columns, read_file, read_rows
from costline.data.tables.stored import to_bytes, write
from costline.documents.datasets import Reading
from costline.errors import within
from costline.estimation.fit import Fit
from costline.modelling.repeating import data_for_model, prepare_like
from costline.server.errors import ignoring_not_found
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs
from costline.server.schemas.datasets import Dataset, DatasetRequest
from costline.specs.preparation import AppendStep, DerivationRequest, InflationStep, LookupStep, Step, dataset_named
from costline.specs.reading import ReadOptions

_LARGE_BYTES = 8 * 2**20


def create_from_file(
    workspace: Workspace, id: str, name: str | None, content: bytes, options: ReadOptions, label: str | None = None
) -> bytes:
    return _create(workspace, id, name, label, content, lambda: read_file(content, options, workspace.settings))


def create_from_json(
    workspace: Workspace,
    id: str,
    name: str | None,
    content: bytes,
    request: DatasetRequest,
    options: ReadOptions,
    label: str | None = None,
) -> bytes:
    def read() -> Upload:
        if request.columns is not None:
            return read_columns(request.columns, workspace.settings, options)
        return read_rows(request.rows or [], workspace.settings, options)

    return _create(workspace, id, request.name or name, request.label or label, content, read)


def create_typed_row(workspace: Workspace, id: str, like_id: str, cells: dict[str, str], on_repeat: str | None) -> None:
    """A dataset of one project. Nothing is stored if adding it to the other would be refused."""
    like, reading = workspace.table(like_id), load(workspace, like_id).reading
    row = row_like(like, cells, reading)
    needs.claim_matching(like, row)
    with within("steps", 0, "on_repeat"):
        settle_repeats(like, row, {name: name for name in like.names}, on_repeat)
    name = f"{((row.row_names or [None])[0] or 'A project')[:200]}, as typed"
    upload = Upload(row, Reading(format="json"), [], np.ones(1, dtype=np.intp), np.ones(1, dtype=bool))
    _create(workspace, id, name, None, repr(cells).encode(), lambda: upload)


def _create(
    workspace: Workspace, id: str, name: str | None, label: str | None, content: bytes, read: Callable[[], Upload]
) -> bytes:
    # Hashing releases the GIL, so it runs beside the reading.
    with ThreadPoolExecutor(1) as beside:
        digest = beside.submit(hashlib.sha256, content)
        upload = read()
    table = upload.labelled_by(label)
    document = document_of(
        table,
        name=name or _default_name(id),
        sha256=digest.result().hexdigest(),
        reading=upload.reading,
        warnings=upload.warnings,
    )
    return _store(workspace, Dataset(**vars(document), id=id), table)


def derive_dataset(workspace: Workspace, parent_id: str, request: DerivationRequest, id: str) -> bytes:
    # Each load is charged to the request, so a dataset that is named twice is loaded once.
    find_table, known = cache(workspace.table), dict[str, History]()
    find_history = partial(history, workspace, known=known)
    parent, name = find_history(parent_id), request.name or _default_name(id)
    table = find_table(parent_id)
    if request.like is not None:
        with within("like"):
            like = find_history(request.like)
        _claim_repeating(table, like, find_table)
        table, made = prepare_like(like, table, parent, name, partial(_table_of, find_table), workspace.settings)
    else:
        _claim(table, request.steps[: workspace.settings.max_steps], find_table)
        table, made = derive(table, parent, name, request.steps, find_table, find_history, workspace.settings)
    return store_derived(workspace, id, parent_id, table, made)


def for_model(workspace: Workspace, fit: Fit, dataset_id: str, prepare: bool | None) -> tuple[Table, History | None]:
    """What to refit or score the model on, and its history if it has been prepared here. Nothing is stored."""
    find_table = cache(workspace.table)
    table = find_table(dataset_id)
    if prepare is False or (prepare is None and not (fit.history and fit.history.parent)):
        return table, None
    given = history(workspace, dataset_id)
    if fit.history and (prepare or not given.parent):
        _claim_repeating(table, fit.history, find_table)
    table, made = data_for_model(fit, table, given, prepare, partial(_table_of, find_table), workspace.settings)
    return table, None if made is given else made


def store_derived(workspace: Workspace, id: str, parent_id: str, table: Table, made: History) -> bytes:
    return _store(workspace, Dataset(**vars(made.document), id=id, parent_id=parent_id), table)


def _table_of(find_table: Callable[[str], Table], stored: History) -> Table:
    assert isinstance(stored.document, Dataset)
    return find_table(stored.document.id)


def _claim(table: Table, steps: Sequence[Step], find_table: Callable[[str], Table]) -> None:
    appended, looked_up = [], []
    # A dataset that is not found is refused later, by the step that names it.
    with ignoring_not_found():
        for step in steps:
            appended += [find_table(step.dataset)] if isinstance(step, AppendStep) else []
            looked_up += [find_table(step.dataset)] if isinstance(step, LookupStep) else []
            looked_up += [find_table(step.index.dataset)] if isinstance(step, InflationStep) else []
    needs.claim_derivation(table, appended, steps, looked_up)


def _claim_repeating(table: Table, like: History, find_table: Callable[[str], Table]) -> None:
    """The earlier steps may be taken again on their own rows too, to see what a correction was made on."""
    steps = [step for made in like.derivations for step in made.document.steps]
    _claim(table, steps, find_table)
    _claim(_table_of(find_table, like.upload), steps, find_table)


def _default_name(id: str) -> str:
    return f"Dataset {id[:8]}"


def _store(workspace: Workspace, dataset: Dataset, table: Table) -> bytes:
    document = dataset.model_dump_json().encode()
    parquet = partial(write, table) if table.nbytes > _LARGE_BYTES else to_bytes(table)
    document = workspace.store.add_dataset(dataset.id, document, parquet, refers_to=dataset.rests_on)
    workspace.tables.put(dataset.id, table, table.nbytes)
    return document


def load(workspace: Workspace, id: str) -> Dataset:
    stored = workspace.store.document("dataset", id)
    needs.hold_dataset(stored)
    return Dataset.model_validate_json(stored)


def table(workspace: Workspace, id: str) -> Table:
    return workspace.table(id)


def history(workspace: Workspace, id: str, known: dict[str, History] | None = None) -> History:
    """`known` holds, by id, those that have been loaded already, and gains the rest."""
    known, documents, waiting = {} if known is None else known, dict[str, Dataset](), [id]
    for one in waiting:
        if one not in known and one not in documents:
            documents[one] = load(workspace, one)
            waiting += documents[one].rests_on
    for one in TopologicalSorter({one: document.rests_on for one, document in documents.items()}).static_order():
        if document := documents.get(one):
            named = {other: known[other] for other in filter(None, map(dataset_named, document.steps))}
            known[one] = History(document, known.get(document.parent_id or ""), named)
    return known[id]
