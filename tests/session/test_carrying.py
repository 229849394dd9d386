"""Settings and results outlast a change of data, a zoom and a restart."""

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.data.dataset import Cutoffs
from explorer.session.choices import SideChoice
from explorer.study.settings import DataSettings, Made
from tests.made import blobs
from tests.session.conftest import restart


def label_table(path, label):
    pd.DataFrame({"kind": [label, "other"] * 300}, [f"cell{row}" for row in range(600)]).to_csv(path)
    return str(path)


def imported(tab, path, rows):
    path.write_text("".join(f"cell{row}\n" for row in rows))
    tab.files.take_list(path, "left")
    return tab.settle()


def test_joining_a_file_keeps_the_cutoffs_table_size_and_imported_sketch(tab, tmp_path):
    blobs(tmp_path / "more.h5ad", seed=1, prefix="more")
    tab.change({"data.cutoffs": Cutoffs(30), "size": "77"}).data.use_label_table(
        label_table(tmp_path / "t.csv", "x")
    )
    imported(tab.settle(), tmp_path / "list.txt", [1, 5, 9]).data.open_paths(
        [str(tmp_path / "more.h5ad")], join=True
    )
    assert (tab.settle().study.dataset.n_cells, tab.study.dataset.cutoffs) == (1200, Cutoffs(30))
    assert tab.compare.comparison.labels.names[:2] == ("other", "x")
    assert (tab.rows(0).tolist(), len(tab.rows(1)), tab.said) == ([1, 5, 9], 77, "")


def test_joining_says_what_it_sets_aside(tab, tmp_path):
    blobs(tmp_path / "more.h5ad", seed=1)
    tab.pick(0).zoom().data.open_paths([str(tmp_path / "more.h5ad")], join=True)
    assert "Cluster 0" in tab.settle().said and len(tab.study.rows) == 1200


def test_leaving_a_zoom_brings_back_the_space_seed_clusters_and_group(new_tab, tmp_path):
    data = blobs()
    data.obsm["X_latent"] = explorer.prepare(explorer.load(data), "l2", 5)
    data.write_h5ad(tmp_path / "stored.h5ad")
    tab = (
        new_tab().visit(tmp_path / "stored.h5ad").change({"data.recipe": "X_latent", "size": "90", "seed": 2})
    )
    before, (kind,) = tab.pick(0).discover.selection, set(tab.discover.selection.group.rows % 3)
    tab.zoom().change({"seed": 7, "analysis.resolution": 3.0})
    assert (tab.study.space, set(tab.study.rows % 3)) == ("even", {kind})
    restart()
    later = new_tab().begin(work=None)
    later.widen(0)
    assert later.settle().discover.selection == before


def test_an_edited_label_table_is_read_afresh(tab, new_tab, tmp_path):
    for label in ("first", "second"):
        tab.data.use_label_table(label_table(tmp_path / "t.csv", label))
        assert set(tab.settle().export()["kind"]) == {label, "other"}
    label_table(tmp_path / "t.csv", "third")
    assert set(new_tab().begin(work=tab.autosave.id).export()["kind"]) == {"third", "other"}


@pytest.mark.slow
def test_benchmark_results_and_doublet_scores_are_kept(tab, new_tab, path):
    tab.change({"sweep.sizes": "20, 40", "sweep.trials": 2, "sweep.clustering": False, "tab": "Benchmark"})
    tab.benchmark.run()
    tab.discover.questions.score_doublets()
    trials = tab.settle().benchmark.swept.value.trials
    assert len(trials) == 8 and tab.change({"data.recipe": "log"}).benchmark.swept.value is None
    assert tab.change({"data.recipe": "auto"}).benchmark.swept.value.trials == trials
    tab.change({"sweep.sizes": "2o"}).benchmark.run()
    assert "'2o' is not a size" in tab.settle().said and len(tab.benchmark.table.value) == 8
    restart()
    later = new_tab().visit(path)
    assert later.benchmark.swept.value.trials == trials
    assert later.discover.questions.doublets.value.data == tab.discover.questions.doublets.value.data


def test_benchmark_results_are_not_taken_for_those_of_other_coordinates_or_labels(new_tab, path):
    def save(seed):
        data = blobs()
        data.obsm["X_pca"] = np.random.default_rng(seed).normal(size=(600, 5))
        data.write_h5ad(path)
        return new_tab().visit(path)

    tab = save(0).change({"sweep.sizes": "20", "sweep.trials": 1, "analysis.labels": Made.NAMES})
    tab.pick(0).call("Mine")
    tab.benchmark.run()
    basis = tab.settle().benchmark.swept.value.basis
    assert tab.benchmark.follows(basis)
    tab.pick(1).call("More")
    assert not tab.benchmark.follows(basis)
    assert [save(seed).benchmark.swept.value is None for seed in (1, 0)] == [True, False]


def test_an_imported_sketch_that_loses_cells_says_so_and_its_file_is_named_truly(tab, path, tmp_path):
    genes = blobs().X.getnnz(axis=1)
    used = int((genes[:300] >= np.median(genes)).sum())
    imported(tab, tmp_path / "list.txt", range(300)).change({"data.cutoffs": Cutoffs(int(np.median(genes)))})
    assert f"Only {used} of the 300 imported cells" in tab.said
    tab.files.sketch(0, ".csv")
    assert (download := tab.download()).name == f"mine_imported_{used}.csv" and len(
        pd.read_csv(download)
    ) == used


def test_the_doublet_cutoff_integration_form_and_map_zoom_outlast_a_reload(tab, new_tab):
    tab.change({"discover.doublet_cutoff": 0.4, "integrating.column": "donor", "integrating.size": 150})
    tab.compare.move(1, (0, 0.5, 0, 0.5))
    later = new_tab().begin(work=tab.settle().autosave.id)
    assert (later.discover.questions.cutoff, later.data.batch_column, later.choices.integrating.size) == (
        0.4,
        "donor",
        150,
    )
    assert later.compare.maps[1].picture.box == (0, 0.5, 0, 0.5)


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_dataset_from_python_keeps_its_cutoffs_and_narrowing_whatever_was_saved(
    tab, new_tab, path, in_memory
):
    tab.change({"data.cutoffs": Cutoffs(max_genes=50), "right": SideChoice("srs")})
    dataset = explorer.load(blobs() if in_memory else path, cutoffs=Cutoffs(48)).narrowed(np.arange(300))
    shown = new_tab(memory=dataset)
    shown.start(DataSettings.of(dataset), None)
    assert np.array_equal(shown.settle().study.rows, dataset.kept_rows)
    assert np.array_equal(shown.rows(), explorer.sketch(dataset, "50%").indices)
