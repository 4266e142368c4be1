"""A report or a workbook that is made in Python does not speak of the service."""

import json
import re

import polars as pl
import pytest

import costline
from tests.reports.excel.spreadsheets import rows_of, values_of
from tests.reports.html.documents import report
from tests.support.projects import projects

OF_THE_SERVICE = re.compile(r"upload|request|/v1|\bid\b|_id\b|\bAPI\b|\bHTTP|\bPOST\b|library|published", re.I)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    frame, file = pl.DataFrame(projects(range(12))), tmp_path_factory.mktemp("saved") / "plants.costline"
    model = costline.fit(frame, "y", ["x"], exclude=[{"row": 2}], validation={"test_rows": [3]})
    similar = costline.fit(pl.DataFrame(projects(range(20, 32))), "y", ["x"])
    updated = model.update([{"kind": "model", "model": similar, "weight": 0.5}])
    updated.save(file)
    elements = [
        {"name": "Hull", "model": updated, "rows": [{"x": 50}] * 20},
        {"name": "Tender", "model": costline.load(file), "inputs": {"x": 20}},
    ]
    index = {"dataset": pl.DataFrame({"year": [2025], "level": [1]}), "year": "year", "raw": "level"}
    return {
        "fit": model,
        "prepared": costline.fit(costline.read(frame).prepare([{"kind": "filter", "where": "x > 0"}]), "y", ["x"]),
        "update": updated,
        "refit": model.refit(projects(range(15))),
        "comparison": costline.compare(frame, "y", ["x"]),
        "loaded": costline.load(file),
        "estimate": costline.estimate({"elements": elements}, base_year=2025, index=index, trials=100),
    }


@pytest.mark.parametrize("kind", ["fit", "prepared", "update", "refit", "comparison", "loaded", "estimate"])
def test_no_word_is_the_services(made, kind):
    texts = [text for tag, own in report(made[kind]).texts.items() if tag != "style" for text in own]
    texts += [str(cell) for sheet in values_of(made[kind].workbook()) for row in rows_of(sheet) for cell in row]
    assert [text for text in texts if OF_THE_SERVICE.search(text)] == []


def test_a_loaded_model_counts_the_projects_that_it_no_longer_has(made):
    assert report(made["loaded"]).row("Dataset") == ["10 past projects, which were not saved with the model"]


def test_a_loaded_model_prints_no_call_since_its_exclusions_and_priors_are_gone(made):
    assert report(made["loaded"]).tags["pre"] == 0
    assert "reproduce" not in str(rows_of(values_of(made["loaded"].workbook())["Sources"]))


def test_the_printed_call_reproduces_the_model(made):
    options = json.loads(report(made["fit"]).texts["pre"][0])
    assert costline.fit(projects(range(12)), **options).coefficients == made["fit"].coefficients
