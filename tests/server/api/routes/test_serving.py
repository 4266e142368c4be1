"""When a model is loaded, and when it is checked against the database, on a clock that the test moves."""

import asyncio
from types import SimpleNamespace

import pytest

from costline.server.operations.predictions import serving
from tests.support.calls import estimate, fit, predict, refused, upload


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(serving, "time", clock)
    return clock


def test_a_model_deleted_by_another_process_is_refused_a_second_later(make_client, clock):
    here, elsewhere = make_client(), make_client()
    model_id = fit(here, upload(here))
    estimate(here, model_id)
    elsewhere.delete(f"/v1/models/{model_id}")

    assert estimate(here, model_id) == pytest.approx(30.8)
    clock.now = 1.0
    refused(predict(here, model_id), 404, "not_found")


def test_one_caller_renews_the_trust_while_the_others_are_served(client, clock):
    model_id, served = fit(client, upload(client)), client.app.state.service.served
    model = served.load(model_id)

    clock.now = 0.9
    assert [served.ready(model_id) is model for _ in range(3)] == [False, True, True]
    clock.now = 1.0
    assert served.ready(model_id) is None
    assert served.load(model_id) is served.ready(model_id) is model


def test_all_who_wait_share_one_load_even_with_no_cache_and_the_first_of_them_gone(make_client, monkeypatch):
    client = make_client(model_cache_bytes=0)
    model_id, service = fit(client, upload(client)), client.app.state.service
    reads, read = [], service.workspace.store.model
    monkeypatch.setattr(service.workspace.store, "model", lambda id: reads.append(id) or read(id))

    async def crowd():
        first, *others = (asyncio.ensure_future(service.served_model(model_id)) for _ in range(30))
        await asyncio.sleep(0)
        first.cancel()
        return await asyncio.gather(*others)

    assert len(set(map(id, asyncio.run(crowd())))) == 1
    assert reads == [model_id]
