"""Write a small database of today's format, with its answers: python -m tests.storage.freeze

Run it when a release changes the format. Keep the earlier files: every later version must open them all.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from costline import __version__
from costline.server.api.docs import examples
from tests.support.calls import ok
from tests.support.in_process import app_client
from tests.support.people import ANA, BOARD, NAMED_KEYS

FOLDER = Path(__file__).parent / "frozen"

COLUMNS = examples.DATASETS["Columns"]["columns"] | {
    "late": [False, True, False, False, True, False, True, False, True, True, False, True],
    "delivered": [f"20{10 + row}-0{1 + row * 5 % 9}-15" for row in range(12)],
    "first": list(range(1, 120, 10)),
    "last": list(range(10, 121, 10)),
    "unit_cost": [101, 77, 70, 63, 61, 57, 56, 53, 52, 51, 49, 49],
    "rework": [0, 1, 0, 2, 0, 3, 6, 0, 9, 7, 0, 14],
}
LOTS = {"target": "unit_cost", "predictors": [], "lots": {"first_unit": "first", "last_unit": "last"}}
FITS = [
    {"predictors": ["weight", "band", "delivered"]},
    {"predictors": [{"column": "weight", "polynomial": 2}, {"interaction": ["weight", "power"]}]},
    {"predictors": [{"column": "weight", "spline": 3}, {"column": "power", "transform": "sqrt"}]},
    {"form": "power", "method": "lasso"},
    {"form": "power", "method": "zmpe"},
    {"form": "exponential", "method": "pls", "bias_correction": "smearing"},
    {"form": "triad", "predictors": ["weight"]},
    {"form": "unit_curve", **LOTS},
    {"form": "cumulative_curve", **LOTS},
    {"form": "unit_curve", "method": "ols", **LOTS},
    {"target": "late", "method": {"name": "logistic", "l2": 0.1}},
    {"form": "square_root", "method": "shrinkage", "predictors": ["weight", "band"]},
    {"form": "fourth_root"},
    {"form": "square_root", "target": "rework", "predictors": ["weight"]},
    {"form": "power", "method": "mupe"},
    {"form": "power", "interval": "by_size"},
    {"form": "power", "predictors": [{"column": "weight", "fixed": 0.5}, {"column": "power", "bounds": [0, 0.2]}]},
    {"predictors": ["weight", {"column": "band", "pool": True}]},
    {"predictors": ["weight", {"column": "band", "order": ["S", "X", "Ka"]}]},
]
QUESTION = {
    "rows": [
        {"weight": 50, "power": 60, "band": "X", "delivered": "2015-03-01", "first": 41, "last": 55},
        {"weight": 150, "power": 90, "band": "Ka", "delivered": "2024-11-30", "first": 121, "last": 140},
    ],
    "percentiles": [80],
}


def fill(client):
    """Store one of each kind of thing, and return what every model predicts."""

    def create(path, request):
        return ok(client.post(path, json=request), 201)

    dataset_id = create("/v1/datasets", {"columns": COLUMNS})["id"]
    study = {"dataset_id": dataset_id, "target": "cost", "predictors": ["weight", "power"]}
    ids = [create("/v1/models", study | fit)["id"] for fit in FITS]
    ids.append(create("/v1/models/from-equation", examples.EQUATIONS["A published line"])["id"])
    ids.append(create(f"/v1/models/{ids[-1]}/updates", examples.UPDATES["A similar item's actual cost"])["id"])
    comparison = create("/v1/comparisons", study | {"candidates": [{"method": "ols"}, {"form": "power"}]})
    ids.append(comparison["recommendation"]["model_id"])
    others = fill_a_project(client, create, dataset_id, ids)
    answers = {id: ok(client.post(f"/v1/models/{id}/predictions", json=QUESTION))["predictions"] for id in ids}
    documents = {path: ok(client.get(path)) for path in [f"/v1/comparisons/{comparison['id']}", *others]}
    return {
        "dataset_id": dataset_id,
        "columns": COLUMNS,
        "question": QUESTION,
        "answers": answers,
        "documents": documents,
    }


def fill_a_project(client, create, dataset_id, model_ids):
    """Prepared data, a filed model and its refit, an estimate, its revision and import, and a job. Returns paths."""
    prices = create("/v1/datasets", {"columns": {"year": [2020, 2024], "level": [100, 118]}})["id"]
    index = {"dataset_id": prices, "year": "year", "raw": "level", "future_rate": 0.02}
    rates = create("/v1/datasets", {"columns": {"band": ["X", "Ka"], "rate": [1, 1.2]}})["id"]
    steps = [
        {"kind": "filter", "where": "weight > 13", "reason": "Too small to compare"},
        {"kind": "describe", "column": "cost", "unit": "$M"},
        {"kind": "inflation", "column": "cost", "year": 2020, "base_year": 2024, "index": index},
        {"kind": "formula", "column": "with_fee", "formula": "1.1 * cost"},
        {"kind": "label", "column": "delivered"},
        {"kind": "lookup", "dataset_id": rates, "on": ["band"], "take": ["rate"]},
        {"kind": "lots", "quantity": "power"},
    ]
    prepared = create(f"/v1/datasets/{dataset_id}/derivations", {"name": "Prepared", "steps": steps})["id"]
    refit = create(f"/v1/models/{model_ids[3]}/refits", {"dataset_id": prepared})["id"]
    model_ids.append(refit)
    for version, model_id in enumerate([model_ids[3], refit], start=1):
        create("/v1/library/payload/versions", {"model_id": model_id, "note": "Reviewed"})
        ok(client.put("/v1/library/payload/aliases/approved", json={"version": version}, headers=BOARD))
    weight = {"distribution": "triangular", "low": 40, "mode": 50, "high": 70}
    elements = [
        {"name": "Payload", "model": "payload@approved", "inputs": {"weight": "mass", "power": 60}},
        {"name": "Retest", "cost": "0.2 * Payload", "probability": 0.3, "spend": {"start": 2026, "years": 2}},
        {"name": "Labour", "code": "3", "cost": 900, "unit": "hours", "convert": 0.0002},
    ]
    project = {"index": index, "inputs": {"mass": weight}, "elements": elements, "budget": 500}
    first = create("/v1/estimates", project)["id"]
    revision = create("/v1/estimates", project | {"fund_at": 70, "revision_of": first})["id"]
    file = client.get(f"/v1/estimates/{first}/export?disclose=true").content
    imported = ok(client.post("/v1/imports", content=file), 201)
    model_ids += [model["id"] for model in imported["models"]]
    job = ok(client.post("/v1/estimates", json=project, headers={"Prefer": "respond-async"}), 202)
    # A column of very many names is stored in another way, and here a dozen count as very many.
    with patch("costline.data.tables.stored._GROUP_ROWS", 4):
        named = create("/v1/datasets", {"columns": {"name": list("ZAYBXCWDVEUF"), "cost": COLUMNS["cost"]}})["id"]
    return [
        f"/v1/datasets/{named}/rows",
        f"/v1/datasets/{prepared}",
        f"/v1/datasets/{prepared}/rows",
        f"/v1/models/{refit}",
        "/v1/library/payload",
        f"/v1/library/{imported['library'][0]['name']}",
        *(f"/v1/estimates/{id}" for id in (first, revision, imported["estimates"][0]["id"])),
        f"/v1/jobs/{job['id']}",
        "/v1/events",
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "costline.db")
        with app_client(f"sqlite:///{path}", ANA, api_keys=NAMED_KEYS) as client:
            expected = fill(client)
        with closing(sqlite3.connect(path)) as connection:
            dump = "\n".join(connection.iterdump())
    for ending, text in (("sql", dump), ("json", json.dumps(expected))):
        # A released file must never be written over.
        with (FOLDER / f"{__version__}.{ending}").open("x", encoding="utf-8") as file:
            print(text, file=file)


if __name__ == "__main__":
    main()
