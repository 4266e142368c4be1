"""The pages' words for reading options, events, jobs, steps, distributions, forms and methods."""

from typing import get_args

from costline.reports.titles import titled
from costline.server.schemas.events import Action
from costline.specs.fitting import FormName
from costline.specs.methods import MethodName

READING_OPTIONS = {
    "sheet": "Sheet",
    "header_row": "Row of column names",
    "last_row": "Last row",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "date_order": "Order of dates",
    "dash": "A dash means",
    "encoding": "Encoding",
    "keep_totals": "Keep totals as projects",
    "keep_notes": "Keep notes as projects",
    "pad_rows": "Short lines lack their last cells",
}
DISCLOSE = "The receiver may learn that project’s cost"
ACTIONS: dict[Action, str] = {
    "dataset.created": "Stored data",
    "dataset.renamed": "Renamed data",
    "dataset.deleted": "Deleted data",
    "model.created": "Made a model",
    "model.imported": "Imported a model",
    "model.renamed": "Renamed a model",
    "model.deleted": "Deleted a model",
    "comparison.created": "Compared models",
    "comparison.renamed": "Renamed a comparison",
    "comparison.deleted": "Deleted a comparison",
    "estimate.created": "Saved a project estimate",
    "estimate.imported": "Imported a project estimate",
    "estimate.renamed": "Renamed a project estimate",
    "estimate.deleted": "Deleted a project estimate",
    "version.filed": "Filed a version",
    "version.deleted": "Deleted a version",
    "alias.set": "Set an alias",
    "alias.removed": "Removed an alias",
    "name.deleted": "Removed a library name",
    "job.queued": "Started a job",
    "job.cancelled": "Cancelled a job",
}
JOBS = {"model": "Fitting the model", "comparison": "Comparing models", "estimate": "Simulating the project"}
KINDS = {
    "dataset": "data",
    "model": "model",
    "comparison": "comparison",
    "estimate": "project estimate",
    "library version": "in the library",
}
STEPS = {
    "filter": "Choose comparable projects",
    "inflation": "Adjust for inflation",
    "formula": "Work out a column",
    "correct": "Correct a cell",
    "describe": "Set a unit",
    "label": "Name the rows",
    "append": "Add rows",
    "lookup": "Look up in a table",
    "like": "Repeat earlier steps",
    "lots": "Number production lots",
}
DISTRIBUTIONS = [
    ("triangular", "Low, likely and high"),
    ("pert", "The same, as PERT"),
    ("uniform", "Anywhere in a range"),
    ("normal", "Normal"),
    ("lognormal", "Lognormal"),
]


FORM_CHOICES = [(name, titled(name)) for name in get_args(FormName)]
METHOD_CHOICES = [(name, titled(name)) for name in get_args(MethodName)]
