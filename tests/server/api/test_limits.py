import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from costline.limits import Limits
from costline.server.operations import jobs
from costline.server.settings import Settings
from tests.support.calls import (
    AS_JOB,
    LINE_CSV,
    estimate,
    every,
    fit,
    ok,
    refused,
    slow_comparison,
    study,
    upload,
)


@pytest.mark.parametrize(
    "sent",
    [{"content": LINE_CSV + b"\n"}, {"content": [LINE_CSV, b"\n"]}, {"files": {"file": ("a.csv", LINE_CSV)}}],
    ids=["declared", "chunked", "multipart"],
)
def test_a_body_past_the_limit_is_refused(make_client, sent):
    client = make_client(max_body_bytes=len(LINE_CSV))

    ok(client.post("/v1/datasets", content=LINE_CSV), 201)
    assert "COSTLINE_MAX_BODY_BYTES" in refused(client.post("/v1/datasets", **sent), 413, "too_large")


def test_a_fit_request_has_a_smaller_limit_than_data(make_client):
    client = make_client(max_fit_request_bytes=20)
    response = client.post("/v1/models", json=study(upload(client)))

    assert "COSTLINE_MAX_FIT_REQUEST_BYTES" in refused(response, 413, "too_large")


@pytest.mark.parametrize("levels", [32, 100_000])
def test_deep_nesting_is_refused(client, levels):
    response = client.post("/v1/datasets", content=b'{"rows":' + b"[" * levels + b"]" * levels + b"}")

    assert "COSTLINE_MAX_JSON_DEPTH" in refused(response, 422, "too_large")


def test_a_fit_past_the_time_limit_is_stopped_and_stores_nothing(make_client):
    client = make_client(max_fit_seconds=0.05)
    response = client.post("/v1/comparisons", json=slow_comparison(client))

    assert "COSTLINE_MAX_FIT_SECONDS" in refused(response, 422, "too_large")
    assert every(client, "/v1/comparisons") == every(client, "/v1/models") == []


def test_one_fit_too_many_is_busy_while_all_else_is_served(make_client, monkeypatch):
    client = make_client(max_concurrent_fits=1)
    dataset_id = upload(client)
    model_id = fit(client, dataset_id)
    started, release, create_model = threading.Event(), threading.Event(), jobs.create_model

    def held_open(*arguments):
        started.set()
        release.wait(60)
        return create_model(*arguments)

    monkeypatch.setattr(jobs, "create_model", held_open)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(fit, client, dataset_id)
        started.wait(60)
        second = client.post("/v1/models", json=study(dataset_id))
        meanwhile = estimate(client, model_id), upload(client)
        release.set()

    assert "COSTLINE_MAX_CONCURRENT_FITS" in refused(second, 503, "busy")
    assert int(second.headers["retry-after"]) > 0
    assert meanwhile[0] == pytest.approx(30.8)
    assert first.result() != fit(client, dataset_id)


def test_a_full_queue_is_busy(make_client):
    client = make_client(max_queued_jobs=1)
    request = study(upload(client))
    ok(client.post("/v1/models", json=request, headers=AS_JOB), 202)

    detail = refused(client.post("/v1/models", json=request, headers=AS_JOB), 503, "busy")
    assert "COSTLINE_MAX_QUEUED_JOBS" in detail


def test_every_setting_is_in_the_manual():
    docs = Path(__file__).parents[3] / "docs" / "reference"
    limits, deployment = ((docs / page).read_text(encoding="utf-8") for page in ("limits.md", "deployment.md"))
    manual = limits + deployment

    assert [name for name in Limits.model_fields if f"`COSTLINE_{name.upper()}`" not in limits] == []
    assert [name for name in Settings.model_fields if f"`COSTLINE_{name.upper()}`" not in manual] == []
