"""Exports and imports, between two services that share nothing."""

import random
from pathlib import Path

import numpy as np
import orjson
import pytest

import costline
from costline.server.storage import imports
from tests.reports.catalogue import FITS, STUDY, items_for, projects
from tests.server.web.plain import Plain
from tests.storage.test_frozen import BEFORE_0_3, opened
from tests.support.calls import every, fit, ok, refused, upload
from tests.support.people import ANA, BOARD, EMILE, NAMED_KEYS, TOOL, acts
from tests.support.saved_files import edited, mutated, numbers_in

FROZEN = Path(__file__).parents[3] / "storage" / "frozen" / "export-1.json"
ITEM = {"mass": 21.5, "power": 12}
YEARS = list(range(2015, 2031))
PRICES = {
    "fy": YEARS,
    "level": [100 * 1.031 ** (year - 2015) for year in YEARS],
    "outlays": [104 * 1.031 ** (year - 2015) for year in YEARS],
    "Secret column": YEARS,
}


@pytest.fixture
def sender(make_client, tmp_path):
    client = make_client(f"sqlite:///{tmp_path / 'sender.db'}", api_keys=NAMED_KEYS)
    client.headers.update(ANA)
    return client


@pytest.fixture
def receiver(make_client):
    client = make_client(api_keys=NAMED_KEYS)
    client.headers.update(EMILE)
    return client


def export(client, path, **query):
    response = client.get(f"{path}/export", params=query)
    ok(response)
    return response.content


def imported(client, file):
    return ok(client.post("/v1/imports", content=file), 201)


def predictions(client, model, rows=(ITEM,)):
    return ok(client.post(f"/v1/models/{model}/predictions", json={"rows": rows, "explain": True}))["predictions"]


def airframe(client, **options):
    """The next version of `airframe`, approved."""
    columns = projects() | {"project": [f"Secret project {number}" for number in range(48)]}
    dataset = ok(client.post("/v1/datasets", json={"name": "Secret data", "columns": columns}), 201)["id"]
    steps = [{"kind": "describe", "column": "y", "unit": "$M", "base_year": 2020, "reason": "Secret step"}]
    dataset = ok(client.post(f"/v1/datasets/{dataset}/derivations", json={"steps": steps}), 201)["id"]
    exclude = [{"label": "Secret project 3", "reason": "Secret reason"}]
    request = STUDY | {"dataset_id": dataset, "form": "square_root", "exclude": exclude} | options
    model = ok(client.post("/v1/models", json=request), 201)["id"]
    version = ok(client.post("/v1/library/airframe/versions", json={"model_id": model, "note": "Secret note"}), 201)
    ok(client.put("/v1/library/airframe/aliases/approved", json={"version": version["version"]}, headers=BOARD))
    return model


def programme(client, **more):
    prices = ok(client.post("/v1/datasets", json={"name": "Secret index", "columns": PRICES}), 201)["id"]
    wing = fit(client, upload(client))
    request = {
        "name": "Programme",
        "base_year": 2025,
        "index": {"dataset_id": prices, "year": "fy", "raw": "level", "weighted": "outlays", "future_rate": 0.02},
        "elements": [
            {"name": "Body", "model": "airframe@approved", "inputs": ITEM, "spend": {"start": 2029, "years": 4}},
            {"name": "Wing", "model": wing, "inputs": {"x": 3}},
            {"name": "Tools", "cost": 20, "base_year": 2018, "probability": 0.3},
            {"name": "Fee", "cost": 9, "then_year": True, "spend": {"start": 2027, "years": 1}},
        ],
        "trials": 500,
    }
    return ok(client.post("/v1/estimates", json=request | more), 201)


def everything(client):
    return [every(client, f"/v1/{kind}") for kind in ("datasets", "models", "estimates", "library", "events")]


def test_every_kind_of_model_predicts_the_same_on_postgres(sender, make_client, postgres):
    receiver, dataset = make_client(postgres.new_database()), upload(sender, projects())
    for kind, options in FITS.items():
        model = ok(sender.post("/v1/models", json=STUDY | options | {"dataset_id": dataset}), 201)["id"]
        (there,) = imported(receiver, export(sender, f"/v1/models/{model}", disclose=True))["models"]

        assert predictions(receiver, there["id"], items_for(kind)) == predictions(sender, model, items_for(kind)), kind


def test_a_name_and_an_estimate_cross_with_the_same_numbers_and_no_secret(sender, any_client, tmp_path):
    model, receiver = airframe(sender), any_client
    earlier = programme(sender)
    estimate = programme(sender, revision_of=earlier["id"])
    name, file = export(sender, "/v1/library/airframe@approved"), export(sender, f"/v1/estimates/{estimate['id']}")

    (version,) = imported(receiver, name)["library"]
    answer = imported(receiver, file)
    there = ok(receiver.get(f"/v1/estimates/{answer['estimates'][0]['id']}"))
    again = ok(receiver.post("/v1/estimates/previews", json=there["spec"]))
    (tmp_path / "estimate").write_bytes(file)

    assert (version["name"], answer["library"]) == ("airframe", [version | {"new": False}])
    assert predictions(receiver, "airframe@1") == predictions(sender, model)
    assert ok(receiver.get("/v1/library/airframe"))["aliases"] == {}
    for field in "total", "years":
        assert there[field] == again[field] == estimate[field]
    assert [one["code"] for one in there["warnings"]] == [one["code"] for one in estimate["warnings"]]
    assert costline.load_estimate(tmp_path / "estimate").total.funded == estimate["total"]["funded"]
    with pytest.raises(costline.Refusal, match="load_estimate"):
        costline.load(tmp_path / "estimate")
    private = [b"Secret", earlier["id"].encode(), ok(sender.get(f"/v1/models/{model}"))["dataset_id"].encode()]
    assert [text for text in private if text in name + file] == []
    years = [one["year"] for one in orjson.loads(file)["estimate"]["index"]]
    assert years == [2018, 2020, 2025, *range(2027, 2033)]
    assert "Imported from a file" in receiver.get(f"/v1/estimates/{there['id']}/report").text
    assert receiver.get(f"/v1/estimates/{there['id']}/workbook").status_code == 200


def test_an_import_is_recorded_once(sender, receiver):
    model = airframe(sender)
    file = export(sender, f"/v1/estimates/{programme(sender)['id']}")
    first, stored = imported(receiver, file), everything(receiver)
    second = ok(receiver.post("/v1/imports", files={"file": ("a.json", file)}, headers=BOARD), 201)
    document = ok(receiver.get("/v1/models/airframe@1"))

    assert everything(receiver) == stored
    assert second == {kind: [one | {"new": False} for one in listed] for kind, listed in first.items()}
    assert [(by, action) for by, action, _ in acts(receiver)] == [
        ("Émile Roy", action)
        for action in ("model.imported", "model.imported", "version.filed", "dataset.created", "estimate.imported")
    ]
    assert document["created_by"] == "Émile Roy"
    assert [document["origin"][field] for field in ("sent_by", "id", "library")] == ["ana", model, "airframe@1"]


def test_an_import_extends_only_the_name_that_came_from_the_same_sender(sender, receiver):
    own = airframe(receiver, form="power")
    airframe(sender)
    estimate = programme(sender)
    first = imported(receiver, export(sender, f"/v1/estimates/{estimate['id']}"))
    later = airframe(sender, form="linear")
    second = imported(receiver, export(sender, "/v1/library/airframe"))
    there = ok(receiver.get(f"/v1/estimates/{first['estimates'][0]['id']}"))

    assert [(one["name"], one["version"]) for one in first["library"] + second["library"]] == [
        ("airframe-2", 1),
        ("airframe-2", 2),
    ]
    assert ok(receiver.get("/v1/models/airframe@latest"))["id"] == own
    assert predictions(receiver, "airframe-2@latest") == predictions(sender, later)
    assert (there["total"], there["spec"]["elements"][0]["model"]) == (estimate["total"], "airframe-2@1")


def test_an_older_version_never_becomes_the_latest(sender, receiver):
    airframe(sender)
    later = airframe(sender, form="linear")
    filed = [imported(receiver, export(sender, f"/v1/library/airframe@{number}"))["library"][0] for number in (2, 1)]

    assert [one["name"] for one in filed] == ["airframe", "airframe-2"]
    assert predictions(receiver, "airframe@latest") == predictions(sender, later)


def test_an_imported_model_reports_scores_and_says_what_it_lacks(sender, receiver):
    airframe(sender)
    imported(receiver, export(sender, "/v1/library/airframe"))
    path, own = "/v1/models/airframe@1", airframe(receiver)
    data = {"dataset_id": ok(receiver.get(f"/v1/models/{own}"))["dataset_id"]}
    level = {"priors": [{"kind": "level", "mean": 80, "cv": 0.1}]}

    for text in receiver.get(f"{path}/report", params=ITEM).text, Plain(receiver, "/app/models/airframe@1").text:
        assert "Imported by Émile Roy" in text and "sent by ana" in text and "no refit" in text
    assert receiver.get(f"{path}/workbook").status_code == 200
    assert receiver.get("/app/models/airframe@1", headers=TOOL).status_code == 200
    assert ok(receiver.post(f"{path}/scores", json=data))["metrics"]["n"] == 48
    assert ok(receiver.get(f"/v1/models/{own}/changes", params={"from": "airframe@1"}))["rows"]["removed"] == 47
    for action, body in ("refits", data), ("updates", level), ("analogies", {"inputs": ITEM}):
        assert "without its past projects" in receiver.post(f"{path}/{action}", json=body).json()["detail"]
    refused(receiver.get(f"{path}/diagnostics"), 422, "invalid_request")
    refused(receiver.get(f"{path}/export", headers=TOOL), 403, "forbidden")


def test_a_notebooks_model_is_imported_and_approved_and_an_export_is_loaded(receiver, tmp_path):
    model = costline.fit(projects(), **STUDY, form="power")
    model.save(tmp_path / "file")
    (there,) = imported(receiver, (tmp_path / "file").read_bytes())["models"]
    ok(receiver.post("/v1/library/wing/versions", json={"model_id": there["id"]}), 201)
    ok(receiver.put("/v1/library/wing/aliases/approved", json={"version": 1}, headers=BOARD))
    (tmp_path / "file").write_bytes(export(receiver, "/v1/library/wing@approved"))

    assert predictions(receiver, "wing@approved")[0]["upper"] == model.predict(ITEM)["upper"]
    assert costline.load(tmp_path / "file").predict(ITEM) == model.predict(ITEM)


def test_a_bad_file_stores_nothing(make_client, monkeypatch):
    client, file = make_client(max_body_bytes=50_000), FROZEN.read_bytes()
    bad = {
        "cut short": file[:-9],
        "has been changed": file.replace(b"Programme", b"Programmes"),
        "past the limit": file + b" " * 50_000,
        "later format": edited(file, "version", 2),
        "no covariance": edited(file, "models.1.fitted.uncertainty.root", [[1]]),
        "does not hold": edited(file, "library.0.model", 2),
        "no value for 2018": edited(file, "estimate.index", lambda years: years[1:]),
        "not a saved model": b"{}",
    }
    for cause, content in bad.items():
        answer = client.post("/v1/imports", content=content)
        assert answer.status_code == 422 and cause in answer.json()["detail"]

    def fail(*_):
        raise costline.Refusal("busy", "The last write fails.")

    monkeypatch.setattr(imports, "insert_estimate", fail)
    refused(client.post("/v1/imports", content=file), 503, "busy")
    assert everything(client) == [[]] * 5


def test_a_mutated_estimate_is_refused_or_stored(client):
    dice, file = random.Random(0), FROZEN.read_bytes()
    parts = [lambda content: content["estimate"], lambda content: content["library"]]
    statuses = {
        client.post("/v1/imports", content=mutated(file, dice, parts[at % 5 == 0])).status_code for at in range(150)
    }

    assert statuses == {201, 422}


def test_an_estimate_whose_request_gives_another_budget_says_so(client):
    (there,) = imported(client, edited(FROZEN.read_bytes(), "estimate.request.elements.2.cost", 200))["estimates"]

    assert "the sender's budget was" in ok(client.get(f"/v1/estimates/{there['id']}"))["warnings"][-1]["message"]


def test_the_frozen_export_still_opens_with_its_numbers(client):
    """Never write this file again: partners hold others like it."""
    file = orjson.loads(FROZEN.read_bytes())
    (there,) = imported(client, FROZEN.read_bytes())["estimates"]
    fitted = file["models"][0]["fitted"]
    root = np.dot(fitted["parameters"], [1, ITEM["mass"] ** 0.5, ITEM["power"] ** 0.5])

    assert predictions(client, "airframe@1")[0]["estimate"] == pytest.approx(root**2 + fitted["bias"]["variance"])
    assert ok(client.get(f"/v1/estimates/{there['id']}"))["total"]["funded"] == pytest.approx(
        file["estimate"]["funded"]
    )


@pytest.mark.parametrize("dump", BEFORE_0_3, ids=lambda dump: dump.stem)
def test_what_an_earlier_release_stored_is_exported_without_its_cheapest_cost(dump, make_client, tmp_path):
    sender, expected = opened(dump, make_client, tmp_path)
    receiver, rows = make_client(), expected["question"]["rows"]
    for model in every(sender, "/v1/models"):
        path = f"/v1/models/{model['id']}"
        (exact,) = imported(receiver, export(sender, path, disclose=True))["models"]
        (plain,) = imported(receiver, file := export(sender, path))["models"]
        floor = orjson.loads(export(sender, path, disclose=True))["models"][0]["fitted"].get("floor")

        assert predictions(receiver, exact["id"], rows) == predictions(sender, model["id"], rows), model["name"]
        if floor:
            assert not {floor, model["details"]["floor"]} & set(numbers_in(file))
            assert "rounded" in ok(receiver.get(f"/v1/models/{plain['id']}"))["warnings"][-1]["message"]
    for estimate in every(sender, "/v1/estimates"):
        assert "Run it again" in sender.get(f"/v1/estimates/{estimate['id']}/export").json()["detail"]


def test_the_pages_say_what_a_file_holds_ask_before_disclosing_and_import_it(sender, receiver):
    data = projects() | {"maker": ["Acme", *["Brill"] * 20, *["Cole"] * 27]}
    model = fit(sender, upload(sender, data), predictors=["mass", "maker"])
    page = Plain(sender, f"/app/models/{model}").follow("Export")

    assert "covariance" in page.text and "Acme, Brill, Cole" in page.text and "one project apart" in page.text
    assert "'Acme' has one row" in "".join(page.press("Download the file").faults.values())
    file = page.fill({"The receiver may learn that project’s cost": True}).press("Download the file").response.content
    assert file == export(sender, f"/v1/models/{model}", disclose=True)
    page = Plain(receiver, "/app/models").follow("Import a file").upload(file[:-1], button="Import it")
    assert "cut short" in "".join(page.faults.values())
    assert "sent by ana" in page.upload(file, button="Import it").follow("y: linear OLS").text
