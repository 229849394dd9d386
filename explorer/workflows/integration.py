"""Sketch-accelerated integration: integrate a sketch of each batch, then move every cell along with it."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from explorer.arrays import Array, Points, Rows, positions_by_code
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.geometry.nearest import nearest
from explorer.geometry.points import as_points, finite_rows
from explorer.geometry.prefetch import prefetch
from explorer.measures.mixing import batch_codes
from explorer.runtime.parallel import offload, run_blocks, simd_kernel, spans
from explorer.runtime.progress import Progress, portion, silent
from explorer.samplers.registry import sampler_named
from explorer.samplers.size import Size, checked_seed, resolve_size
from explorer.samplers.sketcher import Sketcher
from explorer.workflows.integrators import INTEGRATORS, missing_integrator

#: From each batch's coordinates to the corrected ones, in the same order and shapes.
type Method = Callable[[list[Array]], Sequence[Array]]

NEIGHBOURS = 48
#: One sketch cell in this many is an anchor. A cell's nearest anchor is found sooner than its nearest of all.
ANCHOR_STEP = 8
#: The cells of a batch whose distances to its sketch set the width of the weights, at most.
SPREAD_CELLS = 4096
#: Harmony never finishes with as few cells as clusters.
FEWEST_CELLS = 10


def integrate(
    points: Points,
    batches: Any,
    method: str | Method = "harmony",
    seed: int = 0,
    *,
    size: Size = 4000,
    sampler: str = "geometric",
    dataset: Dataset | None = None,
    progress: Progress = silent,
) -> Points:
    """Coordinates with the differences between batches removed. Rows that are left out stay NaN.

    `batches` has a value for each row. `size` is the cells to sketch from each batch, or a share of each; a
    smaller batch is used whole. `dataset` is needed only by a sampler that works on genes.
    """
    if not callable(method) and (hint := missing_integrator(method)):
        raise InputError(hint)
    points, seed = as_points(points), checked_seed(seed)
    rows = finite_rows(points)
    if dataset is not None and dataset.n_cells == len(points):
        rows = rows[dataset.kept[rows]]
    codes = batch_codes(batches, len(points), rows)
    members = [rows[own] for own in positions_by_code(codes, int(codes.max()) + 1)]
    sketches = []
    for number, batch in enumerate(members):
        part = portion(progress, "Sketching each batch", number, len(members))
        count = _batch_size(size, len(batch))
        sketches.append(_sketch(points, batch, count, sampler, seed, dataset, part))
    progress("Integrating the sketches", 0)
    corrected = _run(method, [points[sketch] for sketch in sketches], seed)
    result = np.empty_like(points)
    result[np.delete(np.arange(len(points)), rows)] = np.nan
    for number, (batch, sketch, target) in enumerate(zip(members, sketches, corrected, strict=True)):
        if len(sketch) == len(batch):
            result[batch] = target
        else:
            part = portion(progress, "Moving all cells", number, len(members))
            _move(points, batch, points[sketch], target, result, part)
    return result


def _batch_size(size: Size, n_cells: int) -> int:
    """A count is cut to the batch, and a share gives at least one cell."""
    plenty = 10**15
    count = resolve_size(size, plenty)
    is_share = resolve_size(size, 2 * plenty) != count
    return max(1, count * n_cells // plenty) if is_share else min(count, n_cells)


def _cells_of(points: Points, batch: Rows) -> Points:
    """Without a copy where the batch is one run of rows, as in joined files."""
    first, stop = batch[0], batch[-1] + 1
    return points[first:stop] if stop - first == len(batch) else points.take(batch, axis=0)


def _sketch(
    points: Points,
    batch: Rows,
    count: int,
    sampler: str,
    seed: int,
    dataset: Dataset | None,
    progress: Progress,
) -> Rows:
    if sampler_named(sampler).needs_expression and dataset is not None:
        return Sketcher(points, dataset.narrowed(batch)).draw(count, sampler, seed, progress=progress).indices
    if count == len(batch):
        return batch
    return batch[Sketcher(_cells_of(points, batch)).draw(count, sampler, seed, progress=progress).indices]


def _run(method: str | Method, sketches: list[Points], seed: int) -> list[Points]:
    shapes = [sketch.shape for sketch in sketches]
    if not callable(method) and sum(map(len, sketches)) < FEWEST_CELLS:
        raise InputError(f"The sketches hold fewer than {FEWEST_CELLS} cells in all. Raise their size.")
    output = method(sketches) if callable(method) else offload(INTEGRATORS[method].run, sketches, seed)
    corrected = [as_points(batch) for batch in output] if isinstance(output, Iterable) else []
    if [batch.shape for batch in corrected] != shapes:
        raise InputError("The integrator must return a list of arrays of the shapes that it was given.")
    if not all(np.isfinite(batch).all() for batch in corrected):
        raise InputError(
            "The integrator gave values that are not numbers. Try larger sketches, or another one."
        )
    return corrected


def _anchors(sketch: Points) -> tuple[Points, list[Rows]]:
    """Some sketch cells, and the members of each: its neighbours, and any whose nearest anchor it is."""
    count = min(NEIGHBOURS, len(sketch))
    anchors = sketch[::ANCHOR_STEP]
    around = nearest(anchors, sketch, count)[0]
    remote = np.delete(sketch, around.ravel(), axis=0)  # such as the few cells of a rare type
    if len(remote):
        anchors, around = np.vstack([anchors, remote]), np.vstack([around, nearest(remote, sketch, count)[0]])
    members, own = list(around), nearest(sketch, anchors)[0][:, 0]
    for cell in np.flatnonzero((around[own] != np.arange(len(sketch))[:, None]).all(axis=1)):
        members[own[cell]] = np.append(members[own[cell]], cell)
    return anchors, members


def _spread(cells: Points, sketch: Points) -> float:
    """Half the median distance from `cells` to the sketch, of those that are not in it."""
    distances = nearest(cells, sketch)[1]
    apart = distances[distances > 0]
    return float(np.median(apart)) / 2 if len(apart) else float(np.finfo(np.float32).tiny)


def _move(
    points: Points, batch: Rows, sketch: Points, target: Points, result: Points, progress: Progress
) -> None:
    """Write to `result` where the cells of `batch` go when its sketch goes to `target`.

    A cell moves by a Gaussian-weighted mean of the moves of its nearest anchor's members.
    """
    anchors, members = _anchors(sketch)
    spread = _spread(points[batch[:: (len(batch) - 1) // SPREAD_CELLS + 1]], sketch)
    own = nearest(_cells_of(points, batch), anchors, progress=portion(progress, "", 0, 2))[0][:, 0]
    order = np.argsort(own.astype(np.min_scalar_type(len(anchors))), kind="stable")  # quick on small types
    moves = target - sketch

    def move(span: tuple[int, int]) -> None:
        rows, found = batch[order[slice(*span)]], own[order[slice(*span)]]
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(found)) + 1, len(rows)]):
            _move_together(points, rows[start:stop], sketch, moves, members[found[start]], spread, result)

    run_blocks(move, spans(len(batch), 4096), portion(progress, "", 1, 2))


@simd_kernel
def _offsets(points: Points, rows: Rows, origin: Array) -> Points:
    """`points[rows] - origin`, with the rows fetched ahead."""
    offsets = np.empty((len(rows), len(origin)), np.float32)
    for at, row in enumerate(rows):
        for axis in range(0, len(origin), 16):
            prefetch(points, rows[min(at + 8, len(rows) - 1)] * len(origin) + axis)
        for axis in range(len(origin)):
            offsets[at, axis] = points[np.uint64(row), axis] - origin[axis]
    return offsets


@simd_kernel
def _move_together(
    points: Points, rows: Rows, sketch: Points, moves: Points, members: Rows, spread: float, result: Points
) -> None:
    """Move cells that share their `members` of the sketch, in two matrix products."""
    origin = sketch[members[0]]  # small numbers lose less to rounding
    near = _offsets(sketch, members, origin)
    weights = _offsets(points, rows, origin) @ near.T
    halves = np.empty(len(members), np.float32)
    for at in range(len(members)):
        halves[at] = np.dot(near[at], near[at]) / 2
    sharpness = np.float32(min(spread**-2, 1e38))
    for cell in range(len(rows)):
        line, top = weights[cell], np.float32(-np.inf)
        for at in range(len(line)):
            line[at] -= halves[at]  # half the squared distance, negated, but for a term that all share
            top = max(top, line[at])
        total = np.float32(0)
        for at in range(len(line)):
            line[at] = math.exp((line[at] - top) * sharpness)  # the nearest has 1, however far it is
            total += line[at]
        for at in range(len(line)):
            line[at] /= total
    shifts = weights @ _offsets(moves, members, np.zeros_like(origin))
    for cell, row in enumerate(rows):
        for axis in range(len(origin)):
            result[np.uint64(row), axis] = points[np.uint64(row), axis] + shifts[cell, axis]
