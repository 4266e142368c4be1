"""What each role is offered, where a key may approve."""

import pytest

from tests.server.web.plain import Plain
from tests.server.web.test_every_page import check
from tests.support.calls import fit, ok, upload
from tests.support.people import ANA, BOARD, NAMED_KEYS, TOOL, acts


@pytest.fixture
def office(make_client):
    """Version 1 of `line` is approved, and version 2 is not. Each has a dataset of its own."""
    client = make_client(api_keys=NAMED_KEYS)
    client.headers.update(ANA)
    for _ in range(2):
        ok(client.post("/v1/library/line/versions", json={"model_id": fit(client, upload(client))}), 201)
    ok(client.put("/v1/library/line/aliases/approved", json={"version": 1}, headers=BOARD))
    return client


def controls(client, address):
    return {one.text for one in Plain(client, address).page.all("a", "button", "label")}


@pytest.mark.parametrize("headers", [ANA, BOARD], ids=["write", "approve"])
def test_only_an_approver_is_offered_what_would_change_an_alias(office, headers):
    office.headers.update(headers)
    approved, spare = (ok(office.get(f"/v1/models/line@{version}")) for version in (1, 2))
    model, data = f"/app/models/{approved['id']}", f"/app/datasets/{approved['dataset_id']}"
    for_approvers = {
        model: {"Approve", "Delete"},
        data: {"Delete"},
        f"{model}/approval": {"Make it the approved version now"},
        f"{model}/delete": {"Delete them all"},
        f"{data}/delete": {"Delete them all"},
        "/app/library/line": {"Approve it", "Remove from the library"},
        "/app/library/line/delete": {"Remove it"},
    }

    for address, words in for_approvers.items():
        assert controls(office, address) & words == (words if headers is BOARD else set()), address
    assert "Delete" in controls(office, f"/app/models/{spare['id']}")


def test_a_form_that_was_not_offered_is_refused_whole(office):
    model, before = ok(office.get("/v1/models/line@1"))["id"], acts(office)
    office.headers.update(BOARD)
    forms = [
        Plain(office, "/app/library/line").request_of("Approve it"),
        Plain(office, "/app/library/line/delete").request_of("Remove it"),
        Plain(office, f"/app/models/{model}/delete").request_of("Delete"),
        Plain(office, f"/app/models/{model}/approval").fill({"Name in the library": "new"}).request_of("File it"),
    ]
    office.headers.update(ANA)

    assert [Plain(office).send(*form).status for form in forms] == [403] * 4
    assert acts(office) == before


def test_an_estimator_sees_who_approved_but_no_events(office):
    office.headers.update(TOOL)

    assert "Approved by board on" in Plain(office, "/app/models/line@approved").text
    assert "Events" not in controls(office, "/app/library/line")
    assert Plain(office, "/app/events").status == 403


def test_the_page_of_events_names_what_is_stored_and_keeps_its_filter(office, monkeypatch):
    gone = fit(office, upload(office), name="Nightjar")
    assert "Nightjar" in Plain(office, "/app/events").text
    office.delete(f"/v1/models/{gone}")
    check(page := Plain(office, "/app/events"))
    assert "Nightjar" not in page.text and gone[:8] in page.text

    monkeypatch.setattr("costline.server.web.routes.events.PAGE_LENGTH", 1)
    page.fill({"What": "Filed a version"}).press("Find")
    assert "line@2" in page.text
    assert "line@1" in page.follow("Older").text
    assert "Older" not in page.text


def test_an_approver_sees_each_versions_unit_and_must_choose_to_go_back_to_an_older_one(office):
    equation = {"target": "y", "unit": "EUR K", "intercept": {"estimate": 3}}
    newest = ok(office.post("/v1/models/from-equation", json=equation), 201)["id"]
    ok(office.post("/v1/library/line/versions", json={"model_id": newest}), 201)
    office.headers.update(BOARD)
    page = Plain(office, "/app/library/line")

    assert [row.all("td")[2].text for row in page.page.all("tr")[1:]] == ["y in EUR K", "y", "y"]
    assert "Version 3 is approved" in page.press("Approve it").text
    assert page.press("Approve it").faults == {"Version": "Fill this in."}
