"""A sketcher's cache of work between draws, with a clock that adds back the time which it saved."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, cast


@dataclass(frozen=True)
class _Entry:
    value: Any
    version: Hashable
    size: int
    costs: dict[Hashable, float]  #: seconds spent on this value, and on each kept value that it used


def bytes_of(value: Any) -> int:
    """Memory held by an array or anything with `nbytes`, or by a tuple, list, dict or object of those."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, tuple | list):
        return sum(map(bytes_of, value))
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return sum(map(bytes_of, members.values()))


class Memo:
    """Values by key; those unused for longest go first when `capacity` bytes are exceeded.

    It also keeps a clock that reads as if nothing had been kept, so that run times can be compared.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.held = 0  #: bytes
        self._entries: dict[Hashable, _Entry] = {}
        self.restart_clock()

    def restart_clock(self) -> None:
        """Start timing a draw. A kept value that it uses adds its original cost to the clock, once."""
        self._start = time.perf_counter()
        self._charged: set[Hashable] = set()  # keys whose cost is on the clock already
        self._charged_seconds = 0.0  # the sum of those costs
        self._used: list[dict[Hashable, float]] = [{}]  # the costs within each `compute` that is under way

    def charge(self, seconds: float) -> None:
        """Put the clock forward by work that the cache saved."""
        self._start -= seconds

    def clock(self) -> float:
        """Seconds that this draw would have taken so far, starting from nothing."""
        return time.perf_counter() - self._start

    def remember[T](self, key: Hashable, compute: Callable[[], T], version: Hashable = None) -> T:
        """The value kept under `key`, or else `compute()`, which may itself remember things.

        A key holds one `version` at a time. A value larger than the whole capacity is not kept.
        """
        entry = self._pop(key)
        if entry is None or entry.version != version:
            del entry  # frees the old version first
            entry = self._computed(key, compute, version)
        if entry.size <= self.capacity:
            while self.held + entry.size > self.capacity:
                self._pop(next(iter(self._entries)))
            self._entries[key] = entry
            self.held += entry.size
        saved = sum(seconds for part, seconds in entry.costs.items() if part not in self._charged)
        self.charge(saved)
        self._charged_seconds += saved
        self._charged.update(entry.costs)
        self._used[-1].update(entry.costs)
        return cast(T, entry.value)

    def _pop(self, key: Hashable) -> _Entry | None:
        entry = self._entries.pop(key, None)
        self.held -= entry.size if entry else 0
        return entry

    def _computed(self, key: Hashable, compute: Callable[[], Any], version: Hashable) -> _Entry:
        start = self.clock() - self._charged_seconds
        self._used.append({})
        try:
            value = compute()
        finally:
            used = self._used.pop()
        own = self.clock() - self._charged_seconds - start
        self._charged_seconds += own
        self._charged.add(key)
        return _Entry(value, version, bytes_of(value), {**used, key: own})
