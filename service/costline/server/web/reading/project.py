"""The parts of a project's estimate: an element, a shared input, and the settings."""

from collections.abc import Sequence
from typing import Any

from costline.columns import Names
from costline.documents.models import ModelInput
from costline.limits import Limits
from costline.server.web.html_form import HtmlForm, field_text, path, without_blanks
from costline.server.web.reading.price_index import index_in
from costline.server.web.reading.values import Values, show_value, year
from costline.server.web.typed_numbers import (
    as_percentage,
    listed,
    number,
    percentile,
    ratio,
    share,
    whole,
    yearly_rate,
)
from costline.specs.common import Request
from costline.specs.estimates import Element, EstimateSpec, Value
from costline.specs.preparation import NewName

# The fields of whichever element or input is open.
PART = "part"


class SharedInput(Request):
    name: NewName
    value: Value


def shared_input_in(form: HtmlForm, before: Value | None, limits: Limits) -> SharedInput:
    value = Values(form, {f"{PART}.value": before}, limits).amount(f"{PART}.value", ratio)
    return form.validated(SharedInput, without_blanks(name=form.text(f"{PART}.name"), value=value), PART)


def element_in(form: HtmlForm, inputs: Sequence[ModelInput], before: Element | None, limits: Limits) -> Element:
    """`inputs` are those of its model, and `before` is the element that was opened."""
    source, values = form.text(f"{PART}.source"), Values(form, _values_by_field(before, inputs), limits)

    def item(within: str) -> dict[str, Any]:
        stated = {known.name: values.model_input(path(within, known.name), known) for known in inputs}
        return {name: value for name, value in stated.items() if value is not None}

    form.require(f"{PART}.name")
    body = without_blanks(
        **{field: form.text(f"{PART}.{field}") for field in ("name", "code", "parent")},
        basis=form.read(f"{PART}.basis", lambda text: text.replace("\r\n", "\n")),
        times=values.amount(f"{PART}.times", ratio),
        convert=values.amount(f"{PART}.convert", ratio),
        probability=form.read(f"{PART}.probability", share),
        spend=_spend(form, f"{PART}.spend", values),
    )
    if source == "cost":
        body["cost"] = values.amount(f"{PART}.cost", _cost)
        body |= without_blanks(unit=form.text(f"{PART}.unit"), base_year=form.read(f"{PART}.base_year", year))
        body["then_year"] = form.is_ticked(f"{PART}.then_year")
        if body["then_year"] and "base_year" in body:
            form.add_fault(f"{PART}.base_year", "A price in then-year money has no base year. Clear one of the two.")
    elif source == "model":
        body["model"] = form.text(f"{PART}.model")
        rows = [own for row in form.compact(f"{PART}.rows") if (own := item(row)) or form.is_ticked(row)]
        body |= without_blanks(inputs=item(f"{PART}.inputs"), rows=rows)
    if source in ("cost", "model") and body[source] is None:
        form.require(f"{PART}.{source}")
    return form.validated(Element, body, PART)


def _cost(text: str) -> float:
    if "%" in text:
        raise ValueError("Type the cost itself. For a share of another element, type such as 0.15 * [Flight test].")
    return number(text)


def open_element(form: HtmlForm, element: Element, inputs: Sequence[ModelInput]) -> None:
    source = "model" if element.model else "sum" if element.cost is None else "cost"
    plain = {"name", "code", "parent", "model", "unit", "base_year", "then_year", "basis", "spend"}
    form.fill(PART, element.model_dump(include=plain) | {"source": source})
    for name, value in _values_by_field(element, inputs).items():
        show_value(form, name, value)
    # A row that gives nothing of its own still counts as an item.
    form.fill(f"{PART}.rows", [None if row else True for row in element.rows or ()])
    if element.probability is not None:
        form.fill(f"{PART}.probability", as_percentage(element.probability))
    if element.spend and isinstance(element.spend.profile, list):
        shares = ", ".join(map(as_percentage, element.spend.profile))
        form.fill(f"{PART}.spend", {"profile": "shares", "shares": shares})


def _values_by_field(element: Element | None, inputs: Sequence[ModelInput]) -> dict[str, Value | None]:
    """A request may spell a model's input in another letter case than the model does, and the fields do not."""
    if element is None:
        return {}
    names = Names(known.name for known in inputs)
    items = {f"{PART}.inputs": element.inputs}
    items |= {f"{PART}.rows.{place}": row for place, row in enumerate(element.rows or ())}
    own = {f"{PART}.{field}": getattr(element, field) for field in ("cost", "times", "convert")}
    own[f"{PART}.spend.start"] = element.spend and element.spend.start
    return own | {
        path(within, next(iter(names.matches(name)), name)): value
        for within, item in items.items()
        for name, value in item.items()
    }


def form_filled_from(request: EstimateSpec) -> HtmlForm:
    """With the settings alone. The draft holds the inputs and the elements."""
    form = HtmlForm.filled_from(request.model_dump(mode="json", exclude={"inputs", "elements", "percentiles"}))
    form.fill("percentiles", ", ".join(field_text(float(one)) for one in request.percentiles))
    if request.index and request.index.future_rate is not None:
        form.fill("index.future_rate", as_percentage(request.index.future_rate))
    if request.discount_rate is not None:
        form.fill("discount_rate", as_percentage(request.discount_rate))
    return form


def settings_in(form: HtmlForm) -> dict[str, Any]:
    return without_blanks(
        **{field: form.text(field) for field in ("name", "unit")},
        **{field: form.read(field, whole) for field in ("trials", "seed")},
        base_year=form.read("base_year", year),
        index=index_in(form, "index"),
        correlation=form.read("correlation", share),
        correlations=[_pair(form, row) for row in form.compact("correlations")],
        percentiles=form.read("percentiles", lambda text: listed(text, percentile)),
        fund_at=form.read("fund_at", percentile),
        budget=form.read("budget", number),
        discount_rate=form.read("discount_rate", yearly_rate),
    )


def _pair(form: HtmlForm, row: str) -> dict[str, Any]:
    for field in ("between.0", "between.1", "value"):
        form.require(f"{row}.{field}")
    return {
        "between": [form.text(f"{row}.between.{side}") for side in (0, 1)],
        "value": form.read(f"{row}.value", share),
    }


def _spend(form: HtmlForm, name: str, values: Values) -> dict[str, Any]:
    start, profile = values.year(f"{name}.start"), form.text(f"{name}.profile")
    # The other of the two may hold what was typed before the choice changed.
    if not form.has_any(name, but="years" if profile == "shares" else "shares"):
        return {}
    form.require(f"{name}.start")
    if profile == "shares":
        form.require(f"{name}.shares")
        return without_blanks(start=start, profile=form.read(f"{name}.shares", _shares))
    form.require(f"{name}.years")
    return without_blanks(start=start, years=form.read(f"{name}.years", whole), profile=profile)


def _shares(text: str) -> list[float]:
    shares = listed(text, share)
    if not shares or min(shares) < 0 or max(shares) > 1:
        raise ValueError("Give a share from 0% to 100% for each year.")
    return shares
