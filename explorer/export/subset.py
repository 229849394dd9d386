"""A sketch as an AnnData: the user's own rows, with what was learnt about them beside."""

from typing import Any

import numpy as np
import psutil

from explorer.analysis.cluster import cluster_labels
from explorer.arrays import Rows
from explorer.data.dataset import Dataset
from explorer.data.original import original_rows
from explorer.errors import InputError
from explorer.export.indices import positions
from explorer.export.provenance import provenance
from explorer.export.tables import free_name
from explorer.runtime.parallel import meanwhile
from explorer.runtime.progress import Progress, portion, silent
from explorer.study.settings import Made
from explorer.study.sketch import Sketch


def sketch_anndata(sketch: Sketch, progress: Progress = silent) -> Any:
    """Additions begin with `sketch_` or `X_sketch_`, and take a number where the user has that name."""
    sketch = sketch.using(stored_map=None)  # the file's own maps are copied with its rows
    dataset, rows = sketch.study.dataset, sketch.rows(progress)
    _check_memory(dataset, rows)
    points = sketch.study.prepare(progress)
    with meanwhile(sketch.layout):
        adata = original_rows(dataset, rows, progress=progress)
        stands_for, groups = sketch.weights(progress), {"cluster": cluster_labels(sketch.clusters(progress))}
        record = provenance(sketch, progress)
        xy = sketch.map(portion(progress, "Drawing the map", 0, 1))
    for name, values in positions(dataset, rows).drop(columns="cell_id").items():
        _add(adata.obs, f"sketch_{name}", values.array)
    weight_column = _add(adata.obs, "sketch_weight", stands_for)
    if sketch.labelling is Made.REFERENCE:
        groups["reference"] = sketch.types(progress).of(rows)
    if sketch.annotation:
        groups["name"] = sketch.annotation.labels.of(rows)
    for name, labels in groups.items():
        column = _add(adata.obs, f"sketch_{name}", labels.categorical())
        adata.uns[f"{column}_colors"] = list(labels.colors[: labels.missing])
    _add(adata.obsm, "X_sketch_space", points[rows])
    _add(adata.obsm, f"X_sketch_{sketch.analysis.map}", xy)
    adata.uns["sketch_explorer"] = record | {"weight_column": weight_column}
    return adata


def _add(table: Any, name: str, values: Any) -> str:
    name = free_name(name, list(table))
    table[name] = values
    return name


def _check_memory(dataset: Dataset, rows: Rows) -> None:
    entries = 0 if dataset.stats is None else dataset.stats.genes[rows].sum(dtype=np.float64)
    needed, free = 16 * entries * len(dataset.contents[0].matrices), psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"The expression of {len(rows):,} cells needs about {needed / 1e9:.2g} GB of memory, and "
            f"{free / 1e9:.2g} GB is free. Choose a smaller sketch, or save it as .csv."
        )
