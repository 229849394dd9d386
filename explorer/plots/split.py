"""A map, split into a small one for each level of a column."""

from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np
import pandas as pd

from explorer.arrays import Array, Points, Rows
from explorer.plots.chart import Drawing, rows_for
from explorer.plots.maps import MapChart, layers_of
from explorer.plots.marks import Marks
from explorer.plots.picture import Backdrop, Picture, part_of
from explorer.plots.style import LINE, fitted
from explorer.study.sketch import Sketch

MOST_LEVELS = 12
#: On a narrow page the tiles shrink to about this share of their width, and their titles do not.
NARROWEST = 0.7


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitChart(MapChart):
    """On screen the small maps are tiles of one plot, since each plot takes about 0.2 s to show."""

    whole: Picture
    tiles: Array  #: for each row of the data, the number of its small map, or -1
    used: Rows  #: the rows of `whole.backdrop`

    def draw(self, marks: Marks, width: float) -> Drawing:
        if marks.backend != "bokeh":
            return super().draw(marks, width)
        count, columns, (left, right, bottom, top) = len(self.pictures), self.columns(width), self.whole.box
        room = min(width / columns, self.largest)
        em = max(right - left, top - bottom) / (room - 1)
        titles = [
            f"{_wrapped(part.title, NARROWEST * room)}\n{subtitle}"
            for part, subtitle in zip(self.pictures, self.subtitles, strict=True)
        ]
        heading = LINE * max(title.count("\n") + 1.5 for title in titles)
        height = heading + (top - bottom) / em
        down, across = np.divmod(np.arange(count), columns)
        centres = np.column_stack([(across + 0.5) * room, -down * height - (heading + height) / 2])

        def tiled(xy: Points, tiles: Array) -> Points:
            seen = (tiles >= 0) & ((xy >= (left, bottom)) & (xy <= (right, top))).all(axis=1)
            moved = (xy - ((left + right) / 2, (bottom + top) / 2)) / em + centres[tiles]
            return np.where(seen[:, None], moved, np.nan).astype(np.float32)

        whole, rows = self.whole, rows_for(count, columns)
        if whole.backdrop:
            behind = replace(whole.backdrop, xy=tiled(whole.backdrop.xy, self.tiles[self.used]))
        else:
            behind = Backdrop(tiled(np.tile(whole.xy, (count, 1)), np.arange(count).repeat(len(whole.xy))))
        missed = whole.missed and replace(
            whole.missed, xy=tiled(whole.missed.xy, self.tiles[whole.missed.rows])
        )
        box = (0, columns * room, -rows * height, 0)
        xy = tiled(whole.xy, self.tiles[whole.rows])
        shown = replace(whole, xy=xy, backdrop=behind, missed=missed, box=box, named=False)
        headings = pd.DataFrame({"x": centres[:, 0], "y": -down * height - heading / 2, "text": titles})
        layers = [*layers_of(marks, shown, room * count**0.5), marks.names(headings)]
        subplot = marks.subplot(layers, scale=shown.scale, box=box, xaxis=None, yaxis=None)
        return Drawing([subplot], 1, rows * height, rows * height, 0, self.legends())


def _wrapped(text: str, room: float) -> str:
    """On about two lines, at half an em a letter."""
    return "\n".join(fitted(line, room) for line in wrap(fitted(text, 1.8 * room), int(1.8 * room)))


def split_chart(shown: Picture, sketch: Sketch, column: str) -> SplitChart:
    """The parts of `shown` keep its colours, highlight and zoom. Of many levels, the largest are drawn."""
    study, levels = sketch.study, sketch.study.labels(column)
    totals, own = levels.counts(study.rows), levels.codes[shown.rows]
    present = np.count_nonzero(totals)
    codes = np.sort(np.argsort(-totals, kind="stable")[: min(present, MOST_LEVELS)])

    def part(code: int) -> Picture:
        """Behind it are all cells of its level where the map has them, and otherwise the whole sketch."""
        behind = shown.backdrop.of(levels.codes[study.rows] == code) if shown.backdrop else Backdrop(shown.xy)
        missed = shown.missed and shown.missed.of(levels.codes[shown.missed.rows] == code)
        cells = own == code
        return replace(
            shown,
            title=levels.names[code],
            rows=shown.rows[cells],
            xy=shown.xy[cells],
            colouring=part_of(shown.colouring, cells),
            selected=None if shown.selected is None else shown.selected[cells],
            backdrop=behind,
            missed=missed,
            named=False,
        )

    subtitles = [f"{(own == code).sum():,} of {totals[code]:,} cells" for code in codes]
    if present > len(codes):
        subtitles[-1] += f"\n{present - len(codes):,} more not shown"
    return SplitChart(
        tuple(map(part, codes)),
        tuple(subtitles),
        f"{sketch.title} map by {column}",
        largest=22,
        whole=shown,
        tiles=pd.Index(codes).get_indexer(levels.codes),
        used=study.rows,
    )
