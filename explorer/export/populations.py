"""The files of the rare populations: a row for each, their cells, their markers and a figure."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from explorer.errors import InputError
from explorer.export.figures import FORMATS, Size, save_figure
from explorer.export.indices import positions
from explorer.export.outputs import AnyPath, checked_file, checked_folder, inputs_of, writing, writing_folder
from explorer.export.tables import write_csv
from explorer.plots.figure_style import FigureStyle
from explorer.plots.populations import populations_chart
from explorer.runtime.progress import Progress, silent
from explorer.study.populations import Population, Populations
from explorer.study.sketch import Sketch

_FIGURES = [f"figure{suffix}" for suffix in FORMATS]
FILES = ("populations.csv", "cells.csv", "markers.csv", *_FIGURES)


def cells_table(population: Population) -> pd.DataFrame:
    cells = positions(population.study.dataset, population.candidate.rows)
    return cells.assign(population=population.number)


def check_output(path: AnyPath, inputs: Collection[AnyPath]) -> None:
    if Path(path).suffix.lower() in (".csv", ".txt", ".h5ad", ".html", *FORMATS):
        raise InputError(f"Populations are written as several files. Give a folder or a .zip, not {path}.")
    checked_file(path, inputs) if _zipped(path) else checked_folder(path, FILES, inputs)


def write_populations(
    found: Populations,
    sketch: Sketch,
    path: AnyPath,
    progress: Progress = silent,
    size: Size | None = None,
    style: FigureStyle | None = None,
) -> None:
    """Write a folder, or a .zip of one. `sketch` gives the map, the cell types and the user's names.

    Without a population there is only populations.csv, which then has no rows.
    """
    inputs = inputs_of(found.study.dataset)
    check_output(path, inputs)
    if not _zipped(path):
        with writing_folder(path, FILES, inputs) as folder:
            return _fill(folder, found, sketch, progress, size, style)
    with (
        writing(path, inputs) as partial,
        TemporaryDirectory(dir=partial.parent) as staging,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        _fill(Path(staging), found, sketch, progress, size, style)
        for file in sorted(Path(staging).iterdir()):
            archive.write(file, file.name)


def _zipped(path: AnyPath) -> bool:
    return Path(path).suffix.lower() == ".zip"


def _fill(
    folder: Path,
    found: Populations,
    sketch: Sketch,
    progress: Progress,
    size: Size | None,
    style: FigureStyle | None,
) -> None:
    write_csv(found.table(sketch, progress), folder / "populations.csv")
    if not found:
        return
    write_csv(pd.concat(map(cells_table, found.numbered)), folder / "cells.csv")
    if len(markers := found.markers()):
        write_csv(markers, folder / "markers.csv")
    chart = populations_chart(found, sketch, progress)
    progress("Drawing the figure", 0)
    save_figure(chart, [folder / name for name in _FIGURES], size, style=style)
