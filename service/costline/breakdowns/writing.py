"""Lays a request out as the tables that `read_breakdown` turns back into it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from costline.breakdowns import layout, notation
from costline.breakdowns.cells import FISCAL_YEAR
from costline.breakdowns.layout import Column, Kind, Layout
from costline.breakdowns.lines import ISO_DATE
from costline.data.tables.layout.summary_words import Word, summary_word_in
from costline.data.tables.lexicon import EXACT_INTEGERS
from costline.data.tables.values import cells
from costline.progress import stoppable
from costline.specs.estimates import EstimateSpec
from costline.specs.outline import Outline

Cell = str | float | bool | None

# A cell holds 32,767 UTF-16 units. A character may take two, or in quotes twelve.
_LONGEST_TEXT, _LONGEST_PIECE = 16_000, 1_300
_LIKE_A_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][+-]?\d+)?")
_KEEPS_ITS_DIGITS = re.compile(r"\d{1,9}(\.\d{1,5})?")


class Written(NamedTuple):
    name: str
    columns: list[Column]
    rows: list[list[Cell]]


def tables_of(request: EstimateSpec, revision_of: str | None) -> list[Written]:
    return list(_Writer().tables(request, revision_of))


class _Writer:
    def __init__(self) -> None:
        self._long_texts: dict[str, str] = {}

    def tables(self, request: EstimateSpec, revision_of: str | None) -> Iterator[Written]:
        stated = request.model_dump()
        labelled = list(zip(Outline(request.elements).labels, stated["elements"], strict=True))
        elements = [one | (one["spend"] or {}) | _across(one["cost"]) for one in stated["elements"]]
        yield self._table(layout.ELEMENTS, elements)
        yield self._table(layout.INPUTS, [{"name": name} | _across(value) for name, value in stated["inputs"].items()])
        shared = [(label, *item) for label, one in labelled for item in one["inputs"].items()]
        yield self._table(
            layout.MODEL_INPUTS, [{"element": at, "name": name} | _across(one) for at, name, one in shared]
        )
        yield self._rows([(label, row) for label, one in labelled for row in one["rows"] or ()])
        pairs = [{"one": one.between[0], "other": one.between[1], "value": one.value} for one in request.correlations]
        yield self._table(layout.CORRELATIONS, pairs)
        stated |= {f"index.{field}": value for field, value in (stated["index"] or {}).items()}
        stated["revision_of"] = revision_of
        settings = [[one.heading, self._cell(stated.get(one.field), one.kind)] for one in layout.SETTING_ROWS.columns]
        yield Written(layout.SETTINGS.name, list(layout.SETTINGS.columns), settings)
        if self._long_texts:
            pieces: list[list[Cell]] = [
                [name, notation.in_quotes(text[start : start + _LONGEST_PIECE])]
                for text, name in self._long_texts.items()
                for start in range(0, len(text), _LONGEST_PIECE)
            ]
            yield Written(layout.LONG_TEXTS.name, list(layout.LONG_TEXTS.columns), pieces)

    def _table(self, sheet: Layout, records: list[dict[str, Any]]) -> Written:
        columns = [one for one in sheet.columns if one.is_written]

        def cell(record: dict[str, Any], column: Column) -> Cell:
            value = record.get(column.field)
            is_leaf = record.get("cost") is not None or record.get("distribution") or record.get("model") is not None
            if sheet is layout.ELEMENTS and column.field == "name" and is_leaf and _is_like_a_total(record["name"]):
                return notation.in_quotes(record["name"])
            return self._cell(value, column.kind)

        return Written(sheet.name, columns, [[cell(one, column) for column in columns] for one in stoppable(records)])

    def _rows(self, rows: list[tuple[str, dict[str, Any]]]) -> Written:
        names = dict.fromkeys(name for _, row in rows for name in row)
        columns = [
            Column(name, name if _reads_back(name, "text") else notation.in_quotes(name), "value") for name in names
        ]
        written = [
            [self._cell(label, "text"), *(self._cell(row.get(name), "value") for name in names)]
            for label, row in stoppable(rows)
        ]
        return Written(layout.ROWS.name, [*layout.ROWS.columns, *columns], written)

    def _cell(self, value: Any, kind: Kind) -> Cell:
        if value is None:
            return None
        if isinstance(value, dict):
            return notation.as_call(value)
        if isinstance(value, list | tuple):
            return "; ".join(cells.number_text(float(one)) for one in value) or notation.NO_PERCENTILES
        if isinstance(value, str):
            written = value if _reads_back(value, kind) else notation.in_quotes(value)
            if len(written) > _LONGEST_TEXT:
                return self._long_texts.setdefault(value, f"Long text {len(self._long_texts) + 1}")
            return written
        if kind == "flag":
            return "yes" if value else None
        if kind == "percentile":
            return f"P{cells.number_text(float(value))}"
        return str(value) if kind == "whole" and value >= EXACT_INTEGERS else value


def _across(value: Any) -> dict[str, Any]:
    """A value by the fields of `VALUE_COLUMNS`."""
    if not isinstance(value, dict):
        return {"cost": value}
    return notation.flattened(value) | {"cost": value.get("mode")}


def _is_like_a_total(name: str) -> bool:
    word, is_bare = summary_word_in(name)
    return word == Word.TOTAL or (word == Word.AVERAGE and is_bare)


def _reads_back(text: str, kind: Kind) -> bool:
    """Whether the reader takes it, without quotes, for this very text."""
    is_tidy = text == cells.unescaped(text.strip()) and text.replace("\n", "").isprintable() and "_x" not in text
    if not is_tidy or notation.unquoted(text) is not None or notation.LONG_TEXT.fullmatch(text):
        return False
    found = cells.parse_cell(text).kind
    if kind == "text":
        is_changed = ISO_DATE.fullmatch(text) or (
            _LIKE_A_NUMBER.fullmatch(text) and not _KEEPS_ITS_DIGITS.fullmatch(text)
        )
        return found not in (cells.BLANK, cells.DASH, cells.ERROR) and not is_changed
    return found == cells.TEXT and not any(one.fullmatch(text) for one in (notation.CALL, notation.RANGE, FISCAL_YEAR))
