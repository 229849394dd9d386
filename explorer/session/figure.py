"""The figure that is being styled, and its preview."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import param

from explorer.errors import InputError
from explorer.export.figures import preview
from explorer.plots.chart import Chart
from explorer.plots.figure_style import FigureStyle
from explorer.plots.styling import Parts, parts_of
from explorer.session.jobs import Job, Slot, State

if TYPE_CHECKING:
    from explorer.session.session import Session


class Subject(NamedTuple):
    name: str  #: of its file, without the suffix
    make: Callable[[Job], Chart]


class Preview(NamedTuple):
    chart: Chart
    parts: Parts
    png: bytes  #: empty where the figure cannot be drawn in this style
    problem: str


class Figure(State):
    """The style is one of the tab's choices, and holds for every figure."""

    subject: Any = param.Parameter(doc="The `Subject` of the dialog, or None while that is closed.")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.preview: Slot[Preview] = session.jobs.slot("Drawing the figure")

    @property
    def style(self) -> FigureStyle:
        return self._session.choices.export.style

    def ask(self) -> None:
        if self.subject:
            shown = self.preview.value
            make = (lambda _: shown.chart) if shown else self.subject.make
            self.preview.want((self.subject, self.style), partial(_preview, make, self.style))

    def edit(self, subject: Subject | None) -> None:
        """Open the dialog on a figure, or close it."""
        self.preview.clear()
        self.put(subject=subject)
        self._session.refresh()

    def change(self, **changes: Any) -> None:
        try:
            style = replace(self.style, **changes)
        except InputError as error:
            return self._session.tell("error", str(error))
        self._session.set({"export": replace(self._session.choices.export, **asdict(style))})

    def reset(self) -> None:
        self.change(**asdict(FigureStyle()))

    def show_panels(self, shown: list[str]) -> None:
        """Those of other figures stay as they are. The last panel cannot be left out."""
        own = self.preview.value.parts.panels if self.preview.value else ()
        if shown:
            self.change(
                hide=tuple(name for name in dict.fromkeys((*self.style.hide, *own)) if name not in shown)
            )
        else:
            self._session.refresh()

    def download(self, suffix: str) -> None:
        if self.subject and (shown := self.preview.value):
            self._session.files.save_figure(Subject(self.subject.name, lambda _: shown.chart), suffix)


def _preview(make: Callable[[Job], Chart], style: FigureStyle, job: Job) -> Preview:
    chart = make(job)
    try:
        png, lacking = preview(chart, style)
        problem = (
            lacking
            and f"No installed font has {' '.join(lacking[:10])}. Install one, and start the app again."
        )
    except InputError as error:
        png, problem = b"", str(error)
    return Preview(chart, parts_of(chart, style), png, problem)
