"""Matrices that list different cells, or the same ones in another order, brought into line by cell ID."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from explorer.arrays import Array, Rows
from explorer.errors import InputError
from explorer.io.contents import Contents, named
from explorer.io.matrices import Matrix, csr
from explorer.runtime.progress import Progress


class SideBySide(Matrix):
    """`own_rows` gives each cell's row in each matrix, or -1 where it is not listed and so has zeros."""

    def __init__(self, matrices: list[Matrix], own_rows: list[Rows]) -> None:
        self.matrices, self.own_rows = matrices, own_rows
        self.shape = (len(own_rows[0]), sum(matrix.shape[1] for matrix in matrices))
        self.is_slow = any(matrix.is_slow for matrix in matrices)

    def rows(self, start: int, stop: int) -> csr_array:
        return self._take(np.arange(start, stop))

    def sample(self) -> Array:
        return np.concatenate([matrix.sample() for matrix in self.matrices])

    def prepare(self, progress: Progress) -> None:
        for matrix in self.matrices:
            matrix.prepare(progress)

    def _take(self, rows: Rows) -> csr_array:
        pieces = []
        for matrix, own_rows in zip(self.matrices, self.own_rows, strict=True):
            listed = own_rows[rows] >= 0
            piece = matrix.sparse_take(own_rows[rows][listed])
            indptr = piece.indptr[np.concatenate([[0], np.cumsum(listed)])]
            pieces.append(csr(piece.data, piece.indices, indptr, matrix.shape[1]))
        return hstack(pieces, format="csr")


def all_genomes(name: str, genomes: Sequence[Contents]) -> Contents:
    """Cell Ranger 2 wrote a matrix for each genome, with only the barcodes that it called as its cells."""
    matrices = [genome.matrices["X"] for genome in genomes]
    if any(
        matrix.shape[0] != len(genome.obs) or genome.obs.index.has_duplicates
        for matrix, genome in zip(matrices, genomes, strict=True)
    ):
        raise InputError(f"The barcodes of {name} repeat or do not fit its matrices. Write it again.")
    cells = pd.unique(np.concatenate([genome.obs.index for genome in genomes]))
    joined = SideBySide(matrices, [genome.obs.index.get_indexer(cells) for genome in genomes])
    note = f"The genes of all genomes are used: {', '.join(genome.name for genome in genomes)}."
    var = pd.concat([genome.var for genome in genomes])
    return Contents(name, named(cells), var, {"X": joined}, notes=(note,))
