"""t-SNE by openTSNE, from neighbours that are already found.

openTSNE gets one thread, so its sums have one order, and two maps can be drawn at once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.graph import Neighbours
from explorer.analysis.tsne_forces import gradient
from explorer.arrays import Array
from explorer.errors import InputError
from explorer.runtime.progress import Progress

PRESETS = ("fast", "paper")
STEP = "Drawing the t-SNE"

#: The paper's perplexity takes 1,500 neighbours a cell, and memory to match.
PAPER_CELLS = 25_000

#: About this many edges are worked through between two calls of `progress`.
_EDGES_A_STEP = 8_000_000


class Schedule(NamedTuple):
    perplexity: float
    stages: list[dict[str, Any]]  #: arguments of openTSNE's `optimize`, in order


def schedule(preset: str, n_cells: int) -> Schedule:
    """How a map of `n_cells` is settled."""
    if preset == "paper":
        if n_cells > PAPER_CELLS:
            raise InputError(
                f"The paper's t-SNE is limited to {PAPER_CELLS:,} cells, and there are {n_cells:,}. "
                "Use the fast preset, or a smaller sketch."
            )
        early = {"n_iter": 250, "exaggeration": 12, "momentum": 0.5, "learning_rate": 200}
        return Schedule(500, [early, early | {"exaggeration": 1, "momentum": 0.8}])
    # Most steps use a high momentum, and a coarse grid if any; the last ones are calmer and finer.
    coarse, fine = ({"min_num_intervals": 20, "ints_in_interval": width} for width in (2, 1.2))
    unfolding = 10 * round(np.clip(n_cells / 1_000, 12, 30))  # a larger map takes longer to spread out
    stages = [
        coarse | {"n_iter": 60, "exaggeration": 12},
        coarse | {"n_iter": unfolding, "momentum": 0.9},
        fine | {"n_iter": 20},
    ]
    return Schedule(25 if n_cells < 5_000 else 18, stages)


def tsne(
    graph: Neighbours, start: Array, plan: Schedule, on_frame: Callable[[Array], None], progress: Progress
) -> Array:
    """Settle the cells from `start`, which has unit spread. `on_frame` must copy what it keeps."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    progress("Weighing neighbours", 0.0)
    # Shifting and scaling a cell's squared distances leaves its probabilities as they are, and keeps
    # openTSNE's Gaussians from underflowing for outliers and for coordinates in large units.
    gaps = np.square(graph.distances, dtype=np.float64)
    gaps -= gaps.min(axis=1, keepdims=True)
    mean = gaps.mean(axis=1, keepdims=True)
    gaps /= np.where(mean > 0, mean, 1)
    affinities = PerplexityBasedNN(
        perplexity=min(plan.perplexity, max(2, (len(start) - 1) / 3)),
        knn_index=PrecomputedNeighbors(graph.indices.copy(), np.sqrt(gaps, out=gaps)),
    )
    xy = TSNEEmbedding(start * 1e-4, affinities, negative_gradient_method=gradient)
    total, done = sum(stage["n_iter"] for stage in plan.stages), 0

    def report(iteration: int, _: float, positions: Array) -> None:
        progress(STEP, (done + iteration) / total)
        on_frame(np.asarray(positions))

    every = int(np.clip(_EDGES_A_STEP // affinities.P.nnz, 1, 10))
    for stage in plan.stages:
        xy.optimize(inplace=True, callbacks=report, callbacks_every_iters=every, **stage)
        done += stage["n_iter"]
    return np.asarray(xy)
