"""The Data and Benchmark tabs, and the keyboard."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from explorer.samplers.registry import SAMPLERS
from tests.made import blobs
from tests.plots.examples import texts_of


@pytest.mark.slow
def test_data_tab(tab, tmp_path):
    data = blobs(tmp_path / "mine.h5ad")
    (tmp_path / "cut.h5ad").write_bytes((tmp_path / "mine.h5ad").read_bytes()[:3000])
    tab.go("Data").type("Path of a file or folder", tmp_path / "cut.h5ad")
    assert "cut.h5ad" in tab.alerts()
    expect(tab.text("2,700 cells, 32,738 genes").first).to_be_visible()

    square = pd.DataFrame(
        data.X[:60, :40].toarray(), [f"a{n}" for n in range(60)], [f"b{n}" for n in range(40)]
    )
    square.to_csv(tmp_path / "unclear.csv")
    tab.type("Path of a file or folder", tmp_path / "unclear.csv").press("Cells are columns")
    expect(tab.text("40 cells, 60 genes").first).to_be_visible()

    tab.pick("files", "sample_data/").pick("files", "pbmc3k.h5ad").press("Hie et al. (500 genes)")
    platelets = next(row for row in tab.rows("cells removed") if row[0] == "Platelet")
    assert int(platelets[2].split("\n")[0]) >= 10
    tab.press("Apply the cut-offs")
    expect(tab.text("fewer than 500 genes")).to_be_visible()
    tab.field("Fewest genes").fill("400")
    tab.button("Apply the cut-offs").click(force=True)  # at once, as a user does
    expect(tab.settle().text("fewer than 400 genes")).to_be_visible()

    pd.DataFrame({"cell_type_by_hand": ["x", "y"] * 250}, data.obs_names[:500][::-1]).to_csv(
        tmp_path / "meta.csv"
    )
    tab.type("Path of a file or folder", tmp_path / "mine.h5ad").upload(
        "Upload a label table…", tmp_path / "meta.csv"
    )
    assert sorted(row[1] for row in tab.rows("cells removed")) == ["100", "250", "250"]

    tab.press("Integrate")
    expect(tab.text("Mixing went from")).to_be_visible()
    expect(tab.menu("Space")).to_have_value("even, integrated")
    tab.choose("Space", "log (computed)").go("Compare")
    assert sorted(tab.maps()[1]["cell"]) == sorted(
        data.obs_names[explorer.sketch(data, 300, recipe="log").indices]
    )


@pytest.mark.slow
def test_benchmark_opens_on_advice_that_a_button_applies(tab, pbmc, tmp_path):
    headline = tab.go("Benchmark").page.get_by_role("heading", name="Use ").inner_text()
    title, space, size = re.fullmatch(r"Use (.+) in the (.+) space, (\d+) cells", headline).groups()
    method = next(name for name, sampler in SAMPLERS.items() if sampler.title.lower() == title)
    assert "l2 space" in texts_of(tab.download("Download the evidence as SVG", tmp_path).read_text())
    tab.click_curve("balanced", 2 * int(size), "l2 space")
    expect(tab.menu("Space")).to_have_value("l2 (computed)")
    assert len(tab.maps()[1]["cell"]) == 2 * int(size)

    cells = tab.go("Benchmark").press("Use this sketch").maps()[1]["cell"]
    assert sorted(cells) == sorted(pbmc.obs_names[explorer.sketch(pbmc, size, method, recipe=space).indices])
    assert pbmc.obs["cell_type"][cells].value_counts().min() >= 10


@pytest.mark.slow
def test_benchmark_point_opens_in_compare(tab, pbmc, pbmc_points):
    tab.go("Benchmark").type("Sizes", "2%, 200").type("Trials", 2).press("Run")
    assert len(tab.rows("trials")) == 8
    tab.click_curve("geometric", 200)
    expect(tab.table("composition")).to_be_visible()
    rows = explorer.sketch(pbmc_points, 200).indices
    assert sorted(tab.settle().maps()[1]["cell"]) == sorted(pbmc.obs_names[rows])


@pytest.mark.slow
def test_controls_have_names_and_work_by_keyboard(tab):
    tab.page.get_by_role("slider", name="Sketch size").press("ArrowLeft")
    assert len(tab.settle().maps()[0]["cell"]) == 405  # from the stop nearest 18.5% down to 15%
    tab.table("composition").locator("tbody tr").first.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    assert np.unique(tab.settle().maps()[1]["names"]).tolist() == ["Dendritic"]

    tab.press("Advanced ▸")
    roles = ("button", "combobox", "textbox", "spinbutton", "slider", "switch", "checkbox", "tab")
    for name in ("Compare", "Discover", "Benchmark", "Data", "Export"):
        tab.page.get_by_role("tab", name=name).press("Enter")
        lines = [
            line.strip(" -':") for line in tab.settle().page.locator("body").aria_snapshot().splitlines()
        ]
        controls = [line for line in lines if line.split(" ")[0].rstrip(":") in roles]
        assert len(controls) > 20
        assert [line for line in controls if not line.partition(" ")[2].startswith('"')] == []


@pytest.mark.slow
def test_a_narrow_window_cuts_off_no_button_and_no_name(tab):
    cut = """nodes => nodes.filter(node => {
        const box = node.getBoundingClientRect()
        if (node.tagName === "TD") return box.width < 120
        return node.scrollWidth > node.clientWidth + 1 || box.right > innerWidth
    }).map(node => node.textContent)"""
    parts = tab.page.locator(
        "button.action:visible, [role=tab]:visible, [aria-label=composition] td.wide:visible"
    )
    assert (
        tab.button("Download both maps as PNG").bounding_box()["y"]
        < tab.table("composition").bounding_box()["y"]
    )
    for name in ("Compare", "Export"):
        tab.go(name)
        for width in (1024, 760):
            tab.page.set_viewport_size({"width": width, "height": 720})
            tab.settle()
            assert parts.evaluate_all(cut) == []
            assert tab.button("Dark").is_visible()  # beside Stop, in the status bar
