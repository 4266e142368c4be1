"""Reads the bold type and the indentation of a workbook's cells, which often are all that shows its hierarchy."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

from costline.data.tables.formats.damage import refusing_damage
from costline.data.tables.formats.survey import parts_of, xlsx_sheet_paths
from costline.data.tables.values.cells import without_invisibles
from costline.documents.datasets import FileFormat
from costline.progress import checkpoint

_BLOCK_BYTES = 2**16
# An ods gives an indentation as a length. Each step of it is about ten points.
_STEPS_IN = {"pt": 0.1, "mm": 0.283, "cm": 2.83, "in": 7.2}
_LENGTH = re.compile(rf"([\d.]+)({'|'.join(_STEPS_IN)})")


class Look(NamedTuple):
    is_bold: bool = False
    # In steps, each as wide as two spaces.
    indent: int = 0


# By the sheet's row and column, from 0.
Looks = dict[tuple[int, int], Look]
_Tag = tuple[str, dict[str, str]]


def looks_in(content: bytes, format: FileFormat, sheet: str, rows: set[int], columns: set[int]) -> Looks:
    """Of the cells in these rows and columns. The workbook is an xlsx or an ods."""
    with refusing_damage(), ZipFile(BytesIO(content)) as archive:
        return dict((_in_ods if format == "ods" else _in_xlsx)(archive, sheet, rows, columns))


def _in_xlsx(archive: ZipFile, sheet: str, rows: set[int], columns: set[int]) -> Iterator[tuple[tuple[int, int], Look]]:
    styles = dict(enumerate(_xlsx_styles(archive)))
    path = next(path for name, path in xlsx_sheet_paths(archive).items() if without_invisibles(name) == sheet)
    row, column, last = -1, -1, max(rows)
    for tag, about in _tags(archive, path):
        # A row or a cell with no address follows the one before it.
        if tag == "row":
            row, column = int(about.get("r", row + 2)) - 1, -1
            if row > last:
                return
        elif tag == "c":
            column = xl_cell_to_rowcol(about["r"])[1] if "r" in about else column + 1
            if row in rows and column in columns:
                yield (row, column), styles.get(int(about.get("s", 0)), Look())


def _xlsx_styles(archive: ZipFile) -> list[Look]:
    section, bold_fonts, styles = "", list[bool](), list[Look]()
    for tag, about in _tags(archive, "xl/styles.xml"):
        match section, tag:
            case _, "fonts" | "cellStyleXfs" | "cellXfs" | "dxfs" | "extLst":
                section = tag
            case "fonts", "font":
                bold_fonts.append(False)
            case "fonts", "b":
                bold_fonts[-1] = about.get("val") not in ("0", "false")
            case "cellXfs", "xf":
                font = int(about.get("fontId", 0))
                styles.append(Look(font < len(bold_fonts) and bold_fonts[font]))
            case "cellXfs", "alignment":
                styles[-1] = styles[-1]._replace(indent=int(about.get("indent", 0)))
    return styles


def _in_ods(archive: ZipFile, sheet: str, rows: set[int], columns: set[int]) -> Iterator[tuple[tuple[int, int], Look]]:
    styles, of_columns = _ods_styles(archive), dict[int, str]()
    is_ours, spanned, column = False, range(0), 0
    for tag, about in _tags(archive, "content.xml"):
        if tag == "table":
            is_ours = without_invisibles(about.get("name", "")) == sheet
        elif is_ours and tag == "table-row":
            spanned, column = range(spanned.stop, spanned.stop + int(about.get("number-rows-repeated", 1))), 0
        elif is_ours and tag in ("table-column", "table-cell", "covered-table-cell"):
            first, column = column, column + int(about.get("number-columns-repeated", 1))
            for at in (at for at in columns if first <= at < column):
                if tag == "table-column":
                    of_columns[at] = about.get("default-cell-style-name", "")
                elif spanned.start in rows:
                    yield (spanned.start, at), styles.get(about.get("style-name") or of_columns.get(at, ""), Look())


def _ods_styles(archive: ZipFile) -> dict[str, Look]:
    name, styles = "", {"": Look()}
    for tag, about in (one for part in ("styles.xml", "content.xml") for one in _tags(archive, part)):
        if tag == "body":
            break
        if tag == "style":
            name = about.get("name", "")
            styles[name] = styles.get(about.get("parent-style-name", ""), Look())
        elif tag == "text-properties" and "font-weight" in about:
            styles[name] = styles[name]._replace(is_bold=about["font-weight"] in ("bold", "600", "700", "800", "900"))
        elif tag == "paragraph-properties" and (length := _LENGTH.fullmatch(about.get("margin-left", ""))):
            styles[name] = styles[name]._replace(indent=round(float(length[1]) * _STEPS_IN[length[2]]))
    return styles


def _tags(archive: ZipFile, part: str) -> Iterator[_Tag]:
    """Each opening tag and its attributes, without their prefixes. A part that is missing has none."""
    parser, found = ParserCreate(), list[_Tag]()
    parser.StartElementHandler = lambda tag, about: found.append((tag, about))
    if not (name := parts_of(archive).get(part)):
        return
    with archive.open(name) as file:
        while block := file.read(_BLOCK_BYTES):
            checkpoint()
            parser.Parse(block)
            for tag, about in found:
                yield tag.rpartition(":")[2], {key.rpartition(":")[2]: value for key, value in about.items()}
            found.clear()
