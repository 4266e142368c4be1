"""Scans a sheet's XML for what calamine lacks: its size before loading, uncalculated formulas, and currencies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import IO
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from costline.data.tables.size import Allowance
from costline.data.tables.values.numerals import CURRENCY, currency_symbol
from costline.progress import checkpoint
from costline.threads import one_ahead

# A row and a column, from 0.
RowAndColumn = tuple[int, int]

_BLOCK_BYTES = 2**22
_LONG_TEXT = 255
_FILLED = r"<c(?: [^>]*)?>\s*<[fvi]"
_FORMULA = r"<c [^>]*>\s*<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>[^<]*)?"
# Number formats that show dollars, unless the workbook defines them otherwise.
_BUILT_IN_DOLLARS = dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$")
# In a number format: a locale, a space as wide as some character, and the marks around literal text.
_NOT_SHOWN = re.compile(r'\[\$(?=[^]]*\])|-[\w-]+\]|_.|["\\]')

_XML, _ROWS, _COLUMNS = pl.col("xml"), pl.col("rows"), pl.col("columns")
_REPEATS = _XML.str.extract(r'-repeated="(\d+)"').cast(pl.Int64).fill_null(1)
_SPACES = _XML.str.extract_all(r'text:c="\d+').list.eval(pl.element().str.slice(8).cast(pl.Int64)).list.sum()
_ODS_TAG = {
    "name": _XML.str.extract(r'^table (?:[^>]* )?table:name="([^"]*)"'),
    "rows": pl.when(_XML.str.contains("^table-row[ />]")).then(_REPEATS),
    "columns": pl.when(_XML.str.contains("^(covered-)?table-cell")).then(_REPEATS).otherwise(0),
    "span": _XML.str.extract(r'rows-spanned="(\d+)"').cast(pl.Int64),
    "currency": _XML.str.extract(r'office:currency="(\w+)"'),
    "bytes": _XML.str.len_bytes() + _SPACES,
    "is_filled": _XML.str.contains(r"^(covered-)?table-cell[^>]*(office:|table:formula)"),
    "is_uncalculated": _XML.str.contains("table:formula", literal=True) & ~_XML.str.contains("office:value-type"),
}
_ODS_PLACE = {
    "rows": _ROWS.forward_fill(),
    "top": (_ROWS.cum_sum() - _ROWS).forward_fill(),
    "left": _COLUMNS.cum_sum().over(_ROWS.cum_count()) - _COLUMNS,
}
_ODS_SIZE = (pl.col("top") + _ROWS).max(), (pl.col("left") + _COLUMNS).max(), (pl.col("bytes") * _ROWS * _COLUMNS).sum()


@dataclass
class Survey:
    height: int = 0
    width: int = 0
    text_bytes: int = 0  # of texts that the file holds once, and calamine copies into each cell
    uncalculated: list[RowAndColumn] = field(default_factory=list)
    merged: list[tuple[RowAndColumn, RowAndColumn]] = field(default_factory=list)
    # The row, column and currency of each cell that shows one, in the columns that show several.
    currencies: list[tuple[int, int, str]] = field(default_factory=list)


def survey_ods(archive: ZipFile, allowance: Allowance) -> dict[str, Survey]:
    """A survey of each sheet. One tag may stand for many repeated rows or cells."""
    pieces = (block.str.split("<table:").item().to_frame("xml") for block in _blocks(archive.open("content.xml")))
    tags = pl.concat(piece.select(**_ODS_TAG) for piece in pieces).with_columns(pl.col("name").forward_fill())
    surveys: dict[str, Survey] = defaultdict(Survey)
    for (name,), sheet in tags.drop_nulls("name").group_by("name"):
        cells = sheet.with_columns(**_ODS_PLACE).filter("is_filled")
        survey = surveys[unescape(name)]
        survey.height, survey.width, survey.text_bytes = cells.select(_ODS_SIZE).fill_null(0).row(0)
        survey.uncalculated += cells.filter("is_uncalculated").select("top", "left").rows()
        spans = cells.drop_nulls("span").select("top", "left", "span").rows()
        survey.merged += [((top, left), (top + span - 1, left)) for top, left, span in spans]
        priced = cells.drop_nulls("currency")
        if priced["currency"].n_unique() > 1:
            # Before repeated cells are spelled out.
            allowance.check(survey.width, survey.height)
            down, across = pl.int_ranges("top", pl.col("top") + _ROWS), pl.int_ranges("left", pl.col("left") + _COLUMNS)
            each = priced.with_columns(top=down).explode("top").with_columns(left=across).explode("left")
            survey.currencies = _in_mixed_columns(each)
    return surveys


def parts_of(archive: ZipFile) -> dict[str, str]:
    """Each part's name in the archive, by its path in lower case with forward slashes."""
    return {part.lower().replace("\\", "/"): part for part in archive.namelist()}


def xlsx_sheet_paths(archive: ZipFile) -> dict[str, str]:
    """By each sheet's name, its path in `parts_of`."""
    parts = parts_of(archive)
    links = {about.get("Id"): about for about in _attributes(archive.open(parts["xl/_rels/workbook.xml.rels"]))}
    return {
        about["name"]: "xl/" + links[link]["Target"].lower().removeprefix("/").removeprefix("xl/")
        for about in _attributes(archive.open(parts["xl/workbook.xml"]))
        for key, link in about.items()
        if key.endswith("}id") and "name" in about and link in links
    }


def survey_xlsx(archive: ZipFile, name: str) -> Survey:
    parts = parts_of(archive)
    book = _attributes(archive.open(parts["xl/workbook.xml"]))
    shared = archive.read(parts["xl/sharedstrings.xml"]) if "xl/sharedstrings.xml" in parts else b""
    lengths = _text(shared).str.split("<si").item().str.len_bytes()[1:]
    # A program that cannot calculate saves 0 for a formula, and asks the spreadsheet to do it on opening.
    distrusts_zero = any(about.get("fullCalcOnLoad") in ("1", "true") for about in book)
    styles = _currency_styles(archive.read(parts["xl/styles.xml"])) if "xl/styles.xml" in parts else {}
    survey, priced = Survey(), []
    blocks = _blocks(archive.open(parts[xlsx_sheet_paths(archive)[name]]))
    for block, addresses in one_ahead(lambda block: (block, _filled_addresses(block)), blocks):
        _measure(survey, block, addresses)
        formulas = _find_all(block, _FORMULA)
        saved = formulas.str.extract("<v>([^<]+)$")
        is_blank = saved.is_null() & ~formulas.str.contains('t="str"')
        survey.uncalculated += _places(formulas.filter(is_blank | (saved.eq_missing("0") & distrusts_zero)))
        if (lengths > _LONG_TEXT).any():
            uses = _find_all(block, r't="s"[^>]*>\s*<v>\d+').str.extract(r"(\d+)$").cast(pl.UInt32)
            survey.text_bytes += int(lengths.gather(uses).cast(pl.Int64).sum())
        if len(set(styles.values())) > 1:
            priced.append(_priced_cells(block, styles))
    if priced:
        survey.currencies = _in_mixed_columns(pl.concat(priced))
    return survey


def _currency_styles(xml: bytes) -> dict[str, str]:
    """For the number of each cell style that shows a currency, that currency."""
    text = _text(xml)

    def tags(section: str, name: str) -> pl.Series:
        return _find_all(text.str.extract(f"(?s)<{section}(.*?)</{section}>").fill_null(""), f"<{name} [^>]*>")

    defined, format_id = tags("numFmts", "numFmt"), r'numFmtId="(\d+)"'
    codes = zip(defined.str.extract(format_id), defined.str.extract('formatCode="([^"]*)"').fill_null(""), strict=True)
    formats = _BUILT_IN_DOLLARS | {id: _NOT_SHOWN.sub("", unescape(code)) for id, code in codes}
    shown = {id: currency_symbol(found[0]) for id, code in formats.items() if (found := re.search(CURRENCY, code))}
    return {str(at): shown[id] for at, id in enumerate(tags("cellXfs", "xf").str.extract(format_id)) if id in shown}


def _priced_cells(block: pl.Series, styles: dict[str, str]) -> pl.DataFrame:
    cells = (
        _find_all(block, _FILLED)
        .to_frame("xml")
        .select(
            letters=_XML.str.extract(r' r="([A-Z]+)'),
            top=_XML.str.extract(r' r="[A-Z]+(\d+)').cast(pl.Int64) - 1,
            currency=_XML.str.extract(r' s="(\d+)"').replace_strict(styles, default=None),
        )
        .drop_nulls()
    )
    columns = {letters: xl_cell_to_rowcol(f"{letters}1")[1] for letters in cells["letters"].unique()}
    return cells.with_columns(left=pl.col("letters").replace_strict(columns, default=None, return_dtype=pl.Int64))


def _in_mixed_columns(priced: pl.DataFrame) -> list[tuple[int, int, str]]:
    return priced.filter(pl.col("currency").n_unique().over("left") > 1).select("top", "left", "currency").rows()


def _filled_addresses(block: pl.Series) -> pl.Series:
    """Null for a cell that has none."""
    return _find_all(block, _FILLED).str.split_exact(' r="', 1).struct[1].str.split_exact('"', 1).struct[0]


def _measure(survey: Survey, block: pl.Series, addresses: pl.Series) -> None:
    heights = [addresses.str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pl.Int64).max()]
    columns = addresses.drop_nulls().str.strip_chars_end("0123456789").unique()
    widths = [xl_cell_to_rowcol(f"{letters}1")[1] + 1 for letters in columns]
    if addresses.has_nulls():
        # A cell with no address follows the one before it, and so does a row.
        rows = _find_all(block, "(?s)<row.*?</row>")
        heights += [rows.str.extract(r'<row r="(\d+)"').cast(pl.Int64).max(), survey.height + len(rows)]
        widths += rows.str.count_matches("<c[ />]").to_list()
    survey.height = max([survey.height, *(height for height in heights if isinstance(height, int))])
    survey.width = max([survey.width, *widths])


def _places(cells: pl.Series) -> list[RowAndColumn]:
    return list(map(xl_cell_to_rowcol, cells.str.extract(r' r="(\w+)"').drop_nulls()))


def _find_all(block: pl.Series, pattern: str) -> pl.Series:
    return block.str.extract_all(pattern).item()


def _blocks(file: IO[bytes]) -> Iterator[pl.Series]:
    """A sheet in pieces that patterns can search, several times faster than a parser would go."""
    rest = b""
    while more := file.read(_BLOCK_BYTES):
        checkpoint()
        whole, end, rest = (rest + more).rpartition(b"row>")
        yield _text(whole + end)


def _text(xml: bytes) -> pl.Series:
    """The XML as one string, without the `x:` that Microsoft's own library puts before each tag."""
    text = pl.Series([xml]).cast(pl.String)
    has_prefix = text.str.contains("x:", literal=True).item()
    return text.str.replace_all("<x:", "<").str.replace_all("</x:", "</") if has_prefix else text


def _attributes(file: IO[bytes]) -> list[dict[str, str]]:
    """The attributes of each tag in a small XML file."""
    return [tag.attrib for tag in fromstring(file.read(4 * _BLOCK_BYTES)).iter() if tag.keys()]
