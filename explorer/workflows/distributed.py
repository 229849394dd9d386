"""Preparation and the geometric sketch on a Dask cluster, with the result that this machine would give."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np

from explorer.arrays import Array, Points, Rows
from explorer.data.blocks import PointBlock
from explorer.data.dataset import Dataset, Stored
from explorer.data.even import centre_rows, even_out, median_cell
from explorer.data.prepare import base_of, block_rows, checked_request, component_blocks, is_stored
from explorer.errors import InputError
from explorer.geometry.points import finite_rows
from explorer.runtime.extras import missing
from explorer.runtime.progress import Progress, silent
from explorer.samplers import geometric
from explorer.samplers.plaid import find_cover
from explorer.samplers.size import Size, checked_seed, resolve_size
from explorer.samplers.sketcher import Draw
from explorer.version import __version__
from explorer.workflows.dask_blocks import DaskBlocks

CONNECT_SECONDS = 10
READ_ROWS = 65_536


def sketch_distributed(
    dataset: Dataset,
    size: Size,
    scheduler: Any,
    recipe: str = "auto",
    n_components: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
    *,
    options: Mapping[str, Any] | None = None,
) -> Draw:
    """A geometric sketch, computed by workers that read the data set's files themselves.

    `scheduler` is an address, a cluster or a client. The coordinates stay on the workers.
    """
    recipe, seed = checked_request(dataset, recipe, n_components), checked_seed(seed)
    settings = geometric.SAMPLER.settings(options or {})
    resolve_size(size, len(dataset.kept_rows))
    if not dataset.source.paths:
        raise InputError("Workers read the data from files. Write it as h5ad or zarr on shared storage.")
    with _connected(scheduler, progress) as client:
        points = _points(client, dataset, recipe, n_components, progress)
        start = time.perf_counter()
        n_cells = sum(points.map(_count))
        if not n_cells:
            raise InputError(f"No cell has finite coordinates in {recipe}. Choose another space.")
        count = resolve_size(size, n_cells)
        cover = find_cover(points, min(settings["boxes"] or count, n_cells), progress)
        rows = geometric.draw(points, cover, count, np.random.default_rng((seed,)), progress)
    return Draw(np.sort(rows), "geometric", seed, settings, seconds=time.perf_counter() - start)


@contextmanager
def _connected(scheduler: Any, progress: Progress) -> Iterator[Any]:
    if hint := missing("Dask", "distributed", "dask[distributed]"):
        raise InputError(hint)
    from distributed import Client, KilledWorker

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Start one, and give its address."
                ) from error
        while not client.nthreads():
            progress("Waiting for the first worker", 0)
            time.sleep(0.2)
        versions = client.run(resolve_name, "explorer.version:__version__", on_error="return")
        if any(version != __version__ for version in versions.values()):
            raise InputError(
                f"Every worker needs sketch-explorer {__version__}. Install that version on each."
            )
        try:
            yield client
        except KilledWorker as error:
            raise InputError(
                "Workers keep dying on the same block of cells. Give each more memory."
            ) from error
        except (CancelledError, ConnectionError) as error:
            raise InputError(
                "The scheduler went away or cancelled the work. Check it, and run again."
            ) from error


def _points(
    client: Any, dataset: Dataset, recipe: str, n_components: int | None, progress: Progress
) -> DaskBlocks:
    blocks, base = DaskBlocks(client, block_rows(dataset)), base_of(dataset, recipe)
    if is_stored(dataset, base):
        blocks = blocks.derive(_stored_points, dataset.coordinates[base], n_components)
    else:
        blocks = cast(DaskBlocks, component_blocks(blocks, dataset, base, n_components, progress))
    points = blocks.held(_usable, progress, "Placing cells")
    if recipe == base:
        return points
    sample = np.concatenate(list(points.map(_points_of, centre_rows(dataset.kept_rows))))
    return points.derive(_evened, median_cell(sample))


def _points_of(block: PointBlock, rows: Rows) -> Points:
    return block.points[np.isin(block.rows, rows)]


def _evened(block: PointBlock, centre: Array) -> PointBlock:
    return PointBlock(even_out(block.points.copy(), centre), block.rows)


def _stored_points(rows: Rows, stored: Stored, n_components: int | None) -> Points:
    """Read in pieces, since the rows may lie far apart."""
    pieces = np.split(rows, np.flatnonzero(np.diff(rows // READ_ROWS)) + 1)
    return np.concatenate([stored.read(at[0], at[-1] + 1)[at - at[0], :n_components] for at in pieces])


def _usable(rows: list[Rows], points: list[Points]) -> PointBlock:
    joined = np.ascontiguousarray(np.concatenate(points))
    usable = finite_rows(joined)
    return PointBlock(joined[usable], np.concatenate(rows)[usable])


def _count(block: PointBlock) -> int:
    return len(block.rows)
