"""The project editor loses nothing that was typed, and changes no number unasked."""

import time
from types import SimpleNamespace

import pytest

from costline.server.api.middleware import sessions
from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.server.web.plain import shown
from tests.support.calls import fit, ok, upload
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY

COLLEAGUES_KEY = "another-write-key-for-tests"
ASSEMBLY = {
    "inputs": {"rate": 2},
    "elements": [
        {"name": "Air", "times": 3},
        {"name": "Body", "parent": "Air"},
        {"name": "Wing", "parent": "Body", "cost": "5 * rate"},
        {"name": "Fee", "cost": "0.1 * Wing"},
    ],
}


@pytest.fixture(scope="module")
def api(database):
    with serving(database_url=database, api_keys=f"{KEYS},write:{COLLEAGUES_KEY}") as server:
        yield server.api


def equation(api, slope):
    line = {"name": "Line", "target": "y", "form": "linear", "intercept": {"estimate": 0}}
    line["terms"] = [{"column": "x", "estimate": slope}]
    return ok(api.post("/v1/models/from-equation", json=line), 201)["id"]


@pytest.fixture
def analyst(page, api):
    with analyst_at(page, str(api.base_url)) as analyst:
        yield sign_in(analyst)


def sign_in(analyst, key=WRITE_KEY):
    return analyst.fill({"Key": key}).press("Sign in")


def copy_of(analyst, api, request):
    return analyst.open(f"/app/estimates/{ok(api.post('/v1/estimates', json=request), 201)['id']}/copy")


def point(analyst):
    return shown(analyst.press("Try it").headlines["Point estimate"])


def typed(analyst, *labels):
    return [analyst.field(label).input_value() for label in labels]


def test_a_range_is_offered_and_outlives_other_choices(analyst):
    analyst.open("/app/draft").fill({"Name": "Wing", "Value": "40/50/80"}).press("Keep it")
    assert "“Low, likely and high”" in analyst.fault_at("Value")
    analyst.choose("Given as", "Low, likely and high").fill({"High": "90"}).choose("Given as", "Normal")
    analyst.choose("Its cost is", "From a model").choose("Its cost is", "A quote or a formula")

    assert typed(analyst.choose("Given as", "Low, likely and high"), "Low", "Most likely", "High") == ["40", "50", "90"]
    analyst.press("When it is spent").fill({"First year": "FY27", "Number of years": "1", "Base year": "FY24"})
    assert point(analyst) == 50
    assert "2027" in analyst.text


def test_renaming_removing_undoing_and_reordering(analyst, api):
    copy_of(analyst, api, ASSEMBLY).press("Wing").fill({"Name": "Main wing"}).press("rate").fill({"Name": "pay"})
    assert point(analyst) == 33
    analyst.press("Air")
    assert analyst.field("Part of").locator("option").all_inner_texts() == ["The whole project"]

    assert "no longer be multiplied by 3" in analyst.press("Remove it").text
    assert point(analyst.press("Remove it anyway")) == 11
    assert point(analyst.press("Undo")) == 33
    analyst.page.get_by_label("Move Air down").click()
    elements = ok(api.get(f"/v1/estimates/{analyst.settle().press('Save the estimate').id}"))["spec"]["elements"]
    assert [(one["name"], one["cost"]) for one in elements] == [
        ("Fee", "0.1 * [Main wing]"),
        ("Air", None),
        ("Body", None),
        ("Main wing", "5 * pay"),
    ]


def test_a_draft_waits_while_a_model_is_tried_and_takes_its_inputs_and_a_second_item(analyst, api):
    analyst.open("/app/draft").fill({"Name": "Wing", "Value": "5"}).open(f"/app/models/{equation(api, 10)}")
    analyst.fill({"x": "1,200"}).press("Use in a project").fill({"Name": "Pods"}).page.reload()
    assert typed(analyst.settle(), "Name", "Value") == ["Pods", "1,200"]

    analyst.press("Add another item").fill({"Value": "30"}, place=2)
    assert point(analyst) == 5 + 10 * (1200 + 30)
    assert "Pods" in analyst.press("Models").open("/app/draft").text
    assert "Pods" not in analyst.press("Save the estimate").open("/app/draft").text


def test_a_draft_can_be_discarded(analyst):
    analyst.open("/app/draft").fill({"Name": "Wing"}).press("Models").open("/app/draft")
    with analyst.page.expect_navigation():
        analyst.control("Discard it, and start again").click()

    assert typed(analyst.settle(), "Name") == [""]


def test_a_draft_outlives_a_sign_in_that_expires_but_only_for_its_author(analyst, monkeypatch):
    analyst.open("/app/draft").fill({"Name": "Blackbird", "Value": "5"})
    # The browser still sends its cookie, and the server finds that it has run out.
    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: time.time() + sessions.SESSION_SECONDS))
    analyst.page.reload()

    assert typed(sign_in(analyst.settle(), COLLEAGUES_KEY), "Name") == [""]
    analyst.page.context.clear_cookies()
    assert typed(sign_in(analyst.open("/app/draft")), "Name", "Value") == ["Blackbird", "5"]


def test_signing_out_leaves_nothing_of_a_draft_even_for_the_same_key(analyst):
    analyst.open("/app/draft").fill({"Name": "Blackbird", "Value": "5"}).press("Keep it", "Sign out")
    sign_in(analyst).page.go_back()
    analyst.page.go_back()

    assert analyst.settle().page.url.endswith("/app/draft")
    assert "Blackbird" not in analyst.page.content()
    assert "Blackbird" not in analyst.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_signing_out_in_another_tab_takes_the_draft_off_the_screen(analyst):
    analyst.open("/app/draft").fill({"Name": "Blackbird", "Value": "5"}).press("Keep it")
    with analyst.page.expect_popup() as opened:
        analyst.page.evaluate("open('/app/models', '_blank', 'noopener')")
    opened.value.wait_for_url("**/app/models")
    with analyst.page.expect_navigation():
        opened.value.get_by_text("Sign out").click()
    opened.value.close()

    assert "Blackbird" not in analyst.settle().page.content()
    assert "Blackbird" not in analyst.page.evaluate("JSON.stringify(sessionStorage)")


def test_a_copy_keeps_its_version_until_the_newer_one_is_chosen(analyst, api):
    for slope in (10, 20):
        ok(api.post("/v1/library/line/versions", json={"model_id": equation(api, slope)}), 201)
    ok(api.put("/v1/library/line/aliases/approved", json={"version": 1}))
    request = {"elements": [{"name": "Pod", "model": "line@approved", "inputs": {"x": 3}}]}
    stored = ok(api.post("/v1/estimates", json=request), 201)
    ok(api.put("/v1/library/line/aliases/approved", json={"version": 2}))

    assert "line@approved has moved to line@2" in analyst.open(f"/app/estimates/{stored['id']}/copy").text
    assert point(analyst) == 30
    assert point(analyst.choose("Version of line@approved", "line@2, as it is now")) == 60


def test_an_estimate_key_is_offered_the_public_index_alone(analyst, api):
    fit(api, upload(api))
    sign_in(analyst.press("Sign out"), ESTIMATE_KEY).press("Try a project", "Its own money")
    analyst.fill({"Base year": "1950", "Name": "Wing", "Value": "100", "Its base year": "1949"}).press("Try it")
    assert "“Price index”" in analyst.fault_at("Price index")

    public = "US price indices, 1949 to 2024"
    assert analyst.field("Price index").locator("option").all_inner_texts() == ["None", public]
    assert point(analyst.choose("Price index", public)) == pytest.approx(100 * 12.166 / 12.052, abs=0.05)
