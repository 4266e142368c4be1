"""Every kind of request and job runs under the memory budget and a time limit."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from costline.server.jobs import running
from costline.server.resources.budget import Reservation
from costline.server.storage import charged_store
from tests.support.calls import AS_JOB, LINE, LINE_CSV, estimate, every, fit, ok, refused, study, upload
from tests.support.service import eventually

MB = 2**20
SETTING = "COSTLINE_MEMORY_BUDGET_BYTES"


def line(rows):
    return {"x": list(range(rows)), "y": [2 * x + x % 3 for x in range(rows)]}


def take_the_whole_budget(client):
    """Return what gives it back."""
    budget, reservation = client.app.state.service.workspace.budget, Reservation()
    budget.ask(reservation, budget.total)
    assert reservation.has == budget.total
    return lambda: budget.lower(reservation, 0)


def test_each_kind_of_work_is_refused_when_it_can_never_fit(make_client):
    roomy, tight = make_client(), make_client(memory_budget_bytes=2 * MB)
    dataset_id = upload(roomy, line(20_000))
    model = f"/v1/models/{fit(roomy, dataset_id)}"
    long_id = upload(roomy, {"x": [1, 2] * 150_000})
    responses = {
        "reading this json": tight.post("/v1/datasets", json={"columns": {"x": [1] * 100_000}}),
        "predicting 3,000 rows": tight.post(f"{model}/predictions", content=b"x\n" + b"1\n" * 3_000),
        "this page of rows": tight.get(f"/v1/datasets/{dataset_id}/rows?limit=20000"),
        "this dataset": tight.get(f"/v1/datasets/{long_id}/rows?limit=1"),
        "this report": tight.get(f"{model}/report"),
        "this workbook": tight.get(f"{model}/workbook"),
    }

    for what, response in responses.items():
        detail = refused(response, 422, "too_large")
        assert (detail.lower().startswith(what), SETTING in detail) == (True, True), detail
    assert SETTING in refused(tight.post("/v1/datasets", content=b"1\n" * 2 * MB), 413, "too_large")
    assert tight.app.state.service.workspace.budget.used == 0


def test_a_model_that_can_never_be_loaded_is_refused(make_client):
    roomy, tight = make_client(), make_client(memory_budget_bytes=MB // 2)
    columns = {"x": [f"L{row % 150}" for row in range(300)], "y": list(range(300))}
    model_id = fit(roomy, upload(roomy, columns), validation={"folds": 0})
    response = tight.post(f"/v1/models/{model_id}/predictions", json={"rows": [{"x": "L1"}]})

    assert "this model" in refused(response, 422, "too_large").lower()


def test_with_the_budget_taken_small_work_goes_on_and_large_work_is_busy(make_client):
    client = make_client(max_memory_wait_seconds=0.1)
    model_id = fit(client, upload(client))
    take_the_whole_budget(client)
    report = client.get(f"/v1/models/{model_id}/report")

    assert SETTING in refused(report, 503, "busy")
    assert "retry-after" in report.headers
    assert estimate(client, model_id) == pytest.approx(30.8)
    assert len(every(client, "/v1/models")) == 1


def test_a_request_that_waits_is_answered_once_there_is_room(make_client):
    client = make_client(max_memory_wait_seconds=600)
    give_back = take_the_whole_budget(client)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.post, "/v1/datasets", content=json.dumps({"columns": LINE}) + " " * 5 * MB)
        eventually(lambda: client.app.state.service.workspace.budget.waiting)
        give_back()

    assert ok(waiting.result(), 201)["row_count"] == 5


def test_a_job_outwaits_a_full_budget_and_fails_only_if_it_can_never_fit(make_client, monkeypatch):
    client, tight = make_client(max_memory_wait_seconds=0.01), make_client(memory_budget_bytes=MB)
    request = study(upload(client, line(300_000)), validation={"folds": 0})
    patient, hopeless = (ok(client.post("/v1/models", json=request, headers=AS_JOB), 202)["id"] for _ in range(2))
    give_back = take_the_whole_budget(client)
    retries = []

    class Retried(threading.Event):
        def wait(self, timeout=None):
            retries.append(give_back())

    running.run(client.app.state.service.workspace, patient, Retried())
    running.run(tight.app.state.service.workspace, hopeless, threading.Event())

    assert (len(retries), ok(client.get(f"/v1/jobs/{patient}"))["status"]) == (1, "succeeded")
    assert SETTING in ok(client.get(f"/v1/jobs/{hopeless}"))["error"]["detail"]


def test_uploads_predictions_and_reports_have_a_time_limit(make_client):
    client, hurried = make_client(), make_client(max_file_seconds=1e-9)
    model_id = fit(client, upload(client))
    model = f"/v1/models/{model_id}"

    for response in (
        hurried.post("/v1/datasets", content=LINE_CSV),
        hurried.post(f"{model}/predictions", content=LINE_CSV),
        *(hurried.get(f"{model}/{what}") for what in ("report", "workbook", "diagnostics")),
    ):
        assert "COSTLINE_MAX_FILE_SECONDS" in refused(response, 422, "too_large")
    assert len(every(client, "/v1/datasets")) == 1
    assert estimate(hurried, model_id) == pytest.approx(30.8)


def test_a_short_body_that_asks_for_much_leaves_the_event_loop(make_client):
    client = make_client(max_file_seconds=1e-9)
    unhurried = make_client()
    path = f"/v1/models/{fit(unhurried, upload(unhurried))}/predictions"
    response = client.post(path, json={"columns": {"x": [1] * 2_000}, "percentiles": list(range(1, 100))})

    assert "COSTLINE_MAX_FILE_SECONDS" in refused(response, 422, "too_large")


@pytest.mark.parametrize("sent_as", ["json", "csv"])
def test_a_long_answer_is_the_same_as_one_written_whole(client, monkeypatch, sent_as):
    path = f"/v1/models/{fit(client, upload(client))}/predictions"
    body = json.dumps({"rows": [{"x": x} for x in range(12_000)], "percentiles": [5, 80], "distribution": True})
    if sent_as == "csv":
        body = "\n".join(map(str, ["x", *range(12_000)]))
    in_pieces = client.post(path, content=body)
    monkeypatch.setattr("costline.server.operations.predictions.requests.CELLS_IN_A_PIECE", 10**9)

    assert len(ok(in_pieces)["predictions"]) == 12_000
    assert in_pieces.content == client.post(path, content=body).content


def test_a_page_of_long_documents_holds_fewer_and_loses_none(any_client, monkeypatch):
    ids = [upload(any_client) for _ in range(5)]
    length = len(any_client.get(f"/v1/datasets/{ids[0]}").content)
    monkeypatch.setattr(charged_store, "MOST_BYTES_IN_A_PAGE", 2 * length)

    assert len(ok(any_client.get("/v1/datasets"))["items"]) == 2
    assert [dataset["id"] for dataset in every(any_client, "/v1/datasets")] == ids[::-1]


def test_a_page_of_rows_holds_fewer_when_each_repeats_a_long_name(client, monkeypatch):
    monkeypatch.setattr("costline.server.resources.needs._MOST_BYTES_IN_A_PAGE", 5_000)
    rows = f"/v1/datasets/{upload(client, {'n' * 200: list(range(50))})}/rows"

    assert len(client.get(rows).content) < 5_000
    assert [row["n" * 200] for row in every(client, rows)] == list(range(50))
