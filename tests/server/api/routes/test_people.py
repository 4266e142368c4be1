"""Authors, approvers and events."""

import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from openpyxl import load_workbook

from costline.server.jobs import running
from costline.server.operations import catalog
from costline.server.storage import events
from tests.support.calls import LINE, compare, estimate, every, fit, ok, predict, refused, study, submit, upload
from tests.support.people import ANA, BOARD, EMILE, NAMED_KEYS, TOOL, acts
from tests.support.service import KEYS, WRITE_KEY, bearer

APPROVED = "/v1/library/line/aliases/approved"
KEEP_ALL = {"kind": "filter", "where": "x > 0"}


def as_ana(client):
    client.headers.update(ANA)
    return client


@pytest.fixture
def office(make_client, url_to_migrate):
    return as_ana(make_client(database_url=url_to_migrate, api_keys=NAMED_KEYS))


@pytest.fixture
def sqlite_office(make_client):
    return as_ana(make_client(api_keys=NAMED_KEYS))


def file(client, model, name="line", **more):
    return ok(client.post(f"/v1/library/{name}/versions", json={"model_id": model, **more}, headers=ANA), 201)


def approve(client, model):
    return ok(client.put(APPROVED, json={"version": file(client, model)["version"]}, headers=BOARD))


def costed(client, model):
    project = {"elements": [{"name": "One", "model": model, "inputs": {"x": 3}}], "trials": 100}
    return ok(client.post("/v1/estimates", json=project, headers=EMILE), 201)


def work(client, job):
    running.run(client.app.state.service.workspace, job.rpartition("/")[2], threading.Event())
    return ok(client.get(job))


def test_each_write_names_its_author_and_a_cascade_records_all_that_goes(office):
    dataset = upload(office)
    comparison = compare(office, dataset)
    model = comparison["recommendation"]["model_id"]
    approve(office, model)
    project = costed(office, "line@approved")
    entry = ok(office.get("/v1/library/line"))
    version = {"model_id": model, "name": "line", "version": 1}

    assert (comparison["created_by"], project["created_by"]) == ("ana", "Émile Roy")
    assert ok(office.get(f"/v1/estimates/{project['id']}")) == project
    assert ok(office.get(f"/v1/models/{model}", headers=TOOL))["created_by"] == "ana"
    assert (entry["versions"][0]["by"], entry["history"][0]["by"]) == ("ana", "board")
    assert office.delete(f"/v1/datasets/{dataset}?cascade=true", headers=BOARD).status_code == 204
    assert acts(office) == [
        ("ana", "dataset.created", {"dataset_id": dataset}),
        ("ana", "model.created", {"dataset_id": dataset, "model_id": model}),
        ("ana", "comparison.created", {"dataset_id": dataset, "model_id": model, "comparison_id": comparison["id"]}),
        ("ana", "version.filed", version),
        ("board", "alias.set", version | {"alias": "approved"}),
        ("Émile Roy", "estimate.created", {"estimate_id": project["id"]}),
        ("board", "alias.removed", {"model_id": model, "name": "line", "alias": "approved", "previous_version": 1}),
        ("board", "version.deleted", version),
        ("board", "estimate.deleted", {"estimate_id": project["id"]}),
        ("board", "model.deleted", {"model_id": model}),
        ("board", "comparison.deleted", {"comparison_id": comparison["id"]}),
        ("board", "dataset.deleted", {"dataset_id": dataset}),
    ]


def test_only_an_approver_changes_what_an_alias_gives(office):
    dataset = upload(office)
    derived = ok(office.post(f"/v1/datasets/{dataset}/derivations", json={"steps": [KEEP_ALL]}), 201)["id"]
    parent = fit(office, derived)
    prior = {"kind": "level", "mean": 30, "confidence": 0.7, "within": 0.2}
    model = ok(office.post(f"/v1/models/{parent}/updates", json={"priors": [prior]}), 201)["id"]
    approve(office, model)
    spare = file(office, fit(office, dataset))
    before = acts(office), ok(office.get("/v1/library/line")), estimate(office, "line@approved")
    doomed = [f"datasets/{dataset}", f"datasets/{derived}", f"models/{parent}", f"models/{model}", "models/line@1"]

    for address in [APPROVED, "/v1/library/line", *(f"/v1/{one}?cascade=true" for one in doomed)]:
        assert "`approve` key" in refused(office.delete(address), 403, "forbidden"), address
    for address in (APPROVED, "/v1/library/line/aliases/another"):
        refused(office.put(address, json={"version": 2}), 403, "forbidden")

    assert (acts(office), ok(office.get("/v1/library/line")), estimate(office, "line@approved")) == before
    # The latest is only the last filed, and does not fall back to the approved one.
    assert predict(office, "line@latest").json()["model_id"] == spare["model_id"]
    assert office.delete("/v1/models/line@latest?cascade=true").status_code == 204
    refused(predict(office, "line@latest"), 404, "not_found")
    assert office.delete("/v1/library/line", headers=BOARD).status_code == 204
    assert [action for _, action, _ in acts(office)[-3:]] == ["alias.removed", "version.deleted", "name.deleted"]


def test_nothing_that_an_analyst_may_do_moves_an_approved_number(sqlite_office):
    office = sqlite_office
    similar = fit(office, upload(office, {"x": [1, 2, 3, 4], "y": [11, 22, 29, 41]}))
    rates = upload(office, {"x": LINE["x"], "rate": [1] * 5})
    lookup = {"kind": "lookup", "dataset_id": rates, "on": ["x"], "take": ["rate"]}
    derived = ok(office.post(f"/v1/datasets/{upload(office)}/derivations", json={"steps": [lookup]}), 201)["id"]
    model = fit(office, derived, method={"name": "bayes", "priors": [{"kind": "model", "model_id": similar}]})
    approve(office, model)

    def numbers():
        return ok(predict(office, "line@approved")), costed(office, "line@approved")["total"]

    before = numbers()
    for doomed in ("models/line@latest", "models/line@approved", f"models/{similar}", f"datasets/{rates}"):
        refused(office.delete(f"/v1/{doomed}?cascade=true"), 403, "forbidden")
    ok(office.patch("/v1/models/line@approved", json={"name": "Another name"}))
    file(office, similar)
    ok(office.post("/v1/imports", content=office.get("/v1/library/line/export?disclose=true").content), 201)

    assert numbers() == before


@pytest.mark.parametrize("keys", [{}, KEYS], ids=["no keys", "no names"])
def test_with_no_approve_key_a_writer_approves_and_has_no_name(make_client, keys):
    client = make_client(api_keys=keys)
    client.headers.update(bearer(WRITE_KEY))
    model = fit(client, upload(client))
    ok(client.post("/v1/library/line/versions", json={"model_id": model}), 201)

    assert ok(client.put(APPROVED, json={"version": 1}))["by"] is None
    assert ok(client.get(f"/v1/models/{model}"))["created_by"] is None
    assert "Approved on 20" in client.get(f"/v1/models/{model}/report").text
    assert client.delete(f"/v1/models/{model}?cascade=true").status_code == 204
    assert {by for by, _, _ in acts(client)} == {None}


def test_an_approval_that_races_with_a_deletion_is_never_undone(office):
    dataset = upload(office)
    for _ in range(8):
        model = fit(office, dataset)
        version = file(office, model)["version"]
        with ThreadPoolExecutor() as pool:
            approval = pool.submit(office.put, APPROVED, json={"version": version}, headers=BOARD)
            deletion = pool.submit(office.delete, f"/v1/models/{model}?cascade=true")

        assert (approval.result().status_code, deletion.result().status_code) in [(200, 403), (404, 204)]


def test_a_job_keeps_its_sender_and_records_its_result_once(office, make_client, database_url):
    job = submit(office, study(upload(office)), "/v1/models")
    id, worker = job.rpartition("/")[2], make_client(database_url=database_url)
    work(worker, job)
    with worker.app.state.service.workspace.database.write() as connection:
        connection.execute(sa.text("UPDATE jobs SET status = 'running'"))

    assert work(worker, job)["created_by"] == ok(office.get(f"/v1/models/{id}"))["created_by"] == "ana"
    assert office.delete(job).status_code == 204
    assert [act[:2] for act in acts(office, since=1)] == [("ana", "job.queued"), ("ana", "model.created")]


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_job_cancelled_as_it_stores_discards_its_model_unless_approved(office, monkeypatch, is_approved):
    office.headers.update(BOARD)
    job, store = submit(office, study(upload(office)), "/v1/models"), office.app.state.service.workspace.store
    add = store.add_model

    def interrupted(record):
        document = add(record)
        office.delete(job, headers=EMILE)
        (approve if is_approved else file)(office, record.id)
        return document

    monkeypatch.setattr(store, "add_model", interrupted)

    assert work(office, job)["status"] == "cancelled"
    assert predict(office, "line@approved" if is_approved else job.rpartition("/")[2]).is_success == is_approved
    assert ("Émile Roy", "job.cancelled") in [act[:2] for act in acts(office)]
    assert acts(office)[-1][:2] == ("board", "alias.set" if is_approved else "model.deleted")


def test_an_act_whose_event_cannot_be_written_does_not_happen(office, monkeypatch):
    dataset = upload(office)
    approve(office, model := fit(office, dataset))
    lists = ["/v1/datasets", "/v1/models", "/v1/library/line", "/v1/events"]
    before = [ok(office.get(path)) for path in lists]

    def fail(*_):
        raise sa.exc.OperationalError("INSERT", None, OSError("The disk is full"))

    monkeypatch.setattr(events, "record_each", fail)
    office.headers.update(BOARD)
    answers = [
        office.post("/v1/datasets", json={"columns": LINE}),
        office.post("/v1/models", json=study(dataset)),
        office.post("/v1/library/line/versions", json={"model_id": model}),
        office.delete(APPROVED),
        office.delete(f"/v1/datasets/{dataset}?cascade=true"),
    ]

    assert {answer.status_code for answer in answers} == {503}
    assert [ok(office.get(path)) for path in lists] == before


def test_a_write_with_no_caller_fails(sqlite_office):
    dataset = upload(sqlite_office)

    with pytest.raises(RuntimeError, match="acting"):
        catalog.delete(sqlite_office.app.state.service.workspace, "dataset", dataset, cascade=False)
    ok(sqlite_office.get(f"/v1/datasets/{dataset}"))


def test_events_page_and_filter_and_hold_no_free_text(office):
    dataset = ok(office.post("/v1/datasets", json={"name": "Nightjar", "columns": LINE}, headers=EMILE), 201)["id"]
    model = fit(office, dataset, name="Nightjar")
    file(office, model, "Air_frame", note="Nightjar")
    file(office, model, "airXframe")
    everything = every(office, "/v1/events")

    def found(**filters):
        return [everything.index(one) for one in ok(office.get("/v1/events", params=filters))["items"]]

    assert "Nightjar" not in json.dumps(everything)
    assert every(office, "/v1/events", limit=1) == everything
    assert found(by="éMILE roy") == found(action="dataset.created") == [3]
    assert found(name="AIR_") == found(subject="Air_frame") == [1]
    assert found(subject=model) == found(model_id=model) == [0, 1, 2]
    assert found(dataset_id=dataset, by="ana") == [2]
    refused(office.get("/v1/events?action=approved"), 422, "invalid_request")
    refused(office.get("/v1/events?who=ana"), 422, "invalid_request")
    refused(office.get("/v1/events", headers=TOOL), 403, "forbidden")
    assert office.delete("/v1/events", headers=BOARD).status_code == 405


def test_reports_say_who_made_and_who_approved(office):
    comparison = compare(office, dataset := upload(office))
    model = comparison["recommendation"]["model_id"]
    when = approve(office, model)["created_at"]
    project = costed(office, "line@approved")["id"]
    approval = f"Approved by board on {when[:10]} at {when[11:16]} UTC, as version 1 of line."
    book = load_workbook(io.BytesIO(office.get(f"/v1/models/{model}/workbook").content))

    def report(path):
        return office.get(f"/v1/{path}/report").text

    reports = list(map(report, (f"models/{model}", f"comparisons/{comparison['id']}", f"estimates/{project}")))
    assert [approval in text and " by ana" in text for text in reports] == [True] * 3
    assert approval in {cell for sheet in book for row in sheet.values for cell in row}
    assert " by Émile Roy" in reports[-1]
    assert " by ana" in report(f"datasets/{dataset}")

    approve(office, fit(office, dataset))
    ok(office.put("/v1/library/line/aliases/trial", json={"version": 1}, headers=BOARD))
    replaced = report(f"models/{model}")
    assert "Approved" not in replaced and "Marked &#39;trial&#39; by board" in replaced


def test_the_request_log_names_the_caller_even_when_refused(make_client, caplog, capsys):
    caplog.set_level("INFO", "costline")
    client = make_client(api_keys=NAMED_KEYS)
    for headers in (ANA, TOOL, {}):
        client.get("/v1/events", headers=headers)
    lines = map(json.loads, capsys.readouterr().err.splitlines())

    assert [(line["by"], line["status"]) for line in lines] == [("ana", 200), ("tool", 403), (None, 401)]
