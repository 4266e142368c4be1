"""A small body that would expand hugely is refused before the memory is taken, and long reading can be stopped."""

import tracemalloc
from io import BytesIO

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter

from costline.data.tables import read_rows
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import Stopped, watching
from costline.server.resources.account import Account
from costline.server.resources.budget import Budget
from costline.server.settings import Settings
from tests.data.tables.formats.files import edited, ods, parquet, workbook
from tests.data.tables.reading import read, refusal

PLAIN = [["qty", "cost"], [1, 12], [2, 19]]
SHEET_PART = "xl/worksheets/sheet1.xml"
ONE = '<table:table-cell office:value-type="float" office:value="1" {}/>'
TEXT = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'


def stray_cell():
    return workbook(lambda book: book["Data"].cell(1_048_576, 95, 1), Data=PLAIN)


def repeated_rows(count, cells):
    return f'<table:table-row table:number-rows-repeated="{count}">{cells}</table:table-row>'


def one_long_shared_text():
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 5_000)
    return file.getvalue()


EXPANDING = {
    "xlsx stray cell": stray_cell,
    "xlsx far row": lambda: edited(
        workbook(Data=PLAIN),
        SHEET_PART,
        lambda xml: xml.replace("</sheetData>", f'<row r="1000000">{"<c><v>1</v></c>" * 90}</row></sheetData>'),
    ),
    "xlsx padding": lambda: edited(workbook(Data=PLAIN), SHEET_PART, lambda xml: xml + " " * 60_000_000),
    "xlsx shared text": one_long_shared_text,
    "ods repeats": lambda: ods(repeated_rows(1_000_000, ONE.format('table:number-columns-repeated="90"'))),
    "ods long text": lambda: ods(repeated_rows(1_000_000, TEXT.format("x" * 5_000))),
    "ods spaces": lambda: ods(repeated_rows(1, TEXT.format('<text:s text:c="2000000000"/>'))),
    "parquet constants": lambda: parquet(dict.fromkeys("abcdefghijkl", np.ones(1_000_000, np.int8))),
    "csv wide line": lambda: b"a,b\n" + b"1,2\n" * 20_000 + b"1," * 4_000 + b"\n",
}


@pytest.mark.parametrize("kind", EXPANDING)
def test_a_small_file_that_expands_hugely_is_refused_before_much_is_claimed(kind):
    content, budget = EXPANDING[kind](), Budget(2**40)
    with Account(budget, Settings()).charged():
        assert refusal(content).code == "too_large"
        assert len(content) < 200_000 and budget.used < 50 * 2**20


def test_the_stray_cell_is_named():
    assert "CQ1048576" in refusal(stray_cell()).detail


def test_json_rows_that_each_have_a_key_of_their_own_are_refused():
    with pytest.raises(Refusal, match="20,000 rows by 4,000 columns"):
        read_rows([{f"key{at % 4_000}": 1} for at in range(20_000)], Limits())


def test_one_long_label_in_every_row_of_parquet_is_read_once():
    labels = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    assert read(parquet({"kind": labels})).table.column("kind").labels == ("x" * 100_000,)


def long_csv(label):
    numbers = np.random.default_rng(0).lognormal(size=(20_000, 5)).round(4).tolist()
    return "name,a,b,c,d,e\n" + "".join(f"{label(at)},{str(row)[1:-1]}\n" for at, row in enumerate(numbers))


@pytest.mark.parametrize("label", [lambda at: at, lambda at: f"Project {at}"], ids=["numbers", "names"])
def test_the_claim_covers_what_reading_allocates(label):
    content, budget = long_csv(label).encode(), Budget(2**40)
    tracemalloc.start()
    with Account(budget, Settings()).charged():
        read(content)
        peak, claimed = tracemalloc.get_traced_memory()[1], budget.used
    tracemalloc.stop()
    assert peak <= claimed


@pytest.mark.parametrize(
    "content", [b"a,b\n1,2\n", workbook(Data=PLAIN), parquet({"a": [1]})], ids=["csv", "xlsx", "parquet"]
)
def test_reading_stops_when_it_is_told_to(content):
    def stop(done):
        raise Stopped

    with watching(stop), pytest.raises(Stopped):
        read(content)
