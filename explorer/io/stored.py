"""Arrays that stay where they are stored, and are sliced like NumPy's."""

import math
import os
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from explorer.arrays import Array, Rows
from explorer.runtime.files import private_folder
from explorer.runtime.parallel import run_blocks

#: Values that one thread reads at a time when it gathers scattered ranges.
GATHER_VALUES = 1 << 21

#: Ranges that cover one part in so many of their span are read in one piece, with all that lies between.
SPARSEST = 8

#: A slice with a start and a stop for each axis.
Box = tuple[slice, ...]


def scratch_folder() -> str | None:
    """Where temporary files go: not the system's folder, which may be memory, unless there is no other."""
    with suppress(OSError):
        if os.access(folder := private_folder("cache", "scratch"), os.W_OK):
            return str(folder)
    return None


class StoredArray(ABC):
    """Safe to read from several threads."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...] | None = None  #: the shape of the pieces that can only be decoded whole

    @abstractmethod
    def _read(self, box: Box) -> Array:
        """The values in a box that is not empty."""

    def __getitem__(self, key: slice | Box) -> Array:
        sides = key if isinstance(key, tuple) else (key, *[slice(None)] * (len(self.shape) - 1))
        box = tuple(slice(*side.indices(size)) for side, size in zip(sides, self.shape, strict=True))
        shape = [side.stop - side.start for side in box]
        return self._read(box) if all(shape) else np.empty(shape, self.dtype)

    def ranges(self, wanted: list[slice]) -> list[Array]:
        """Ascending ranges of the first axis that lie near each other."""
        low, high = wanted[0].start, wanted[-1].stop
        if not self.chunks and high - low > SPARSEST * sum(part.stop - part.start for part in wanted):
            return self._each(wanted)
        values = self[low:high]
        return [values[part.start - low : part.stop - low] for part in wanted]

    def _each(self, keys: list[Any]) -> list[Array]:
        return [self[key] for key in keys]


def gather(array: Array | StoredArray, starts: Rows, stops: Rows) -> Array:
    """Ascending ranges that do not overlap, end to end."""
    starts, stops = starts[stops > starts], stops[stops > starts]
    wanted = list(map(slice, starts.tolist(), stops.tolist(), strict=True))
    if isinstance(array, np.ndarray) or not wanted:
        return np.concatenate([array[:0], *(array[part] for part in wanted)])
    places = np.concatenate([[0], np.cumsum(stops - starts)])
    out = np.empty((places[-1], *array.shape[1:]), array.dtype)

    def fill(span: tuple[int, int]) -> None:
        np.concatenate(array.ranges(wanted[slice(*span)]), out=out[places[span[0]] : places[span[1]]])

    # A batch ends when it has many values, or before a chunk that nobody wants.
    size = max(1, GATHER_VALUES // max(1, math.prod(array.shape[1:])))
    ends = np.diff(places[:-1] // size) > 0
    if array.chunks:
        first, last = starts // array.chunks[0], (stops - 1) // array.chunks[0]
        ends = (first[1:] > last[:-1] + 1) | (np.diff(first // max(1, size // array.chunks[0])) > 0)
    run_blocks(fill, list(pairwise([0, *(np.flatnonzero(ends) + 1), len(wanted)])))
    return out


class ScratchArray(StoredArray):
    """A 1-D array that grows in memory up to `held` bytes, and then in a file that disappears with it.

    What the disk has no room for stays in memory too.
    """

    def __init__(self, held: int) -> None:
        self.shape, self._lock = (0,), threading.Lock()
        self._free = np.empty(held, np.uint8)  # in one piece, which the system then gets back whole
        self._starts, self._pieces = [0], list[Array | int]()  # values, or where they begin in the file

    @cached_property
    def _file(self) -> BinaryIO:
        file = tempfile.TemporaryFile(buffering=0, dir=scratch_folder())  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, values: Array) -> None:
        """All appending comes before any reading."""
        piece: Array | int = values
        if values.nbytes <= len(self._free):
            room, self._free = np.split(self._free, [values.nbytes])
            (piece := room.view(values.dtype))[:] = values
        else:
            with suppress(OSError):
                offset = self._file.tell()
                if self._file.write(np.ascontiguousarray(values).data) == values.nbytes:
                    piece = offset
        self.shape, self.dtype = (self.shape[0] + len(values),), values.dtype
        self._pieces.append(piece)
        self._starts.append(self.shape[0])

    def _read(self, box: Box) -> Array:
        start, stop = box[0].start, box[0].stop
        out = np.empty(stop - start, self.dtype)
        for number in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)):
            piece, edge = self._pieces[number], self._starts[number]
            low, high = max(start, edge), min(stop, self._starts[number + 1])
            if isinstance(piece, int):
                with self._lock:
                    self._file.seek(piece + (low - edge) * out.itemsize)
                    self._file.readinto(out[low - start : high - start].data)  # type: ignore[attr-defined]
            else:
                out[low - start : high - start] = piece[low - edge : high - edge]
        return out
