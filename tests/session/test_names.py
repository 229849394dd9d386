"""Names are never lost, never land on other cells, and reach every export."""

import errno
import shutil
import sys
import threading
import zipfile
from contextlib import ExitStack
from subprocess import PIPE, Popen

import anndata
import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.cli import main
from explorer.data.dataset import Cutoffs
from explorer.export.cells import read_names
from explorer.plots.sketches import Colour
from explorer.session import name_store, records, saved
from explorer.study.selection import Selection
from explorer.study.settings import DataSettings, Made
from tests.made import AWKWARD, blobs
from tests.session.conftest import restart
from tests.session.headless import CLUSTERS


@pytest.fixture
def sample(new_tab):
    return new_tab().visit().change(CLUSTERS)


def stood_for(sketch, group):
    """The cells that label transfer gives to the group's part of any cluster."""
    rows = sketch.indices
    parts = np.char.add(np.where(np.isin(rows, group), "in", "out"), sketch.clusters().astype(str))
    labels = explorer.transfer(sketch.study.points, rows, parts).labels
    return np.flatnonzero(np.char.startswith(labels.astype(str), "in")).tolist()


def called(name, rows):
    return dict.fromkeys(map(int, rows), name)


@pytest.mark.parametrize("share", [0.6, 0.3])
def test_a_lasso_through_a_cluster_names_only_the_cells_that_it_stands_for(sample, share):
    sketch = sample.discover.sketch
    own, x = sketch.clusters() == 0, sketch.map()[:, 0]
    group = sketch.indices[own & (x > np.quantile(x[own], 1 - share))]
    counted = sample.circle(group).call("Right")
    assert counted.tolist() == stood_for(sketch, group)
    assert sample.exported == called("Right", counted)
    drawn = sample.discover.map.picture
    assert (
        drawn.rows[drawn.colouring.codes == drawn.colouring.names.index("Right")].tolist() == group.tolist()
    )
    assert len(set(drawn.colouring.colors)) == len(drawn.colouring.colors)


def test_each_clusters_count_is_the_cells_that_naming_it_names(sample):
    sketch = sample.discover.sketch
    named = [sketch.select([number]).rows().tolist() for number in sketch.sizes()["cluster"]]
    assert list(map(len, named)) == sketch.sizes()["estimated_cells"].tolist()
    assert sample.pick(2).call("Third").tolist() == named[2]
    table = sample.export(side=1)
    assert [table.index[table["cluster"] == number].tolist() for number in range(len(named))] == named


def test_a_name_given_in_one_sketch_is_on_the_same_cells_in_the_others_export(sample):
    counted = sample.change({"discover.side": 0}).pick(1).call("From uniform")
    assert counted.tolist() == stood_for(sample.sketches[0], sample.discover.selection.group.rows)
    table = sample.export(side=1)
    assert table["name"].dropna().to_dict() == called("From uniform", counted)
    assert table["cluster"].tolist() == sample.sketches[1].transfer().labels.tolist()


def test_names_given_inside_and_outside_a_zoom_are_all_exported_from_either(sample):
    expected = called("B", sample.pick(2).call("B"))
    sample.pick(4, 5).zoom()
    for cluster, name in enumerate(["Classical", "Other"]):
        expected |= called(name, sample.pick(cluster).call(name))
    assert sample.exported == expected
    sample.widen(0)
    assert sample.settle().exported == expected and len(sample.study.rows) == 2700


def test_zooming_into_named_cells_shows_their_clusters_and_going_back_shows_the_names(sample):
    def shown():
        colouring = sample.settle().discover.map.picture.colouring
        return {colouring.names[code] for code in colouring.codes}

    before = shown()
    sample.pick(4, 5).call("Monocytes")
    sample.zoom()
    assert shown() == set(map(str, sample.discover.sketch.clusters())) != {"0"}
    sample.widen(0)
    assert shown() == before - {"4", "5"} | {"Monocytes"}


@pytest.mark.slow
def test_no_setting_changes_a_name_and_renaming_reaches_all_its_cells(sample):
    counted = sample.pick(0, 1).call("T cells")
    for change in (
        {"size": "800"},
        {"seed": 3, "analysis.resolution": 3.0},
        {"data.recipe": "l2"},
        {"data.cutoffs": Cutoffs(min_genes=700)},
    ):
        assert sample.change(change).exported == called("T cells", counted)
    sample.discover.click_name("T cells")
    sample.settle().names.rename(sample.discover.picked_names, "Lymphocytes")
    assert sample.settle().exported == called("Lymphocytes", counted)
    assert sample.discover.picked_names == ("Lymphocytes",)


def test_the_screen_says_how_many_cells_already_have_another_name(tab):
    first = tab.pick(0).call("First")
    members = tab.pick(0, 1).discover.members.latest
    assert (len(members.rows), members.named) == (400, {"First": len(first)})


def test_every_export_carries_the_names_apart_from_the_clusters(tab, path, tmp_path):
    expected = called("Mine", tab.circle(tab.sketches[1].indices[::3][:40]).call("Mine"))
    rows, clusters = tab.sketches[1].indices, tab.sketches[1].clusters().tolist()
    in_sketch = [expected.get(row, "") for row in rows]
    tab.files.sketch(1, ".csv")
    assert pd.read_csv(tab.download())["name"].fillna("").tolist() == in_sketch
    tab.files.sketch(1, ".h5ad")
    shared = anndata.read_h5ad(tab.download())
    tab.files.sketch(1, "_mtx.zip")
    with zipfile.ZipFile(packed := tab.download()) as archive:
        metadata = pd.read_csv(archive.open(f"{packed.stem}/metadata.csv"))
    for table in (shared.obs, metadata):
        assert [name if name == name else "" for name in table["sketch_name"]] == in_sketch
        assert table["sketch_cluster"].astype(int).tolist() == clusters
    assert list(shared.uns["sketch_name_colors"]) == list(tab.names.annotation.colors)
    tab.files.cluster_map("svg")
    assert ">Mine<" in tab.download().read_text()
    tab.change({"colour": Colour("names")}).files.comparison("svg")
    assert ">Mine<" in tab.download().read_text()
    tab.files.report(1)
    assert f"Mine</td><td>{len(expected)}</td>" in tab.download().read_text()
    labels = tab.change({"analysis.labels": Made.NAMES}).compare.comparison
    assert labels.totals.tolist() == [len(expected), 600 - len(expected)]


@pytest.mark.parametrize("texts", [AWKWARD[:3], ["1.0", "007", "NA"], ["+/-", 'a, "b"', "细胞"]])
def test_names_can_be_downloaded_and_read_back(tab, path, new_tab, tmp_path, monkeypatch, texts):
    for cluster, text in enumerate(texts):
        tab.circle(tab.sketches[1].indices[tab.sketches[1].clusters() == cluster][:50]).call(text)
    tab.files.names()
    table = tab.download()
    column = explorer.load(path, label_table=table).obs["name"]
    assert column.reset_index(drop=True).dropna().to_dict() == tab.named
    assert main(["sketch", str(path), "--names", str(table), "-o", str(tmp_path / "s.h5ad")]) == 0
    assert list(anndata.read_h5ad(tmp_path / "s.h5ad").obs["sketch_name"].cat.categories) == list(
        tab.names.annotation.names
    )
    restart()
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path / "elsewhere"))
    other = new_tab().visit(path)
    assert other.named == {}
    other.files.take_names(table)
    assert other.settle().named == tab.named and other.names.annotation.colors == tab.names.annotation.colors


def test_undo_and_redo_cover_every_edit(tab):
    def state():
        return tab.settle().named, tab.names.annotation.color_of

    states = [state()]
    for edit in (
        lambda: tab.pick(0).call("Mine"),
        lambda: tab.names.start_from("cell_type"),
        lambda: tab.names.recolour("Mine", "#123456"),
        lambda: tab.names.rename(("Mine",), "Ours"),
        lambda: tab.names.rename(tab.names.annotation.names[:2], "Merged"),
        lambda: tab.circle(tab.sketches[1].indices[:9]).discover.unname_group(),
        lambda: tab.names.remove(("Ours",)),
    ):
        edit()
        assert state() not in states
        states.append(state())
    for expected in states[-2::-1]:
        tab.names.undo()
        assert state() == expected
    assert not tab.names.undoes
    for expected in states[1:]:
        tab.names.redo()
        assert state() == expected


def test_starting_from_a_column_names_only_cells_without_a_name(tab):
    mine = called("Mine", tab.pick(0).call("Mine"))
    tab.names.start_from("cell_type")
    assert tab.settle().named == {row: "ABC"[row % 3] for row in range(600)} | mine
    assert "200 cells already had another name" in tab.said


@pytest.mark.slow
def test_undo_brings_doublets_back_and_a_name_given_twice_is_one_edit(tab):
    tab.pick(0).discover.name_group("Mine")
    tab.discover.name_group("Mine")
    questions = tab.settle().discover.questions
    questions.score_doublets()
    scores = tab.settle().discover.questions.doublets.value.values
    tab.change({"discover.doublet_cutoff": (cutoff := float(np.quantile(scores, 0.8)))})
    questions.drop_doublets()
    assert np.array_equal(tab.settle().study.rows, np.flatnonzero(scores <= cutoff))
    tab.names.undo()
    assert (len(tab.settle().study.rows), len(tab.named)) == (600, 200)
    tab.names.undo()
    assert tab.settle().named == {} and not tab.names.undoes
    tab.names.redo()
    tab.settle().names.redo()
    assert (len(tab.settle().study.rows), len(tab.named)) == ((scores <= cutoff).sum(), 200)


def test_nothing_cancels_a_name_that_is_being_applied(tab, path, new_tab, monkeypatch):
    clusters, release, gather = tab.sketches[1].transfer().labels, threading.Event(), Selection.rows
    tab.pick(2)
    monkeypatch.setattr(Selection, "rows", lambda *arguments: release.wait() and gather(*arguments))
    for cluster in (0, 1):
        tab.discover.select_clusters([cluster])
        tab.discover.name_group(f"Name {cluster}")
    tab.discover.zoom_in()
    tab.stop()
    tab.open(DataSettings())
    tab.until(lambda: tab.identity.name == "pbmc3k.h5ad")
    release.set()
    assert tab.settle().named == {}
    restart()
    assert new_tab().visit(path).named == {row: f"Name {own}" for row, own in enumerate(clusters) if own < 2}


def numbered(path, seed, cells=600):
    """A file whose IDs are its row numbers."""
    path.parent.mkdir(exist_ok=True)
    blobs(path, seed=seed, prefix="", cells=cells)
    return path


def test_names_never_land_on_another_sample_with_the_same_ids(new_tab, tmp_path):
    first, second = (numbered(tmp_path / donor / "counts.h5ad", seed) for seed, donor in enumerate("AB"))
    tab = new_tab().visit(first)
    expected = called("Mine", tab.pick(0).call("Mine"))
    assert tab.visit(second).named == tab.exported == {}
    assert tab.visit(second, first).named == {600 + row: name for row, name in expected.items()}
    shutil.copy(second, first)
    assert tab.visit(first).named == {}


def test_dense_normalised_samples_are_told_apart_although_all_depths_are_equal(new_tab):
    def sample(seed):
        values = np.random.default_rng(seed).dirichlet(np.full(2000, 50), 60) * 1e4
        return explorer.load(anndata.AnnData(values.astype(np.float32)))

    assert len(set(np.float32([*sample(0).stats.counts, *sample(1).stats.counts]))) == 1
    counted = new_tab(memory=sample(0)).visit().pick(0).call("Mine")
    assert new_tab(memory=sample(1)).visit().named == {}
    assert new_tab(memory=sample(0)).visit().named == called("Mine", counted)


def written(data, path):
    data.write_h5ad(path)
    return path


@pytest.mark.filterwarnings("ignore:Observation names")
@pytest.mark.parametrize("form", ["copy", "subset", "normalised", "concatenated", "sketch", "matrix"])
def test_names_follow_a_cell_into_any_file_that_certainly_has_it(new_tab, tmp_path, form):
    data, rows = blobs(), np.arange(600)
    data.layers["some"] = data.X.multiply(np.arange(80) % 2).tocsr()
    tab = new_tab().visit(written(data, tmp_path / "mine.h5ad"))
    before = called("Mine", tab.pick(0).call("Mine"))
    other = tmp_path / "other.h5ad"
    if form == "subset":
        rows = np.random.default_rng(0).permutation(600)[:100]
        data = data[rows].copy()
    elif form == "normalised":
        data.X = data.X.log1p()
    elif form == "concatenated":
        data, rows = anndata.concat([blobs(seed=5), data]), np.r_[[-1] * 600, rows]
    written(data, other)
    if form == "sketch":
        tab.files.sketch(1, ".h5ad")
        other, rows = tab.download(), tab.sketches[1].indices
    restart()
    later = new_tab().visit(other).change({"data.options.matrix": "layers/some"} if form == "matrix" else {})
    expected = {place: "Mine" for place, row in enumerate(rows) if row in before}
    if form == "concatenated":  # a cell whose ID and depth both repeat cannot be told from the other
        depths = pd.DataFrame({"id": data.obs_names, "genes": data.X.getnnz(1), "total": data.X.sum(1).A1})
        expected = {
            place: name for place, name in expected.items() if not depths.duplicated(keep=False)[place]
        }
    assert later.named == expected and len(expected) > 20


def test_names_given_in_joined_files_or_in_a_subset_go_back_to_each_file(new_tab, path, tmp_path):
    other = written(blobs(seed=1, cells=300), tmp_path / "other.h5ad")
    tab = new_tab().visit(path, other)
    tab.names.start_from("batch")
    joined = tab.settle().named
    assert tab.visit(other).named == {row - 600: name for row, name in joined.items() if row >= 600}
    tab.visit(written(blobs()[100:200].copy(), tmp_path / "part.h5ad")).names.rename(("one", "two"), "Part")
    tab.settle()
    restart()
    assert new_tab().visit(path).named == {
        row: "Part" if 100 <= row < 200 else joined[row] for row in range(600)
    }


def test_a_second_show_of_an_anndata_has_its_names(new_tab):
    tab = new_tab(memory=explorer.load(blobs())).visit()
    expected = called("Mine", tab.pick(0).call("Mine"))
    restart()
    assert new_tab(memory=explorer.load(blobs())).visit().named == expected
    assert new_tab(memory=explorer.load(blobs(seed=1))).visit().named == {}


def test_tabs_of_two_processes_never_overwrite_each_others_names(tab, new_tab, path):
    restart()
    other = new_tab().visit(path)
    first, second = called("One", tab.pick(0).call("One")), called("Two", other.pick(1).call("Two"))
    assert tab.change({"seed": 5}).exported == other.exported == first | second
    tab.poll()
    tab.until(lambda: tab.named == first | second)
    tab.names.undo()
    assert tab.settle().named == second == other.exported


def test_names_that_were_never_saved_are_put_aside_at_the_end(tab, home, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (home / "state" / "names").rmdir()
    (home / "state" / "names").touch()
    tab.names.store.sync()
    name_store.save_or_rescue()
    assert capsys.readouterr().err == ""  # nothing is named yet
    expected = called("Mine", tab.pick(0).call("Mine"))
    name_store.save_or_rescue()
    (rescued,) = tmp_path.glob("*/names.csv")
    assert str(rescued) in capsys.readouterr().err
    names = read_names(tab.study.dataset, rescued)
    assert called("Mine", names.rows("Mine")) == expected


def test_a_failed_save_is_shown_offers_the_download_and_is_tried_again(tab, path, new_tab, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        for module in ("records", "workspace"):
            disk.setattr(f"explorer.session.{module}.whole", full)
        disk.setattr("explorer.session.files.private_folder", full)
        expected = called("Mine", tab.pick(0).call("Mine"))
        assert tab.names.unsaved == "No space left on device"
        tab.files.names()
        assert pd.read_csv(tab.download())["name"].dropna().to_dict() == expected
        tab.visit()
        assert new_tab().visit(path).named == expected
    tab.poll()
    tab.until(lambda: records.states())
    restart()
    assert new_tab().visit(path).named == expected
    assert new_tab().begin(work=tab.autosave.id).identity.name == "pbmc3k.h5ad"


def test_a_damaged_record_falls_back_on_its_copy_or_is_reported_and_left_alone(tab, path, new_tab):
    expected = called("Mine", tab.pick(0).call("Mine"))
    for suffix, left in ((".names", expected), (".spare", {})):
        (damaged,) = records.folder().glob(f"*{suffix}")
        damaged.write_bytes(damaged.read_bytes()[:-9])
        restart()
        later = new_tab().visit(path)
        assert (later.named, "damaged" in later.said) == (left, not left)
    content = damaged.read_bytes()
    later.pick(1).call("New")
    assert damaged.read_bytes() == content


def test_clean_up_spares_work_with_names_and_a_page_load_adds_nothing(tab, path, new_tab, home, monkeypatch):
    expected = called("Mine", tab.pick(0).call("Mine"))
    restart()
    files = sorted(home.rglob("*.sketchwork"))
    for work in (None, tab.autosave.id):
        assert new_tab().begin(work=work).autosave.id == tab.autosave.id
    restart()
    assert sorted(home.rglob("*.sketchwork")) == files
    monkeypatch.setattr(saved, "KEPT", 1)
    for seed in range(1, 4):
        new_tab().visit(numbered(path.with_name(f"{seed}.h5ad"), seed, 30))
    assert [(entry.work.identity.name, entry.names) for entry in saved.entries()] == [
        ("3.h5ad", 0),
        ("2.h5ad", 0),
        ("mine.h5ad", 1),
    ]
    assert new_tab().visit(path).named == expected


def test_saved_work_is_listed_opened_downloaded_and_deleted(tab, path, new_tab):
    expected = called("Mine", tab.change({"size": "90"}).pick(0).call("Mine"))
    other = new_tab().visit().change({"tab": "Data"})
    (entry,) = (entry for entry in other.data.saved.latest if entry.names)
    other.files.saved_names(entry)
    assert pd.read_csv(other.download()).dropna()["cell_id"].tolist() == [f"cell{row}" for row in expected]
    other.data.open_saved(entry)
    assert (other.settle().choices.size, other.named) == ("90", expected)
    other.change({"tab": "Data"}).data.delete_saved(entry)
    assert other.settle().named == {} == records.states()


WRITER = """
import sys, numpy, explorer
from explorer.session.identity import identify
from explorer.session.name_store import NameStore
store, own = NameStore(identify(explorer.load(sys.argv[1]))[1]), int(sys.argv[2])
print(flush=True), input()
for row in range(own, 180, 3):
    store.edit(lambda names: names.named(numpy.array([row]), f"Writer {own}"))
    assert store.error is None
"""


@pytest.mark.slow
def test_processes_that_name_cells_at_the_same_moment_lose_none(new_tab, path):
    with ExitStack() as stack:
        writers = [
            stack.enter_context(
                Popen([sys.executable, "-c", WRITER, path, str(own)], stdin=PIPE, stdout=PIPE, bufsize=0)
            )
            for own in range(3)
        ]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.write(b"go\n")
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert new_tab().visit(path).named == {row: f"Writer {row % 3}" for row in range(180)}
    assert len(records.states()) == 1
