"""How rows reach a prediction, and how its answer or its refusal comes back."""

import io

import polars as pl
import pytest

from tests.estimation import oracles
from tests.estimation.driver import close, listed
from tests.estimation.samples import indicators, projects, with_ones
from tests.support.calls import fit, ok, refused, upload

DATA = projects()
NEW = {"mass": [40.5, 70.0, 55.25], "site": ["sea", "air", "land"]}
SLOPES = oracles.least_squares(with_ones(DATA["mass"], indicators(DATA["site"])), DATA["y"])
EXPECTED = with_ones(NEW["mass"], indicators(NEW["site"])) @ SLOPES


@pytest.fixture(scope="module")
def model_id(shared):
    return fit(shared, upload(shared, listed(DATA)), predictors=["mass", "site"])


@pytest.fixture(scope="module")
def url(model_id):
    return f"/v1/models/{model_id}/predictions"


def test_rows_columns_and_files_agree(shared, model_id, url):
    frame, parquet = pl.DataFrame({"note": ["a", "b", "c"], "site": NEW["site"], "mass": NEW["mass"]}), io.BytesIO()
    frame.write_parquet(parquet)
    close(ok(shared.post(url, json={"columns": NEW}))["columns"]["estimate"], EXPECTED)
    for request in (
        {"json": {"rows": frame.to_dicts()}},
        {"content": frame.write_csv()},
        {"content": parquet.getvalue()},
        {"files": {"file": ("new.csv", frame.write_csv().encode())}},
    ):
        answer = ok(shared.post(url, **request))
        close([row["estimate"] for row in answer["predictions"]], EXPECTED)
        assert (answer["model_id"], answer["level"]) == (model_id, 0.8)


@pytest.mark.parametrize(
    ("accept", "read"), [("text/csv", pl.read_csv), ("application/vnd.apache.parquet", pl.read_parquet)]
)
def test_a_file_is_answered_at_full_precision(shared, url, accept, read):
    options = {"level": 0.95, "percentiles": [50, 80]}
    response = shared.post(url, params=options, content=pl.DataFrame(NEW).write_csv(), headers={"Accept": accept})
    assert response.headers["content-type"].startswith(accept)
    expected = ok(shared.post(url, json={"columns": NEW, **options}))["columns"]
    expected |= {f"p{key}": cells for key, cells in expected.pop("percentiles").items()}
    expected["row"] = [2, 3, 4]
    assert read(io.BytesIO(response.content)).to_dict(as_series=False) == expected


def test_a_file_answer_names_its_warnings_in_a_header(shared, url):
    response = shared.post(url, content="mass,site\n40,sea\n1e4,air\n", headers={"Accept": "text/csv"})
    assert response.headers["X-Costline-Warnings"] == "extrapolation"


@pytest.mark.parametrize(
    ("bad", "code"),
    [({"mass": None}, "missing_value"), ({"site": "moon"}, "unknown_category"), ({"mass": 1e300}, "invalid_request")],
)
def test_a_problem_lists_the_bad_rows(shared, url, bad, code):
    good = {"mass": 50, "site": "sea"}
    response = shared.post(url, json={"rows": [good, good | bad, good, good | bad]})
    assert "rows 2 and 4" in refused(response, 422, code)
    assert response.json()["rows"] == [2, 4]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"rows": [{"mass": 5}]}, "missing_value"),
        ({"rows": []}, "invalid_request"),
        ({"columns": {"mass": [1, 2], "site": ["sea"]}}, "invalid_request"),
        ({"columns": NEW, "rows": [{}]}, "invalid_request"),
        ({"columns": NEW, "level": 80}, "invalid_request"),
        ({"columns": NEW, "percentiles": [100]}, "invalid_request"),
        ({"columns": NEW, "levle": 0.9}, "invalid_request"),
    ],
)
def test_a_malformed_request(shared, url, body, code):
    refused(shared.post(url, json=body), 422, code)
