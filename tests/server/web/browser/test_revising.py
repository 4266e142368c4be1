"""A quarter's revision: a breakdown goes in, is edited in a spreadsheet program, and comes back."""

import shutil

import pytest
from openpyxl import load_workbook

from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.support.calls import ok
from tests.support.typing_in_calc import edited


def breakdown():
    """100 lines in three levels. Each part has one firm price, and its names repeat in every other."""
    lines = ["WBS,Name,Low,Most likely,High"]
    for top, system in enumerate(["Air vehicle", "Ground segment", "Training", "Support"], 1):
        lines.append(f"{top},{system},,,")
        for middle, part in enumerate(["Design", "Build", "Test", "Integration"], 1):
            lines += [f"{top}.{middle},{part},,,", f"{top}.{middle}.1,Licences,,20,"]
            for last in range(2, 6):
                cost = 10 * (top + middle + last)
                lines.append(f"{top}.{middle}.{last},Package {last},{cost - 10},{cost},{cost + 40}")
    return lines


def test_a_breakdown_is_edited_in_a_spreadsheet_and_its_revision_says_what_changed(page, database, tmp_path):
    lines = breakdown()
    assert len(lines) == 1 + 100
    with serving(database_url=database) as server, analyst_at(page, str(server.api.base_url)) as analyst:
        first = analyst.press("Projects").drop("\n".join(lines), "Trainer.csv").id
        workbook = shutil.copy(analyst.download("Excel workbook"), tmp_path / "Trainer.xlsx")

        sheet = load_workbook(workbook)["Elements"]
        column = {cell.value: cell.column_letter for cell in sheet[1]}
        row = {cell.value: cell.row for cell in sheet[column["WBS"]]}
        code, name, low, cost, high = (column[one] for one in ("WBS", "Name", "Low", "Most likely", "High"))
        # A firm price rises by 25, a whole range falls by 30, and a line of 45 is added.
        cells = {f"{cost}{row['2.3.1']}": "=20+25"}
        cells |= {f"{at}{row['4.4.5']}": value for at, value in ((low, 90), (cost, 100), (high, 140))}
        cells |= {f"{code}102": "3.2.6", f"{name}102": "Simulator", f"{cost}102": 45}
        saved = edited(workbook, "Elements", cells, tmp_path / "office")

        with page.expect_response(lambda response: "/app/estimates/" in response.url):
            analyst.press("Projects").page.set_input_files("#file", saved)
        page.get_by_role("img", name="Waterfall").wait_for()

        causes = [row.split("\t")[:2] for row in page.locator(".causes").first.locator("tbody tr").all_inner_texts()]
        assert causes == [["Scope", "+45.00"], ["Inputs", "−5.000"]]
        assert "The budget is up by 40 " in analyst.settle().text and "Its revisions" in analyst.text
        rows = [row.split("\t") for row in page.locator(".tree").first.locator("tbody tr").all_inner_texts()]
        assert ["2.3.1 Licences", "20.00", "45.00", "+25.00", "Inputs"] in rows
        assert ["3.2.6 Simulator", "–", "45.00", "+45.00", "Added"] in rows
        changes = ok(server.api.get(f"/v1/estimates/{analyst.id}/changes"))
        assert (changes["from_id"], changes["after"] - changes["before"]) == (first, pytest.approx(40))
        assert sum(bool(one["causes"]) for one in changes["elements"]) == 3
        assert "has been revised" in analyst.press("The estimate before").text
