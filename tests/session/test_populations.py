"""The list of rare populations in a tab. A stand-in for the finder gives populations that the tests know."""

import pickle
import threading
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.analysis.contrast import STATISTICS
from explorer.cli import main
from explorer.data.dataset import Cutoffs
from explorer.rare.candidate import Candidate
from explorer.session.choices import SideChoice
from explorer.study.settings import IMPORTED, Integration, Narrowing, RowSet
from explorer.ui.page import Page
from tests.made import AWKWARD, blobs
from tests.session.test_views import content

#: Cells of the types A, B and C of `blobs`, and the doubt about them.
PLANTED = [(np.arange(0, 60, 3), None), (np.arange(1, 120, 3), None), (np.arange(2, 32, 3), "doublets")]
DISCOVER = {"tab": "Discover", "size": "100"}


@pytest.fixture(autouse=True)
def finder(monkeypatch):
    """Notes each search's `samples`, and waits while `go` is not set."""
    finder = SimpleNamespace(searches=[], go=threading.Event(), planted=PLANTED)
    finder.go.set()

    def find(dataset, points, *, samples, seed, progress):
        finder.searches.append(samples and set(samples.names))
        while not finder.go.wait(0.01):
            progress("Searching", 0.5)
        used, found = np.flatnonzero(np.isfinite(points[:, 0])), []
        for rows, doubt in finder.planted:
            if len(rows := np.intersect1d(rows, used)):
                relatives, table = (
                    np.setdiff1d(used, rows)[-50:],
                    pd.DataFrame(columns=["gene", *STATISTICS, "gene_position"]),
                )
                if dataset.expression is not None:
                    sides = ["own"] * len(rows) + ["near"] * len(relatives)
                    table = (
                        explorer.markers(dataset, np.r_[rows, relatives], sides, "near")
                        .head(20)
                        .drop(columns="group")
                    )
                found.append(Candidate(rows, relatives, table, 1.0, doubt, f"It is {doubt or 'distinct'}."))
        return found

    monkeypatch.setattr("explorer.study.study.find_populations", find)
    return finder


def pick(tab, place):
    tab.finder.pick(place)
    return tab.settle().finder.chosen.candidate.rows


def keep(tab):
    tab.finder.toggle_keeping()
    return tab.settle()


def sketched(tab):
    return [side.indices for side in tab.sketches]


def screen(tab):
    page = Page(tab)
    page.update()
    return str(content(page.layout))


def test_it_searches_once_discover_shows_and_not_again_for_another_sketch(tab, finder):
    assert finder.searches == []
    assert tab.change(DISCOVER).finder.chosen.number == 1
    for change in (
        {"size": "40"},
        {"seed": 3},
        {"right": SideChoice("farthest")},
        {"analysis.labels": "donor"},
    ):
        table, sides = tab.change(change).finder.listed.latest
        for column, held in zip(sides, sketched(tab), strict=True):
            assert table[column].tolist() == [len(set(rows) & set(held)) for rows, _ in PLANTED]
    assert len(finder.searches) == 1 and tab.errors == []
    assert tab.change({"analysis.labels": None}).finder.listed.latest.table["known_type"].tolist() == list(
        "ABC"
    )


def test_a_long_search_holds_nothing_up_and_can_be_stopped(tab, finder):
    finder.go.clear()
    tab.set(DISCOVER)
    tab.until(lambda: tab.finder.map.state == "settled" and finder.searches)
    assert "Looking for rare populations among all cells" in screen(tab)
    tab.set({"tab": "Compare", "size": "70"})
    tab.until(lambda: tab.compare.maps[1].state == "settled")
    assert len(tab.rows()) == 70 and tab.finder.found.busy
    tab.stop()
    assert "The search was stopped" in screen(tab.change(DISCOVER))
    finder.go.set()
    tab.resume()
    assert len(tab.settle().finder.found.latest) == 3 and len(finder.searches) == 2


def test_the_samples_are_a_column_of_batches_and_never_the_cell_types(tab, finder, path):
    tab.change(DISCOVER).change({"discover.batch": "donor"}).change({"discover.batch": "cell_type"})
    assert finder.searches == [{"one", "two"}, set("pqrs")] and tab.finder.found.latest.samples == "batch"
    with pytest.raises(explorer.InputError, match="holds the cell types"):
        explorer.rare_populations(path, samples="cell_type")
    with pytest.raises(explorer.InputError, match="has no column"):
        explorer.rare_populations(path, samples="absent")

    blobs(other := path.with_name("other.h5ad"), cells=90, prefix="other")
    assert explorer.rare_populations([path, other]).samples == "source_file"
    assert explorer.rare_populations(path, integrate=Integration("condition", size=50)).samples == "condition"
    data = blobs()
    data.obs = data.obs.drop(columns="donor").assign(batch="only")
    assert explorer.rare_populations(data).samples is None


def test_a_population_that_the_sketch_lacks_is_on_the_map_beside_its_type(tab):
    others = RowSet.of(range(300, 450))
    tab.change(DISCOVER | {"right": SideChoice(IMPORTED, imported=others)})
    rows, shown = pick(tab, 1), tab.finder.map.picture
    own = np.array(shown.colouring.names)[shown.colouring.codes] == "Population 2"
    assert shown.rows[own].tolist() == rows.tolist() and shown.rows[~own].tolist() == list(range(300, 450))
    nearest = np.linalg.norm(shown.xy[own, None] - shown.xy[~own], axis=2).argmin(axis=1)
    assert set(shown.rows[~own][nearest] % 3) == {1}

    counts = blobs().X.toarray()
    logged = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))[:, 7]
    coloured = tab.change({"discover.gene": 7}).finder.map.picture
    assert np.allclose(coloured.colouring.values, logged[coloured.rows], atol=1e-4)
    violins = tab.finder.violins.latest.chart.panels["G7"]
    assert np.allclose(violins["Population 2"], logged[rows], atol=1e-4)
    assert np.allclose(violins["Nearest relatives"], logged[-50:], atol=1e-4)


def test_a_name_goes_to_exactly_its_cells_and_can_be_undone(tab):
    earlier = tab.pick(0).call("Earlier")
    tab.change(DISCOVER | {"discover.view": "Rare populations"})
    place = int(earlier[0] % 3)
    rows, before = pick(tab, place), tab.named
    assert f"{len(rows)} are now called Earlier" in screen(tab)
    tab.finder.name_it("Rare")
    assert tab.settle().exported == before | dict.fromkeys(rows.tolist(), "Rare")
    assert tab.finder.listed.latest.table["name"][place] == "Rare"
    tab.names.undo()
    assert tab.settle().named == before


def test_kept_cells_are_in_both_sketches_which_grow_to_fit_until_that_is_undone(tab):
    before = sketched(tab.change(DISCOVER | {"size": "30"}))
    rows = pick(tab, 1)
    assert all(set(rows) < set(held) and len(held) == 80 for held in sketched(keep(tab)))
    assert "from 30 to 80" in tab.said and "Keeping 40 cells" in screen(tab)
    tab.names.undo()
    assert np.array_equal(sketched(tab.settle()), before) and not tab.finder.kept
    tab.names.redo()
    first = pick(tab.settle(), 0)
    assert len(keep(tab).choices.keep) == 60
    pick(tab, 1)
    assert keep(tab).choices.keep == RowSet.of(first) and tab.errors == []


def test_the_choice_and_the_kept_cells_outlast_a_reload_cutoffs_and_a_zoom(tab, new_tab):
    rows = pick(tab.change(DISCOVER), 1)
    tab = new_tab().begin(work=keep(tab).autosave.id)
    assert tab.finder.chosen.number == 2 and tab.finder.kept

    left = np.intersect1d(rows, tab.change({"data.cutoffs": Cutoffs(min_genes=48)}).study.rows)
    assert 0 < len(left) < len(rows) and tab.finder.chosen.candidate.rows.tolist() == left.tolist()
    assert all(set(left) < set(held) for held in sketched(tab)) and tab.errors == []

    tab.change({"data.cutoffs": Cutoffs()}).narrow(Narrowing("Some", RowSet.of(range(1, 160, 3))))
    assert tab.settle().finder.chosen.number == 1 and tab.errors == []
    assert all(set(rows) <= set(held) for held in sketched(tab))


def test_the_list_opens_on_the_page_of_the_chosen_population(tab, finder):
    finder.planted = [(np.arange(start, start + 10), None) for start in range(0, 90, 10)]
    assert "7 of 9" in screen(tab.change(DISCOVER))
    pick(tab, 8)
    assert "9 of 9" in screen(tab)


def test_an_empty_list_says_so_everywhere(tab, finder, path, tmp_path, capsys):
    finder.planted, said = [], "No distinct rare population among 600 cells."
    assert said in screen(tab.change(DISCOVER)) and "Name it" not in screen(tab)
    assert repr(explorer.rare_populations(path)) == said
    assert main(["find", str(path), "-o", str(tmp_path / "found")]) == 0
    assert capsys.readouterr().out.strip() == said
    assert pd.read_csv(tmp_path / "found/populations.csv").empty
    tab.files.report(1)
    assert said in tab.download().read_text("utf-8")


def test_coordinates_alone_give_cells_and_a_map(new_tab, tmp_path):
    np.save(tmp_path / "points.npy", np.random.default_rng(0).normal(size=(300, 5)))
    tab = new_tab().visit(tmp_path / "points.npy").change(DISCOVER)
    assert "coordinates only" in screen(tab) and tab.finder.suggested_name == "Population 1"
    tab.files.populations()
    with zipfile.ZipFile(tab.download()) as archive:
        assert {"cells.csv", "figure.png"} < set(archive.namelist())
        assert "markers.csv" not in archive.namelist() and tab.errors == []


@pytest.mark.slow
def test_the_app_the_command_and_python_write_the_same_files(new_tab, tmp_path, capsys):
    data = blobs(names=AWKWARD[:3])
    data.var_names = pd.Index([f"{AWKWARD[gene % 5]}{gene}" for gene in range(80)], dtype=object)
    data.write_h5ad(path := tmp_path / "awkward.h5ad")
    tab = new_tab().visit(path).change({"tab": "Discover"})
    tab.files.populations()
    assert main(["find", str(path), "-o", str(tmp_path / "shell")]) == 0
    found = explorer.rare_populations(path)
    explorer.save(path, found, tmp_path / "python")
    with zipfile.ZipFile(tab.download()) as archive:
        app = {name: archive.read(name) for name in archive.namelist()}
    for folder in ("shell", "python"):
        assert app == {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}

    summary = "2 distinct rare populations among 600 cells; 1 in doubt."
    assert summary in capsys.readouterr().out and summary in repr(found)
    cells, table = (pd.read_csv(tmp_path / f"shell/{name}.csv") for name in ("cells", "populations"))
    assert (
        table["status"].tolist() == ["distinct", "distinct", "doublets"] and table["known_type"][1] == "'=1+1"
    )
    for number, (rows, _) in enumerate(PLANTED, 1):
        assert cells["cell_id"][cells["population"] == number].tolist() == data.obs_names[rows].tolist()
    assert b"<img" not in app["figure.svg"] and b"\n1,=" not in app["markers.csv"]
    tab.files.report(1)
    report = tab.download().read_text("utf-8")
    assert summary in report and "It is doublets." in report and "<img" not in report

    pick(tab, 2)
    tab.files.population()
    assert explorer.read_cells(explorer.load(path), tab.download()).tolist() == PLANTED[2][0].tolist()


def test_the_list_can_be_sent_to_another_process(path):
    sent = pickle.loads(pickle.dumps(explorer.rare_populations(path)))
    assert [each.rows.tolist() for each in sent] == [rows.tolist() for rows, _ in PLANTED]


def test_bad_requests_are_refused_with_a_reason(path, tmp_path):
    found = explorer.rare_populations(path)
    for call, reason in (
        (lambda: explorer.rare_populations(path, seed=-1), "seed"),
        (lambda: explorer.rare_populations(None), "cells x dimensions"),
        (lambda: explorer.save(path, found, tmp_path / "found.csv"), "Give a folder"),
        (lambda: explorer.save(blobs(prefix="other"), found, tmp_path / "found"), "were found in mine.h5ad"),
    ):
        with pytest.raises(explorer.InputError, match=reason):
            call()
