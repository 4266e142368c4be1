"""Puts together the one value that a row states across its columns: Low, Most likely, High and the rest."""

import re
from typing import Any, NamedTuple

from costline.breakdowns import notation
from costline.breakdowns.cells import Row
from costline.breakdowns.layout import VALUE_COLUMNS
from costline.errors import FieldPath, listing

END_AT = re.compile(r"p ?(\d\d?)|(\d\d?)th( percentile)?", re.IGNORECASE)
_CERTAIN = ("fixed", "certain", "constant", "point", "none", "na")
_SPELLINGS = {"tri": "triangular", "triangle": "triangular", "betapert": "pert", "gaussian": "normal"}


class Stated(NamedTuple):
    value: Any
    # The cell of the value, and of each of its parts.
    cells: dict[FieldPath, str]


def figures_in(row: Row) -> dict[str, Any]:
    """By field, the cells that are filled."""
    return {one.field: value for one in VALUE_COLUMNS if (value := row.read(one.field)) is not None}


def value_of(row: Row, figures: dict[str, Any]) -> Stated:
    """The value is None where the row gives none, or is at fault."""
    cells: dict[FieldPath, str] = {(field,): row.cell(field) for field in figures}
    cells |= {(): row.cell(*(["cost"] if "cost" in figures else figures), "cost"), ("mode",): row.cell("cost")}
    kind = _kind(row, figures)
    if row.is_faulty and any(row.has(one.field) and row.cell(one.field) in row.faulty_cells for one in VALUE_COLUMNS):
        return Stated(None, cells)
    if not kind:
        return Stated(figures.get("cost"), cells)
    given = dict(figures)
    if "cost" in given:
        if not isinstance(given["cost"], float):
            message = f"'{row.written('cost')[:60]}' is not a number, which a range needs."
            row.fault(row.cell("cost"), message + " To make a formula uncertain, give it a range as its Times.")
            return Stated(None, cells)
        given.setdefault("mean" if kind == "normal" else "mode", given["cost"])
    fields = ["median", "cv"] if kind == "lognormal" and "median" in given else list(notation.FIELDS[kind])
    if lacking := [field.replace("mode", "cost") for field in fields if field not in given]:
        headings = listing([row.table.layout.by_field[field].heading for field in lacking])
        other = " For an even chance between Low and High, write uniform as its Distribution."
        message = f"A {kind} distribution needs {headings} too." + (other if lacking == ["cost"] else "")
        row.fault(row.cell(*lacking, *figures), message, "missing_value")
        return Stated(None, cells)
    if "low" in fields:
        given = _ends_in_headings(row) | given
        fields += ["low_at", "high_at"]
    elif kind == "lognormal":
        fields.append("mean")
    return Stated(notation.nested({"distribution": kind} | {one: given[one] for one in fields if one in given}), cells)


def _kind(row: Row, figures: dict[str, Any]) -> str | None:
    """None for a value that one cell states."""
    named = re.sub(r"[^a-z]", "", figures.get("distribution", "").lower())
    named, has_range = _SPELLINGS.get(named, named), "low" in figures or "high" in figures
    if named in _CERTAIN:
        if any(figures[end] != figures.get("cost") for end in ("low", "high") if end in figures):
            row.fault(row.cell("distribution"), "It is said to be certain, but has a range. Clear one of them.")
        return None
    if named and named not in notation.FIELDS:
        message = f"'{figures['distribution'][:60]}' is no distribution. The choices are {listing(notation.FIELDS)}."
        row.fault(row.cell("distribution"), message)
        return None
    if not has_range and not figures.keys() & {"sd", "cv"} and named in ("", "triangular", "pert", "uniform"):
        return None
    return named or ("triangular" if has_range else "normal" if "sd" in figures else "lognormal")


def _ends_in_headings(row: Row) -> dict[str, float]:
    """As in "Low (P10)"."""
    columns = {end: column for end in ("low", "high") if (column := row.column(end)) is not None}
    remarks = {end: END_AT.fullmatch(row.table.headings[column].remark) for end, column in columns.items()}
    return {f"{end}_at": float(found[1] or found[2]) for end, found in remarks.items() if found}
