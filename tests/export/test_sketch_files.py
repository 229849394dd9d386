import json
import shutil
import zipfile

import anndata
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, __version__, load
from explorer.analysis.transfer import transfer
from explorer.data.dataset import LoadOptions
from explorer.data.load import read_cells
from explorer.export.cells import all_cells, write_all_cells
from explorer.export.files import write_file
from explorer.io.matrices import CsrMatrix
from explorer.study.comparison import compare
from explorer.study.settings import Made, SketchSettings
from tests.export.examples import AWKWARD, EMPTY_ROWS, annotated, read_text_table, sketch_of


@pytest.fixture(scope="module")
def exported(sketch, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "sketch.h5ad"
    write_file(sketch, path)
    return path


def test_the_h5ad_holds_the_users_rows_untouched(sketch, adata, exported):
    found, expected = anndata.read_h5ad(exported), adata[sketch.indices]
    assert found.X.dtype == np.int32
    assert (found.X != expected.X).nnz == (found.raw.X != expected.raw.X).nnz == 0
    np.testing.assert_array_equal(found.layers["halves"], expected.layers["halves"])
    np.testing.assert_array_equal(found.obsm["spatial"], expected.obsm["spatial"])
    assert found.obs[adata.obs.columns].to_dict() == expected.obs.to_dict()
    assert list(found.obs.dtypes.map(str))[:4] == list(adata.obs.dtypes.map(str))
    assert found.var.to_dict() == expected.var.to_dict()
    assert list(found.uns["cell_type_colors"]) == adata.uns["cell_type_colors"]
    assert found.obs["sketch_row_0based"].tolist() == sketch.indices.tolist()
    assert found.obsm["X_sketch_tsne"].shape == (120, 2)
    np.testing.assert_array_equal(found.obsm["X_sketch_space"], sketch.study.points[sketch.indices])


def test_weights_count_the_nearest_cells_and_spare_the_users_column(sketch, exported):
    found, points = anndata.read_h5ad(exported), sketch.study.points[:, :20]
    nearest = cdist(points[sketch.study.rows], points[sketch.indices]).argmin(axis=1)
    assert found.uns["sketch_explorer"]["weight_column"] == "sketch_weight_2"
    assert found.obs["sketch_weight_2"].tolist() == np.bincount(nearest).tolist()


def test_the_record_has_exact_counts_settings_and_no_folder(adata, exported):
    record = anndata.read_h5ad(exported).uns["sketch_explorer"]
    counts = adata.obs["cell_type"].drop(adata.obs_names[EMPTY_ROWS]).value_counts()
    assert dict(zip(record["labels"]["names"], record["labels"]["source_cells"], strict=True)) == dict(counts)
    assert record["settings"]["sketch"] == {"method": "geometric", "size": 120, "seed": 0}
    assert (record["version"], record["source"]["cells_in_use"]) == (__version__, 398)
    assert b"private_folder" not in exported.read_bytes()


def test_the_fingerprint_follows_the_contents(source, exported, tmp_path):
    def fingerprint(path):
        write_file(sketch_of(path), tmp_path / "out.h5ad")
        return anndata.read_h5ad(tmp_path / "out.h5ad").uns["sketch_explorer"]["source"]["fingerprint"]

    changed = annotated()
    changed.X.data[0] += 1
    changed.write_h5ad(tmp_path / "changed.h5ad")
    own = anndata.read_h5ad(exported).uns["sketch_explorer"]["source"]["fingerprint"]
    assert (
        fingerprint(shutil.copy(source, tmp_path / "copy.h5ad"))
        == own
        != fingerprint(tmp_path / "changed.h5ad")
    )


def test_a_reopened_sketch_estimates_its_source_and_can_be_sketched_again(sketch, exported, tmp_path):
    again = sketch_of(exported, drawn=SketchSettings(40))
    np.testing.assert_allclose(compare(again).estimated, compare(sketch).totals, atol=4)
    write_file(again, tmp_path / "second.h5ad")
    assert load(tmp_path / "second.h5ad").weights.sum() == 398


def test_writing_reads_only_the_sketchs_rows(sketch, exported, tmp_path, monkeypatch):
    taken, take = [], CsrMatrix._take
    monkeypatch.setattr(CsrMatrix, "rows", lambda *_: pytest.fail("a block of all rows was read"))
    monkeypatch.setattr(CsrMatrix, "_take", lambda self, rows: taken.append(len(rows)) or take(self, rows))
    write_file(sketch, tmp_path / "sketch.h5ad")
    assert taken == [120, 120]


def test_columns_of_a_label_table_that_h5ad_cannot_name(source, tmp_path):
    (tmp_path / "labels.csv").write_text(
        "cell,CD4/CD8,_index\n" + "".join(f"c0-{n:03},t{n % 2},x{n}\n" for n in range(300))
    )
    sketch = sketch_of(
        source, labels="CD4/CD8", options=LoadOptions(label_table=str(tmp_path / "labels.csv"))
    )
    write_file(sketch, tmp_path / "sketch.h5ad")
    obs = anndata.read_h5ad(tmp_path / "sketch.h5ad").obs
    assert obs["CD4_CD8"].isna().tolist() == (sketch.indices >= 300).tolist()
    assert str(tmp_path).encode() not in (tmp_path / "sketch.h5ad").read_bytes()


def test_unlabelled_data_keeps_its_reference_clusters(sketch, tmp_path):
    unlabelled = sketch.using(labels=Made.REFERENCE)
    write_file(unlabelled, tmp_path / "sketch.h5ad")
    labels = unlabelled.types()
    expected = [labels.names[code] for code in labels.codes[sketch.indices]]
    assert anndata.read_h5ad(tmp_path / "sketch.h5ad").obs["sketch_reference"].tolist() == expected


def test_scanpy_reads_the_10x_folder_and_the_zip_is_the_same(sketch, adata, tmp_path):
    import scanpy

    write_file(sketch, tmp_path / "folder")
    write_file(sketch, tmp_path / "packed.zip")
    found, expected = scanpy.io.read_10x_mtx(tmp_path / "folder"), adata[sketch.indices]
    assert (found.X != expected.X).nnz == 0
    assert (list(found.obs_names), list(found.var_names)) == (list(expected.obs_names), list(adata.var_names))
    metadata = read_text_table(tmp_path / "folder/metadata.csv")
    assert metadata.iloc[:, 0].tolist() == list(found.obs_names)
    assert set(metadata["cell_type"]) == {"'=1+1", *AWKWARD[1:]}
    with zipfile.ZipFile(tmp_path / "packed.zip") as archive:
        for path in (tmp_path / "folder").iterdir():
            assert archive.read(f"packed/{path.name}") == path.read_bytes()


def test_the_10x_folder_prefers_counts_and_numbers_repeated_barcodes(tmp_path):
    logged = annotated()
    logged.X = logged.X.astype(np.float32).log1p()
    logged.obs_names = ["same", "same.1"] * 200
    logged.write_h5ad(tmp_path / "logged.h5ad")
    sketch = sketch_of(tmp_path / "logged.h5ad")
    write_file(sketch, tmp_path / "folder")
    found = load(tmp_path / "folder")
    assert found.cell_ids.is_unique
    assert found.stats.counts.sum() == annotated().X[sketch.indices].sum()
    assert json.loads((tmp_path / "folder/sketch.json").read_text())["matrix_written"] == "raw"


def test_another_10x_folder_is_not_overwritten_but_an_earlier_sketch_is(sketch, tmp_path):
    write_file(sketch, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    write_file(sketch, tmp_path)
    assert list(load(tmp_path).cell_ids) == list(sketch.study.dataset.cell_ids[sketch.indices])
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (tmp_path / "sketch.json").unlink()
    with pytest.raises(InputError, match="another 10x matrix"):
        write_file(sketch, tmp_path)


def test_all_cells_have_the_transferred_cluster_and_their_nearest_cells_votes(sketch, tmp_path):
    table, rows, clusters = all_cells(sketch), sketch.indices, sketch.clusters()
    assert np.flatnonzero(table["in_sketch"]).tolist() == rows.tolist()
    assert np.flatnonzero(~table["in_use"]).tolist() == EMPTY_ROWS
    assert table.loc[EMPTY_ROWS, ["nearest_cell_id", "cluster", "vote_share"]].isna().all(axis=None)
    moved = transfer(sketch.study.points, rows, clusters)
    for column in ("confidence", "unfamiliar"):
        np.testing.assert_array_equal(table[column], getattr(moved, column))
    for row in np.setdiff1d(sketch.study.rows, rows):
        voters = cdist(sketch.study.points[[row]], sketch.study.points[rows])[0].argsort()[:5]
        votes = clusters[voters].tolist()
        assert table.at[row, "nearest_row_0based"] == rows[voters[0]]
        assert table.at[row, "cluster"] == moved.labels[row]
        assert table.at[row, "vote_share"] == pytest.approx(votes.count(moved.labels[row]) / 5)
    write_all_cells(sketch, tmp_path / "all.csv")
    assert read_cells(sketch.study.dataset, tmp_path / "all.csv").tolist() == rows.tolist()


def test_a_users_column_called_cluster_is_kept_apart(sketch, adata):
    table = all_cells(sketch.using(labels="cluster"))
    assert table["cluster_2"].astype(int).tolist() == adata.obs["cluster"].tolist()
