"""Two-dimensional maps of a sketch, and where all other cells fall on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.analysis.graph import Neighbours, graph_of, neighbour_graph
from explorer.analysis.rows import usable_rows
from explorer.analysis.seeds import library_seed
from explorer.analysis.transfer import VOTERS, nearest_in_sketch
from explorer.analysis.tsne import PRESETS, schedule, tsne
from explorer.analysis.umap_layout import epochs_for, umap_layout
from explorer.arrays import Array, Points, Rows, spread
from explorer.errors import InputError
from explorer.geometry.points import as_points
from explorer.runtime.parallel import offload, run_blocks, serial_blas, spans
from explorer.runtime.progress import Progress, silent

MAP_METHODS = {"tsne": "t-SNE", "umap": "UMAP"}

#: Fewer cells than this have no neighbourhoods to lay out, and stay on their first two components.
FEWEST_CELLS = 5

_AXIS_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Axes:
    """The two leading principal axes of some points."""

    centre: Array
    directions: Array  #: dimensions x 2

    def project(self, points: Points) -> Points:
        with serial_blas():
            return ((points - self.centre) @ self.directions).astype(np.float32)


def start_axes(points: Points) -> Axes:
    """The axes from which the maps of all sketches of `points` start, so that they look alike."""
    points = as_points(points)
    rows = usable_rows(points)
    sample = points[rows[:: len(rows) // _AXIS_CELLS + 1]].astype(np.float64)
    centre = sample.mean(axis=0)
    sample -= centre
    with serial_blas():
        if sample.shape[1] <= len(sample):
            leading = np.linalg.eigh(sample.T @ sample)[1][:, :-3:-1]
        else:
            leading = np.linalg.svd(sample, full_matrices=False)[2][:2].T
    leading = leading * np.sign(leading[np.abs(leading).argmax(axis=0), range(leading.shape[1])])
    return Axes(centre, np.pad(leading, [(0, 0), (0, 2 - leading.shape[1])]))


def embed(
    points: Points,
    method: str = "tsne",
    seed: int = 0,
    *,
    neighbours: Neighbours | None = None,
    start: Array | None = None,
    preset: str = "fast",
    on_frame: Callable[[Points], None] | None = None,
    progress: Progress = silent,
) -> Points:
    """A t-SNE or UMAP position for each row, NaN for rows that are left out.

    `start` is where the rows begin, by default on their own two leading axes. The preset "paper" is the
    t-SNE of Hie et al. 2019. `on_frame` is handed the start at once, and copies of the positions while
    t-SNE settles. Their scale changes from frame to frame.
    """
    if method not in MAP_METHODS:
        raise InputError(f"There is no map called {method!r}. Use {' or '.join(MAP_METHODS)}.")
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Use {' or '.join(PRESETS)}.")
    points, seed = as_points(points), library_seed(seed)
    rows = usable_rows(points)
    start = start_axes(points).project(points) if start is None else as_points(start)
    if start.shape != (len(points), 2) or not np.isfinite(start[rows]).all():
        raise InputError("The start must have two finite coordinates for each cell. Fix it, or leave it out.")
    plan = schedule(preset, len(rows)) if method == "tsne" else None

    def everywhere(xy: Array) -> Points:
        return spread(xy.astype(np.float32), rows, len(points), np.nan)

    def show(xy: Array) -> None:
        if on_frame is not None:
            on_frame(everywhere(xy))

    if len(rows) < FEWEST_CELLS:
        return everywhere(start[rows])
    begin = _jittered(start[rows], seed)
    show(begin)
    if plan is not None and preset == "paper":
        neighbours = neighbour_graph(points, int(3 * plan.perplexity), progress=progress)
    graph = graph_of(points, neighbours, progress)
    if plan is not None:
        return everywhere(tsne(graph, begin, plan, show, progress))
    progress("Drawing the UMAP", 0.0)
    return everywhere(offload(umap_layout, graph.fuzzy, begin, seed, epochs_for(len(rows))))


def place(
    points: Points, indices: Rows, xy: Array, *, voters: Array | None = None, progress: Progress = silent
) -> Points:
    """Put every cell on the map `xy` of the sketch `indices`, beside its nearest sketch cells.

    Where those lie on different islands of the map, the cell goes to the island that has most of them.
    `voters` are the positions that `nearest_in_sketch` found, if they are known.
    """
    if np.shape(xy) != (np.size(indices), 2):
        raise InputError("The map must have two coordinates for each sketch cell.")
    points, xy = as_points(points), as_points(xy)
    positions = nearest_in_sketch(points, indices, VOTERS, progress)[0] if voters is None else voters
    spots = xy.view(np.complex64)[:, 0]
    reach = np.float32(0.05 * spots.std() or 1)
    placed = np.empty(len(points), dtype=np.complex64)

    def fill(span: tuple[int, int]) -> None:
        near = spots[np.ascontiguousarray(positions[slice(*span)].T)]
        apart = np.abs(near[:, None] - near)
        from_central = apart[apart.sum(axis=1).argmin(axis=0), :, np.arange(near.shape[1])].T
        pull = 1 / (1 + (from_central / reach) ** 2)
        placed[slice(*span)] = (pull * near).sum(axis=0) / pull.sum(axis=0)

    run_blocks(fill, spans(len(points), 8192), progress, "Placing cells on the map")
    placed[positions[:, 0] < 0], placed[indices] = complex(np.nan, np.nan), spots
    return placed.view(np.float32).reshape(-1, 2)


def _jittered(start: Array, seed: int) -> Array:
    """Centred, with unit spread, and with noise that parts cells which start at one spot."""
    centred = start - start.mean(axis=0, dtype=np.float64)
    noise = np.random.default_rng(seed).normal(scale=0.01, size=start.shape)
    return centred / (centred.std(axis=0).max() or 1) + noise
