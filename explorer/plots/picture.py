"""What a map shows, apart from how it is drawn. The screen and the exported figures share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import cast

import numpy as np
import pandas as pd

from explorer.arrays import Array, Mask, Points, Rows
from explorer.data.labels import Labels
from explorer.plots.style import LINE, text_width

#: Low to high, for genes and other numbers. It starts from a grey that shows on white and on dark.
RAMP = ("#c4c9d0", "#f6c85f", "#ef7b45", "#c8275b", "#6a1b9a")
MISSING_COLOR = "#9e9e9e"
BACKDROP_COLOR = "#8a919b"

#: Sketches with more cells than this are drawn as an image.
MOST_POINTS = 60_000
MOST_NAMES = 60
LONGEST_NAME = 26
FADED = 0.15

#: Part of a map: left, right, bottom and top.
Box = tuple[float, float, float, float]
WHOLE: Box = (-1.08, 1.08, -1.08, 1.08)


def _rgba(colors: Sequence[str]) -> Array:
    return np.array([[*bytes.fromhex(color[1:]), 255] for color in colors], dtype=np.uint8)


def _blended(colors: Sequence[str], steps: int) -> tuple[str, ...]:
    places = np.linspace(0, len(colors) - 1, steps)
    channels = [np.interp(places, range(len(colors)), channel) for channel in _rgba(colors).T[:3]]
    return tuple(f"#{color.tobytes().hex()}" for color in np.round(channels).astype(np.uint8).T)


SMOOTH_RAMP = _blended(RAMP, 128)


@dataclass(frozen=True, eq=False)
class Values:
    """A number for each point, coloured along `RAMP` from `low` to `high`."""

    name: str
    values: Array
    low: float
    high: float

    @classmethod
    def of(cls, name: str, values: Array, among: Array | None = None) -> Values:
        """Scale to the range of `among`, without its top 0.2%, so that one outlier does not flatten it."""
        known = np.asarray(values if among is None else among, dtype=np.float64)
        known = known[np.isfinite(known)]
        low, high, top = np.quantile(known, [0, 0.998, 1]) if len(known) else (0.0, 1.0, 1.0)
        return cls(name, values, float(low), float(high if high > low else top if top > low else low + 1))


@dataclass(frozen=True, eq=False)
class Backdrop:
    """All cells in use, behind the sketch."""

    xy: Points
    values: Values | None = None  #: grey without

    def of(self, cells: Mask) -> Backdrop:
        return Backdrop(self.xy[cells], self.values and part_of(self.values, cells))


@dataclass(frozen=True, eq=False)
class Missed:
    """Cells of the backdrop that the sketch lacks, as points that can be pointed at."""

    rows: Rows
    xy: Points
    types: Labels
    marked: bool  #: with crosses; otherwise only the backdrop shows them
    thinned: bool = False  #: there are more of those types

    def of(self, cells: Mask) -> Missed:
        return replace(self, rows=self.rows[cells], xy=self.xy[cells], types=part_of(self.types, cells))


@dataclass(frozen=True, eq=False)
class Shading:
    """Cells too many to draw one by one, as an image of `box`."""

    image: Array  #: RGBA bytes, bottom row first
    box: Box


@dataclass(frozen=True, eq=False)
class Picture:
    """Points in a square from -1 to 1. `colouring` has a label or a value for each point."""

    title: str
    rows: Rows
    xy: Points
    colouring: Labels | Values
    rarity: Array | None = None  #: cells of each label in all the data; the rarest are drawn last
    backdrop: Backdrop | None = None
    highlight: frozenset[int] = field(default_factory=frozenset)  #: codes; the other points fade
    selected: Mask | None = None  #: where given, only these points do not fade
    box: Box = WHOLE  #: the part in view
    ids: pd.Index | None = None  #: the data set's cell IDs, indexed by `rows`
    named: bool = True  #: whether the labels are written on the map, which misleads where they are mixed
    captioned: int | None = None  #: the code of the only label to write
    missed: Missed | None = None

    @property
    def needs_shading(self) -> bool:
        return self.backdrop is not None or len(self.rows) > MOST_POINTS

    @cached_property
    def order(self) -> Rows:
        """The order to draw the points in: rare types and high values on top."""
        if isinstance(self.colouring, Values):
            return np.argsort(np.nan_to_num(self.colouring.values, nan=-np.inf), kind="stable")
        codes = self.colouring.codes
        sizes = np.bincount(codes) if self.rarity is None else self.rarity
        return np.argsort(np.where(codes == self.colouring.missing, -np.inf, -sizes[codes]), kind="stable")

    @property
    def faded(self) -> Array:
        """Flags the points outside the selection or the highlight."""
        if self.selected is not None:
            return ~self.selected
        if not self.highlight or isinstance(self.colouring, Values):
            return np.zeros(len(self.rows), dtype=bool)
        return ~np.isin(self.colouring.codes, list(self.highlight))

    @property
    def alpha(self) -> Array:
        return np.where(self.faded, FADED, 0.9).astype(np.float32)

    @property
    def scale(self) -> Values | None:
        """What the colour bar shows."""
        behind = self.backdrop.values if self.backdrop else None
        return self.colouring if isinstance(self.colouring, Values) else behind

    def captions(self, side: float) -> pd.DataFrame:
        """The `x`, `y` and `text` of names at the centres of the types in view, on a map `side` em wide.

        A name moves a line or two to keep clear of the others, and is left off if it cannot.
        """
        placed: list[tuple[float, float, str]] = []
        left, right, bottom, top = self.box
        em = min(right - left, top - bottom) / side
        line = LINE * em
        for text, own, small in self._types_in_view():
            x, y = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()].tolist()
            half = _half_width(text) * em
            x = min(max(x, left + half), right - half)
            # The name of a small group goes above it, so as not to hide it.
            for lift in (1, -1, 2) if small else (0, 1, -1):
                height = y + lift * line
                clashes = (
                    abs(height - v) < 0.99 * line and abs(x - u) < half + _half_width(other) * em
                    for u, v, other in placed
                )
                if x - half > left - em / 4 and bottom < height - line / 2 < top - line and not any(clashes):
                    placed.append((x, height, text))
                    break
        return pd.DataFrame(placed, columns=["x", "y", "text"]).astype({"x": float, "y": float})

    def _types_in_view(self) -> Iterator[tuple[str, Points, bool]]:
        """The largest or the highlighted types: the name, the points, and whether to keep these clear."""
        if isinstance(self.colouring, Values) or not self.named:
            return
        (x, y), (left, right, bottom, top) = self.xy.T, self.box
        in_view = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
        codes = np.where(in_view, self.colouring.codes, -1)
        sizes = np.bincount(codes[in_view], minlength=len(self.colouring.names))
        wanted = [code for code in np.argsort(-sizes, kind="stable") if sizes[code]]
        wanted = [code for code in wanted if self.captioned in (None, code)]
        for code in [code for code in wanted if code in self.highlight or not self.highlight][:MOST_NAMES]:
            if text := shortened(self.colouring.names[code]):
                small = code in (self.captioned, *self.highlight) or sizes[code] < sizes.sum() / 15
                yield text, self.xy[codes == code], small


def part_of[Colouring: Labels | Values](colouring: Colouring, cells: Mask) -> Colouring:
    """That of some cells, with the same key."""
    if isinstance(colouring, Values):
        return cast(Colouring, replace(colouring, values=colouring.values[cells]))
    return cast(Colouring, colouring.of(np.flatnonzero(cells)))


def _half_width(name: str) -> float:
    """In em, with its plate."""
    return text_width(name) / 2 + 0.14


def shortened(text: str, letters: int = LONGEST_NAME) -> str:
    text = " ".join(text.split())
    return text if len(text) <= letters else text[: letters - 1] + "…"


def shade(picture: Picture, pixels: int = 600, most: int = MOST_POINTS) -> Shading | None:
    """The part in view of the backdrop, and of a sketch of over `most` cells, through Datashader."""
    layers, box, colouring = [], picture.box, picture.colouring
    if picture.backdrop is not None:
        layers.append(_shaded(picture.backdrop.xy, picture.backdrop.values, pixels, box))
    if len(picture.rows) > most:
        for part, alpha in ((picture.faded, FADED), (~picture.faded, 1)):
            if not part.any():
                continue
            own = part_of(colouring, part)
            layers.append((_shaded(picture.xy[part], own, pixels, box) * [1, 1, 1, alpha]).astype(np.uint8))
    if not layers:
        return None
    return Shading(reduce(lambda under, over: np.where(over[..., 3:] > 0, over, under), layers), box)


def _shaded(xy: Points, colouring: Labels | Values | None, pixels: int, box: Box) -> Array:
    """An RGBA image, `pixels` along its longer side. The highest value or the rarest label takes a pixel."""
    import datashader
    from scipy.ndimage import maximum_filter

    sides = np.array([box[1] - box[0], box[3] - box[2]])
    width, height = np.maximum(pixels * sides / sides.max(), 2).astype(int).tolist()
    canvas = datashader.Canvas(width, height, x_range=box[:2], y_range=box[2:])
    frame = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1]})
    radius = int(min(0.28 * pixels / np.sqrt(max(len(xy), 1)) + 0.5, 3))  # few points are drawn larger
    disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius + 0.3

    def spread(reduction: object) -> Array:
        values = canvas.points(frame, "x", "y", reduction).to_numpy().astype(np.float64)
        return maximum_filter(np.where(np.isnan(values), -np.inf, values), footprint=disc)

    counts = spread(datashader.count())
    if colouring is None:
        image = np.tile(_rgba([BACKDROP_COLOR]), (height, width, 1))
        image[..., 3] = 255 * (0.25 + 0.4 * np.log1p(counts) / np.log1p(max(counts.max(), 1)))
    elif isinstance(colouring, Values):
        frame["value"] = colouring.values.astype(np.float32)
        highest = (spread(datashader.max("value")) - colouring.low) / (colouring.high - colouring.low)
        steps = np.clip(highest * len(SMOOTH_RAMP), 0, len(SMOOTH_RAMP) - 1).astype(int)
        image = _rgba([*SMOOTH_RAMP, MISSING_COLOR])[np.where(np.isfinite(highest), steps, -1)]
    else:
        by_size = np.argsort(-np.bincount(colouring.codes), kind="stable")
        frame["value"] = np.argsort(by_size)[colouring.codes].astype(np.float32)
        rarest = spread(datashader.max("value"))
        image = _rgba(colouring.colors)[by_size[np.maximum(rarest, 0).astype(int)]]
    image[counts == 0, 3] = 0
    return image


def inside(picture: Picture, corners: Array) -> Rows:
    """The rows whose points lie within a polygon: a ray from such a point crosses an odd number of edges.

    matplotlib's test reads its settings, which HoloViews empties for a moment while a figure is written.
    """
    (x, y), odd = picture.xy.T, np.zeros(len(picture.rows), dtype=bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return picture.rows[odd]
