"""An analyst's words for the API's names."""

from typing import get_args

from costline.messages import Mention, Message
from costline.reports.titles import titled, without_codes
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
_LABELS = READING_OPTIONS | {
    "base_year": "Base year",
    "bounds_at": "Low is at, High is at",
    "convert": "One of its units is worth",
    "correlation": "Correlation between elements",
    "cost": "Cost",
    "disclose": DISCLOSE,
    "discount_rate": "Real discount rate",
    "distribution": "Given as",
    "describe": "Set a unit",
    "fiscal_start": "Its years start in",
    "form": "Form",
    "future_rate": "Growth past its last year",
    "high": "High",
    "index": "Price index",
    "like": "Repeat earlier steps",
    "on": "Match rows on",
    "on_repeat": "A project that is there already",
    "prepare": "Prepare it",
    "take": "Bring",
    "low": "Low",
    "mean": "Mean",
    "median": "Median",
    "mode": "Most likely",
    "probability": "Chance that it happens",
    "profile": "Each year’s share",
    "rates": "Yearly rates",
    "rates_in": "Its values are",
    "raw": "Price levels",
    "spend": "When it is spent",
    "then_year": "A fixed price, in then-year money",
    "times": "Multiply by",
    "unit": "Unit",
    "weighted": "Its weighted index",
}
# What a form's list calls an option's value.
_CHOICES: dict[tuple[str, object], str] = {
    ("kind", "lots"): "Number production lots",
    ("on_repeat", "add"): "Add it",
    ("on_repeat", "replace"): "Replace it",
    ("on_repeat", "skip"): "Skip it",
    ("prepare", False): "No",
    ("prepare", True): "Yes",
    ("rates_in", "percent"): "Yearly rates, as 2.5 or 2.5%",
    ("rates_in", "share"): "Yearly rates, as 0.025",
}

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


def spoken(message: str) -> str:
    """With each option under the label that it has in a form, and each form or method in words."""

    def label(option: Mention) -> str | None:
        if option.name in ("form", "method") and isinstance(option.value, str):
            return without_codes(option.value)
        if (option.name, option.value) in _CHOICES:
            return f"“{_CHOICES[option.name, option.value]}”"
        return f"“{_LABELS[option.name]}”" if option.name in _LABELS and option.value is None else None

    return Message.of(message).worded(label)


FORM_CHOICES = [(name, titled(name)) for name in get_args(FormName)]
METHOD_CHOICES = [(name, titled(name)) for name in get_args(MethodName)]
