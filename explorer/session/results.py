"""Slots for two kinds of result: a chart that is ready to show, and long work that is kept on disk."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import msgspec

from explorer.plots.chart import Chart, load_libraries
from explorer.session.identity import Identity, digest
from explorer.session.jobs import Job, Jobs, Slot
from explorer.session.saved import keep_result, kept_result


class Plotted(NamedTuple):
    chart: Chart
    plot: Any  #: its HoloViews object


class ChartSlot(Slot[Plotted]):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs, "Drawing a chart")
        self._sources: tuple[Any, ...] = ()

    def draw(self, make: Callable[..., Chart], *sources: Any, ready: bool = True) -> None:
        """Ask for `make(*sources)`, or for nothing while any is None. Tables and arrays count by identity."""

        def work(_: Job) -> Plotted:
            load_libraries()
            return Plotted(chart := make(*sources), chart.plot())

        self._sources = sources  # so that no other object can take the place of one
        if any(source is None for source in sources):
            return self.clear()
        self.want(tuple(each if isinstance(each, Hashable) else id(each) for each in sources), work, ready)


class KeptSlot[T](Slot[T]):
    """A result that is made on request. It belongs to some data and settings, and returns with those."""

    def __init__(self, jobs: Jobs, title: str, kind: type[T]) -> None:
        super().__init__(jobs, title, click=False)
        self._kind = kind
        self._owner: tuple[Identity, Hashable] | None = None
        self._kept: dict[tuple[Identity, Hashable] | None, T] = {}

    def follow(self, identity: Identity, settings: Hashable) -> None:
        if self._owner and self.value is not None and self._kept.get(self._owner) is not self.value:
            self._kept[self._owner] = self.value
            keep_result(self._owner[0], self._file(self._owner[1]), self.value)
        if (identity, settings) != self._owner:
            self._owner = (identity, settings)
            known = self._kept.get(self._owner)
            self.clear()
            self.run(lambda _: known or kept_result(identity, self._file(settings), self._kind))

    def _file(self, settings: Hashable) -> str:
        return digest(self._kind.__name__, msgspec.msgpack.encode(settings))


def collected[T](job: Job, results: Iterable[Any], wrap: Callable[[tuple[Any, ...]], T]) -> T:
    """All results, showing those done so far on the way, so that Stop keeps them."""
    done: tuple[Any, ...] = ()
    for result in results:
        done += (result,)
        job.record(wrap(done))
    return wrap(done)
