"""Short ways to make the usual requests, on a line whose fit is known by arithmetic."""

import numpy as np

from tests.support.service import eventually

# Least squares gives y = 1.1 + 9.9 x.
LINE = {"x": [1, 2, 3, 4, 5], "y": [12, 19, 33, 38, 52]}
LINE_CSV = b"x,y\n1,12\n2,19\n3,33\n4,38\n5,52\n"
AS_JOB = {"Prefer": "respond-async"}


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status, code):
    """Check that this is a well-formed problem, and return its detail."""
    problem = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (problem["status"], problem["code"]) == (status, code), problem
    return problem["detail"]


def upload(client, columns=LINE):
    return ok(client.post("/v1/datasets", json={"columns": columns}), 201)["id"]


def study(dataset_id, **more):
    return {"dataset_id": dataset_id, "target": "y", "predictors": ["x"], **more}


def fit(client, dataset_id, **more):
    return ok(client.post("/v1/models", json=study(dataset_id, **more)), 201)["id"]


def compare(client, dataset_id):
    request = study(dataset_id, candidates=[{"method": "ols"}, {"method": "ridge"}])
    return ok(client.post("/v1/comparisons", json=request), 201)


def predict(client, model_id, x=3, **options):
    return client.post(f"/v1/models/{model_id}/predictions", json={"rows": [{"x": x}]}, **options)


def estimate(client, model_id, x=3):
    return ok(predict(client, model_id, x))["predictions"][0]["estimate"]


def submit(client, request, path="/v1/comparisons"):
    """Queue a job, and return where to poll it."""
    response = client.post(path, json=request, headers=AS_JOB)
    ok(response, 202)
    return response.headers["location"]


def part_done(client, job):
    def running():
        state = ok(client.get(job))
        assert state["status"] in ("queued", "running"), f"ended too soon: give it more folds. {state}"
        return state["progress"] > 0

    eventually(running)


def ended(client, job):
    eventually(lambda: ok(client.get(job))["status"] not in ("queued", "running"))
    return ok(client.get(job))


def every(client, path, limit=100):
    """All the items of a list, page after page."""
    page = ok(client.get(path, params={"limit": limit}))
    items = page["items"]
    while page["next"] is not None:
        page = ok(client.get(path, params={"limit": limit, "cursor": page["next"]}))
        items += page["items"]
    return items


def slow_comparison(client):
    """A request that takes long enough to be caught in the middle."""
    values = np.random.default_rng(0).normal(size=(13, 200))
    values[0] += values[1:].sum(axis=0)
    columns = dict(zip(["y", *(f"x{number}" for number in range(12))], values.tolist(), strict=True))
    return {
        "dataset_id": upload(client, columns),
        "target": "y",
        "predictors": list(columns)[1:],
        "candidates": [{"name": f"net {number}", "method": "elastic_net"} for number in range(50)],
        "validation": {"folds": 200},
    }
