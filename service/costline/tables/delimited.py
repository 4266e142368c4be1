"""CSV and TSV to a grid."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO, TextIOWrapper
from itertools import chain, islice

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from costline.errors import Refusal
from costline.limits import Limits
from costline.schemas.datasets import ReadOptions
from costline.tables.grid import (
    EXACT_INTEGERS,
    PLAIN,
    Encoded,
    Grid,
    Indexes,
    Lexicon,
    check_size,
    encode_numbers,
)

# In order of preference, since commas are the likeliest to be inside cells.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t;|,])"?[\t;|,]*(?=[\r\n])', re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]")
_SNIFFED_BYTES, _SNIFFED_ROWS = 2**17, 100
_BATCH_CELLS, _BATCH_ROWS = 8_000, 120
_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class _Batch:
    """Rows of any lengths, with their cells end to end."""

    cells: Encoded
    lengths: Indexes
    lines: Indexes
    last_line: int


def read_delimited(content: bytes, options: ReadOptions, limits: Limits) -> tuple[Grid, str, str | None]:
    """The grid, the encoding, and the separator unless there is only one column."""
    content, encoding = _as_utf8(content, options.encoding)
    separator: str | None = options.separator
    if declared := _SEPARATOR_LINE.match(content):
        separator, content = separator or declared[1].decode(), content[declared.end() :]
    line_count = content.count(b"\n") + (not content.endswith(b"\n"))
    check_size(1, line_count, limits)
    separator = separator or _find_separator(content[:_SNIFFED_BYTES], options.header_row)
    return _read_grid(content, separator or "\t", line_count, limits), encoding, separator


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    way_out = "Save it as UTF-8 CSV, xlsx, xls, ods or Parquet, or name its 'encoding'."
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, ValueError) as error:
            raise Refusal(
                "unreadable_file", f"The file is not {encoding!a} text: {error}. {way_out}"
            ) from None
    else:
        best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
        if best is None or "\0\0" in str(best)[:12]:
            raise Refusal("unreadable_file", f"The file is not text, a workbook or Parquet. {way_out}")
        text, encoding = str(best), best.encoding.replace("_", "-")
    if not (encoding == "utf-8" and text.isascii() and len(text) == len(content)):
        content = text.removeprefix("\ufeff").encode()
    return content, encoding


def _rows(content: bytes, separator: str, strict: bool) -> "csv.Reader":  # type: ignore[name-defined]
    lines = TextIOWrapper(BytesIO(content), encoding="utf-8", errors="replace", newline="")
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=_is_spaced(content, separator), strict=strict
    )


def _is_spaced(content: bytes, separator: str) -> bool:
    return b'"' in content and f'{separator} "'.encode() in content


def _find_separator(sample: bytes, header_row: int | None) -> str | None:
    """The one that cuts the most lines into the same number of cells."""
    best, most = None, 0
    sample = b"".join(sample.splitlines(keepends=True)[max((header_row or 0) - 1, 0) :])
    for separator in _SEPARATORS:
        if separator.encode() not in sample:
            continue
        rows = [row for row in islice(_rows(sample[:-1] or sample, separator, False), _SNIFFED_ROWS) if row]
        cut = [row for row in rows if len(row) > 1]
        # Under a single name, '1,5' is a number, not two cells.
        if cut and (cut[0] is rows[0] or any(_WORD.search(cell) for row in cut[:-1] for cell in row)):
            agreeing = Counter(map(len, cut)).most_common(1)[0][1]
            if agreeing > most:
                best, most = separator, agreeing
    return best


def _read_grid(content: bytes, separator: str, line_count: int, limits: Limits) -> Grid:
    lexicon = Lexicon()
    batches = _batches(content, separator, lexicon, limits)
    head = list(islice(batches, 1))
    if head and line_count > head[0].last_line + _BATCH_ROWS:
        grid = _read_in_bulk(content, separator, line_count, head[0], lexicon, limits)
        if grid:
            return grid
    return _assemble([*head, *batches], 0, lexicon, limits)


def _batches(content: bytes, separator: str, lexicon: Lexicon, limits: Limits) -> Iterator[_Batch]:
    """The standard library's reader copes with stray quotes and uneven lines, and counts lines."""
    reader = _rows(content, separator, strict=False)
    height, width, size = 0, 0, _BATCH_CELLS
    while True:
        rows, lines, cells = [], [reader.line_num + 1], 0
        try:
            for row in reader:
                if reader.line_num > lines[-1]:
                    _check_quotes(row, separator, lines[-1], reader.line_num)
                rows.append(row)
                lines.append(reader.line_num + 1)
                cells += len(row) + 1
                if cells >= size and (len(rows) >= _BATCH_ROWS or len(row) > limits.max_columns):
                    break
        except csv.Error:
            raise _open_quote(lines[-1]) from None
        if not rows:
            return
        lengths = np.fromiter(map(len, rows), np.intp)
        height, width, size = height + len(rows), max(width, int(lengths.max())), 25 * _BATCH_CELLS
        check_size(width, height, limits)
        texts = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
        yield _Batch(lexicon.encode_texts(texts), lengths, np.array(lines[:-1]), reader.line_num)


def _check_quotes(row: list[str], separator: str, first_line: int, last_line: int) -> None:
    """A quote that is never closed would swallow the rows below it."""
    for cell in row:
        inner = cell.splitlines()[1:]
        whole_rows = [line for line in inner if line.count(separator) >= max(len(row) - 1, 1)]
        if (
            whole_rows
            and len(whole_rows) >= len(inner) - 1
            and re.search(rf"[{separator}]-?\d", whole_rows[0])
        ):
            raise _open_quote(first_line)


def _open_quote(line: int) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"A cell in line {line} seems to run on over the rows below it. "
        'Close its quote ("), and double any quote inside it.',
    )


def _assemble(batches: list[_Batch], more_rows: int, lexicon: Lexicon, limits: Limits) -> Grid:
    width = max((int(batch.lengths.max()) for batch in batches), default=0)
    height = sum(len(batch.lines) for batch in batches) + more_rows
    grid = Grid.blank(width, height, limits)
    lengths, start = np.full(height, width), 0
    for batch in batches:
        stop = start + len(batch.lines)
        rows, columns = np.nonzero(np.arange(width) < batch.lengths[:, None])
        grid.put((columns, rows + start), batch.cells)
        lengths[start:stop], grid.lines[start:stop] = batch.lengths, batch.lines
        start = stop
    if more_rows:
        grid.lines[start:] += batches[-1].last_line - start
    return replace(grid, lexicon=lexicon, lengths=lengths)


def _read_in_bulk(
    content: bytes, separator: str, line_count: int, head: _Batch, lexicon: Lexicon, limits: Limits
) -> Grid | None:
    """The lines after the first batch, through polars. None unless each is one well-formed row."""
    lone_return = b"\r" in content and re.search(rb"\r(?!\n)", content)
    if lone_return or _is_spaced(content, separator):
        return None
    start, height = len(head.lines), line_count - head.last_line
    grid = _assemble([head], height, lexicon, limits)
    assert grid.lengths is not None
    dtypes = _likely_dtypes(grid.take(np.arange(start - _SAMPLE_ROWS, start)))

    def scan(dtypes: dict[int, pl.DataType]) -> list[pl.Series]:
        schema = {str(column): dtypes.get(column, pl.String()) for column in range(grid.width)}
        frame = pl.scan_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=head.last_line,
            schema=schema,
            ignore_errors=True,
        )
        return frame.select(map(str, dtypes)).collect().get_columns()

    try:
        doubtful = []
        for column, series in enumerate(scan(dict(enumerate(dtypes)))):
            if len(series) != height:
                return None
            if series.dtype == pl.String:
                grid.put(np.s_[column, start:], lexicon.encode_texts(series))
                continue
            numbers = series.cast(pl.Float64).to_numpy()
            if abs(numbers).max() < EXACT_INTEGERS:
                grid.put(np.s_[column, start:], encode_numbers(numbers))
            else:
                doubtful.append(column)
        for at in range(0, len(doubtful), group := max(8, grid.width // 4)):
            columns = doubtful[at : at + group]
            for column, series in zip(columns, scan(dict.fromkeys(columns, pl.String())), strict=True):
                grid.put(np.s_[column, start:], lexicon.encode_texts(series))
        # polars pads a short line silently, so lines that end in a blank are counted again.
        open_ended = np.flatnonzero(grid.codes[-1, start:] == 0)
        if open_ended.size:
            lines = pl.read_lines(content).to_series().gather(open_ended + head.last_line)
            unquoted = lines.str.replace_all('"[^"]*"', "")
            grid.lengths[start + open_ended] = (
                unquoted.str.count_matches(separator, literal=True).to_numpy() + 1
            )
    except pl.exceptions.PolarsError:
        return None
    return grid


def _likely_dtypes(sample: Grid) -> list[pl.DataType]:
    """Text can be skipped for whole numbers, and for measurements that have shown their decimal point."""
    plain = (sample.kinds <= 1).all(axis=1) & (sample.codes > 0).all(axis=1) & ~sample.has_text
    whole = plain & (sample.places == 0).all(axis=1)
    pointed = ((sample.places > 0) & (sample.codes == PLAIN)).any(axis=1) & (sample.places >= 0).all(axis=1)
    varied = (np.diff(np.sort(sample.numbers)) > 0).mean(axis=1) > 0.5
    measured = plain & pointed & varied
    return [
        pl.Int64() if is_whole else pl.Float64() if is_measured else pl.String()
        for is_whole, is_measured in zip(whole, measured, strict=True)
    ]
