"""A team's installation: with keys, under a sub-path, behind nginx as deploy/nginx.conf has it."""

from types import SimpleNamespace
from zipfile import is_zipfile

import pytest

from costline.server.api.middleware.sessions import COOKIE, new_session
from tests.server.deployment.test_proxy import example_for
from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.server.web.plain import shown
from tests.support.calls import LINE_CSV, fit, ok, upload
from tests.support.in_process import sqlite_in
from tests.support.nginx import running_nginx
from tests.support.people import KEY_OF, NAMED_KEYS
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY
from tests.support.tools import free_port


@pytest.fixture(scope="module")
def proxied(database, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxied"), free_port()
    with (
        serving(database_url=database, api_keys=KEYS, root_path="/costline") as server,
        running_nginx(folder, example_for(server, port, folder), port),
    ):
        yield SimpleNamespace(api=server.api, address=f"https://127.0.0.1:{port}/costline/")


@pytest.fixture
def analyst(page, proxied):
    with analyst_at(page, proxied.address) as analyst:
        yield analyst


def sign_in(analyst, key):
    return analyst.fill({"Key": key}).press("Sign in")


def test_a_writer_signs_in_does_the_work_and_signs_out(analyst):
    assert "not known" in sign_in(analyst, "a guess").fault_at("Key")
    sign_in(analyst, WRITE_KEY).drop(LINE_CSV.decode().replace("y", "cost"))
    (cookie,) = (one for one in analyst.page.context.cookies() if one["name"] == COOKIE)
    assert [cookie[flag] for flag in ("path", "httpOnly", "secure", "sameSite")] == ["/costline", True, True, "Lax"]

    analyst.press("More options").choose("Form", "Linear").press("Fit")
    assert shown(analyst.fill({"x": "4"}).press("Estimate").headlines["Estimate of cost"]) == 40.7
    assert is_zipfile(analyst.download("Excel workbook"))
    assert all(link.startswith("/costline/") for link in links_of(analyst))

    model = analyst.page.url
    analyst.press("Sign out").open(model)
    assert "40.7" not in analyst.text
    assert "40.7" in sign_in(analyst, WRITE_KEY).text


def links_of(analyst):
    return analyst.page.locator("nav a, main a").evaluate_all("all => all.map((link) => link.getAttribute('href'))")


def test_an_estimator_uses_an_approved_model_and_tries_a_project(analyst, proxied):
    model = fit(proxied.api, upload(proxied.api))
    ok(proxied.api.post("/v1/library/line/versions", json={"model_id": model}), 201)
    ok(proxied.api.put("/v1/library/line/aliases/approved", json={"version": 1}))

    sign_in(analyst, ESTIMATE_KEY).press("Estimate").fill({"x": "4"}).press("Estimate")
    assert shown(analyst.headlines["Estimate of y"]) == 40.7
    analyst.press("Try a project").choose("Its cost is", "From a model")
    analyst.choose("Model", "line (approved, in the library)").fill({"Name": "One", "Value": "4"}).press("Try it")
    assert shown(analyst.headlines["Point estimate"]) == 40.7
    assert "Save the estimate" not in analyst.text


def test_a_files_link_leads_through_the_sign_in(analyst, proxied):
    model = fit(proxied.api, upload(proxied.api))
    assert "40.70" in sign_in(analyst.open(f"v1/models/{model}/report?x=4"), WRITE_KEY).text
    assert analyst.page.url == f"{proxied.address}v1/models/{model}/report?x=4"

    sign_in(analyst.open("").press("Sign out").open(f"v1/models/{model}/workbook"), WRITE_KEY)
    assert is_zipfile(analyst.download("Excel workbook"))


@pytest.mark.parametrize("old_key", ["a key that was withdrawn", WRITE_KEY])
def test_a_cookie_from_before_the_root_path_is_not_in_the_way(analyst, old_key):
    old = {"name": COOKIE, "value": new_session(old_key.encode()), "domain": "127.0.0.1", "path": "/"}
    analyst.page.context.add_cookies([old])

    assert "have been filed for others" in sign_in(analyst, ESTIMATE_KEY).text
    assert "Use the key" in analyst.press("Sign out").open("app/models").text


def test_one_person_approves_what_another_filed(page, tmp_path):
    with (
        serving(database_url=sqlite_in(tmp_path), api_keys=NAMED_KEYS) as server,
        analyst_at(page, f"http://127.0.0.1:{server.port}/") as person,
    ):
        person.fill({"Key": KEY_OF["ana"]}).press("Sign in").drop(LINE_CSV.decode().replace("y", "cost"))
        assert page.locator("nav .who").inner_text() == "ana"
        person.press("More options").choose("Form", "Linear").press("Fit", "File for approval")
        person.fill({"Name in the library": "line"}).press("File it")
        assert "No version is approved yet" in person.text and "Approve it" not in person.text

        person.press("Sign out").fill({"Key": KEY_OF["board"]}).press("Sign in", "Library", "line")
        assert "by ana" in person.text
        assert "Version 1 is approved, by board" in person.fill({"Why": "Reviewed"}).press("Approve it").text

        person.press("Events")
        rows = [row.locator("td").all_inner_texts()[1:3] for row in page.locator("tbody tr").all()]
        assert rows[:2] == [["board", "Set an alias"], ["ana", "Filed a version"]]
        assert "Approved by board on" in person.open("app/models/line@approved").text
        page.goto(page.url.replace("/app/", "/v1/") + "/report")
        assert "Approved by board on" in person.text
