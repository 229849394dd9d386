"""The space in which rare populations are sought: components of the genes that like cells share."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Mask, Points, Rows
from explorer.data import normalise, products
from explorer.data.blocks import LocalBlocks
from explorer.data.expression import renumbered
from explorer.data.pca import Basis, principal_axes
from explorer.data.recipes import CLIP
from explorer.geometry.nearest import neighbours
from explorer.io.matrices import rows_of
from explorer.rare.genes import Genes
from explorer.runtime.parallel import kernel, map_blocks, spans
from explorer.runtime.progress import Progress

COMPONENTS = 68
FIRST_GENES, GENES = 2000, 1500
NEIGHBOURS = 10
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Space:
    """Gives logged cells their coordinates."""

    places: Array  #: each gene's column, or -1
    ceilings: Array
    weights: Array
    basis: Basis

    def place(self, logged: csr_array) -> Points:
        """From the genes that have a place."""
        return products.project(_weighted(logged, self.ceilings, self.weights), *self.basis)


def unit_length(points: Points) -> Points:
    """Cells are compared by direction, since depth and noise mostly change how far out they lie."""
    return np.divide(points, np.maximum(np.linalg.norm(points, axis=-1, keepdims=True), np.float32(1e-20)))


def fit_space(genes: Genes, allowed: Mask, progress: Progress) -> tuple[Space, Points]:
    """The space, and the searched cells in it.

    A first space is made of the variable genes, and the second of those in which neighbours there agree. A
    marker of twenty cells is seldom among the most variable genes, but its cells are each other's neighbours.
    Only the `allowed` genes are used, and they must vary.
    """
    logged, mean, variance, usable = genes.logged, genes.mean, genes.variance, np.flatnonzero(allowed)
    cells = logged.shape[0]

    def fitted(scores: Array, count: int, weights: Array) -> tuple[Space, Points]:
        chosen = np.sort(usable[np.argsort(-scores[usable], kind="stable")[:count]])
        places = np.full(len(mean), -1, np.int32)
        places[chosen] = np.arange(len(chosen))
        deviation = np.sqrt(variance[chosen])
        scaling = (mean[chosen] + CLIP * deviation).astype("f4"), (weights[chosen] / deviation).astype("f4")

        def weighted(span: tuple[int, int]) -> csr_array:
            return _weighted(renumbered(rows_of(logged, *span), places, len(chosen)), *scaling)

        blocks = LocalBlocks.of(list(map_blocks(weighted, spans(cells, _BLOCK))))
        components = min(COMPONENTS, len(chosen), cells - 1)
        basis = principal_axes(blocks, (cells, len(chosen)), components, progress, rough=True)
        return Space(places, *scaling, basis), np.concatenate(list(blocks.map(products.project, *basis)))

    _, first = fitted(genes.dispersion, FIRST_GENES, np.ones(len(mean)))
    near, _ = neighbours(unit_length(first), NEIGHBOURS, progress=progress)
    agreement = _covariance(logged, near, mean, progress) / np.where(variance > 0, variance, np.inf)
    return fitted(agreement, GENES, np.maximum(agreement, 1e-4) ** 0.25)


def _weighted(block: csr_array, ceilings: Array, weights: Array) -> csr_array:
    return normalise.with_values(block, _clip_and_weigh(block.data, block.indices, ceilings, weights))


@kernel
def _clip_and_weigh(values: Array, genes: Array, ceilings: Array, weights: Array) -> Array:
    weighted = np.empty_like(values)
    for entry in range(len(values)):
        gene = np.uint32(genes[entry])
        weighted[entry] = min(values[entry], ceilings[gene]) * weights[gene]
    return weighted


def _covariance(logged: csr_array, near: Rows, mean: Array, progress: Progress) -> Array:
    """Of each gene between a cell and its neighbours. Over the variance, that is Moran's I."""
    cells, arrays = logged.shape[0], (logged.data, logged.indices, logged.indptr)
    parts = map_blocks(
        lambda span: _products(*arrays, near, *span, len(mean)),
        spans(cells, _BLOCK),
        progress,
        "Choosing genes",
    )
    of_neighbours = np.bincount(near.ravel(), minlength=cells).astype(np.float32) @ logged
    return (sum(parts) - mean * of_neighbours) / near.size


@kernel
def _products(
    values: Array, genes: Array, starts: Array, near: Rows, top: int, stop: int, width: int
) -> Array:
    sums, around = np.zeros(width), np.zeros(width, np.float32)
    for cell in range(top, stop):
        for entry in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
            around[np.uint32(genes[entry])] = 0  # no other gene's sum is read
        for other in near[cell]:
            for entry in range(np.uint32(starts[other]), np.uint32(starts[other + 1])):
                around[np.uint32(genes[entry])] += values[entry]
        for entry in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
            sums[genes[entry]] += values[entry] * around[genes[entry]]
    return sums
