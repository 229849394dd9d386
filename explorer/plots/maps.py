"""Maps: side by side, or a grid of small ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Rows
from explorer.data.labels import Labels
from explorer.plots.chart import Chart, Drawing, even_columns
from explorer.plots.marks import Marks
from explorer.plots.picture import MOST_POINTS, SMOOTH_RAMP, Missed, Picture, Values, shade
from explorer.plots.style import LINE, Entry, Legend, fitted

#: The side in em of the smallest map on screen. Any map at least as large carries the same names.
SCREEN_SIDE = 30
CROSS_SIZE = 0.55


@dataclass(frozen=True, eq=False)
class MapChart(Chart):
    """Pictures with the same labels share a legend."""

    pictures: tuple[Picture, ...]
    subtitles: tuple[str, ...] = ()  #: one for each picture, of one or more lines
    name: str = "maps"
    axes: str = ""  #: what the maps are, such as "t-SNE"
    unit: str = ""  #: what the colour bars show, in place of their own names
    largest: float = 44  #: the side of a map by default, at most

    def draw(self, marks: Marks, width: float) -> Drawing:
        count, columns = len(self.pictures), self.columns(width)
        room = width / columns
        side = min(room - 3, self.largest if count < 3 else min(self.largest, 22))
        most = MOST_POINTS if count < 3 else MOST_POINTS // count
        axis = fitted(self.axes, side)
        axes = {"xlabel": f"{axis} 1", "ylabel": f"{axis} 2"} if self.axes else {}
        subplots = []
        for shown, subtitle in zip(self.pictures, self.subtitles or [""] * count, strict=True):
            layers = layers_of(marks, shown, side, most)
            title = "\n".join(fitted(line, 1.1 * room - 1) for line in (shown.title, *subtitle.splitlines()))
            if scale := shown.scale:
                scale = replace(
                    scale, name=fitted(self.unit or scale.name * (scale.name != shown.title), room)
                )
            subplots.append(marks.subplot(layers, title, scale=scale, box=shown.box, **axes))
        lines = 1 + max((len(text.splitlines()) for text in self.subtitles), default=0) + bool(self.axes)
        margin = 1.5 + LINE * lines + 4.5 * any(shown.scale for shown in self.pictures)
        tall = max(
            (top - bottom) / (right - left) for left, right, bottom, top in (p.box for p in self.pictures)
        )
        return Drawing(subplots, columns, side * min(tall, 1), min(side, 7), margin, self.legends())

    def columns(self, width: float) -> int:
        return count if (count := len(self.pictures)) < 3 else even_columns(count, width, 14)

    def legends(self) -> tuple[Legend, ...]:
        return (*label_keys(self.pictures), *missed_keys(self.pictures))


def layers_of(marks: Marks, shown: Picture, side: float, most: int = MOST_POINTS) -> list[Any]:
    """Of a map `side` em wide. More than `most` cells become an image."""
    shading = shade(shown, int(np.clip(20 * side, 200, 800)), most)
    layers = [marks.image(shading)] if shading else []
    if len(shown.rows) <= most:
        layers.append(points(marks, shown, shown.order, side, hover=marks.backend == "bokeh"))
    if shown.missed and shown.missed.marked and len(shown.missed.rows):
        crosses = pd.DataFrame(missed_columns(shown.missed, None)).assign(marker="x")
        layers.append(marks.dots(crosses, CROSS_SIZE))
    if len(captions := shown.captions(min(side, SCREEN_SIDE))):
        layers.append(marks.names(captions))
    return layers


def label_keys(pictures: Sequence[Picture]) -> tuple[Legend, ...]:
    """One for each set of labels, with those that are on a map."""
    groups: dict[tuple[Any, ...], tuple[str, set[int]]] = {}
    for shown in pictures:
        if isinstance(labels := shown.colouring, Labels) and any(labels.names):
            _, codes = groups.setdefault((labels.names, labels.colors), (shown.title, set()))
            codes.update(np.unique(labels.codes))
    return tuple(
        Legend([Entry(names[code], colors[code]) for code in sorted(codes)], title * (len(groups) > 1))
        for (names, colors), (title, codes) in groups.items()
    )


def missed_keys(pictures: Sequence[Picture]) -> tuple[Legend, ...]:
    """The key to the crosses, if there are any."""
    marked = [shown.missed.types for shown in pictures if shown.missed and shown.missed.marked]
    colors = {types.names[code]: types.colors[code] for types in marked for code in np.unique(types.codes)}
    entries = [Entry(name, color, "x") for name, color in colors.items()]
    return (Legend(entries, "Not in the sketch"),) if entries else ()


def missed_columns(missed: Missed | None, ids: pd.Index | None) -> dict[str, Any]:
    """Of the cells that the sketch lacks."""
    if missed is None:
        return {name: [] for name in ("x", "y", "color", "alpha", "cell", "type")}
    return {
        "x": missed.xy[:, 0],
        "y": missed.xy[:, 1],
        "color": [missed.types.colors[code] for code in missed.types.codes],
        "alpha": np.full(len(missed.rows), float(missed.marked)),
        "cell": (missed.rows if ids is None else ids[missed.rows]).tolist(),
        "type": [missed.types.names[code] for code in missed.types.codes],
    }


def points(marks: Marks, shown: Picture, order: Rows, side: float, hover: bool = False) -> Any:
    """The cells at `order` of a picture, on a map `side` em wide."""
    colouring, table = shown.colouring, pd.DataFrame(point_columns(shown, order))
    if isinstance(colouring, Values):
        scale = {"cmap": list(SMOOTH_RAMP), "clim": (colouring.low, colouring.high)}
    else:
        scale = {"cmap": list(colouring.colors), "clim": (-0.5, len(colouring.colors) - 0.5)}
    if hover and shown.ids is not None:
        table["Cell"] = shown.ids[shown.rows[order]]
    if hover and isinstance(colouring, Values):
        table["Value"] = table["color"]
    elif hover and isinstance(colouring, Labels):
        table["Label"] = np.array(colouring.names, dtype=object)[colouring.codes[order]]
    return marks.dots(table, point_size(shown, side), **scale)


def point_columns(shown: Picture, order: Rows) -> dict[str, Array]:
    """Labels are coloured by their codes."""
    numbers = shown.colouring.values if isinstance(shown.colouring, Values) else shown.colouring.codes
    x, y = shown.xy[order, 0], shown.xy[order, 1]
    return {"x": x, "y": y, "color": numbers[order].astype(np.float32), "alpha": shown.alpha[order]}


def point_size(shown: Picture, side: float) -> float:
    """In em: smaller for many cells, and smaller still over a backdrop, which should show through."""
    largest = 0.55 if shown.backdrop is None else 0.35 if shown.backdrop.values is None else 0.26
    least = 0.22 if len(shown.rows) < 3000 else 0.16
    return float(np.clip(0.32 * side / np.sqrt(max(len(shown.rows), 1)), least, largest))
