"""How a table was read carries over to its models: to the labels that they match, and to their documents."""

import openpyxl
import pytest

import costline

pytestmark = pytest.mark.filterwarnings("ignore::costline.errors.CostlineWarning")


def test_a_label_is_matched_as_it_was_in_training(tmp_path):
    sites = ["North.", "South", "North", "South", "North", "South"]
    model = costline.fit({"site": sites, "y": [10, 20, 11, 21, 12, 22]}, "y", ["site"], form="linear", method="ols")
    (file := tmp_path / "items.csv").write_text("site\nNorth.\nＳｏｕｔｈ\n", encoding="utf-8")
    assert list(model.predict(file)["estimate"]) == pytest.approx([11, 21])
    assert [one["estimate"] for one in model.predict([{"site": "north."}, {"site": "South."}])] == pytest.approx(
        [11, 21]
    )


def test_rows_left_out_and_values_changed_reach_the_report_and_the_workbook(tmp_path):
    text = b"name,x,y\n,kg,$\nA,1,$12\nB,2,$ -\nC,3,$33\nD,4,TBD\nE,5,$52\nF,7,$70\nTotal,22,$167\nSource: bids\n"
    model = costline.fit(costline.read(text), "y", ["x"], form="linear", method="ols")
    model.report(report := tmp_path / "model.html")
    model.workbook(workbook := tmp_path / "model.xlsx")
    in_workbook = " ".join(
        str(cell) for sheet in openpyxl.load_workbook(workbook) for row in sheet.values for cell in row
    )
    for document in in_workbook, report.read_text(encoding="utf-8"):
        assert all(f"line {line}" in document for line in (2, 4, 6, 9, 10))
