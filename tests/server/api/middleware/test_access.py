import re

import pytest
from fastapi import APIRouter
from fastapi.routing import iter_route_contexts
from pydantic import ValidationError
from typer.testing import CliRunner

from costline.server import cli
from costline.server.api.permissions import permission_of
from costline.server.app import _routes
from costline.server.settings import Settings
from tests.support.calls import LINE_CSV, every, fit, ok, predict, refused, upload
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY, bearer

PUBLIC = {("get", "/health"), ("get", "/ready")}
FOR_ESTIMATORS = {
    ("get", "/metrics"),
    ("get", "/v1/models"),
    ("get", "/v1/models/{model_id}"),
    ("post", "/v1/models/{model_id}/predictions"),
    ("get", "/v1/models/{model_id}/predictions/{field}"),
    ("get", "/v1/spreadsheet-token"),
    ("post", "/v1/estimates/previews"),
    ("get", "/v1/library"),
    ("get", "/v1/library/{name}"),
}


@pytest.fixture
def keyed(make_client):
    return make_client(api_keys=KEYS)


def operations_refused(client, headers, status):
    """Try every operation in the OpenAPI document. Return those that got `status`, and all of them."""
    paths = ok(client.get("/openapi.json"))["paths"]
    operations = {(method, path) for path in paths for method in paths[path]}
    return {
        (method, path)
        for method, path in operations
        if client.request(method, re.sub(r"\{\w+\}", "any", path), headers=headers).status_code == status
    }, operations


@pytest.mark.parametrize(
    "headers",
    [
        {},
        bearer(""),
        bearer(WRITE_KEY[:-1]),
        bearer(WRITE_KEY + "x"),
        {"Authorization": f"Basic {WRITE_KEY}"},
    ],
)
def test_without_a_known_key_only_health_and_docs_answer(keyed, headers):
    denied, operations = operations_refused(keyed, headers, 401)
    response = keyed.get("/v1/models", headers=headers)

    assert denied == operations - PUBLIC
    assert "Authorization: Bearer" in refused(response, 401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"
    assert keyed.get("/docs").status_code == 200


def test_every_route_states_who_may_call_it(client):
    stated = {(route.path, route.name): permission_of(route) for route in iter_route_contexts(client.app.routes)}

    assert {"/", "/openapi.json", "/static-offline-docs", "/v1/models"} <= {path for path, _ in stated}
    assert [route for route, permission in stated.items() if permission is None] == []


@pytest.mark.parametrize("keys", [{}, KEYS])
def test_a_route_that_states_no_role_is_closed(make_client, monkeypatch, keys):
    router = APIRouter()
    router.get("/forgotten")(lambda: "open")
    monkeypatch.setattr("costline.server.app.pages", router)
    monkeypatch.setattr("costline.server.app._routes", _routes.__wrapped__)
    response = make_client(api_keys=keys).get("/forgotten", headers=bearer(WRITE_KEY))

    assert "closed" in refused(response, 403, "forbidden")


@pytest.mark.parametrize(("method", "path", "status"), [("GET", "/v1/nothing", 404), ("PUT", "/v1/models", 405)])
def test_only_a_write_key_is_told_that_a_path_or_method_does_not_exist(keyed, method, path, status):
    callers = ({}, bearer(ESTIMATE_KEY), bearer(WRITE_KEY))

    assert [keyed.request(method, path, headers=headers).status_code for headers in callers] == [401, 403, status]


def test_the_openapi_document_asks_for_a_key_wherever_one_is_needed(keyed):
    paths = ok(keyed.get("/openapi.json"))["paths"]

    assert {
        (method, path) for path in paths for method in paths[path] if "security" not in paths[path][method]
    } == PUBLIC


def test_an_estimate_key_reaches_models_and_predictions_only(keyed):
    denied, operations = operations_refused(keyed, bearer(ESTIMATE_KEY), 403)

    assert denied == operations - PUBLIC - FOR_ESTIMATORS


def test_an_estimate_key_sees_no_cell_of_a_row(keyed):
    # The outlier draws warnings. Ranges are part of a model, so the marked cells are not the extremes of x.
    columns = {"x": [1, 20.1357, 30.2468, 40.3579, 50.4681, 60], "note": ["Project Nightjar"] * 6}
    columns["y"] = [11.9753, 22.8642, 33.7531, 944.6429, 55.5318, 66.4207]
    keyed.headers.update(bearer(WRITE_KEY))
    model_id = fit(keyed, upload(keyed, columns))
    keyed.headers.update(bearer(ESTIMATE_KEY))
    answers = [
        every(keyed, "/v1/models"),
        ok(predict(keyed, model_id, 900)),
        predict(keyed, model_id, "?").text,
    ]

    for cell in [*columns["x"][1:-1], *columns["y"], "Nightjar"]:
        assert not re.search(rf"{re.escape(str(cell))}(?!\d)", str(answers))


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_with_no_keys_a_local_caller_and_the_docs_page_are_served(client, host):
    ok(client.get("/v1/models", headers={"Host": host}))
    ok(client.get("/v1/models", headers={"Host": host, "Origin": f"http://{host}"}))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "127.0.0.1.example.test:8000"},
        {"Host": "example.test@localhost"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Forwarded": "for=192.0.2.7"},
        {"Via": "1.1 proxy"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Real-IP": "192.0.2.7"},
    ],
)
def test_with_no_keys_a_foreign_host_or_origin_or_a_proxy_is_refused(client, headers):
    response = client.post("/v1/datasets", content=LINE_CSV, headers=headers)

    assert "COSTLINE_API_KEYS" in refused(response, 403, "forbidden")
    assert every(client, "/v1/datasets") == []


def test_with_keys_any_host_name_is_served(keyed):
    ok(keyed.get("/v1/models", headers={"Host": "costline.example.test", **bearer(WRITE_KEY)}))


def test_by_default_no_web_page_of_another_origin_may_read_an_answer(keyed):
    page = {"Origin": "https://example.test"}
    answer = keyed.get("/v1/models", headers=page | bearer(WRITE_KEY))
    preflight = keyed.options("/v1/models", headers=page | {"Access-Control-Request-Method": "GET"})

    assert (answer.status_code, preflight.status_code) == (200, 401)
    assert "access-control-allow-origin" not in {*answer.headers, *preflight.headers}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("write:tiny-secret", "too short"),
        ("a-secret-with-no-role-before-it", "entry 1 is not"),
        (f"write:{WRITE_KEY},admin:a-secret-of-an-unknown-role", "entry 2 is not"),
        ("write:a secret that has spaces", "no spaces"),
        ("write:one-secret-for-both,estimate:one-secret-for-both", "both roles"),
        ("ana=write:one-secret-for-both,ben=write:one-secret-for-both", "both names"),
        ("=write:a-secret-with-a-blank-name", "the name in entry 1"),
        ("<b>=write:a-secret-with-an-odd-name", "the name in entry 1"),
        ("ana=a-secret-with-a-name-and-no-role", "entry 1 is not"),
    ],
)
def test_bad_keys_are_refused_without_being_shown(keys, said):
    with pytest.raises(ValidationError, match=said) as caught:
        Settings(api_keys=keys)

    assert not re.search(r"secret\b", str(caught.value))


def test_a_key_may_have_a_name_and_may_hold_the_separators():
    keys = Settings(api_keys="write:padded=write:base64==, Ana O'Neil = approve : another:long=enough").api_keys

    assert keys == {"padded=write:base64==": ("write", None), "another:long=enough": ("approve", "Ana O'Neil")}


def test_the_key_command_prints_an_entry_that_the_setting_takes(monkeypatch):
    # It must work while the setting is still wrong.
    monkeypatch.setenv("COSTLINE_API_KEYS", "short")
    entries = [CliRunner().invoke(cli.app, ["key", "ana", "approve"]).stdout.strip() for _ in range(2)]

    assert list(Settings(api_keys=",".join(entries)).api_keys.values()) == [("approve", "ana")] * 2
    for arguments, said in [(["write", "ana"], "The name comes first"), (["a,b", "write"], "A name must be")]:
        refusal = CliRunner().invoke(cli.app, ["key", *arguments])
        assert (refusal.exit_code, refusal.stdout) == (1, "") and said in refusal.stderr
