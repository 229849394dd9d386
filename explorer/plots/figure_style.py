"""What the user may choose about a figure file. The defaults give what the screen shows."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from explorer.data.palette import hex_color
from explorer.errors import InputError

#: Name -> the first colours. "colorblind" is Okabe and Ito's; the others are matplotlib's, by name.
PALETTES: dict[str, tuple[str, ...] | None] = {
    "colorblind": ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000"),
    **dict.fromkeys(["tab10", "tab20", "Dark2", "Set2", "Paired"]),
}
LABELS = ("both", "map", "legend", "none")
#: The least and the most of each number, and its unit.
RANGES = {
    "width": (25.4, 1016, "millimetres"),
    "height": (25.4, 1016, "millimetres"),
    "font_size": (4, 36, "points"),
    "point_size": (0.2, 20, "points"),
}
MILLIMETRES_PER_INCH = 25.4

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class FigureStyle:
    """The look of a figure. `colors` and `titles` may be given as dictionaries.

    A panel goes by its title on screen, and a chart without titles by the `name` of the chart.
    """

    width: float | None = None  #: in millimetres; 180 by default
    height: float | None = None  #: by default what suits the chart
    font_size: float | None = None  #: in points; by default 7, or down to 5 to fit
    point_size: float | None = None  #: the width of a cell on a map, in points
    palette: str | None = None  #: one of `PALETTES`
    colors: Pairs = ()  #: a label and its colour, whatever the palette
    labels: str = "both"  #: where a map's labels stand: one of `LABELS`
    titles: Pairs = ()  #: a panel and its new title, which may be empty
    subtitles: bool = True  #: the lines under a map's title
    hide: tuple[str, ...] = ()  #: panels to leave out, unless that leaves none

    def __post_init__(self) -> None:
        for name, (least, most, unit) in RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and least <= float(value) <= most):
                raise InputError(f"A figure's {name} cannot be {value!r}. Give {least} to {most} {unit}.")
        for name, known in (("palette", (None, *PALETTES)), ("labels", LABELS)):
            if (value := getattr(self, name)) not in known:
                choices = ", ".join(filter(None, known))
                raise InputError(f"A figure's {name} cannot be {value!r}. Choose from {choices}.")
        colors = tuple((label, _color(color)) for label, color in _pairs(self.colors, "colors"))
        titles = tuple((panel, str(title or "")) for panel, title in _pairs(self.titles, "titles"))
        hide = (self.hide,) if isinstance(self.hide, str) else tuple(self.hide)
        for name, tidy in (("colors", colors), ("titles", titles), ("hide", hide)):
            if tidy != getattr(self, name):
                object.__setattr__(self, name, tidy)

    @property
    def inches(self) -> tuple[float | None, float | None]:
        return (
            self.width and self.width / MILLIMETRES_PER_INCH,
            self.height and self.height / MILLIMETRES_PER_INCH,
        )


def _pairs(given: Any, what: str) -> list[tuple[str, Any]]:
    try:
        return [(str(name), value) for name, value in dict(given).items()]
    except TypeError, ValueError:
        raise InputError(f"Give a figure's {what} as a dictionary, by name.") from None


def _color(given: Any) -> str:
    if color := hex_color(given):
        return color
    raise InputError(f'{given!r} is not a colour. Give one such as "#d55e00" or "teal".')
