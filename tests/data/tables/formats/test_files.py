import bz2
import gzip
import lzma
import zipfile
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from io import BytesIO

import pyarrow as pa
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from costline.errors import Refusal
from costline.limits import Limits
from costline.server.errors import status_of
from tests.data.tables.formats.files import converted, parquet, workbook
from tests.data.tables.reading import cells, columns, read, refusal, skipped, warned

SHEET = [
    ["item", "start", "new", "cost"],
    ["Écrou", date(2020, 3, 15), True, 1.125],
    ["Fan", datetime(2021, 1, 2, 9, 30), False, "#DIV/0!"],
    ["Tank", date(1999, 12, 31), False, -7],
]
TIMED_AND_MERGED = [
    ["kind", "year", "start", "hours", "cost"],
    ["air", 2020, date(2020, 1, 31), timedelta(hours=7.5), "=2*5"],
    [None, None, None, timedelta(hours=40), "=1-1"],
    ["sea", 2021, date(2021, 5, 4), timedelta(hours=120, minutes=15), 31],
    ["sea", 2022, date(2022, 5, 4), time(8), 37],
]
TABLE = {
    "item": ["Écrou", "Fan", "Tank"],
    "start": ["2020-03-15", "2021-01-02", "1999-12-31"],
    "new": [True, False, False],
    "cost": [1.125, None, -7],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["Écrou", "£", "µm²", "Größe", "a–b “c”", "½ × ¼"])
def test_text_in_each_encoding(encoding, label):
    assert cells(f"a,b\r\n{label},1\r\n".encode(encoding)) == {"a": [label], "b": [1]}


def test_another_encoding_can_be_named():
    assert cells("цена\n5\n".encode("cp1251"), encoding="cp1251") == {"цена": [5]}
    assert "'encoding'" in refusal(b"a\n\xff\n", encoding="utf-8").detail
    assert "'encoding'" in refusal(b"a\n1\n", encoding="nonsense").detail


@pytest.mark.parametrize("epoch", [None, CALENDAR_MAC_1904])
def test_a_workbook_in_either_date_system(epoch):
    rows = [[], [None, "Pumps"], [], *([None, *row] for row in SHEET), [None, "Total", None, None, -5.875]]
    upload = read(workbook(epoch and (lambda book: setattr(book, "epoch", epoch)), Data=rows))
    assert (columns(upload), skipped(upload)) == (TABLE, {2: "title", 8: "total"})
    assert "'#DIV/0!' in row 2 (cell E6)" in warned(upload)["unreadable_cell"]


@pytest.mark.parametrize("format", ["xlsx", "xls", "ods"])
def test_workbooks_as_libreoffice_saves_them(format, tmp_path):
    """Each conversion takes seconds, so one workbook has a sheet for each check."""

    def merge(book):
        for merged in ("A2:A3", "B2:B3", "C2:C3"):
            book["Merged"].merge_cells(merged)

    original = workbook(merge, Data=[[], *([None, *row] for row in SHEET)], Merged=TIMED_AND_MERGED)
    content = converted(original, format, tmp_path)
    upload = read(content, sheet="Data")
    assert (upload.reading.format, columns(upload)) == (format, TABLE)
    assert "cell E4" in warned(upload)["unreadable_cell"]

    upload = read(content, sheet="Merged")
    assert columns(upload) == {
        "kind": ["air", "air", "sea", "sea"],
        "year": [2020, 2020, 2021, 2022],
        "start": ["2020-01-31", "2020-01-31", "2021-05-04", "2022-05-04"],
        "hours": [7.5, 40, 120.25, 8],
        "cost": [10, 0, 31, 37],
    }
    changed = " ".join(warning.message for warning in upload.warnings if warning.code == "value_changed")
    assert all(f"cell {name}" in changed for name in ("B3", "C3", "D2", "D3", "D4", "D5"))


def test_the_choice_of_sheet():
    rates = [["year", "rate"], [2020, 1], [2021, 2]]
    content = workbook(Empty=[], Cover=[["Pump study"], ["Version", 2]], Data=SHEET, Rates=rates)
    assert read(content).reading.sheet == "Data"
    assert cells(content, sheet="rates") == cells(content, sheet="4") == {"year": [2020, 2021], "rate": [1, 2]}
    assert cells(content, {"rate": "number"}) == {"rate": [1, 2]}
    assert "'Rates'" in refusal(content, sheet="Other").detail


SCHOOLS = [["School", "Area", "Cost"], *([f"School {at}", 1500 + 35 * at, 4100 + 90 * at] for at in range(5))]
CHANGES = ["First issue", "Added two schools", "Corrected the areas of all the schools"] * 9


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Sheet1", [["Revision", "Change"], *enumerate(CHANGES, 1)]),
        ("Log", [["Date", "Version", "Change"], *([date(2020, 1, 1 + at), at / 10, CHANGES[at]] for at in range(20))]),
        (
            "Basis",
            [
                ["Prepared for", "The county"],
                ["Base year of prices", 2020],
                ["Euros to the dollar", 0.9],
                ["Sites visited", 4],
            ],
        ),
        ("Revision history", [["Issue", "Rows", "Total"], *([at, 9 * at, 800 * at] for at in range(20))]),
    ],
)
def test_notes_are_not_read_in_place_of_the_data_behind_them(name, rows):
    assert read(workbook(**{name: rows}, Schools=SCHOOLS)).reading.sheet == "Schools"


def test_the_other_sheets_that_hold_a_table_are_named():
    long = [*SCHOOLS, *SCHOOLS[1:] * 5]
    content = workbook(
        lambda book: book["Far"].cell(90_000, 900, "stray"),
        **{"2022": SCHOOLS, "Cover": [["Schools"]], "2023": long, "Far": SCHOOLS},
    )
    assert "Only sheet '2022' was read, not '2023' and 'Far'." in warned(read(content))["other_sheets"]
    assert not read(content, sheet="2023").warnings


def test_data_with_long_descriptions_is_read_before_a_small_table_of_rates():
    described = [[*row, f"{row[0]} was built on a sloping site, with a hall and a kitchen"] for row in SCHOOLS]
    rates = [["year", "rate"], [2020, 100], [2021, 104], [2022, 109]]
    assert read(workbook(Schools=described, Rates=rates)).reading.sheet == "Schools"


def test_parquet_types():
    data = {
        "count": pa.array([1, None], pa.uint8()),
        "cost": [Decimal("0.10"), Decimal("1.125")],
        "mass": [float("inf"), 2.5],
        "kind": pa.array(["b", "a"]).dictionary_encode(),
        "start": [datetime(2020, 3, 15, 8), None],
        "new": [True, None],
        "*": ["$5", "1,200"],
    }
    upload = read(parquet(data))
    assert upload.table.rows(0, 2) == [
        {"count": 1, "cost": 0.1, "mass": None, "kind": "b", "start": "2020-03-15", "new": True, "*": 5},
        {"count": None, "cost": 1.125, "mass": 2.5, "kind": "a", "start": None, "new": None, "*": 1200},
    ]
    assert "'inf' in row 1" in warned(upload)["unreadable_cell"]


def test_parquet_zones_durations_and_wide_decimals():
    late = datetime(2024, 1, 31, 23, 30, tzinfo=timezone(timedelta(hours=-5)))
    data = {
        "start": pa.array([late, None], pa.timestamp("us", "-05:00")),
        "hours": pa.array([timedelta(hours=40, minutes=30), None], pa.duration("ms")),
        "cost": pa.array([Decimal("1200.125"), None], pa.decimal256(50, 20)),
        "kind": pa.array([None, "air"], pa.large_string()),
        "none": pa.nulls(2),
    }
    upload = read(parquet(data))
    assert upload.table.rows(0, 2) == [
        {"start": "2024-01-31", "hours": 40.5, "cost": 1200.125, "kind": None, "none": None},
        {"start": None, "hours": None, "cost": None, "kind": "air", "none": None},
    ]
    assert "'hours'" in warned(upload)["value_changed"]


def test_parquet_loses_no_rows():
    upload = read(parquet({"lot": ["A", "B", "Total"], "cost": [110, 118, 228]}))
    assert columns(upload)["cost"] == [110, 118, 228]
    assert "row 3" in warned(upload)["possible_total"]


@pytest.mark.parametrize(("packer", "name"), [(gzip, "gzip"), (bz2, "bzip2"), (lzma, "xz")])
def test_compression_is_named(packer, name):
    assert name in refusal(packer.compress(b"a,b\n1,2\n")).detail


def test_a_nested_parquet_column_matters_only_if_it_is_read():
    content = parquet({"parts": [[1], [2]], "mass": [1.5, 2.5]})
    assert "'parts'" in refusal(content).detail
    assert cells(content, {"Mass": "number"}) == {"Mass": [1.5, 2.5]}
    assert read(content, {"other": "number"}).table.row_count == 2


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\0" * 50,
        bytes(range(256)),
        b"%PDF-1.7\n1 0 obj\n",
        b"<html><table><tr><td>1</td></tr>\n</table></html>",
        b'{"rows": [\n{"a": 1},\n{"a": 2}]}',
        b"% effort\n@relation effort\n@attribute size numeric\n@data\n100\n107\n",
        b"Effort\nfrom the survey\n90,100,900\n92,114,1022\n93,121,1083\n",
        b"\xd0\xcf\x11\xe0" + b"\0" * 600,
        workbook(Data=SHEET)[:-200],
        workbook(Empty=[]),
        parquet({"a": [1]})[:-9],
    ],
    ids=lambda content: ascii(content[:4]),
)
def test_what_is_no_table_is_refused(content):
    assert refusal(content).code == "unreadable_file"


def test_any_one_corrupt_byte_in_parquet_is_read_or_refused():
    content, refused = parquet({"a": [1.5, None, 3.0], "b": ["x", "y", "x"]}), 0
    for at in range(4, len(content)):
        for byte in (b"\x01", b"\xff"):
            try:
                read(content[:at] + byte + content[at + 1 :])
            except Refusal:
                refused += 1
    assert refused


@pytest.mark.parametrize("limit", ["max_rows", "max_columns", "max_cells", "max_body_bytes"])
@pytest.mark.parametrize(
    "content",
    [b"a,b\n1,2\n3,5\n", workbook(Data=SHEET), parquet({"a": [1, 2], "b": [3, 5]})],
    ids=["csv", "xlsx", "parquet"],
)
def test_limits(limit, content):
    error = refusal(content, limits=Limits(**{limit: 1}))
    assert error.code == "too_large" and f"Limits.{limit}" in error.detail


def test_a_table_at_the_limits_is_read():
    assert cells("Title\na,b\n1,2\n3,5\n", limits=Limits(max_rows=2, max_columns=2, max_cells=4))["b"] == [
        2,
        5,
    ]


def test_a_workbook_that_unpacks_too_far_is_refused():
    with zipfile.ZipFile(file := BytesIO(workbook(Data=SHEET)), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 2**20)
    assert status_of(refusal(file.getvalue(), limits=Limits(max_unpacked_bytes=2**20))) == 413


def test_a_fault_of_the_reader_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr("costline.data.tables.building.find_totals", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read(workbook(Data=SHEET))
