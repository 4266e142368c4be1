"""Past projects, read from a file or a frame."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from costline.arguments import Supplied, warn
from costline.data import frames
from costline.data.export import export
from costline.data.history import History, derive, document_of
from costline.data.tables import Table, Upload, read_columns, read_file, read_rows
from costline.data.tables.stored import to_bytes
from costline.data.tables.write import WRITERS
from costline.data.warnings import about_columns
from costline.documents.common import Notice
from costline.documents.datasets import ColumnSummary, DatasetDocument
from costline.documents.exploration import Drivers
from costline.errors import Refusal
from costline.limits import DEFAULT_LIMITS, Limits
from costline.modelling.drivers import ranked_drivers
from costline.modelling.repeating import prepare_like
from costline.specs.preparation import DerivationRequest, dataset_named
from costline.specs.reading import UploadOptions

# A Dataset, a frame of pandas, polars or pyarrow, a file's path, a dict of columns, or a list of rows.
Data = Any


class Dataset:
    """A table of past projects that remembers how it was read and prepared. It never changes.

    Make one with `costline.read`.

    Attributes
    ----------
    columns : list of ColumnSummary
        Each column's name, type, unit and range.
    row_count : int
    warnings : list of Notice
        What reading and preparing it left out or changed.
    document : DatasetDocument
        All that the HTTP API says of a dataset.

    Examples
    --------
    >>> import costline
    >>> plants = costline.read("examples/nuclear.csv")
    >>> plants.row_count, plants.columns[0].name
    (32, 'cost')
    """

    def __init__(self, table: Table, history: History, ratings: frames.Ratings, limits: Limits) -> None:
        self.table, self.history, self.ratings, self.limits = table, history, ratings, limits

    @property
    def document(self) -> DatasetDocument:
        return self.history.document

    @property
    def columns(self) -> list[ColumnSummary]:
        return self.document.columns

    @property
    def row_count(self) -> int:
        return self.table.row_count

    @property
    def warnings(self) -> list[Notice]:
        return self.document.warnings

    def prepare(
        self,
        steps: Sequence[Mapping[str, Any]] | None = None,
        *,
        like: "Dataset | None" = None,
        name: str | None = None,
    ) -> "Dataset":
        """Make another dataset by filters, formulas, corrections, inflation and other steps.

        Parameters
        ----------
        steps : list of dict, optional
            As in the HTTP API. Where that takes a ``dataset_id``, give the data itself as ``dataset``.
        like : Dataset, optional
            In place of `steps`: repeats all those that made it, from its file on.
        name : str, optional
            What reports call the result.

        Returns
        -------
        Dataset

        Warns
        -----
        CostlineWarning
            For each thing that a step lost or had to assume.

        Examples
        --------
        >>> import costline
        >>> plants = costline.read("examples/nuclear.csv")
        >>> prices = costline.read("examples/us_price_indices.csv")
        >>> ready = plants.prepare([
        ...     {"kind": "filter", "where": "pt = 0", "reason": "Turnkey"},
        ...     {"kind": "inflation", "column": "cost", "year": 1976, "base_year": 2024,
        ...      "index": {"dataset": prices, "year": "year", "raw": "gdp_price_index"}},
        ... ])
        >>> ready.row_count, ready.columns[0].base_year
        (26, 2024)
        """
        supplied = Supplied()
        if not isinstance(like, Dataset | None):
            raise Refusal("invalid_request", "Give the prepared Dataset itself, which knows its steps.", path=("like",))
        given = {"steps": steps, "like": like and "like", "name": name}
        request = supplied.spec(DerivationRequest, {key: value for key, value in given.items() if value is not None})
        others = {
            reference: as_dataset(supplied.find(reference), self.limits)
            for reference in filter(None, map(dataset_named, request.steps))
        }
        name = name or f"{self.document.name}, prepared"
        if like:
            table, history = prepare_like(like.history, self.table, self.history, name, History.held_table, self.limits)
        else:
            table, history = derive(
                self.table,
                self.history,
                name,
                request.steps,
                lambda reference: others[reference].table,
                lambda reference: others[reference].history,
                self.limits,
            )
        warn(warning for name, other in others.items() for warning in unseen_warnings(supplied.find(name), other))
        warn(warning for effect in history.document.effects for warning in effect.warnings)
        ratings = {name: levels for name, levels in self.ratings.items() if not table.whole(name).made_from}
        return Dataset(table, history, ratings, self.limits)

    def drivers(self, target: str) -> Drivers:
        """Rank every other column as the target's only driver, by its error on unseen rows.

        Examples
        --------
        >>> import costline
        >>> costline.read("examples/nuclear.csv").drivers("cost").items[0].column
        'pt'
        """
        return ranked_drivers(self.table, target)[1]

    def to_polars(self) -> pl.DataFrame:
        """The rows, as a polars frame. Its ``to_pandas`` and ``to_arrow`` give the other kinds.

        Examples
        --------
        >>> import costline
        >>> costline.read("examples/nuclear.csv").to_polars().shape
        (32, 11)
        """
        return pl.read_parquet(to_bytes(self.table)).cast({pl.Enum: pl.String})

    def write(self, path: str | PathLike[str]) -> None:
        """Write the rows as CSV, xlsx or Parquet, whichever the file's name ends in.

        Examples
        --------
        >>> import costline
        >>> costline.read("examples/nuclear.csv").write("plants.xlsx")
        >>> costline.read("plants.xlsx")
        <Dataset 'plants.xlsx': 32 rows, 11 columns>
        """
        format = next((one for one in WRITERS if Path(path).suffix.lower() == f".{one}"), None)
        if format is None:
            raise Refusal("invalid_request", "End the file's name in .csv, .xlsx or .parquet.")
        Path(path).write_bytes(export(self.table, format))

    def __repr__(self) -> str:
        return f"<Dataset {self.document.name!r}: {self.row_count:,} rows, {len(self.columns):,} columns>"


def read(source: Data, *, limits: Limits = DEFAULT_LIMITS, **options: Any) -> Dataset:
    """Read past projects from a file or a frame.

    Parameters
    ----------
    source : path, bytes or frame
        A CSV, TSV, xlsx, xls, ods or Parquet file as people save it, with titles, totals and currency signs. Or a
        pandas, polars or pyarrow frame, a dict of columns, or a list of rows. A pandas index names the rows, and an
        ordered ``Categorical`` is a rating.
    limits : Limits, optional
        They also hold for whatever is made from this dataset.
    **options
        Those of ``POST /v1/datasets``: ``name``, ``label``, ``sheet``, ``header_row``, ``last_row``, ``separator``,
        ``decimal``, ``encoding``, ``date_order``, ``dash``, ``keep_totals``, ``keep_notes`` and ``pad_rows``. Each
        is worked out from the file when it is left out.

    Returns
    -------
    Dataset

    Raises
    ------
    Refusal
        If the file can be read in two ways. It names the option that settles it.

    Warns
    -----
    CostlineWarning
        For each row or cell that was left out or changed.

    Examples
    --------
    >>> import costline
    >>> costline.read("examples/nuclear.csv")
    <Dataset 'nuclear.csv': 32 rows, 11 columns>
    """
    dataset = _read(source, Supplied().spec(UploadOptions, options), limits)
    warn(dataset.warnings)
    return dataset


def as_dataset(data: Data, limits: Limits) -> Dataset:
    return data if isinstance(data, Dataset) else _read(data, UploadOptions(), limits)


def unseen_warnings(data: Data, dataset: Dataset, columns: Collection[str] | None = None) -> list[Notice]:
    """From reading an argument that was no `Dataset` yet, but for those about other `columns`."""
    unseen = [] if dataset is data else dataset.warnings
    return unseen if columns is None else about_columns(unseen, dataset.table, columns)


def _read(source: Data, options: UploadOptions, limits: Limits) -> Dataset:
    name = "Data"
    ratings: frames.Ratings = {}
    if isinstance(source, str | PathLike):
        name, source = Path(source).name, Path(source).read_bytes()
    if isinstance(source, bytes):
        upload, digest = read_file(source, options, limits), hashlib.sha256(source).hexdigest()
    else:
        upload, ratings = _read_in_memory(source, options, limits)
        digest = _digest(upload.table)
    table = upload.labelled_by(options.label)
    document = document_of(
        table, name=options.name or name, sha256=digest, reading=upload.reading, warnings=upload.warnings
    )
    return Dataset(table, History(document, table=table), ratings, limits)


def _read_in_memory(source: Data, options: UploadOptions, limits: Limits) -> tuple[Upload, frames.Ratings]:
    options.refuse_those_for_files("The data is no file")
    if frames.is_frame(source):
        return frames.read_frame(source, options, limits)
    if isinstance(source, Mapping) and all(map(frames.is_column, source.values())):
        return read_columns(frames.as_columns(source), limits, options), {}
    if isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        return read_rows(list(map(frames.as_row, source)), limits, options), {}
    raise Refusal(
        "invalid_request",
        f"A {type(source).__name__} is no table. Give a file's path, a frame, a dict of columns or a list of rows.",
    )


def _digest(table: Table) -> str:
    """Of the values, where there is no file."""
    digest = hashlib.sha256()
    for column in map(table.column, table.names):
        digest.update(repr((column.name, column.type, column.labels)).encode())
        digest.update(np.ascontiguousarray(column.values).data)
    return digest.hexdigest()
