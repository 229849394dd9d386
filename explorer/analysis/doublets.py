"""Doublet scores for every cell, by scanpy's Scrublet (Wolock et al. 2019)."""

import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from explorer.analysis.ranks import expression_of
from explorer.analysis.seeds import library_seed
from explorer.arrays import Array, Mask, Rows
from explorer.data.dataset import Dataset
from explorer.data.labels import Labels
from explorer.data.normalise import unlogged
from explorer.errors import InputError
from explorer.runtime.parallel import offload, serial_blas
from explorer.runtime.progress import Progress, silent

STEP = "Scoring doublets"

#: Scrublet's neighbour search is quadratic, so larger batches are scored in random parts of this size.
PART_CELLS = 5_000
FEWEST_CELLS = 100


@dataclass(frozen=True, eq=False)
class Doublets:
    """How much each cell looks like two cells in one droplet."""

    scores: Array  #: from 0 to 1 for every row; NaN where a cell was not scored
    threshold: float | None  #: Scrublet's own cut-off; None if it found none

    def called(self, threshold: float | None = None) -> Mask:
        """The cells that score above `threshold`, by default Scrublet's own."""
        threshold = self.threshold if threshold is None else threshold
        if threshold is None:
            raise InputError("Scrublet found no cut-off between single cells and doublets. Choose one.")
        return self.scores > threshold

    def __repr__(self) -> str:
        called = (
            "no threshold"
            if self.threshold is None
            else f"{self.called().sum():,} above {self.threshold:.2f}"
        )
        return f"Doublets({np.isfinite(self.scores).sum():,} cells scored, {called}; see .scores, .called())"


def doublet_scores(
    dataset: Dataset, batches: Labels | None = None, seed: int = 0, *, progress: Progress = silent
) -> Doublets:
    """Score all kept cells, within each of `batches` since only cells of one run can share a droplet.

    A sketch would not do: the score rests on how common each type is, which sketching changes on purpose.
    """
    expression, rng = expression_of(dataset), np.random.default_rng(library_seed(seed))
    if dataset.scale == "scaled":
        raise InputError("Doublets cannot be simulated from scaled values. Choose a matrix of counts.")
    parts = _parts(dataset.kept_rows, batches, rng)
    scores, thresholds = np.full(dataset.n_cells, np.nan, dtype=np.float32), []
    for number, rows in enumerate(parts):
        progress(STEP, number / len(parts))
        counts = unlogged(expression.take(rows), dataset.scale)
        scores[rows], threshold = offload(_scrublet, counts, library_seed(seed))
        thresholds += [] if threshold is None else [threshold]
    return Doublets(scores, float(np.median(thresholds)) if thresholds else None)


def _parts(rows: Rows, batches: Labels | None, rng: np.random.Generator) -> list[Rows]:
    """Random parts within batches. Batches that are too small to score alone are pooled."""
    rows = rng.permutation(rows)
    codes = np.zeros(len(rows), dtype=np.int32) if batches is None else batches.codes[rows]
    codes = np.where(np.bincount(codes)[codes] < FEWEST_CELLS, -1, codes)
    order = np.argsort(codes, kind="stable")
    pools = np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
    pools = [pool for pool in pools if len(pool) >= FEWEST_CELLS]
    if not pools:
        raise InputError(
            f"Doublet scores need at least {FEWEST_CELLS} cells. Open more, or loosen the cut-offs."
        )
    return [np.sort(part) for pool in pools for part in np.array_split(pool, -(-len(pool) // PART_CELLS))]


def _scrublet(counts: csr_array, seed: int) -> tuple[Array, float | None]:
    """Scrublet gives no score to a cell with fewer than three genes."""
    import scanpy
    from anndata import AnnData

    cells = AnnData(csr_matrix(counts))
    for components in (30, 10, 2):  # its PCA fails if it finds fewer variable genes, as in a small panel
        with suppress(ValueError, IndexError), serial_blas(), warnings.catch_warnings(action="ignore"):
            scanpy.pp.scrublet(
                cells, n_prin_comps=components, use_approx_neighbors=False, verbose=False, random_state=seed
            )
            return cells.obs["doublet_score"].to_numpy(), cells.uns["scrublet"].get("threshold")
    raise InputError("Too few genes vary between these cells to score doublets. Choose a matrix of counts.")
