"""The forces that openTSNE follows: neighbours attract each other, and all cells repel each other."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from explorer.arrays import Array
from explorer.runtime.parallel import simd_kernel

#: From this many cells on, openTSNE estimates the repulsion on a grid. Fewer are sooner done pair by pair.
GRID_CELLS = 5_000


def gradient(xy: Array, affinities: csr_matrix, **settings: Any) -> tuple[float, Array]:
    """An objective for openTSNE, which like its own leaves out the factor 4. The divergence is not needed."""
    from openTSNE.tsne import kl_divergence_fft

    x, y = np.ascontiguousarray(xy.T, np.float32)
    pulls = _attraction(x, y, affinities.data, affinities.indices, affinities.indptr)
    if len(xy) < GRID_CELLS:
        return math.nan, (pulls - _repulsion(x, y)).T
    no_neighbours = csr_matrix(affinities.shape)
    return math.nan, pulls.T + kl_divergence_fft(xy, no_neighbours, **settings)[1]


@simd_kernel
def _attraction(x: Array, y: Array, weights: Array, others: Array, starts: Array) -> Array:
    forces = np.empty((2, len(x)))
    for cell in range(len(x)):
        along_x = along_y = 0.0
        for entry in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
            dx, dy = x[cell] - x[np.uint32(others[entry])], y[cell] - y[np.uint32(others[entry])]
            pull = weights[entry] / (np.float32(1) + dx * dx + dy * dy)
            along_x += pull * dx
            along_y += pull * dy
        forces[0, cell], forces[1, cell] = along_x, along_y
    return forces


@simd_kernel
def _repulsion(x: Array, y: Array) -> Array:
    """Each pair is visited once, and pushes both its cells."""
    forces, total = np.zeros((2, len(x)), np.float32), 0.0
    on_x, on_y = forces[0], forces[1]
    for cell in range(len(x)):
        own_x, own_y = x[cell], y[cell]
        along_x = along_y = likeness = np.float32(0)
        for other in range(np.uint32(cell)):
            dx, dy = own_x - x[other], own_y - y[other]
            near = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            push = near * near
            likeness += near
            along_x += push * dx
            along_y += push * dy
            on_x[other] -= push * dx
            on_y[other] -= push * dy
        on_x[cell], on_y[cell] = along_x, along_y
        total += 2 * float(likeness)
    return forces / total
