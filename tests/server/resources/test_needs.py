"""What an operation claims covers what it allocates, and is not so generous that little can run at once."""

import tracemalloc

import numpy as np
import pytest

from costline.server.resources.account import Account
from tests.support.calls import fit, ok, study, upload

ROWS = 30_000
QUOTE = {"distribution": "triangular", "low": 1, "mode": 2, "high": 4}
ITEMS = [{"name": f"Item {at}", "x": at % 3} for at in range(ROWS)]


def elements(count, **source):
    return {"elements": [{"name": f"Part {at}", **source} for at in range(count)]}


def formula_step(text):
    return {"steps": [{"kind": "formula", "column": "z", "formula": text}]}


REQUESTS = {
    "fit": lambda dataset, model: ("/v1/models", study(dataset)),
    "powers": lambda dataset, model: (f"/v1/datasets/{dataset}/derivations", formula_step("(x/9)^" * 60 + "x")),
    "quotes": lambda dataset, model: ("/v1/estimates", elements(100, cost=QUOTE)),
    "risks": lambda dataset, model: ("/v1/estimates", elements(100, cost=QUOTE, probability=0.00123)),
    "models": lambda dataset, model: ("/v1/estimates", elements(50, model=model, inputs={"x": QUOTE})),
    "rows": lambda dataset, model: ("/v1/estimates", elements(1, model=model, rows=[{"x": QUOTE}] * 50)),
    "total": lambda dataset, model: (f"/v1/models/{model}/predictions", {"columns": {"x": [2] * 100}, "total": True}),
    "echo": lambda dataset, model: (
        f"/v1/models/{model}/predictions",
        {"rows": ITEMS, "echo": True, "on_fault": "skip"},
    ),
}


def measured(monkeypatch, send):
    """The request's charge, its peak and its response."""
    charges, keep_only = [], Account.keep_only

    def record(account, nbytes):
        charges.append(account._held + account._largest_claim)
        keep_only(account, nbytes)

    monkeypatch.setattr(Account, "keep_only", record)
    tracemalloc.start()
    response = send()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return max(charges), peak, response


@pytest.mark.parametrize(("before", "after"), [((60, 20_000), (61, 200)), ((60, 200), (61, 20_000))])
def test_changes_are_charged_once_for_the_elements_that_both_estimates_have(client, monkeypatch, before, after):
    old, new = (
        ok(client.post("/v1/estimates", json=elements(count, cost=QUOTE) | {"trials": trials}), 201)["id"]
        for count, trials in (before, after)
    )
    charge, peak, response = measured(monkeypatch, lambda: client.get(f"/v1/estimates/{new}/changes?from={old}"))

    ok(response)
    assert peak <= charge <= 3 * peak


@pytest.mark.parametrize("kind", REQUESTS)
def test_the_charge_is_above_the_peak_and_within_ten_times_it(client, monkeypatch, kind):
    x, noise = np.random.default_rng(0).uniform(1, 4, (2, ROWS))
    dataset = upload(client, {"x": x.tolist(), "y": (x * noise).tolist()})
    path, body = REQUESTS[kind](dataset, fit(client, dataset, form="power"))
    charge, peak, response = measured(monkeypatch, lambda: client.post(path, json=body))

    ok(response, 200 if path.endswith("predictions") else 201)
    assert peak <= charge <= 10 * peak
