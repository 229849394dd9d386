"""A folder of what a sketch's clusters show: sizes, markers, every cell's label, and a figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.export.cells import write_all_cells
from explorer.export.figures import FORMATS, save_figure
from explorer.export.indices import write_indices
from explorer.export.outputs import AnyPath, checked_folder, inputs_of, writing_folder
from explorer.export.tables import write_csv
from explorer.plots.chart import load_libraries
from explorer.plots.discovery import discovery_chart
from explorer.runtime.progress import Progress, silent
from explorer.study.selection import Selection
from explorer.study.sketch import Sketch

_FIGURES = [f"figure{suffix}" for suffix in FORMATS]
FILES = ("clusters.csv", "markers.csv", "contrast.csv", "sketch.csv", "all_cells.csv", *_FIGURES)
#: A cluster smaller than this is put in focus only when asked for.
FEWEST_IN_FOCUS = 5


def write_discovery(
    sketch: Sketch,
    folder: AnyPath,
    progress: Progress = silent,
    *,
    cluster: str | None = None,
    against: Sequence[str] = (),
    genes: str = "",
    size: tuple[float, float | None] | None = None,
) -> tuple[pd.DataFrame, Selection | None]:
    """Write the folder, and return the table of clusters and the contrast that the figure shows.

    That is `cluster` against the clusters in `against`. With `genes` both default to clusters that express
    them. The cluster is otherwise the one with the fewest cells in all the data, and the reference the rest.
    """
    dataset = sketch.study.dataset
    checked_folder(folder, FILES, inputs_of(dataset))
    with sketch.mapping(progress):
        sizes = sketch.sizes(progress).drop(columns=["vote_share", "confidence", "unfamiliar_cells"])
        tables = {"clusters": sizes.merge(sketch.overview(progress).drop(columns=["cells", "share"]))}
        focus = None
        if sketch.has_markers(progress):
            own, others = _focus(sketch, sizes, cluster, against, genes, progress)
            focus, reference = sketch.select(own, others or None), " ".join(map(str, others)) or "rest"
            tables["markers"] = sketch.markers(progress)
            tables["contrast"] = focus.markers(progress).assign(group=own, reference=reference)
        elif cluster is not None or against or genes:
            raise InputError("Markers need expression and at least two clusters. Try a higher resolution.")
        load_libraries("mpl")
        figure = discovery_chart(sketch, focus, progress)
    with writing_folder(folder, FILES, inputs_of(dataset)) as partial:
        progress("Writing the tables", 0)
        for name, table in tables.items():
            write_csv(table, partial / f"{name}.csv")
        write_all_cells(sketch, partial / "all_cells.csv", progress)
        columns = {"cluster": pd.Categorical(sketch.clusters(progress))}
        if sketch.annotation:
            columns["name"] = sketch.annotation.labels.of(sketch.indices).categorical()
        write_indices(dataset, sketch.indices, partial / "sketch.csv", columns)
        progress("Drawing the figure", 0)
        save_figure(figure, [partial / name for name in _FIGURES], size)
    return tables["clusters"], focus


def _focus(
    sketch: Sketch,
    sizes: pd.DataFrame,
    cluster: str | None,
    against: Sequence[str],
    genes: str,
    progress: Progress,
) -> tuple[int, list[int]]:
    """The cluster in focus, and those that it is compared with."""
    names = [str(number) for number in sizes["cluster"]]
    for name in against if cluster is None else (cluster, *against):
        if name not in names:
            raise InputError(f"There is no cluster {name!r}. Choose from: {', '.join(names)}.")
    others, expressing = list(map(int, against)), sorted(sketch.expressing(genes, progress)) if genes else []
    if genes and not expressing:
        raise InputError(f"No cluster stands out for {genes}. Name other genes.")
    if cluster is None:
        free = sizes[sizes["cluster"].isin(expressing or sizes["cluster"]) & ~sizes["cluster"].isin(others)]
        if free.empty:
            raise InputError(
                "Every candidate cluster is in the reference. Name fewer clusters to compare with."
            )
        ranks = np.lexsort((free["estimated_cells"], free["sketch_cells"] < FEWEST_IN_FOCUS))
        cluster = free["cluster"].iloc[ranks[0]]
    if others == [int(cluster)]:
        raise InputError(f"Cluster {cluster} cannot be its own reference. Name other clusters.")
    return int(cluster), [number for number in others or expressing if number != int(cluster)]
