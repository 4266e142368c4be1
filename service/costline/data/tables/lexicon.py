"""Gives each cell a code. Plain numbers are read in bulk, and other texts once each."""

import struct
from collections.abc import Sequence
from itertools import count, repeat
from types import NoneType
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from costline.data.tables.values.cells import (
    BLANK,
    DATE,
    NUMBER,
    TEXT,
    Cell,
    are_plain_names,
    number_text,
    parse_cell,
    text_of,
    without_invisibles,
)
from costline.data.tables.values.dates import parse_iso_dates
from costline.progress import TableSize, checkpoint, report_size, stoppable

# Each cell has a code: EMPTY, a PLAIN number, an AMBIGUOUS one, or its text's place in the lexicon.
# AMBIGUOUS is 1.200 or 1,200, whose mark may be decimal or thousands.
EMPTY, PLAIN, AMBIGUOUS = range(3)
FIRST_TEXT = 3
# `places` for a fraction whose spelling is of no interest, as with an exponent.
MANY_PLACES = 99
EXACT_INTEGERS = 10**15

Encoded = tuple[NDArray[np.float64], NDArray[np.int8], NDArray[np.int32]]

_FEW_TEXTS, _UNKNOWN = 200, -1
_TEXT = pl.col("text")
# 2E1 is left to be read as text, since it may be a code.
_PLAIN = r"^-?(0|[1-9][0-9]{0,14})([.,][0-9]{1,40})?([eE][+-][0-9]{1,2})?$|^-?[0-9][.,][0-9]{1,40}[eE][0-9]{1,2}$"
_ENCODING = {
    "number": pl.when(_TEXT.str.contains(_PLAIN)).then(
        _TEXT.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    ),
    "length": _TEXT.str.len_bytes().cast(pl.Int32).fill_null(0),
    "point": _TEXT.str.find(".", literal=True).cast(pl.Int32).fill_null(-1),
    "comma": _TEXT.str.find(",", literal=True).cast(pl.Int32).fill_null(-1),
    "exponent": _TEXT.str.contains("[eE]").fill_null(False),
}


class Lexicon:
    """The distinct texts of a file, each with a code."""

    def __init__(self) -> None:
        self.cells = [Cell(BLANK, ""), Cell(NUMBER, ""), Cell(NUMBER, "")]
        self.kinds = bytearray([BLANK, NUMBER, NUMBER])
        self.raw = ["", "", ""]
        self.table_size = TableSize()
        self._codes: dict[str, int] = {}

    def code(self, raw: str) -> int:
        code = self._codes.get(raw)
        if code is None:
            checkpoint()
            cell = parse_cell(raw)
            code = self._codes[raw] = EMPTY if cell.kind == BLANK else len(self.cells)
            if code:
                self._add(cell, raw)
        return code

    def code_of_amount(self, number: float, currency: str) -> int:
        """For a workbook's number that is shown with a currency. Unlike the text €1.234, it has only one reading."""
        text = currency + number_text(number)
        self._add(Cell(NUMBER, text, number, number, currency), text)
        return len(self.cells) - 1

    def _add(self, cell: Cell, raw: str) -> None:
        self.cells.append(cell)
        self.kinds.append(cell.kind)
        self.raw.append(raw)

    def _codes_of(self, distinct: pl.Series) -> NDArray[np.int32]:
        """A file may have a name and a date for every row, so the plain ones are read in bulk."""
        texts = distinct.to_numpy()
        codes = np.fromiter(map(self._codes.get, texts, repeat(_UNKNOWN)), np.int32, len(texts))
        if len(texts) > _FEW_TEXTS:
            report_size(self.table_size._replace(distinct_texts=len(self.cells) + len(texts)))
            names = (codes == _UNKNOWN) & are_plain_names(distinct).to_numpy()
            codes[names] = self._add_tidy(TEXT, texts[names].tolist())
            years = parse_iso_dates(distinct)
            dates = (codes == _UNKNOWN) & ~np.isnan(years)
            codes[dates] = self._add_tidy(DATE, texts[dates].tolist(), years[dates].tolist(), years[dates].tolist())
        others = codes == _UNKNOWN
        codes[others] = list(map(self.code, texts[others]))
        return codes

    def _add_tidy(self, kind: int, texts: list[str], *readings: list[float]) -> NDArray[np.intp]:
        first = len(self.cells)
        self._codes.update(zip(texts, count(first)))
        self.cells += map(Cell, repeat(kind), stoppable(texts), *readings)
        self.kinds += bytes([kind]) * len(texts)
        self.raw += texts
        return np.arange(first, len(self.cells))

    def encode_texts(self, texts: pl.Series) -> Encoded:
        parts = texts.str.strip_chars(" ").to_frame("text").select(**_ENCODING).get_columns()
        numbers, length, point, comma, exponent = (part.to_numpy() for part in parts)
        plain = ~np.isnan(numbers)
        mark = np.maximum(point, comma)
        places = np.where(exponent, MANY_PLACES, length - mark - 1) * (plain & (mark >= 0))
        either = (places == 3) & (abs(numbers) >= 1) & (abs(numbers) < 1000)
        codes = plain.astype(np.int32) + either
        others = np.flatnonzero(~plain & (length > 0))
        if others.size:
            distinct, place = distinct_texts(texts.gather(others))
            codes[others] = self._codes_of(distinct)[place]
        return numbers, np.where(comma >= 0, -places, places).astype(np.int8), codes

    def encode_values(self, values: Sequence[Any]) -> Encoded:
        """Cells that come typed, from JSON or a workbook."""
        if (numbers := only_numbers(values)) is not None and (abs(numbers) < EXACT_INTEGERS).all():
            return encode_numbers(numbers)
        if set(map(type, values)) <= {str, NoneType} and all(map(str.isprintable, filter(None, values))):
            return self.encode_texts(pl.Series(values, dtype=pl.String))
        plain = [
            one if one.__class__ is float or (one.__class__ is int and abs(one) < EXACT_INTEGERS) else np.nan
            for one in values
        ]
        numbers, places, codes = encode_numbers(np.array(plain, dtype=np.float64))
        others = [at for at in np.flatnonzero(codes == EMPTY).tolist() if values[at] is not None]
        if others:
            texts = pl.Series([without_invisibles(text_of(values[at])) for at in others], dtype=pl.String)
            numbers[others], places[others], codes[others] = self.encode_texts(texts)
        return numbers, places, codes


def distinct_texts(texts: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    """In the order in which they first come, and each text's place among them."""
    distinct = texts.unique(maintain_order=True)
    return distinct, texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)


def only_numbers(cells: Sequence[Any]) -> NDArray[np.float64] | None:
    """None unless every cell is a number. Several times quicker than a look at each one's type."""
    try:
        numbers = np.frombuffer(struct.pack(f"{len(cells)}d", *cells))
    except (struct.error, OverflowError):
        return None
    # True and false pass for 1 and 0.
    may_hide_a_boolean = ((numbers == 0) | (numbers == 1)).any()
    return None if may_hide_a_boolean and bool in map(type, cells) else numbers


def encode_numbers(numbers: NDArray[np.float64]) -> Encoded:
    finite = np.isfinite(numbers)
    return np.where(finite, numbers, np.nan), np.zeros(numbers.shape, np.int8), finite.astype(np.int32)
