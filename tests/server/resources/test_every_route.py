"""Every route has a role, a time limit and a charge for memory, though its author may have asked for none.

The routes are found in the app. Each is then called with careless work in place of its own.
"""

import itertools
import re

import pytest
from fastapi import Response
from fastapi.routing import APIRoute, iter_route_contexts
from starlette.routing import Mount, Route

from costline import progress
from costline.server.api.middleware import shortcut
from costline.server.api.permissions import permission_of
from costline.server.operations import jobs
from costline.server.resources import memory
from costline.server.resources.account import Account
from tests.support.calls import fit, ok, upload
from tests.support.in_process import app_client, sqlite_in

BUDGET = 2**20
HOUR = 3_600


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with app_client(sqlite_in(tmp_path_factory.mktemp("routes")), memory_budget_bytes=BUDGET) as client:
        yield client


@pytest.fixture
def hours_pass(monkeypatch):
    """Whenever the work looks at its clock."""
    hours = itertools.count()
    monkeypatch.setattr(Account, "working_time", lambda account: HOUR * next(hours))


def requests_to(app):
    for route in iter_route_contexts(app.routes):
        path = re.sub(r"{[^}]+}", "x", route.path) + ("" if route.methods else "/x")
        yield from ((method, path) for method in route.methods or ["GET"] if method != "HEAD")


def routes_that_allow(client, monkeypatch, work, setting):
    """Those that do not refuse `work` for that setting."""

    async def handle(route, scope, receive, send):
        await work()(scope, receive, send)

    async def predict(*arguments):
        return work()

    for kind in (APIRoute, Route, Mount):
        monkeypatch.setattr(kind, "handle", handle)
    monkeypatch.setattr(shortcut, "predict", predict)
    answers = {request: client.request(*request) for request in requests_to(client.app)}
    assert len(answers) > 80
    return [request for request, answer in answers.items() if answer.status_code != 422 or setting not in answer.text]


def test_every_route_has_a_role(site):
    assert [route.path for route in iter_route_contexts(site.app.routes) if permission_of(route) is None] == []


def test_every_route_has_a_time_limit(site, monkeypatch, hours_pass):
    def work():
        progress.checkpoint()
        return Response()

    assert routes_that_allow(site, monkeypatch, work, "COSTLINE_MAX_FILE_SECONDS") == []


def test_every_route_is_charged_for_what_it_loads(site, monkeypatch):
    def work():
        memory.hold(BUDGET + 1, "this", "")
        return Response()

    assert routes_that_allow(site, monkeypatch, work, "COSTLINE_MEMORY_BUDGET_BYTES") == []


def test_every_route_is_charged_for_its_answer(site, monkeypatch):
    allowing = routes_that_allow(site, monkeypatch, lambda: Response(bytes(BUDGET + 1)), "COSTLINE_MEMORY_BUDGET_BYTES")

    assert allowing == []


@pytest.mark.parametrize("path", ["/app/upload", "/app/library", "/v1/models"])
def test_making_a_page_or_reading_the_store_is_a_checkpoint(site, hours_pass, path):
    assert "COSTLINE_MAX_FILE_SECONDS" in site.get(path).text


@pytest.mark.parametrize("setting", ["max_page_characters", "memory_budget_bytes"])
def test_a_page_that_asks_for_nothing_is_limited_and_charged(make_client, setting):
    client = make_client(**{setting: 300_000})
    page = client.get("/app/upload", params={"sheets": [f"{at}{'<' * 100}" for at in range(190)]})

    assert page.status_code == 422 and f"COSTLINE_{setting.upper()}" in page.text
    assert client.app.state.service.workspace.budget.used == 0


def test_a_form_is_charged_before_it_is_read(site):
    page = site.post("/app/examples", content="&".join(f"{at}.a.b.c.d=" for at in range(2_000)))

    assert page.status_code == 422 and "Reading this form" in page.text


def test_a_fit_may_outlast_the_limit_on_other_work(make_client, monkeypatch):
    client, now = make_client(max_fit_seconds=2 * HOUR), [0]
    dataset_id, create_model = upload(client), jobs.create_model

    def for_an_hour(*arguments):
        now[0] += HOUR
        return create_model(*arguments)

    monkeypatch.setattr(Account, "working_time", lambda account: now[0])
    monkeypatch.setattr(jobs, "create_model", for_an_hour)

    ok(client.get(f"/v1/models/{fit(client, dataset_id)}"))
    assert now == [HOUR]
