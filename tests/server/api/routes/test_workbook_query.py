"""A workbook opens on the item in its query, and can leave out the past projects."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

import costline
from tests.reports.excel.spreadsheets import named, values_of
from tests.support.calls import ok, refused, study, upload

_X = np.arange(1.0, 21)
_Y = (10 * _X + np.tile([1.0, -2, 2, -1], 5)).tolist()
_Y[4], _Y[9], _Y[12] = 51.987654, 987654.0, 0.0
COLUMNS = {"project": [f"SECRET-{at}" for at in range(20)], "x": _X.tolist(), "y": _Y}
EXCLUDE = [{"label": "SECRET-2", "reason": "SECRET reason"}]
MARKS = (b"SECRET", b"987654", b"987,654")


def marks_in(content):
    with ZipFile(BytesIO(content)) as archive:
        return {mark for part in archive.namelist() for mark in MARKS if mark in archive.read(part)}


@pytest.fixture(scope="module")
def paths(shared):
    request = study(upload(shared, COLUMNS), exclude=EXCLUDE)
    model = ok(shared.post("/v1/models", json=request), 201)["id"]
    comparison = ok(shared.post("/v1/comparisons", json=request), 201)
    return {
        "model": (f"/v1/models/{model}/workbook", model),
        "comparison": (f"/v1/comparisons/{comparison['id']}/workbook", comparison["recommendation"]["model_id"]),
    }


@pytest.mark.parametrize("kind", ["model", "comparison"])
def test_it_opens_on_the_item_with_no_trace_of_the_projects(shared, paths, kind):
    path, model = paths[kind]
    asked = {"rows": [{"x": 17.5}], "percentiles": [80]}
    (expected,) = ok(shared.post(f"/v1/models/{model}/predictions", json=asked))["predictions"]
    content = shared.get(path, params={"x": 17.5, "data": False}).content
    book = values_of(content)

    assert named(book, "estimate").value == pytest.approx(expected["estimate"])
    assert named(book, "item_p80").value == pytest.approx(expected["percentiles"]["80"])
    assert marks_in(shared.get(path).content) >= set(MARKS[:2])
    assert marks_in(content) == set()


@pytest.mark.parametrize(
    ("query", "code"), [("z=1", "unknown_column"), ("x=wide", "missing_value"), ("data=never", "invalid_request")]
)
def test_a_slip_in_the_query_is_refused(shared, paths, query, code):
    assert query.partition("=")[0] in refused(shared.get(f"{paths['model'][0]}?{query}"), 422, code)


@pytest.mark.filterwarnings("ignore::costline.CostlineWarning")
@pytest.mark.parametrize("make", [costline.fit, costline.compare])
def test_the_same_in_python(make):
    made = make(COLUMNS, "y", ["x"], exclude=EXCLUDE)
    content = made.workbook(item={"x": 17.5}, data=False)
    expected = getattr(made, "model", made).predict({"x": 17.5})["estimate"]

    assert named(values_of(content), "estimate").value == pytest.approx(expected)
    assert (b"SECRET" in marks_in(made.workbook()), marks_in(content)) == (True, set())
