"""UMAP by umap-learn's layout stage, on a graph that is already built."""

import threading

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from explorer.analysis.graph import neighbour_graph
from explorer.analysis.lazy_umap import umap_module
from explorer.arrays import Array

# Two threads inside umap-learn's parallel kernels abort the process under numba's workqueue layer.
_kernel_lock = threading.Lock()


def epochs_for(n_cells: int) -> int:
    """Fewer than umap-learn's 500 and 200, which its momentum optimiser does not need from a good start."""
    return 200 if n_cells <= 10_000 else 130


def umap_layout(graph: csr_array, start: Array, seed: int, epochs: int) -> Array:
    """Lay out a fuzzy neighbour graph from `start`."""
    with _kernel_lock:
        umap = umap_module("umap_")
        a, b = umap.find_ab_params(spread=1.0, min_dist=0.1)
        xy, _ = umap.simplicial_set_embedding(
            data=None,
            graph=csr_matrix(graph),
            n_components=2,
            initial_alpha=1.0,
            a=a,
            b=b,
            gamma=1.0,
            negative_sample_rate=5,
            n_epochs=epochs,
            init=start.astype(np.float32),
            random_state=np.random.RandomState(seed),
            metric="euclidean",
            metric_kwds={},
            densmap=False,
            densmap_kwds={},
            output_dens=False,
            parallel=True,
            compatibility_layout=False,
            optimizer="momentum",
            init_rescale="isotropic",  # the default keeps no more neighbours, and compiles for 4 s longer
        )
    return xy


def warm_umap() -> None:
    """Import and compile umap-learn, which takes some seconds the first time after an install."""
    for n_cells in (200, 1_500, 4_200):  # it has other kernels above 1,024 cells, and more from 4,096
        points = np.random.default_rng(0).standard_normal((n_cells, 2)).astype(np.float32)
        umap_layout(neighbour_graph(points).fuzzy, points, 0, 20)
