from costline.server.resources.cache import BoundedCache

MB = 2**20


def test_the_value_used_longest_ago_makes_room():
    cache = BoundedCache(10 * MB)
    for key in "abc":
        cache.put(key, key.upper(), 3 * MB)
    cache.get("a")
    cache.put("d", "D", 3 * MB)

    assert [cache.get(key) for key in "abcd"] == ["A", None, "C", "D"]


def test_a_value_past_the_whole_budget_pushes_nothing_out():
    cache = BoundedCache(10 * MB)
    cache.put("small", 1, MB)
    cache.put("huge", 2, 11 * MB)

    assert (cache.get("small"), cache.get("huge")) == (1, None)


def test_replacing_or_discarding_gives_the_room_back():
    cache = BoundedCache(10 * MB)
    cache.put("kept", 0, 4 * MB)
    for value in range(5):
        cache.put("replaced", value, 4 * MB)
    cache.discard(["replaced", "never there"])
    cache.put("new", 1, 4 * MB)

    assert [cache.get(key) for key in ("kept", "replaced", "new")] == [0, None, 1]


def test_values_that_claim_no_size_are_bounded_too():
    cache = BoundedCache(MB)
    for key in range(10_000):
        cache.put(str(key), key, 0)

    assert sum(cache.get(str(key)) is not None for key in range(10_000)) <= 256
