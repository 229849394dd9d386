"""A sketch, and all that follows from it: its measures, map, clusters, markers and labels for all cells."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.cluster import cluster, cluster_labels
from explorer.analysis.graph import Neighbours, neighbour_graph
from explorer.analysis.transfer import VOTERS, Transfer, nearest_in_sketch, transfer, weights
from explorer.arrays import Array, Points, Rows
from explorer.data.labels import Labels
from explorer.data.palette import palette
from explorer.errors import InputError
from explorer.io.contents import unused
from explorer.measures.hausdorff import hausdorff
from explorer.runtime.parallel import meanwhile
from explorer.runtime.progress import Progress, silent
from explorer.samplers.sketcher import Draw
from explorer.study.annotation import Annotation
from explorer.study.layout import Layout, lay_out, stored_layout
from explorer.study.selection import Selection
from explorer.study.settings import AnalysisSettings, Made, RowSet, SketchSettings
from explorer.study.study import Study
from explorer.workflows.discovery.consistency import label_all_cells
from explorer.workflows.discovery.expression import SketchExpression
from explorer.workflows.discovery.family import expressing_clusters, gene_family
from explorer.workflows.discovery.overview import cluster_overview


@dataclass(frozen=True, repr=False)
class Sketch:
    """Chosen cells of a data set. `indices` are their distinct 0-based rows, ascending.

    Its methods give what the app shows for the same settings. Each result is computed when it is first asked
    for, and has a row for each of `indices` unless it says otherwise.
    """

    study: Study
    settings: SketchSettings
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    annotation: Annotation | None = None
    against: SketchSettings | None = None  #: the sketch that is shown beside it
    on_left: bool = False

    @property
    def indices(self) -> Rows:
        return self.rows()

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def options(self) -> Mapping[str, Any]:
        return self.study.draw(self.settings).options

    @property
    def order(self) -> Rows | None:
        """From ordered samplers: the same rows as they were picked, kept cells first."""
        return self.study.draw(self.settings).order

    @property
    def seconds(self) -> float:
        """What the draw takes with nothing kept from earlier ones."""
        return self.study.draw(self.settings).seconds

    @property
    def sides(self) -> tuple[Sketch, ...]:
        """It and the sketch beside it, from left to right."""
        if self.against is None:
            return (self,)
        other = replace(self, settings=self.against, against=self.settings, on_left=not self.on_left)
        return (self, other) if self.on_left else (other, self)

    @property
    def other(self) -> Sketch:
        return self.sides[-1 if self.on_left else 0]

    @property
    def title(self) -> str:
        """Distinct from that of the sketch beside it."""
        alike = self.against is not None and self.against.title == self.settings.title
        return self.settings.title + ((" (left)" if self.on_left else " (right)") if alike else "")

    @property
    def labelling(self) -> str | Made:
        return self.analysis.labels or self.study.likely_labels

    def __repr__(self) -> str:
        return f"Sketch({self.method!r}, {self.settings.size:,} cells of {self.study.dataset.source.name})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows. It computes nothing."""
        study, how = self.study, self.settings
        space = f"the space {study.space}" if study.given is None else "given coordinates"
        if study.settings.integration:
            space += f", integrated over {study.settings.integration.column}"
        steered = [f"seed {how.seed}", *(f"{name}={value}" for name, value in how.options), how.constraints]
        lines = [
            repr(self),
            f"from {len(study.dataset.kept_rows):,} cells, in {space}",
            "; ".join(filter(None, steered)),
        ]
        printer.text("\n    ".join([*lines, "see .indices, .map(), .clusters(), .markers() and .transfer()"]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it keeps its cells and how they were drawn, and leaves the data behind."""
        return Draw, tuple(vars(self.study.draw(self.settings)).values())

    def using(self, **settings: Any) -> Sketch:
        """The same cells, analysed with other `labels`, `q`, `rare_share`, `rare_types`, `map`, `preset`,
        `shared_map`, `stored_map`, `clustering` or `resolution`."""
        if unknown := settings.keys() - vars(AnalysisSettings()):
            raise InputError(
                f"There is no setting {min(unknown)!r}. Use: {', '.join(vars(AnalysisSettings()))}."
            )
        return replace(self, analysis=replace(self.analysis, **settings))

    def rows(self, progress: Progress = silent) -> Rows:
        return self.study.draw(self.settings, progress).indices

    def remember[T](self, key: Hashable, compute: Callable[[Points, Rows], T], progress: Progress) -> T:
        """`compute(points of all cells, rows of the sketch)`, kept for any sketch of the same cells."""
        rows, study = self.rows(progress), self.study
        return study.remember((key, rows.tobytes()), lambda: compute(study.prepare(progress), rows), progress)

    def types(self, progress: Progress = silent) -> Labels:
        """The cell types, a label for every row of the data."""
        if self.labelling is Made.NAMES:
            return self.names().labels
        return self.study.labels(self.labelling if isinstance(self.labelling, str) else None, progress)

    def names(self) -> Annotation:
        """The user's names, for every row of the data."""
        return self.annotation or Annotation.empty(self.study.dataset.n_cells)

    def hausdorff(self, progress: Progress = silent) -> float:
        """How far the worst-covered cells are from the sketch."""
        q = self.analysis.q
        return self.remember(("hausdorff", q), partial(hausdorff, q=q, progress=progress), progress)

    def distances(self, progress: Progress = silent) -> Array:
        """How far each row of the data is from the sketch."""
        return self.remember(
            "far", lambda points, rows: nearest_in_sketch(points, rows, 1, progress)[1][:, 0], progress
        )

    def voters(self, progress: Progress = silent) -> Array:
        """For each row of the data, the positions of its nearest sketch cells."""
        return self.remember(
            "voters", lambda points, rows: nearest_in_sketch(points, rows, VOTERS, progress)[0], progress
        )

    def weights(self, progress: Progress = silent) -> Array:
        """How many cells each one stands for. Those of a sketch of a sketch count the first source's."""
        dataset, pca = self.study.dataset, self.study.has_components(progress)
        return self.remember(
            "weights",
            partial(weights, pca=pca, counts=dataset.weights, progress=progress),
            progress,
        )

    def neighbours(self, progress: Progress = silent) -> Neighbours:
        return self.remember(
            "neighbours", lambda points, rows: neighbour_graph(points[rows], progress=progress), progress
        )

    def map(self, progress: Progress = silent) -> Points:
        """Positions on the t-SNE, the UMAP or the stored map, from -1 to 1."""
        return self.layout(progress).xy

    def layout(self, progress: Progress = silent, on_frame: Callable[[Layout], None] | None = None) -> Layout:
        """The map, and on a shared one all other cells too. `on_frame` gets the layouts while it settles."""
        if self.analysis.stored_map is not None:
            return stored_layout(self.study, self.analysis.stored_map, self.rows(progress), progress)
        if not self.analysis.shared_map:
            return lay_out(self, self.rows(progress), progress, on_frame)
        both = RowSet.of(np.concatenate([side.rows(progress) for side in self.sides]))
        mapped = replace(self, settings=SketchSettings.imported(both, self.sides[0].seed))
        return lay_out(mapped, self.rows(progress), progress, on_frame)

    def mapping(self, progress: Progress) -> AbstractContextManager[None]:
        """Within it, both sides' maps are drawn in the background. Each takes one core."""
        self.study.prepare(progress)
        return meanwhile(*(side.layout for side in self.sides))

    def clusters(self, progress: Progress = silent) -> Array:
        """Cluster numbers, from 0 for the largest."""
        how = (self.analysis.clustering, self.analysis.resolution, self.seed)

        def find(points: Points, rows: Rows) -> Array:
            return cluster(points[rows], *how, neighbours=self.neighbours(progress), progress=progress)

        return self.remember(("clusters", how), find, progress)

    def groups(self, progress: Progress = silent) -> Labels:
        """Each cell under its name if it has one, and otherwise under its cluster. Clusters come first."""
        clusters, names = cluster_labels(self.clusters(progress)), self.names()
        own, count = names.codes[self.rows(progress)], len(clusters.names)
        spare = (
            color for color in palette(2 * count + len(names.names))[count:] if color not in names.colors
        )
        return Labels(
            np.where(own < 0, clusters.codes, own + count),
            (*(unused(number, names.names) for number in clusters.names), *names.names),
            (*(next(spare) if color in names.colors else color for color in clusters.colors), *names.colors),
        )

    def cluster_colors(self, progress: Progress = silent) -> list[str]:
        """The colour that most cells of each cluster have in `groups`."""
        groups, clusters = self.groups(progress), self.clusters(progress)
        by_cluster = (groups.codes[clusters == number] for number in range(clusters.max() + 1))
        return [groups.colors[np.bincount(codes).argmax()] for codes in by_cluster]

    def transfer(self, progress: Progress = silent) -> Transfer:
        """The clusters, carried over to every row of the data."""
        points, rows, voters = self.study.prepare(progress), self.rows(progress), self.voters(progress)
        return transfer(points, rows, self.clusters(progress), voters=voters, progress=progress)

    def sizes(self, progress: Progress = silent) -> pd.DataFrame:
        """A row for each cluster, with its cells in the sketch and an estimate of those in all the data."""
        study, rows, voters = self.study, self.rows(progress), self.voters(progress)
        return label_all_cells(
            study.dataset, study.points, rows, self.clusters(progress), voters=voters, progress=progress
        ).sizes

    def expression(self, progress: Progress = silent) -> SketchExpression:
        dataset = self.study.dataset
        return self.remember(
            "genes", lambda _, rows: SketchExpression.read(dataset, rows, progress=progress), progress
        )

    def markers(self, progress: Progress = silent) -> pd.DataFrame:
        """Every gene's AUROC, for each cluster against the rest."""
        clusters = self.clusters(progress)
        return self.remember(
            ("markers", clusters.tobytes()),
            lambda *_: self.expression(progress).markers(clusters, progress=progress),
            progress,
        ).copy(deep=False)

    def has_markers(self, progress: Progress = silent) -> bool:
        return self.study.dataset.expression is not None and bool(self.clusters(progress).any())

    def overview(self, progress: Progress = silent) -> pd.DataFrame:
        """A row for each cluster: its cells, top markers, commonest type and commonest name."""
        rows, clusters = self.rows(progress), self.clusters(progress)
        markers = self.markers(progress) if self.has_markers(progress) else None
        known = self.types(progress) if isinstance(self.labelling, str) else None
        table = cluster_overview(rows, clusters, markers, known, hidden=self.study.dataset.housekeeping)
        if self.annotation:
            named = cluster_overview(rows, clusters, known=self.annotation.labels)
            table["name"], table["name_share"] = named["known_type"], named["known_share"]
        return table

    def expressing(self, genes: Any, progress: Progress = silent) -> list[int]:
        """The clusters that express some genes, such as "CD14, CD68", highest first."""
        return expressing_clusters(gene_family(self.expression(progress), genes), self.clusters(progress))

    def select(self, cells: Any, against: Any = None) -> Selection:
        """Some of its cells, as a list of cluster numbers or a flag for each, to compare with `against`
        or else with the rest."""

        def chosen(given: Any) -> RowSet:
            flags = np.atleast_1d(given)
            if flags.dtype != bool:
                flags = np.isin(self.clusters(), flags)
            if flags.shape != self.indices.shape or not flags.any():
                raise InputError("Select clusters that the sketch has, or flag some of its cells.")
            return RowSet.of(self.indices[flags])

        return Selection(self, chosen(cells), RowSet() if against is None else chosen(against))
