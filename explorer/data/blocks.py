"""A data set cut into blocks, and the few things that are done to all of them.

Preparation and the geometric cover are written against `Blocks`, so the same per-block functions run on
this machine's threads (`LocalBlocks`) or on a Dask cluster (`workflows.distributed`). Those functions are
module-level and pure: a block's work may be repeated anywhere.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from explorer.arrays import Array, Points, Rows
from explorer.runtime.parallel import map_blocks
from explorer.runtime.progress import Progress, silent

#: Sums go over groups of this many blocks and then over the groups, so that workers can add up a group.
GROUP = 16

#: Derived blocks stay in memory up to this size. The rest are computed again in every pass.
KEEP_BYTES = 1 << 30


class PointBlock(NamedTuple):
    points: Points  #: finite
    rows: Rows  #: their rows in the data set, ascending


class Blocks(ABC):
    """Every `function` below is called with a block, followed by `args`."""

    @abstractmethod
    def map[R](
        self, function: Callable[..., R], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Iterator[R]:
        """The result for each block, in order."""

    @abstractmethod
    def total(
        self, function: Callable[..., Array], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Array:
        """The sum of the results, in a fixed order."""

    @abstractmethod
    def derive(self, function: Callable[..., Any], *args: Any, keep: bool = False) -> Blocks:
        """The results as new blocks, computed when used. `keep` says that they are worth memory."""

    @abstractmethod
    def regroup(
        self, piece: Callable[[Any, Any], Any], join: Callable[[Any, list[Any]], Any], keys: Sequence[Any]
    ) -> Blocks:
        """A new block for each key: `join(key, [piece(block, key) for block in self])`."""


class _Room:
    """The memory that all blocks derived from one source may share."""

    def __init__(self) -> None:
        self._free, self._lock = KEEP_BYTES, threading.Lock()

    def claim(self, size: int) -> bool:
        with self._lock:
            fits = size <= self._free
            self._free -= size * fits
        return fits


class LocalBlocks(Blocks):
    """Blocks on this machine: `fetch(0)` to `fetch(count - 1)`."""

    def __init__(self, count: int, fetch: Callable[[int], Any], room: _Room | None = None) -> None:
        self._count, self._fetch, self._room = count, fetch, room or _Room()

    @classmethod
    def of(cls, blocks: Sequence[Any]) -> LocalBlocks:
        return cls(len(blocks), blocks.__getitem__)

    def map[R](
        self, function: Callable[..., R], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Iterator[R]:
        return map_blocks(lambda at: function(self._fetch(at), *args), range(self._count), progress, step)

    def total(
        self, function: Callable[..., Array], *args: Any, progress: Progress = silent, step: str = ""
    ) -> Array:
        results = self.map(function, *args, progress=progress, step=step)
        return add_up(add_up(islice(results, GROUP)) for _ in range(0, self._count, GROUP))

    def derive(self, function: Callable[..., Any], *args: Any, keep: bool = False) -> LocalBlocks:
        def derived(at: int) -> Any:
            return function(self._fetch(at), *args)

        return self._kept(self._count, derived) if keep else LocalBlocks(self._count, derived, self._room)

    def regroup(
        self, piece: Callable[[Any, Any], Any], join: Callable[[Any, list[Any]], Any], keys: Sequence[Any]
    ) -> Blocks:
        def joined(at: int) -> Any:
            return join(keys[at], [piece(self._fetch(block), keys[at]) for block in range(self._count)])

        return self._kept(len(keys), joined)

    def _kept(self, count: int, compute: Callable[[int], Any]) -> LocalBlocks:
        """Blocks that are computed once while there is room."""
        kept: dict[int, Any] = {}

        def fetch(at: int) -> Any:
            if at in kept:
                return kept[at]
            block = compute(at)
            if self._room.claim(_bytes(block)):
                kept[at] = block
            return block

        return LocalBlocks(count, fetch, self._room)


def add_up(arrays: Iterable[Array]) -> Array:
    """Sum in order, in double precision."""
    rest = iter(arrays)
    total = next(rest).astype(np.float64)
    for array in rest:
        total += array
    return total


def _bytes(block: Any) -> int:
    """The size of a CSR matrix, or of the arrays in a tuple."""
    parts = block if isinstance(block, tuple) else (block.data, block.indices)
    return sum(getattr(part, "nbytes", 0) for part in parts)
