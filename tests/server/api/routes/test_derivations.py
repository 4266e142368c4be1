"""Derived datasets over HTTP: what is stored, what rests on what, and how the lineage reads."""

import pytest

from costline.reports.lineage import lineage
from costline.server.operations.datasets import history
from tests.data.preparation.steps import append, correct, describe, formula, inflation, keep
from tests.support.calls import every, ok, refused, upload

PLANTS = "plant,x,cost,year\nAlder,1,6,2020\nBirch,2,9.5,2020\nCedar,3,330,2022\nDogwood,4,38,2022\nOak,9,oops,2022\n"


def derive(client, parent_id, *steps, name=None):
    return client.post(f"/v1/datasets/{parent_id}/derivations", json={"name": name, "steps": steps})


def study(client):
    """Two derivations, which end at the line y = 1.1 + 9.9 x."""

    def named(name, content):
        return ok(client.post("/v1/datasets", params={"name": name}, content=content), 201)["id"]

    ids = {
        "plants": named("Plants", PLANTS),
        "more": named("More", "plant,x,cost,year,mw\nElm,5,52,2022,1\nFir,7,1,2022,2\nYew,8,1,2022,some\n"),
        "index": named("Prices", "fy,raw\n2020,50\n2022,100\n"),
    }
    steps = [append(ids["more"]), keep("x <= 5") | {"reason": "Small plants"}]
    ids["small"] = ok(derive(client, ids["plants"], *steps, name="Small"), 201)["id"]
    steps = [
        correct("Cedar", cost=33) | {"reason": "A slip"},
        describe("cost", "$M"),
        inflation(dataset_id=ids["index"]),
        formula("y", "real"),
    ]
    return ids, ok(derive(client, ids["small"], *steps, name="Real"), 201)


def test_a_derived_dataset_is_stored_and_all_that_it_rests_on_is_in_use(any_client):
    ids, derived = study(any_client)

    assert ok(any_client.get(f"/v1/datasets/{derived['id']}")) == derived
    assert (derived["parent_id"], derived["label"], derived["steps"][0]["reason"]) == (ids["small"], "plant", "A slip")
    assert [row["y"] for row in every(any_client, f"/v1/datasets/{derived['id']}/rows")] == [12, 19, 33, 38, 52]
    assert ok(derive(any_client, ids["small"], *derived["steps"]), 201)["columns"] == derived["columns"]
    for id in ids.values():
        refused(any_client.delete(f"/v1/datasets/{id}"), 409, "in_use")


def test_its_models_have_its_money_and_the_warnings_of_every_upload(client):
    _, derived = study(client)
    request = {"dataset_id": derived["id"], "target": "y", "predictors": ["x"]}
    model = ok(client.post("/v1/models", json=request), 201)
    report = client.get(f"/v1/models/{model['id']}/report").text

    assert [one["estimate"] for one in model["coefficients"]] == pytest.approx([1.1, 9.9])
    assert (model["unit"], model["base_year"]) == ("$M", 2022)
    assert [warning["message"].partition(":")[0] for warning in derived["warnings"]] == [
        "In reading 'Plants'",
        "In reading 'More'",
        "In step 1 of 'Small'",
    ]
    assert "oops" in report


def test_the_lineage_tells_every_step_in_order(client):
    _, derived = study(client)
    rows = lineage(history(client.app.state.service.workspace, derived["id"])).rows

    assert sorted((row[0], row[3]) for row in rows[:3]) == [
        ("More", "3 read"),
        ("Plants", "5 read"),
        ("Prices", "2 read"),
    ]
    assert rows[3:6] == [
        ["Small", "Started from 'Plants'. Added the rows of 'More'.", None, "3 added, making 8"],
        ["Small", "Kept the rows where x <= 5.", "Small plants", "5 of 8 kept"],
        [
            "Real",
            "Started from 'Small'. Corrected 'cost'. In row 3 (Cedar), 'cost' was 330 and is now 33.",
            "A slip",
            "All 5",
        ],
    ]
    assert "to that of 2022, as 'real', by 'raw' in 'Prices'. The factors run from 1 to 2." in rows[7][1]


def test_a_bad_step_is_named_and_stores_nothing(client):
    id = upload(client)

    detail = refused(derive(client, id, keep("x > 1"), formula("z", "x +")), 422, "invalid_formula")
    assert detail.startswith("Step 2 (formula): At position 4 ")
    assert "Step 1 (append)" in refused(derive(client, id, append("absent")), 404, "not_found")
    assert "steps[0].where" in refused(derive(client, id, {"kind": "filter"}), 422, "invalid_request")
    assert [one["id"] for one in every(client, "/v1/datasets")] == [id]


def test_appending_is_held_to_the_memory_budget(make_client):
    client = make_client(memory_budget_bytes=16 * 2**20)
    id = upload(client, {"x": list(range(10_000))})

    assert "COSTLINE_MEMORY_BUDGET_BYTES" in refused(derive(client, id, *[append(id)] * 100), 422, "too_large")


def test_an_upload_may_choose_its_label(client):
    assert ok(client.post("/v1/datasets?label=X", content=PLANTS), 201)["label"] == "x"
    assert ok(client.post("/v1/datasets", json={"columns": {"a": ["p"], "b": [1]}, "label": "b"}), 201)["label"] == "b"
    refused(client.post("/v1/datasets?label=project", content=PLANTS), 422, "unknown_column")
