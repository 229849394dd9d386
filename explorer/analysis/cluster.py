"""Louvain and Leiden clustering of the weighted neighbour graph, by igraph."""

import math
import random
import threading
from numbers import Real

import numpy as np
from scipy.sparse import triu

from explorer.analysis.graph import Neighbours, graph_of
from explorer.analysis.seeds import library_seed
from explorer.arrays import Array, Points, spread
from explorer.data.labels import Labels
from explorer.data.palette import MISSING_COLOR, palette
from explorer.errors import InputError
from explorer.geometry.points import as_points
from explorer.runtime.parallel import offload
from explorer.runtime.progress import Progress, silent

CLUSTER_METHODS = {"louvain": "Louvain", "leiden": "Leiden"}

_generator_lock = threading.Lock()  # igraph has one random generator for the whole process


def cluster(
    points: Points,
    method: str = "louvain",
    resolution: float = 1.0,
    seed: int = 0,
    *,
    neighbours: Neighbours | None = None,
    progress: Progress = silent,
) -> Array:
    """A cluster number for each row: 0 is the largest cluster, and -1 a row that is left out.

    A higher `resolution` gives more clusters; 0.5 to 2 is usual.
    """
    if method not in CLUSTER_METHODS:
        raise InputError(f"There is no clustering method {method!r}. Use {' or '.join(CLUSTER_METHODS)}.")
    if not isinstance(resolution, Real) or not 0 < resolution < math.inf:
        raise InputError(f"The resolution must be a number above 0, such as 1, not {resolution!r}.")
    seed = library_seed(seed)
    points = as_points(points)
    graph = graph_of(points, neighbours, progress)
    progress("Clustering", 0.0)
    upper = triu(graph.fuzzy, format="coo")
    edges = np.column_stack([upper.row, upper.col])
    found = offload(_communities, len(graph.rows), edges, upper.data, method, float(resolution), seed)
    # Identical cells break ties between neighbours at random, which is no reason to part them.
    twins = np.flatnonzero((graph.distances[:, :1] == 0).any(axis=1))
    _, first, same = np.unique(points[graph.rows[twins]], axis=0, return_index=True, return_inverse=True)
    found[twins] = found[twins[first[same.ravel()]]]
    return spread(numbered_by_size(found), graph.rows, graph.n_points, -1)


def numbered_by_size(groups: Array) -> Array:
    """Renumber groups from the largest down. Of two as large, the one that appears first comes first."""
    _, first, codes, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes))).astype(np.int32)[codes]


def cluster_labels(clusters: Array, prefix: str = "") -> Labels:
    """Cluster numbers as labels with colours. Rows that are left out share one last label."""
    count = int(clusters.max(initial=-1)) + 1
    names, colors = tuple(f"{prefix}{number}" for number in range(count)), palette(count)
    codes = np.where(clusters < 0, count, clusters).astype(np.int32)
    if (clusters >= 0).all():
        return Labels(codes, names, colors)
    return Labels(codes, (*names, "Left out"), (*colors, MISSING_COLOR), missing=count)


def _communities(
    count: int, edges: Array, weights: Array, method: str, resolution: float, seed: int
) -> Array:
    import igraph

    graph = igraph.Graph(n=count, edges=edges.tolist())
    settings = {"weights": weights.tolist(), "resolution": resolution}
    with _generator_lock:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            if method == "louvain":
                found = graph.community_multilevel(**settings)
            else:
                found = graph.community_leiden("modularity", n_iterations=2, **settings)
        finally:
            igraph.set_random_number_generator(random)
    return np.array(found.membership)
