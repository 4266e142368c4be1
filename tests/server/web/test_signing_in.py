"""With keys, the pages give each role what the API gives it, and no more."""

import re
import time
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts

from costline.server.api.middleware import sessions
from costline.server.api.middleware.sessions import COOKIE
from tests.server.web.plain import Plain
from tests.support.calls import fit, ok, refused
from tests.support.projects import projects
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY

OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
PUBLIC = ("/app/sign-in", "/app/sign-out", "/app/static/{name}")
FOR_ESTIMATING = {
    *(("GET", path) for path in ("/", "/app/library", "/app/library/{name}", "/app/models", "/app/models/{reference}")),
    *((method, "/app/draft") for method in ("GET", "POST")),
}


@pytest.fixture(scope="module")
def stored(site):
    """Whatever an `estimate` key may not see has the word `secret` in it."""
    columns = projects(range(12))
    columns |= {"project": [f"Secret {number}" for number in range(12)], "secret_column": columns["x"]}
    dataset = ok(site.post("/v1/datasets", json={"name": "secret data", "columns": columns}), 201)["id"]
    first = fit(site, dataset, name="Plants", exclude=[{"label": "Secret 3", "reason": "Secret 3 was turnkey"}])
    model = ok(site.post(f"/v1/models/{first}/refits", json={"dataset_id": dataset}), 201)["id"]
    ok(site.post("/v1/library/plants/versions", json={"model_id": model, "note": "secret note"}), 201)
    ok(site.put("/v1/library/plants/aliases/approved", json={"version": 1, "note": "secret approval"}))
    return SimpleNamespace(dataset=dataset, model=model)


@pytest.fixture(scope="module")
def replica(started):
    with started(api_keys=KEYS) as client:
        yield client


@pytest.fixture
def guarded(replica):
    replica.cookies.clear()
    return replica


def page_routes(client, stored):
    parts = {"dataset_id": stored.dataset, "name": "plants", "kind": "filter", "collection": "models"}
    for route in iter_route_contexts(client.app.routes):
        if (route.path == "/" or route.path.startswith("/app/")) and route.path not in PUBLIC:
            address = re.sub(r"{(\w+)}", lambda found: parts.get(found[1], stored.model), route.path)
            yield from ((method, route.path, address) for method in route.methods)


def test_without_a_session_no_page_gives_anything(guarded, stored):
    routes = list(page_routes(guarded, stored))
    for method, _, address in routes:
        response = guarded.request(method, address, headers=OWN_PAGE, follow_redirects=False)
        assert response.status_code == (303 if method == "GET" else 401), address
        assert response.headers.get("location", "/app/sign-in").startswith("/app/sign-in")
    assert len(routes) > 35


def test_an_estimate_key_opens_only_the_models_the_library_and_a_draft(guarded, stored):
    Plain(guarded).sign_in(ESTIMATE_KEY)
    for method, route, address in page_routes(guarded, stored):
        response = guarded.request(method, address, headers=OWN_PAGE)
        expected = 200 if (method, route) in FOR_ESTIMATING else 403
        # The form for a list of items is sent with no file.
        assert response.status_code == (422 if route.endswith("/items") else expected), address
        assert "secret" not in response.text.lower(), address
    refused(guarded.get(f"/v1/models/{stored.model}/report"), 403, "forbidden")


def test_an_estimate_key_sees_no_project_and_is_offered_no_dead_end(guarded, stored):
    page = Plain(guarded).sign_in(ESTIMATE_KEY).follow("Estimate with plants").fill({"x": "50"}).press("Estimate")
    as_writer = Plain(guarded, "/app/library").press("Sign out").sign_in(WRITE_KEY).open(str(page.response.url))
    assert page.headlines == as_writer.headlines != {}
    assert "Secret" in as_writer.text
    assert "secret" not in page.response.text.lower()
    # The line's chart has a dot for each project.
    with_rows, without = (len(one.page.all("svg")[-1].all("use")) for one in (as_writer, page))
    assert with_rows - without == 11

    as_writer.press("Sign out").sign_in(ESTIMATE_KEY)
    for link in [*page.links, *page.open("/app/library/plants").links]:
        assert guarded.get(link).status_code == 200, link


def test_an_estimate_key_tries_a_project_but_reads_no_private_index(guarded, stored):
    page = Plain(guarded).sign_in(ESTIMATE_KEY).open("/app/draft?model=plants@approved")
    method, address, fields = page.fill({"Name": "Plant", "Value": "50", "Base year": "2020"}).request_of("Try it")
    assert "Point estimate" in page.send(method, address, fields).headlines

    index = [("index.dataset_id", stored.dataset), ("index.year", "x"), ("index.raw", "y")]
    assert page.send(method, address, index + fields).status == 403
    assert "secret" not in page.response.text.lower()


def test_signing_in_leads_to_the_page_that_was_wanted(guarded):
    page = Plain(guarded, "/app/models?name=a%20b").sign_in("not the key")
    assert list(page.faults) == ["Key"]
    assert "not the key" not in page.response.text

    assert page.sign_in(WRITE_KEY).value("Find models by name") == "a b"
    assert page.press("Sign out").open("/app/models").title == "Sign in"


def signing_in(client, headers=OWN_PAGE, **fields):
    return client.post("/app/sign-in", data={"key": WRITE_KEY, **fields}, headers=headers, follow_redirects=False)


@pytest.mark.parametrize("wanted", ["//elsewhere.invalid", "https://elsewhere.invalid/app/", "/app/\r\nX: y"])
def test_signing_in_leads_to_no_other_site(guarded, wanted):
    assert signing_in(guarded, next=wanted).headers["location"] == "/"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_hidden_from_scripts_and_other_sites(guarded, scheme):
    cookie = signing_in(guarded, {"Origin": f"{scheme}://127.0.0.1"}).headers["set-cookie"]
    flags = set(cookie.split("; ")[1:])

    assert flags - {"Secure"} == {"HttpOnly", "SameSite=lax", "Path=/", "Max-Age=43200"}
    assert ("Secure" in flags) == (scheme == "https")
    assert WRITE_KEY not in cookie


def opens(client, cookie):
    return client.get("/app/datasets", headers={"Cookie": f"{COOKIE}={cookie}"}, follow_redirects=False).is_success


def test_a_session_ends_on_time_and_cannot_be_prolonged(guarded, monkeypatch):
    cookie = signing_in(guarded).cookies[COOKIE]
    ends, signature = cookie.split(".")
    assert opens(guarded, cookie)
    assert not any(opens(guarded, other) for other in (f"{int(ends) + 1}.{signature}", "", ".", "x.y", WRITE_KEY))

    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: time.time() + 12 * 3600 + 1))
    assert not opens(guarded, cookie)


def test_a_session_holds_on_another_replica_until_its_key_is_withdrawn(guarded, started):
    cookie = signing_in(guarded).cookies[COOKIE]
    with started(api_keys=f"write:{'another' * 4},{KEYS}") as same, started(api_keys=f"write:{'another' * 4}") as later:
        assert (opens(same, cookie), opens(later, cookie)) == (True, False)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:81"},
        {"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_post_from_another_origin_is_refused(guarded, stored, headers):
    assert signing_in(guarded, headers).status_code == 403
    signing_in(guarded)

    assert guarded.post("/app/library/plants/delete", headers=headers).status_code == 403
    assert guarded.get("/app/library/plants").status_code == 200


def test_with_no_keys_too_a_post_from_another_origin_is_refused(site, stored):
    assert site.post("/app/library/plants/delete", headers={"Origin": "http://127.0.0.1:81"}).status_code == 403


def test_the_cookie_opens_only_the_files_that_pages_link_to(guarded, stored):
    signing_in(guarded)
    opened = []
    for route in iter_route_contexts(guarded.app.routes):
        for method in route.methods if route.path.startswith(("/v1", "/metrics")) else ():
            if guarded.request(method, re.sub(r"{\w+}", "none", route.path), headers=OWN_PAGE).status_code != 401:
                opened.append((method, route.path.rpartition("/")[2]))

    assert set(opened) == {("GET", "export"), ("GET", "report"), ("GET", "workbook")}


def test_a_files_link_gives_a_person_a_page_and_a_program_a_problem(guarded, stored):
    browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    for file in ("report", "workbook"):
        address = f"/v1/models/{stored.model}/{file}"
        assert guarded.get(address, headers=browser).url.path == "/app/sign-in"
        for program in ({}, {"Accept": "text/html, application/problem+json"}, browser | {"Authorization": "Bearer x"}):
            refused(guarded.get(address, headers=program), 401, "unauthorized")
    refused(guarded.get("/v1/models", headers=browser), 401, "unauthorized")

    signing_in(guarded)
    for address in ("/v1/estimates/gone/report", "/v1/models/gone@approved/workbook", "/v1/datasets/gone/report"):
        gone = guarded.get(address, headers=browser)
        assert gone.status_code == 404 and "It may have been deleted" in gone.text
        assert gone.headers["content-type"].startswith("text/html")
