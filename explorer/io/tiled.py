"""Matrices whose rows cannot be read directly: by gene (CSC, loom), or in tall compressed chunks.

They are read once, tile by tile, into a CSR scratch copy. That has no name on disk, so it
disappears with its process.
"""

import threading
import uuid
from abc import abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from explorer.arrays import Array, Rows
from explorer.io.matrices import DENSE_VALUES, CsrMatrix, DenseMatrix, Matrix, csr, sparse, stacked
from explorer.io.stored import ScratchArray, StoredArray
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress, portion, silent

#: Non-zeros in a tile, and the bytes of one array of a scratch copy that may stay in memory.
TILE_VALUES = 1 << 22
SPOOL_BYTES = 1 << 24

STEP = "Arranging the matrix by cell"
Spans = list[tuple[int, int]]


def _written(blocks: Iterable[csr_array]) -> list[ScratchArray]:
    """The data, indices and indptr of some blocks, one below the other."""
    data, indices, indptr = (ScratchArray(SPOOL_BYTES) for _ in range(3))
    indptr.append(np.zeros(1, np.int64))
    for block in blocks:
        indptr.append(block.indptr[1:].astype(np.int64) + data.shape[0])
        data.append(block.data)
        indices.append(block.indices.astype(np.int32, copy=False))
    return [data, indices, indptr]


class ScratchCopy:
    """Holds a matrix's copy. A worker process makes its own, once, however many tasks it is sent."""

    def __init__(self, token: str) -> None:
        self.token, self.lock = token, threading.Lock()
        self.matrix: CsrMatrix | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _copy_in_this_process, (self.token,)


@lru_cache(maxsize=8)
def _copy_in_this_process(token: str) -> ScratchCopy:
    return ScratchCopy(token)


class TiledMatrix(Matrix):
    is_slow = True

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape, self.copy = shape, ScratchCopy(uuid.uuid4().hex)

    @abstractmethod
    def _grid(self) -> tuple[Spans, Spans]:
        """The bands of rows and the strips of columns whose crossings are cheap to read."""

    @abstractmethod
    def _tile(self, band: tuple[int, int], strip: tuple[int, int]) -> csr_array: ...

    def prepare(self, progress: Progress) -> None:
        self._copied(progress)

    def release(self) -> None:
        self.copy.matrix = None

    def rows(self, start: int, stop: int) -> csr_array:
        return self._copied(silent).rows(start, stop)

    def _take(self, rows: Rows) -> Any:
        if (copied := self.copy.matrix) is not None:
            return copied.take(rows)
        bands, strips = self._grid()
        wanted = [(band, rows[slice(*np.searchsorted(rows, band))] - band[0]) for band in bands]
        wanted = [(band, within) for band, within in wanted if len(within)] or wanted[:1]
        tasks = [(band, within, strip) for band, within in wanted for strip in strips]
        tiles = list(map_blocks(lambda task: self._tile(task[0], task[2])[task[1]], tasks))
        return stacked(
            [hstack(tiles[low:high], format="csr") for low, high in spans(len(tiles), len(strips))]
        )

    def _copied(self, progress: Progress) -> CsrMatrix:
        with self.copy.lock:
            if self.copy.matrix is None:
                self.copy.matrix = CsrMatrix("copy", self._by_rows(progress), self.shape)
            return self.copy.matrix

    def _by_rows(self, progress: Progress) -> list[ScratchArray]:
        """Write the strips one below the other, then read them back side by side."""
        bands, strips = self._grid()
        tasks = [(band, strip) for strip in strips for band in bands]
        cells, passes = self.shape[0], min(len(strips), 2)
        tiles = map_blocks(lambda task: self._tile(*task), tasks, portion(progress, STEP, 0, passes))
        data, indices, indptr = _written(tiles)
        if len(strips) == 1:
            return [data, indices, indptr]

        def side_by_side(band: tuple[int, int]) -> csr_array:
            pieces = []
            for number, (left, right) in enumerate(strips):
                starts = indptr[number * cells + band[0] : number * cells + band[1] + 1]
                entries = slice(starts[0], starts[-1])
                pieces.append(csr(data[entries], indices[entries], starts - starts[0], right - left))
            return hstack(pieces, format="csr")

        bands = spans(cells, max(64, cells * TILE_VALUES // max(1, data.shape[0])))
        return _written(map_blocks(side_by_side, bands, portion(progress, STEP, 1, passes)))


def _even_spans(indptr: Rows, values: int) -> Spans:
    """Runs of rows that hold about `values` non-zeros each."""
    cuts = np.searchsorted(indptr, np.arange(values, indptr[-1], values))
    return list(pairwise(np.unique([0, *cuts, len(indptr) - 1]).tolist()))


class CscMatrix(TiledMatrix):
    def __init__(self, transposed: CsrMatrix) -> None:
        super().__init__(transposed.shape[::-1])
        self.transposed = transposed

    def sample(self) -> Array:
        return self.transposed.sample()

    def _grid(self) -> tuple[Spans, Spans]:
        # Every strip has a pointer for each cell, so strips grow with the cells to keep the cost linear.
        values = max(TILE_VALUES, 4 * self.shape[0], *(getattr(self.transposed.data, "chunks", None) or ()))
        return [(0, self.shape[0])], _even_spans(self.transposed.indptr, values)

    def _tile(self, band: tuple[int, int], strip: tuple[int, int]) -> csr_array:
        return self.transposed.rows(*strip).T.tocsr()


class Transposed(TiledMatrix):
    """Any matrix with its rows as columns."""

    def __init__(self, stored: Matrix) -> None:
        super().__init__(stored.shape[::-1])
        self.stored = stored

    def sample(self) -> Array:
        return self.stored.sample()

    def prepare(self, progress: Progress) -> None:
        self.stored.prepare(progress)
        super().prepare(progress)

    def _grid(self) -> tuple[Spans, Spans]:
        return [(0, self.shape[0])], spans(self.shape[1], max(64, 4 * DENSE_VALUES // self.shape[0]))

    def _tile(self, band: tuple[int, int], strip: tuple[int, int]) -> csr_array:
        return self.stored.sparse_rows(*strip).T.tocsr()


class CoarseCsrMatrix(TiledMatrix):
    """CSR in chunks so long that each block of rows would decode the same ones again."""

    def __init__(self, stored: CsrMatrix, chunk: int) -> None:
        super().__init__(stored.shape)
        self.stored, self.chunk = stored, chunk

    def sample(self) -> Array:
        return self.stored.data[:TILE_VALUES]

    def _grid(self) -> tuple[Spans, Spans]:
        return _even_spans(self.stored.indptr, self.chunk), [(0, self.shape[1])]

    def _tile(self, band: tuple[int, int], strip: tuple[int, int]) -> csr_array:
        return self.stored.rows(*band)


class DenseTiles(TiledMatrix):
    """A dense array in chunks, or with cells in its columns. Its zeros are decoded only once."""

    def __init__(self, values: StoredArray, cells_in_columns: bool = False) -> None:
        self.values, self.flipped, self.is_dense = values, cells_in_columns, not cells_in_columns
        height, width = values.shape
        super().__init__((width, height) if self.flipped else (height, width))

    def sample(self) -> Array:
        bands, strips = self._grid()
        height, width = self._chunk()
        tops = {band[0] for band in islice(bands, 0, None, max(1, len(bands) // 2))}
        strip = (0, min(strips[0][1], max(width, 2048)))
        return np.concatenate(
            [self._tile((top, min(top + max(height, 64), self.shape[0])), strip).data for top in sorted(tops)]
        )

    def take(self, rows: Rows) -> Any:
        return self.sparse_take(rows) if self.flipped else self.sparse_take(rows).toarray()

    def sparse_take(self, rows: Rows) -> csr_array:
        return super().take(rows)

    def _chunk(self) -> tuple[int, ...]:
        chunk = self.values.chunks or (1, self.values.shape[1])
        return chunk[::-1] if self.flipped else chunk

    def _grid(self) -> tuple[Spans, Spans]:
        height, width = self._chunk()
        width *= max(1, 4 * DENSE_VALUES // (height * width))
        height *= max(1, DENSE_VALUES // (height * min(width, self.shape[1])))
        return spans(self.shape[0], height), spans(self.shape[1], width)

    def _tile(self, band: tuple[int, int], strip: tuple[int, int]) -> csr_array:
        if self.flipped:
            return sparse(self.values[slice(*strip), slice(*band)]).T.tocsr()
        return sparse(self.values[slice(*band), slice(*strip)])


def sparse_matrix(name: str, arrays: list[StoredArray], shape: tuple[int, int], by_gene: bool) -> Matrix:
    """The matrix on stored `data`, `indices` and `indptr`."""
    if by_gene:
        return CscMatrix(CsrMatrix(name, arrays, shape[::-1]))
    matrix = CsrMatrix(name, arrays, shape)
    chunk = max(min((array.chunks or (1,))[0], array.shape[0]) for array in arrays[:2])
    return CoarseCsrMatrix(matrix, chunk) if chunk > 2 * TILE_VALUES else matrix


def dense_matrix(values: StoredArray) -> Matrix:
    """The expression matrix on a stored cells x genes array."""
    return DenseTiles(values) if values.chunks and all(values.shape) else DenseMatrix(values)
