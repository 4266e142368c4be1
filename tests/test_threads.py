import threading

import pytest

from costline import progress
from costline.threads import in_threads, one_ahead


def test_items_run_side_by_side_and_answer_in_order():
    both = threading.Barrier(2, timeout=10)

    def squared(number):
        both.wait()
        return number**2

    assert in_threads(squared, range(6)) == [0, 1, 4, 9, 16, 25]


def test_the_first_item_s_failure_is_raised_though_it_comes_last():
    second_has_failed, started = threading.Event(), []

    def fail(number):
        started.append(number)
        if number == 0:
            second_has_failed.wait(10)
        second_has_failed.set()
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        in_threads(fail, range(9))
    assert sorted(started) == [0, 1]


def test_shared_work_is_not_shared_again():
    def stays_on_its_thread(_):
        return set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}

    assert all(in_threads(stays_on_its_thread, range(4)))


def test_a_watcher_stops_it():
    def stop(_):
        raise progress.Stopped

    with progress.watching(stop), pytest.raises(progress.Stopped):
        in_threads(pytest.fail, ["never started"] * 2)


def test_the_next_result_is_worked_out_while_this_one_is_used():
    begun = [threading.Event() for _ in range(3)]
    results = one_ahead(lambda number: begun[number].set() or number, range(3))

    assert next(results) == 0
    assert begun[1].wait(10) and not begun[2].is_set()
    assert list(results) == [1, 2]
