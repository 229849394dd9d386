"""The genes of the searched cells, in the form that the finder compares."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Mask, Rows
from explorer.data import normalise, products
from explorer.data.blocks import LocalBlocks
from explorer.data.dataset import CellStats, Dataset
from explorer.data.expression import Expression, renumbered
from explorer.data.pca import mean_and_variance
from explorer.data.prepare import read_cells
from explorer.data.recipes import dispersion_scores
from explorer.io.matrices import stacked
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress

#: A gene is used if it is in this many cells, and data with fewer such genes is searched by its coordinates.
FEWEST_CELLS, FEWEST_GENES = 3, 12
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads cells scaled to about the data's own depth and logged, so that a single count weighs little."""

    dataset: Dataset
    expression: Expression
    stats: CellStats
    depth: float

    @classmethod
    def of(cls, dataset: Dataset | None) -> Reader | None:
        """None where there is nothing like counts."""
        if dataset is None or dataset.expression is None or dataset.stats is None:
            return None
        depth = 2 * float(np.median(dataset.stats.genes[dataset.kept]))
        return None if dataset.scale == "scaled" else cls(dataset, dataset.expression, dataset.stats, depth)

    def logged(self, rows: Rows, places: Array | None = None) -> csr_array:
        """All genes, or those that have a place."""
        block = normalise.unlogged(read_cells(rows, self.expression), self.dataset.scale)
        factors = normalise.size_factors(block) * np.float32(self.depth / normalise.TARGET_COUNTS)
        return normalise.logged(
            block if places is None else renumbered(block, places, places.max() + 1), factors
        )


@dataclass(frozen=True, eq=False)
class Genes:
    reader: Reader
    logged: csr_array  #: a row for each searched cell
    usable: Mask
    mean: Array
    variance: Array
    dispersion: Array  #: by which variable genes are chosen

    @classmethod
    def read(cls, dataset: Dataset, rows: Rows, progress: Progress) -> Genes | None:
        if (reader := Reader.of(dataset)) is None:
            return None
        blocks = [rows[start:stop] for start, stop in spans(len(rows), _BLOCK)]
        parts = list(map_blocks(reader.logged, blocks, progress, "Reading genes"))
        sums = LocalBlocks.of(parts).total(_sums)
        (mean, variance), linear = (mean_and_variance(pair, len(rows)) for pair in (sums[:2], sums[2:4]))
        usable = (variance > 1e-9) & (sums[4] >= FEWEST_CELLS)
        genes = cls(reader, stacked(parts), usable, mean, variance, dispersion_scores(*linear))
        return genes if usable.sum() >= FEWEST_GENES else None

    def moments(self, cells: Rows) -> tuple[Array, Array]:
        """Each gene's mean in two or more cells, and the variance of that mean."""
        mean, square = products.column_sums(self.logged[cells]) / len(cells)
        return mean, np.maximum(square - mean**2, 0) / max(len(cells) - 1, 1)


def _sums(logged: csr_array) -> Array:
    """Each gene's sum and sum of squares, the same two before the logarithm, and its number of cells."""
    linear = normalise.unlogged(logged, "logged")
    cells = np.bincount(logged.indices, minlength=logged.shape[1])
    return np.vstack([products.column_sums(logged), products.column_sums(linear), cells])
