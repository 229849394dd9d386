"""A chart on the page, with links that download it."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh import models

from explorer.plots.chart import Chart
from explorer.plots.screen import apply_theme
from explorer.session.files import CUSTOMISE
from explorer.ui.parts.text import Html, Links, Text, tag

FORMATS = ("PNG", "SVG", "PDF")

_DIMMED = ":host(.stale) { opacity: 0.35; transition: opacity 0s 0.08s; }"


class Savers(Links):
    """A figure's buttons; `save` gets "png", "svg", "pdf" or `CUSTOMISE`."""

    def __init__(self, label: str, save: Callable[[str], None], **params: Any) -> None:
        super().__init__(lambda at: save((*FORMATS, CUSTOMISE)[at].lower()), **params)
        self._label = label

    def offer(self, ready: bool, caption: str = "", lead: str = "") -> None:
        words = {"before": caption or " ", "lead": lead, "label": f"Download {self._label} as"}
        self.draw(links=FORMATS, figure=self._label, disabled=not ready, **words)


class ChartPane:
    """`picked` gets the fields of a clicked point."""

    def __init__(
        self,
        label: str,
        tip: str,
        pixels: int,
        save: Callable[[Chart, str], None],
        picked: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        self._tip, self._picked = tip, picked
        self._chart: Chart | None = None
        self._plot: Any = None
        self._outline: object = None
        self._marks: list[int] = []  #: how many each layer has
        self._dark = False
        self._live: list[tuple[Any, Any]] = []  #: the pipe and the rendering of each subplot
        self._grid = pn.pane.Bokeh(sizing_mode="stretch_width", margin=(2, 8))
        self._legend = Text()
        self._savers = Savers(label, lambda suffix: save(self._chart, suffix) if self._chart else None)
        parts = self._grid, self._legend, self._savers
        self.layout = pn.Column(
            *parts, sizing_mode="stretch_width", max_width=int(pixels * 1.3), visible=False
        )

    def display(self, chart: Chart | None, plot: Any, stale: bool, dark: bool) -> None:
        """Show `plot`, which `chart.plot()` gave, or nothing for None."""
        self._chart = chart
        self.layout.visible = chart is not None and plot is not None
        if chart is None or plot is None:
            return
        import holoviews as hv

        if plot is not self._plot:
            self._draw([part for part in plot if not isinstance(part, hv.Div)], plot.shape[1], chart.grows)
        if plot is not self._plot or dark != self._dark:
            for _, rendering in self._live:
                apply_theme(rendering.state, dark)
        self._plot, self._dark = plot, dark
        legends = (Html(part.data) for part in plot if isinstance(part, hv.Div))
        self._legend.display(tag("div", *legends, css="legend"), stale=stale)
        self._grid.object.css_classes = ["chart", "stale"] if stale else ["chart"]
        self._savers.offer(not stale, self._tip)

    def _draw(self, subplots: list[Any], columns: int, grows: bool) -> None:
        """In place, if the chart has only gained marks.

        BokehJS takes new data at once and indexes it later. Any change of layout in between makes it paint
        the marks of the old index, and it fails if one of those is gone.
        """
        options = [subplot.opts.get("plot", backend="bokeh").kwargs for subplot in subplots]
        outline = [(each["title"], each.get("logy")) for each in options]
        before, self._marks = self._marks, [len(layer.data) for subplot in subplots for layer in subplot]
        if grows and outline == self._outline and all(map(operator.le, before, self._marks, strict=False)):
            for (pipe, _), subplot in zip(self._live, subplots, strict=True):
                pipe.send(subplot)
            return
        for _, rendering in self._live:
            rendering.cleanup()
        self._outline, self._live = outline, [live_plot(subplot) for subplot in subplots]
        figures = [rendering.state for _, rendering in self._live]
        for figure in figures if self._picked else ():
            dots = figure.renderers[-1]
            dots.update(selection_glyph=None, nonselection_glyph=None)
            dots.data_source.selected.on_change("indices", partial(self._tap, dots.data_source))
            figure.add_tools(tap := models.TapTool(renderers=[dots]))
            figure.toolbar.active_tap = tap
        self._grid.object = models.GridBox(
            children=[(figure, *divmod(number, columns)) for number, figure in enumerate(figures)],
            cols="minmax(0, 1fr)",  # type: ignore[arg-type]
            sizing_mode="stretch_width",
            stylesheets=[_DIMMED],
        )

    def _tap(self, source: Any, attr: str, old: list[int], new: list[int]) -> None:
        if new and self._picked:
            source.selected.indices = []
            self._picked({name: np.asarray(column).tolist()[new[-1]] for name, column in source.data.items()})


def live_plot(subplot: Any) -> tuple[Any, Any]:
    """A pipe for newer versions of a subplot, and its rendering in Bokeh, whose `state` is the figure.

    Panel's HoloViews pane would put updates off to the next tick, and set a theme on the whole page.
    """
    import holoviews as hv

    pipe = hv.streams.Pipe(subplot)
    changing = hv.DynamicMap(lambda data: data, streams=[pipe])
    return pipe, hv.Store.renderers["bokeh"].instance(mode="default", theme=None).get_plot(changing)
