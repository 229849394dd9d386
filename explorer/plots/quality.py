"""Histograms of the cells' quality, with the cut-offs marked."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Mask
from explorer.data.dataset import Cutoffs, Dataset
from explorer.data.quality import passing
from explorer.plots.chart import Chart, Drawing, even_columns
from explorer.plots.marks import Marks
from explorer.plots.style import NEUTRAL, Entry, Legend, log_ticks, method_color

_KEPT, _LEFT_OUT = Entry("Kept", method_color("uniform"), "square"), Entry("Left out", NEUTRAL, "square")


@dataclass(frozen=True, eq=False)
class QualityChart(Chart):
    """Cells without counts are not shown."""

    dataset: Dataset  #: before the cut-offs
    cutoffs: Cutoffs
    name: str = "quality"

    def draw(self, marks: Marks, width: float) -> Drawing:
        stats, limits, subplots = self.dataset.stats, self.cutoffs, []
        if stats is not None:
            counted = stats.genes > 0
            kept = passing(self.dataset, limits)[counted]
            ends = (limits.min_genes, limits.max_genes)
            subplots.append(_histogram(marks, "Genes per cell", stats.genes[counted], kept, ends, log=True))
            if stats.mito is not None:
                title = "Mitochondrial share (%)"
                subplots.append(_histogram(marks, title, stats.mito[counted], kept, (limits.max_mito,)))
        return Drawing(
            subplots, even_columns(len(subplots), width, 20), 9.5, 4, 4, (Legend([_KEPT, _LEFT_OUT]),)
        )


def _histogram(
    marks: Marks, title: str, values: Array, kept: Mask, limits: tuple[float | None, ...], log: bool = False
) -> Any:
    cuts = [limit for limit in limits if limit]
    reach = np.r_[values[np.isfinite(values)], cuts] if np.isfinite(values).any() else np.ones(1)
    axes: dict[str, Any] = {"xlabel": title, "ylabel": "Cells", "padding": (0.04, 0)}
    if log:
        # Edges between whole numbers, so that few genes do not give a comb.
        edges = np.unique(np.geomspace(reach.min(), reach.max() + 1, 60).round()) - 0.5
        axes |= {"logx": True, "xticks": log_ticks(edges[0], edges[-1], most=4)}
    else:
        edges = np.linspace(min(reach.min(), 0), max(reach.max(), 1), 60)
    every, passed = np.histogram(values, edges)[0], np.histogram(values[kept], edges)[0]
    bins = pd.DataFrame({"x": edges[:-1], "x1": edges[1:], "Kept": passed, "Left out": every - passed})
    bins["Range"] = [f"{low:,.1f} to {high:,.1f}" for low, high in pairwise(edges)]
    lower, upper = bins.assign(y=0, y1=passed), bins.assign(y=passed, y1=every)
    bars = pd.concat(
        [lower.assign(color=_KEPT.color), upper.assign(color=_LEFT_OUT.color)], ignore_index=True
    )
    top = 1.05 * every.max(initial=1)
    lines = pd.DataFrame({"x": cuts, "y": 0.0, "x1": cuts, "y1": top})
    return marks.subplot([marks.bars(bars), marks.lines(lines, dashed=True)], ylim=(0, top), **axes)
