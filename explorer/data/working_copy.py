"""A copy in the cache of a matrix that is slow to read: compressed, stored by gene, or out of order.

Each band of rows is a file, with its values and indices in the smallest types that hold them exactly. The
copy only ever saves time: a band that is missing or damaged is read from the user's file instead.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Rows
from explorer.data import cache
from explorer.io.matrices import Matrix, csr, stacked
from explorer.runtime.files import whole
from explorer.runtime.parallel import kernel, map_blocks, spans, this_thread_alone
from explorer.runtime.progress import Progress, silent

BAND_ROWS = 4096
#: A matrix with fewer rows is read quickly enough as it is.
FEWEST_ROWS = 8192

# A file is a head of 64-bit numbers, and then pairs of a value and its gene. The head has its own checksum,
# NumPy's codes for three types (the values', the stored values', the genes'), each row's start, and its sum.
_STARTS = 4


def with_working_copy(matrix: Matrix, key: tuple[object, ...], progress: Progress) -> Matrix:
    """`matrix`, ready to be read. `key` names its state in the cache."""
    if matrix.shape[0] >= FEWEST_ROWS and (
        matrix.is_slow or not matrix.sparse_rows(0, 16).has_sorted_indices
    ):
        with suppress(OSError):  # there is no cache folder
            copy = WorkingCopy(matrix, cache.entry(("sorted working copy", BAND_ROWS, *key)))
            copy.fill(progress)
            return copy
    matrix.prepare(progress)
    return matrix


class WorkingCopy(Matrix):
    def __init__(self, source: Matrix, stem: Path) -> None:
        self.source, self.stem, self.shape, self.is_dense = source, stem, source.shape, source.is_dense
        self.bands = spans(self.shape[0], BAND_ROWS)

    def sample(self) -> Array:
        return self.source.sample()

    def fill(self, progress: Progress) -> None:
        """Write the missing bands while there is room. If the disk fills up, give all of it back."""
        paths = list(map(self._path, range(len(self.bands))))
        sizes = list(map(cache.touch, paths))
        if all(sizes):
            return
        self.source.prepare(progress)
        missing = [band for band, size in enumerate(sizes) if not size]
        try:
            if (room := cache.room(sum(sizes))) <= 0:
                return
            for size in map_blocks(self._write, missing, progress, "Making a working copy"):
                if (room := room - size) < 0:
                    break
            cache.trim(paths[0])
        except OSError:
            cache.discard(*paths)
        if all(map(Path.exists, paths)):
            self.source.release()

    def rows(self, start: int, stop: int) -> csr_array:
        return self._take(np.arange(start, stop))

    def take(self, rows: Rows) -> Any:
        return self.sparse_take(rows).toarray() if self.is_dense else self.sparse_take(rows)

    def sparse_take(self, rows: Rows) -> csr_array:
        return super().take(rows)

    def _take(self, rows: Rows) -> csr_array:
        shares = np.split(rows, np.flatnonzero(np.diff(rows // BAND_ROWS)) + 1)
        return stacked(list(map_blocks(self._from_band, shares)))

    def _from_band(self, rows: Rows) -> csr_array:
        band = int(rows.max(initial=0)) // BAND_ROWS
        top, stop = self.bands[band]
        with suppress(OSError, ValueError):
            return _read(self._path(band), stop - top, rows - top, self.shape[1])
        cache.discard(self._path(band))
        with this_thread_alone():  # since the pool's threads may all be waiting for it
            self.source.prepare(silent)
        return _in_order(self.source.sparse_take(rows))

    def _path(self, band: int) -> Path:
        return self.stem.with_suffix(f".{band}.rows")

    def _write(self, band: int) -> int:
        """Return the file's size."""
        block = _in_order(self.source.sparse_rows(*self.bands[band]))
        values = _narrowed(block.data)
        index: np.dtype[Any] = np.dtype(np.uint16 if self.shape[1] <= 1 << 16 else np.uint32)
        entries = np.empty(len(values), _entry(values.dtype, index))
        sums = _pack(_bits(values), block.indices, block.indptr.astype(np.int64), entries)
        kinds = [ord(kind.char) for kind in (block.dtype, values.dtype, index)]
        head = np.concatenate([[0, *kinds], block.indptr, sums], dtype=np.int64)
        head[0] = zlib.crc32(head[1:].data)
        with whole(self._path(band)) as partial, partial.open("wb") as file:
            return file.write(head.data) + file.write(entries.data)


def _in_order(block: csr_array) -> csr_array:
    """Cell Ranger lists a cell's genes backwards, and picking genes in scanpy can leave them in any order."""
    return block if block.has_sorted_indices else block.sorted_indices()


def _narrowed(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        counts = values.astype(np.uint16)
    return counts if values.itemsize > 2 and np.array_equal(counts, values) else values


def _bits(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def _entry(value: np.dtype[Any], index: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("bits", f"u{value.itemsize}"), ("gene", index)])


def _read(path: Path, height: int, rows: Rows, columns: int) -> csr_array:
    """Some rows of a band, or ValueError if any of them is damaged."""
    content = np.memmap(path, np.uint8, "r").data
    head = np.frombuffer(content, np.int64, _STARTS + 2 * height + 1)
    if head[0] != zlib.crc32(head[1:].data):
        raise ValueError("the head is damaged")
    true, stored, index = (np.dtype(chr(code)) for code in head[1:_STARTS])
    starts, sums = head[_STARTS : _STARTS + height + 1], head[_STARTS + height + 1 :]
    entries = np.frombuffer(content, _entry(stored, index), starts[-1], head.nbytes)
    indptr = np.concatenate([[0], np.cumsum(starts[rows + 1] - starts[rows])])
    data, genes = np.empty(indptr[-1], true), np.empty(indptr[-1], np.int32)
    found = _unpack(entries, starts, rows, _bits(data) if stored == true else data, genes)
    if not np.array_equal(found, sums[rows]):
        raise ValueError("a row is damaged")
    return csr(data, genes, indptr, columns)


@kernel
def _sum(entries: Array) -> np.uint32:
    """Changes with any one bit of a row, and when a run of it is zeroed."""
    total = np.uint32(0)
    for at in range(len(entries)):
        bits = np.uint64(entries[at]["bits"])
        total = np.uint32(total + np.uint32(bits ^ (bits >> np.uint64(32))) + np.uint32(entries[at]["gene"]))
    return total


@kernel
def _pack(bits: Array, genes: Array, starts: Array, entries: Array) -> Array:
    """Fill `entries`, and return each row's sum."""
    for at in range(len(entries)):
        entries[at]["bits"], entries[at]["gene"] = bits[at], genes[at]
    sums = np.empty(len(starts) - 1, np.int64)
    for row in range(len(sums)):
        sums[row] = _sum(entries[starts[row] : starts[row + 1]])
    return sums


@kernel
def _unpack(entries: Array, starts: Array, rows: Rows, data: Array, genes: Array) -> Array:
    """Put the rows end to end in `data` and `genes`, and return their sums."""
    sums, done = np.empty(len(rows), np.int64), 0
    for place, row in enumerate(rows):
        own, new_data, new_genes = entries[starts[row] : starts[row + 1]], data[done:], genes[done:]
        for at in range(len(own)):
            new_data[at], new_genes[at] = own[at]["bits"], own[at]["gene"]
        sums[place], done = _sum(own), done + len(own)
    return sums
