"""Past its first lines a file is read in bulk, and must give what a short file would."""

import csv
import io

import numpy as np
import pytest

from costline.data.tables.formats import bulk, delimited
from costline.errors import Refusal
from tests.data.tables.reading import cells, columns, read, refusal, skipped, warned

COUNT = 3_000
COSTS = np.random.default_rng(0).lognormal(size=COUNT).tolist()


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(bulk, "_BLOCK_BYTES", 20_000)


def long_file(line_2500=None, end="\n"):
    lines = ["kind,qty,cost", *(f"k{at % 3},{at},{cost!r}" for at, cost in enumerate(COSTS))]
    if line_2500 is not None:
        lines[2499] = line_2500
    return end.join(lines) + end


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_digit_is_kept(end):
    table = cells(long_file(end=end).removesuffix(end))
    assert (table["qty"], table["cost"]) == (list(range(COUNT)), COSTS)


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ('k1,2.5,"$1,200"', ["k1", 2.5, 1200]),
        ("k1, 7 ,(5)", ["k1", 7, -5]),
        ("k1,7,inf", ["k1", 7, None]),
        ("k1,7x,1.5.2", ["k1", None, None]),
        ("k1,1 2,3-4", ["k1", None, None]),
        (",,5", [None, None, 5]),
        ('"a, ""b""",7,', ['a, "b"', 7, None]),
        ('12" pipe,7,8', ['12" pipe', 7, 8]),
        ('2" x 4",7,8', ['2" x 4"', 7, 8]),
        ('"two\nlines",7,8', ["two lines", 7, 8]),
        ("k1,7,8,", ["k1", 7, 8]),
        ('"a,b",7', ["a,b", 7, None]),
    ],
)
def test_a_late_odd_cell(line, row):
    table = read(long_file(line)).table
    assert table.row_count == COUNT
    assert [list(one.values()) for one in table.rows(2498, 2)] == [row, ["k0", 2499, COSTS[2499]]]


@pytest.mark.parametrize("line", ["k1,7,1,200", "7,8", '"k1,7,8', 'k1,",1\nk2,",2'])
def test_a_late_bad_line_is_named(line):
    assert "ine 2500 " in refusal(long_file(line)).detail


def test_late_rows_keep_their_line_numbers():
    upload = read(long_file("") + "k1,TBD,1\n" + f"Total,,{sum(COSTS) - COSTS[2498] + 1}\nSource: quotes\n")
    assert skipped(upload) == {COUNT + 3: "total", COUNT + 4: "note"}
    assert f"'TBD' in row {COUNT} (line {COUNT + 2})" in warned(upload)["unreadable_cell"]


def test_a_late_cell_settles_the_decimal_mark():
    text = "id;cost\n" + "".join(f"{at};{1 + at // 1000}.{at % 1000:03}\n" for at in range(COUNT))
    assert refusal(text).code == "ambiguous_number"
    assert columns(read(text + "7;2,5\n"))["cost"] == [*range(1000, 1000 + COUNT), 2.5]
    assert cells(text, decimal=",")["cost"] == list(range(1000, 1000 + COUNT))


def test_late_codes_stay_distinct():
    text = "wbs,cost\n" + "1.1,5\n1.2,6\n" * COUNT + "1.10,7\n"
    assert read(text).table.column("wbs", as_category=True).labels == ("1.1", "1.10", "1.2")


@pytest.mark.parametrize(
    ("codes", "late"),
    [
        ([str(at) for at in range(COUNT)], "007"),
        ([f"{at // 5 % 300 + 1}.{at % 5}".removesuffix(".0") for at in range(COUNT)], "1.10"),
    ],
    ids=["whole", "outline"],
)
@pytest.mark.parametrize("line", ["{},5\n", '"{}",5\r\n'])
def test_a_code_after_thousands_of_plain_numbers_keeps_its_spelling(codes, late, line):
    table = read("code,cost\n" + "".join(map(line.format, [*codes, late])), keep_totals=True).table

    assert set(table.column("code", as_category=True).labels) == {*codes, late}


@pytest.mark.parametrize("marks", [",.", ".,"])
@pytest.mark.parametrize("shape", ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €"])
@pytest.mark.parametrize(
    ("odd", "value"), [("", None), ("TBD", None), ("(5)", -5), ("1,200", 1200), ("-7.25", -7.25), ("5 kg", None)]
)
def test_amounts_in_either_convention(marks, shape, odd, value):
    amounts = [round(5_000 * cost, 2) for cost in COSTS]
    texts = list(map(shape.format, amounts))
    texts[2500], amounts[2500] = odd, value
    text = "id;cost\n" + "".join(f"{at};{one}\n" for at, one in enumerate(texts))
    assert cells(text.translate(str.maketrans(",.", marks)))["cost"] == amounts


def test_the_commonest_currency_may_come_late():
    signs = ["£"] * 2_000 + ["$"] * 3_000
    text = "id;cost\n" + "".join(f"{at};{sign}{at + 1000:,}.50\n" for at, sign in enumerate(signs))
    assert cells(text)["cost"] == [None] * 2_000 + [at + 1000.5 for at in range(2_000, 5_000)]


def test_lines_keep_their_numbers_after_cells_of_several_lines():
    text = "item,cost\n" + 'a,1\n"b\nc",2\n6" d,4\n' * 1_500 + "e,TBD\n"
    upload = read(text)
    assert columns(upload)["item"] == ["a", "b c", '6" d'] * 1_500 + ["e"]
    assert "'TBD' in row 4501 (line 6002)" in warned(upload)["unreadable_cell"]


@pytest.mark.parametrize(("text", "value"), [("USD 5", 5), ("R$5", 5), ("kr 5", 5), ("five", None)])
def test_a_value_is_found_among_many_names(text, value):
    upload = read("item,cost\n" + "".join(f"part {at},{at}\n" for at in range(500)) + f"last,{text}\nTotal,124755\n")
    assert columns(upload)["cost"] == [*range(500), value]


SHAPES = ["{:.0f}", "{:.2f}", "{:.3f}", "{!r}", "{:.3e}", "{:,.2f}", "${:,.2f}", "{:,.0f} €", "{:.1f}%", "lot {:.0f}"]
ODD_CELLS = ["", " ", "TBD", "-", "$ -", "(5)", "+5", "1,200", "1e3", "inf", "5 kg", '12" pipe', "two\nlines", " 7 "]


def generated(seed):
    random = np.random.default_rng(seed)
    separator, marks = random.choice([(",", ",."), (";", ".,"), ("\t", ",."), ("|", ".,"), (",", ".,")]).tolist()
    shapes = random.choice(SHAPES, 12).tolist()
    numbers = random.lognormal(6, 2, (300, len(shapes))) * random.choice([1, -1], (300, 1), p=[0.95, 0.05])
    rows = [list(map(str.format, shapes, row)) for row in numbers.tolist()]
    for _ in range(random.integers(12)):
        rows[random.integers(len(rows))][random.integers(len(shapes))] = str(random.choice(ODD_CELLS))
    rows = [[cell.translate(str.maketrans(",.", marks)) for cell in row] for row in rows]
    rows.insert(random.integers(len(rows)), [])
    writer = csv.writer(file := io.StringIO(), delimiter=separator, lineterminator=random.choice(["\n", "\r\n"]))
    writer.writerows([[f"x{at}" for at in range(len(shapes))], *rows])
    return file.getvalue()


def outcome(text):
    try:
        upload = read(text)
    except Refusal as error:
        return error.code
    return columns(upload), upload.row_numbers.tolist(), [warning.code for warning in upload.warnings]


def test_the_fast_and_slow_routes_agree(monkeypatch):
    monkeypatch.setattr(delimited, "_FIRST_BATCH_CELLS", 1_000)
    monkeypatch.setattr(bulk, "_BLOCK_BYTES", 8_000)
    texts, taken = list(map(generated, range(16))), []
    monkeypatch.setattr(delimited, "fill_rows", lambda *given: taken.append(bulk.fill_rows(*given)) or taken[-1])
    fast = list(map(outcome, texts))
    monkeypatch.setattr(delimited, "fill_rows", lambda *_: False)
    for seed, text in enumerate(texts):
        assert outcome(text) == fast[seed], seed
    assert sum(taken) > 9 and sum(not isinstance(one, str) for one in fast) > 9
