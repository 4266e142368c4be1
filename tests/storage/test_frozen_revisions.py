"""An estimate that release 0.2.0 stored is marked, rerun and compared like any other."""

import pytest

from tests.storage.test_frozen import DUMPS, opened
from tests.support.calls import every, ok


def test_an_estimate_of_an_earlier_release_is_rerun_and_compared(make_client, tmp_path):
    client, _ = opened(next(dump for dump in DUMPS if dump.stem == "0.2.0"), make_client, tmp_path)
    (old,) = every(client, "/v1/estimates")
    stated, cost = next(
        pair for pair in zip(old["spec"]["elements"], old["elements"], strict=True) if "@" in (pair[0]["model"] or "")
    )
    assert old["revision_of"] is None
    name, _, alias = stated["model"].partition("@")
    assert ok(client.get("/v1/estimates?stale=true"))["items"] == []

    again = ok(client.post(f"/v1/estimates/{old['id']}/reruns"), 201)
    changes = ok(client.get(f"/v1/estimates/{again['id']}/changes"))

    moved = pytest.approx(again["total"]["funded"] - old["total"]["funded"])
    assert [(step["cause"], step["change"]) for step in changes["steps"]] == [("method", moved)]
    assert ok(client.get(f"/v1/estimates/{old['id']}/changes?from={old['id']}"))["steps"] == []
    assert "has been revised" in client.get(f"/app/estimates/{old['id']}").text
    client.delete(f"/v1/estimates/{again['id']}")
    other = next(one["id"] for one in every(client, "/v1/models") if one["id"] != cost["model_id"])
    version = ok(client.post(f"/v1/library/{name}/versions", json={"model_id": other}), 201)["version"]
    ok(client.put(f"/v1/library/{name}/aliases/{alias}", json={"version": version}))
    assert [one["id"] for one in ok(client.get(f"/v1/estimates?stale=true&model={name}"))["items"]] == [old["id"]]
