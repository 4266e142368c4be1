"""A client that keeps to the least pace is served, and the connection of one that does not is closed."""

import http.client
import socket
import time

import pytest

from tests.support.calls import fit, upload
from tests.support.service import PATIENCE_SECONDS, serving
from tests.support.wire import begin

PACE = 2**18


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"api_keys": "", "run_jobs": False, "max_stall_seconds": 0.3, "min_bytes_per_second": PACE}
    with serving(tmp_path_factory.mktemp("connections"), **settings) as started:
        yield started


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_SECONDS)


def all_sent_to(caller):
    return b"".join(iter(lambda: caller.recv(2**16), b""))


def test_a_steady_slow_reader_gets_the_whole_answer(server):
    path, body = f"/v1/models/{fit(server.client, upload(server.client))}/predictions", b"x\n" + b"3\n" * 40_000
    with begin(server, path, len(body)) as caller, http.client.HTTPResponse(caller) as response:
        caller.sendall(body)
        response.begin()
        began, answer = time.monotonic(), b""
        # Twice the least pace, for several times the stall. The rest is read at once.
        while len(answer) < 4 * PACE:
            answer += response.read(2**14)
            time.sleep(max(0, began + len(answer) / (2 * PACE) - time.monotonic()))
        answer += response.read()

    assert len(answer) > 6e6 and answer.count(b'"estimate":') == 40_000


@pytest.mark.parametrize("sent", [b"", b"\r\n", b"GET /health HTT", b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n"])
@pytest.mark.parametrize("after_a_request", [False, True])
def test_a_head_that_never_ends_has_its_connection_closed(server, sent, after_a_request):
    with connect(server) as caller:
        if after_a_request:
            caller.sendall(b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            with http.client.HTTPResponse(caller) as response:
                response.begin()
                assert b"ok" in response.read()
        caller.sendall(sent or b"\r\n" * after_a_request)

        assert all_sent_to(caller) == b""


def test_a_head_has_a_limit_on_its_size(server):
    with connect(server) as caller, pytest.raises(ConnectionError):
        caller.sendall(b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\n")
        for _ in range(64):
            caller.sendall(b"X-Padding: " + b"x" * 2**20 + b"\r\n")


def test_a_refusal_before_the_body_that_a_client_offered_closes_the_connection(start):
    with connect(start("serve", run_jobs=False).ready()) as caller:
        caller.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 99\r\n\r\n")
        answer = all_sent_to(caller)

    assert answer.startswith(b"HTTP/1.1 401") and b"connection: close\r\n" in answer
