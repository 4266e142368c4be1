"""Small workbooks and Parquet files, as programs write them."""

import zipfile
from io import BytesIO

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.office import convert


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(file := BytesIO())
    return file.getvalue()


def converted(content, format, folder):
    """An xlsx as LibreOffice saves it."""
    (folder / "costs.xlsx").write_bytes(content)
    convert([folder / "costs.xlsx"], format, folder / "saved")
    return (folder / "saved" / f"costs.{format}").read_bytes()


def zipped(parts):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(content, part, edit):
    """A workbook with the text of one part passed through `edit`."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped(parts | {part: edit(parts[part])})


def ods(rows, manifest=""):
    """`rows` is the XML of one sheet's rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<office:spreadsheet><table:table table:name="Data">{rows}</table:table></office:spreadsheet>'
    body = f"<office:body>{table}</office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest>{manifest}</manifest:manifest>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )


def parquet(data, **options):
    pq.write_table(pa.table(data), file := BytesIO(), **options)
    return file.getvalue()
