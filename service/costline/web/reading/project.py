"""The parts of a project's estimate: an element, a shared input, and the settings."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from costline.columns import Names
from costline.schemas.common import Request
from costline.schemas.estimates import Element, Value
from costline.schemas.preparation import NewName
from costline.schemas.results import ModelInput
from costline.web.form import Form, given, path
from costline.web.reading.price_index import index_in
from costline.web.typed_numbers import is_numeral, measure, number, percentile, share, whole

# The fields of whichever element or input is open.
PART = "part"


class SharedInput(Request):
    name: NewName
    value: Value


def shared_input_in(form: Form) -> SharedInput:
    body = given(name=form.text(f"{PART}.name"), value=_value(form, f"{PART}.value"))
    return form.validated(SharedInput, body, PART)


def element_in(form: Form, inputs: Sequence[ModelInput]) -> Element:
    """`inputs` are those of its model."""
    source = form.text(f"{PART}.source")
    body = given(
        **{field: form.text(f"{PART}.{field}") for field in ("name", "parent", "basis")},
        times=_value(form, f"{PART}.times"),
        probability=form.read(f"{PART}.probability", share),
        spend=_spend(form, f"{PART}.spend"),
    )
    if source == "cost":
        body["cost"] = _value(form, f"{PART}.cost")
    elif source == "model":
        body["model"] = form.text(f"{PART}.model")
        rows = [_values(form, row, inputs) for row in form.compact(f"{PART}.rows")]
        body |= given(inputs=_values(form, f"{PART}.inputs", inputs), rows=rows)
    if source in body and body[source] is None:
        form.find_fault(f"{PART}.{source}", "Fill this in.")
    return form.validated(Element, body, PART)


def open_element(form: Form, element: Element, inputs: Sequence[ModelInput]) -> None:
    """A request may spell a model's input in another letter case than the model does, and the fields do not."""
    names = Names(known.name for known in inputs)

    def respelled(values: dict[str, Any]) -> dict[str, Any]:
        return {names.column(name) if names.matches(name) else name: value for name, value in values.items()}

    stated = element.model_dump(mode="json", exclude_unset=True)
    source = "model" if element.model else "sum" if element.cost is None else "cost"
    rows = list(map(respelled, stated.get("rows") or []))
    form.fill(PART, stated | {"source": source, "inputs": respelled(stated.get("inputs", {})), "rows": rows})
    if element.spend and element.spend.profile == "uniform":
        form.clear(f"{PART}.spend.profile")
    elif element.spend and isinstance(element.spend.profile, list):
        form.fill(f"{PART}.spend", {"profile": "shares", "shares": "; ".join(map(repr, element.spend.profile))})


def settings_in(form: Form) -> dict[str, Any]:
    pairs = [
        given(
            between=[form.text(f"{row}.between.{side}") or "" for side in (0, 1)],
            value=form.read(f"{row}.value", share),
        )
        for row in form.compact("correlations")
    ]
    return given(
        **{field: form.text(field) for field in ("name", "unit")},
        **{field: form.read(field, whole) for field in ("base_year", "trials", "seed")},
        index=index_in(form, "index"),
        correlation=form.read("correlation", share),
        correlations=pairs,
        percentiles=form.read("percentiles", lambda text: list(map(percentile, _items(text)))),
        fund_at=form.read("fund_at", percentile),
    )


def _items(text: str) -> list[str]:
    """A comma with no space after it may be a decimal mark."""
    return re.split(r"\s*;\s*|,?\s+", text.strip(" ;,"))


def _spend(form: Form, name: str) -> dict[str, Any]:
    start, profile = form.read(f"{name}.start", whole), form.text(f"{name}.profile")
    if profile == "shares":
        return given(start=start, profile=form.read(f"{name}.shares", lambda text: list(map(share, _items(text)))))
    spend = given(start=start, years=form.read(f"{name}.years", whole))
    return spend and spend | given(profile=profile)


def _values(form: Form, within: str, inputs: Sequence[ModelInput]) -> dict[str, Any]:
    values = {known.name: _value(form, path(within, known.name), known) for known in inputs}
    return {name: value for name, value in values.items() if value is not None}


def _value(form: Form, name: str, known: ModelInput | None = None) -> Any:
    """A distribution, a number, or text: a formula, or a label for a model's input."""
    amount = partial(measure, greatest=known.max) if known else number
    if distribution := form.text(f"{name}.distribution"):
        ends = [form.read(f"{name}.bounds_at.{end}", percentile) for end in (0, 1)]
        return given(
            distribution=distribution,
            **{
                field: form.read(f"{name}.{field}", amount) for field in ("low", "mode", "high", "mean", "median", "sd")
            },
            cv=form.read(f"{name}.cv", share),
            bounds_at=None if ends == [None, None] else ends,
        )
    text = form.text(name)
    is_number = text is not None and is_numeral(text) and (known is None or known.type == "number")
    return form.read(name, amount) if is_number else text
