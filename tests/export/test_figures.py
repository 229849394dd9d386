import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import holoviews as hv
import matplotlib
import numpy as np
import param
import pytest
from bokeh.models import Scatter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from PIL import Image

import explorer
from explorer import InputError
from explorer.data.dataset import Cutoffs
from explorer.data.palette import palette
from explorer.export.figures import inline_svg, save_figure
from explorer.plots.maps import MapChart
from explorer.plots.picture import Backdrop, Values
from explorer.plots.quality import QualityChart
from explorer.plots.stack import Stack
from explorer.plots.style import INK
from tests.plots.examples import AWKWARD, KINDS, MANY, chart_of, curves_of, points_in, texts_of


@pytest.fixture(autouse=True)
def failed_hooks_raise(monkeypatch):
    """HoloViews only logs an error in a hook."""
    monkeypatch.setattr(param.parameterized, "warnings_as_exceptions", True)


def assert_tidy(chart, size, folder, monkeypatch):
    """No text leaves the page or touches another, and only a map's names lie on a plot."""
    problems = []

    def inspect(figure, *_, **__):
        canvas = FigureCanvasAgg(figure)
        figure.set_dpi(150)
        drawn, draw = [], Text.draw
        monkeypatch.setattr(Text, "draw", lambda text, renderer: drawn.append(text) or draw(text, renderer))
        canvas.draw()
        monkeypatch.setattr(Text, "draw", draw)
        boxes = {t: t.get_window_extent().padded(-1.5) for t in drawn if t.get_text() and t.get_visible()}
        assert len(boxes) > 3
        plots = [axes.bbox for axes in figure.axes]
        for text, box in boxes.items():
            inside = figure.bbox.contains(box.x0, box.y0) and figure.bbox.contains(box.x1, box.y1)
            if not inside or (text.get_bbox_patch() is None and box.count_overlaps(plots)):
                problems.append(text.get_text())
        problems.extend((a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b]))

    monkeypatch.setattr(Figure, "savefig", inspect)
    save_figure(chart, folder / "figure.png", size)
    assert problems == []


@pytest.mark.parametrize("width", [3.46, 7.09])
@pytest.mark.parametrize("names", [AWKWARD[:3], MANY], ids=["3", "55"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_text_stays_on_the_page_and_clear_of_the_data(kind, names, width, tmp_path, monkeypatch):
    assert_tidy(chart_of(kind, names), (width, None), tmp_path, monkeypatch)


@pytest.mark.parametrize("width", [3.46, 7.09])
@pytest.mark.parametrize("sizes", [[1371], [13_317, 66_585]])
def test_curves_and_histograms_are_tidy(source, sizes, width, tmp_path, monkeypatch):
    for chart in (curves_of(sizes), QualityChart(explorer.load(source), Cutoffs(50, 900, 1))):
        assert_tidy(chart, (width, None), tmp_path, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_hundreds_of_types_are_tidy(kind, tmp_path, monkeypatch):
    assert_tidy(chart_of(kind, [f"Type {number}" for number in range(150)]), None, tmp_path, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_lowest_figure_that_is_accepted_is_tidy(kind, tmp_path, monkeypatch):
    for height in np.arange(1, 6, 0.25):
        try:
            return assert_tidy(chart_of(kind, AWKWARD), (2.5, height), tmp_path, monkeypatch)
        except InputError:
            continue
    pytest.fail("no height was accepted")


def test_lettered_panels_are_tidy(tmp_path, monkeypatch):
    stack = Stack(tuple((f"The {kind}", chart_of(kind, AWKWARD[:3])) for kind in ("map", "violins")))
    assert {"A", "The map", "B", "The violins"} <= set(texts_of(inline_svg(stack, 800)))
    assert_tidy(stack, (None, 5), tmp_path, monkeypatch)


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_names_stay_text(kind):
    assert set(AWKWARD) <= set(texts_of(inline_svg(chart_of(kind, AWKWARD), 800)))


@pytest.mark.parametrize("kind", ["shares", "dots", "violins"])
def test_names_that_are_cut_short_stay_distinct(kind):
    assert len({text for text in texts_of(inline_svg(chart_of(kind, MANY), 400)) if "…" in text}) == 55


def colours_on_screen(chart):
    """The colour of each point in the order drawn, by the rule of Bokeh's linear colour mapper."""
    colours = []
    for subplot in list(chart.plot())[: len(chart.pictures)]:
        (dots,) = (each for each in hv.render(subplot, "bokeh").renderers if isinstance(each.glyph, Scatter))
        mapper, values = dots.glyph.fill_color.transform, dots.data_source.data[dots.glyph.fill_color.field]
        places = (values - mapper.low) / (mapper.high - mapper.low) * len(mapper.palette)
        colours += [
            mapper.palette[place] for place in np.clip(places.astype(int), 0, len(mapper.palette) - 1)
        ]
    return colours


def test_files_have_the_chosen_size_editable_text_and_the_screens_colours(tmp_path):
    types, gene = chart_of("map", AWKWARD, 200).pictures[0], chart_of("genes", ["CD14"], 200).pictures[0]
    chart = MapChart((types, gene))
    for suffix in ("png", "svg", "pdf"):
        save_figure(chart, tmp_path / f"figure.{suffix}", (6, 4))
    with Image.open(tmp_path / "figure.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == ((1800, 1200), 300)
    svg, pdf = (tmp_path / "figure.svg").read_text(), (tmp_path / "figure.pdf").read_bytes()
    assert {*AWKWARD, "Left", "CD14"} <= set(texts_of(svg))
    on_screen = colours_on_screen(chart)
    assert [colour for colour, _ in points_in(svg)] == on_screen
    assert on_screen[:200] == [palette(7)[code] for code in types.colouring.codes[types.order]]
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert b"/MediaBox [ 0 0 432 288 ]" in pdf


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_the_same_chart_gives_the_same_bytes(suffix, tmp_path):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        save_figure(chart_of("map", AWKWARD), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_the_default_is_180_mm_wide_with_7_point_text(tmp_path):
    save_figure(chart_of("shares", AWKWARD), tmp_path / "f.svg", (None, 3))
    svg = (tmp_path / "f.svg").read_text()
    width, height = (float(ElementTree.fromstring(svg).get(side)[:-2]) for side in ("width", "height"))
    assert (round(width / 72 * 25.4), height) == (180, 216)
    assert set(re.findall(r"([\d.]+)px", svg)) == {"7"}


def test_a_map_file_keeps_the_fading_and_the_zoom(tmp_path):
    whole = chart_of("map", ["West", "East"], 400).pictures[0]
    codes = (whole.xy[:, 0] > 0).astype(np.int32)
    whole = replace(whole, colouring=replace(whole.colouring, codes=codes))
    svg = inline_svg(MapChart((replace(whole, highlight=frozenset({1})),)), 600)
    assert set(points_in(svg)) == {(palette(2)[0], "0.15"), (palette(2)[1], "0.9")}
    assert (texts_of(svg).count("West"), texts_of(svg).count("East")) == (1, 2)  # the legend has both

    def pixels_of_each_type(picture):
        save_figure(MapChart((picture,)), tmp_path / "f.png")
        with Image.open(tmp_path / "f.png") as image:
            red, _, blue = np.asarray(image.convert("RGB"), dtype=int)[: image.height * 9 // 10].T
        return [(blue > red + 80).any(), (red > blue + 80).any()]

    assert pixels_of_each_type(whole) == [True, True]
    assert pixels_of_each_type(replace(whole, box=(0.1, 1, -0.5, 0.5))) == [False, True]


def test_only_large_point_layers_are_images():
    small, large = (inline_svg(chart_of("map", AWKWARD, cells), 800) for cells in (300, 2000))
    assert (small.count("<image"), large.count("<image")) == (0, 2)
    assert set(AWKWARD) <= set(texts_of(large))


def test_a_shared_map_shows_all_cells_behind_and_their_scale():
    plain = chart_of("map", AWKWARD).pictures[0]
    behind = Backdrop(plain.xy / 2, Values("Distance to the sketch", plain.xy[:, 0], 0.25, 0.75))
    svg = inline_svg(MapChart((replace(plain, backdrop=behind),)), 800)
    assert {"Distance to the sketch", "0.25", "0.75"} <= set(texts_of(svg))
    assert svg.count("<image") == 2  # the cells and the colour bar


def test_inline_svg_takes_the_pages_ink_and_readable_text():
    svg = inline_svg(chart_of("shares", AWKWARD), 700)
    assert "currentColor" in svg
    assert not any(part in svg for part in (INK, "<style", "<?xml"))
    width = float(ElementTree.fromstring(svg).get("viewBox").split()[2])
    assert all(11 <= float(size) * 700 / width <= 12 for size in re.findall(r"([\d.]+)px", svg))


@pytest.mark.slow
def test_threads_and_the_users_matplotlib_settings_change_nothing():
    charts = [chart_of(kind, AWKWARD) for kind in KINDS]
    alone = [inline_svg(chart, 600) for chart in charts]
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True}), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda chart: inline_svg(chart, 600), charts)) == alone
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("f.jpg", None, ".png"),
        ("f.png", (0, 3), "inches"),
        ("f.png", (900, 3), "inches"),
        ("f.png", (2, 1.5), "fit"),
    ],
)
def test_impossible_figures_are_refused(name, size, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        save_figure(chart_of("map", MANY), tmp_path / name, size)


def test_rounding_error_in_the_layout_does_not_change_a_file(tmp_path, monkeypatch):
    chart, solve = curves_of([100, 5000]), ConstrainedLayoutEngine.execute
    save_figure(chart, tmp_path / "exact.svg")

    def solve_inexactly(engine, figure):
        solve(engine, figure)
        for axes in figure.axes:
            axes.set_position(np.add(axes.get_position(original=True).bounds, 1e-13))

    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", solve_inexactly)
    save_figure(chart, tmp_path / "inexact.svg")
    assert (tmp_path / "inexact.svg").read_bytes() == (tmp_path / "exact.svg").read_bytes()
