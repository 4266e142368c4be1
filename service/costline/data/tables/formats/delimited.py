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

from costline.data.tables.formats.bulk import fill_rows, plan_from
from costline.data.tables.formats.quotes import is_one_row
from costline.data.tables.grid import Grid, Indexes
from costline.data.tables.lexicon import Encoded, Lexicon
from costline.data.tables.options import ENCODING, SEPARATOR
from costline.data.tables.size import Allowance
from costline.data.tables.values.numerals import parse_numeral
from costline.errors import Refusal
from costline.messages import option
from costline.progress import TableSize, checkpoint
from costline.specs.reading import ReadOptions

# In order of preference, since commas are the likeliest to be inside cells.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t;|,])"?[\t;|,]*(?=[\r\n])', re.IGNORECASE)
_STRAY_SEPARATOR = re.compile(r"[\t;|]|(?<!\d),|,(?!\d)")
_SPACED_COLUMNS = re.compile(rb"\s*+\S++ ++\S[^\n]*+(?:\n *+[\d.-]++(?: ++[\d.-]++)++[ \r]*+)++")
_NOT_TEXT = (
    "The file is not a workbook, Parquet or text in a known encoding. Save it as UTF-8 CSV, or set " + ENCODING + "."
)
_BINARY = re.compile(rb"(?:[^\x00-\x08]{0,40}[\x00-\x08]){4}")
_OTHER_FORMATS = {
    "JSON. " + option("json_body", "Send it with 'Content-Type: application/json'"): re.compile(rb'\s*(\[\s*)?\{\s*"'),
    "a web page or XML. Save it as CSV or xlsx": re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.I),
    "ARFF. Send the table as CSV, with a row of column names": re.compile(rb"(?:%.*+\n|\s)*+@relation", re.I),
    "a PDF. Send the table as CSV or xlsx": re.compile(rb"%PDF-"),
}
_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d1AY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_FOR_FILES = re.compile("puny|idna|escape", re.IGNORECASE)
_SNIFFED_BYTES, _SNIFFED_ROWS = 2**16, 100
_FIRST_BATCH_CELLS, _BATCH_CELLS, _BATCH_ROWS = 4_000, 200_000, 120
_SAMPLE_ROWS = 100
_VAST_LINE = 100_000


@dataclass(frozen=True)
class _Batch:
    """Rows of any lengths, with their cells end to end."""

    cells: Encoded
    lengths: Indexes
    lines: Indexes
    last_line: int


def read_delimited(content: bytes, options: ReadOptions, allowance: Allowance) -> tuple[Grid, str, str | None]:
    """The grid, the encoding, and the separator unless there is only one column."""
    if packed := _COMPRESSED.match(content):
        raise Refusal("unreadable_file", f"The file is compressed with {packed.lastgroup}. Send it unpacked.")
    encoding = "utf-8"
    if options.encoding or not content.isascii():
        allowance.admit(TableSize(format="csv", unpacked_bytes=len(content)))
        content, encoding = _as_utf8(content, options.encoding)
    for advice, opening in _OTHER_FORMATS.items():
        if opening.match(content):
            raise Refusal("unreadable_file", "The file is " + advice + ".")
    if _BINARY.match(content):
        raise Refusal("unreadable_file", _NOT_TEXT, path=("encoding",))
    separator: str | None = options.separator
    if declared := _SEPARATOR_LINE.match(content):
        separator, content = separator or declared[1].decode(), content[declared.end() :]
    separator = separator or _find_separator(content[:_SNIFFED_BYTES], options.header_row)
    if separator is None and _SPACED_COLUMNS.fullmatch(content[:_SNIFFED_BYTES].rpartition(b"\n")[0]):
        raise Refusal(
            "unreadable_file",
            "Spaces seem to separate the columns. Use commas or tabs, or set " + SEPARATOR + " if there is one column.",
            path=("separator",),
        )
    grid = _DelimitedReader(content, separator or "\t", allowance).grid(options.decimal)
    return replace(grid, is_cut_off=not content.endswith((b"\n", b"\r"))), encoding, separator


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding:
        try:
            text = None if _NOT_FOR_FILES.search(encoding) else content.decode(encoding)
        except (LookupError, ValueError):
            text = None
    else:
        # The high threshold turns off the library's noise test, which a cost table's many symbols would fail.
        readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10)
        best = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
        text, encoding = (None, "") if best is None else (str(best), best.encoding.replace("_", "-"))
    if text is None:
        raise Refusal("unreadable_file", _NOT_TEXT, path=("encoding",))
    return text.removeprefix("\ufeff").encode(errors="replace"), encoding


def _lines(content: bytes) -> TextIOWrapper:
    return TextIOWrapper(BytesIO(content), encoding="utf-8", errors="replace", newline="")


def _find_separator(sample: bytes, header_row: int | None) -> str | None:
    """The one that cuts the most lines into the same number of cells, and leaves no other inside them."""
    lines = list(islice(_lines(sample), max((header_row or 0) - 1, 0), None)) or list(_lines(sample))
    best, most = None, -1
    candidates = [separator for separator in _SEPARATORS if separator.encode() in sample]
    for separator in candidates:
        rows = list(islice(filter(None, csv.reader(lines, delimiter=separator)), _SNIFFED_ROWS))
        cut = [row for row in rows if len(row) > 1]
        if not cut:
            # A single column whose cells needed quotes to hide this separator.
            score = 0
        elif cut[0] is rows[0] or not all(parse_numeral(separator.join(row).strip()) for row in cut[:-1]):
            if len(candidates) == 1:
                return separator
            width = Counter(map(len, cut)).most_common(1)[0][0]
            score = sum(2 - bool(_STRAY_SEPARATOR.search(" ".join(row))) for row in cut if len(row) == width)
        else:
            # Under a single name, 1,5 is a number and not two cells.
            continue
        if score > most:
            best, most = separator, score
    return best


class _DelimitedReader:
    """The standard library's reader copes with stray quotes and uneven lines; polars takes over if it can."""

    def __init__(self, content: bytes, separator: str, allowance: Allowance) -> None:
        self._content, self._separator, self._allowance = content, separator, allowance
        self._lexicon = Lexicon()
        self._has_quotes = b'"' in content
        self._is_spaced = self._has_quotes and f'{separator} "'.encode() in content

    def grid(self, decimal: str | None) -> Grid:
        line_count = self._content.count(b"\n") + (not self._content.endswith(b"\n"))
        # Before any line is split, in case one of them is vast.
        cells = self._content.count(self._separator.encode()) if len(self._content) > _VAST_LINE * line_count else 0
        self._allowance.check(1, line_count)
        self._allowance.admit(TableSize(loaded_cells=cells))
        batches = self._batches()
        head = list(islice(batches, 1))
        if head and line_count > head[0].last_line + _FIRST_BATCH_CELLS / head[0].lengths.max(initial=1):
            grid = self._in_bulk(head[0], line_count - head[0].last_line, decimal)
            if grid:
                return grid
        return self._assemble([*head, *batches], 0)

    def _batches(self) -> Iterator[_Batch]:
        reader = csv.reader(_lines(self._content), delimiter=self._separator, skipinitialspace=self._is_spaced)
        height, width, size = 0, 0, _FIRST_BATCH_CELLS
        written, passed = _lines(self._content), 0
        while True:
            rows, lines, cells = [], [reader.line_num + 1], 0
            try:
                for row in reader:
                    if reader.line_num > lines[-1]:
                        own = list(islice(written, lines[-1] - 1 - passed, reader.line_num - passed))
                        passed = reader.line_num
                        if not is_one_row(own, self._separator, self._is_spaced):
                            raise _unclosed_quote(lines[-1])
                    rows.append(row)
                    lines.append(reader.line_num + 1)
                    cells += len(row) + 1
                    if cells >= size and (len(rows) >= _BATCH_ROWS or len(row) > self._allowance.limits.max_columns):
                        break
            except csv.Error:
                raise _unclosed_quote(lines[-1]) from None
            if not rows:
                return
            lengths = np.fromiter(map(len, rows), np.intp)
            height, width, size = height + len(rows), max(width, int(lengths.max())), _BATCH_CELLS
            self._lexicon.table_size = TableSize(width, height, "csv")
            self._allowance.admit(self._lexicon.table_size)
            checkpoint()
            texts = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
            yield _Batch(self._lexicon.encode_texts(texts), lengths, np.array(lines[:-1]), reader.line_num)

    def _assemble(self, batches: list[_Batch], more_rows: int) -> Grid:
        width = max((int(batch.lengths.max()) for batch in batches), default=0)
        height = sum(len(batch.lines) for batch in batches) + more_rows
        grid = Grid.blank(TableSize(width, height), self._allowance)
        self._lexicon.table_size = grid.lexicon.table_size
        lengths, start = np.full(height, width), 0
        for batch in batches:
            stop = start + len(batch.lines)
            rows, columns = np.nonzero(np.arange(width) < batch.lengths[:, None])
            grid.put((columns, rows + start), batch.cells)
            lengths[start:stop], grid.lines[start:stop] = batch.lengths, batch.lines
            start = stop
        if more_rows:
            grid.lines[start:] += batches[-1].last_line - start
        return replace(grid, lexicon=self._lexicon, lengths=lengths)

    def _in_bulk(self, head: _Batch, more_rows: int, decimal: str | None) -> Grid | None:
        content = self._content
        has_lone_return = b"\r" in content and re.search(rb"\r(?!\n)", content)
        if has_lone_return or self._is_spaced or not head.lengths.any():
            return None
        grid, start = self._assemble([head], more_rows), len(head.lines)
        if self._separator == "," and not self._has_quotes:
            decimal = decimal or "."
        plan = plan_from(grid.take(np.arange(max(start - _SAMPLE_ROWS, 0), start)), decimal, self._separator)
        offset = sum(map(len, islice(BytesIO(content), head.last_line)))
        return grid if fill_rows(grid, start, content, offset, self._separator, plan) else None


def _unclosed_quote(line: int) -> Refusal:
    return Refusal(
        "unreadable_file",
        f'A cell in line {line} runs on too far. Close its quote ("), and double any quote inside it.',
        rows=[line],
    )
