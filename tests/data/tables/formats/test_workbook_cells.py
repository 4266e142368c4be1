import re
import zipfile
from io import BytesIO
from threading import Event

import pytest
import xlsxwriter

from costline.data.tables.formats import spreadsheet
from costline.progress import Stopped, watching
from tests.data.tables.formats.files import edited, ods, workbook, zipped
from tests.data.tables.reading import cells, columns, read, refusal, warned

SHEET_PART = "xl/worksheets/sheet1.xml"
PLAIN = [["qty", "cost"], [1, 12], [2, 19], [3, 33]]


def with_formulas(*saved):
    """XlsxWriter cannot calculate, and saves 0 unless it is told the value."""
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(PLAIN):
            sheet.write_row(at, 0, row)
        for at, value in enumerate(saved, len(PLAIN)):
            sheet.write(at, 0, at)
            sheet.write_formula(at, 1, f"=A{at + 1}*11", None, value)
    return file.getvalue()


@pytest.mark.parametrize("content", [with_formulas(0), workbook(Data=[*PLAIN, [4, "=A5*11"]])], ids=["zero", "blank"])
def test_a_formula_never_calculated_is_missing_and_named(content):
    upload = read(content)
    assert columns(upload)["cost"] == [12, 19, 33, None]
    assert "cell B5" in warned(upload)["unreadable_cell"]


def test_zero_is_trusted_only_from_a_program_that_calculates():
    content = with_formulas(44, 0)
    assert cells(content)["cost"] == [12, 19, 33, 44, None]
    upload = read(edited(content, "xl/workbook.xml", lambda xml: xml.replace('fullCalcOnLoad="1"', "")))
    assert (columns(upload)["cost"], upload.warnings) == ([12, 19, 33, 44, 0], [])


def test_a_row_or_column_of_nothing_but_such_formulas_is_not_lost():
    assert cells(workbook(Data=[["qty"], [2], [3], ["=A2+7"]]), {"qty": "number"}) == {"qty": [2, 3, None]}
    assert cells(workbook(Data=[[None, "qty"], ["=1", 2], ["=2", 3]])) == {"column_1": [None, None], "qty": [2, 3]}


def test_an_ods_formula_never_calculated_is_named_on_its_own_sheet():
    name = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    five = '<table:table-cell office:value-type="float" office:value="5" table:number-columns-repeated="2"/>'
    rows = (
        '</table:table><table:table table:style-name="a-1" table:name="R&amp;D">'
        f"<table:table-row>{''.join(map(name.format, 'abc'))}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="2">{five}</table:table-row>'
        f'<table:table-row>{five}<table:table-cell table:formula="of:=1+1"/></table:table-row>'
    )
    upload = read(ods(rows))
    assert (upload.reading.sheet, columns(upload)["b"]) == ("R&D", [5, 5, 5])
    assert "cell C4" in warned(upload)["unreadable_cell"]


def test_an_item_that_is_two_rows_tall_is_one_item():
    def change(book):
        book["Data"].merge_cells("A2:A3")
        book["Data"].merge_cells("B2:B3")

    assert cells(workbook(change, Data=[["qty", "cost"], [1, 12], [], [2, 19]])) == {"qty": [1, 2], "cost": [12, 19]}


def test_a_workbook_whose_zip_times_disagree():
    content = bytearray(workbook(Data=PLAIN))
    for part in zipfile.ZipFile(BytesIO(content)).infolist():
        content[part.header_offset + 10] ^= 1
    assert cells(bytes(content))["cost"] == [12, 19, 33]


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub("<(/?)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace("><", ">\n  <"),
        lambda xml: xml.replace("</sheetData>", '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'),
    ],
    ids=["no addresses", "prefixed", "indented", "a far cell that is only formatted"],
)
def test_a_sheet_as_other_programs_write_it(edit):
    assert cells(edited(workbook(Data=PLAIN), SHEET_PART, edit))["cost"] == [12, 19, 33]


@pytest.mark.parametrize(
    "content",
    [
        b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"),
        b"\xd0\xcf\x11\xe0" + bytes(600) + b"\x09\x08\x10\x00\x00\x06\x05\x00" + bytes(12) + b"\x2f\x00\x36\x00",
        ods("", manifest="<manifest:encryption-data/>"),
    ],
    ids=["xlsx", "xls", "ods"],
)
def test_a_password_is_named(content):
    assert "password" in refusal(content).detail


def test_a_zipped_table_is_named():
    assert "zip archive" in refusal(zipped({"costs.csv": "a,b\n1,2\n"})).detail


def in_currencies(*formats):
    def change(book):
        for row, format in enumerate(formats, 2):
            book["Data"].cell(row, 2).number_format = format
            book["Data"].cell(row, 1).number_format = "#,##0.00 [$€-407]"

    return workbook(change, Data=[["fee", "cost"], [1.234, 12.125], [2, 19], [7, 1.234], [4, 47]])


@pytest.mark.parametrize("other", ["[$£-809]#,##0", '"£"#,##0', "#,##0\\ [$EUR]", "[$C$-1009]0"])
def test_an_amount_shown_in_another_currency_is_missing_and_named(other):
    upload = read(in_currencies('"$"#,##0_);("$"#,##0)', other, "[$$-409]0.00", "[$-409]0_€"))

    assert columns(upload) == {"fee": [1.234, 2, 7, 4], "cost": [12.125, None, 1.234, 47]}
    assert "19' in row 2 (cell B3)" in warned(upload)["unreadable_cell"]


def test_an_ods_amount_in_another_currency_is_missing():
    cell = '<table:table-cell office:value-type="currency" office:currency="{}" office:value="{}"/>'
    header = '<table:table-cell office:value-type="string"><text:p>cost</text:p></table:table-cell>'
    rows = [(header, 1), (cell.format("USD", 5), 2), (cell.format("GBP", 8), 1)]
    content = ods(
        "".join(f'<table:table-row table:number-rows-repeated="{n}">{xml}</table:table-row>' for xml, n in rows)
    )

    assert cells(content) == {"cost": [5, 5, None]}


def test_a_caller_is_stopped_while_a_large_sheet_is_still_loading(monkeypatch):
    release, load = Event(), spreadsheet._LOADER.submit
    monkeypatch.setattr(spreadsheet, "_SLOW_SHEET_CELLS", 0)
    assert cells(workbook(Data=PLAIN))["cost"] == [12, 19, 33]
    held = []

    def stop(_):
        if held:
            raise Stopped

    monkeypatch.setattr(spreadsheet._LOADER, "submit", lambda _: held.append(load(release.wait, 60)) or held[0])
    with watching(stop), pytest.raises(Stopped):
        read(workbook(Data=PLAIN))
    assert held[0].running() or held[0].cancelled()
    release.set()
