"""What a workbook holds as it is saved, and that Excel would accept it."""

import re
from datetime import datetime
from io import BytesIO
from math import exp
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
import pytest
from openpyxl import load_workbook

import costline
from tests.reports.catalogue import HOSTILE, KINDS, projects
from tests.reports.excel.spreadsheets import named, problems, rows_of, values_of

# All are in Excel 2007, so none needs a prefix or array entry.
FUNCTIONS = {
    *("IF", "IFERROR", "AND", "OR", "NOT", "N", "ISNUMBER", "ISLOGICAL", "LEN", "LEFT", "TRIM", "LOWER", "EXACT"),
    *("EXP", "LN", "SQRT", "INT", "MIN", "MAX", "SUMPRODUCT", "SUMSQ", "MATCH", "COUNTIF", "ROW", "INDIRECT"),
    *("DATE", "YEAR", "TINV", "BETAINV", "NORMSDIST", "NORMSINV", "ABS", "SIGN"),
    *("SUM", "COUNT", "COUNTA", "INDEX", "ISTEXT", "MMULT"),
}


def formulas(content):
    """Parsing every part also shows that each is well formed."""
    archive = ZipFile(BytesIO(content))
    parts = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist()]
    return [formula for part in parts for formula in part.findall(".//{*}f")]


@pytest.mark.parametrize("kind", KINDS)
def test_formulas_are_within_excels_means(models, files, kind):
    content = files[kind]
    for formula in formulas(content):
        assert len(formula.text) <= 8192
        assert not formula.attrib
        assert set(re.findall(r"([\w.]+)\(", formula.text)) <= FUNCTIONS
    sheet = load_workbook(BytesIO(content), read_only=True)["Coefficients"]
    stated = {row[0]: row[1] for row in rows_of(sheet) if len(row) > 1}
    for coefficient in models[kind].coefficients:
        assert stated[coefficient.term] == pytest.approx(coefficient.estimate, rel=1e-15)


def test_the_data_sheet_holds_the_rows_as_given(models):
    book, data = values_of(models["dates and booleans"].workbook()), projects()
    assert book.sheetnames[:7] == ["Estimate", "Items", "Equation", "Coefficients", "Statistics", "Data", "Sources"]
    headings, *rows = rows_of(book["Data"])
    columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
    assert columns["y"] == pytest.approx(data["y"], rel=1e-15)
    assert list(columns["started"]) == [datetime.fromisoformat(day) for day in data["started"]]
    assert list(columns["crewed"]) == [str(crewed).lower() for crewed in data["crewed"]]
    diagnostics = models["dates and booleans"].diagnostics().to_dicts()
    assert columns["Estimate"] == pytest.approx([row["fitted"] for row in diagnostics], rel=1e-14)


def test_the_data_sheet_marks_test_rows(models):
    model = models["one predictor"]
    rows = rows_of(values_of(model.workbook())["Data"])
    assert [row[0] for row in rows if row[1] == "test"] == model.document.rows.test_rows


def test_a_long_data_sheet_is_cut_and_says_so(models, monkeypatch):
    monkeypatch.setattr("costline.reports.excel.data_sheet.MOST_CELLS", 70)
    [notice], _, *rows = rows_of(values_of(models["linear"].workbook())["Data"])
    assert notice.startswith("These are the first 10 of 48 rows")
    assert [row[0] for row in rows] == list(range(1, 11))


@pytest.mark.parametrize("sheet", ["Estimate", "Items"])
def test_categories_have_a_drop_down_that_turns_nothing_away(files, sheet):
    book = load_workbook(BytesIO(files["categories only"]))
    rules = book[sheet].data_validations.dataValidation
    sources = [rule.formula1.split("!") for rule in rules]
    assert [[cell.value for [cell] in book[name][cells]] for name, cells in sources] == [
        ["air", "land", "sea"],
        ["1", "2", "3"],
    ]
    rules += load_workbook(BytesIO(files["dates and booleans"]))[sheet].data_validations.dataValidation
    assert [(rule.type, rule.showErrorMessage) for rule in rules] == [("list", False)] * 3


def test_names_units_and_lineage(prepared):
    book = values_of(prepared.workbook())
    front, data, sources = (rows_of(book[name]) for name in ("Estimate", "Data", "Sources"))

    assert front[1:3] == [["cost = 1.1 + 9.9 × mw"], ["The equation gives cost, in 2024 $M."]]
    assert ["Item", "mw (MW)", "Estimate of cost (2024 $M)", "P80"] in [row[:4] for row in rows_of(book["Items"])]
    assert data[0][:5] == ["Row", "Project", "Use", "cost (2024 $M)", "mw (MW)"]
    assert data[3] == [3, "Cedar", "fitted", 33, 3, pytest.approx(30.8), pytest.approx(2.2)]
    assert [6, "Fir", 99, "Turnkey"] in sources
    assert any("cost < 500" in row[1] and row[2] == "Small plants only" for row in sources if len(row) == 4)
    assert [row[:2] for row in sources if row and str(row[0]).startswith("line ")] == [
        ["line 1", "a title"],
        ["line 11", "a total"],
    ]


def test_a_category_is_a_table_of_factors(models, files):
    slopes = {one.term: one.estimate for one in models["pooled"].coefficients}
    rows = rows_of(values_of(files["pooled"])["Equation"])
    top, sites = rows.index(["site", "Factor(site)", "Projects"]), projects()["site"]
    assert rows[top + 1 :] == [
        *([site, pytest.approx(exp(slopes[f"site[{site}]"])), sites.count(site)] for site in ("air", "land", "sea")),
        ["any other", 1, 0],
    ]


def test_a_curve_leads_with_the_t1_of_its_equation(models, files):
    details = models["unit curve"].document.details.model_dump()
    _, t1, later, slope, [equation], *_ = rows_of(values_of(files["unit curve"])["Estimate"])
    assert t1 == ["T1", pytest.approx(details["first_unit_cost"] * details["bias_factor"])]
    assert later == [
        f"T1 for the units after {details['last_unit']:,}",
        pytest.approx(t1[1] * details["later_factor"]),
    ]
    assert slope == ["Learning slope", pytest.approx(details["learning_slope"])]
    assert equation.startswith(f"[unit cost] = {t1[1]:.5g} × Σ(k × u^(−")


def test_a_list_too_wide_for_a_sheet_says_so(models, monkeypatch):
    monkeypatch.setattr("costline.reports.excel.item_list._SHEET_COLUMNS", 10)
    _, [notice] = rows_of(values_of(models["linear"].workbook())["Items"])
    assert notice.startswith("This model has too many terms")


def test_an_equation_with_nothing_to_suggest_starts_blank(models):
    book = values_of(models["published bare"].workbook())
    assert problems(book) == {"mass": "Enter a value"}
    assert named(book, "estimate").value == "Check the inputs"
    assert "Data" not in book.sheetnames


def test_a_comparison_adds_its_ranking(comparison):
    book = values_of(comparison.workbook())
    alone = values_of(comparison.model.workbook())
    assert book.sheetnames == [*alone.sheetnames[:3], "Ranking", *alone.sheetnames[3:]]
    assert named(book, "estimate").value == named(alone, "estimate").value
    rows = rows_of(book["Ranking"])
    assert [comparison.reason] in rows
    for entry in comparison.ranking:
        assert [entry.rank, entry.name, pytest.approx(entry.metrics.cv.pinball)] in [r[:3] for r in rows]
    assert {"random forest", "gradient boosting", "no lots"} <= {row[0] for row in rows if row}


def test_users_text_stays_text(hostile):
    content = hostile.workbook()
    assert not any(re.search("script|HYPERLINK|frac|rich|bell", formula.text) for formula in formulas(content))
    book = load_workbook(BytesIO(content))
    for sheet in "Categories", "Data", "Equation", "Sources":
        texts = {cell.value for row in book[sheet].iter_rows() for cell in row if cell.data_type == "s"}
        assert set(HOSTILE[:-1]) <= texts
    assert "bell\\u0007 \\u202eback" in texts
    assert [row[1] for row in rows_of(book["Data"])[1:3]] == [f"left out: {reason}" for reason in HOSTILE[:2]]


def test_a_rating_with_hundreds_of_unseen_levels_is_within_excels_means():
    data = {"grade": [1, 300, 600, 900, 1, 300], "y": [1, 4, 6, 9, 2, 3]}
    model = costline.fit(pl.DataFrame(data), "y", [{"column": "grade", "order": list(range(1, 901))}])
    content = model.workbook()
    noted = [row[1] for row in rows_of(values_of(content)["Categories"]) if row[-1] == "Not in the data"]

    assert noted == [str(level) for level in range(1, 901) if level not in data["grade"]]
    for formula in formulas(content):
        assert len(formula.text) <= 8192 and formula.text.count(",") < 255
