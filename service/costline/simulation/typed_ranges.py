"""Refuses a range that a request gives as a formula. Stored estimates are not checked, so they open as they did."""

from collections.abc import Iterator, Mapping

from costline.columns import Names
from costline.data.formulas.ranges import range_in
from costline.errors import FieldPath, Refusal
from costline.estimation.prediction.forecast import NamedModel
from costline.messages import option
from costline.progress import stoppable
from costline.specs.estimates import EstimateSpec, Value


def refuse_ranges(request: EstimateSpec, models: Mapping[str, NamedModel]) -> None:
    for path, place, value in stoppable(_amounts(request, models)):
        if isinstance(value, str) and (found := range_in(value)):
            ends = option("low") + f" {found.low:.12g} and " + option("high") + f" {found.high:.12g}"
            message = f"{value.strip()} looks like a range. For one, use " + option("distribution") + ", with " + ends
            refusal = Refusal("invalid_formula", message + ". For arithmetic, put its first number in parentheses.")
            raise refusal.within(*path, place=place)


def _amounts(request: EstimateSpec, models: Mapping[str, NamedModel]) -> Iterator[tuple[FieldPath, str, Value | None]]:
    for name, value in request.inputs.items():
        yield ("inputs", name), f"Input '{name}'", value
    for at, element in enumerate(request.elements):
        place = f"Element '{element.name}'"
        for field in ("cost", "times", "convert"):
            yield ("elements", at, field), place, getattr(element, field)
        if element.model is not None:
            # A category's level may well be 10-20.
            inputs = models[element.model].forecaster.model.terms.inputs
            numbers = Names(known.name for known in inputs if known.type == "number")
            items: dict[FieldPath, Mapping[str, Value]] = {("inputs",): element.inputs}
            items |= {("rows", row): item for row, item in enumerate(element.rows or ())}
            for steps, item in items.items():
                for name in filter(numbers.matches, item):
                    yield ("elements", at, *steps, name), place, item[name]
