"""Names the rows that a model's terms cannot take."""

from collections.abc import Iterator, Sequence

import numpy as np

from costline.errors import ErrorCode, Refusal, row_list
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.terms.design import Design, Terms

# Squares of larger numbers, summed over many rows, would overflow.
LARGEST = 1e100

_WANTED = {
    "number": "a number",
    "category": "a category",
    "boolean": "true or false",
    "date": "a date that reads one way only, such as 2024-03-31,",
}

Fault = tuple[ErrorCode, Mask, str]


def checked_design(terms: Terms, values: Floats, row_numbers: Ints | None = None) -> Design:
    design = terms.design(values)
    # One cheap test for the usual case: a NaN, an infinity or a huge value anywhere fails it.
    size = np.vdot(values, values) + (0 if terms.are_the_inputs else np.vdot(design.x.T, design.x.T))
    if terms.has_lots or not size <= LARGEST**2:
        refuse_rows(list(_faults(terms, values, design)), row_numbers)
    return design


def within_limits(terms: Terms) -> bool:
    """Whether the inputs' ranges alone show that the rows which they came from need no check."""
    ends = (end for known in terms.inputs for end in (known.min, known.max))
    return terms.are_the_inputs and all(end is not None and abs(end) <= LARGEST for end in ends)


def refuse_rows(faults: Sequence[Fault], row_numbers: Ints | None = None) -> None:
    """Refuse with every fault that some row has. Each message says where with `{rows}`."""
    found = [fault for fault in faults if fault[1].any()]
    if not found:
        return
    numbers = np.arange(1, len(found[0][1]) + 1) if row_numbers is None else row_numbers
    messages = [row_list(np.sort(numbers[bad])).join(text.rsplit("{rows}", 1)) for _, bad, text in found[:10]]
    any_fault = np.logical_or.reduce([bad for _, bad, _ in found])
    raise Refusal(found[0][0], " ".join(messages), rows=np.sort(numbers[any_fault])[:1000])


def require_rows_exist(row_numbers: Sequence[int], count: int, field: str) -> None:
    if beyond := [row for row in row_numbers if row > count]:
        raise Refusal("invalid_request", f"{field} names {row_list(beyond)}, but the rows run from 1 to {count}.")


def _faults(terms: Terms, values: Floats, design: Design) -> Iterator[Fault]:
    explained = np.zeros(values.shape[1], dtype=bool)
    for fault in input_faults(terms, values):
        explained |= fault[1]
        yield fault
    for name, column in zip(terms.names, design.x.T, strict=True):
        huge = ~(np.abs(column) <= LARGEST) & ~explained
        yield "invalid_request", huge, f"'{name}' is beyond {LARGEST:g} in {{rows}}. Use larger units."


def input_faults(terms: Terms, values: Floats) -> Iterator[Fault]:
    for known, x in zip(terms.inputs, values, strict=True):
        wanted = _WANTED[known.type]
        yield "missing_value", ~np.isfinite(x), f"'{known.name}' is missing or is not {wanted} in {{rows}}."
    for index, shift, domain in dict.fromkeys((f.input, f.shift, f.domain) for t in terms.terms for f in t.factors):
        if domain:
            name = f"'{terms.inputs[index].name}'" + (f" plus {shift:g}" if shift else "")
            message = f"{name} is {domain.fault} in {{rows}}, and {domain.consequence}"
            yield "non_positive_value", domain.refuses(values[index] + shift), message
    if terms.has_lots:
        (first, last), (start, end) = values[:2], (known.name for known in terms.inputs[:2])
        yield "non_positive_value", first <= 0, f"'{start}' is not positive in {{rows}}. Units count from 1."
        yield "invalid_request", last < first, f"The lot is reversed in {{rows}}: '{end}' is below '{start}'."
        broken = (first % 1 > 0) | (last % 1 > 0) | (last > 1e12)
        yield "invalid_request", broken, f"'{start}' and '{end}' are not whole unit numbers in {{rows}}."


def overlapping(lots: Floats) -> Mask:
    """Which lots share a unit with another."""
    first, last = lots
    order = np.argsort(first, kind="stable")
    overlaps = np.zeros(len(first), dtype=bool)
    overlaps[order[1:]] = first[order[1:]] <= np.maximum.accumulate(last[order])[:-1]
    overlaps[order[:-1]] |= last[order[:-1]] >= first[order[1:]]
    return overlaps


def refuse_overlaps(lots: Floats, row_numbers: Ints) -> None:
    message = (
        "The lots in {rows} overlap, and a unit belongs to one lot. Correct their unit numbers or, "
        "if they come from several programmes, exclude all but one."
    )
    refuse_rows([("invalid_request", overlapping(lots), message)], row_numbers)
