"""An interactive map: WebGL points for a sketch, over a datashaded image of all cells."""

from collections.abc import Callable
from itertools import count
from typing import Any, Literal

import numpy as np
import panel as pn
from bokeh import events, models
from bokeh.models.annotations.geometry import Span

from explorer.arrays import Array, Rows
from explorer.data.labels import Labels
from explorer.plots.chart import load_libraries
from explorer.plots.maps import CROSS_SIZE, SCREEN_SIDE, missed_columns, point_columns, point_size, points
from explorer.plots.marks import Marks
from explorer.plots.picture import MOST_POINTS, WHOLE, Box, Picture, Shading
from explorer.plots.screen import TEXT_PIXELS, apply_theme, show_scale
from explorer.ui.parts.chart import live_plot
from explorer.ui.parts.component import static

State = Literal["empty", "stale", "settling", "stopped", "settled"]

_MARKS = Marks("bokeh", TEXT_PIXELS)
_NO_SHADING = Shading(np.zeros((2, 2, 4), dtype=np.uint8), WHOLE)
_numbers = count()

# A map shows the box in its `tags`, which the browser and the server both set.
_MOVED = "plot.tags = [cb_obj.x0, cb_obj.x1, cb_obj.y0, cb_obj.y1]"
_RESET = "plot.tags = [...whole]"
_CROSS: dict[str, Any] = {"line_color": "color", "line_alpha": "alpha", "line_width": 1.5, "fill_color": None}
_LACKING = "@cell<br><b>@type</b>, not in the sketch"
_WORDING = "return names.length ? names[value] : String(+value.toPrecision(3))"


def webgl_starter() -> pn.pane.Bokeh:
    """A hidden plot for the top of the page, which sets WebGL up before any map does.

    BokehJS shares one WebGL canvas. If two maps both start it at once, one of them stays without points.
    """
    line = Span()  # Bokeh logs a warning about a plot with nothing in it
    plot = models.Plot(output_backend="webgl", width=1, height=1, center=[line], styles={"opacity": "0"})
    return pn.pane.Bokeh(plot, visible=False)


class MapPane:
    """`tapped` gets the position of a clicked point, `circled` a lasso's corners, `moved` the new box."""

    def __init__(
        self,
        height: str,
        tapped: Callable[[int], None],
        circled: Callable[[Array], None],
        moved: Callable[[Box], None],
    ) -> None:
        self.picture: Picture | None = None
        self._tapped, self._circled, self._moved = tapped, circled, moved
        self._state: State = "empty"
        self._dark: bool | None = None
        self._shading: Shading | None = None
        self._order: Rows = np.empty(0, dtype=np.int64)
        self._image: Any = None
        self._box = WHOLE
        self._reported: list[Box] = []  #: moves that no picture has come back with yet
        self._linked: MapPane | None = None
        self._pipe: Any = None
        self._figure: Any = None
        self._look: dict[str, Any] = {
            "name": f"map {next(_numbers)}",
            "sizing_mode": "stretch_both",
            "stylesheets": [static("map.css")],
        }
        self._frame = pn.pane.Bokeh(
            models.Spacer(css_classes=["map", "stale", "empty"], **self._look), margin=0
        )
        self.layout = pn.Column(
            self._frame,
            sizing_mode="stretch_width",
            height=400,  # keeps Panel from stretching the page; the style sheet has the last word
            stylesheets=[f":host {{ height: {height} !important; flex: none !important; }}"],
            margin=(2, 8),
        )

    def link(self, other: MapPane, on: bool) -> None:
        """Pan and zoom together with `other`, or stop."""
        self._linked, other._linked = (other, self) if on else (None, None)

    def display(self, picture: Picture | None, shading: Shading | None, state: State, dark: bool) -> None:
        """None keeps the picture that is drawn, or removes it if the state is "empty"."""
        self._state = state
        if picture is not None and (picture is not self.picture or shading is not self._shading):
            self._draw(picture, shading)
        elif picture is None and state == "empty" and self.picture is not None:
            for renderer in self._figure.renderers:
                renderer.data_source.data = {name: [] for name in renderer.data_source.data}
            show_scale(self._figure, None)
            self.picture = None
        if self._figure is not None and dark != self._dark:
            apply_theme(self._figure, dark)
            self._dark = dark
        classes = ["stale", "empty"] if self.picture is None or state == "empty" else [state]
        shown = self._figure or self._frame.object
        shown.css_classes = ["map", *classes]
        if shown is not self._frame.object:  # last, so that the first picture is sent once
            self._frame.object.css_classes = []
            self._frame.object = shown

    def _draw(self, new: Picture, shading: Shading | None) -> None:
        """A new colour key or image goes through HoloViews. All else only changes columns of data."""
        if self._figure is None:
            load_libraries()
        old, colouring = self.picture, new.colouring
        fresh = old is None or colouring is not old.colouring or not np.array_equal(new.rows, old.rows)
        if fresh:
            self._order = new.order if len(new.rows) <= MOST_POINTS else new.order[:0]
        order, captions = self._order, new.captions(SCREEN_SIDE)
        if old is None or shading is not self._shading:
            self._image = _MARKS.image(shading or _NO_SHADING)
        if old is None or shading is not self._shading or _key(new) != _key(old):
            layers = [self._image, points(_MARKS, new, order, SCREEN_SIDE), _MARKS.names(captions)]
            self._send(_MARKS.subplot(layers, box=WHOLE, xaxis=None, yaxis=None))
            self._wording.args = {"names": list(colouring.names) if isinstance(colouring, Labels) else []}
            self._dark = None  # HoloViews has restyled the names
        _, dots, names, missed = self._figure.renderers
        if new.missed or len(missed.data_source.data["x"]):
            missed.data_source.data = missed_columns(new.missed, new.ids)
        columns = point_columns(new, order)
        if old is None or fresh:
            cells = new.rows[order] if new.ids is None else new.ids[new.rows[order]]
            dots.data_source.data = {**columns, "cell": np.asarray(cells)}  # Bokeh searches a list for models
        else:
            if new.xy is not old.xy:
                dots.data_source.data.update(x=columns["x"], y=columns["y"])
            if not np.array_equal(new.faded, old.faded):
                dots.data_source.data.update(alpha=columns["alpha"])
        dots.glyph.update(fill_alpha="alpha", size=point_size(new, SCREEN_SIDE) * TEXT_PIXELS)
        names.data_source.data = captions.to_dict("list")
        show_scale(self._figure, new.scale)
        if new.box in self._reported:
            del self._reported[: self._reported.index(new.box) + 1]
        elif old is None or new.box != old.box:
            self._show(new.box)
        self.picture, self._shading = new, shading

    def _send(self, subplot: Any) -> None:
        if self._figure is not None:
            self._pipe.send(subplot)
            return
        self._pipe, plot = live_plot(subplot)
        self._figure = figure = plot.state
        self._wording = models.CustomJSHover(code=_WORDING)
        hover = models.HoverTool(
            renderers=[figure.renderers[1]],
            tooltips="@cell<br><b>@color{custom}</b>",
            formatters={"@color": self._wording},
            visible=False,
            limit=1,
        )
        crosses = figure.add_glyph(
            models.ColumnDataSource(missed_columns(None, None)),
            models.Scatter(x="x", y="y", marker="x", size=CROSS_SIZE * TEXT_PIXELS, **_CROSS),
        )
        lacking = models.HoverTool(renderers=[crosses], tooltips=_LACKING, visible=False, limit=1)
        for renderer in figure.renderers:
            renderer.update(selection_glyph=None, nonselection_glyph=None, hover_glyph=None, muted_glyph=None)
        # Only the lasso's corners matter, so it selects among the names, which are few.
        lasso = models.LassoSelectTool(renderers=[figure.renderers[2]], description="Draw around cells")
        wheel = models.WheelZoomTool(modifiers="ctrl", visible=False)
        zooms = models.ZoomInTool(factor=0.3), models.ZoomOutTool(factor=0.3)
        figure.add_tools(models.PanTool(), lasso, *zooms, models.ResetTool(), wheel, hover, lacking)
        figure.toolbar.update(logo=None, active_scroll=wheel, active_drag="auto", autohide=False)
        figure.update(toolbar_location="right", min_border=0, reset_policy="event_only", **self._look)
        figure.js_on_event(events.RangesUpdate, models.CustomJS(args={"plot": figure}, code=_MOVED))
        figure.js_on_event(events.Reset, models.CustomJS(args={"plot": figure, "whole": WHOLE}, code=_RESET))
        figure.on_change("tags", self._report)
        figure.on_event(events.Tap, self._tap)
        figure.on_event(events.SelectionGeometry, self._lasso)

    def _show(self, box: Box) -> None:
        self._box = box
        if self._figure is not None:
            self._figure.tags = list(box)

    def _report(self, attr: str, old: list[float], new: list[float]) -> None:
        left, right, bottom, top = new
        if (box := (left, right, bottom, top)) != self._box and left < right and bottom < top:
            self._box = box
            for pane in (self, self._linked) if self._linked else (self,):
                pane._reported = [*pane._reported[-20:], box]
                pane._show(box)
            self._moved(box)

    def _tap(self, event: Any) -> None:
        if self.picture is not None and self._state != "stale":
            distances = np.nan_to_num(np.hypot(*(self.picture.xy - (event.x, event.y)).T), nan=np.inf)
            if distances.min() < 0.03 * (self._box[3] - self._box[2]):
                self._tapped(int(distances.argmin()))

    def _lasso(self, event: Any) -> None:
        if event.final and event.geometry["type"] == "poly" and self.picture and self._state != "stale":
            self._circled(np.column_stack([event.geometry["x"], event.geometry["y"]]))


def _key(picture: Picture) -> object:
    """What turns the numbers of a picture's points into colours and words."""
    colouring = picture.colouring
    if isinstance(colouring, Labels):
        return colouring.names, colouring.colors
    return colouring.low, colouring.high
