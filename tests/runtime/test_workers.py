import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from explorer.errors import Stopped
from explorer.runtime import workers
from explorer.runtime.workers import WorkerDied, Workers
from tests.browser.driver import eventually

BUSY_PARENT = """
import os, threading, time
from explorer.runtime.workers import WORKERS
pid = WORKERS.run(int, os.getpid)
waiting = threading.Event()
threading.Thread(target=WORKERS.run, args=(waiting.set, time.sleep, 3600), daemon=True).start()
waiting.wait()
print(pid, flush=True)
while True:  # one long sleep would miss a signal that comes just as it begins
    time.sleep(0.05)
"""


def carry_on():
    pass


def stop():
    raise Stopped


@pytest.fixture
def pool():
    pool = Workers()
    yield pool
    pool.close()


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def test_a_worker_stays_warm_after_printing_and_after_an_error(pool):
    pid = pool.run(carry_on, os.getpid)
    assert pool.run(carry_on, os.write, 1, b"noise\n") == 6
    with pytest.raises(ValueError, match="many"):
        pool.run(carry_on, int, "many")
    assert pool.pids() == [pool.run(carry_on, os.getpid)] == [pid] != [os.getpid()]


def test_stop_kills_only_the_worker_of_that_call(pool, monkeypatch):
    monkeypatch.setattr(workers, "GRACE", 0.1)
    other, waiting = pool.run(carry_on, os.getpid), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        elsewhere = thread.submit(pool.run, waiting.set, time.sleep, 3600)
        waiting.wait()
        seen = set()
        with pytest.raises(Stopped):
            pool.run(lambda: (seen.update(pool.pids()), stop()), time.sleep, 3600)
        left, interrupted = pool.pids(), elsewhere.done()
        pool.close()
    (killed,) = seen - {other}
    assert left == [other] and not interrupted and not psutil.pid_exists(killed)


def test_a_stopped_call_that_ends_within_the_grace_keeps_its_worker(pool):
    pid = pool.run(carry_on, os.getpid)
    pool.run(stop, time.sleep, 0.2)
    assert pool.pids() == [pid]


def test_a_worker_that_dies_is_reported_and_replaced(pool):
    with pytest.raises(WorkerDied):
        pool.run(carry_on, os._exit, 9)
    idle = pool.run(carry_on, os.getpid)
    os.kill(idle, signal.SIGKILL)
    eventually(lambda: has_ended(idle))
    assert pool.run(carry_on, os.getpid) != idle


@pytest.mark.parametrize(("alone", "started"), [("time", 1), ("json", 2)])
def test_calls_into_a_module_can_be_made_to_share_one_worker(pool, alone, started):
    pool.one_at_a_time(alone)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda _: pool.run(carry_on, time.sleep, 0.3), range(2)))
    assert len(pool.pids()) == started


def test_a_worker_runs_neither_the_users_script_nor_files_in_the_working_folder(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "pickle.py").write_text("raise SystemExit('imported')")
    (tmp_path / "script.py").write_text(
        "from explorer.runtime.workers import WORKERS\nprint(WORKERS.run(int, abs, -3))"
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], cwd=tmp_path / "here", capture_output=True, timeout=60
    )
    assert (done.stdout.split(), done.stderr) == ([b"3"], b"")


def test_a_worker_that_holds_a_lock_between_processes_ends_without_a_warning():
    lock = "import multiprocessing, sys; sys.lock = multiprocessing.get_context('spawn').RLock()"
    script = f"from explorer.runtime.workers import WORKERS; WORKERS.run(int, exec, {lock!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_process_ends_at_once_and_takes_its_busy_worker_along(ending):
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stdout=subprocess.PIPE) as parent:
        try:
            worker = int(parent.stdout.readline())
            parent.send_signal(ending)
            parent.wait(10)
        finally:
            parent.kill()
    eventually(lambda: has_ended(worker), seconds=10)
