"""Where a model's data came from: the uploads, what their reader left out, and each step of preparation."""

from collections.abc import Mapping

from costline.errors import row_list
from costline.reports.lineage import lineage
from costline.reports.listings import Listing, warnings
from costline.reports.subject import Subject
from costline.schemas.datasets import Dataset, SkipReason
from costline.schemas.results import Comparison, Model

NO_DATA = "None: this is a published equation, and Costline has not tested it"
_TAKEN_FOR: dict[SkipReason, str] = {
    "title": "a title",
    "group_names": "names of groups of columns",
    "units": "units",
    "repeated_header": "the header again",
    "total": "a total",
    "note": "a note",
    "past_last_row": "past the last row asked for",
}


def preparation(subject: Subject) -> Listing:
    """Empty for data that was used as it was uploaded."""
    dataset = subject.dataset
    return lineage(dataset, subject.ancestors) if dataset and dataset.parent_id else Listing("", (), [])


def skipped_lines(dataset: Dataset | None, ancestors: Mapping[str, Dataset]) -> Listing:
    """A derived dataset repeats its parent's reading, so only uploads count."""
    uploads = [one for one in (dataset, *ancestors.values()) if one and not one.parent_id]
    rows = [
        [upload.name if len(uploads) > 1 else None, f"line {line.row}", _TAKEN_FOR[line.reason], line.text]
        for upload in uploads
        for line in upload.reading.skipped
    ]
    unlisted = sum(upload.reading.skipped_count for upload in uploads) - len(rows)
    note = f"{unlisted:,} more were left out. The warnings from reading the data number them." if unlisted else ""
    headings = ["Upload", "Where", "Taken for", "What it said"]
    return Listing("Lines of the file that were not read as projects", headings, rows, note).without_empty_columns()


def upload_warnings(dataset: Dataset | None) -> Listing:
    return warnings(dataset.warnings if dataset else [], "Warnings from reading the data")


def provenance(document: Model | Comparison, dataset: Dataset | None) -> Listing:
    rows = [["Model" if isinstance(document, Model) else "Comparison", document.id]]
    if dataset and (account := document.rows):
        used = f"{account.train:,} fitted, {account.test:,} held out to test"
        omitted = account.uploaded - account.train - account.test
        rows += [
            ["Dataset", f"{dataset.name} ({dataset.id})"],
            ["SHA-256 of the upload", dataset.sha256],
            ["Rows", f"{account.uploaded:,} in the dataset: {used}, {omitted:,} left out"],
        ]
        if account.test_rows:
            rows.append(["Held out", row_list(account.test_rows)])
    else:
        rows.append(["Dataset", NO_DATA])
    rows += [["Made", document.created_at], ["Software", f"Costline {document.software_version}"]]
    return Listing("Provenance", (), rows)
