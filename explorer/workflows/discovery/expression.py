"""A sketch's expression, read and ranked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.contrast import Contrast
from explorer.analysis.ranks import ranked_runs, values_of
from explorer.analysis.rows import checked_rows
from explorer.arrays import Array, Mask, Rows
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.runtime.parallel import spans
from explorer.runtime.progress import Progress, silent
from explorer.workflows.discovery.selection import REFERENCE, sides

#: Non-zero values that are held at most (about 1 GB of counts): some 200,000 cells of 2,000 genes each.
MAX_ENTRIES = 400_000_000


@dataclass(frozen=True, eq=False, repr=False)
class SketchExpression:
    """Log-normalised values of some rows. Nothing here reads a file again, and any thread may use it.

    Masks, labels and values have one element for each of `rows`.
    """

    dataset: Dataset
    rows: Rows
    chunks: tuple[Array, ...]

    @classmethod
    def read(cls, dataset: Dataset, rows: Rows, *, progress: Progress = silent) -> SketchExpression:
        rows = checked_rows(rows, dataset.n_cells)
        if dataset.stats is not None and dataset.stats.genes[rows].sum(dtype=np.int64) > MAX_ENTRIES:
            raise InputError(
                f"The genes of {len(rows):,} cells are too many to hold in memory. Draw a smaller sketch."
            )
        return cls(dataset, rows, tuple(ranked_runs(dataset, rows, progress)))

    @property
    def nbytes(self) -> int:
        return sum(chunk.nbytes for chunk in self.chunks)

    def values(self, genes: Any) -> Array:
        """Each cell's value of the gene at a position in `dataset.feature_names`; for a list, a row each."""
        wanted, count = np.asarray(genes, np.int64), len(self.dataset.feature_names)
        if len(unknown := wanted[(wanted < 0) | (wanted >= count)]):
            raise InputError(f"There is no gene {unknown[0]}. Use a position from 0 to {count - 1:,}.")
        return values_of(self.chunks, wanted.ravel(), len(self.rows)).reshape(*wanted.shape, len(self.rows))

    def mean(self, genes: Sequence[int]) -> Array:
        """Each cell's mean over any number of genes."""
        parts = (self.values(genes[start:stop]).sum(axis=0) for start, stop in spans(len(genes), 256))
        return sum(parts, np.zeros(1, np.float32)) / len(genes)

    def markers(self, groups: Any, reference: Any = None, *, progress: Progress = silent) -> pd.DataFrame:
        """The table of `analysis.markers.markers` for these rows."""
        contrast = Contrast.of(groups, reference, len(self.rows), len(self.dataset.feature_names))
        return contrast.table(self.chunks, self.dataset, progress)

    def contrast(
        self, group: Mask, reference: Mask | None = None, *, progress: Progress = silent
    ) -> pd.DataFrame:
        """Every gene in the cells of `group` against those of `reference`, or against the rest."""
        return self.markers(sides(group, reference, len(self.rows)), REFERENCE, progress=progress)
