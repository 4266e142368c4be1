"""One number as plain text, and the token that stands for a key."""

import pytest

from tests.support.calls import fit, ok, refused, upload
from tests.support.projects import projects
from tests.support.service import ESTIMATE_KEY, WRITE_KEY, bearer

ITEM = {"x": "50.5", "level": "R&D", "late": "TRUE", "done": "2015-03-01"}
NO_KEY = {"Authorization": ""}


@pytest.fixture(scope="module")
def line(shared):
    id = fit(shared, upload(shared))
    ok(shared.post("/v1/library/line/versions", json={"model_id": id}), 201)
    return id


@pytest.fixture(scope="module")
def path(shared):
    columns = projects(range(12)) | {"level": ["R&D", "Build", "Build"] * 4, "late": [True, False] * 6}
    columns |= {"done": [f"20{10 + row}-0{1 + row * 5 % 9}-15" for row in range(12)], "trust": [1, 2, 3, 4] * 3}
    return f"/v1/models/{fit(shared, upload(shared, columns), predictors=list(ITEM), weights='trust')}/predictions"


def test_each_field_is_that_of_a_prediction(shared, path):
    item = ITEM | {"trust": "4"}
    (expected,) = ok(shared.post(path, json={"rows": [item], "percentiles": [80, 2.5]}))["predictions"]
    expected |= {f"p{percent}": value for percent, value in expected.pop("percentiles").items()}

    for field, value in expected.items():
        response = shared.get(f"{path}/{field}", params=item)
        assert (float(response.text), response.headers["content-type"]) == (value, "text/plain; charset=utf-8")


def test_a_level_and_an_extrapolation(shared, line):
    beyond = shared.get("/v1/models/line@1/predictions/estimate?X=10")
    upper, p95 = (shared.get(f"/v1/models/{line}/predictions/{ask}").text for ask in ("upper?x=3&level=0.9", "p95?x=3"))

    assert float(beyond.text) == pytest.approx(1.1 + 9.9 * 10)
    assert beyond.headers["x-costline-warnings"] == "extrapolation"
    assert float(upper) == pytest.approx(float(p95))


@pytest.mark.parametrize(
    ("field", "change", "code"),
    [
        *(
            ("estimate", {"x": text}, "missing_value")
            for text in ("", "abc", "nan", "1e999", "5 0", "#N/A", "5%", "1_0")
        ),
        ("estimate", {"x": "1,234"}, "ambiguous_number"),
        ("estimate", {"x": []}, "missing_value"),
        ("estimate", {"x": ["1", "2"]}, "invalid_request"),
        ("estimate", {"X": "7"}, "invalid_request"),
        ("estimate", {"trusty": "2"}, "unknown_column"),
        ("estimate", {"trust": "-1"}, "invalid_request"),
        ("estimate", {"level": "R"}, "unknown_category"),
        ("estimate", {"late": "2"}, "missing_value"),
        ("estimate", {"done": "42064"}, "missing_value"),
        ("estimate", {"done": "01/03/2015"}, "ambiguous_number"),
        *((field, {}, "invalid_request") for field in ("cost", "p0", "p100", "lot_total")),
    ],
)
def test_bad_input_never_gets_a_number(shared, path, field, change, code):
    refused(shared.get(f"{path}/{field}", params=ITEM | change), 422, code)


def test_a_token_gets_one_models_numbers_and_a_key_in_the_query_gets_nothing(shared, line):
    def ask(path, token):
        return shared.get(path, params={"x": 3, "access_token": token}, headers=NO_KEY)

    token = ok(shared.get("/v1/spreadsheet-token?model=line@latest", headers=bearer(ESTIMATE_KEY)))["access_token"]
    allowed = "/v1/models/line@latest/predictions/estimate"

    assert float(ask(allowed, token).text) == pytest.approx(30.8)
    for other in (f"/v1/models/{line}/predictions/estimate", "/v1/models/line@latest", "/v1/library"):
        refused(ask(other, token), 401, "unauthorized")
    for wrong in ("", "é", token[:-1], ESTIMATE_KEY, WRITE_KEY):
        refused(ask(allowed, wrong), 401, "unauthorized")
    refused(shared.get("/v1/models", headers=bearer(token)), 401, "unauthorized")
    refused(shared.get("/v1/spreadsheet-token?model=line@draft"), 404, "not_found")
