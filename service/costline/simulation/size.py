"""The limits on an estimate's parts, which hold for a draft too."""

from collections.abc import Mapping, Sequence

from costline.errors import within
from costline.limits import Limits
from costline.specs.estimates import Element, Value


def check_parts(inputs: Mapping[str, Value], elements: Sequence[Element], limits: Limits) -> None:
    with within("elements"):
        limits.check("max_elements", len(elements), "elements", "Merge the smallest.")
    with within("inputs"):
        limits.check("max_elements", len(inputs), "inputs", "Write the certain ones as numbers.")
    values = [*inputs.values(), *(value for one in elements for value in (one.cost, one.times, one.convert))]
    values += [one.spend.start for one in elements if one.spend]
    values += [value for one in elements for row in (one.inputs, *(one.rows or ())) for value in row.values()]
    # A formula that is repeated is parsed once.
    length = sum(map(len, {value for value in values if isinstance(value, str)}))
    way_out = "Give what they share a name, as an input."
    with within("elements"):
        limits.check("max_total_formula_length", length, "characters in the estimate's formulas", way_out)
