import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from costline import progress
from costline.threads import in_threads, one_ahead, one_blas_thread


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


def test_results_keep_their_order_and_each_thread_has_the_callers_settings():
    meeting = threading.Barrier(2, timeout=10)

    def work(item):
        meeting.wait()
        return item, np.geterr()["divide"]

    with np.errstate(divide="raise"):
        assert in_threads(work, range(6)) == [(item, "raise") for item in range(6)]


@pytest.mark.parametrize("in_the_caller", [True, False])
def test_a_stop_in_either_thread_ends_the_work_in_both(in_the_caller):
    caller, meeting, stopped = threading.current_thread(), threading.Barrier(2, timeout=10), threading.Event()
    started, ended = [], []

    def watcher(_):
        if len(started) >= 2 and (stopped.is_set() or (threading.current_thread() is caller) == in_the_caller):
            stopped.set()
            raise progress.Stopped

    def work(item):
        started.append(item)
        meeting.wait()
        if (threading.current_thread() is caller) != in_the_caller:
            stopped.wait(10)
        ended.append(item)

    with pytest.raises(progress.Stopped), progress.watching(watcher):
        in_threads(work, range(100))
    assert sorted(started) == sorted(ended) == [0, 1]


def test_blas_keeps_to_one_thread_until_the_last_caller_leaves():
    def counts():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        with one_blas_thread:
            with one_blas_thread:
                assert counts() == {1}
            assert counts() == {1}
        assert counts() == {2}
