"""An analyst's words for the API's names."""

import re
from typing import get_args

from costline.reports.titles import titled, without_codes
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
_LABELS = READING_OPTIONS | {
    "base_year": "Base year",
    "bounds_at": "Low is at, High is at",
    "cost": "Cost",
    "describe": "Set a unit",
    "future_rate": "Growth past its last year",
    "high": "High",
    "index": "Price index",
    "low": "Low",
    "mean": "Mean",
    "median": "Median",
    "mode": "Most likely",
    "probability": "Chance that it happens",
    "profile": "Each year’s share",
    "times": "Multiply by",
    "unit": "Unit",
    "weighted": "Its weighted index",
}
# A column may have one of the plainer names, so those count only where they are plainly an option.
_OPTION = re.compile(r"`(\w+)`|'(\w+_\w+)'|(?:(?<=[Ss]et )|(?<=unless ))'(\w+)'")
# What is in quotes is the user's own.
_UNQUOTED = re.compile(r"(?<!\w)'[^']*'|(\w+)")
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
}
DISTRIBUTIONS = [
    ("triangular", "Low, likely and high"),
    ("pert", "The same, as PERT"),
    ("uniform", "Anywhere in a range"),
    ("normal", "Normal"),
    ("lognormal", "Lognormal"),
]


def spoken(message: str) -> str:
    """With each option of the API under the label that it has in a form."""

    def label(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3]
        return f"“{_LABELS[name]}”" if name in _LABELS else found[0]

    return _UNQUOTED.sub(lambda found: without_codes(found[0]) if found[1] else found[0], _OPTION.sub(label, message))


FORM_CHOICES = [(name, titled(name)) for name in get_args(FormName)]
METHOD_CHOICES = [(name, titled(name)) for name in get_args(MethodName)]
