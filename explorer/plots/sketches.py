"""From a sketch to the pictures and charts of it. The screen, the files and the report all come here."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from explorer.analysis.cluster import cluster_labels
from explorer.arrays import Array, Points, Rows
from explorer.data.dataset import Dataset
from explorer.data.labels import Labels
from explorer.plots.maps import MapChart
from explorer.plots.picture import WHOLE, Backdrop, Box, Missed, Picture, Values
from explorer.runtime.progress import Progress, silent
from explorer.study.comparison import compare
from explorer.study.layout import Layout
from explorer.study.settings import Made, RowSet
from explorer.study.sketch import Sketch
from explorer.study.study import Study
from explorer.workflows.discovery.expression import SketchExpression
from explorer.workflows.discovery.family import Family

SKETCH_COLOR = "#1f77b4"
#: Depth measures that any data with expression has: attribute of `CellStats` -> title.
DEPTHS = {"genes": "Genes per cell", "counts": "Counts per cell", "mito": "Mitochondrial share (%)"}
MOST_GENE_MAPS = 23
#: How many cells that a sketch lacks become points: of each highlighted type, or of the farthest.
MOST_MISSED = 2000

Kind = Literal[
    "types", "clusters", "groups", "names", "labels", "numbers", "depth", "gene", "score", "distance"
]


@dataclass(frozen=True)
class Colour:
    """What to colour a map by. `name` is a column or a key of `DEPTHS`; `gene` is a position.

    "groups" are the names, and the clusters of the cells that have none. A "score" is the mean of `genes`.
    """

    kind: Kind = "types"
    name: str = ""
    gene: int = 0
    genes: tuple[int, ...] = ()

    @property
    def features(self) -> tuple[int, ...]:
        """The positions of the genes that it shows."""
        return (self.gene,) if self.kind == "gene" else self.genes

    def title(self, dataset: Dataset) -> str:
        """Of its colour bar."""
        names = dataset.feature_names[list(self.features)]
        if self.kind == "score":
            return f"Mean of {', '.join(names) if len(names) <= 3 else f'{len(names):,} genes'}"
        return (
            str(names[0]) if self.kind == "gene" else DEPTHS[self.name] if self.kind == "depth" else self.name
        )

    def expressed(self, expression: SketchExpression) -> Array:
        """Its gene, or the mean of its genes, in each cell."""
        return expression.mean(self.features)

    def numbers(self, dataset: Dataset) -> Array:
        """Its depth measure or column, for every row of the data."""
        if self.kind == "depth":
            return getattr(dataset.stats, self.name)
        return dataset.obs[self.name].to_numpy(np.float64, na_value=np.nan)

    def labels(self, sketch: Sketch, progress: Progress) -> Labels:
        """Its types, names or column, for every row of the data."""
        if self.kind == "types":
            return sketch.types(progress)
        return sketch.names().labels if self.kind == "names" else sketch.study.labels(self.name, progress)


@dataclass(frozen=True)
class Focus:
    """What stands out on a map, and the part of it that is in view."""

    types: tuple[str, ...] = ()
    cells: RowSet = field(default_factory=RowSet)
    box: Box = WHOLE


@dataclass(frozen=True, eq=False)
class Paint:
    """The colours of a sketch's cells, wherever they come to lie."""

    sketch: Sketch
    types: Labels  #: of its cells
    colouring: Labels | Values
    rarity: Array | None = None
    behind: Values | None = None  #: for all cells in use
    captioned: int | None = None  #: the code of the only label to write on the map
    all_types: Labels | None = None  #: of every row of the data

    def on(self, laid: Layout, focus: Focus) -> Picture:
        highlighted = [code for code, name in enumerate(self.types.names) if name in focus.types]
        codes = frozenset(highlighted)
        selected = np.isin(laid.rows, focus.cells.rows) if focus.cells else None
        if codes and self.colouring is not self.types:
            codes, selected = frozenset(), np.isin(self.types.codes, highlighted)
        backdrop = None if laid.everyone is None else Backdrop(laid.everyone, self.behind)
        plain = Picture(self.sketch.title, laid.rows, laid.xy, self.colouring, self.rarity, backdrop)
        ids = self.sketch.study.dataset.cell_ids
        missed = None if laid.everyone is None else self._missed(laid.everyone, laid.rows, highlighted)
        return replace(
            plain,
            highlight=codes,
            selected=selected,
            box=focus.box,
            ids=ids,
            captioned=self.captioned,
            missed=missed,
        )

    def _missed(self, everyone: Points, own: Rows, highlighted: list[int]) -> Missed | None:
        """The other cells of the highlighted types, evenly thinned, or else the farthest from the sketch."""
        types, used = self.all_types, self.sketch.study.rows
        if types is None or not (highlighted or self.behind):
            return None
        lacking = np.isfinite(everyone[:, 0])
        lacking[np.searchsorted(used, own)] = False
        if self.behind and not highlighted:
            far = self.behind.values
            places = np.flatnonzero(lacking & (far > self.behind.low))
            places = places[np.argpartition(-far[places], min(MOST_MISSED, len(places)) - 1)[:MOST_MISSED]]
            return Missed(used[places], everyone[places], types.of(used[places]), marked=False)
        codes = types.codes[used]
        each = [np.flatnonzero(lacking & (codes == code)) for code in highlighted]
        places = np.concatenate([found[:: max(1, math.ceil(len(found) / MOST_MISSED))] for found in each])
        thinned = len(places) < sum(map(len, each))
        return Missed(used[places], everyone[places], types.of(used[places]), marked=True, thinned=thinned)


def file_colours(study: Study) -> dict[str, Colour]:
    """What the file offers to colour by, under distinct titles."""
    depths = [name for name in DEPTHS if getattr(study.dataset.stats, name, None) is not None]
    return {
        **{DEPTHS[name]: Colour("depth", name) for name in depths},
        **{f"Column: {name}": Colour("numbers", name) for name in study.numeric_columns},
        **{f"Column: {name}": Colour("labels", name) for name in study.columns},
    }


def paint(sketch: Sketch, colour: Colour, progress: Progress = silent) -> Paint:
    """Numbers have the same scale on both sides."""
    study, dataset, rows = sketch.study, sketch.study.dataset, sketch.rows(progress)
    types = sketch.types(progress)
    own_types, side = types.of(rows), sketch.sides.index(sketch)
    painted = partial(Paint, sketch, own_types, all_types=types)
    if colour.kind == "types":
        return painted(own_types, types.counts(study.rows))
    if colour.kind == "clusters":
        return painted(cluster_labels(sketch.clusters(progress)))
    if colour.kind == "groups":
        return painted(sketch.groups(progress))
    if colour.kind in ("names", "labels"):
        labels = colour.labels(sketch, progress)
        return painted(labels.of(rows), labels.counts(study.rows))
    if colour.kind == "distance":
        far = [each.distances(progress)[study.rows] for each in sketch.sides]
        high = max(float(np.quantile(each, 0.999)) for each in far) or 1.0
        low = min(high / 2, *(float(np.median(each)) for each in far))
        plain = Labels(np.zeros(len(rows), dtype=np.int32), ("",), (SKETCH_COLOR,))
        return painted(plain, behind=Values("Distance to the sketch", far[side], low, high))
    if colour.features:
        values = [colour.expressed(each.expression(progress)) for each in sketch.sides]
    else:
        values = [colour.numbers(dataset)[each.rows(progress)] for each in sketch.sides]
    return painted(Values.of(colour.title(dataset), values[side], np.concatenate(values)))


def picture(
    sketch: Sketch, colour: Colour, focus: Focus | None = None, progress: Progress = silent
) -> Picture:
    """The settled map. Where it shows no types, none have to be made by clustering all cells."""
    focus = focus or Focus()
    if colour.kind not in ("types", "distance") and not focus.types:
        sketch = sketch.using(labels=Made.NAMES)
    return paint(sketch, colour, progress).on(sketch.layout(progress), focus)


def comparison_chart(
    sketch: Sketch, colour: Colour | None = None, focus: tuple[Focus, ...] = (), progress: Progress = silent
) -> MapChart:
    """The sketch and any beside it, each under its main numbers. `focus` has an entry for each."""
    numbers = compare(sketch, progress)
    types, groups = len(numbers.types), "types" if isinstance(sketch.labelling, str) else "clusters"
    rare = "of the rarest type" if numbers.none_rare else "rare cells"
    subtitles = tuple(
        f"{side.size:,} cells; Hausdorff distance {side.hausdorff:.3g}\n"
        f"{side.rare_cells:,} {rare}; {types - len(side.missed):,} of {types:,} {groups}"
        for side in numbers.sides
    )
    steered = (side.settings.constraints for side in sketch.sides)
    subtitles = tuple(f"{text}\n{more}".strip() for text, more in zip(subtitles, steered, strict=True))
    sides = zip(sketch.sides, focus or (None, None), strict=False)
    with sketch.mapping(progress):
        pictures = tuple(picture(side, colour or Colour(), own, progress) for side, own in sides)
    return MapChart(pictures, subtitles, name="sketches", axes=sketch.analysis.map_title)


def cluster_chart(
    sketch: Sketch, colour: Colour | None = None, focus: Focus | None = None, progress: Progress = silent
) -> MapChart:
    shown = picture(sketch, colour or Colour("groups"), focus, progress)
    return MapChart((shown,), name="clusters", axes=sketch.analysis.map_title)


def gene_maps(sketch: Sketch, family: Family, progress: Progress, score: bool = True) -> MapChart:
    """A small map of each gene and, with `score`, of their mean."""
    layers, laid = (
        list(zip(family.names, family.values, strict=True))[:MOST_GENE_MAPS],
        sketch.layout(progress),
    )
    layers += [("Mean score", family.score)] if score and len(layers) > 1 else []
    ids = sketch.study.dataset.cell_ids
    pictures = (
        Picture(name, laid.rows, laid.xy, Values.of(name, values), ids=ids) for name, values in layers
    )
    return MapChart(
        tuple(pictures), name="gene_maps", unit=expression_unit(sketch.study.dataset, family.genes)
    )


def expression_unit(dataset: Dataset, features: Iterable[int]) -> str:
    """What the values of these positions in `feature_names` are."""
    of_genes = "Scaled expression" if dataset.scale == "scaled" else "Log-normalised expression"
    starts = np.cumsum([dataset.n_genes, *(len(group.names) for group in dataset.extras)])
    groups = set(np.searchsorted(starts, list(features), "right").tolist())
    units = {dataset.extras[group - 1].unit if group else of_genes for group in groups}
    return units.pop() if len(units) == 1 else "Normalised values"
