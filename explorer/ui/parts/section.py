"""The base of every view: it subscribes to what it shows, and redraws that part when it has changed."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn
import param
from panel.viewable import Viewable

from explorer.session.choices import read
from explorer.session.maps import Map
from explorer.session.results import ChartSlot
from explorer.session.session import Session
from explorer.ui.parts.chart import ChartPane
from explorer.ui.parts.controls import Control, Kind
from explorer.ui.parts.map import MapPane
from explorer.ui.parts.stack import Stack

Options = Mapping[str, Any] | Callable[[], Mapping[str, Any]]
#: The dotted path of a choice, one parameter of the session or its parts, or all of those of a slot.
Source = str | param.Parameter | param.Parameterized


def column(*items: Any, **params: Any) -> Stack:
    return Stack(*items, **params)


def row(*items: Viewable | tuple[float, Viewable], top: bool = False) -> pn.Row:
    """Side by side, lower edges level unless `top`. An item without a width of its own takes its share.

    In a narrow window, those that would be too narrow to read go on to another line.
    """
    shared = [item if isinstance(item, tuple) else (1, item) for item in items]
    shares = [share for share, item in shared if item.width is None]
    least = (340 if top else 76) * len(shares) / (sum(shares) or 1)  # pixels for a share of 1
    for share, item in shared:
        item.align = ("start", "start" if top else "end")
        if item.width is None:
            item.styles = {**item.styles, "flex": f"{share} 1 {share * least:.0f}px", "min-width": "0"}
    items = tuple(item for _, item in shared)
    return pn.Row(*items, sizing_mode="stretch_width", margin=0, styles={"flex-wrap": "wrap"})


class Section:
    """A part of the page. Drawing waits for `update`, when the session is in step and the part shows."""

    layout: Viewable

    def __init__(self, session: Session) -> None:
        self.session = session
        self.study, self.sketches = session.param["study"], session.param["sketches"]  #: common sources
        self.children: list[Section] = []
        self.due: dict[Callable[[], object], bool] = {}  #: every drawing function, and whether it must run

    def watch(self, draw: Callable[[], object], *sources: Source) -> None:
        """Draw now, and again whenever one of `sources` has changed."""

        def changed(path: str | None, event: Any) -> None:
            if path is None or read(event.old, path) != read(event.new, path):
                self.due[draw] = True

        self.due[draw] = True
        for source in sources:
            if isinstance(source, str):
                self.session.param.watch(partial(changed, _path(source)), _holder(source))
            elif isinstance(source, param.Parameter):
                source.owner.param.watch(partial(changed, None), source.name)
            else:
                source.param.watch(lambda *_: changed(None, None), list(source.param))

    def update(self) -> None:
        for draw in [draw for draw, due in self.due.items() if due]:
            self.due[draw] = False
            draw()
        for child in self.children:
            child.update()

    def include(self, section: Section) -> Viewable:
        self.children.append(section)
        return section.layout

    def choice(self, path: str) -> Any:
        """The choice at a dotted path. For the data, that is what was last asked for."""
        holder, within = getattr(self.session, _holder(path)), _path(path)
        return holder if within is None else read(holder, within)

    def tie(
        self,
        control: Control,
        show: Callable[[], dict[str, Any]],
        take: Callable[[Any], object],
        *sources: Source,
    ) -> Control:
        """Keep a control looking as `show()` says, and pass what the user enters to `take`."""

        def draw() -> None:
            control.set(**show())

        def changed(value: Any) -> None:
            self.due[draw] = True  # a value that is refused is put back
            take(value)

        control.changed = changed
        self.watch(draw, *sources)
        return control

    def field(self, kind: Kind, label: str, path: str, **look: Any) -> Control:
        """A control for one choice."""
        control, take = Control(kind, label, **look), lambda value: self.session.set({path: value})
        return self.tie(control, lambda: {"value": self.choice(path)}, take, path)

    def select(
        self,
        label: str,
        path: str,
        options: Options,
        take: Callable[[Any], object] | None = None,
        on: tuple[Source, ...] = (),
        chosen: Callable[[], Any] | None = None,
        kind: Kind = "select",
        **look: Any,
    ) -> Control:
        """A menu of titles, each for a value of one choice. Options may follow the study and `on`.

        `chosen` gives the value in force, where the choice may be to leave that to the app.
        """

        def offered() -> Mapping[str, Any]:
            return options() if callable(options) else options

        def show() -> dict[str, Any]:
            titles, now = offered(), chosen() if chosen else self.choice(path)
            value = next((title for title, value in titles.items() if value == now), None)
            return {"options": list(titles), "value": value, "disabled": not titles}

        def taken(title: str) -> None:
            if title in (titles := offered()):
                take(titles[title]) if take else self.session.set({path: titles[title]})

        return self.tie(Control(kind, label, **look), show, taken, path, self.study, *on)

    def columns(self, none: str | None = None) -> dict[str, str | None]:
        """The data's label columns as menu options, after a title for no column."""
        names = self.session.study.columns if self.session.study else []
        return {**({f"({none})": None} if none else {}), **{name: name for name in names}}

    def side_menu(self, label: str, path: str) -> Control:
        def sides() -> dict[str, int]:
            titles = [sketch.title for sketch in self.session.sketches] or ["Left", "Right"]
            return {title: side for side, title in enumerate(titles)}

        return self.select(label, path, sides, on=(self.sketches,))

    def chart(
        self, slot: ChartSlot, label: str, tip: str, pixels: int = 560, basis: Any = None, **more: Any
    ) -> Viewable:
        """A chart, which is marked as out of date also while the slot `basis` is."""
        pane = ChartPane(label, tip, pixels, self.session.files.figure, **more)

        def draw() -> None:
            stale = not slot.current or (basis is not None and not basis.current)
            chart, plot = slot.value or (None, None)
            pane.display(chart, plot, stale, self.choice("dark"))

        self.watch(draw, slot, "dark", *filter(None, [basis]))
        return column(pane.layout)

    def map(self, state: Map, place: int, height: str, tapped: Any, circled: Any) -> MapPane:
        pane = MapPane(height, tapped, circled, partial(self.session.compare.move, place))
        self.watch(
            lambda: pane.display(state.picture, state.shading, state.state, self.choice("dark")),
            state,
            "dark",
        )
        return pane


def _holder(path: str) -> str:
    return "requested" if path.partition(".")[0] == "data" else "choices"


def _path(path: str) -> str | None:
    """Within its holder."""
    return path if _holder(path) == "choices" else path.partition(".")[2] or None
