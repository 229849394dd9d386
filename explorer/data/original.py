"""Chosen cells as the user's files hold them, for export."""

import warnings
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, issparse

from explorer.arrays import Rows
from explorer.data.dataset import Dataset
from explorer.data.expression import natural_logs, renumbered, split_rows
from explorer.data.genes import names_and_ids
from explorer.data.joining import gene_keys
from explorer.data.survey import guess_scale, log_base
from explorer.errors import InputError
from explorer.io import limits
from explorer.io.contents import Contents, unused
from explorer.io.matrices import Matrix, stacked
from explorer.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from anndata import AnnData


def original_rows(dataset: Dataset, rows: Rows, *, progress: Progress = silent) -> AnnData:
    """An AnnData of `rows`, in their order, with untouched X, layers, raw, obs, var and obsm.

    Only those rows are read, with all their features and in their stored types. `obs` includes the columns of
    a label table, `uns` the labels' colours and the base of the logarithm, and `obsm` a table for each other
    modality that is not too wide. Joined files give the matrices that all of them have, on the union of their
    features, and no obsm. If their logarithms differ in base, all become natural.
    """
    from anndata import AnnData

    rows = np.asarray(rows, np.int64)
    if len(rows) and not 0 <= rows.min() <= rows.max() < dataset.n_cells:
        raise InputError(f"Row numbers must lie between 0 and {dataset.n_cells - 1:,}.")
    first, *others = dataset.contents
    names = [name for name in first.matrices if all(name in other.matrices for other in others)]
    values, features, bases = {}, {"X": first.var}, set(map(log_base, dataset.contents))
    for done, name in enumerate(names):
        progress("Reading the chosen cells", done / len(names))
        if others:
            values[name], features[name] = _joined_rows(dataset.contents, name, rows, len(bases) > 1)
        else:
            values[name], features[name] = _rows(first.matrices[name], rows), first.features(name)
    obs = dataset.obs.iloc[rows].copy()
    obs.index = obs.index.astype(object)
    layers = {name.removeprefix("layers/"): values[name] for name in names if name.startswith("layers/")}
    var = features[next((name for name in names if name != "raw"), "X")]
    obsm = (
        {} if others else {key: item for key, item in first.obsm.items() if item.shape[0] == dataset.n_cells}
    )
    uns = (
        {} if others else {key: deepcopy(item) for key, item in first.uns.items() if key.endswith("_colors")}
    )
    if len(bases) == 1 and None not in bases:
        uns["log1p"] = {"base": log_base(first)}
    obsm = {key: _rows(item, rows) for key, item in obsm.items()}
    for name, assay in () if others else first.assays.items():
        if len(assay.var) <= limits.DIMENSIONS:
            table = pd.DataFrame(assay.matrices["X"].sparse_take(rows).toarray(), obs.index, assay.var.index)
            obsm[unused(name, obsm)] = table.loc[:, ~table.columns.duplicated()]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Observation|Variable) names are not unique")
        adata = AnnData(
            values.get("X"),
            obs,
            var.set_axis(var.index.astype(object)).copy(),
            layers=layers,
            obsm=obsm,
            uns=uns,
            raw={"X": values["raw"], "var": features["raw"].copy()} if "raw" in values else None,
        )
    return adata


def _rows(item: Matrix | pd.DataFrame, rows: Rows) -> Any:
    if isinstance(item, pd.DataFrame):
        return item.iloc[rows].copy()
    taken = item.take(rows)
    return csr_matrix(taken) if issparse(taken) else taken  # scanpy does not take sparse arrays everywhere


def _joined_rows(
    files: tuple[Contents, ...], name: str, rows: Rows, mixed_bases: bool
) -> tuple[csr_matrix, pd.DataFrame]:
    tables = [contents.features(name) for contents in files]
    keys = gene_keys([names_and_ids(table) for table in tables])
    every = keys[0].append(keys[1:])
    fresh = ~every.duplicated()
    shares, order = split_rows(rows, np.cumsum([0, *(len(contents.obs) for contents in files)]).tolist())
    blocks = [
        renumbered(
            contents.matrices[name].sparse_take(share), every[fresh].get_indexer(own), int(fresh.sum())
        )
        for contents, share, own in zip(files, shares, keys, strict=True)
    ]
    for place, contents in enumerate(files):
        if mixed_bases and guess_scale(contents.matrices[name].sample()) == "logged":
            blocks[place] = natural_logs(blocks[place], log_base(contents))
    return csr_matrix(stacked(blocks)[order]).sorted_indices(), pd.concat(tables, join="inner")[fresh]
