"""Names in a real browser: editing them, and finding them again."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server, Tab
from tests.browser.tutorial import follow


def promised(tab):
    """How many cells the screen says that a name goes to."""
    return int(re.search(r"\d+", tab.text("cells of the whole data set").inner_text())[0])


@pytest.mark.slow
def test_the_list_of_names_is_edited_and_the_download_matches_it(tab, tmp_path):
    cells = promised(tab.go("Discover").go("Clusters").pick("clusters", "5"))
    tab.type("Name the group", "<b>DC").pick("clusters", "6", add=True)
    expect(tab.text(f"{cells} are now called <b>DC")).to_be_visible()
    tab.pick("clusters", "6").type("Name the group", "Platelets").go("Names")
    counts = {name: int(cells) for name, cells in tab.rows("names")}
    assert list(counts) == ["<b>DC", "Platelets"] and set(counts) <= set(tab.maps()[-1]["names"])

    tab.pick("names", "Platelets").page.get_by_label("Colour", exact=True).fill("#123456")
    assert "#123456" in tab.settle().maps()[-1]["colour"]
    tab.pick("names", "<b>DC", add=True).field("New name").fill("Rare")
    assert tab.press("Merge").rows("names") == [["Rare", str(sum(counts.values()))]]
    assert tab.press("Remove").table("names").count() == 0
    tab.press("Undo").press("Undo")
    for button in ("Download names (CSV)", "All cells' table"):
        table = pd.read_csv(tab.download(button, tmp_path))
        assert table["name"].value_counts().to_dict() == counts
        tab.go("Export")

    tab.go("Data").pick("saved work", "pbmc3k.h5ad").press("Delete…").press("Keep it")
    assert tab.rows("saved work")[0][2] == "2"
    tab.press("Delete…").press("Delete it and its 2 names for good").go("Discover")
    expect(tab.text("No cell has a name yet")).to_be_visible()


@pytest.mark.slow
def test_reloading_and_going_back_lose_nothing(tab):
    tab.page.reload()
    steps = tab.settle().page.evaluate("history.length")
    cells = promised(tab.go("Discover").go("Clusters").pick("clusters", "2"))
    tab.type("Name the group", "Mine").type("Cells or %", 400)
    assert tab.page.evaluate("history.length") == steps
    tab.page.go_back()
    tab.page.go_forward()
    tab.page.reload()
    assert tab.settle().field("Cells or %").input_value() == "400"
    assert tab.go("Names").rows("names") == [["Mine", str(cells)]]


@pytest.mark.slow
def test_the_tutorials_name_outlasts_a_killed_server(context, tmp_path):
    class Named(Exception):
        pass

    named = []

    def kill_once_named(step):
        if step == "name":
            named.extend(tab.rows("names"))
            server.process.kill()
            raise Named

    with Server(SKETCH_EXPLORER_HOME=str(tmp_path)) as server, pytest.raises(Named):
        follow(tab := Tab(context, server.link), kill_once_named)
    with Server(SKETCH_EXPLORER_HOME=str(tmp_path)) as server:
        for link in (server.link, f"{server.link}&work=new"):
            assert Tab(context, link).go("Discover").go("Clusters").go("Names").rows("names") == named
    assert [name for name, _ in named] == ["Dendritic cells"]


@pytest.mark.slow
def test_names_that_cannot_be_saved_say_so_and_can_be_downloaded(context, tmp_path):
    (blocked := tmp_path / "state" / "names").parent.mkdir()
    with Server(SKETCH_EXPLORER_HOME=str(tmp_path)) as server:
        tab = Tab(context, server.link).go("Discover").go("Clusters").pick("clusters", "6")
        cells = promised(tab)
        blocked.rmdir()
        blocked.write_text("in the folder's way")
        assert "Your names are not saved" in tab.type("Name the group", "Mine").alerts()
        assert pd.read_csv(tab.download("Download the names", tmp_path))["name"].count() == cells
        blocked.unlink()
        expect(tab.text("Your names are not saved")).to_have_count(0)
        assert list(blocked.glob("*.names"))
