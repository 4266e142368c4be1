"""A model's page prices a dropped list, and its workbook opens on what was typed."""

from io import BytesIO

import pytest
from openpyxl import load_workbook

from tests.reports.excel.spreadsheets import named, values_of
from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.server.web.plain import shown
from tests.support.calls import fit, ok, upload
from tests.support.in_process import sqlite_in
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(database_url=sqlite_in(tmp_path_factory.mktemp("pricing")), api_keys=KEYS) as server:
        yield server


@pytest.fixture(scope="module")
def model(server):
    steps = [{"kind": "describe", "column": "y", "unit": "$M", "base_year": 2024}]
    described = ok(server.api.post(f"/v1/datasets/{upload(server.api)}/derivations", json={"steps": steps}), 201)
    return fit(server.api, described["id"])


@pytest.fixture
def analyst(page, server):
    with analyst_at(page, f"http://127.0.0.1:{server.port}/") as analyst:
        yield analyst


def test_an_estimator_drops_a_list_and_gets_it_back_priced(analyst, model):
    analyst.fill({"Key": ESTIMATE_KEY}).press("Sign in").open(f"app/models/{model}")
    assert "No row gives 'x'" in analyst.drop("wbs,size\n1,4\n2,5\n").text

    with analyst.page.expect_download() as started:
        analyst.drop("wbs,x\n007,4\n1.10,tbd\n1.2,90\n")
    sheet = load_workbook(BytesIO(started.value.path().read_bytes())).active
    *notes, headings, good, bad, _ = sheet.values
    said = " ".join(filter(None, (row[0] for row in notes)))

    assert "No row gives" not in analyst.text
    assert headings[:5] == ("wbs", "x", "estimate", "lower", "upper")
    assert (good[:3], bad[:3]) == (("007", 4, pytest.approx(40.7)), ("1.10", "tbd", None))
    assert "'x' is missing" in bad[headings.index("problem")]
    assert [sheet.cell(sheet.max_row - back, 1).fill.fill_type for back in (2, 1, 0)] == [None, "solid", None]
    assert "y (2024 $M)" in said
    assert "In row 4, 'x' is outside the range" in said


def test_the_workbook_shows_the_pages_own_estimate_and_p80(analyst, server, model):
    equation = {"target": "y", "intercept": {"estimate": 2}, "terms": [{"column": "x", "estimate": 3}]}
    published = ok(server.api.post("/v1/models/from-equation", json=equation | {"sigma": 1.5, "n": 12}), 201)["id"]
    analyst.fill({"Key": WRITE_KEY}).press("Sign in")
    pages, books = {}, {}
    for id in model, published:
        figures = analyst.open(f"app/models/{id}").fill({"x": "4.5"}).press("Estimate").headlines
        pages[id] = [shown(next(iter(figures.values()))), shown(figures["P80"])]
        books[id] = values_of(analyst.download("Excel workbook").read_bytes())

    assert pages[published][0] == 2 + 3 * 4.5
    for id, book in books.items():
        assert [named(book, name).value for name in ("estimate", "item_p80")] == pytest.approx(pages[id], abs=0.006)
