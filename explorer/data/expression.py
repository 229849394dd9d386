"""The two ways to read expression: in row blocks, or by taking given rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Rows
from explorer.io.matrices import Matrix, csr, stacked
from explorer.runtime.parallel import kernel

#: Fixed, so that sums over blocks are the same whatever the storage and the number of threads.
BLOCK_ROWS = 2048

#: What has been done to a matrix's values.
type Scale = Literal["counts", "normalised", "logged", "scaled"]
SCALES = get_args(Scale.__value__)


class Expression(ABC):
    """A cells x genes matrix, wherever it is stored. Safe to read from several threads, and picklable.

    Reads give float32 CSR with int32 index arrays, sorted indices and no repeated entries or stored
    zeros, NaN or infinity. They may share memory with the user's own matrix, so nobody writes to them.
    """

    shape: tuple[int, int]

    @abstractmethod
    def block(self, start: int, stop: int) -> csr_array:
        """Rows `start` to `stop`."""

    @abstractmethod
    def take(self, rows: Rows) -> csr_array:
        """The given rows, in the given order."""


def canonical(block: csr_array) -> csr_array:
    """`block` in the form that `Expression` promises, copied only if it has to change."""
    with np.errstate(over="ignore"):
        block = csr(block.data.astype(np.float32, copy=False), block.indices, block.indptr, block.shape[1])
    if not block.has_canonical_format or (block.data == 0).any():
        block = block.copy()
        block.sum_duplicates()
        block.eliminate_zeros()
    return block


def renumbered(block: csr_array, places: Array, columns: int) -> csr_array:
    """Move column `j` to `places[j]`, or drop it where that is -1."""
    data, indices = np.empty(len(block.data) + 1, block.dtype), np.empty(len(block.data) + 1, np.int32)
    indptr = _renumber(block.data, block.indices, block.indptr, places.astype(np.int32), data, indices)
    return csr(data[: indptr[-1]].copy(), indices[: indptr[-1]].copy(), indptr, columns)


@kernel
def _renumber(
    values: Array, genes: Array, starts: Array, places: Array, data: Array, indices: Array
) -> Array:
    indptr, stored = np.zeros(len(starts), np.int64), np.uint64(0)
    for cell in range(len(starts) - 1):
        for entry in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
            place = places[np.uint32(genes[entry])]
            data[stored], indices[stored] = values[entry], place
            stored += np.uint64(place >= 0)
        indptr[cell + 1] = stored
    return indptr


@dataclass(frozen=True, eq=False)
class MatrixExpression(Expression):
    """Some or all columns of a stored matrix."""

    matrix: Matrix
    genes: int
    places: Array | None = None  #: int32: each stored column's gene, or -1; None keeps them all
    clean: bool = False  #: a pass has shown that the stored rows need no repair
    log_base: float | None = None  #: of stored logarithms that are not natural; reads give natural ones

    @property
    def shape(self) -> tuple[int, int]:  # type: ignore[override]
        return self.matrix.shape[0], self.genes

    def block(self, start: int, stop: int) -> csr_array:
        return self._repaired(self.matrix.sparse_rows(start, min(stop, self.shape[0])))

    def take(self, rows: Rows) -> csr_array:
        return self._repaired(self.matrix.sparse_take(rows))

    def selected(self, block: csr_array) -> csr_array:
        """The genes of stored rows."""
        return block if self.places is None else renumbered(block, self.places, self.genes)

    def moved(self, places: Array, genes: int) -> MatrixExpression:
        """With gene `j` at `places[j]`, or dropped where that is -1."""
        if genes == self.genes and np.array_equal(places, np.arange(genes)):
            return self
        kept = places[places >= 0]
        clean = self.clean and bool((np.diff(kept) > 0).all())
        places = places if self.places is None else np.append(places, -1)[self.places]
        return replace(self, genes=genes, places=places.astype(np.int32), clean=clean)

    def _repaired(self, stored: csr_array) -> csr_array:
        block = natural_logs(self.selected(stored), self.log_base)
        if self.clean:
            return csr(block.data.astype(np.float32, copy=False), block.indices, block.indptr, self.genes)
        return finite(canonical(block))


def natural_logs(block: csr_array, base: float | None) -> csr_array:
    """Logarithms to `base` as natural ones. None is natural already."""
    if base is None:
        return block
    return csr(block.data * np.float32(np.log(base)), block.indices, block.indptr, block.shape[1])


def finite(block: csr_array) -> csr_array:
    """`block` without its NaN and infinite values."""
    usable = np.isfinite(block.data)
    if usable.all():
        return block
    return canonical(csr(np.where(usable, block.data, 0), block.indices, block.indptr, block.shape[1]))


class JoinedExpression(Expression):
    """Matrices on the same genes, one below the other."""

    def __init__(self, parts: Sequence[Expression]) -> None:
        self.parts = parts
        self.tops = np.cumsum([0, *(part.shape[0] for part in parts)]).tolist()
        self.shape = (self.tops[-1], parts[0].shape[1])

    def block(self, start: int, stop: int) -> csr_array:
        pieces = [
            part.block(max(start, top) - top, min(stop, bottom) - top)
            for part, (top, bottom) in zip(self.parts, pairwise(self.tops), strict=True)
            if start < bottom and top < stop
        ]
        return stacked(pieces or [self.parts[0].block(0, 0)])

    def take(self, rows: Rows) -> csr_array:
        shares, order = split_rows(rows, self.tops)
        return stacked([part.take(share) for part, share in zip(self.parts, shares, strict=True)])[order]


def split_rows(rows: Rows, tops: Sequence[int]) -> tuple[list[Rows], Rows]:
    """`rows` as counted within the parts that begin at `tops`, and the order that puts them back."""
    rows = np.asarray(rows, np.int64)
    order = np.argsort(rows, kind="stable")
    shares = np.split(rows[order], np.searchsorted(rows[order], tops[1:-1]))
    return [share - top for share, top in zip(shares, tops, strict=False)], np.argsort(order)
