"""Where a model's data came from: the uploads, what their reader left out, and each step of preparation."""

from dataclasses import replace

from costline.data.history import History
from costline.data.warnings import about_columns, lost_rows_first
from costline.documents.common import Notice
from costline.documents.comparisons import ComparisonDocument
from costline.documents.datasets import DatasetDocument, SkipReason
from costline.documents.models import ModelDocument
from costline.errors import row_list
from costline.estimation.fit import Fit
from costline.reports.lineage import lineage
from costline.reports.listings import Listing, warnings
from costline.reports.people import approvals, by_author, origin

_WARNINGS = "Warnings from reading the data"
_TAKEN_FOR: dict[SkipReason, str] = {
    "title": "a title",
    "group_names": "names of groups of columns",
    "units": "units",
    "repeated_header": "the header again",
    "total": "a total",
    "note": "a note",
    "past_last_row": "past the last row asked for",
}


def preparation(fit: Fit) -> Listing:
    """Empty for data that was used as it was read."""
    return lineage(fit.history) if fit.history and fit.history.parent else Listing("", (), [])


def skipped_lines(history: History | None) -> Listing:
    """A derived dataset repeats its parent's reading, so only uploads count."""
    uploads = [one.document for one in history.with_ancestors() if not one.parent] if history else []
    rows = [
        [upload.name if len(uploads) > 1 else None, f"line {line.row}", _TAKEN_FOR[line.reason], line.text]
        for upload in uploads
        for line in upload.reading.skipped
    ]
    unlisted = sum(upload.reading.skipped_count for upload in uploads) - len(rows)
    note = f"{unlisted:,} more were left out. The warnings from reading the data number them." if unlisted else ""
    headings = ["Upload" if uploads and uploads[0].citation else "File", "Where", "Taken for", "What it said"]
    return Listing("Lines of the file that were not read as projects", headings, rows, note).without_empty_columns()


def upload_warnings(dataset: DatasetDocument) -> Listing:
    return warnings(lost_rows_first(dataset.warnings), _WARNINGS)


def warnings_of_its_data(fit: Fit) -> list[Notice]:
    """Those of the dataset's warnings that concern the model."""
    if not (fit.history and fit.table):
        return []
    steps = [step for one in fit.history.with_ancestors() for step in one.document.steps]
    return about_columns(fit.history.document.warnings, fit.table, fit.columns_read, steps)


def data_warnings(fit: Fit) -> Listing:
    own = warnings_of_its_data(fit)
    others = len(fit.dataset.warnings) - len(own) if fit.dataset else 0
    note = f"The dataset has {others:,} more, about columns or rows that this model does not use." if others else ""
    return replace(warnings(own, _WARNINGS), note=note)


def no_data(document: ModelDocument | ComparisonDocument) -> str:
    if document.rows:
        return f"{document.rows.train:,} past projects, which were not saved with the model"
    return "None: this is a published equation, and Costline has not tested it"


def provenance(document: ModelDocument | ComparisonDocument, dataset: DatasetDocument | None) -> Listing:
    kind = "Model" if isinstance(document, ModelDocument) else "Comparison"
    rows = [[kind, document.citation.identifier if document.citation else document.name]]
    if dataset and (account := document.rows):
        used = f"{account.train:,} fitted, {account.test:,} held out to test"
        omitted = account.uploaded - account.train - account.test
        rows += [
            ["Dataset", f"{dataset.name} ({dataset.citation.identifier})" if dataset.citation else dataset.name],
            [f"SHA-256 of the {'upload' if dataset.citation else 'data'}", dataset.sha256],
            ["Rows", f"{account.uploaded:,} in the dataset: {used}, {omitted:,} left out"],
        ]
        if account.test_rows:
            rows.append(["Held out", row_list(account.test_rows)])
    else:
        rows.append(["Dataset", no_data(document)])
    if isinstance(document, ModelDocument) and document.origin:
        rows += [["Origin", origin(document)], ["Checksum of the file", document.origin.sha256]]
    rows += [["Library", sentence] for sentence in approvals(document)]
    rows += [["Made", document.created_at + by_author(document)], ["Software", f"Costline {document.software_version}"]]
    return Listing("Provenance", (), rows)
