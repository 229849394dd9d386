"""A sketch's clusters and their markers, and a figure of one cluster like Hie et al.'s Figure 4."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.data.labels import Labels
from explorer.plots.chart import Chart
from explorer.plots.dots import DotPlot
from explorer.plots.picture import RAMP, Picture
from explorer.plots.sketches import cluster_chart, expression_unit, gene_maps
from explorer.plots.stack import Stack
from explorer.plots.violins import Violins
from explorer.runtime.progress import Progress
from explorer.study.selection import Selection
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.family import Family, dot_table, family_at
from explorer.workflows.discovery.overview import top_markers

MOST_DOT_GENES = 48
SHOWN_MARKERS = 4


def marker_dots(sketch: Sketch, progress: Progress) -> DotPlot | None:
    """The best markers of every cluster."""
    if not sketch.has_markers(progress):
        return None
    clusters = sketch.clusters(progress)
    each = int(np.clip(MOST_DOT_GENES // (clusters.max() + 1), 1, 3))
    genes = _best(sketch, sketch.markers(progress), each, progress)
    return DotPlot(dot_table(genes, clusters)) if genes.names else None


def discovery_chart(sketch: Sketch, focus: Selection | None, progress: Progress) -> Chart:
    """The clusters, the markers of those in focus, and what the other sketch holds of their cells."""
    panels: list[tuple[str, Chart]] = [("Clusters of the sketch", cluster_chart(sketch, progress=progress))]
    if focus is not None:
        panels = _focus_panels(sketch, focus, progress)
    if dots := marker_dots(sketch, progress):
        panels.append(("Markers of each cluster", dots))
    return Stack(tuple(panels), "discovery")


def _focus_panels(sketch: Sketch, focus: Selection, progress: Progress) -> list[tuple[str, Chart]]:
    (group, reference), (own, others) = focus.masks(progress), focus.titles(progress)
    name, groups = own[0].upper() + own[1:], sketch.groups(progress)
    color = groups.colors[np.bincount(groups.codes[group]).argmax()]
    maps = cluster_chart(sketch, progress=progress)
    pictures, subtitles = [*maps.pictures], [f"{name}: {group.sum():,} of {len(group):,} cells"]
    if sketch.against is not None:
        found, laid = focus.findings(progress)[1], sketch.other.layout(progress)
        names = ("Other cells", f"Cells like those of {own}")
        labels = Labels(found.members.astype(np.int32), names, (RAMP[0], color))
        pictures.append(Picture(sketch.other.title, laid.rows, laid.xy, labels, named=False))
        subtitles.append(
            f"{found.cells:,} like them, and {'a' if found.found else 'no'} cluster of their own"
        )
    maps = replace(maps, pictures=tuple(pictures), subtitles=tuple(subtitles), largest=25)
    panels: list[tuple[str, Chart]] = [("Clusters of the sketch", maps)]
    contrast = focus.markers(progress)
    genes, aurocs = (
        _best(sketch, contrast, SHOWN_MARKERS, progress),
        contrast.set_index("gene_position")["auroc"],
    )
    if genes.names:
        split = {
            f"{gene} (AUROC {aurocs[position]:.2f})": {name: values[group], "Reference": values[reference]}
            for gene, position, values in zip(genes.names, genes.genes, genes.values, strict=True)
        }
        small = replace(gene_maps(sketch, genes, progress, score=False), largest=12)
        panels.append((f"{name}: its best markers", small))
        unit = expression_unit(sketch.study.dataset, genes.genes)
        panels.append((f"{name} against {others}", Violins(split, {name: color}, unit)))
    return panels


def _best(sketch: Sketch, table: pd.DataFrame, count: int, progress: Progress) -> Family:
    genes = top_markers(table, count, sketch.study.dataset.housekeeping)["gene_position"].unique()
    return family_at(sketch.expression(progress), genes)
