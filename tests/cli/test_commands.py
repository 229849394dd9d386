import json
import os
import signal
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import explorer
from explorer.samplers.registry import SAMPLERS
from explorer.workflows import sweep
from tests.export.examples import annotated, read_text_table


def rows_in(path):
    return pd.read_csv(path)["row_0based"].tolist()


def test_info_matches_every_public_file(run, public_data):
    expected = json.loads((public_data / "formats/expected.json").read_text())
    assert len(expected) > 30
    for name, facts in expected.items():
        line = f"info '{public_data}/formats/{name}' --json"
        if "refused" in facts:
            assert facts["refused"] in run(line, status=2).err
            continue
        found = json.loads(run(line).out)
        assert {key: found[key] for key in facts} == pytest.approx(facts, rel=1e-6), name


def test_info_in_words(run):
    result = run("info cells.h5ad --labels batch --min-genes 40")
    kept = (annotated().X.getnnz(axis=1) >= 40).sum()
    assert all(fact in result.out for fact in (f"400, of which {kept} ", "even (default)", "layers/halves"))
    assert "Reading" in result.err


def test_a_table_that_needs_its_orientation(run):
    pd.DataFrame(np.arange(4800).reshape(60, 80) % 7, [f"r{n}" for n in range(60)]).add_prefix("k").to_csv(
        "table.csv"
    )
    assert "--cells-in" in run("info table.csv", status=2).err
    assert json.loads(run("info table.csv --cells-in columns --json").out)["cells"] == 80


@pytest.mark.parametrize("method", SAMPLERS)
def test_sketch_agrees_with_python(run, method):
    result = run(f"sketch cells.h5ad --size 10% --method {method} --seed 4 -o s.csv")
    assert rows_in("s.csv") == explorer.sketch("cells.h5ad", "10%", method, 4).indices.tolist()
    assert (result.out, "39 of 398" in result.err) == ("", True)


def test_a_uniform_list_needs_no_components(run, monkeypatch):
    monkeypatch.setattr(
        "explorer.study.study.prepare", lambda *_, **__: pytest.fail("components were computed")
    )
    assert run("sketch cells.h5ad --method uniform --size 5 -o s.txt --quiet").err == ""
    assert len(Path("s.txt").read_text().split()) == 5


def test_several_files_a_label_table_and_every_output(run):
    annotated(1).write_h5ad("more.h5ad")
    Path("labels.csv").write_text("id,kind\n" + "".join(f"c1-{row:03},k{row % 2}\n" for row in range(400)))
    outputs = "-o s.csv -o s.txt -o s.h5ad -o tenx/ -o s.pdf --all-cells all.csv"
    run(f"sketch cells.h5ad more.h5ad --label-table labels.csv --labels kind --size 50 {outputs}")
    table = read_text_table("s.csv")
    assert list(table) == ["cell_id", "row_0based", "row_1based", "source_file", "kind"]
    ids = [
        f"c{int(file == 'more.h5ad')}-{int(row):03}"
        for file, row in table[["source_file", "row_0based"]].values
    ]
    assert ids == list(table["cell_id"]) == Path("s.txt").read_text().split()
    assert ids == list(anndata.read_h5ad("s.h5ad").obs_names) == list(explorer.load("tenx").cell_ids)
    assert ids == pd.read_csv("all.csv").query("in_sketch")["cell_id"].tolist()
    assert Path("s.pdf").read_bytes().startswith(b"%PDF")
    for line in ("cells.h5ad --label-table labels.csv -o labels.csv", "tenx/matrix.mtx.gz -o tenx/"):
        assert "is an input" in run(f"sketch {line}", status=2).err


def test_row_numbers_need_their_base(run):
    Path("rows.txt").write_text("1\n2\n")
    assert "--rows-from" in run("sketch cells.h5ad --cells rows.txt -o s.csv", status=2).err
    run("sketch cells.h5ad --cells rows.txt --rows-from 1 -o s.csv")
    assert rows_in("s.csv") == [0, 1]


def test_a_dask_cluster_gives_the_local_sketch(run):
    distributed = pytest.importorskip("distributed")
    run("sketch cells.h5ad --size 40 -o local.csv")
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **settings) as cluster:
        line = f"sketch cells.h5ad --size 40 --scheduler {cluster.scheduler_address}"
        run(f"{line} -o cluster.csv")
        assert "only .csv and .txt" in run(f"{line} -o s.h5ad", status=2).err
        assert "geometric" in run(f"{line} -o s.csv --method srs", status=2).err
    assert Path("cluster.csv").read_text() == Path("local.csv").read_text()


@pytest.mark.slow
def test_compare_scores_the_sketches_that_python_draws(run):
    result = run(
        "compare cells.h5ad --methods uniform,geometric --sizes 5%,40 --trials 2 -o c.csv --figure c.svg"
    )
    table, points = pd.read_csv("c.csv"), explorer.prepare(explorer.load("cells.h5ad"))
    assert list(table)[:6] == ["method", "size", "trial", "hausdorff", "rare_cells", "seconds"]
    assert (len(table), len(result.out.splitlines())) == (8, 5)
    for trial in table.itertuples():
        rows = explorer.sketch(points, trial.size, trial.method, trial.seed).indices
        assert trial.hausdorff == pytest.approx(explorer.hausdorff(points, rows), rel=1e-5)
        assert trial.rare_cells == (annotated().obs["cell_type"].iloc[rows] == "_doublet").sum()
    assert ">BAMI<" in Path("c.svg").read_text()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_comparison_keeps_what_is_done(run, monkeypatch, ending):
    whole = sweep.sweep

    def interrupted(*arguments, **options):
        for done, trial in enumerate(whole(*arguments, **options)):
            if done == 3:
                os.kill(os.getpid(), ending)
            yield trial

    monkeypatch.setattr("explorer.study.benchmark.sweep", interrupted)
    assert "Stopped" in run("compare cells.h5ad --no-clustering -o c.csv", status=130).err
    assert len(pd.read_csv("c.csv")) == 3


@pytest.mark.slow
def test_how_many_cells_are_needed(run):
    run("compare cells.h5ad --at-least 5 --trials 3 -o n.csv")
    types = annotated().obs["cell_type"]
    for method, size in pd.read_csv("n.csv")[["method", "size"]].values:
        for seed in range(3):
            assert (
                types.iloc[explorer.sketch("cells.h5ad", size, method, seed).indices].value_counts().min()
                >= 5
            )
    said = run("compare cells.h5ad --at-least 8").out
    assert "only 7 of _doublet" in said
    assert said.splitlines()[-1] == explorer.recommend("cells.h5ad", at_least=8).reason


def test_discover_writes_clusters_markers_and_labels(run):
    run("discover cells.h5ad --size 150 --cluster 1 --reference 0 -o found")
    sketch, contrast = pd.read_csv("found/sketch.csv"), pd.read_csv("found/contrast.csv")
    clusters, everyone = pd.read_csv("found/clusters.csv"), pd.read_csv("found/all_cells.csv")
    assert clusters["estimated_cells"].tolist() == everyone["cluster"].value_counts().sort_index().tolist()
    assert len(pd.read_csv("found/markers.csv")) == 80 * len(clusters)
    compared = sketch[sketch["cluster"] < 2]
    counts = annotated()[compared["row_0based"].to_numpy()].X.toarray()
    for gene in contrast.iloc[[0, 40]].itertuples():
        values = counts[:, gene.gene_position] / counts.sum(axis=1)
        assert gene.auroc == pytest.approx(roc_auc_score(compared["cluster"], values), abs=2e-3)
    assert "Cluster 1 against cluster 0" in Path("found/figure.svg").read_text()
    assert "no cluster '99'" in run("discover cells.h5ad --cluster 99 -o found", status=2).err


def test_a_stored_map_takes_the_place_of_the_tsne(run, monkeypatch):
    cells = annotated()
    cells.obsm["tissue"] = np.random.default_rng(0).random((len(cells), 2))
    cells.write_h5ad("placed.h5ad")
    monkeypatch.delattr("explorer.study.layout.embed")
    run("sketch placed.h5ad --size 50 --stored-map tissue -o map.svg")
    assert "tissue 1" in Path("map.svg").read_text()
    assert "Choose one of: " in run("sketch placed.h5ad --stored-map other -o map.svg", status=2).err


@pytest.mark.slow
def test_discover_finds_the_dendritic_cells_of_the_sample(run):
    from explorer.data.samples import pbmc_path

    run(f"discover '{pbmc_path()}' --recipe hvg --genes cd14,CD68 -o found")
    contrast, clusters = (
        pd.read_csv("found/contrast.csv"),
        pd.read_csv("found/clusters.csv", index_col="cluster"),
    )
    assert clusters.at[contrast.at[0, "group"], "known_type"] == "Dendritic"
    assert "CD74" in contrast.query("auroc > 0.9")["gene"].tolist()


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize("spread", [0, 1])
def test_ten_cells_alike_or_not_give_every_file(run, size, spread):
    counts = 1 + spread * np.random.default_rng(0).poisson(3, (10, 6))
    anndata.AnnData(counts.astype(np.float32)).write_h5ad("ten.h5ad")
    run(f"sketch ten.h5ad --size {size} -o s.h5ad -o s.zip -o s.html --all-cells all.csv")
    run(f"discover ten.h5ad --size {size} -o found")
    assert anndata.read_h5ad("s.h5ad").obs["sketch_weight"].sum() == 10
    assert pd.read_csv("found/clusters.csv")["estimated_cells"].sum() == 10


@pytest.mark.slow
def test_report_with_curves(run):
    run("report cells.h5ad --size 60 --method farthest --trials 2 --sizes 20,40 -o r.html")
    page = Path("r.html").read_text("utf-8")
    assert all(text in page for text in ("Farthest-first sampler", "Uniform sampler", "Samplers by size"))


@pytest.mark.filterwarnings("ignore:.* names are not unique")
@pytest.mark.slow
def test_every_public_file_can_be_exported(run, public_data):
    expected = json.loads((public_data / "formats/expected.json").read_text())
    for name in (name for name, facts in expected.items() if "refused" not in facts):
        dataset = explorer.load(public_data / "formats" / name)
        size, tenx = min(len(dataset.kept_rows), 4), "" if dataset.expression is None else "-o s.zip"
        run(f"sketch '{public_data}/formats/{name}' --size {size} --components 2 -o s.h5ad -o s.csv {tenx}")
        assert list(anndata.read_h5ad("s.h5ad").obs_names) == list(dataset.cell_ids[rows_in("s.csv")]), name
        assert not tenx or explorer.load("s.zip").n_cells == size, name
