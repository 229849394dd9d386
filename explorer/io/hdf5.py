"""HDF5 datasets as stored arrays.

h5py reads and decompresses under one lock for the whole process. So it is asked only where plain values and
gzipped chunks lie, and they are read here, on all threads.
"""

import math
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import deflate
import h5py
import numpy as np

from explorer.arrays import Array
from explorer.errors import InputError
from explorer.io.stamps import Stamp, unchanged
from explorer.io.stored import Box, StoredArray

GZIP, SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE


def hdf5_array(dataset: h5py.Dataset, stamp: Stamp) -> StoredArray:
    """The fastest way to read a dataset of numbers after its file is closed."""
    filters = _filters(dataset)
    _load_filters(filters)
    if unknown := [code for code in filters if not h5py.h5z.filter_avail(code)]:
        raise InputError(
            f"{stamp.path.name} uses an unknown compression (HDF5 filter {unknown[0]}). "
            "Write it again with gzip or without compression."
        )
    native = dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
    linked = Path(dataset.file.filename) != stamp.path
    if not native or linked or dataset.file.userblock_size or not dataset.size:
        return Hdf5Array(dataset, stamp)
    if (offset := dataset.id.get_offset()) is not None:
        return PlainArray(dataset, stamp, [offset])
    if filters in ([GZIP], [SHUFFLE, GZIP]):
        return GzipArray(dataset, stamp)
    in_rows = not filters and dataset.chunks and dataset.chunks[1:] == dataset.shape[1:]
    if in_rows and (places := _chunk_places(dataset)) is not None:
        return PlainArray(dataset, stamp, places[..., 0].ravel().tolist())
    return Hdf5Array(dataset, stamp)


def _filters(dataset: h5py.Dataset) -> list[int]:
    properties = dataset.id.get_create_plist()
    return [properties.get_filter(number)[0] for number in range(properties.get_nfilters())]


def _load_filters(filters: list[int]) -> None:
    """Importing hdf5plugin gives this process zstd, Blosc, LZ4 and others."""
    if not all(map(h5py.h5z.filter_avail, filters)):
        import_module("hdf5plugin")


def _chunk_places(dataset: h5py.Dataset) -> Array | None:
    """Each chunk's offset and size in bytes. None if one is unwritten or has skipped a filter."""
    numbers = array("q")  # as Python objects, a loom's millions of chunks would take gigabytes
    dataset.id.chunk_iter(
        lambda chunk: numbers.extend((chunk.filter_mask, chunk.byte_offset, chunk.size, *chunk.chunk_offset))
    )
    found, grid = np.reshape(numbers, (-1, 3 + dataset.ndim)), -(-np.array(dataset.shape) // dataset.chunks)
    if len(found) != grid.prod() or found[:, 0].any():
        return None
    places = np.empty((*grid, 2), np.int64)
    places[tuple((found[:, 3:] // dataset.chunks).T)] = found[:, 1:3]
    return places


class Hdf5Array(StoredArray):
    """Opens the file for each read, so that other programs can write to it in between."""

    def __init__(self, dataset: h5py.Dataset, stamp: Stamp) -> None:
        self.stamp, self.key, self.shape, self.dtype = stamp, dataset.name, dataset.shape, dataset.dtype
        self.filters = _filters(dataset)
        if dataset.chunks and (self.filters or dataset.chunks[1:] != dataset.shape[1:]):
            self.chunks = dataset.chunks

    def _read(self, box: Box) -> Array:
        return self._each([box])[0]

    def _each(self, keys: list[Any]) -> list[Array]:
        with self._opened() as dataset:
            return list(map(dataset.__getitem__, keys))

    @contextmanager
    def _opened(self) -> Iterator[h5py.Dataset]:
        path = self.stamp.path
        _load_filters(self.filters)  # a worker process has not met them yet
        with unchanged(path.name, [self.stamp]), h5py.File(path, rdcc_nbytes=0) as file:
            yield file[self.key]


class PlainArray(Hdf5Array):
    """Uncompressed, in runs of whole rows that begin at `offsets`."""

    def __init__(self, dataset: h5py.Dataset, stamp: Stamp, offsets: list[int]) -> None:
        super().__init__(dataset, stamp)
        self.offsets, self.run = offsets, (dataset.chunks or dataset.shape)[0]

    def _read(self, box: Box) -> Array:
        out = np.empty([side.stop - side.start for side in box], self.dtype)
        if out.shape[1:] != self.shape[1:]:
            return super()._read(box)
        with unchanged(self.stamp.path.name, [self.stamp]), self.stamp.path.open("rb") as file:
            for run, source, target in _overlaps(box[0], self.run):
                file.seek(self.offsets[run] + source.start * out[:1].nbytes)
                if file.readinto(out[target].data) < out[target].nbytes:
                    raise EOFError
        return out


class GzipArray(Hdf5Array):
    chunks: tuple[int, ...]

    @cached_property
    def places(self) -> Array | None:
        """Listed at the first read, which never comes for an unused layer or once there is a working copy."""
        with self._opened() as dataset:
            return _chunk_places(dataset)

    def _read(self, box: Box) -> Array:
        if self.places is None:
            return super()._read(box)
        out = np.empty([side.stop - side.start for side in box], self.dtype)
        with unchanged(self.stamp.path.name, [self.stamp]), self.stamp.path.open("rb") as file:
            for overlaps in product(*map(_overlaps, box, self.chunks, strict=True)):
                chunk, source, target = zip(*overlaps, strict=True)
                offset, size = self.places[chunk].tolist()
                file.seek(offset)
                out[target] = self._decoded(file.read(size))[source]
        return out

    def _decoded(self, stored: bytes) -> Array:
        plain = deflate.zlib_decompress(stored, math.prod(self.chunks) * self.dtype.itemsize)
        if SHUFFLE not in self.filters:
            return np.frombuffer(plain, self.dtype).reshape(self.chunks)
        planes = np.frombuffer(plain, np.uint8).reshape(self.dtype.itemsize, -1)
        values = np.zeros(planes.shape[::-1], np.uint8)
        for byte in np.flatnonzero(planes.max(axis=1)):  # the high bytes of counts and indices are all 0
            values[:, byte] = planes[byte]
        return values.view(self.dtype).reshape(self.chunks)


def _overlaps(side: slice, size: int) -> list[tuple[int, slice, slice]]:
    """For each chunk that `side` touches: its number, and the overlap counted in it and in `side`."""
    found = []
    for number in range(side.start // size, -(-side.stop // size)):
        edge = number * size
        low, high = max(side.start, edge), min(side.stop, edge + size)
        found.append((number, slice(low - edge, high - edge), slice(low - side.start, high - side.start)))
    return found
