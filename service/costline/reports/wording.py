"""How numbers and users' text are spelled for a reader."""

import re
from collections.abc import Mapping
from datetime import date

import numpy as np

from costline.data.tables.values.dates import to_days
from costline.documents.common import Money
from costline.errors import listing
from costline.estimation.arrays import Floats
from costline.estimation.model.equation import class_name
from costline.estimation.model.fitted import FittedModel
from costline.estimation.terms.design import Input
from costline.figures import as_given, percent, rounded

# Characters that print nothing, that XML forbids, or that reverse the figures after them.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Share(float):
    """A fraction that reads best as a percentage."""


class Probability(float):
    """A p-value, whose digits mean nothing once it is small."""


class AsGiven(float):
    """An input, which gains no zeros after its last digit, and no comma if it may be a year."""


Value = str | int | float | date | None


def with_escapes(text: str) -> str:
    """Hidden characters become JSON's escapes, so a printed request still means the same."""
    return _HIDDEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def clipped(text: str, most: int) -> str:
    """Cut from the middle, since long names often differ only at their ends."""
    text = with_escapes(text)
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def figure(value: Value, digits: int = 4) -> str:
    if isinstance(value, str | date):
        return str(value)
    if value is None or not np.isfinite(value):
        return "–"
    if isinstance(value, Probability):
        return "< 0.0001" if value < 1e-4 else f"{value:.4f}"
    if isinstance(value, AsGiven):
        text = as_given(value)
    elif isinstance(value, Share):
        text = percent(value, 1)
    else:
        text = f"{value:,d}" if isinstance(value, int) else rounded(value, digits, zeros=True)
    return text.replace("-", "−")


def two_places(value: float | None) -> str:
    return "–" if value is None or np.isnan(value) else f"{value:z.2f}".replace("-", "−")


def estimated(model: FittedModel) -> str:
    """What the model's estimate is an estimate of."""
    return f"P({model.target} = {class_name(model.classes[1])})" if model.classes else model.target


def money_text(money: Money | None) -> str:
    """Such as `2024 $M`. Empty where nothing was said."""
    if money is None:
        return ""
    return f"{money.base_year} {money.unit or 'money'}" if money.base_year else money.unit or ""


def with_money(name: str, money: Money | None) -> str:
    return f"{name} ({unit})" if (unit := money_text(money)) else name


def estimated_in_money(model: FittedModel) -> str:
    return with_money(estimated(model), model.money)


def day(years: float) -> date:
    return to_days(np.array([years])).tolist()[0]


def input_text(known: Input, value: float) -> str:
    """One value of an input, as the analyst gave it."""
    if known.type == "category":
        return known.levels[int(value)]
    if known.type == "boolean":
        return class_name(bool(value))
    return str(day(value)) if known.type == "date" else as_given(value)


def item_text(model: FittedModel, values: Floats, unlisted_levels: Mapping[str, str] | None = None) -> str:
    """One item's inputs, from a column of them."""
    texts = zip(model.terms.inputs, input_texts(model, values, unlisted_levels), strict=True)
    said = [f"{clipped(known.name, 60)} = {clipped(text, 60)}" for known, text in texts]
    return listing(said[model.terms.has_single_units :])


def input_texts(model: FittedModel, values: Floats, unlisted_levels: Mapping[str, str] | None = None) -> list[str]:
    """A level that the model does not list has no number, so its label comes by the input's name."""
    unlisted, pairs = unlisted_levels or {}, zip(model.terms.inputs, values[:, 0].tolist(), strict=True)
    return [unlisted.get(known.name) or input_text(known, value) for known, value in pairs]
