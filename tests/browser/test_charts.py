"""Maps and charts on the page, and the files that they download."""

from base64 import b64decode

import numpy as np
import pytest
from playwright.sync_api import expect

from explorer.plots.picture import WHOLE
from tests.browser.driver import MAPS, SPOT
from tests.plots.examples import points_in, texts_of


def test_a_downloaded_map_is_what_the_page_showed(tab, tmp_path):
    tab.lasso(0, [(0.02, 0.02), (0.5, 0.02), (0.5, 0.98), (0.02, 0.98)])
    maps = tab.maps()
    svg = tab.download("Download both maps as SVG", tmp_path).read_text()
    on_page = [
        (colour, f"{alpha:.2g}")
        for one in maps
        for colour, alpha in zip(one["colour"], one["alpha"], strict=True)
    ]
    assert {alpha for _, alpha in on_page} == {"0.15", "0.9"}
    assert points_in(svg) == on_page
    for name in {*maps[0]["names"], *maps[1]["names"]}:
        assert texts_of(svg).count(name) == 1 + sum(name in one["names"] for one in maps)  # and in the legend


@pytest.mark.slow
def test_a_zoom_reaches_the_file_outlasts_a_reload_and_resets(tab, tmp_path):
    whole = tab.maps()[1]
    for _ in range(3):
        tab.page.locator(".map").nth(1).get_by_title("Zoom In").click()
        tab.settle()  # Bokeh's buttons ignore the second click of a double click
    zoomed = tab.maps()[1]
    left, right, bottom, top = zoomed["box"]
    assert min(right - left, top - bottom) == pytest.approx(2.16 * 0.7**3, rel=0.01)
    assert set(zoomed["names"]) < set(whole["names"])
    texts = texts_of(tab.download("Download both maps as SVG", tmp_path).read_text())
    for name in set(whole["names"]) - set(zoomed["names"]):
        assert texts.count(name) == 1 + (name in tab.maps()[0]["names"])
    tab.page.wait_for_timeout(2500)  # for the work to be saved
    tab.page.reload()
    assert tab.settle().maps()[1]["box"] == pytest.approx(zoomed["box"])
    tab.page.locator(".map").nth(1).get_by_title("Reset").click()
    assert tab.settle().maps()[1]["names"] == whole["names"]


@pytest.mark.slow
def test_a_map_keeps_its_proportions_when_the_window_changes(tab):
    for width, height in ((1280, 720), (1920, 1080)):
        tab.page.set_viewport_size({"width": width, "height": height})
        spots = tab.settle().page.evaluate(
            f"""() => {{
                const plot = {MAPS}[0]
                const corners = {{data_source: {{data: {{x: [-1, 1], y: [1, -1]}}}}}}
                return [0, 1].map(at => ({SPOT})(plot, corners, at))
            }}"""
        )
        across, down = np.diff(spots, axis=0)[0]
        box = tab.page.locator(".map").first.bounding_box()
        assert across == pytest.approx(down, rel=0.01)
        assert 0.8 < across / min(box["width"], box["height"]) < 1


def test_hover_names_a_cell_and_its_type(tab):
    cell = tab.maps()[1]["cell"][-1]  # the rarest type is on top
    tab.hover(1, cell)
    expect(tab.page.locator(".bk-Tooltip:visible")).to_contain_text("Platelet")


@pytest.mark.slow
def test_a_missed_type_is_marked_on_the_shared_map_and_a_zoom_ends_with_its_map(tab, pbmc):
    tab.type("Cells or %", 100).pick("composition", "Platelet")
    expect(tab.text("This sketch has no Platelet. Tick")).to_have_count(1)
    for change in (lambda: tab.field("One map, over all cells").click(), lambda: tab.press("Redraw")):
        tab.page.locator(".map").first.get_by_title("Zoom In").click()
        assert tab.settle().maps()[0]["box"] != pytest.approx(WHOLE)
        change()
        assert [one["box"] for one in tab.settle().maps()] == [pytest.approx(WHOLE)] * 2
    tab.type("Seed", 0)
    crosses = tab.page.evaluate(f"{MAPS}[0].renderers[3].data_source.data.cell")
    assert crosses == list(pbmc.obs_names[pbmc.obs["cell_type"] == "Platelet"])
    tab.page.mouse.move(*tab.page.evaluate(f"({SPOT})({MAPS}[0], {MAPS}[0].renderers[3], 0)"), steps=3)
    expect(tab.page.locator(".bk-Tooltip:visible").last).to_contain_text("Platelet, not in the sketch")


@pytest.mark.slow
def test_curves_can_be_hovered_clicked_and_downloaded(tab, tmp_path):
    tab.go("Benchmark").type("Sizes", "100, 200").type("Trials", 2).press("Run")
    tab.tick("Samplers", "Uniform").press("Run")  # fewer bands than are drawn
    tab.tick("Samplers", "Uniform").press("Run")
    texts = texts_of(tab.download("Download the curves as SVG", tmp_path).read_text())
    assert {"Uniform", "Geometric", "Robust Hausdorff distance"} <= set(texts)
    tab.hover_curve("geometric", 200)
    expect(tab.page.locator(".bk-Tooltip:visible")).to_contain_text("Geometric")
    assert len(tab.click_curve("geometric", 200).maps()[1]["cell"]) == 200


@pytest.mark.slow
def test_the_figure_dialog_downloads_its_preview(tab, tmp_path):
    tab.press("Customise both maps").type("Width (mm)", 100).tick("Panels", "Uniform")
    tab.choose("Title of", "Geometric").type("Title", "<i>Ours</i>")
    shown = tab.page.get_by_role("img", name="The figure").get_attribute("src")
    assert tab.download("PNG", tmp_path).read_bytes() == b64decode(shown.partition(",")[2])
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    texts = texts_of(tab.download("Download both maps as SVG", tmp_path).read_text())
    assert "<i>Ours</i>" in texts and "Uniform" not in texts
