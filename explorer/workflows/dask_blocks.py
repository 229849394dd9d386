"""`Blocks` that live on the workers of a Dask cluster.

Everything reaches the cluster as a task, never as scattered data, so the scheduler can compute again
whatever a dead worker held.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from explorer.arrays import Array
from explorer.data.blocks import GROUP, Blocks, add_up
from explorer.runtime.parallel import serial_blas, spans
from explorer.runtime.progress import Progress, silent

#: Tasks submitted ahead of the result that is awaited, for each thread of the cluster.
AHEAD = 4


class _Step:
    """A function with its arguments, hidden from Dask, which would search tuples and lists for tasks."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function, self.args = function, args


@dataclass(frozen=True, eq=False)
class DaskBlocks(Blocks):
    """Block `i` is `sources[i]` passed through `steps`, within the task that uses it."""

    client: Any
    sources: Sequence[Any]  #: small values, or futures
    steps: tuple[Any, ...] = ()  #: futures of `_Step`s, so that large arguments travel once

    def map[R](
        self, function: Callable[..., R], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Iterator[R]:
        blocks = self.derive(function, *args)
        return self._in_order(map(blocks._block, self.sources), len(self.sources), 1, progress, step)

    def total(
        self, function: Callable[..., Array], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Array:
        groups = spans(len(self.sources), GROUP)
        blocks = self.derive(function, *args)
        sums = (self._submit(add_up, list(map(blocks._block, self.sources[a:b]))) for a, b in groups)
        return add_up(self._in_order(sums, len(groups), GROUP, progress, step))

    def derive(self, function: Callable[..., Any], *args: Any, keep: bool = False) -> DaskBlocks:
        """Expression is read again in each pass, whatever `keep` says: an atlas outgrows a cluster too."""
        return replace(self, steps=(*self.steps, self._submit(_shipped, _Step(function, args))))

    def regroup(
        self, piece: Callable[[Any, Any], Any], join: Callable[[Any, list[Any]], Any], keys: Sequence[Any]
    ) -> DaskBlocks:
        def pieces(key: Any) -> list[Any]:
            return list(map(self.derive(piece, key)._block, self.sources))

        return DaskBlocks(self.client, [self._submit(join, key, pieces(key)) for key in keys])

    def held(self, join: Callable[[list[Any], list[Any]], Any], progress: Progress, step: str) -> DaskBlocks:
        """`join(sources, blocks)` of neighbouring blocks, kept on the workers, several for each thread."""
        size = min(max(len(self.sources) // (AHEAD * self._threads()), 1), GROUP)
        groups = spans(len(self.sources), size)
        held: list[Any] = []

        def receipts() -> Iterator[Any]:
            for number, (start, stop) in enumerate(groups):
                # Dealt out in turn, since Dask would favour the worker that holds the steps.
                workers = sorted(self.client.nthreads())
                home = workers[number % len(workers)] if workers else None
                sources = list(self.sources[start:stop])
                blocks = [self._block(source, home) for source in sources]
                held.append(self._submit(join, sources, blocks, home=home))
                yield self._submit(len, held[-1])

        deque(self._in_order(receipts(), len(groups), size, progress, step), maxlen=0)
        return DaskBlocks(self.client, held)

    def _block(self, source: Any, home: str | None = None) -> Any:
        return self._submit(_through, source, *self.steps, home=home)

    def _submit(self, function: Callable[..., Any], *args: Any, home: str | None = None) -> Any:
        return self.client.submit(function, *args, pure=False, workers=home, allow_other_workers=bool(home))

    def _threads(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def _in_order(
        self, futures: Iterable[Any], count: int, tasks_each: int, progress: Progress, step: str
    ) -> Iterator[Any]:
        """Results of futures that are submitted as they are taken, so that few results wait at a time."""
        unsent, pending = iter(futures), deque[Any]()
        for done in range(count):
            if done % GROUP == 0:  # Workers come and go.
                window = AHEAD * self._threads() // tasks_each + 2
            pending.extend(islice(unsent, max(window - len(pending), 0)))
            yield _result(pending.popleft(), partial(progress, step, done / count))


def _result(future: Any, report: Callable[[], None]) -> Any:
    while True:
        report()
        with suppress(TimeoutError):
            future.exception(timeout=0.2)  # Unlike `result`, this leaves the transfer out of the time.
            break
    return future.result()


def _shipped(step: _Step) -> _Step:
    return step


def _through(block: Any, *steps: _Step) -> Any:
    with serial_blas():
        for step in steps:
            block = step.function(block, *step.args)
    return block
