"""Requests that are inside the limits on size, yet ask for gigabytes or minutes. Each meets the default budget."""

import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import polars as pl
import psutil
import pytest
import xlsxwriter

from tests.support.calls import estimate, fit, ok, predict, refused, study, upload
from tests.support.service import Server, eventually
from tests.support.wire import begin, charged_bytes, problem_on

MOST_BYTES = 10**9
LEVELS = 1_500


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('small') / 'costline.db'}"


@pytest.fixture(scope="module")
def servers():
    started = []
    yield started
    for server in started:
        server.kill()


@pytest.fixture
def server(servers, database, tmp_path):
    """Shared, until a test ends it."""
    if not servers or servers[-1].system.poll() is not None:
        settings = {"database_url": database, "run_jobs": False, "max_fit_seconds": 3, "max_stall_seconds": 2}
        settings["min_bytes_per_second"] = 2**20
        servers.append(Server(tmp_path / "serve.log", **settings, max_memory_wait_seconds=3, model_cache_bytes=2**24))
    return servers[-1].ready()


@contextmanager
def capped(server):
    """Kill the server as soon as it passes the cap. The cap on time is the client's."""
    ended, peak = threading.Event(), 0

    def watch():
        nonlocal peak
        with suppress(psutil.NoSuchProcess):
            while peak < MOST_BYTES and not ended.wait(0.005):
                peak = max(peak, server.system.memory_info().rss)
        if peak >= MOST_BYTES:
            server.system.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        print(f"peak: {peak / 1e6:.0f} MB")
        assert peak < MOST_BYTES, f"killed, with status {server.exit_code()}"
    ok(server.client.get("/health"))


def parquet(**columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def many_levels(rows):
    """Level n costs n, give or take."""
    levels = np.arange(rows) % LEVELS
    return {"x": [f"L{level}" for level in levels], "y": (levels + np.where(np.arange(rows) < LEVELS, 1, -1)).tolist()}


def assert_answered_or_too_large(response):
    if not response.is_success:
        assert "COSTLINE_" in refused(response, 422, "too_large")


def test_a_million_rows_with_99_percentiles_are_refused_and_without_them_answered(server):
    path = f"/v1/models/{fit(server.client, upload(server.client))}/predictions"
    file = parquet(x=np.full(1_000_000, 3.0))
    with capped(server):
        wide = server.client.post(path, content=file, params={"percentiles": list(range(1, 100))})
        plain = server.client.post(path, content=file)

    assert len(file) < 5_000
    assert "COSTLINE_MAX_ANSWER_CELLS" in refused(wide, 422, "too_large")
    assert (plain.status_code, plain.content.count(b'"estimate":30.')) == (200, 1_000_000)


def test_a_long_prediction_stops_when_its_caller_hangs_up(server):
    path = f"/v1/models/{fit(server.client, upload(server.client))}/predictions"
    file = parquet(x=np.full(1_000_000, 3.0))
    with capped(server):
        with begin(server, f"{path}?percentiles=10,50,90", len(file)) as caller:
            caller.sendall(file)
            eventually(lambda: charged_bytes(server) > 10**8)
        eventually(lambda: charged_bytes(server) == 0)

    # An answer that was worked out to its end is logged as 200, whether or not anyone is left to read it.
    assert [line["status"] for line in server.log if line.get("method") == "POST"][-1] == 499


def test_thirty_predictions_at_once_share_a_model_that_outgrows_its_cache(server, make_client, database):
    unhurried = make_client(database_url=database)
    model_id = fit(unhurried, upload(unhurried, many_levels(2 * LEVELS)), validation={"folds": 0})
    with capped(server), ThreadPoolExecutor(30) as pool:
        estimates = list(pool.map(lambda level: estimate(server.client, model_id, f"L{level}"), range(30)))

    assert estimates == pytest.approx(list(range(30)), abs=1e-6)


def test_a_sheet_with_one_far_cell(server):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("x", "y"), (1, 12), (2, 19), (3, 33)]):
            sheet.write_row(row, 0, cells)
        sheet.write("CQ1048576", 1)
    with capped(server):
        response = server.client.post("/v1/datasets", content=file.getvalue())

    assert "CQ1048576" in refused(response, 422, "too_large")


@pytest.mark.parametrize("route", ["models", "datasets", "predictions"])
def test_millions_of_mistakes_in_one_body_name_the_first(server, route):
    path, body, field = {
        "models": ("/v1/models", study("any"), "exclude"),
        "datasets": ("/v1/datasets", {}, "rows"),
        "predictions": (
            f"/v1/models/{fit(server.client, upload(server.client))}/predictions",
            {"rows": [{"x": 1}]},
            "percentiles",
        ),
    }[route]
    opening = json.dumps(body | {field: []})[:-2]
    unknown = ",".join(map('"k{}":0'.format, range(1_000_000)))
    with capped(server):
        bad_values = server.client.post(path, content=f"{opening}{'0,' * 2_999_999}0]}}")
        bad_fields = server.client.post(path, content=f"{opening}],{unknown}}}")

    assert f"`{field}[0]` should be" in refused(bad_values, 422, "invalid_request")
    assert "`k0` does not apply" in refused(bad_fields, 422, "invalid_request")


def test_rows_that_each_have_a_key_of_their_own(server):
    rows = [{f"k{row % 4_000}": row} for row in range(20_000)]
    with capped(server):
        response = server.client.post("/v1/datasets", json={"rows": rows})

    assert "20,000 rows by 4,000 columns" in refused(response, 422, "too_large")


@pytest.mark.parametrize(("method", "rows"), [("ridge", 20_000), ("ridge", 60_000), ("ols", 60_000)])
def test_a_fit_on_many_levels(server, method, rows):
    request = study(upload(server.client, many_levels(rows)), method=method)
    with capped(server):
        # Several times the server's limit and its three seconds of grace, for a loaded machine.
        response = server.client.post("/v1/models", json=request, timeout=15)

    assert_answered_or_too_large(response)


def test_twenty_stalled_uploads_are_timed_out_while_predictions_go_on(server):
    model_id, part = fit(server.client, upload(server.client)), b"1,2\n" * 12_500_000

    def stall(caller):
        # One that is refused for want of memory may find its connection closed before it has sent its part.
        with suppress(ConnectionError):
            caller.sendall(part)
        return problem_on(caller)

    with capped(server), ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        problems = pool.map(stall, [stack.enter_context(begin(server, "/v1/datasets", 10**8)) for _ in range(20)])
        eventually(lambda: charged_bytes(server) > 5 * len(part))
        meanwhile = predict(server.client, model_id)
        details = {problem["status"]: problem["detail"] for problem in problems}

    ok(meanwhile)
    assert "COSTLINE_MAX_STALL_SECONDS" in details.pop(408)
    assert all(status == 503 and "COSTLINE_MEMORY_BUDGET_BYTES" in detail for status, detail in details.items())
    eventually(lambda: charged_bytes(server) == 0)


def test_a_trickling_body_and_an_answer_that_is_never_read_are_given_up(server):
    path = f"/v1/models/{fit(server.client, upload(server.client))}/predictions"
    file = parquet(x=np.full(200_000, 3.0))
    with begin(server, path, len(file)) as idler, begin(server, path, 10**6) as trickler, ThreadPoolExecutor() as pool:
        idler.sendall(file)
        refusal = pool.submit(problem_on, trickler)
        eventually(lambda: refusal.done() or not trickler.send(b"1"))
        assert idler.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: charged_bytes(server) > 0)
        eventually(lambda: charged_bytes(server) == 0)
        received = sum(map(len, iter(lambda: idler.recv(2**20), b"")))

    assert refusal.result()["status"] == 408
    assert "COSTLINE_MIN_BYTES_PER_SECOND" in refusal.result()["detail"]
    assert received < 200_000 * 100
    eventually(lambda: charged_bytes(server) == 0)


def test_a_stalled_upload_does_not_hold_up_a_shutdown(start):
    server = start("serve", api_keys="", run_jobs=False, max_stall_seconds=3600).ready()
    with begin(server, "/v1/datasets", 10**8) as caller:
        caller.sendall(b"1,2\n" * 10**6)
        eventually(lambda: charged_bytes(server))
        server.system.terminate()
        problem = problem_on(caller)
        code = server.exit_code()

    assert (problem["status"], code) == (503, 0)
    assert "shutting down" in problem["detail"]
