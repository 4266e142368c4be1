"""Write a small database of today's format, with its answers: python -m tests.storage.freeze

Run it when a release changes the format. Keep the earlier files: every later version must open them all.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from fastapi.testclient import TestClient

from costline import __version__
from costline.api.docs import examples
from costline.app import create_app
from costline.settings import Settings
from tests.support.calls import ok

FOLDER = Path(__file__).parent / "frozen"

COLUMNS = examples.DATASETS["Columns"]["columns"] | {
    "late": [False, True, False, False, True, False, True, False, True, True, False, True],
    "delivered": [f"20{10 + row}-0{1 + row * 5 % 9}-15" for row in range(12)],
    "first": list(range(1, 120, 10)),
    "last": list(range(10, 121, 10)),
    "unit_cost": [101, 77, 70, 63, 61, 57, 56, 53, 52, 51, 49, 49],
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
    {"target": "late", "method": {"name": "logistic", "l2": 0.1}},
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
    answers = {id: ok(client.post(f"/v1/models/{id}/predictions", json=QUESTION))["predictions"] for id in ids}
    return {"dataset_id": dataset_id, "columns": COLUMNS, "question": QUESTION, "answers": answers}


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "costline.db")
        app = create_app(Settings(database_url=f"sqlite:///{path}", api_keys={}, run_jobs=False))
        with TestClient(app, base_url="http://127.0.0.1") as client:
            expected = fill(client)
        with closing(sqlite3.connect(path)) as connection:
            dump = "\n".join(connection.iterdump())
    (FOLDER / f"{__version__}.sql").write_text(dump + "\n", encoding="utf-8")
    (FOLDER / f"{__version__}.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
