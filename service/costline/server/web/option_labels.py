"""Rewords a refusal or a warning for the pages: each option of the API becomes the label of its field."""

from costline.messages import Mention, Message
from costline.reports.titles import without_codes
from costline.server.web.wording import DISCLOSE, READING_OPTIONS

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
    "median": "Or median",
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
    "bounds": "At least, At most",
    "cv": "Percentage error",
    "exclude": "Leave projects out",
    "first_unit": "First unit of each lot",
    "fixed": "Exactly",
    "folds": "Folds",
    "forget_rows": "What becomes of it",
    "l1": "Lasso penalty",
    "l2": "Ridge penalty",
    "label": "Project",
    "last_unit": "Last unit of each lot",
    "learning": "Slope",
    "learning_slope": "Fix the slope at",
    "lots": "Learning curve",
    "max_iterations": "Most steps",
    "max_size": "Most drivers",
    "model": "Model",
    "n": "Projects that it was fitted to",
    "order": "As a rating, lowest first",
    "positive": "Class to estimate",
    "rate": "Larger lots may cost less",
    "row": "Row number",
    "sd": "Or by an amount",
    "shift": "Add first",
    "sigma": "Or its standard error",
    "transform": "Scale",
    "trials": "Trials",
    "values": "New value",
    "weights": "Weigh the rows by",
    "year": "They are in the money of",
    "index_year": "Its column of years",
}
# Options that have no control, in plain words. A page meets them only in work that the API asked for.
_PHRASES = {
    "bias_correction": "the correction for bias",
    "candidates": "candidates",
    "confidence": "a confidence",
    "covered": "the share inside the interval",
    "data": "Whether to include the data",
    "docs": "the API’s reference",
    "echo": "your own columns",
    "explain": "explanations",
    "fields": "the figures asked for",
    "forward": "Forecasting the later lots",
    "inputs": "inputs",
    "json_body": "Save it as CSV or xlsx",
    "json_object": "set of named values",
    "learning_rate": "learning rate",
    "metrics": "the misses",
    "null": "a blank",
    "on_fault": "skipping bad rows",
    "only_new": "only the new projects",
    "percentiles": "percentiles",
    "rank_by": "measure for ranking",
    "rows": "rows",
    "scale": "multiplier",
    "std_error": "standard error",
    "steps": "steps",
    "test_rows": "The list of test rows",
    "total": "total",
    "within": "a margin",
    "years": "the number of years",
}
# Their values are names, which are shown without their codes.
_NAMED_BY_VALUE = ("form", "method", "bias_correction")
# What a form's list calls an option's value.
_CHOICES: dict[tuple[str, object], str] = {
    ("informs", "all"): "The level and the slopes",
    ("interval", "by_size"): "Interval by size",
    ("kind", "lots"): "Number production lots",
    ("on_repeat", "add"): "Add it",
    ("on_repeat", "replace"): "Replace it",
    ("on_repeat", "skip"): "Skip it",
    ("prepare", False): "No",
    ("prepare", True): "Yes",
    ("rates_in", "percent"): "Yearly rates, as 2.5 or 2.5%",
    ("rates_in", "share"): "Yearly rates, as 0.025",
}


def with_labels(message: str) -> str:
    """With each option under the label that it has in a form, and each form or method in words."""
    return Message.of(message).worded(words_for)


def words_for(option: Mention) -> str | None:
    if isinstance(option.value, str) and option.name in (*_NAMED_BY_VALUE, "candidate"):
        return without_codes(option.value) if option.name in _NAMED_BY_VALUE else option.value
    if option.name == "folds" and option.value:
        return f"{option.value} under “{_LABELS[option.name]}”"
    if label := _CHOICES.get((option.name, option.value)) or _LABELS.get(option.name):
        return f"“{label}”"
    return _PHRASES.get(option.name)
