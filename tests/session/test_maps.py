"""The maps of a tab: stored coordinates, colours and their keys, parts by a column, and downloads."""

import html
import re
import threading

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

import explorer
from explorer.plots.picture import WHOLE
from explorer.plots.populations import population_map
from explorer.plots.sketches import Colour, Focus
from explorer.runtime.progress import silent
from explorer.session.choices import SideChoice
from explorer.session.maps import _lay_out
from explorer.session.questions import Scores
from explorer.session.workspace import read_workspaces
from explorer.study.populations import Population
from explorer.study.settings import IMPORTED, RowSet
from explorer.ui.page import Page
from tests.made import blobs
from tests.plots.examples import points_in, texts_of
from tests.session.headless import CLUSTERS
from tests.session.test_views import content

BOX = (-0.5, 1.0, -1.0, 0.5)
LEFT_HALF = np.array([(-2, -2), (0, -2), (0, 2), (-2, 2)])
#: A left sketch of types A and B only, on the file's own map.
WITHOUT_C = {
    "left": SideChoice(IMPORTED, imported=RowSet.of([row for row in range(90) if row % 3 < 2])),
    "analysis.stored_map": "X_umap",
}


@pytest.fixture
def data():
    data, rng = blobs(), np.random.default_rng(0)
    data.obs["age"] = rng.random(600)
    data.obsm["X_umap"] = rng.normal(size=(600, 2)) + np.array([(0, 0), (9, 0), (0, 5)])[np.arange(600) % 3]
    data.obsm["spatial"] = rng.random((600, 3)) * 4000
    data.obsm["partial"] = np.where(np.arange(600)[:, None] % 2, np.nan, data.obsm["X_umap"])
    data.obsm["latent"] = rng.random((600, 5))
    return data


@pytest.fixture
def tab(new_tab, data, tmp_path):
    data.write_h5ad(tmp_path / "mapped.h5ad")
    return new_tab().visit(tmp_path / "mapped.h5ad").change({"size": "60"})


def screen(tab, page=None):
    page = page or Page(tab)
    page.update()
    return html.unescape(str(content(page.layout)))


def logged(data):
    counts = data.to_df()
    return np.log1p(1e4 * counts.div(counts.sum(axis=1), axis=0))


def squared(xy):
    low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    return (2 * xy - low - high) / max(high - low)


def assert_same(chart, pictures):
    for saved, shown in zip(chart.pictures, pictures, strict=True):
        assert saved.box == shown.box and saved.captions(30).equals(shown.captions(30))
        for name in ("rows", "xy", "alpha"):
            assert np.array_equal(getattr(saved, name), getattr(shown, name))
        np.testing.assert_equal(vars(saved.colouring), vars(shown.colouring))
        np.testing.assert_equal(saved.scale and vars(saved.scale), shown.scale and vars(shown.scale))
        np.testing.assert_equal(saved.missed and saved.missed.rows, shown.missed and shown.missed.rows)
        assert (saved.backdrop is None) == (shown.backdrop is None)


@pytest.mark.slow
def test_downloads_and_the_report_are_the_screen_under_every_colouring(tab, monkeypatch):
    charts = []
    monkeypatch.setattr("explorer.session.files.save_figure", lambda chart, path, *_, **__: keep(chart, path))
    monkeypatch.setattr("explorer.session.files.write_report", lambda *given: keep(given[4], given[1]))

    def keep(chart, path):
        charts.append(chart)
        path.touch()

    def check(download, *maps):
        download()
        tab.download()
        assert_same(charts.pop(), [each.picture for each in maps])

    genes = [Colour("gene", gene=3), Colour("score", genes=(3, 4))]
    for colour in [*tab.colours.offered.values(), *genes]:
        tab.colours.choose(colour)
        for mark in (lambda: tab.compare.highlight("B"), lambda: tab.compare.lasso(1, LEFT_HALF)):
            tab.settle().compare.move(1, BOX)
            mark()
            shown = tab.settle().compare.maps[1].picture
            assert 0 < shown.faded.sum() < 60 and shown.box == BOX
            check(lambda: tab.files.comparison("svg"), *tab.compare.maps)
            check(lambda: tab.files.report(1), *tab.compare.maps)
    tab.pick(0).compare.move(2, BOX)
    for colour in [*tab.colours.offered.values(), *genes]:
        tab.colours.choose(colour)
        check(lambda: tab.files.cluster_map("svg"), tab.settle().discover.map)


def test_a_highlighted_label_is_not_taken_for_the_cluster_of_that_name(new_tab, tmp_path):
    blobs(tmp_path / "numbered.h5ad", names=("2", "0", "1", "1", "2", "2"))
    tab = new_tab().visit(tmp_path / "numbered.h5ad")
    tab.change({"size": "60", "colour": Colour("clusters"), "highlight": ("0",)}).files.comparison("svg")
    expected = [
        (shown.colouring.colors[shown.colouring.codes[at]], "0.9" if shown.rows[at] % 6 == 1 else "0.15")
        for shown in (each.picture for each in tab.compare.maps)
        for at in shown.order
    ]
    assert points_in(tab.download().read_text()) == expected


@pytest.mark.parametrize("key", ["X_umap", "spatial", "partial"])
def test_a_stored_map_has_every_cell_where_the_file_has_it(tab, data, key):
    expected = squared(data.obsm[key][:, :2])
    tab.change({"analysis.stored_map": key})
    text = screen(tab)
    assert f"{key} (stored)" in text
    assert ("has no position for" in text) == (key == "partial")
    for state in (*tab.compare.maps, tab.change(CLUSTERS).discover.map):
        assert np.allclose(state.picture.xy, expected[state.picture.rows], atol=1e-5, equal_nan=True)
        assert np.allclose(state.picture.backdrop.xy, expected, atol=1e-5, equal_nan=True)
        assert state.shading.image[..., 3].any()
    tab.files.cluster_map("svg")
    assert f"{key} 1" in texts_of(tab.download().read_text())


def test_a_stored_map_links_both_sides_and_is_kept_with_the_work(tab, data, path):
    tab.change({"analysis.stored_map": "X_umap", "split": "batch"}).compare.move(0, BOX)
    tab.change({"seed": 1}).compare.lasso(0, LEFT_HALF)
    for shown in (each.picture for each in tab.settle().compare.maps):
        assert shown.box == BOX and np.array_equal(
            shown.faded, squared(data.obsm["X_umap"])[shown.rows, 0] > 0
        )
    tab.files.workspace()
    saved = read_workspaces(tab.download())[0].choices
    assert (saved.analysis.stored_map, saved.split) == ("X_umap", "batch")
    assert tab.visit(path).choices.analysis.stored_map is None and not tab.errors
    assert [each.picture.box for each in tab.compare.maps] == [WHOLE, WHOLE]


def test_python_takes_a_stored_map_and_refuses_other_coordinates(data):
    drawn = explorer.sketch(data, 50).using(stored_map="X_umap")
    assert np.allclose(drawn.map(), squared(data.obsm["X_umap"])[drawn.indices], atol=1e-5)
    with pytest.raises(
        explorer.InputError, match=r"no map 'latent'. Choose one of: X_umap, spatial, partial"
    ):
        drawn.using(stored_map="latent").map()


def test_a_population_lies_where_the_stored_map_has_it(tab, data):
    tab.change({"analysis.stored_map": "X_umap"})
    candidate = type("Candidate", (), {"rows": np.arange(7), "relatives": np.arange(7, 20)})()
    population = Population(tab.study, 1, candidate)
    for colour, expected in (
        (Colour("numbers", "age"), data.obs["age"]),
        (Colour("score", genes=(2, 3)), logged(data)[["G2", "G3"]].mean(axis=1)),
    ):
        (shown,) = population_map(tab.sketches[1], population, colour, Focus(), silent).pictures
        assert set(range(7)) < set(shown.rows)
        assert np.allclose(shown.xy, squared(data.obsm["X_umap"])[shown.rows], atol=1e-5)
        assert np.allclose(shown.colouring.values, expected.iloc[shown.rows], atol=1e-4)


def test_a_list_of_genes_is_scored_by_its_mean_and_none_is_dropped_in_silence(tab, data):
    tab.colours.choose_genes("G2, g3\nNOPE G7")
    expected = logged(data)[["G2", "G3", "G7"]].mean(axis=1).to_numpy()
    for shown in (each.picture for each in tab.settle().compare.maps):
        assert np.allclose(shown.colouring.values, expected[shown.rows], atol=1e-4)
    assert shown.scale.name == "Mean of G2, G3, G7" and tab.colours.genes == "G2, G3, G7"
    assert tab.said == "Left out 1 of the 4 genes, which this data lacks: NOPE."
    tab.colours.choose_genes("NOPE")
    assert "There is no gene NOPE" in tab.settle().said and tab.colours.genes == "G2, G3, G7"


def test_colour_by_acts_on_the_map_that_shows(tab, data):
    colours, state = tab.change(CLUSTERS).colours, tab.discover.map
    assert colours.chosen == colours.offered["Clusters"]
    colours.choose(colours.offered["Column: donor"])
    labels = tab.settle() and state.picture.colouring
    assert list(np.array(labels.names)[labels.codes]) == list(data.obs["donor"].iloc[state.picture.rows])
    colours.choose_genes("G3")
    assert tab.settle().discover.map.picture.scale.name == "G3"
    colours.choose(colours.offered["Clusters"])
    assert np.array_equal(tab.settle().discover.map.picture.colouring.codes, tab.sketches[1].clusters())
    assert colours.genes == "" and tab.choices.colour == Colour()


@pytest.mark.parametrize("place", [{}, CLUSTERS])
def test_the_colours_of_a_column_have_a_key_and_no_table_claims_them(tab, place):
    page = Page(tab.change(place))
    assert re.search(r'"swatch": ?"#', screen(tab, page))
    tab.colours.choose(Colour("labels", "condition"))
    text = screen(tab.settle(), page)
    assert "</span> treated</span>" in text and "</span> control</span>" in text
    assert not re.search(r'"swatch": ?"#', text)


def test_a_missed_type_is_marked_and_the_farthest_cells_can_be_pointed_at(tab, data, monkeypatch):
    shown = tab.change(WITHOUT_C | {"highlight": ("C",)}).compare.maps[0].picture
    assert shown.missed.marked and shown.missed.rows.tolist() == list(range(2, 600, 3))
    assert np.allclose(shown.missed.xy, squared(data.obsm["X_umap"])[2::3], atol=1e-5)
    right = tab.compare.maps[1].picture
    assert set(right.missed.rows) == set(range(2, 600, 3)) - set(right.rows)
    tab.files.comparison("svg")
    assert "Not in the sketch" in tab.download().read_text()
    assert "This sketch has no C." in screen(tab.change({"analysis.stored_map": None}))

    monkeypatch.setattr("explorer.plots.sketches.MOST_MISSED", 20)
    shown = tab.change(WITHOUT_C | {"highlight": (), "colour": Colour("distance")}).compare.maps[0].picture
    far = cdist(tab.study.points, tab.study.points[shown.rows]).min(axis=1)
    assert not shown.missed.marked and set(shown.missed.rows) == set(np.argsort(far)[-20:])


@pytest.mark.parametrize("stored", ["X_umap", None])
def test_on_screen_each_level_is_a_tile_under_its_title_with_the_cells_in_view(tab, data, stored):
    tab.change({"split": "donor", "analysis.stored_map": stored}).compare.move(0, BOX)
    whole, (subplot, _) = tab.settle().compare.maps[0].picture, tab.compare.maps[0].split.latest.plot
    _, dots, titles = (layer.data for layer in subplot)
    cells = pd.DataFrame(whole.xy, data.obs_names[whole.rows], ["x", "y"])
    cells = cells[cells["x"].between(*BOX[:2]) & cells["y"].between(*BOX[2:])]
    dots = dots.dropna().set_index("Cell")
    assert 10 < len(cells) < len(whole.rows) and sorted(dots.index) == sorted(cells.index)
    for cell, dot in dots.iterrows():
        above = titles[titles["y"] > dot["y"]].sort_values("y", kind="stable")
        assert above["text"][(above["x"] - dot["x"]).abs().idxmin()][0] == data.obs["donor"][cell]
    for _, own in cells.groupby(data.obs["donor"], observed=True):
        ratios = pdist(dots.loc[own.index, ["x", "y"]]) / pdist(own)
        assert np.allclose(ratios, ratios[0], rtol=1e-2)


def test_a_split_map_has_each_level_with_the_colours_and_zoom_of_the_whole(tab, data):
    tab.change(WITHOUT_C | {"split": "cell_type", "colour": Colour("gene", gene=3)}).compare.move(0, BOX)
    whole, chart = tab.settle().compare.maps[0].picture, tab.compare.maps[0].split.latest.chart
    assert chart.subtitles == ("30 of 200 cells", "30 of 200 cells", "0 of 200 cells")
    for code, part in enumerate(chart.pictures):
        assert part.title == "ABC"[code] and part.box == BOX and part.scale.high == whole.scale.high
        assert np.allclose(
            part.colouring.values, logged(data)["G3"].iloc[code:90:3][: len(part.rows)], atol=1e-4
        )
        assert np.allclose(part.backdrop.xy, squared(data.obsm["X_umap"])[code::3], atol=1e-5)
    for changes in ({}, {"colour": Colour(), "highlight": ("C",)}):
        tab.change(changes).files.figure(tab.compare.maps[0].split.latest.chart, "svg")
        assert "0 of 200 cells" in texts_of(tab.download().read_text())
    assert tab.change({"split": None}).compare.maps[0].split.value is None


def test_a_stopped_map_does_not_claim_to_be_settling(tab, monkeypatch):
    def held(sketch, population, job):
        job.publish(_lay_out(sketch, population, job))
        resumed.is_set() or job.cancelled.wait(60)
        return job.draft

    resumed, state = threading.Event(), tab.compare.maps[1]
    monkeypatch.setattr("explorer.session.maps._lay_out", held)
    tab.set({"seed": 1})
    tab.until(lambda: state.state == "settling").stop()
    assert tab.settle() and state.state == "stopped"
    resumed.set()
    tab.resume()
    assert tab.settle() and state.state == "settled"


def test_the_count_of_doublets_follows_the_cells_in_use(tab):
    questions = tab.pick(0).change({"discover.step": "Artefact?"}).discover.questions
    questions.doublets.run(lambda _: Scores((np.arange(600) < 40).astype("<f4").tobytes(), 0.5))
    assert "Above the cut-off: 40 of 600 cells" in screen(tab.settle())
    questions.drop_doublets()
    assert "Above the cut-off: 0 of 560 cells" in screen(tab.settle())
