"""Requests that storage could not take, or whose subject goes while they are read."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from costline.server.storage import library
from tests.support.calls import fit, ok, upload


def test_a_nul_is_refused_in_any_path_query_or_form(any_client):
    model_id = fit(any_client, upload(any_client))
    paths = {route.path for route in iter_route_contexts(any_client.app.routes) if "{" in route.path}
    for path in paths:
        assert any_client.get(re.sub(r"{\w+}", "a%00", path)).status_code == 404, path
    assert any_client.get("/app/draft?model=a%00").status_code == 422
    for form in (b"name=plant&note=a%00b", b"name=plant&note=a\0b"):
        assert any_client.post(f"/app/models/{model_id}/approval", content=form).status_code == 422


@pytest.mark.parametrize("path", ["/v1/library/plant", "/app/library/plant"])
@pytest.mark.parametrize(("filed_again", "status"), [(False, 404), (True, 200)])
def test_a_name_that_is_deleted_while_it_is_read(client, monkeypatch, path, filed_again, status):
    version = {"model_id": fit(client, upload(client))}
    ok(client.post("/v1/library/plant/versions", json=version), 201)
    ok(client.put("/v1/library/plant/aliases/approved", json={"version": 1}))
    aliases = library._aliases

    def aliases_and_then_delete(*arguments):
        monkeypatch.undo()
        found = aliases(*arguments)
        assert client.delete("/v1/library/plant").status_code == 204
        if filed_again:
            ok(client.post("/v1/library/plant/versions", json=version), 201)
        return found

    monkeypatch.setattr(library, "_aliases", aliases_and_then_delete)

    assert client.get(path).status_code == status
