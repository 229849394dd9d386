"""Tools in the manner of `scanpy.tl`: each writes its result into an AnnData, under `key_added`."""

from typing import Any

import numpy as np
import pandas as pd

from explorer import api
from explorer.analysis.embed import place
from explorer.analysis.transfer import transfer
from explorer.arrays import Rows
from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.errors import InputError
from explorer.front import public
from explorer.geometry.points import as_points
from explorer.io.contents import some
from explorer.runtime.progress import Progress, silent
from explorer.samplers.size import Size
from explorer.study.study import Study

__all__ = ["project", "rare_populations", "sketch"]


@public
def sketch(
    adata: Any,
    size: Size,
    method: str = "geometric",
    seed: int = 0,
    *,
    key_added: str = "sketch",
    progress: Progress = silent,
    **settings: Any,
) -> None:
    """Flag the cells of `explorer.sketch`, whose other `settings` it takes, in `adata.obs[key_added]`.

    `obsm["X_" + key_added]` gets the coordinates that they were drawn in, and `uns[key_added]["params"]` how.
    """
    _check(adata, key_added)
    drawn = api.sketch(adata, size, method, seed, progress=progress, **settings)
    how, points = drawn.settings, drawn.study.prepare(progress)
    adata.obs[key_added] = np.isin(np.arange(adata.n_obs), drawn.indices)
    adata.obsm[f"X_{key_added}"] = points.copy()
    adata.uns[key_added] = _params(
        size=how.size,
        method=how.method,
        seed=how.seed,
        options=dict(how.options) or None,
        within=how.within,
        shares=None if how.within is None else how.shares,
        keep=how.keep.rows.copy() if how.keep else None,
        **_space(drawn.study),
    )


@public
def rare_populations(
    adata: Any, seed: int = 0, *, key_added: str = "rare", progress: Progress = silent, **settings: Any
) -> None:
    """Name the cells of `explorer.rare_populations`, whose `settings` it takes, in `adata.obs[key_added]`.

    They are "Population 1" and so on, best first, and missing for other cells. `uns[key_added]` holds the
    tables `populations`, with each one's verdict, and `markers`.
    """
    _check(adata, key_added)
    found = api.rare_populations(adata, seed, progress=progress, **settings)
    titles, codes = pd.Index([each.title for each in found.numbered], dtype=object), np.full(adata.n_obs, -1)
    for code, each in reversed(list(enumerate(found))):
        codes[each.rows] = code
    adata.obs[key_added] = pd.Categorical.from_codes(codes, titles)
    tables = {"populations": found.table().set_axis(titles), "markers": found.markers()}
    adata.uns.pop(f"{key_added}_colors", None)
    adata.uns[key_added] = _params(seed=int(seed), samples=found.samples, **_space(found.study)) | tables


@public
def project(
    adata: Any,
    sketched: Any,
    labels: str,
    *,
    basis: str | None = None,
    use_rep: str | None = None,
    key_added: str | None = None,
    progress: Progress = silent,
) -> None:
    """Carry the column `labels` of `sketched`, an AnnData of some of the cells, over to all cells of `adata`.

    The labels of `explorer.transfer` go to `adata.obs[key_added]`, by default `labels + "_projected"`, and
    its other results to the columns that end in `_confidence` and `_unfamiliar`. With a `basis` of
    `sketched`, such as "umap", `obsm["X_" + key_added]` places every cell on that map.

    Cells are matched by name, and compared in `adata.obsm[use_rep]`: by default "X_sketch", or without that,
    in the coordinates that `sketch` would use.
    """
    key = f"{labels}_projected" if key_added is None else key_added
    _check(adata, key)
    rows, known = _rows_of(adata, sketched), _entry(sketched.obs, labels, "sketched.obs")
    if known.dtype.kind == "f":
        raise InputError(f'{labels} holds measurements. If they are labels, use .astype("category") first.')
    known = known.astype("category").array
    xy = None if basis is None else _entry(sketched.obsm, f"X_{basis.removeprefix('X_')}", "sketched.obsm")
    if use_rep is None and "X_sketch" not in adata.obsm:
        points = prepare(load(adata, progress=progress), progress=progress)
    else:
        use_rep = use_rep or "X_sketch"
        points = as_points(_entry(adata.obsm, use_rep, "adata.obsm"))
    moved = transfer(points, rows, known.codes, progress=progress)
    placed = None if xy is None else place(points, rows, as_points(xy)[:, :2], progress=progress)

    adata.obs[key] = pd.Categorical.from_codes(moved.labels, dtype=known.dtype)
    adata.obs[f"{key}_confidence"], adata.obs[f"{key}_unfamiliar"] = moved.confidence, moved.unfamiliar
    if placed is not None:
        adata.obsm[f"X_{key}"] = placed
    adata.uns.pop(f"{key}_colors", None)
    if f"{labels}_colors" in sketched.uns:
        adata.uns[f"{key}_colors"] = list(sketched.uns[f"{labels}_colors"])
    adata.uns[key] = _params(labels=labels, basis=basis, use_rep=use_rep)


def _check(adata: Any, key: str) -> None:
    """Refuse now whatever could not take the result after the work."""
    if not hasattr(adata, "obs_names"):
        raise InputError(
            f"explorer.tl writes into an AnnData, not this {type(adata).__name__}. "
            "Read one with anndata.read_h5ad, or use explorer.sketch, rare_populations or transfer."
        )
    if adata.isbacked and adata.is_view:
        raise InputError("A view of a backed AnnData cannot be written to. Call .to_memory() first.")
    if not isinstance(key, str) or not key or "/" in key:
        raise InputError(f"h5ad cannot store the key {key!r}. Give key_added a name without a slash.")


def _rows_of(adata: Any, sketched: Any) -> Rows:
    if not hasattr(sketched, "obs_names"):
        raise InputError('Give the sketch as an AnnData, such as adata[adata.obs["sketch"]].copy().')
    if not (adata.obs_names.is_unique and sketched.obs_names.is_unique):
        raise InputError("Cell names repeat. Call adata.obs_names_make_unique() before taking the sketch.")
    rows = adata.obs_names.get_indexer(sketched.obs_names)
    if (rows < 0).any():
        raise InputError(
            f"adata lacks {(rows < 0).sum():,} of the sketch's cells: {some(sketched.obs_names[rows < 0])}. "
            "Give all cells first, and then the sketch."
        )
    return rows


def _entry(table: Any, key: str, where: str) -> Any:
    if not isinstance(key, str) or key not in table:
        raise InputError(f"{where} has no {key!r}. It has: {some(list(table), 12) or 'nothing'}.")
    return table[key]


def _space(study: Study) -> dict[str, Any]:
    chosen = study.settings
    return {
        "recipe": study.space if study.given is None else None,
        "n_components": chosen.n_components,
        "integrate": chosen.integration and dict(vars(chosen.integration)),
    }


def _params(**values: Any) -> dict[str, Any]:
    """The entry of `uns`, without the settings that are not in use."""
    return {"params": {name: value for name, value in values.items() if value is not None}}
