"""A dataset written as a file reads back as the same table."""

import csv
from datetime import datetime

import openpyxl
import pytest

import costline

TEXTS = ["=1+1", "@home", "-x", "<r>&</r>", 'a, "b"\u00e9', "_x000A_"]
FILE = [
    ["=name", "section", "part", "start", "new", "cost", "mass"],
    *zip(
        TEXTS,
        ["1.1", "1.10", "1.9", "2", "2.1", ""],
        ["007", "7", "12", "13", "4A", "15"],
        ["2020-03-15", "1899-12-31", "", "2021-01-02", "2024-02-29", "1999-12-31"],
        ["yes", "no", "", "yes", "no", "no"],
        ["12.50", "-3.25", "0.30000000000000004", "", "1e-300", "980.00"],
        ["1.200", "2.500", "980.000", "3.125", "4.000", "5.000"],
        strict=True,
    ),
]


@pytest.fixture
def dataset(tmp_path):
    with open(tmp_path / "given.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(FILE)
    with pytest.warns(costline.CostlineWarning, match="4A"):
        return costline.read(tmp_path / "given.csv")


@pytest.mark.filterwarnings("ignore:.*4A")
@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_it_reads_back_the_same(dataset, format, tmp_path):
    dataset.write(tmp_path / f"out.{format}")
    again = costline.read(tmp_path / f"out.{format}").table

    assert again.rows(0, 9) == dataset.table.rows(0, 9)
    assert set(again.column("section", as_category=True).labels) == {"1.1", "1.10", "1.9", "2", "2.1"}
    assert set(again.column("part", as_category=True).labels) == {"007", "7", "12", "13", "4A", "15"}


def test_a_spreadsheet_gets_text_as_text_and_amounts_as_numbers(dataset, tmp_path):
    dataset.write(tmp_path / "out.xlsx")
    dataset.write(tmp_path / "out.csv")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()

    assert [cell.value for cell in rows[1]] == ["=1+1", "1.1", "007", datetime(2020, 3, 15), True, 12.5, 1.2]
    assert {row[0].data_type for row in rows} == {"s"}
    assert lines[0].startswith("'=name,")
    assert lines[1:3] == ["'=1+1,1.1,007,2020-03-15,true,12.50,1.2", "'@home,1.10,7,1899-12-31,false,-3.25,2.5"]


def test_another_format_is_refused(dataset, tmp_path):
    with pytest.raises(costline.Refusal, match="xlsx"):
        dataset.write(tmp_path / "out.xls")
