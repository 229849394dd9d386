"""The batches that a group and its reference come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explorer.data.palette import palette
from explorer.plots.chart import Chart, Drawing
from explorer.plots.marks import Marks
from explorer.plots.style import MOST_ENTRIES, NEUTRAL, Entry, Legend, fitted


@dataclass(frozen=True, eq=False)
class MakeUp(Chart):
    """Stacked shares, from `Artefacts.batches`."""

    batches: pd.DataFrame
    colors: Mapping[str, str] = field(default_factory=dict)  #: by batch
    titles: tuple[str, str] = ("Group", "Reference")
    name: str = "batches"

    def draw(self, marks: Marks, width: float) -> Drawing:
        shown = self.batches.nlargest(MOST_ENTRIES - 1, "group_share").sort_index()
        names = list(shown["batch"])
        colors = list(map(self.colors.get, names, palette(len(names)), strict=True))
        if rest := len(self.batches) - len(names):
            names, colors = [*names, f"{rest:,} others"], [*colors, NEUTRAL]
        bars = []
        for row, column in enumerate(("group_share", "reference_share")):
            edges = np.r_[0, shown[column].cumsum(), 1][: len(names) + 1]
            bar = pd.DataFrame({"x": edges[:-1], "y": row - 0.38, "x1": edges[1:], "y1": row + 0.38})
            bars.append(
                bar.assign(color=colors, Batch=names, Share=[f"{part:.1%}" for part in np.diff(edges)])
            )
        subplot = marks.subplot(
            [marks.bars(pd.concat(bars, ignore_index=True))],
            rows=[fitted(title, width / 3) for title in self.titles],
            xlim=(0, 1),
            xticks=[(0, "0%"), (0.5, "50%"), (1, "100%")],
            xlabel="Share of cells",
        )
        legend = Legend([Entry(name, color, "square") for name, color in zip(names, colors, strict=True)])
        return Drawing([subplot], 1, 5, 3, 4, (legend,))
