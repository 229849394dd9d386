"""Rare populations: each one's place on a sketch's map, and its markers."""

from dataclasses import replace

import numpy as np

from explorer.data.labels import Labels
from explorer.plots.chart import Chart
from explorer.plots.dots import DotPlot
from explorer.plots.maps import MapChart
from explorer.plots.picture import Picture, Values
from explorer.plots.sketches import Colour, Focus, Paint, expression_unit
from explorer.plots.stack import Stack
from explorer.plots.violins import Violins
from explorer.runtime.progress import Progress, silent
from explorer.study.populations import Population, Populations, charted, genes_of
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.family import Family, dot_table, family_at

RELATIVES = "Nearest relatives"
#: How many populations a figure shows, and how many markers of each.
MOST_SHOWN, SHOWN_MARKERS = 8, 4


def map_key(population: Population) -> dict[str, str]:
    """The colours of its map."""
    return {"Other cells": "#b0b6be", RELATIVES: "#4f9bd1", population.title: "#d6245e"}


def paint_population(
    sketch: Sketch, population: Population, colour: Colour | None, progress: Progress
) -> Paint:
    """For the cells of `Population.layout`. Without a `colour`: the population and its relatives."""
    rows, found = population.rows_with(sketch, progress), population.candidate
    codes = np.where(np.isin(rows, found.rows), 2, np.isin(rows, found.relatives)).astype(np.int32)
    parts = Labels(codes, tuple(map_key(population)), tuple(map_key(population).values()))
    if colour is None:
        return Paint(sketch, parts, parts, rarity=np.array([2, 1, 0]), captioned=2)
    if colour.kind in ("types", "names", "labels"):
        labels = colour.labels(sketch, progress)
        return Paint(sketch, parts, labels.of(rows), labels.counts(sketch.study.rows))
    if colour.features:
        values = np.empty(len(rows), np.float32)
        values[np.searchsorted(rows, sketch.rows(progress))] = colour.expressed(sketch.expression(progress))
        values[codes == 2] = colour.expressed(genes_of(sketch.study, found.rows, progress))
    else:
        values = colour.numbers(sketch.study.dataset)[rows]
    return Paint(sketch, parts, Values.of(colour.title(sketch.study.dataset), values))


def population_map(
    sketch: Sketch, population: Population, colour: Colour | None, focus: Focus, progress: Progress
) -> MapChart:
    shown = paint_population(sketch, population, colour, progress).on(
        population.layout(sketch, progress), focus
    )
    return MapChart((shown,), name=f"population_{population.number}", axes=sketch.analysis.map_title)


def population_violins(population: Population, gene: int) -> Violins:
    """A gene in its own cells and in its relatives, whether or not a sketch holds them."""
    found, dataset = population.candidate, population.study.dataset
    sides = {population.title: found.rows, RELATIVES: found.relatives}
    values = {
        title: genes_of(population.study, charted(rows), silent).values(gene) for title, rows in sides.items()
    }
    colors = {title: color for title, color in map_key(population).items() if title in sides}
    name = f"population_{population.number}_violins"
    return Violins({dataset.feature_names[gene]: values}, colors, expression_unit(dataset, [gene]), name)


def populations_chart(found: Populations, sketch: Sketch, progress: Progress) -> Stack:
    """The first of a list that is not empty: a small map of each, and a dot plot of their markers."""
    maps = population_maps(found, sketch, progress)
    panels: list[tuple[str, Chart]] = [(f"On the map of the {sketch.title} sketch", maps)]
    if dots := _marker_dots(found.numbered[:MOST_SHOWN], sketch, progress):
        panels.append(("Their markers", dots))
    return Stack(tuple(panels), "populations")


def population_maps(found: Populations, sketch: Sketch, progress: Progress) -> MapChart:
    shown = found.numbered[:MOST_SHOWN]
    return MapChart(
        tuple(_small_map(sketch, each, progress) for each in shown),
        tuple(f"{len(each.candidate.rows):,} cells; {each.status}" for each in shown),
        name="populations",
        largest=20,
    )


def _small_map(sketch: Sketch, population: Population, progress: Progress) -> Picture:
    """All have the same names, and so one legend."""
    painted, laid = paint_population(sketch, population, None, progress), population.layout(sketch, progress)
    parts = replace(painted.types, names=(*painted.types.names[:2], "The population"))
    ids = sketch.study.dataset.cell_ids
    return Picture(population.title, laid.rows, laid.xy, parts, painted.rarity, ids=ids, named=False)


def _marker_dots(shown: list[Population], sketch: Sketch, progress: Progress) -> DotPlot | None:
    """In each population's own cells, and in the sketch."""
    best = (gene for each in shown for gene in each.best_markers(SHOWN_MARKERS, "gene_position"))
    if not len(genes := np.array(list(dict.fromkeys(best)))):
        return None
    groups = {each.title: each.candidate.rows for each in shown} | {"The sketch": sketch.rows(progress)}
    parts = [family_at(genes_of(sketch.study, charted(rows), progress), genes) for rows in groups.values()]
    values = np.hstack([part.values for part in parts])
    family = Family(genes, parts[0].names, (), values, values.mean(axis=0))
    return DotPlot(dot_table(family, np.repeat(list(groups), [len(part.score) for part in parts])))
