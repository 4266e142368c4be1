"""A value in a project's estimate: a number, a distribution, a formula, or a label for a model's input."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from costline.data.formulas.parsing import parse
from costline.documents.models import ModelInput
from costline.errors import Refusal
from costline.limits import Limits
from costline.server.web.html_form import HtmlForm, as_typed, given
from costline.server.web.typed_numbers import as_percentage, is_numeral, measure, percentile, share, whole
from costline.specs.estimates import Lognormal, Value

Reader = Callable[[str], float]

_AMOUNTS = {
    "triangular": ("low", "mode", "high"),
    "pert": ("low", "mode", "high"),
    "uniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "median"),
}
_RANGE = re.compile(r"([0-9][0-9.,]*) ?(?:[-–]|to) ?([0-9][0-9.,]*)")


def show_value(form: HtmlForm, name: str, value: Value | None) -> None:
    form.fill(name, value)
    if isinstance(value, Lognormal):
        form.fill(f"{name}.cv", as_percentage(value.cv))


class Values:
    """`before` is what the fields were filled from, by name."""

    def __init__(self, form: HtmlForm, before: dict[str, Value | None], limits: Limits) -> None:
        self._form, self._before, self._limits = form, before, limits

    def amount(self, name: str, reader: Reader) -> Any:
        return self._read(name, reader, partial(self._number_or_formula, reader))

    def year(self, name: str) -> Any:
        return self._form.read(name, partial(self._number_or_formula, whole, or_range=False))

    def model_input(self, name: str, known: ModelInput) -> Any:
        reader = partial(measure, greatest=known.max)
        return self.amount(name, reader) if known.type == "number" else self._read(name, reader, str)

    def _read(self, name: str, reader: Reader, plain: Callable[[str], float | str]) -> Any:
        form, before = self._form, self._before.get(name)
        if kind := form.text(f"{name}.distribution"):
            return self._distribution(name, kind, reader)
        # What was left alone means what it did. The formula (300) is 300, though a person who types that means -300.
        if isinstance(before, bool | float | str) and as_typed(before).split() == (form.text(name) or "").split():
            return before
        return form.read(name, plain)

    def _number_or_formula(self, reader: Reader, text: str, or_range: bool = True) -> float | str:
        if is_numeral(text):
            return reader(text)
        if ends := _RANGE.fullmatch(text):
            if not or_range:
                raise ValueError("Type only the first year.")
            raise ValueError(f"For a range, choose one under “Given as”. To subtract, type ({ends[1]}) - {ends[2]}.")
        try:
            parse(text, self._limits)
        except Refusal as refusal:
            if refusal.code == "too_large":
                raise ValueError(refusal.detail) from None
            raise ValueError(f"This is neither a plain number nor a formula. {refusal.detail}") from None
        return text

    def _distribution(self, name: str, kind: str, reader: Reader) -> dict[str, Any]:
        form = self._form
        stated = given(**{field: form.read(f"{name}.{field}", reader) for field in _AMOUNTS.get(kind, ())})
        if kind == "lognormal":
            stated |= given(cv=form.read(f"{name}.cv", share))
        elif kind == "normal":
            if "%" in (form.text(f"{name}.sd") or "") and "%" not in (form.text(f"{name}.mean") or ""):
                form.find_fault(f"{name}.sd", "Type it as an amount, in the same unit as the mean.")
        elif form.has_any(f"{name}.bounds_at"):
            low, high = (form.read(f"{name}.bounds_at.{end}", percentile) for end in (0, 1))
            stated["bounds_at"] = [low or 0.0, 100.0 if high is None else high]
        return {"distribution": kind, **stated}
