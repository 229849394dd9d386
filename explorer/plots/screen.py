"""The finishing touches in Bokeh, for which HoloViews has no options."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from explorer.plots.picture import SMOOTH_RAMP, Box, Values
from explorer.plots.style import INK, MARKERS, Legend

TEXT_PIXELS = 11.5

#: A map's `tags` hold its box. This shows all of the box at one scale, whatever the shape of the frame.
_FIT = """
const [left, right, bottom, top] = plot.tags
const [width, height] = [plot.inner_width, plot.inner_height]
if (!(width > 0 && height > 0)) return
const half = Math.max((right - left) / width, (top - bottom) / height) / 2
const [x, y] = [(left + right) / 2, (bottom + top) / 2]
Object.assign(plot.x_range, {start: x - half * width, end: x + half * width})
Object.assign(plot.y_range, {start: y - half * height, end: y + half * height})
"""


def literal(option: Any) -> Any:
    """An option with its texts kept from MathJax, by an invisible character within each delimiter."""
    if isinstance(option, list | tuple):
        return type(option)(map(literal, option))
    return re.sub(r"\$(?=\$)|\\(?=[\[(])", "\\g<0>\u2060", option) if isinstance(option, str) else option


def finish(plot: Any, _element: Any, scale: Values | None, box: Box | None) -> None:
    """A hook for a subplot. HoloViews calls it again with each update, when there is nothing to do."""
    from bokeh import models

    figure = plot.state
    if figure.name:
        return
    figure.update(name="subplot", background_fill_alpha=0, border_fill_alpha=0)
    figure.title.update(text_color=INK, align="center")
    if "\n" in figure.title.text:
        figure.title.text_font_style = "normal"
    for grid in figure.grid if plot.show_grid else ():
        grid.update(grid_line_color="#808890", grid_line_alpha=0.2)
    for axis in figure.axis:
        axis.update(minor_tick_line_alpha=0, major_tick_in=0, major_tick_out=3, axis_label_standoff=3)
        axis.axis_label_text_font_style = "normal"
        axis.formatter = models.NumeralTickFormatter(format="0,0.[0000]")
        if box:
            axis.update(axis_line_alpha=0, major_tick_line_alpha=0, major_label_text_font_size="0px")
    if plot.xrotation:  # as only the names of genes are
        figure.xaxis.major_label_text_font_style = "italic"
    if scale or box:
        figure.add_layout(_colour_bar(), "below")
        show_scale(figure, scale)
    if box:
        figure.tags = list(box)
        for name in ("tags", "inner_width", "inner_height"):
            figure.js_on_change(name, models.CustomJS(args={"plot": figure}, code=_FIT))


def _colour_bar() -> Any:
    from bokeh import models
    from bokeh.models.annotations.legends import ColorBar

    return ColorBar(
        color_mapper=models.LinearColorMapper(palette=SMOOTH_RAMP, low=0, high=1),
        ticker=models.BasicTicker(desired_num_ticks=3),
        orientation="horizontal",
        location="center",
        width=110,
        height=7,
        padding=2,
        margin=4,
        title_standoff=2,
        title_text_font_style="normal",
        title_text_font_size="11px",
        background_fill_alpha=0,
    )


def show_scale(figure: Any, scale: Values | None) -> None:
    """Set the colour bar of a subplot that has one. A map always has, since its colouring can change."""
    bar = figure.below[-1]
    bar.visible = scale is not None
    if scale is not None:
        bar.title = literal(scale.name)
        bar.color_mapper.update(low=scale.low, high=scale.high)


def plates(plot: Any, _element: Any) -> None:
    """A hook for names on a map."""
    plate = {"background_fill_color": "white", "background_fill_alpha": 0.7, "border_radius": 3}
    plot.handles["glyph"].update(**plate, padding=(3, 1))


def apply_theme(figure: Any, dark: bool) -> None:
    """Give text, axes and whatever is drawn in `INK` the page's colours, and text its font."""
    from bokeh import models
    from bokeh.core.properties import value
    from bokeh.models.annotations.legends import ColorBar

    ink, paper = ("#e4e8ec", "#15191e") if dark else (INK, "white")
    font = "Helvetica, Arial, sans-serif"  # for Bokeh's bare "helvetica", Firefox may take one with serifs
    figure.title.update(text_color=ink, text_font=font)
    for axis in figure.axis:
        axis.update(axis_line_color=ink, major_tick_line_color=ink)
        axis.update(axis_label_text_color=ink, major_label_text_color=ink)
        axis.update(axis_label_text_font=font, major_label_text_font=font)
    if isinstance(bar := figure.below[-1], ColorBar):
        bar.update(title_text_color=ink, major_label_text_color=ink)
        bar.update(title_text_font=font, major_label_text_font=font)
    for glyph in (renderer.glyph for renderer in figure.renderers):
        if isinstance(glyph, models.Text):
            glyph.update(text_color=ink, text_font=value(font), background_fill_color=paper)
        elif isinstance(glyph, models.Segment) and glyph.line_color in (INK, "#e4e8ec"):
            glyph.line_color = ink


def legends_html(legends: Iterable[Legend]) -> str:
    """Legends as text that wraps. Bokeh's own have a fixed number of columns and belong to one subplot."""
    lines = []
    for legend in legends:
        entries = [
            f'<span style="display: inline-block; margin-right: 1em"><span style="line-height: 1;'
            f' color: {escape(entry.color)}; font-size: {entry.size * 1.8:.2f}em">'
            f"{MARKERS[entry.marker][1]}</span> {escape(literal(entry.name))}</span>"
            for entry in legend.shown
        ]
        lines.append(f"<div><b>{escape(literal(legend.title))}</b> {' '.join(entries)}</div>")
    return "".join(lines)


def wrap(plot: Any, _element: Any) -> None:
    """A hook for legends in a notebook, which would otherwise widen their column of the layout."""
    plot.state.update(width=None, height=None, styles={"contain": "inline-size"})
