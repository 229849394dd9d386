"""Harmony and Scanorama, each as a function from a list of arrays to a list of arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from explorer.arrays import Array
from explorer.errors import InputError
from explorer.runtime.extras import missing


def harmony(batches: list[Array], seed: int) -> list[Array]:
    from harmonypy import run_harmony

    sizes = [len(batch) for batch in batches]
    result = run_harmony(
        np.concatenate(batches).T,  # It guesses the orientation, and takes a square matrix to be this way.
        {"batch": np.repeat(np.arange(len(sizes)), sizes)},
        "batch",
        nclust=min(max(round(sum(sizes) / 30), 2), 100),  # Its default, which is 0 for a few cells.
        random_state=seed % 2**31,
        verbose=False,
    )
    return np.split(result.Z_corr, np.cumsum(sizes)[:-1])


def scanorama(batches: list[Array], seed: int) -> list[Array]:
    """Scanorama takes no seed: its search trees have a fixed one.

    Its kernel has a fixed width, made for components of cells of unit length, and leaves a cell uncorrected
    where it underflows, at a distance of 10. So the cells are scaled to such a spread, and back.
    """
    state = np.random.get_state()  # noqa: NPY002  (importing Scanorama reseeds NumPy)
    from scanorama import assemble

    np.random.set_state(state)  # noqa: NPY002
    cells = np.concatenate(batches, dtype=np.float64)
    radii = np.linalg.norm(cells - cells.mean(axis=0), axis=1)
    unit = max(2 * np.sqrt(np.mean(radii**2)), radii.max() / 4.5) or 1.0
    scaled = [batch.astype(np.float64) / unit for batch in batches]
    return [batch * unit for batch in assemble(scaled, verbose=0, batch_size=1000)]


class Integrator(NamedTuple):
    title: str
    module: str
    requirement: str
    run: Callable[[list[Array], int], list[Array]]


INTEGRATORS = {
    "harmony": Integrator("Harmony", "harmonypy", "harmonypy>=2.1", harmony),
    "scanorama": Integrator("Scanorama", "scanorama", "scanorama>=1.7", scanorama),
}


def missing_integrator(name: str) -> str | None:
    """How to install this integrator, or None if it is there."""
    if not isinstance(name, str) or name not in INTEGRATORS:
        raise InputError(f"There is no integrator called {name!r}. Choose one of: {', '.join(INTEGRATORS)}.")
    title, module, requirement, _ = INTEGRATORS[name]
    return missing(title, module, requirement, compiled=True)
