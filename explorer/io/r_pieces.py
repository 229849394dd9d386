"""One matrix from pieces that each have some of the cells and features, in an order of their own."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Rows
from explorer.io.matrices import Matrix, csr, stacked


@dataclass(frozen=True, eq=False)
class Piece:
    matrix: Matrix
    rows: Rows  #: where each of its rows belongs in the whole
    columns: Array
    is_genes: bool = True


class Pieced(Matrix):
    """Zero where no piece has a value. The pieces are not copied, and do not overlap."""

    def __init__(self, pieces: list[Piece], shape: tuple[int, int]) -> None:
        self.pieces, self.shape = pieces, shape
        self.orders = [np.argsort(piece.rows) for piece in pieces]

    def rows(self, start: int, stop: int) -> csr_array:
        return self._take(np.arange(start, stop))

    def sample(self) -> Array:
        """Of the genes alone, since antibodies are normalised in other ways."""
        return np.concatenate([piece.matrix.sample() for piece in self.pieces if piece.is_genes])

    def _take(self, rows: Rows) -> csr_array:
        blocks, places = [], []
        for piece, order in zip(self.pieces, self.orders, strict=True):
            own = order[np.searchsorted(piece.rows, rows, sorter=order).clip(max=len(order) - 1)]
            held = piece.rows[own] == rows
            block = piece.matrix.sparse_take(own[held])
            blocks.append(csr(block.data, piece.columns[block.indices], block.indptr, self.shape[1]))
            places.append(np.flatnonzero(held))
        # With the parts of a row put below one another, it only remains to drop the borders between them.
        place = np.concatenate(places)
        parts = stacked(blocks)[np.argsort(place, kind="stable")]
        indptr = parts.indptr[np.searchsorted(np.sort(place), np.arange(len(rows) + 1))]
        whole = csr(parts.data, parts.indices, indptr, self.shape[1])
        whole.sort_indices()
        return whole


def pieced(pieces: list[Piece], shape: tuple[int, int]) -> Matrix:
    first, *others = pieces
    is_whole = all(map(np.array_equal, (first.rows, first.columns), map(np.arange, shape), strict=True))
    return first.matrix if is_whole and not others else Pieced(pieces, shape)
