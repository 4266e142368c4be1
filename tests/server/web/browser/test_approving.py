"""Two people at one installation."""

from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.support.calls import LINE_CSV
from tests.support.people import KEY_OF, NAMED_KEYS


def test_one_person_approves_what_another_filed(page, database):
    with (
        serving(database_url=database, api_keys=NAMED_KEYS) as server,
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
        rows = [row.split("\t")[1:3] for row in page.locator("tbody tr").all_inner_texts()]
        assert rows[:2] == [["board", "Set an alias"], ["ana", "Filed a version"]]
        assert "Approved by board on" in person.open("app/models/line@approved").text
        page.goto(page.url.replace("/app/", "/v1/") + "/report")
        assert "Approved by board on" in person.text
