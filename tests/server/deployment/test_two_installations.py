"""Two running services, which share nothing, pass a library name and an estimate across."""

from tests.support.calls import fit, ok, predict, upload
from tests.support.service import serving


def test_both_give_the_same_numbers(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("office")) as office, serving(tmp_path_factory.mktemp("partner")) as partner:
        ours, theirs = office.client, partner.client
        ok(ours.post("/v1/library/line/versions", json={"model_id": fit(ours, upload(ours))}), 201)
        project = {"elements": [{"name": "One", "model": "line@latest", "inputs": {"x": 3}}]}
        estimate = ok(ours.post("/v1/estimates", json=project), 201)
        for path in "/v1/library/line", f"/v1/estimates/{estimate['id']}":
            stored = ok(theirs.post("/v1/imports", content=ours.get(f"{path}/export").content), 201)

        assert ok(predict(theirs, "line@1"))["predictions"] == ok(predict(ours, "line@1"))["predictions"]
        assert ok(theirs.get(f"/v1/estimates/{stored['estimates'][0]['id']}"))["total"] == estimate["total"]
