import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import sqlalchemy as sa

from costline.columns import Column
from costline.data.tables import Table
from costline.data.tables.stored import to_bytes, write
from costline.errors import Refusal
from costline.server.storage import actor
from costline.server.storage.records import ComparisonRecord, ModelRecord
from costline.server.storage.store import Store

AWKWARD = '{"z": 1.10, "a": "Größe 費用 \\u0000 \'%s;--", "tiny": 5e-324}'.encode()


def document(id):
    return json.dumps({"id": id}).encode()


def model(id, dataset_id="data", refers_to=()):
    return ModelRecord(id, dataset_id, document(id), AWKWARD, refers_to)


def ids(store, kind):
    return {json.loads(text)["id"] for text in store.page(kind, 1000, None)[0]}


def code_of(call):
    with pytest.raises(Refusal) as caught:
        call()
    return caught.value.code


def writers():
    """A new thread has no actor until it is given one."""
    return ThreadPoolExecutor(8, initializer=actor._current.set, initargs=[actor.current_actor()])


@pytest.fixture
def store(database, acting):
    store = Store(database)
    store.add_dataset("data", document("data"), b"PAR1")
    return store


def test_what_is_stored_comes_back_byte_for_byte(store):
    store.add_dataset("other", AWKWARD, bytes(range(251)) * 10_000)
    store.add_model(model("parent"))
    store.add_model(model("child", None, ("parent",)))

    assert store.document("dataset", "other") == AWKWARD
    assert store.dataset_parquet("other") == bytes(range(251)) * 10_000
    assert store.model("child") == model("child", None, ("parent",))


def test_a_table_is_stored_as_it_is_written(store):
    table = Table([Column("x", "number", np.arange(400_000.0))], 400_000)
    store.add_dataset("long", document("long"), partial(write, table))

    assert store.dataset_parquet("long") == to_bytes(table)


def test_a_database_that_fails_under_a_writer_stores_nothing_and_says_so(store, database):
    def fill_the_disk(params, **_):
        if params.get("start"):
            raise sa.exc.OperationalError("INSERT", None, OSError("The disk is full"))

    table = Table([Column("x", "number", np.arange(400_000.0))], 400_000)
    sa.event.listen(database.engine, "before_execute", fill_the_disk, named=True)

    assert code_of(lambda: store.add_dataset("long", document("long"), partial(write, table))) == "busy"
    assert ids(store, "dataset") == {"data"}


@pytest.mark.parametrize("id", ["absent", "", "a\0b", "\ud800", "' OR '1'='1", "x" * 5000], ids=range(6))
def test_an_unknown_id_is_not_found(store, id):
    assert code_of(lambda: store.model(id)) == "not_found"
    assert code_of(lambda: store.delete("dataset", id)) == "not_found"


def test_adding_the_same_id_at_once_stores_it_once(store):
    def add(attempt):
        store.add_comparison(ComparisonRecord("race", "data", document("race"), model(f"attempt{attempt}")))
        store.add_model(model("alone"))

    with writers() as pool:
        list(pool.map(add, range(8)))

    assert ids(store, "comparison") == {"race"}
    assert ids(store, "model") == {"alone", store.recommended_model_id("race")}


def test_a_referent_that_has_gone_leaves_nothing_half_stored(store):
    orphan = model("orphan", refers_to=("gone",))

    assert code_of(lambda: store.add_model(model("orphan", "gone"))) == "not_found"
    assert code_of(lambda: store.add_model(orphan)) == "not_found"
    assert code_of(lambda: store.add_comparison(ComparisonRecord("c", "data", b"{}", orphan))) == "not_found"
    assert ids(store, "model") == ids(store, "comparison") == set()


def test_a_cascade_follows_references_and_spares_the_rest(store):
    store.add_dataset("other", document("other"), b"PAR1")
    store.add_model(model("root"))
    store.add_model(model("child", "other", ("root",)))
    store.add_comparison(ComparisonRecord("c", "other", document("c"), model("grandchild", "other", ("child",))))
    store.add_model(model("bystander", "other"))

    for kind, id in [("dataset", "data"), ("model", "root"), ("model", "grandchild")]:
        assert code_of(lambda: store.delete(kind, id)) == "in_use"  # noqa: B023
    assert set(store.delete("dataset", "data", cascade=True)) == {"data", "root", "child", "grandchild", "c"}
    assert (ids(store, "dataset"), ids(store, "model")) == ({"other"}, {"bystander"})
    assert ids(store, "comparison") == set()


def test_a_cascade_that_races_with_new_models_leaves_no_orphan(store):
    def act(number):
        try:
            if number == 20:
                store.delete("dataset", "data", cascade=True)
            else:
                store.add_model(model(f"m{number}"))
        except Refusal as refusal:
            return refusal.code

    with writers() as pool:
        outcomes = list(pool.map(act, range(60)))

    assert outcomes[20] is None
    assert set(outcomes) <= {None, "not_found"}
    assert ids(store, "model") == ids(store, "dataset") == set()


def test_pages_hold_steady_while_items_come_and_go(store):
    for id in "abcde":
        store.add_model(model(id))
    first, following = store.page("model", 2, None)
    store.delete("model", "d")
    store.add_model(model("f"))

    assert first == [document("e").decode(), document("d").decode()]
    assert store.page("model", 3, following) == (
        [document("c").decode(), document("b").decode(), document("a").decode()],
        None,
    )
