"""The Python calls that draw and score sketches. They build what the app and the command line build."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import ref

import pandas as pd

from explorer.data.labels import labels_for
from explorer.geometry.points import as_rows
from explorer.io.contents import unused
from explorer.runtime.progress import Progress, silent
from explorer.samplers.registry import sampler_named
from explorer.samplers.size import Shares, Size
from explorer.study.advice import Advice, advise
from explorer.study.benchmark import find_sizes, run_trials
from explorer.study.opening import study_of
from explorer.study.populations import Populations
from explorer.study.settings import AnalysisSettings, Integration, RowSet, SketchSettings
from explorer.study.sketch import Sketch
from explorer.study.study import Study
from explorer.workflows.sweep import SIZES, trials_table

#: Only the newest sketch or search keeps its coordinates, so that a list of many takes little memory.
_newest: Callable[[], Study | None] = lambda: None  # noqa: E731


def sketch(
    data: Any,
    size: Size,
    method: str = "geometric",
    seed: int = 0,
    *,
    recipe: str = "auto",
    n_components: int | None = None,
    integrate: str | Integration | None = None,
    points: Any = None,
    options: Mapping[str, Any] | None = None,
    within: Any = None,
    shares: Shares = "proportional",
    keep: Any = None,
    progress: Progress = silent,
) -> Sketch:
    """Draw a sketch. Its `indices` are exactly `size` distinct 0-based rows of `data`, ascending.

    `data` is a path, several paths, an AnnData or a Dataset, which is prepared with `recipe` and
    `n_components` unless its `points` are given; or an array, which is used as coordinates as it is.
    `integrate` names a column of batches whose differences are removed first.

    `size` is a count (1371), a fraction (0.02) or text ("2%") of the cells in use, and is always the total.
    `options` are the sampler's own, such as `{"boxes": 500}`. With `within`, a column name or a label for
    each cell, each level is sketched by itself and gets `shares` of the size, "proportional" or "equal".
    The rows in `keep` are always part of the sketch.
    """
    global _newest
    sampler_named(method).settings(options or {})
    if earlier := _newest():
        earlier.release()
    integration = Integration(integrate) if isinstance(integrate, str) else integrate
    study = study_of(
        data, points, progress, recipe=recipe, n_components=n_components, integration=integration
    )
    if within is not None and not isinstance(within, str):
        study, within = _with_column(study, within, "The column to sketch within")
    kept = RowSet.of(as_rows([] if keep is None else keep, study.dataset.n_cells, "cells to keep"))
    chosen = tuple((options or {}).items())
    drawn = Sketch(
        study, SketchSettings(study.size(size, progress), method, seed, chosen, within, shares, kept)
    )
    drawn.rows(progress)
    _newest = ref(study)
    return drawn


def _with_column(study: Study, labels: Any, what: str) -> tuple[Study, str]:
    """The study with `labels` as one more column, and that column's name."""
    dataset, column = study.dataset, labels_for(study.dataset, labels, what).categorical()
    name = unused("given levels", dataset.obs.columns)
    wider = replace(dataset, obs=dataset.obs.assign(**{name: column}))
    return Study(wider, study.settings, study.given), name


def recommend(
    data: Any,
    labels: Any = None,
    at_least: int = 10,
    *,
    methods: Sequence[str] | None = None,
    recipe: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Advice:
    """The `method`, `recipe` and estimated `size` of the smallest sketch with `at_least` cells of every type.

    `reason` says so in words. `labels` is the column of cell types, guessed by default, or a label for each
    cell. Data without any is counted by its clusters and distinct rare populations. `methods` and `recipe`
    limit the samplers that are tried against uniform, and the space.
    """
    like = _like(data, recipe or "auto", labels, seed, progress)
    chosen = None if methods is None else list(_with_options(methods, None))
    *_, advice = advise(like, at_least, progress, chosen, own_space=recipe is not None)
    return advice


def rare_populations(
    data: Any,
    seed: int = 0,
    *,
    samples: str | None = None,
    recipe: str = "auto",
    n_components: int | None = None,
    integrate: str | Integration | None = None,
    points: Any = None,
    progress: Progress = silent,
) -> Populations:
    """Find small groups of cells that stand apart, without using any labels: a list, best first.

    Each has its `rows` of `data`, its `markers` against its nearest `relatives`, whether it is `distinct`,
    and a `verdict` that says why. The list may be empty, and `explorer.save` writes it to a folder.

    `data` and the options of the space are as for `sketch`. `samples` is the column of samples, batches or
    donors, guessed by default; a population that comes from only one of them is in doubt.
    """
    global _newest
    if earlier := _newest():
        earlier.release()
    integration = Integration(integrate) if isinstance(integrate, str) else integrate
    study = study_of(
        data, points, progress, recipe=recipe, n_components=n_components, integration=integration
    )
    _newest = ref(study)
    return Populations.find(study, seed, progress, samples)


def benchmark(
    data: Any,
    methods: Sequence[str] = ("uniform", "geometric"),
    sizes: Sequence[Size] = SIZES,
    trials: int = 10,
    labels: str | None = None,
    seed: int = 0,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    clustering: bool = True,
    *,
    recipe: str = "auto",
    progress: Progress = silent,
) -> pd.DataFrame:
    """Score each sampler at each size, with the seeds from `seed` on: a row for each trial.

    `labels` is the column of cell types, guessed by default, and `options` are each method's own.
    Without `clustering` BAMI and AMI are skipped, which take most of the time.
    """
    like, chosen = _like(data, recipe, labels, seed, progress), _with_options(methods, options)
    return trials_table(run_trials(like, chosen, sizes, trials, clustering, progress))


def cells_needed(
    data: Any,
    methods: Sequence[str],
    at_least: int,
    trials: int = 10,
    labels: str | None = None,
    seed: int = 0,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    recipe: str = "auto",
    progress: Progress = silent,
) -> pd.DataFrame:
    """For each sampler, a size that held `at_least` cells of every type in every trial, and the reason."""
    like, chosen = _like(data, recipe, labels, seed, progress), _with_options(methods, options)
    return pd.DataFrame(find_sizes(like, chosen, at_least, trials, progress)).astype({"size": "Int64"})


def _like(data: Any, recipe: str, labels: Any, seed: int, progress: Progress) -> Sketch:
    study = study_of(data, None, progress, recipe=recipe)
    if labels is not None and not isinstance(labels, str):
        study, labels = _with_column(study, labels, "The list of labels")
    return Sketch(study, SketchSettings(1, seed=seed), AnalysisSettings(labels))


def _with_options(methods: Sequence[str], options: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        method: (options or {}).get(method, {})
        for method in ([methods] if isinstance(methods, str) else methods)
    }
