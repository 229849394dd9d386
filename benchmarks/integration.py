"""Integrating sketches beside integrating all cells.

python -m benchmarks.integration METHOD [CELLS [DIMENSIONS] | COLUMN]

A column, such as disease (3 levels) or donor_id (24), is one of the realistic atlas.
"""

import multiprocessing
import sys

import numpy as np

from benchmarks.harness import report, timed
from benchmarks.realistic import realistic_path
from explorer.arrays import Array, Points
from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.data.simulate import BATCHES, simulate_points
from explorer.geometry.nearest import neighbours
from explorer.measures.mixing import mixing
from explorer.workflows.integration import integrate
from explorer.workflows.integrators import INTEGRATORS

TARGET_CELLS, TARGET = 500_000, 15
MOST_SECONDS = 80


def quality(points: Points, batches: Array, types: Array) -> str:
    step = max(len(points) // 20_000, 1)
    same_type = types[::step][neighbours(points[::step], 15)[0]] == types[::step, None]
    return f"mixing {mixing(points, batches):.3f}, neighbours of the same type {same_type.mean():.1%}"


def on_all_cells(method: str, points: Points, batches: Array) -> tuple[float, Points]:
    parts = [points[batches == batch] for batch in np.unique(batches)]
    return timed(lambda: np.concatenate(INTEGRATORS[method].run(parts, 0), dtype=np.float32))


def simulated(n_cells: int = TARGET_CELLS, dimensions: int = 50) -> tuple[Points, Array, Array]:
    batches = np.arange(n_cells) * BATCHES // n_cells
    return *simulate_points(n_cells, dimensions, batches=batches), batches


def realistic(column: str) -> tuple[Points, Array, Array]:
    dataset = load(realistic_path())
    types, batches = (dataset.obs[name].cat.codes.to_numpy() for name in ("cell_type", column))
    order = np.argsort(batches, kind="stable")
    return prepare(dataset)[order], types[order], batches[order]


def compare(method: str, points: Points, types: Array, batches: Array) -> None:
    integrator = INTEGRATORS[method]
    integrate(points[::100], batches[::100], method, size="10%")  # imports and loads kernels
    seconds, ours = timed(lambda: integrate(points, batches, method), 2)
    results = {"before": points, "sketches": ours}
    peer, peer_seconds = f"{integrator.title} on all cells", float(MOST_SECONDS)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(on_all_cells, (method, points[::100], batches[::100]))
        try:
            job = pool.apply_async(on_all_cells, (method, points, batches))
            peer_seconds, results["all cells"] = job.get(MOST_SECONDS)
        except multiprocessing.TimeoutError:
            peer += ", stopped unfinished (so the ratio is a lower bound)"
    check = "; ".join(f"{name}: {quality(result, batches, types)}" for name, result in results.items())
    work = f"Integration of {batches.max() + 1} batches, {len(points):,} x {points.shape[1]}"
    report(work, peer, peer_seconds, seconds, TARGET if len(points) >= TARGET_CELLS else None, check)


if __name__ == "__main__":
    method, *given = sys.argv[1:]
    compare(method, *(simulated(*map(int, given)) if all(map(str.isdecimal, given)) else realistic(*given)))
