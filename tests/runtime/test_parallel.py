import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from explorer.errors import Stopped
from explorer.runtime.parallel import THREADS, map_blocks, meanwhile, serial_blas


def test_blocks_come_in_order_and_may_nest():
    nested = map_blocks(lambda count: sum(map_blocks(int, range(count))), range(40))
    assert list(nested) == [count * (count - 1) // 2 for count in range(40)]


def test_stopping_leaves_no_block_running_and_starts_few():
    started, running = [], threading.Semaphore(THREADS)

    def block(number):
        with running:
            started.append(number)

    def stop(step, done):
        if done >= 0.01:
            raise Stopped

    with pytest.raises(Stopped):
        list(map_blocks(block, range(1000), stop))
    assert 10 <= len(started) <= 10 + 2 * THREADS
    assert all(running.acquire(blocking=False) for _ in range(THREADS))


def test_overlapping_users_keep_blas_serial_until_the_last_leaves():
    first, second = serial_blas(), serial_blas()
    with serial_blas():
        pass

    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = threads()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert threads().count(1) >= 2  # NumPy's and SciPy's
    second.__exit__(None, None, None)
    assert threads() == before


def test_work_meanwhile_overlaps_and_is_stopped_at_the_end_whatever_fails():
    started, steps = threading.Event(), []

    def endless(progress):
        started.set()
        while len(steps) < 10_000:
            progress("Working", 0)
            steps.append(time.sleep(0.001))

    with pytest.raises(KeyError), meanwhile(endless, lambda _: 1 / 0):
        assert started.wait(60)
        raise KeyError
    taken = len(steps)
    time.sleep(0.02)
    assert len(steps) == taken < 10_000


def test_any_thread_can_make_blas_serial_while_an_earlier_one_lives_on():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def within():
        with serial_blas():
            return threads()

    within()  # loads SciPy's BLAS
    before = threads()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert [job.submit(within).result() for job in (first, second, first)] == [{1}] * 3
        assert threads() == before
