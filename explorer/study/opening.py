"""From what the user names to a Study. Recent files are shared, so a second tab or a step back is free."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.data import samples
from explorer.data.dataset import Dataset, Source, Stored, is_data
from explorer.data.filters import with_filters
from explorer.data.load import has_changed, load
from explorer.geometry.points import as_points
from explorer.io.stamps import Stamp
from explorer.runtime.progress import Progress, silent
from explorer.study.cache import Cache
from explorer.study.settings import DataSettings
from explorer.study.study import Study

_datasets, _filtered, _studies = Cache(2), Cache(2), Cache(3)


def open_study(settings: DataSettings, memory: Dataset | None = None, progress: Progress = silent) -> Study:
    """The study of the files that `settings` names. `memory` is a data set that is open already."""
    dataset = whole = open_dataset(settings, memory, progress)
    if where := settings.where:  # so that a gene is not read again for other cut-offs or another space
        dataset = _filtered.get((whole, where), lambda: with_filters(whole, where, progress), progress)
    return _studies.get((dataset, settings), lambda: Study(dataset, settings), progress)


def open_dataset(
    settings: DataSettings, memory: Dataset | None = None, progress: Progress = silent
) -> Dataset:
    """A file or label table that has changed since it was read is read again."""
    paths, options = tuple(map(Path, settings.paths)), settings.options
    if settings.simulated:
        paths = (samples.simulated_path(settings.simulated, progress=progress),)
    elif memory is not None and not paths and not memory.source.paths:
        return memory if options == memory.source.options else load(memory, **vars(options))
    paths = paths or (samples.pbmc_path(),)
    _datasets.forget(has_changed)
    key = (paths, options, options.label_table and Stamp.of(Path(options.label_table)))
    return _datasets.get(key, lambda: load(paths, **vars(options), progress=progress), progress)


def study_of(data: Any, points: Any = None, progress: Progress = silent, **space: Any) -> Study:
    """The study of a path, several paths, an AnnData or a Dataset, or of an array of coordinates.

    `space` holds the recipe, n_components and integration of `DataSettings`.
    """
    if is_data(data):
        dataset = load(data, progress=progress)
        return Study(dataset, DataSettings.of(dataset, **space), points)
    points = as_points(data)
    rows, columns = pd.RangeIndex(len(points)), {"given": Stored(points.shape[1], points.copy)}
    bare = Dataset(
        Source("The array"), rows, pd.Index([]), pd.DataFrame(index=rows), np.ones(len(rows), bool)
    )
    return Study(replace(bare, coordinates=columns), DataSettings(), points)
