"""Stored things can be told apart, found and read, on both databases."""

import re

import pytest

from tests.server.web.plain import Plain
from tests.server.web.test_every_page import crawl
from tests.support.calls import LINE_CSV, fit, ok, study, submit, upload
from tests.support.in_process import app_client, sqlite_in


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, tmp_path_factory):
    on_postgres = request.param == "postgres"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else sqlite_in(tmp_path_factory.mktemp("a"))
    with app_client(url) as client:
        yield client


def rows(page):
    return [[cell.text for cell in row.all("td")] for row in page.page.all("tbody")[0].all("tr")]


def test_the_whole_job_is_done_and_every_page_opens(site):
    page = Plain(site).upload(LINE_CSV.replace(b"y", b"cost"))
    page.follow("Set a unit").fill({"Unit": "$M"}).press("Apply").press("Find the best model")
    page.follow("Rename").fill({"Name": " "}).press("Rename it")
    assert list(page.faults) == ["Name"]
    assert page.fill({"Name": "Réviewed"}).press("Rename it").title == "Réviewed"
    page.follow("Approve").fill({"Name in the library": "whole"}).press("File it")
    page.open("/app/models/whole@approved").press("Use in a project")
    page.fill({"Name": "One", "Value": "3", "Trials": "100"}).press("Save")

    assert len(list(crawl(site))) > 25
    assert rows(page.open("/app/events"))[0][2] == "Saved a project estimate"
    derived, read = rows(page.open("/app/datasets?name=costs"))
    assert "Set a unit: cost · from costs" in derived[0]
    assert "Read as csv, headings in row 1" in read[0]


def test_fits_of_one_name_are_told_apart_and_found_by_their_library_name(site):
    dataset = ok(
        site.post("/v1/datasets", json={"name": "Wings", "columns": {"x": [1, 2, 3, 4], "y": [2, 5, 6, 9]}}), 201
    )
    old, new, other = (fit(site, dataset["id"], name="Same", method=method) for method in ("ols", "ridge", "mupe"))
    for model in (old, new):
        ok(site.post("/v1/library/Air-frame/versions", json={"model_id": model}), 201)
    ok(site.put("/v1/library/Air-frame/aliases/approved", json={"version": 1}))

    second, first = rows(page := Plain(site, "/app/models?name=air-FRAME"))
    assert "Air-frame@1, approved" in first[0] and "Least squares" in first[0]
    assert "Air-frame@2" in second[0] and "Ridge" in second[0] and "approved" not in second[0]
    assert first[2] == "Wings" and re.fullmatch(r"[\d-]{10} \d\d:\d\d:\d\d", first[-1])

    assert "Not approved" not in page.open(f"/app/models/{old}").text and "as version 1 of Air-frame" in page.text
    assert "call Air-frame@approved or Air-frame@1 will stop working" in page.follow("Delete").text
    assert "the approved one is version 1" in page.open(f"/app/models/{new}").text
    assert "not in the library" in page.open(f"/app/models/{other}").text
    assert "stop working" not in page.follow("Delete").text


def test_the_first_page_links_to_a_job_until_it_ends(site):
    job = submit(site, study(upload(site)))
    page = Plain(site).follow("Comparing models")
    assert page.path == job.replace("/v1/", "/app/")
    assert "Running now" not in page.press("Cancel").open("/").text


def test_rows_are_shown_unrounded_and_codes_as_written(site):
    file = b"name,wbs,part,cost\nA,1.1,007,1234567.891\nB,1.10,12345,0.000012345678\nC,1.9,012,1500000000\n"
    page = Plain(site).upload(file).follow("See every row")
    assert rows(page) == [
        ["A", "1.1", "007", "1,234,567.891"],
        ["B", "1.10", "12345", "0.000012345678"],
        ["C", "1.9", "012", "1,500,000,000"],
    ]
    assert rows(page.open(f"{page.path}?cursor=1"))[0][:3] == ["B", "1.10", "12345"]
