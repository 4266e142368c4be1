"""The fast path for a long text file: polars reads all but its first rows, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import isnan

import numpy as np
import polars as pl

from costline.data.tables.formats.quotes import contains, is_well_quoted, requoted
from costline.data.tables.grid import Grid, Indexes
from costline.data.tables.lexicon import EMPTY, EXACT_INTEGERS, FIRST_TEXT, PLAIN
from costline.data.tables.values.cells import BLANK, DASH, ERROR, NUMBER, PLACEHOLDER
from costline.progress import checkpoint

_BLOCK_BYTES = 2**22
_PLACES = {".": 1, ",": -1}
_CURRENCIES = ("", "$", "€", "£")


@dataclass(frozen=True)
class BulkPlan:
    """Which columns polars may parse straight to numbers. A cell that fails is read from its text, like any other."""

    mark: str
    dtypes: list[pl.DataType]
    currencies: dict[int, str]  # of columns of amounts that have a sign or thousands separators


class _NeedsSlowReader(Exception):
    """The quotes or the line count are not what polars can be trusted with."""


def plan_from(sample: Grid, decimal: str | None, separator: str) -> BulkPlan:
    """Integers can be parsed directly, and so can measurements whose decimal mark is known. Codes keep their text."""
    shows = {mark: ((sign * sample.places > 0) & (sample.codes == PLAIN)).sum(axis=1) for mark, sign in _PLACES.items()}
    amounts = {
        at: found for at in np.flatnonzero(sample.has_text).tolist() if (found := _amounts_in(sample, at, decimal))
    }
    for column, (mark, _) in amounts.items():
        shows[mark][column] += sample.height
    mark = decimal or max(shows, key=lambda mark: shows[mark].sum())
    places = sample.places * _PLACES[mark]
    is_plain = (sample.codes != EMPTY) & (sample.codes < FIRST_TEXT)
    count = is_plain.sum(axis=1)
    plain = (is_plain | np.isin(sample.kinds, (BLANK, DASH, PLACEHOLDER, ERROR))).all(axis=1)
    plain &= (count > 0) & (places >= 0).all(axis=1)
    whole = plain & ~places.any(axis=1)
    # Codes repeat, and keep their text so that 1.10 is not 1.1.
    varied = (np.diff(np.sort(sample.numbers)) > 0).sum(axis=1) > count / 2
    # So does an outline. Unlike measurements to one decimal, it runs in order, or has 1.11, or has no whole number.
    in_order = (np.diff(np.floor(sample.numbers)) < 0).sum(axis=1) < 0.1 * count
    outline = ((places == 1).sum(axis=1) > 0.3 * count) & (places <= 3).all(axis=1)
    outline &= in_order | (places > 1).any(axis=1) | ~(sample.numbers % 1 == 0).any(axis=1)
    measured = plain & varied & ~outline & (mark != separator)
    if decimal is None:
        measured &= shows[mark] > 1
    dtypes: list[pl.DataType] = [
        pl.Int64() if is_whole else pl.Float64() if is_measured else pl.String()
        for is_whole, is_measured in zip(whole.tolist(), measured.tolist(), strict=True)
    ]
    currencies = {column: currency for column, (own, currency) in amounts.items() if own == mark}
    return BulkPlan(mark, dtypes, currencies)


def _amounts_in(sample: Grid, column: int, decimal: str | None) -> tuple[str, str] | None:
    """The decimal mark and the currency of a column of varied amounts, such as $1,234.56."""
    cells = [cell for cell in sample.distinct(column)[1] if cell.kind == NUMBER and cell.text]
    currencies = {cell.currency for cell in cells}
    if len(cells) < sample.height / 4 or len(currencies) > 1 or any(cell.unit for cell in cells):
        return None
    proofs = {".": sum(isnan(cell.second) for cell in cells), ",": sum(isnan(cell.first) for cell in cells)}
    mark = decimal or max(proofs, key=proofs.__getitem__)
    is_known = decimal or (proofs[mark] > 1 and min(proofs.values()) == 0)
    has_separators = any(cell.currency or ("," if mark == "." else ".") in cell.text for cell in cells)
    return (mark, cells[0].currency) if is_known and has_separators and cells[0].currency in _CURRENCIES else None


def fill_rows(grid: Grid, row: int, content: bytes, offset: int, separator: str, plan: BulkPlan) -> bool:
    """Fills the grid from `row` with the lines from `offset`. False if they need the slow reader."""
    try:
        for block, rows in _blocks(grid, row, content, offset, separator):
            _fill_block(grid, block, rows, separator, plan)
    except (_NeedsSlowReader, pl.exceptions.PolarsError):
        return False
    # Parsed amounts have lost their currency sign, so a column that has a second one needs the slow reader.
    return all(
        cell.currency in ("", currency) and cell.unit == ""
        for column, currency in plan.currencies.items()
        for cell in grid.distinct(column)[1]
    )


def _blocks(grid: Grid, row: int, content: bytes, offset: int, separator: str) -> Iterator[tuple[bytes, slice]]:
    """Each block's text, one line to a row, and its rows in the grid. Renumbers the rows after a multi-line one."""
    # polars takes the width from the first line that it sees, so each block is given a header.
    header = separator.join(map(str, range(grid.width))).encode() + b"\n"
    while offset < len(content):
        checkpoint()
        stop = content.find(b"\n", offset + _BLOCK_BYTES) + 1 or len(content)
        block = header + memoryview(content)[offset:stop]
        if not is_well_quoted(block, separator):
            if b"\0" in block or not (found := requoted(content, offset, stop, separator)):
                raise _NeedsSlowReader
            lines, spans, stop = found
            block, extra = header + b"".join(lines), np.cumsum(spans) - np.arange(1, len(spans) + 1)
            grid.lines[row + 1 : row + len(spans)] += extra[:-1]
            grid.lines[row + len(spans) :] += extra[-1]
        rows = slice(row, row + block.count(b"\n") - block.endswith(b"\n"))
        yield block, rows
        row, offset = rows.stop, stop


def _fill_block(grid: Grid, block: bytes, rows: slice, separator: str, plan: BulkPlan) -> None:
    # polars takes 1.200 for 1.2 even when told that the mark is the comma, so the points are hidden from it.
    decimal_comma = plan.mark == "," != separator
    is_masked = decimal_comma and b"." in block
    frame, nulls_are_blank = _parse(block.replace(b".", b"x") if is_masked else block, separator, plan, decimal_comma)
    if frame.height != rows.stop - rows.start:
        raise _NeedsSlowReader
    columns = dict(enumerate(frame.get_columns()))
    # For each column parsed as numbers, the rows that must still be read from their text.
    pending: dict[int, Indexes] = {}
    for column, series in columns.items():
        if series.dtype != pl.String:
            others = _put_numbers(grid, column, rows, series)
            pending[column] = (
                others[series.gather(others).is_not_null().to_numpy()] if nulls_are_blank and others.size else others
            )
    # As a code, 007 is not 7.
    integers = {at for at, one in columns.items() if one.dtype == pl.Int64}
    padded = integers if integers and contains(block, f'[{separator}\n" ]0[0-9]') else set()
    again = [at for at in columns if at in padded or (pending[at].size if at in pending else is_masked)]
    if again:
        frame = pl.read_csv(block, separator=separator, infer_schema=False, columns=again)
        columns.update(zip(again, frame.get_columns(), strict=True))
    for column in padded:
        is_padded = columns[column].str.contains("^ *0[0-9]").fill_null(False).to_numpy()
        pending[column] = np.union1d(pending[column], np.flatnonzero(is_padded))
    for column, currency in plan.currencies.items():
        pending[column] = _put_numbers(grid, column, rows, _amounts(columns[column], plan.mark, currency))
    if whole := [column for column in columns if column not in pending]:
        texts = pl.concat(columns[column] for column in whole)
        grid.put((whole, rows), grid.lexicon.encode_texts(texts), (len(whole), -1))
    if pending := {column: others for column, others in pending.items() if others.size}:
        texts = pl.concat(columns[column].gather(others) for column, others in pending.items())
        across = np.repeat(list(pending), list(map(len, pending.values())))
        grid.put((across, np.concatenate(list(pending.values())) + rows.start), grid.lexicon.encode_texts(texts))
    # polars pads a short line silently, so lines that end in a blank have their cells counted.
    open_ended = np.flatnonzero(grid.codes[-1, rows] == EMPTY)
    if open_ended.size and grid.lengths is not None:
        lines = pl.read_lines(block).to_series().gather(open_ended + 1)
        unquoted = lines.str.replace_all(f'(^|[{separator}])"(?:[^"]|"")*"', "${1}")
        grid.lengths[rows][open_ended] = unquoted.str.count_matches(separator, literal=True).to_numpy() + 1


def _parse(block: bytes, separator: str, plan: BulkPlan, decimal_comma: bool) -> tuple[pl.DataFrame, bool]:
    """The frame, and whether every cell fitted its column's type. One that did not is null."""
    schema = {str(column): dtype for column, dtype in enumerate(plan.dtypes)}
    read = partial(pl.read_csv, block, separator=separator, schema=schema, decimal_comma=decimal_comma)
    try:
        return read(), True
    except pl.exceptions.ComputeError:
        return read(ignore_errors=True), False


def _put_numbers(grid: Grid, column: int, rows: slice, series: pl.Series) -> Indexes:
    """Stores the numbers, and returns the rows that have no number, or one whose digits a double may not keep."""
    numbers = series.to_numpy().astype(np.float64, copy=False)
    known = abs(numbers) < EXACT_INTEGERS
    grid.numbers[column, rows], grid.codes[column, rows] = numbers, known
    return np.flatnonzero(~known)


def _amounts(texts: pl.Series, mark: str, currency: str) -> pl.Series:
    """Null for each cell that is not in the commonest shapes."""
    thousands, sign = "," if mark == "." else ".", f"(?:{re.escape(currency)})?"
    digits = rf"(?:0|[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|[1-9][0-9]*)(?:[{mark}][0-9]+)?"
    text = pl.first()
    bare = text.str.replace_many([currency or " ", " ", "\xa0", thousands, mark], ["", "", "", "", "."])
    is_usual = text.str.contains(rf"^ *-?(?:{sign} *{digits}|{digits}[ \xa0]?{sign}) *$")
    return texts.to_frame().select(pl.when(is_usual).then(bare.cast(pl.Float64, strict=False))).to_series()
