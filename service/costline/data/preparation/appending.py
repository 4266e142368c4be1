"""Adds another dataset's rows, and refuses to mix types, units or years of money."""

from dataclasses import replace

import numpy as np

from costline.columns import Column, Names, folded
from costline.data.formulas.operands import TYPE_NAMES
from costline.data.preparation.common import StepContext, StepResult, columns_warning, money_text
from costline.data.preparation.repeats import settle_repeats
from costline.data.preparation.rows import blank_like, concatenate, select_rows
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.typed import fits_type
from costline.documents.common import Money, Notice
from costline.errors import Refusal, quoted, within
from costline.figures import rounded
from costline.messages import option
from costline.progress import stoppable
from costline.specs.preparation import AppendStep

# Columns that do not overlap, and are typically so many times apart, may differ by a factor of 1,000.
_OTHER_SCALE = 200


def append_rows(table: Table, step: AppendStep, context: StepContext) -> StepResult:
    with within("dataset_id"):
        other = context.load_table(step.dataset)
        partner = _matching_columns(table, other)
        only_here = [name for name in table.names if name not in partner]
        matched = set(partner.values())
        only_there = [name for name in other.names if name not in matched]
        context.check_size(len(table.names) + len(only_there), table.row_count + other.row_count)
        wholes = []
        for upper in stoppable(table.wholes()):
            name = partner.get(upper.column.name)
            wholes.append(_stacked(upper, blank_like(upper, other.row_count) if name is None else other.whole(name)))
    wholes += [concatenate(blank_like(lower, table.row_count), lower) for lower in map(other.whole, only_there)]
    with within("on_repeat"):
        repeats = settle_repeats(table, other, partner, step.on_repeat)
    if repeats.rows is not None:
        wholes = [select_rows(whole, repeats.rows) for whole in stoppable(wholes)]
    warnings = [
        columns_warning("unmatched_column", f"Missing in the {rows}, which had no such column: {quoted(names)}.", names)
        for names, rows in ((only_here, "added rows"), (only_there, f"first {table.row_count:,} rows"))
        if names
    ]
    doubts = (_doubt_of_scale(table.whole(name), other.whole(theirs)) for name, theirs in stoppable(partner.items()))
    return StepResult(
        Table.of(wholes, table.label), repeats.notes, [*repeats.warnings, *filter(None, doubts), *warnings]
    )


def _matching_columns(table: Table, other: Table) -> dict[str, str]:
    """For each of the table's columns, the other's of that name. An exact match comes before one in another case."""
    exact = set(table.names) & set(other.names)
    partner = {name: name for name in exact}
    rest = Names(name for name in table.names if name not in exact)
    for name in other.names:
        found = [] if name in exact else rest.matches(name)
        if len(found) > 1 or (found and found[0] in partner):
            raise Refusal("unknown_column", f"The added '{name}' is one of several that could be {quoted(found)}.")
        partner |= dict.fromkeys(found, name)
    if not partner:
        raise Refusal("unknown_column", f"The datasets share no column. The other has {quoted(other.names)}.")
    return partner


def _is_blank(whole: WholeColumn) -> bool:
    return not whole.spellings and bool(np.isnan(whole.column.values).all())


def _stacked(upper: WholeColumn, lower: WholeColumn) -> WholeColumn:
    """The two columns as one. If either is all blank, the other gives the type and the unit."""
    name = upper.column.name
    lower = replace(lower, column=replace(lower.column, name=name))
    if _is_blank(lower):
        return concatenate(upper, blank_like(upper, len(lower.column.values)))
    if _is_blank(upper):
        return concatenate(blank_like(lower, len(upper.column.values)), lower)
    lower = _as_type_of(upper.column, lower)
    if upper.money != lower.money:
        raise Refusal(
            "invalid_request",
            f"'{name}' is in {money_text(upper.money)}, but the added rows are in {money_text(lower.money)}. "
            "Convert one of them or, if they are alike, " + option("describe") + " both in the same way.",
        )
    # Whoever describes both columns alike has vouched for them.
    if (units := written_in(upper, lower)) and (not upper.money.unit or _marks_differ(upper, lower)):
        way_out = "" if _marks_differ(upper, lower) else " or, if they are alike, " + option("describe") + " both so"
        raise Refusal(
            "invalid_request",
            f"'{name}' was written with {units[0]}, but in the added rows with {units[1]}. "
            "Convert one of them with a formula" + way_out + ".",
        )
    if not upper.money.unit and (_lacks_percent_signs(upper, lower) or _lacks_percent_signs(lower, upper)):
        raise Refusal(
            "invalid_request",
            f"'{name}' was written with % on one side, where 12% is 0.12, and has larger bare numbers on the other. "
            "Divide those by 100 with a formula or, if they are alike, " + option("describe") + " both so.",
        )
    if _is_reworked(upper) and not lower.made_from and upper.money == Money():
        raise Refusal(
            "invalid_request",
            f"A step has replaced '{name}' here, but the added rows hold it as it was read. Append before that step, "
            "or prepare the added rows "
            + option("like")
            + " these. If the two are alike, "
            + option("describe")
            + " both in the same way.",
        )
    stacked = concatenate(upper, lower)
    return replace(stacked, marks=upper.marks or lower.marks, file_unit=upper.file_unit or lower.file_unit)


def written_in(first: WholeColumn, second: WholeColumn) -> tuple[str, str] | None:
    """What their files had two columns of numbers in, by their cells or their rows of units, if that differs."""
    if _marks_differ(first, second):
        return " and ".join(first.marks), " and ".join(second.marks)
    one, other = (folded(whole.file_unit).replace(" ", "") for whole in (first, second))
    is_different = one and other and one != other and first.column.type == "number"
    return (first.file_unit, second.file_unit) if is_different else None


def _marks_differ(first: WholeColumn, second: WholeColumn) -> bool:
    return bool(first.marks and second.marks and first.marks != second.marks)


def _lacks_percent_signs(bare: WholeColumn, percents: WholeColumn) -> bool:
    """Whether its numbers are mostly far above 1, and above all the shares that the other's percents became."""
    if "%" not in percents.marks or bare.marks or bare.column.type != "number":
        return False
    sizes, shares = (abs(one.column.values[~np.isnan(one.column.values)]) for one in (bare, percents))
    return bool(sizes.size and np.median(sizes) > max(1, 5 * shares.max(initial=0)))


def _is_reworked(whole: WholeColumn) -> bool:
    return whole.column.type == "number" and whole.column.name in whole.made_from


def _doubt_of_scale(upper: WholeColumn, lower: WholeColumn) -> Notice | None:
    """Thousands beside millions, where neither file says so."""
    sizes = [abs(one.column.values[abs(one.column.values) > 0]) for one in (upper, lower)]
    if {upper.column.type, lower.column.type} != {"number"} or not all(one.size for one in sizes):
        return None
    here, added = (float(np.median(one)) for one in sizes)
    smaller, larger = sizes if here < added else sizes[::-1]
    if max(here, added) < _OTHER_SCALE * min(here, added) or smaller.max() >= larger.min():
        return None
    name = upper.column.name
    message = f"'{name}' is typically {rounded(here)}, but {rounded(added)} in the added rows. "
    message += "Check that both are in one unit."
    return Notice(code="mixed_units", message=message, column=name)


def _as_type_of(upper: Column, lower: WholeColumn) -> WholeColumn:
    """Converts only where nothing is lost: any value can be a label, and yes or no is 1 or 0."""
    column = lower.column
    if upper.type == column.type:
        return lower
    if upper.type == "category":
        return replace(lower, column=lower.as_category(), spellings={})
    are_switches = (fits_type(column.values, "boolean") | np.isnan(column.values)).all() and not lower.spellings
    if {upper.type, column.type} == {"number", "boolean"} and are_switches:
        return replace(lower, column=replace(column, type=upper.type))
    raise Refusal(
        "invalid_request",
        f"'{upper.name}' holds {TYPE_NAMES[upper.type]}, but in the added rows it holds {TYPE_NAMES[column.type]}. "
        "Correct those cells or, if both are codes, append the other way round.",
    )
