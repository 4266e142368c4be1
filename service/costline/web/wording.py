"""An analyst's words for the API's names."""

import re
from typing import TypeVar, get_args

from pydantic import BaseModel

from costline.schemas.fitting import FormName
from costline.schemas.methods import MethodName
from costline.schemas.results import Comparison

Named = TypeVar("Named", bound=BaseModel)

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
    "future_rate": "Growth past its last year",
    "times": "Multiply by",
    "index": "Price index",
    "probability": "Chance that it happens",
    "base_year": "Base year",
    "cost": "Cost",
    "describe": "Set a unit",
    "weighted": "Its weighted index",
}
# What the API says, and the same for one who sees only the form.
_REWORDED = {
    "'low' is above 'high'": "“Low” is above “High”",
    "'mode' must lie between 'low' and 'high'": "“Most likely” must lie between “Low” and “High”",
    "'bounds_at' is a percentile below 50 and one above, such as [15, 85]": "Put “Low” under P50 and “High” over it",
    "one of 'mean' and 'median'": "either the mean or the median",
    "shares in 'profile'": "shares",
    "fixed or bounds, not both": "an exact value or limits, not both",
    "only one of order, pool and reference": "it an order or pool its levels, not both",
    "as sigma or as cv": "as a percentage or as a standard error",
    "Give 'unit', 'base_year' or both": "Give a unit, a year or both",
    "remove it or 'exclude' it": "remove it, or leave it out of the fit",
    "Write it in one plain way or, for a file, set": "Set",
    "as priors, with the bayes method": "under “Add what you know”",
    ", or set l2": "",
    "less than or equal to 1.": "at most 100%.",
    "less than or equal to": "at most",
    "greater than or equal to": "at least",
    " after validation": "",
    "lots goes with the form": "Lots need the form",
    "must be [lowest, highest]": "must have its lowest value first",
    "the intercept of a linear form or triad, or the multiplier of another": "an intercept, or an input",
    "form sigma is": "form the standard error is",
    'Publish it with them, use an analogy, or put a coefficient prior on "intercept"': "Give a similar item instead",
    " GET /v1/library lists those that it has.": "",
    "An `index` needs the `base_year`": "A price index needs the base year",
    "a `base_year` and an `index`": "a base year, and a price index under “Inflation”",
    "or give the index a `future_rate`": "or fill in “Growth past its last year”",
    "`describe` both in the same way": "give both the same with “Set a unit”",
}
# A column may have one of the plainer names, so those count only where they are plainly an option.
_OPTION = re.compile(r"`(\w+)`|'(\w+_\w+)'|(?:(?<=[Ss]et )|(?<=unless ))'(\w+)'")
_METHODS = {
    "ols": "Least squares (OLS)",
    "bayes": "Bayesian",
    "pcr": "Principal components",
    "pls": "Partial least squares",
    "nls": "Nonlinear least squares",
    "mupe": "MUPE",
    "zmpe": "ZMPE",
    "published": "Published equation",
}
_COMPOUNDS = [name for name in (*get_args(FormName), *get_args(MethodName)) if "_" in name]
# What is in quotes is the user's own.
_CODE = re.compile(rf"(?<!\w)'[^']*'|\b({'|'.join(_COMPOUNDS)}|ols|pcr|pls|nls|mupe|zmpe)\b")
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

    for said, meant in _REWORDED.items():
        message = message.replace(said, meant)
    return _without_codes(_OPTION.sub(label, message))


def _without_codes(text: str) -> str:
    def words(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return found[1].replace("_", " ") if "_" in found[1] else found[1].upper()

    return _CODE.sub(words, text)


def in_plain_words(comparison: Comparison) -> Comparison:
    """For showing. The default candidates are named by their forms' and methods' codes."""

    def plain(text: str) -> str:
        said = _without_codes(text)
        return said[:1].upper() + said[1:]

    def renamed(entry: Named, *fields: str) -> Named:
        return entry.model_copy(update={field: plain(getattr(entry, field)) for field in ("name", *fields)})

    return comparison.model_copy(
        update={
            "ranking": [renamed(one) for one in comparison.ranking],
            "failed": [renamed(one) for one in comparison.failed],
            "recommendation": renamed(comparison.recommendation, "reason"),
        }
    )


def titled(name: str) -> str:
    """A form, a method or a code."""
    return _METHODS.get(name) or name.replace("_", " ").capitalize()


FORM_CHOICES = [(name, titled(name)) for name in get_args(FormName)]
METHOD_CHOICES = [(name, titled(name)) for name in get_args(MethodName)]
