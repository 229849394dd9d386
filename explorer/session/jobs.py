"""Running work off the page's thread, so that a newer request replaces an older one."""

import logging
import math
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Literal

import param

from explorer.errors import InputError, Stopped
from explorer.runtime.parallel import offloader
from explorer.runtime.workers import WORKERS, WorkerDied

#: Runs a function on the page's own thread, soon.
Post = Callable[[Callable[[], None]], None]

#: Long jobs work for this long between showing what they have done, since redrawing holds them up.
RECORD_SECONDS = 4.0

log = logging.getLogger("explorer")
_running: set[Job] = set()  #: in all tabs
_clicks: set[Job] = set()  #: those of them that somebody is waiting for


class Job:
    """One run of some work. Calling it reports progress, and raises `Stopped` once it is not wanted."""

    def __init__(self, title: str, post_draft: Callable[[Job], None], unanswered: set[Job]) -> None:
        self.step, self.done = title, 0.0
        self.started = self._step_started = time.monotonic()
        self.cancelled = threading.Event()
        self.draft: Any = None  #: a result that is not yet final
        self.shown = threading.Event()
        self._post_draft, self._unanswered, self._due = post_draft, unanswered, -math.inf

    def __call__(self, step: str, done: float) -> None:
        self.check()
        if step and (step != self.step or done < self.done):
            self.step, self._step_started = step, time.monotonic()
        self.done = done

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Stopped

    def publish(self, draft: Any) -> None:
        """Show a result that is not yet final."""
        self.draft = draft
        self.shown.clear()
        self._post_draft(self)

    def record(self, draft: Any) -> None:
        """Between the trials of a long job: keep those done, and let the page and any click go first.

        The page is redrawn now and then, and never during a trial, whose run time it would distort.
        """
        self.draft = draft
        if due := time.monotonic() > self._due:
            self.publish(draft)
        while not self.shown.wait(0.05):
            self.check()
        while (_clicks | self._unanswered) - {self}:
            self.cancelled.wait(0.05)
            self.check()
        if due:
            self._due = time.monotonic() + RECORD_SECONDS

    @property
    def seconds_left(self) -> float | None:
        """Of this step, once there is enough to go by."""
        spent = time.monotonic() - self._step_started
        return spent * (1 - self.done) / self.done if spent > 1 and self.done > 0.02 else None


class State(param.Parameterized):
    """Values that views subscribe to."""

    def put(self, **values: Any) -> None:
        """Set those that differ, so that subscribers hear only of real changes. Tables count by identity."""
        for name, value in values.items():
            old = getattr(self, name)
            comparable = isinstance(old, Hashable) and isinstance(value, Hashable)
            if old is not value and not (comparable and old == value):
                setattr(self, name, value)


class Slot[T](State):
    """The place of one result. It runs one job at a time, and only the newest request's result arrives.

    All methods are for the page's thread. `value` stays until a newer one comes, so check `current`.
    """

    value: T | None = param.Parameter()  # type: ignore[assignment]
    current: Any = param.Boolean(
        doc="`value` belongs to the newest request, though it may still be settling."
    )
    status: Any = param.Selector(objects=["idle", "waiting", "running", "done", "stopped", "failed"])

    def __init__(
        self, jobs: Jobs, title: str, click: bool = True, arrived: Callable[[T], None] | None = None
    ) -> None:
        """Jobs that are not clicks are the long ones, which give way to them."""
        super().__init__()
        jobs.slots.append(self)
        self.title = title
        self.error: Exception | None = None
        self.job: Job | None = None
        self.on_request = False
        self._jobs, self._click, self._arrived = jobs, click, arrived
        self._key: Hashable = None
        self._work: Callable[[Job], T] | None = None

    @property
    def latest(self) -> T | None:
        """The value, unless it is of an earlier request."""
        return self.value if self.current else None

    @property
    def busy(self) -> bool:
        return self.status == "running" or self._work is not None

    def want(self, key: Hashable, work: Callable[[Job], T], ready: bool = True) -> None:
        """Ask for the result that `key` stands for. Until `ready`, only mark the old one as out of date."""
        if key != self._key or self.status == "idle":
            self._drop("waiting")
            self._key, self.current = key, False
        if self.status == "waiting":
            self._work = work if ready else None
            self._start()

    def run(self, work: Callable[[Job], T], key: Hashable = None) -> None:
        """Do something once, because the user pressed a button, in place of whatever was asked for before."""
        self.on_request = True
        self._drop("idle")
        self.want(key, work)

    def keep_if(self, key: Hashable) -> None:
        """For results made on request: forget one that was made for anything but `key`."""
        if key != self._key:
            self.clear()
            self._key = key

    def stop(self) -> None:
        if self.busy:
            self._take_draft()
            self._drop("stopped")

    def retry(self) -> None:
        if self.status in ("stopped", "failed"):
            self._drop("idle")

    def pause(self) -> None:
        """Want nothing for now. The value stays, as out of date."""
        if self.status != "idle" or self.current:
            self._drop("idle")
            self._key, self.current = None, False

    def clear(self) -> None:
        self.pause()
        self.put(value=None)

    def _drop(self, status: Literal["idle", "waiting", "stopped"]) -> None:
        self.status, self.error, self._work = status, None, None
        if self.job:
            self.job.cancelled.set()

    def _start(self) -> None:
        if self.job is None and self._work is not None:
            work, self._work, self.status = self._work, None, "running"
            jobs = self._jobs
            self.job = Job(self.title, lambda job: jobs.post(partial(self._show_draft, job)), jobs.unanswered)
            if self._click:
                _clicks.add(self.job)
                jobs.unanswered.add(self.job)
            threading.Thread(target=self._perform, args=(self.job, work), daemon=True).start()

    def _perform(self, job: Job, work: Callable[[Job], T]) -> None:
        offloader.set(partial(WORKERS.run, job.check))
        _running.add(job)
        try:
            self._jobs.post(partial(self._finish, job, work(job), None))
        except Exception as error:
            if not (job.cancelled.is_set() or isinstance(error, InputError | Stopped | WorkerDied)):
                log.exception("%s failed", self.title)
            self._jobs.post(partial(self._finish, job, None, error.with_traceback(None)))
        finally:
            _clicks.discard(job)
            _running.discard(job)

    def _take_draft(self) -> bool:
        job = self.job
        if job is None or job.cancelled.is_set() or job.draft is None or job.draft is self.value:
            return False
        self.value, self.current = job.draft, True
        return True

    def _show_draft(self, job: Job) -> None:
        try:
            if self._take_draft():
                self._jobs.changed()
        finally:
            job.shown.set()

    def _finish(self, job: Job, value: Any, error: Exception | None) -> None:
        self._jobs.post(partial(self._jobs.unanswered.discard, job))  # once what follows is drawn and sent
        self._take_draft()  # so that work which fails keeps what it had done
        self.job = None
        if job.cancelled.is_set():
            self._start()
        elif error is not None:
            self.status, self.error = "failed", error
        else:
            self.status, self.value, self.current = "done", value, True
            if self._arrived:
                self._arrived(value)
        self._jobs.changed()


class Jobs:
    """The slots of one browser tab."""

    def __init__(self, post: Post, changed: Callable[[], None]) -> None:
        self._post, self._changed = post, changed
        self.slots: list[Slot[Any]] = []
        self.unanswered: set[Job] = set()  #: clicks whose results the page has yet to draw

    def slot[T](
        self, title: str, *, click: bool = True, arrived: Callable[[T], None] | None = None
    ) -> Slot[T]:
        return Slot(self, title, click, arrived)

    def post(self, callback: Callable[[], None]) -> None:
        if self.slots:
            self._post(callback)

    def changed(self) -> None:
        if self.slots:
            self._changed()

    @property
    def busy(self) -> bool:
        return any(slot.busy for slot in self.slots)

    def forget(self) -> None:
        """Drop every finished result."""
        for slot in self.slots:
            if not slot.busy:
                slot.clear()

    def close(self) -> None:
        """Stop everything, and deliver nothing more."""
        slots, self.slots = self.slots, []
        for slot in slots:
            slot.clear()


def stop_all_jobs() -> None:
    for job in _running.copy():
        job.cancelled.set()


def explain(error: Exception) -> str:
    """An error as a sentence for the page."""
    if isinstance(error, InputError | WorkerDied):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other data sets, or choose a smaller size."
    return f"Something went wrong ({type(error).__name__}: {error}). The server's log has the details."
