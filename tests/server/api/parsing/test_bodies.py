"""The ways in which data may be sent, and predictions received."""

import csv
import gzip
import io
import json

import polars as pl
import pytest

from tests.support.calls import LINE, LINE_CSV, every, fit, ok, refused, study, upload

CURL = {"Content-Type": "application/x-www-form-urlencoded"}
ROWS = [{"x": x, "y": y} for x, y in zip(*LINE.values(), strict=True)]
UPLOADS = {
    "no content type": {"content": LINE_CSV},
    "curl --data-binary": {"content": LINE_CSV, "headers": CURL},
    "chunked": {"content": [LINE_CSV[:7], LINE_CSV[7:]]},
    "multipart": {"files": {"file": ("line.csv", LINE_CSV)}},
    "rows": {"json": {"rows": ROWS}},
    "columns": {"json": {"columns": LINE}},
    "curl -d": {"content": json.dumps({"columns": LINE}), "headers": CURL},
}


@pytest.fixture
def predictions(client):
    return f"/v1/models/{fit(client, upload(client))}/predictions"


@pytest.mark.parametrize("way", UPLOADS)
def test_every_way_to_upload_gives_the_same_rows(client, way):
    dataset = ok(client.post("/v1/datasets?name=Line", **UPLOADS[way]), 201)

    assert dataset["name"] == "Line"
    assert every(client, f"/v1/datasets/{dataset['id']}/rows") == ROWS


def test_a_form_gives_its_file_name_and_may_hold_options(client):
    file = {"file": ("Größe.csv", b"x;y\n1,500;2\n2,500;3\n")}
    dataset = ok(client.post("/v1/datasets", files=file, data={"decimal": "comma"}), 201)

    assert (dataset["name"], dataset["columns"][0]["max"]) == ("Größe.csv", 2.5)


@pytest.mark.parametrize(
    "sent",
    [
        {"files": {"upload": ("line.csv", LINE_CSV)}},
        {"files": [("file", ("a.csv", LINE_CSV)), ("file", ("b.csv", LINE_CSV))]},
        {"content": LINE_CSV, "headers": {"Content-Type": "multipart/form-data"}},
        {"content": LINE_CSV, "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ],
)
def test_a_form_without_its_one_file_says_how_to_send_one(client, sent):
    assert "curl -F file=@" in refused(client.post("/v1/datasets", **sent), 422, "invalid_request")


def test_a_fit_sent_by_plain_curl_is_read_as_json(client):
    model = ok(client.post("/v1/models", content=json.dumps(study(upload(client))), headers=CURL), 201)

    assert [term["estimate"] for term in model["coefficients"]] == pytest.approx([1.1, 9.9])


def test_a_file_is_predicted_with_options_from_the_query(client, predictions):
    answer = ok(client.post(f"{predictions}?level=0.9&percentiles=50,80&percentiles=95", content=b"x\n3\n4\n"))
    same = {"rows": [{"x": 3}, {"x": 4}], "level": 0.9, "percentiles": [50, 80, 95]}

    assert [row["estimate"] for row in answer["predictions"]] == pytest.approx([30.8, 40.7])
    assert [row.pop("row") for row in answer["predictions"]] == [2, 3]
    assert answer == ok(client.post(predictions, json=same))


def test_a_large_request_is_answered_like_a_small_one(client, predictions):
    answer = ok(client.post(predictions, json={"columns": {"x": list(range(5000))}}))

    assert answer["columns"]["estimate"] == pytest.approx([1.1 + 9.9 * x for x in range(5000)])


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "application/json"),
        ("text/html", "application/json"),
        ("application/json, text/csv", "application/json"),
        ("text/csv;q=0, */*", "application/json"),
        ("*/*, Text/CSV", "text/csv"),
        ("application/json;q=0.5, text/csv", "text/csv"),
        ("application/vnd.apache.parquet", "application/vnd.apache.parquet"),
    ],
)
def test_accept_chooses_the_format(client, predictions, accept, media_type):
    response = client.post(predictions, json={"rows": [{"x": 3}]}, headers={"Accept": accept})
    first_row = {
        "application/json": lambda: response.json()["predictions"][0],
        "text/csv": lambda: next(csv.DictReader(io.StringIO(response.text))),
        "application/vnd.apache.parquet": lambda: pl.read_parquet(response.content).row(0, named=True),
    }

    assert response.headers["content-type"].partition(";")[0] == media_type
    assert float(first_row[media_type]()["estimate"]) == pytest.approx(30.8)


def test_bad_rows_are_listed(client, predictions):
    response = client.post(predictions, json={"rows": [{"x": 1}, {"x": None}, {"x": 2}, {"x": None}]})

    refused(response, 422, "missing_value")
    assert response.json()["rows"] == [2, 4]


@pytest.mark.parametrize(
    ("option", "said"),
    [({"levle": 0.9}, "Did you mean 'level'?"), ({"percentiles": [50, 100]}, "`percentiles[1]` should be less")],
)
def test_a_bad_option_of_a_prediction_is_named(client, predictions, option, said):
    assert said in refused(client.post(predictions, json={"rows": [{"x": 3}], **option}), 422, "invalid_request")


def test_an_option_that_would_be_ignored_is_refused(client, predictions):
    with_json = client.post(f"{predictions}?level=0.9", json={"rows": [{"x": 3}]})
    for_a_file = client.post("/v1/datasets?sheet=2", json={"columns": LINE})

    assert "'level'" in refused(with_json, 422, "invalid_request")
    assert "'sheet'" in refused(for_a_file, 422, "invalid_request")


@pytest.mark.parametrize("kind", ["model", "comparison"])
def test_downloads_are_named_by_id_and_a_report_may_load_nothing(client, kind):
    id = ok(client.post(f"/v1/{kind}s", json=study(upload(client), name='a"\r\nSet-Cookie: b')), 201)["id"]
    report, workbook = (client.get(f"/v1/{kind}s/{id}/{what}") for what in ("report", "workbook"))

    assert report.headers["content-type"] == "text/html; charset=utf-8"
    assert report.headers["content-security-policy"].startswith("default-src 'none'")
    assert workbook.headers["content-disposition"] == f'attachment; filename="costline-{kind}-{id}.xlsx"'
    assert workbook.content.startswith(b"PK")


@pytest.mark.parametrize("in_a_form", [False, True])
def test_a_declared_charset_is_used(client, in_a_form):
    content, content_type = "объект,x\nмост,1\nдом,2\n".encode("cp1251"), "text/csv; charset=windows-1251"
    bare = {"content": content, "headers": {"Content-Type": content_type}}
    request = {"files": {"file": ("costs.csv", content, content_type)}} if in_a_form else bare
    column = ok(client.post("/v1/datasets", **request), 201)["columns"][0]
    assert (column["name"], column["labels"]) == ("объект", ["дом", "мост"])


@pytest.mark.parametrize("content_type", ["application/json", "text/csv"])
def test_a_gzipped_body_gets_its_cause(client, content_type):
    response = client.post("/v1/datasets", content=gzip.compress(b"{}"), headers={"Content-Type": content_type})
    assert "gzip" in refused(response, 422, "unreadable_file")
