"""The recipes that turn expression into principal components."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from explorer.arrays import Array
from explorer.data import normalise, products
from explorer.data.blocks import Blocks
from explorer.data.expression import Scale, renumbered
from explorer.data.pca import mean_and_variance
from explorer.runtime.parallel import kernel
from explorer.runtime.progress import Progress

VARIABLE_GENES = 2000
MEAN_BINS = 20
CLIP = 10


class Recipe(NamedTuple):
    description: str
    n_components: int
    #: From raw blocks, their shape and scale, to the blocks to decompose and their number of genes.
    features: Callable[[Blocks, tuple[int, int], Scale, Progress], tuple[Blocks, int]]


def dispersion_scores(mean: Array, variance: Array) -> Array:
    """Each gene's log dispersion, as a z-score among genes of a similar mean: scanpy's default rule."""
    with np.errstate(divide="ignore", invalid="ignore"):
        dispersion = pd.Series(np.log(np.where(variance > 0, variance / mean, np.nan)))
        peers = dispersion.groupby(pd.cut(np.log1p(np.maximum(mean, 1e-12)), MEAN_BINS, labels=False))
    spread = peers.transform("std")
    scores = ((dispersion - peers.transform("mean")) / spread).where(spread.notna(), 1).fillna(0)
    return np.where(variance > 0, scores, -np.inf)


def variable_genes(mean: Array, variance: Array) -> Array:
    """The 2,000 genes with the highest scores, ascending. Fewer where fewer vary, but at least one."""
    ranked = np.argsort(-dispersion_scores(mean, variance), kind="stable")
    return np.sort(ranked[: np.clip(np.count_nonzero(variance), 1, VARIABLE_GENES)])


def _hvg(cells: Blocks, shape: tuple[int, int], scale: Scale, progress: Progress) -> tuple[Blocks, int]:
    if scale == "scaled":  # Dispersions cannot be recovered, and the scaling is done.
        return cells, shape[1]
    sums = cells.total(_normalised_sums, scale, progress=progress, step="Finding variable genes")
    genes = variable_genes(*mean_and_variance(sums, shape[0]))
    places = np.full(shape[1], -1, np.int32)
    places[genes] = np.arange(len(genes))
    logged = cells.derive(_logged_genes, scale, places, keep=True)
    sums = logged.total(products.column_sums, progress=progress, step="Scaling variable genes")
    mean, variance = mean_and_variance(sums, shape[0])
    return logged.derive(_scaled, mean, np.sqrt(np.where(variance > 0, variance, 1))), len(genes)


def _log(cells: Blocks, shape: tuple[int, int], scale: Scale, progress: Progress) -> tuple[Blocks, int]:
    return cells.derive(normalise.log_normalised, scale, keep=True), shape[1]


def _l2(cells: Blocks, shape: tuple[int, int], scale: Scale, progress: Progress) -> tuple[Blocks, int]:
    return cells.derive(normalise.unit_length, scale, keep=True), shape[1]


RECIPES = {
    "hvg": Recipe("2,000 variable genes, logged and scaled, as in scanpy and Seurat", 50, _hvg),
    "log": Recipe("All genes, logged and unscaled, as in the geometric sketching paper's text", 100, _log),
    "l2": Recipe("All genes, each cell at unit length and not logged, as in that paper's code", 100, _l2),
}


def _normalised_sums(block: csr_array, scale: Scale) -> Array:
    factors = None if scale == "logged" else normalise.size_factors(block)
    return products.column_sums(normalise.unlogged(block, scale), factors)


def _logged_genes(block: csr_array, scale: Scale, places: Array) -> csr_array:
    """Log-normalised values of the genes that have a place. Depth still counts all genes."""
    chosen = renumbered(block, places, places.max() + 1)
    return chosen if scale == "logged" else normalise.logged(chosen, normalise.size_factors(block))


def _scaled(block: csr_array, mean: Array, deviation: Array) -> csr_array:
    """Clipped z-scores, less that of a zero so that zeros stay zeros. Centring removes the difference."""
    of_zero = np.maximum(-mean / deviation, -CLIP)
    return normalise.with_values(block, _z_scores(block.data, block.indices, mean, 1 / deviation, of_zero))


@kernel
def _z_scores(values: Array, genes: Array, mean: Array, inverse: Array, of_zero: Array) -> Array:
    scores = np.empty(len(values), np.float32)
    for entry in range(len(values)):
        gene = np.uint32(genes[entry])
        scores[entry] = min(max((values[entry] - mean[gene]) * inverse[gene], -CLIP), CLIP) - of_zero[gene]
    return scores
