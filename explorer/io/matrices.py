"""Cells x features matrices whose rows can be read directly, with their values as stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from explorer.arrays import Array, Rows
from explorer.errors import InputError
from explorer.io.stored import StoredArray, gather
from explorer.runtime.parallel import spans
from explorer.runtime.progress import Progress

#: Values of a dense matrix that one thread holds at a time.
DENSE_VALUES = 1 << 22

#: A sample of values is this many runs, spread evenly, of about this many values.
SAMPLE_RUNS, SAMPLE_VALUES = 4, 1 << 14


def csr(data: Array, indices: Array, indptr: Array, columns: int) -> csr_array:
    """A CSR array on these very arrays. SciPy's constructor would copy small views of large ones."""
    kind = np.int32 if indptr[-1] < 2**31 else np.int64
    if data.dtype == np.float16 or not data.dtype.isnative:  # SciPy takes neither
        data = data.astype(np.promote_types(data.dtype, np.float32 if data.dtype.kind == "f" else np.bool_))
    matrix = csr_array((len(indptr) - 1, columns), dtype=data.dtype)
    matrix.data = data
    matrix.indices, matrix.indptr = indices.astype(kind, copy=False), indptr.astype(kind, copy=False)
    return matrix


def rows_of(matrix: csr_array, start: int, stop: int) -> csr_array:
    """Consecutive rows, without a copy."""
    indptr = matrix.indptr[start : stop + 1]
    entries = slice(indptr[0], indptr[-1])
    return csr(matrix.data[entries], matrix.indices[entries], indptr - indptr[0], matrix.shape[1])


def sparse(values: Any) -> csr_array:
    """Dense rows as CSR. Sparse ones are passed on."""
    if issparse(values):
        return values
    height, width = values.shape
    places = np.flatnonzero(values != 0)
    starts = np.arange(height + 1) * width
    indptr = np.searchsorted(places, starts)
    return csr(values.ravel()[places], places - np.repeat(starts[:-1], np.diff(indptr)), indptr, width)


def sample_runs(count: int, size: int) -> list[tuple[int, int]]:
    """A few ranges of `size` that are spread over `range(count)`, or all of it if it is short."""
    if count <= SAMPLE_RUNS * size:
        return [(0, count)]
    return [(start, start + size) for start in np.linspace(0, count - size, SAMPLE_RUNS, dtype=int).tolist()]


class Matrix(ABC):
    """Safe to read from several threads, and picklable."""

    shape: tuple[int, int]
    is_slow = False  #: every read decompresses or rearranges
    is_dense = False  #: `take` gives dense rows

    @abstractmethod
    def rows(self, start: int, stop: int) -> Any:
        """Consecutive rows, as CSR or dense."""

    @abstractmethod
    def _take(self, rows: Rows) -> Any:
        """Ascending, distinct rows."""

    @abstractmethod
    def sample(self) -> Array:
        """Some of the values, cheaply."""

    def prepare(self, progress: Progress) -> None:
        """Do now whatever the first read of rows would have to wait for."""
        return

    def release(self) -> None:
        """Give up what `prepare` made. A later read makes it again."""
        return

    def take(self, rows: Rows) -> Any:
        """Any rows in any order, as CSR or dense."""
        distinct, order = np.unique(np.asarray(rows, np.int64), return_inverse=True)
        if len(distinct) and not 0 <= distinct[0] <= distinct[-1] < self.shape[0]:
            raise InputError(f"Row numbers must lie between 0 and {self.shape[0] - 1:,}.")
        taken = self._take(distinct)
        return taken if np.array_equal(distinct, rows) else taken[order]

    def sparse_rows(self, start: int, stop: int) -> csr_array:
        return sparse(self.rows(start, stop))

    def sparse_take(self, rows: Rows) -> csr_array:
        return sparse(self.take(rows))


class CsrMatrix(Matrix):
    """The three arrays of CSR. Every read is checked, since bad indices would crash compiled code."""

    def __init__(self, name: str, arrays: Sequence[Array | StoredArray], shape: tuple[int, int]) -> None:
        self.name, self.shape = name, shape
        self.data, self.indices, self._indptr = arrays
        self.is_slow = any(getattr(array, "chunks", None) for array in arrays[:2])

    @cached_property
    def indptr(self) -> Rows:
        indptr, count = self._whole(self._indptr[:]).astype(np.int64), self.data.shape[0]
        if len(indptr) != self.shape[0] + 1:
            raise self._broken(f"indptr has {len(indptr):,} entries where {self.shape[0] + 1:,} are needed")
        if indptr[0] != 0 or (np.diff(indptr) < 0).any():
            raise self._broken("indptr does not rise from 0, as happens when it overflows 32 bits")
        if not indptr[-1] == count == self.indices.shape[0]:
            found = f"{count:,} values and {self.indices.shape[0]:,} indices"
            raise self._broken(f"indptr ends at {indptr[-1]:,}, but there are {found}")
        return indptr

    def rows(self, start: int, stop: int) -> csr_array:
        indptr = self.indptr[start : stop + 1]
        low, high = int(indptr[0]), int(indptr[-1])
        return self._checked(self.data[low:high], self.indices[low:high], indptr - low)

    def _take(self, rows: Rows) -> csr_array:
        starts, stops = self.indptr[rows], self.indptr[rows + 1]
        indptr = np.concatenate([[0], np.cumsum(stops - starts)])
        return self._checked(gather(self.data, starts, stops), gather(self.indices, starts, stops), indptr)

    def sample(self) -> Array:
        return np.concatenate([self.data[a:b] for a, b in sample_runs(self.data.shape[0], SAMPLE_VALUES)])

    def _whole(self, numbers: Array) -> Array:
        """R writes its numbers as floats unless it is told otherwise."""
        if numbers.dtype.kind in "iu":
            return numbers
        if numbers.dtype.kind != "f" or not ((numbers == np.rint(numbers)) & (abs(numbers) < 2**53)).all():
            raise self._broken("its indices are not whole numbers")
        return numbers.astype(np.int64)

    def _checked(self, data: Array, indices: Array, indptr: Array) -> csr_array:
        indices = self._whole(indices)
        unsigned = indices.view(indices.dtype.str.replace("i", "u"))  # a negative index becomes a large one
        if len(indices) and int(unsigned.max()) >= min(self.shape[1], np.iinfo(indices.dtype).max + 1):
            raise self._broken("an index lies outside the matrix")
        return csr(data, indices, indptr, self.shape[1])

    def _broken(self, fault: str) -> InputError:
        return InputError(f"The sparse matrix {self.name} is inconsistent: {fault}. Write it again.")


class DenseMatrix(Matrix):
    is_dense = True

    def __init__(self, values: Array | StoredArray) -> None:
        self.values, self.shape = values, (values.shape[0], values.shape[1])
        self.height = max(1, DENSE_VALUES // max(1, self.shape[1]))

    def rows(self, start: int, stop: int) -> Array:
        return self.values[start:stop]

    def _take(self, rows: Rows) -> Array:
        return gather(self.values, rows, rows + 1)

    def sample(self) -> Array:
        runs = sample_runs(self.shape[0], 1 + 8 * SAMPLE_VALUES // max(1, self.shape[1]))
        return np.concatenate([self.rows(*run).ravel() for run in runs])

    def sparse_rows(self, start: int, stop: int) -> csr_array:
        bands = spans(stop - start, self.height) or [(0, 0)]
        return stacked([sparse(self.rows(start + low, start + high)) for low, high in bands])

    def sparse_take(self, rows: Rows) -> csr_array:
        bands = spans(len(rows), self.height) or [(0, 0)]
        return stacked([sparse(self.take(rows[low:high])) for low, high in bands])


def stacked(blocks: list[csr_array]) -> csr_array:
    """One below the other."""
    return blocks[0] if len(blocks) == 1 else vstack(blocks, format="csr")


def in_memory(values: Any, name: str = "in memory") -> Matrix:
    """Wrap a dense or sparse matrix. Dense and CSR ones are not copied."""
    if not issparse(values):
        return DenseMatrix(np.asarray(values))
    if values.format not in ("csr", "csc"):
        values = values.tocsr()
    shape = values.shape if values.format == "csr" else values.shape[::-1]
    matrix = CsrMatrix(name, (values.data, values.indices, values.indptr), shape)
    return matrix if values.format == "csr" else in_memory(matrix.rows(0, shape[0]).T.tocsr(), name)
