"""Who gets memory, who waits and who is turned away."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from costline import progress
from costline.errors import Refusal
from costline.server.resources import memory
from costline.server.resources.account import Account, NoRoom
from costline.server.resources.budget import RESERVE_BYTES, Budget, Reservation
from costline.server.resources.cache import BoundedCache
from costline.server.settings import Settings
from tests.support.service import eventually

MB = 2**20


def asking(budget, megabytes):
    reservation = Reservation()
    budget.ask(reservation, megabytes * MB)
    return reservation


def test_a_request_is_charged_its_holds_and_its_largest_claim():
    budget = Budget(100 * MB)
    with Account(budget, Settings()).charged():
        for charge, megabytes in (memory.hold, 5), (memory.claim, 30), (memory.claim, 20), (memory.hold, 7):
            charge(megabytes * MB, "this", "Send less.")
        during = budget.used

    assert (during, budget.used) == (42 * MB, 0)


def test_what_can_never_fit_is_refused_with_the_setting_and_the_way_out():
    account = Account(Budget(100 * MB), Settings())
    account.hold(60 * MB, "this body", "Send less.")
    with pytest.raises(Refusal) as refusal:
        account.claim(50 * MB, "this fit", "Use fewer terms.")

    assert (refusal.value.code, refusal.value.status) == ("too_large", 422)
    assert refusal.value.detail == (
        "This fit would take the request to about 110 MiB of memory, past the budget of 100 MiB "
        "(COSTLINE_MEMORY_BUDGET_BYTES). Use fewer terms."
    )


def test_newcomers_keep_their_order_but_small_work_and_work_under_way_pass():
    budget = Budget(100 * MB)
    running, large, modest, small = (asking(budget, megabytes) for megabytes in (50, 80, 10, 1))
    budget.ask(running, 70 * MB)

    assert [reservation.has // MB for reservation in (running, large, modest, small)] == [70, 0, 0, 1]
    budget.lower(running, 0)
    assert (large.has, modest.has) == (80 * MB, 10 * MB)


def test_small_work_has_a_reserve_and_no_more():
    budget = Budget(100 * MB)
    asking(budget, 100)

    assert sum(asking(budget, 1).has for _ in range(100)) == RESERVE_BYTES


def test_bodies_on_their_way_leave_half_for_work_unless_there_is_only_one():
    budget, (first, second, third) = Budget(1000 * MB), (Reservation(), Reservation(), Reservation())
    for body in first, second, third:
        budget.ask(body, 200 * MB, arriving=True)
    work = asking(budget, 300)

    assert (second.has, third.has, work.has) == (200 * MB, 0, 300 * MB)
    for reservation in third, second, work:
        budget.lower(reservation, 0)
    budget.ask(first, 900 * MB, arriving=True)
    assert first.has == 900 * MB


def test_when_two_wait_for_each_other_the_younger_gives_way():
    budget = Budget(100 * MB)
    older, younger = asking(budget, 40), asking(budget, 40)
    budget.ask(younger, 80 * MB)
    budget.ask(older, 80 * MB)

    assert (older.turned_away, younger.turned_away) == (False, True)
    budget.lower(younger, 0)
    assert older.has == 80 * MB


@pytest.mark.parametrize("seed", range(20))
def test_growing_claims_never_pass_the_budget_and_never_deadlock(seed):
    budget, chance = Budget(100 * MB), random.Random(seed)
    steps = {Reservation(): sorted(chance.sample([1, 2, 3, *range(5, 101, 5)], 4)) for _ in range(12)}
    finished = 0
    while steps:
        able = [reservation for reservation in steps if reservation.turned_away or reservation.has >= reservation.wants]
        assert able, "everyone waits"
        reservation = chance.choice(able)
        if reservation.turned_away or not steps[reservation]:
            finished += not reservation.turned_away
            budget.lower(reservation, 0)
            del steps[reservation]
        else:
            budget.ask(reservation, steps[reservation].pop(0) * MB, arriving=len(steps[reservation]) > seed % 4)
        assert budget.used == sum(reservation.has for reservation in steps) <= budget.total + RESERVE_BYTES
        assert sum(reservation.has for reservation in steps if reservation.has > 3 * MB) <= budget.total

    assert finished


def test_a_claim_waits_for_room_and_the_wait_is_not_working_time():
    budget = Budget(100 * MB)
    other, account = asking(budget, 80), Account(budget, Settings(max_memory_wait_seconds=600))
    with ThreadPoolExecutor(1) as pool:
        waiter = pool.submit(account.claim, 50 * MB, "this", "Send less.")
        eventually(lambda: Account(budget, Settings()).working_time() - account.working_time() > 0.1)
        budget.lower(other, 0)

    assert (waiter.result(), budget.used) == (None, 50 * MB)


def test_a_wait_ends_at_its_limit_or_when_the_work_is_stopped():
    budget = Budget(100 * MB)
    asking(budget, 80)

    def stop(_done):
        raise progress.Stopped

    with pytest.raises(NoRoom, match="COSTLINE_MEMORY_BUDGET_BYTES"):
        Account(budget, Settings(max_memory_wait_seconds=0.05)).claim(50 * MB, "this", "Send less.")
    with pytest.raises(progress.Stopped) as stopped, progress.watching(stop):
        Account(budget, Settings()).claim(50 * MB, "this", "Send less.")
    assert (stopped.type, budget.waiting, budget.used) == (progress.Stopped, 0, 80 * MB)


def test_the_caches_give_way_to_work_and_the_first_lent_to_goes_first():
    budget, tables, models = Budget(200 * MB), BoundedCache(500 * MB), BoundedCache(500 * MB)
    for cache in tables, models:
        budget.lend_to(cache)
        cache.put("one", 1, 80 * MB)
    work = asking(budget, 120)

    assert (tables.get("one"), models.get("one")) == (None, 1)
    budget.lower(work, 0)
    tables.put("two", 2, 80 * MB)
    assert tables.get("two") == 2
