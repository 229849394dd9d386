"""Warm worker processes, for calls that hold the GIL or cannot be interrupted. Stopping one kills it."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from explorer.errors import Stopped

MOST_WORKERS = 4

#: Seconds that an unwanted call gets to finish, since a new worker would take longer to warm up.
GRACE = 2.0


class WorkerDied(RuntimeError):
    def __init__(self) -> None:
        super().__init__("A worker process ended unexpectedly, perhaps for lack of memory. Try again.")


class Worker:
    """A child that answers pickled calls over its own pipes. It ends when its parent does."""

    def __init__(self) -> None:
        # -P keeps the working folder, which may hold anything, off the child's import path.
        roots = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "explorer.runtime.worker_main", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, roots))},
        )
        self.busy = False
        self.modules: set[str] = set()  #: of the functions that it has run, and so has warm

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], check: Callable[[], None]) -> Any:
        """Whether the call failed, and its error or result. `check` is polled, and may raise Stopped."""
        answer: Future[Any] = Future()
        # A daemon, since Python would wait for any other thread before it came to killing the workers.
        threading.Thread(target=self._exchange, args=((function, args), answer), daemon=True).start()
        try:
            while wait([answer], timeout=0.05).not_done:
                check()
        except Stopped:
            if wait([answer], timeout=GRACE).not_done:
                raise
        self.modules.add(function.__module__)
        return answer.result()

    def _exchange(self, call: Any, answer: Future[Any]) -> None:
        try:
            pickle.dump(call, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            answer.set_result(pickle.load(self.process.stdout))
        except Exception as error:
            broken = isinstance(error, EOFError | OSError | pickle.UnpicklingError)
            answer.set_exception(WorkerDied() if broken or self.process.stdout.closed else error)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.process.stdin.raw.close()  # closing the buffers would wait for `_exchange`
        self.process.stdout.raw.close()


class Workers:
    def __init__(self) -> None:
        self._workers: list[Worker] = []
        self._lock = threading.RLock()
        self._places = threading.Semaphore(MOST_WORKERS)
        self._own_place: dict[str, threading.Semaphore] = {}
        atexit.register(self.close)

    def one_at_a_time(self, module: str) -> None:
        """Make calls into a module wait for each other, and for nothing else."""
        self._own_place[module] = threading.Semaphore(1)

    def run(self, check: Callable[[], None], function: Callable[..., Any], *args: Any) -> Any:
        places = self._own_place.get(function.__module__, self._places)
        while not places.acquire(timeout=0.05):
            check()
        worker = self._take(function.__module__)
        try:
            failed, result = worker.call(function, args, check)
            worker.busy = False
        except BaseException:
            worker.kill()
            raise
        finally:
            places.release()
        if failed:
            raise result
        return result

    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._living()]

    def close(self) -> None:
        for worker in self._living():
            worker.kill()

    def _living(self) -> list[Worker]:
        with self._lock:
            for dead in [worker for worker in self._workers if worker.process.poll() is not None]:
                self._workers.remove(dead)
                dead.kill()
            return list(self._workers)

    def _take(self, module: str) -> Worker:
        """An idle worker, for choice one that has run this module before, or else a new one."""
        with self._lock:
            idle = [worker for worker in self._living() if not worker.busy]
            if not idle:
                idle.append(Worker())
                self._workers += idle
            worker = max(idle, key=lambda worker: (module in worker.modules, -len(worker.modules)))
            worker.busy = True
            return worker


WORKERS = Workers()
