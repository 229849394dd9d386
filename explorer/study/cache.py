"""Results that are computed once, whichever thread asks first."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

from explorer.runtime.progress import Progress


@contextmanager
def holding(lock: Any, progress: Progress) -> Iterator[None]:
    """Take a lock, in a way that lets the waiting job be stopped."""
    while not lock.acquire(timeout=0.05):
        progress("Waiting for an earlier step", 0.0)
    try:
        yield
    finally:
        lock.release()


class Cache:
    """The most recently used results whose sizes add up to `capacity`. Work that fails leaves nothing."""

    def __init__(self, capacity: float, size: Callable[[Any], float] = lambda _: 1) -> None:
        self._capacity, self._size = capacity, size
        self._entries: OrderedDict[Hashable, tuple[Any, float]] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get[T](self, key: Hashable, compute: Callable[[], T], progress: Progress) -> T:
        with self._lock:
            lock = self._computing.setdefault(key, threading.Lock())
        with holding(lock, progress):
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
            value = compute()
            with self._lock:
                self._entries[key] = (value, self._size(value))
                while sum(size for _, size in self._entries.values()) > self._capacity:
                    self._entries.popitem(last=False)
            return value

    def forget(self, unwanted: Callable[[Any], bool]) -> None:
        with self._lock:
            for key in [key for key, (value, _) in self._entries.items() if unwanted(value)]:
                del self._entries[key]
