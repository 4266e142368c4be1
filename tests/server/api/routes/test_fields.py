"""`fields` on predictions: the same numbers, refusals and warnings, with the other fields left out."""

import io
from typing import get_args

import polars as pl
import pytest

from costline.server.schemas.predictions import Prediction
from costline.specs.predictions import FieldName
from tests.support.calls import fit, ok, refused, upload

ROWS = [{"x": 2}, {"x": 4}]
EVERY_OPTION = {"percentiles": [80], "distribution": True, "explain": True}
PARQUET = "application/vnd.apache.parquet"


@pytest.fixture(scope="module")
def line(shared):
    return f"/v1/models/{fit(shared, upload(shared))}/predictions"


def estimates(*xs):
    return pytest.approx([1.1 + 9.9 * x for x in xs])


def test_every_field_of_a_prediction_can_be_named():
    assert set(get_args(FieldName)) == {field.alias or name for name, field in Prediction.model_fields.items()}


def test_rows_and_columns_have_the_estimate_alone(shared, line):
    by_rows = ok(shared.post(line, json={"rows": ROWS, "fields": ["estimate"]}))
    by_columns = ok(shared.post(line, json={"columns": {"x": [2, 4]}, "fields": ["estimate"]}))

    assert by_rows["predictions"] == [{"estimate": pytest.approx(20.9)}, {"estimate": pytest.approx(40.7)}]
    assert by_columns["columns"] == {"estimate": estimates(2, 4)}


@pytest.mark.parametrize("field", sorted(set(get_args(FieldName)) - {"class", "lot_total", "row", "problem"}))
def test_a_field_is_what_it_is_in_the_whole_answer(shared, line, field):
    whole = ok(shared.post(line, json={"rows": ROWS, **EVERY_OPTION}))["predictions"]
    part = ok(shared.post(line, json={"rows": ROWS, **EVERY_OPTION, "fields": [field]}))["predictions"]

    assert [row[field] for row in part] == [row[field] for row in whole]


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"fields": ["upper", "estimate", "upper"]}, ["upper", "estimate"]),
        ({"fields": ["estimate"], "percentiles": [80]}, ["estimate", "percentiles"]),
        ({"fields": ["percentiles"], "percentiles": [80]}, ["percentiles"]),
        ({"fields": ["median"], "explain": True}, ["median", "typical_estimate", "combine", "contributions"]),
        ({"fields": ["contributions"], "explain": True}, ["contributions"]),
        ({"fields": ["scale"], "distribution": True}, ["scale"]),
    ],
)
def test_an_option_adds_its_fields_unless_some_are_chosen(shared, line, options, sent):
    assert list(ok(shared.post(line, json={"rows": ROWS, **options}))["predictions"][0]) == sent


def test_a_total_is_whole(shared, line):
    whole, part = (
        ok(shared.post(line, json={"rows": ROWS, "total": True, "fields": fields})) for fields in (None, ["median"])
    )

    assert part["total"] == whole["total"]


@pytest.mark.parametrize("query", ["fields=upper,estimate", "fields=upper&fields=estimate&fields=row"])
def test_a_file_s_answer_keeps_its_rows_in_every_format(shared, line, query):
    def answer(accept):
        return shared.post(f"{line}?{query}", content=b"item,x\na,2\n,\nb,4\n", headers={"accept": accept})

    rows = ok(answer("application/json"))["predictions"]

    assert [list(row) for row in rows] == [["upper", "estimate", "row"]] * 2
    assert [row["estimate"] for row in rows] == estimates(2, 4)
    assert [row["row"] for row in rows] == [2, 4]
    for table in (pl.read_csv(answer("text/csv").content), pl.read_parquet(io.BytesIO(answer(PARQUET).content))):
        assert table.to_dicts() == [rows[0], dict.fromkeys(rows[0]), rows[1]]


@pytest.mark.parametrize("field", ["upper", "row"])
def test_a_long_answer_needs_no_estimate(shared, line, field):
    answer = ok(shared.post(line, params={"fields": field}, content=b"x\n" + b"2\n4\n" * 26_000))

    assert [row["row"] for row in answer["predictions"]] == list(range(2, 52_002))
    assert set(answer["predictions"][-1]) == {field, "row"}


@pytest.mark.parametrize("x", [-5, 0.1, 50])
def test_no_warning_is_lost(shared, line, x):
    whole = ok(shared.post(line, json={"rows": [{"x": x}]}))
    request = {"rows": [{"x": x}], "fields": ["median"]}

    assert ok(shared.post(line, json=request))["warnings"] == whole["warnings"] != []
    assert (
        "extrapolation"
        in shared.post(line, json=request, headers={"accept": "text/csv"}).headers["x-costline-warnings"]
    )


@pytest.mark.parametrize(("x", "code"), [(None, "missing_value"), (1e308, "invalid_request")])
def test_no_refusal_is_lost(shared, line, x, code):
    assert "row 1" in refused(shared.post(line, json={"rows": [{"x": x}], "fields": ["extrapolation"]}), 422, code)


@pytest.mark.parametrize(
    ("fields", "way_out"),
    [
        (["estimat"], "'estimate'"),
        (["p80"], "'percentiles'"),
        ([], "at least 1"),
        ("estimate", "a list"),
        (["percentiles"], "the option `percentiles`"),
        (["df"], "the option `distribution`"),
        (["contributions"], "the option `explain`"),
        (["class"], "a logistic model"),
        (["lot_total"], "a learning curve"),
        (["row"], "a file"),
    ],
)
def test_a_field_that_is_not_on_offer_is_refused(shared, line, fields, way_out):
    assert way_out in refused(shared.post(line, json={"rows": ROWS, "fields": fields}), 422, "invalid_request")


def test_a_class_alone(shared):
    columns = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [0, 0, 0, 1, 0, 1, 1, 1]}
    model_id = fit(shared, upload(shared, columns), method="logistic", validation={"folds": 0})
    answer = shared.post(f"/v1/models/{model_id}/predictions", json={"columns": {"x": [1, 8]}, "fields": ["class"]})

    assert ok(answer)["columns"] == {"class": [0, 1]}


def test_a_lot_s_total_alone(shared):
    lots = {"first": [1, 3, 6, 11, 21], "last": [2, 5, 10, 20, 40], "y": [90, 66, 51, 42, 33]}
    request = {"dataset_id": upload(shared, lots), "target": "y", "predictors": [], "form": "unit_curve"}
    model = ok(shared.post("/v1/models", json=request | {"lots": {"first_unit": "first", "last_unit": "last"}}), 201)
    path, rows = f"/v1/models/{model['id']}/predictions", [{"first": 11, "last": 14}]
    (whole,) = ok(shared.post(path, json={"rows": rows}))["predictions"]

    assert ok(shared.post(path, json={"rows": rows, "fields": ["lot_total"]}))["predictions"] == [
        {"lot_total": pytest.approx(4 * whole["estimate"])}
    ]


def test_the_limit_on_an_answer_counts_only_the_fields_sent(make_client):
    client = make_client(max_answer_cells=10)
    path = f"/v1/models/{fit(client, upload(client))}/predictions"

    refused(client.post(path, json={"rows": ROWS}), 422, "too_large")
    ok(client.post(path, json={"rows": ROWS, "fields": ["estimate"]}))
