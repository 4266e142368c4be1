"""Refuses the rows whose values a model cannot take, naming each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from costline.errors import ErrorCode, Refusal, row_list, within
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.terms.design import Design, Terms
from costline.messages import joined, option

# Squares of larger numbers, summed over many rows, would overflow.
LARGEST = 1e100

_WANTED = {
    "number": "a number",
    "category": "a category",
    "boolean": "true or false",
    "date": "a date that reads one way only, such as 2024-03-31,",
}


@dataclass(slots=True)
class Fault:
    """Something wrong with the `rows` that are marked. Its message is `before`, then their numbers, then `after`."""

    code: ErrorCode
    rows: Mask
    before: str
    after: str = "."
    # The input at fault, which becomes the refusal's path.
    column: str | None = None
    # `before` for one row alone, where that differs from row to row.
    before_row: Callable[[int], str] | None = None
    # What can be done to rows of data, and not to one item.
    way_out: str = ""


class _RefusedRows(Refusal):
    # The message without row numbers.
    of_one_item: str


@contextmanager
def one_item() -> Iterator[None]:
    """For an item that is in no table, where "row 1" would be taken for the first of the past projects."""
    try:
        yield
    except _RefusedRows as refusal:
        raise Refusal(refusal.code, refusal.of_one_item, path=refusal.path) from None


def checked_design(terms: Terms, values: Floats, row_numbers: Ints | None = None) -> Design:
    design = terms.design(values)
    # One cheap test for the usual case: a NaN, an infinity or a huge value anywhere fails it.
    size = np.vdot(values, values) + (0 if terms.are_the_inputs else np.vdot(design.x.T, design.x.T))
    if not size <= LARGEST**2:
        refuse_rows(list(design_faults(terms, values, design)), row_numbers)
    elif terms.has_lots:
        refuse_rows(list(_lot_faults(terms, values)), row_numbers)
    return design


def within_limits(terms: Terms) -> bool:
    """Whether the inputs' ranges alone show that the rows which they came from need no check."""
    ends = (end for known in terms.inputs for end in (known.min, known.max))
    return terms.are_the_inputs and all(end is not None and abs(end) <= LARGEST for end in ends)


def refuse_rows(faults: Sequence[Fault], row_numbers: Ints | None = None) -> None:
    """Refuse with every fault that some row has. The path is that of the first."""
    found = [fault for fault in faults if fault.rows.any()]
    if not found:
        return
    numbers = np.arange(1, len(found[0].rows) + 1) if row_numbers is None else row_numbers
    message = joined(
        fault.before + row_list(np.sort(numbers[fault.rows])) + fault.after + fault.way_out for fault in found[:10]
    )
    rows = np.sort(numbers[np.logical_or.reduce([fault.rows for fault in found])])
    refusal = _RefusedRows(found[0].code, message, path=(found[0].column,) if found[0].column else (), rows=rows[:1000])
    refusal.of_one_item = joined(fault.before + "this item" + fault.after for fault in found[:10])
    raise refusal


def require_rows_exist(row_numbers: Sequence[int], count: int, field: str) -> None:
    if beyond := [row for row in row_numbers if row > count]:
        message = option(field, field) + f" names {row_list(beyond)}, but the rows run from 1 to {count}."
        raise Refusal("invalid_request", message, path=(field, row_numbers.index(beyond[0])), rows=beyond[:1000])


def design_faults(terms: Terms, values: Floats, design: Design) -> Iterator[Fault]:
    explained = np.zeros(values.shape[1], dtype=bool)
    for fault in input_faults(terms, values):
        explained |= fault.rows
        yield fault
    for term, column in zip(terms.terms, design.x.T, strict=True):
        huge = ~(np.abs(column) <= LARGEST) & ~explained
        name = terms.column_of(term)
        yield Fault("invalid_request", huge, f"'{term.name}' is beyond {LARGEST:g} in ", ". Use larger units.", name)


def input_faults(terms: Terms, values: Floats) -> Iterator[Fault]:
    for known, x in zip(terms.distinct_inputs, values[terms.has_single_units :], strict=True):
        said = f"'{known.name}' is missing or is not {_WANTED[known.type]} in "
        yield Fault("missing_value", ~np.isfinite(x), said, column=known.name)
    for index, shift, domain in dict.fromkeys((f.input, f.shift, f.domain) for t in terms.terms for f in t.factors):
        if domain:
            name, outside = terms.inputs[index].name, domain.refuses(values[index] + shift)
            said = f"'{name}'{f' plus {shift:g}' if shift else ''} is {domain.fault} in "
            yield Fault(
                "non_positive_value", outside, said, ", and " + domain.consequence, name, way_out=domain.way_out
            )
    if terms.has_lots:
        yield from _lot_faults(terms, values)


def _lot_faults(terms: Terms, values: Floats) -> Iterator[Fault]:
    (first, last), (start, end) = values[:2], (known.name for known in terms.inputs[:2])
    yield Fault("non_positive_value", first <= 0, f"'{start}' is not positive in ", ". Units count from 1.", start)
    yield Fault("invalid_request", last < first, "The lot is reversed in ", f": '{end}' is below '{start}'.", end)
    broken = (first % 1 > 0) | (last % 1 > 0) | (last > 1e12)
    said = (
        f"'{start}' is not a whole unit number" if start == end else f"'{start}' and '{end}' are not whole unit numbers"
    )
    yield Fault("invalid_request", broken, said + " in ", column=start)


def overlapping(lots: Floats) -> Mask:
    """Which lots share a unit with another."""
    first, last = lots
    order = np.argsort(first, kind="stable")
    overlaps = np.zeros(len(first), dtype=bool)
    overlaps[order[1:]] = first[order[1:]] <= np.maximum.accumulate(last[order])[:-1]
    overlaps[order[:-1]] |= last[order[:-1]] >= first[order[1:]]
    return overlaps


def refuse_overlaps(lots: Floats, row_numbers: Ints) -> None:
    after = (
        " overlap, and a unit belongs to one lot. Correct their unit numbers or, "
        "if they come from several programmes, leave out all but one."
    )
    with within("lots"):
        refuse_rows([Fault("invalid_request", overlapping(lots), "The lots in ", after)], row_numbers)
