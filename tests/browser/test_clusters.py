"""Each step of Discover's Clusters, on the dendritic cells of the sample."""

import pandas as pd
import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_clustering_a_sketch_finds_dendritic_cells(tab, pbmc, tmp_path):
    tab.choose("Space", "hvg (computed)")
    tab.go("Discover").go("Clusters").go("Genes").type("Genes of a family", "cd14, CD68")
    expect(tab.press("Use as the reference").text("Clusters that express them")).to_be_visible()
    assert tab.page.locator(".chart:visible").count() == 2

    tab.table("clusters").get_by_text("Dendritic").click()
    tab.settle().go("Markers").pick("markers", "CD74")
    strong = {row[0] for row in tab.rows("markers") if float(row[1].strip("● ")) > 0.9}
    assert {"CD74", "HLA-DRA", "HLA-DPA1"} <= strong

    tab.press("Colour by cluster again").go("Artefact?").press("Score doublets (Scrublet)")
    assert [row[0] for row in tab.rows("artefact check")][::3] == ["Genes per cell", "Doublet score"]

    tab.go("Other sketch").press("Repeat with ten seeds")
    found = {row[0]: int(row[1].split()[0]) for row in tab.rows("seeds summary")}
    assert found["Geometric"] >= 8 > found["Uniform"]

    sizes = [int(row[2].split("\n")[0].replace(",", "")) for row in tab.go("All cells").rows("cluster sizes")]
    assert sum(sizes) == 2700
    assert float({row[0]: row[2] for row in tab.rows("markers outside the sketch")}["CD74"]) > 0.85

    assert "Dendritic cells" in tab.type("Name the group", "Dendritic cells").maps()[-1]["names"]
    for name in [row[0] for row in tab.rows("clusters") if "monocyte" in row[-1]]:
        tab.table("clusters").locator("tbody tr").nth(int(name)).click(modifiers=["Control"])
        tab.settle()
    assert tab.go("Markers").press("Zoom in").alerts() == ""

    tab.go("Compare").choose("Labels", "(My names)")
    assert 25 < int(tab.rows("composition")[0][1].split("\n")[0]) < 45
    table = pd.read_csv(tab.download("Download the right sketch: Indices (CSV)", tmp_path))
    assert list(pbmc.obs_names[table["row_0based"]]) == list(table["cell_id"])
    assert pbmc.obs["cell_type"].iloc[table["row_0based"]].str.contains("monocyte|Dendritic").mean() > 0.95
    tab.press("Go back to All cells ›")
    assert len(tab.maps()[1]["cell"]) == 500
