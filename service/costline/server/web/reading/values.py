"""A value in a project's estimate: a number, a distribution, a formula, or a label for a model's input."""

import re
from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any

from costline.data.formulas.parsing import parse
from costline.data.formulas.ranges import range_in
from costline.data.tables.values.dates import parse_year
from costline.documents.models import ModelInput
from costline.errors import Refusal
from costline.limits import Limits
from costline.server.web.html_form import HtmlForm, field_text, without_blanks
from costline.server.web.typed_numbers import as_percentage, is_numeral, measure, percentile, share, whole
from costline.server.web.wording import DISTRIBUTIONS
from costline.specs.estimates import Lognormal, Value

Reader = Callable[[str], float]

_AMOUNTS = {
    "triangular": ("low", "mode", "high"),
    "pert": ("low", "mode", "high"),
    "uniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "median"),
}
_TWO_NUMBERS = re.compile(r"(FY ?)?[0-9][0-9.,]* ?([-–]|to) ?(FY ?)?[0-9][0-9.,]*", re.IGNORECASE)


def year(text: str) -> int:
    """2027, or FY27."""
    return whole(text) if isnan(found := parse_year(text)) else int(found)


def show_value(form: HtmlForm, name: str, value: Value | None) -> None:
    form.fill(name, value)
    if isinstance(value, Lognormal):
        form.fill(f"{name}.cv", as_percentage(value.cv))


class Values:
    """`before` is what the fields were filled from, by name."""

    def __init__(self, form: HtmlForm, before: dict[str, Value | None], limits: Limits) -> None:
        self._form, self._before, self._limits = form, before, limits

    def amount(self, name: str, reader: Reader) -> Any:
        return self._read(name, reader, partial(self._number_or_formula, reader, name))

    def year(self, name: str) -> Any:
        return self._read(name, whole, self._year_or_formula)

    def model_input(self, name: str, known: ModelInput) -> Any:
        reader = partial(measure, greatest=known.max)
        return self.amount(name, reader) if known.type == "number" else self._read(name, reader, str)

    def _read(self, name: str, reader: Reader, plain: Callable[[str], float | str]) -> Any:
        form, before = self._form, self._before.get(name)
        if kind := form.text(f"{name}.distribution"):
            return self._distribution(name, kind, reader)
        # An unchanged field keeps its value. The formula (300) is 300, though a person who types that means -300.
        if (
            isinstance(before, bool | int | float | str)
            and field_text(before).split() == (form.text(name) or "").split()
        ):
            return before
        return form.read(name, plain)

    def _year_or_formula(self, text: str) -> float | str:
        if is_numeral(text) or not isnan(parse_year(text)):
            return year(text)
        if _TWO_NUMBERS.fullmatch(text) or range_in(text):
            raise ValueError("Type only the first year.")
        return self._formula(text)

    def _number_or_formula(self, reader: Reader, name: str, text: str) -> float | str:
        if is_numeral(text):
            return reader(text)
        # Few who type 40 - 80 mean a subtraction.
        if (found := range_in(text.replace(" - ", "-"))) is None and not _TWO_NUMBERS.fullmatch(text):
            return self._formula(text)
        offer = "Choose one under “Given as”."
        if found:
            self._form.fill(name, {end: f"{at:.12g}" for end, at in found._asdict().items() if at is not None})
            kind = dict(DISTRIBUTIONS)["uniform" if found.mode is None else "triangular"]
            offer = f"Choose “{kind}” under “Given as”, and its figures are filled in."
        raise ValueError(f"This looks like a range. {offer} For arithmetic, put its first number in parentheses.")

    def _formula(self, text: str) -> str:
        try:
            parse(text, self._limits)
        except Refusal as refusal:
            if refusal.code == "too_large":
                raise ValueError(refusal.detail) from None
            raise ValueError(f"This is neither a plain number nor a formula. {refusal.detail}") from None
        return text

    def _distribution(self, name: str, kind: str, reader: Reader) -> dict[str, Any]:
        form = self._form
        stated = without_blanks(**{field: form.read(f"{name}.{field}", reader) for field in _AMOUNTS.get(kind, ())})
        for field in ("cv",) if kind == "lognormal" else _AMOUNTS.get(kind, ()):
            form.require(f"{name}.{field}")
        if kind == "lognormal":
            stated |= without_blanks(cv=form.read(f"{name}.cv", share))
        elif kind == "normal":
            if "%" in (form.text(f"{name}.sd") or "") and "%" not in (form.text(f"{name}.mean") or ""):
                form.add_fault(f"{name}.sd", "Type it as an amount, in the same unit as the mean.")
        elif form.has_any(f"{name}.bounds_at"):
            low, high = (form.read(f"{name}.bounds_at.{end}", percentile) for end in (0, 1))
            stated["bounds_at"] = [low or 0.0, 100.0 if high is None else high]
        return {"distribution": kind, **stated}
