"""A double click, where no script stops the second request."""

from concurrent.futures import ThreadPoolExecutor

from costline.server.web import submit
from tests.server.web.plain import Plain
from tests.support.calls import every, ok

COSTS = b"x,cost\n1,12\n2,19\n3,33\n4,38\n5,52\n"


def twice(page, send):
    """Both at once, and then once more."""
    others = [Plain(page.client, "/app/library") for _ in range(2)]
    for other in others:
        other.page, other.response = page.page, page.response
    with ThreadPoolExecutor() as pool:
        paths = [other.path for other in pool.map(send, others)]
    assert paths == [send(page).path] * 2
    assert [one.status for one in (page, *others)] == [200] * 3
    return page


def test_each_form_stores_one_result(any_client, monkeypatch):
    def press(page, words):
        return twice(page, lambda one: one.press(words))

    page = twice(Plain(any_client), lambda one: one.upload(COSTS))
    data = press(page.follow("Set a unit").fill({"Unit": "$M"}), "Apply").path
    model = press(page, "Find the best model").path
    press(page.follow("Approve").fill({"Name in the library": "line"}), "File it")
    press(page.open(model).press("Use in a project").fill({"Name": "One", "Value": "3", "Trials": "100"}), "Save")
    monkeypatch.setattr(submit, "_PATIENCE_SECONDS", -1)
    assert "/jobs/" in press(page.open(data).press("More options").fill({"Form": "Power"}), "Fit").path

    counts = [len(every(any_client, f"/v1/{kind}")) for kind in ("datasets", "comparisons", "models", "estimates")]
    entry = ok(any_client.get("/v1/library/line"))
    assert counts == [2, 1, 1, 1]
    assert (len(entry["versions"]), len(entry["history"]), entry["aliases"]) == (1, 1, {"approved": 1})
    assert [one["action"] for one in every(any_client, "/v1/events")[::-1]] == [
        *("dataset.created", "dataset.created", "model.created", "comparison.created"),
        *("version.filed", "alias.set", "estimate.created", "job.queued"),
    ]


def test_a_form_that_is_shown_afresh_and_sent_again_stores_nothing_more(client):
    def fitted(form):
        data = Plain(client).upload(COSTS).follow("Set a unit").fill({"Unit": "$M"}).press("Apply")
        return data.press("More options").fill({"Form": form}).press("Fit").id

    first = fitted("Linear")
    assert fitted("Linear") == first != fitted("Power")
    assert [len(every(client, f"/v1/{kind}")) for kind in ("datasets", "models")] == [2, 2]


def test_work_that_was_cancelled_can_be_asked_for_again(client, as_jobs):
    data = Plain(client).upload(COSTS).path
    first = Plain(client, data).press("Find the best model")
    cancelled = first.path
    assert Plain(client, data).press("Find the best model").path == cancelled
    first.press("Cancel")

    again = Plain(client, data).press("Find the best model").path
    assert "/jobs/" in again and again != cancelled
