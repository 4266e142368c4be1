"""Reads an upload and stores it as a dataset, and finds the datasets that one rests on."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

from costline.schemas.datasets import Dataset, DatasetRequest, Reading, ReadOptions
from costline.tables import Table, Upload, read_columns, read_file, read_rows
from costline.tables.stored import to_bytes, write
from costline.workflows.workspace import Workspace, now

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


def _create(
    workspace: Workspace, id: str, name: str | None, label: str | None, content: bytes, read: Callable[[], Upload]
) -> bytes:
    # Hashing lets go of the interpreter, so it runs beside the reading.
    with ThreadPoolExecutor(1) as beside:
        digest = beside.submit(hashlib.sha256, content)
        upload = read()
    table = upload.table.labelled_by(label) if label else upload.table
    dataset = describe(id, name, table, digest.result().hexdigest(), upload.reading)
    return store(workspace, dataset.model_copy(update={"warnings": upload.warnings}), table)


def describe(id: str, name: str | None, table: Table, sha256: str, reading: Reading) -> Dataset:
    return Dataset(
        id=id,
        name=name or f"Dataset {id[:8]}",
        created_at=datetime.fromisoformat(now()),
        sha256=sha256,
        row_count=table.row_count,
        label=table.label,
        columns=table.summaries(),
        reading=reading,
        warnings=[],
    )


def store(workspace: Workspace, dataset: Dataset, table: Table) -> bytes:
    document = dataset.model_dump_json().encode()
    parquet = partial(write, table) if table.nbytes > _LARGE_BYTES else to_bytes(table)
    workspace.store.add_dataset(dataset.id, document, parquet, refers_to=dataset.rests_on)
    workspace.tables.put(dataset.id, table, table.nbytes)
    return document


def load(workspace: Workspace, id: str) -> Dataset:
    return Dataset.model_validate_json(workspace.store.dataset_document(id))


def ancestors(workspace: Workspace, dataset: Dataset) -> dict[str, Dataset]:
    """By id, every parent, appended dataset and index that it rests on, at any remove."""
    found: dict[str, Dataset] = {}
    waiting = [dataset]
    for one in waiting:
        for id in one.rests_on:
            if id not in found:
                found[id] = load(workspace, id)
                waiting.append(found[id])
    return found
