"""The app's charts, in the manner of `scanpy.pl`. Each is a HoloViews layout, which a notebook displays.

`data` is a `Sketch`, or else a path, an AnnData or a Dataset. Of an AnnData, the charts show the sketch that
`explorer.tl.sketch` left under `key`; without one, the app's first sketch. `settings` are those of
`Sketch.using`, such as `labels`, `map="umap"` or `resolution`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, wraps
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.genes import find_genes
from explorer.data.load import load
from explorer.errors import InputError
from explorer.front import public
from explorer.plots.chart import Chart
from explorer.plots.curves import CurvesChart, GoalChart
from explorer.plots.discovery import marker_dots
from explorer.plots.dots import DotPlot
from explorer.plots.populations import population_maps
from explorer.plots.quality import QualityChart
from explorer.plots.shares import SharesChart
from explorer.plots.sketches import Colour, cluster_chart, comparison_chart, gene_maps
from explorer.rare.candidate import Candidate
from explorer.runtime.progress import Progress, silent
from explorer.samplers.size import Size
from explorer.study import comparison
from explorer.study.advice import Advice
from explorer.study.opening import study_of
from explorer.study.populations import Populations
from explorer.study.settings import RowSet, SketchSettings
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.family import Family, dot_table, gene_family

__all__ = [
    "advice", "benchmark", "clusters", "compare", "dotplot", "genes", "quality", "rare_populations", "shares",
]  # fmt: skip


def _displayable(make: Callable[..., Chart]) -> Callable[..., Any]:
    """A public function that gives the HoloViews layout of the chart that `make` gives."""
    opening = public(make)

    @wraps(make)
    def call(*args: Any, **kwargs: Any) -> Any:
        chart = opening(*args, **kwargs)
        _start_holoviews()
        layout = chart.plot()
        layout._repr_mimebundle_ = partial(_through_panel, layout)
        return layout

    return call


@cache
def _start_holoviews() -> None:
    """In a notebook, this sends Bokeh's scripts to the page: from the kernel, so that none is fetched."""
    import holoviews as hv

    hv.extension("bokeh", inline=True, logo=False)


def _through_panel(layout: Any, include: Any = None, exclude: Any = None) -> Any:
    """HoloViews' own display fetches style sheets from the internet, and Panel's includes them."""
    import panel as pn

    with pn.config.set(inline=True):
        return pn.pane.HoloViews(layout)._repr_mimebundle_(include, exclude)


@_displayable
def compare(
    data: Any,
    size: Size | None = None,
    method: str | None = None,
    *,
    against: str | None = "uniform",
    color: str | None = None,
    key: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Any:
    """The map of a sketch, beside one of as many cells by the sampler `against`, each under its main numbers.

    A `size` or a `method` draws a new sketch. `color` is a column or a gene, by default the cell types.
    """
    sketch = _beside(_sketch(data, key, progress, size, method).using(**settings), against)
    return comparison_chart(sketch, _colour(sketch, color), progress=progress)


@_displayable
def shares(
    data: Any,
    size: Size | None = None,
    method: str | None = None,
    *,
    against: str | None = "uniform",
    key: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Any:
    """Each cell type's share of all cells, and of the two sketches of `compare`."""
    sketch = _beside(_sketch(data, key, progress, size, method).using(**settings), against)
    return SharesChart(comparison.compare(sketch, progress))


@_displayable
def clusters(
    data: Any,
    *,
    color: str | None = None,
    key: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Any:
    """The map of a sketch, coloured by its clusters, or by the column or gene `color`."""
    sketch = _sketch(data, key, progress).using(**settings)
    return cluster_chart(sketch, _colour(sketch, color), progress=progress)


@_displayable
def genes(
    data: Any, genes: Any, *, key: str | None = None, progress: Progress = silent, **settings: Any
) -> Any:
    """A small map of a sketch for each of `genes`, and one for their mean."""
    sketch = _sketch(data, key, progress).using(**settings)
    return gene_maps(sketch, _family(sketch, genes, progress), progress)


@_displayable
def dotplot(
    data: Any, genes: Any = None, *, key: str | None = None, progress: Progress = silent, **settings: Any
) -> Any:
    """`genes` in each cluster of a sketch; by default, every cluster's best markers."""
    sketch = _sketch(data, key, progress).using(**settings)
    if genes is not None:
        return DotPlot(dot_table(_family(sketch, genes, progress), sketch.clusters(progress)))
    if not (chart := marker_dots(sketch, progress)):
        raise InputError("Markers need expression and at least two clusters. Try a higher resolution.")
    return chart


@_displayable
def rare_populations(
    data: Any, *, key: str | None = None, progress: Progress = silent, **settings: Any
) -> Any:
    """A small map for each of the first eight rare populations.

    They are the result of `explorer.rare_populations`, given as `data`; or those that
    `explorer.tl.rare_populations` left under `key`; or else they are searched for now.
    """
    if isinstance(data, Populations):
        found, sketch = data, data.usual_sketch(progress)
    else:
        record, sketch = _record(data, key, "rare", "populations"), _sketch(data, None, progress)
        if record is None:
            found = Populations.find(sketch.study, progress=progress)
        else:
            found = Populations(sketch.study, None, _candidates(data.obs[key or "rare"], record))
    if not found:
        raise InputError("No rare population was found, so there is none to draw.")
    return population_maps(found, sketch.using(**settings), progress)


@_displayable
def quality(data: Any, *, progress: Progress = silent) -> Any:
    """Histograms of the cells' depth and mitochondrial share, with a Dataset's cut-offs."""
    dataset = load(data, progress=progress)
    if dataset.stats is None or dataset.scale == "scaled":
        raise InputError(f"{dataset.source.name} has no counts to measure the cells' depth by.")
    return QualityChart(dataset, dataset.cutoffs)


@_displayable
def benchmark(trials: pd.DataFrame) -> Any:
    """The curves of a table from `explorer.benchmark`."""
    if (
        not isinstance(trials, pd.DataFrame)
        or trials.empty
        or not {"method", "size", "hausdorff"} <= set(trials)
    ):
        raise InputError("Give the table that explorer.benchmark returns.")
    return CurvesChart(trials)


@_displayable
def advice(advice: Advice) -> Any:
    """The evidence behind a result of `explorer.recommend`."""
    if not isinstance(advice, Advice):
        raise InputError("Give the result of explorer.recommend.")
    return GoalChart(advice.points)


def _record(data: Any, key: str | None, usual: str, holding: str) -> Any:
    """What `explorer.tl` left in `uns`, known by its entry `holding`. Only the `usual` key may be absent."""
    record = getattr(data, "uns", {}).get(key or usual)
    if (
        isinstance(record, dict)
        and holding in record | record.get("params", {})
        and (key or usual) in data.obs
    ):
        return record
    if key is not None:
        raise InputError(f"The data has no such result under {key!r}. Run explorer.tl with that key_added.")
    return None


def _sketch(
    data: Any, key: str | None, progress: Progress, size: Size | None = None, method: str | None = None
) -> Sketch:
    anew = size is not None or method is not None
    if anew and (key is not None or isinstance(data, Sketch)):
        raise InputError("That sketch is drawn already. Give either the sketch, or a size and a method.")
    if isinstance(data, Sketch):
        return data
    if anew or (record := _record(data, key, "sketch", "method")) is None:
        study = study_of(data, progress=progress)
        return Sketch(study, SketchSettings(study.size(size, progress), method or "geometric"))
    key, how = key or "sketch", record["params"]
    study = study_of(data, data.obsm.get(f"X_{key}"), progress)
    cells = study.usable(RowSet.of(np.flatnonzero(data.obs[key])))
    steered = how.get("within"), how.get("shares", "proportional"), RowSet.of(how.get("keep", []))
    return Sketch(study, SketchSettings(len(cells), how["method"], how["seed"], (), *steered, given=cells))


def _beside(sketch: Sketch, method: str | None) -> Sketch:
    other = None if method is None else SketchSettings(sketch.settings.size, method, sketch.seed)
    return replace(sketch, against=other)


def _candidates(names: pd.Series, record: Any) -> list[Candidate]:
    """As far as a map needs them. An AnnData does not store their relatives."""
    table, nobody = record["populations"], np.empty(0, np.int64)
    return [
        Candidate(np.flatnonzero(names == title), nobody, record["markers"][:0], score, status, verdict)
        for title, score, status, verdict in table[["score", "status", "verdict"]].itertuples()
    ]


def _colour(sketch: Sketch, name: str | None) -> Colour | None:
    study = sketch.study
    if name is None:
        return None
    if name in study.columns or name in study.numeric_columns:
        return Colour("labels" if name in study.columns else "numbers", name)
    positions, unknown = find_genes(study.dataset, name)
    if unknown or not len(positions):
        raise InputError(f"The data has no gene, and no column of labels or numbers, called {name!r}.")
    return (
        Colour("gene", gene=positions[0]) if len(positions) == 1 else Colour("score", genes=tuple(positions))
    )


def _family(sketch: Sketch, genes: Any, progress: Progress) -> Family:
    family = gene_family(sketch.expression(progress), genes)
    if family.unknown or not family.names:
        raise InputError(
            f"Name genes that the data has. It lacks: {', '.join(family.unknown) or repr(genes)}."
        )
    return family
