import os
import queue
import threading
import time
import weakref

import numpy as np
import psutil
import pytest

from explorer.errors import InputError, Stopped
from explorer.runtime.parallel import offload
from explorer.runtime.workers import WORKERS
from explorer.session.jobs import Jobs
from explorer.study.cache import Cache
from explorer.study.opening import study_of


@pytest.fixture
def lane():
    posted = queue.Queue()
    slot = Jobs(posted.put, lambda: None).slot("Work")

    def drain():
        while slot.job:
            posted.get(timeout=60)()

    return slot, drain


def test_no_trial_runs_while_the_page_draws_the_ones_before_it():
    posted, events = queue.Queue(), []

    def redraw():
        if table.latest:
            chart.want("chart", lambda _: "chart")
        if trials.latest:
            table.want("table", lambda _: "table")
        time.sleep(0.2)
        events.append(chart.latest)

    def work(job):
        job.record("first trial")
        events.append("second trial")

    jobs = Jobs(posted.put, redraw)
    trials, table, chart = jobs.slot("Trials", click=False), jobs.slot("Table"), jobs.slot("Chart")
    trials.run(work)
    while jobs.busy:
        posted.get(timeout=60)()
    assert events[:4] == [None, None, "chart", "second trial"]


def test_only_the_newest_request_runs_next_and_arrives(lane):
    slot, drain = lane
    release, ran = threading.Event(), []

    def work(number):
        def run(job):
            ran.append(number)
            release.wait()
            job.publish(f"draft of {number}")
            return number

        return run

    for number in range(50):
        slot.want(number, work(number))
    assert not slot.current
    release.set()
    drain()
    assert (ran, slot.latest) == ([0, 49], 49)
    slot.want(49, work(-1))
    assert slot.job is None


def test_a_failure_keeps_the_old_value_marked_as_old(lane):
    slot, drain = lane
    slot.want("good", lambda job: 1)
    drain()

    def fail(job):
        raise InputError("no")

    slot.want("bad", fail)
    drain()
    assert (slot.value, slot.latest, str(slot.error)) == (1, None, "no")


def test_stop_kills_a_worker_that_cannot_be_interrupted(lane):
    slot, drain = lane
    slot.want("who", lambda job: offload(os.getpid))
    drain()
    assert slot.latest in WORKERS.pids() and slot.latest != os.getpid()
    before = set(WORKERS.pids())
    slot.want("sleep", lambda job: offload(time.sleep, 3600))
    slot.stop()
    drain()
    (killed,) = before - set(WORKERS.pids())
    assert slot.status == "stopped" and not psutil.pid_exists(killed)


def test_results_are_computed_once_and_a_stopped_one_leaves_nothing():
    results, calls = Cache(2), []

    def stopped():
        raise Stopped

    with pytest.raises(Stopped):
        results.get("a", stopped, print)
    for key in "abacab":
        assert results.get(key, lambda key=key: calls.append(key) or key.upper(), print) == key.upper()
    assert calls == ["a", "b", "c", "b"]


def test_a_study_keeps_its_results_within_a_limit_in_bytes(path, monkeypatch):
    monkeypatch.setattr("explorer.study.study.CACHE_BYTES", 1 << 20)
    study, kept = study_of(path), []
    for key in range(12):
        kept.append(weakref.ref(study.remember(key, lambda: np.zeros(200_000, np.uint8))))
    assert [held() is not None for held in kept] == [False] * 7 + [True] * 5
