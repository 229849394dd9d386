"""Files as other tools write them, and files that cannot be opened."""

import errno
import gzip
import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from explorer.data.labels import guess_label_column
from explorer.data.load import load
from explorer.data.original import original_rows
from explorer.data.summary import summary
from explorer.errors import InputError
from explorer.io import limits
from tests.data.files import (
    GENES,
    annotated,
    barcodes,
    counts,
    dense,
    saved,
    write_loom,
    write_mtx,
    write_tenx,
    write_tenx_group,
)

VALUES, CELLS = counts(), barcodes(30)


def test_public_files_have_their_expected_values(public_data):
    files = json.loads((public_data / "formats/expected.json").read_text())
    assert len(files) >= 38
    for name, expected in files.items():
        if "refused" in expected:
            with pytest.raises(InputError, match=expected["refused"]):
                load(public_data / "formats" / name)
            continue
        dataset = load(public_data / "formats" / name)
        found = json.loads(json.dumps(summary(dataset), allow_nan=False))
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-8, abs=0.005), name
        assert original_rows(dataset, [1, 0]).obs_names.tolist() == dataset.cell_ids[[1, 0]].tolist()


@pytest.mark.filterwarnings("ignore")
def test_annotations_of_public_files_are_those_that_anndata_reads(public_data):
    paths = sorted((public_data / "formats/h5ad").glob("*.h5ad"))
    assert len(paths) >= 10
    for path in paths:
        if "v0.11" not in path.name:
            obs, expected = load(path).obs, anndata.read_h5ad(path).obs
            assert obs.index.tolist() == expected.index.tolist(), path.name
            assert obs.to_csv(index=False) == expected.to_csv(index=False), path.name


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_every_kind_of_column_is_read(name, tmp_path):
    adata = annotated(
        VALUES[:3],
        text=["007", "None", "nan"],
        level=pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
        count=pd.array([1, None, 3], "Int32"),
        flag=pd.array([True, None, False], "boolean"),
        share=[0.5, np.nan, 2],
        maybe=pd.array(["x", None, "y"], "string"),
    )
    with anndata.settings.override(allow_write_nullable_strings=True):
        obs = load(saved(adata, tmp_path / name)).obs
    assert obs.to_csv() == adata.obs.to_csv()
    assert obs["level"].cat.ordered and obs["level"].cat.categories.tolist() == ["b", "a"]
    assert (obs["count"].dtype, obs["flag"].dtype) == ("Int32", "boolean")


def test_only_gene_expression_is_used(tmp_path):
    types = ["Antibody Capture", *["Gene Expression"] * 3, "Peaks", *["Gene Expression"] * 3]
    dataset = load(write_tenx(tmp_path / "a.h5", VALUES, CELLS, types=types))
    np.testing.assert_array_equal(dense(dataset), VALUES[:, [1, 2, 3, 5, 6, 7]])
    assert dataset.gene_ids[0] == "ENSG00000000001" and dataset.gene_names[0] == "MS4A1"
    np.testing.assert_array_equal(original_rows(dataset, [4]).X.toarray(), VALUES[[4]])


def test_genomes_with_different_cells_are_joined_by_barcode(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for genome, rows in (("hg19", [0, 1, 2]), ("mm10", [3, 1])):
            write_tenx_group(file.create_group(genome), VALUES[rows], [CELLS[row] for row in rows])
            file[genome]["genes"] = file[genome]["gene_names"] = np.array(
                [f"{genome}_{g}" for g in GENES], "S"
            )
    dataset = load(tmp_path / "a.h5")
    assert dataset.cell_ids.tolist() == CELLS[:4]
    expected = np.hstack([VALUES[:4] * [[1], [1], [1], [0]], VALUES[:4] * [[0], [1], [0], [1]]])
    np.testing.assert_array_equal(dense(dataset), expected)


def test_loom_attributes_become_labels_and_coordinates(tmp_path):
    pca = np.arange(90.0).reshape(30, 3)
    dataset = load(write_loom(tmp_path / "a.loom", VALUES, CELLS, Clusters=np.arange(30) % 3, pca=pca))
    assert guess_label_column(dataset) == "Clusters"
    np.testing.assert_array_equal(dataset.coordinates["pca"].read(), pca)


@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_holds_coordinates(order, tmp_path):
    points = np.random.default_rng(0).normal(size=(20, 5))
    np.save(tmp_path / "a.npy", np.asarray(points, order=order))
    dataset = load(tmp_path / "a.npy")
    assert dataset.expression is None and dataset.cell_ids[19] == "19"
    np.testing.assert_array_equal(
        dataset.coordinates["coordinates"].read(3, 9), points[3:9].astype(np.float32)
    )
    saved(original_rows(dataset, [2, 4]), tmp_path / "a.h5ad")
    assert anndata.read_h5ad(tmp_path / "a.h5ad").obs_names.tolist() == ["2", "4"]


def test_any_file_of_a_sample_opens_it_and_the_folder_opens_all(tmp_path):
    write_mtx(tmp_path, VALUES[:10], CELLS[:10], prefix="GSM1_liver_", ending=".gz")
    write_mtx(tmp_path, VALUES[10:], CELLS[10:], prefix="GSM2_lung_")
    for name in ("matrix.mtx", "barcodes.tsv", "features.tsv"):
        np.testing.assert_array_equal(dense(load(tmp_path / f"GSM2_lung_{name}")), VALUES[10:])
    both = load(tmp_path)
    np.testing.assert_array_equal(dense(both), VALUES)
    assert both.source.files == ("GSM1_liver", "GSM2_lung")
    with pytest.raises(InputError, match="given twice"):
        load(sorted(tmp_path.glob("GSM2*")))


@pytest.mark.parametrize("kind", [None, "zip", "gztar", "tar"])
def test_an_outs_folder_or_its_archive_gives_the_filtered_matrix(kind, tmp_path):
    write_mtx(tmp_path / "outs/raw_feature_bc_matrix", VALUES, CELLS, ending=".gz")
    write_mtx(tmp_path / "outs/filtered_feature_bc_matrix", VALUES[:9], CELLS[:9], ending=".gz")
    path = shutil.make_archive(tmp_path / "a", kind, tmp_path, "outs") if kind else tmp_path / "outs"
    np.testing.assert_array_equal(dense(load(path)), VALUES[:9])


@pytest.mark.parametrize(
    "lines",
    [
        GENES,
        [f"id{n}\t{g}" for n, g in enumerate(GENES)],
        ['"","x"', *(f'"{n}","{g}"' for n, g in enumerate(GENES))],
    ],
)
def test_gene_lists_have_one_to_three_columns(lines, tmp_path):
    (write_mtx(tmp_path, VALUES, CELLS) / "features.tsv").unlink()
    (tmp_path / "genes.tsv").write_bytes("\r\n".join(lines).encode())
    assert load(tmp_path).gene_names.tolist() == GENES


@pytest.mark.parametrize("values", [counts(200).astype(int), counts(200) / 3.0, counts(200) * 2.0**25])
@pytest.mark.parametrize("layout", ["as written", "by gene", "crlf", "cells in rows", "integer", "loose"])
def test_matrix_market_as_tools_write_it(values, layout, tmp_path):
    path = write_mtx(tmp_path, values, barcodes(200)) / "matrix.mtx"
    lines = path.read_text().splitlines()
    if layout == "by gene":
        lines[3:] = sorted(lines[3:])
    if layout == "integer":
        lines[0] = lines[0].replace("real", "integer")
    if layout == "loose":
        lines = ["\ufeff" + lines[0], *(f"\n{line} " for line in lines[1:])]
    if layout == "cells in rows":
        lines[2:] = ["{1} {0} {2}".format(*line.split()) for line in lines[2:]]
    path.write_bytes(("\r\n" if layout == "crlf" else "\n").join(lines).encode())
    np.testing.assert_allclose(dense(load(path)), values, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("barcodes.tsv", lambda text: "AAAA-1\n" + text, "8 features and 31 barcodes"),
        ("barcodes.tsv", None, "no barcodes.tsv beside it"),
        ("matrix.mtx", lambda text: text[: text.index("\n", 400)], "truncated"),
        ("matrix.mtx", lambda text: text + "1 1 1\n", "more entries than"),
        ("matrix.mtx", lambda text: text.replace("\n1 1 ", "\n9 1 "), "out of bounds"),
        ("matrix.mtx", lambda text: text.replace("general", "symmetric"), "does not begin with"),
    ],
)
def test_broken_10x_folders(name, change, message, tmp_path):
    path = write_mtx(tmp_path, VALUES.astype(int), CELLS) / name
    path.write_text(change(path.read_text())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        load(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_archives_write_nothing_outside_their_folder(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path / "home"))
    files = {path.name: path.read_bytes() for path in write_mtx(tmp_path / "in", VALUES, CELLS).iterdir()}
    members = {f"../../../{name}": data for name, data in files.items()} | {f"{tmp_path}/planted.csv": b"1"}
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(tmp_path / "a.tar", "w") as tar:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
            tar.addfile(link)
            for name, data in (members | {"link/through.csv": b"1"}).items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    np.testing.assert_array_equal(dense(load(tmp_path / f"a.{kind}")), VALUES)
    assert {path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".npz"} == before


@pytest.mark.parametrize(
    ("limit", "value", "names"),
    [
        ("TEXT_BYTES", 700, ["a.zip", "a.tar.gz", "a.csv", "a.csv.gz", "a"]),
        ("TEXT_VALUES", 50, ["a.csv", "a"]),
        ("ARCHIVE_MEMBERS", 2, ["a.zip", "a.tar.gz"]),
    ],
)
def test_limits_refuse(limit, value, names, tmp_path, monkeypatch):
    for kind in ("zip", "gztar"):
        shutil.make_archive(tmp_path / "a", kind, write_mtx(tmp_path / "a", VALUES, CELLS))
    for name in ("a.csv", "a.csv.gz"):
        pd.DataFrame(VALUES, CELLS, GENES).to_csv(tmp_path / name)
    monkeypatch.setattr(limits, limit, value)
    for name in names:
        with pytest.raises(InputError, match="than the limit of"):
            load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("seurat.rds", b"anything", "despite its name"),
        ("seurat.qs", b"anything", "saveRDS"),
        ("renamed.h5ad", gzip.compress(b"X\n\0\0\0\x03"), "truncated"),
        ("reads.txt.gz", gzip.compress(b"@read1\nACGTN\n+\nFFFFF\n"), r"FASTQ.*Cell Ranger"),
        ("counts.ods", b"PK\x03\x04", "CSV UTF-8"),
        ("a.h5ad", b"", "is empty"),
        ("a.h5ad", b"gene,a\nb,1\n", "not a .h5ad file"),
        ("a.h5ad", b"<!DOCTYPE html>", "a web page"),
        ("a.h5ad.gz", gzip.compress(b"\x89HDF\r\n\x1a\n"), "truncated"),
        ("a.npy.gz", gzip.compress(b"\x93NUMPY"), "gunzip"),
        ("a.zip", b"PK\x03\x04 and no more", "truncated"),
        ("a.csv.gz", gzip.compress(b"gene,a\n" * 100)[:-12], "truncated"),
        ("a.csv", "gene,cell1\nCD3É,1\n".encode("latin-1"), "encoding"),
        ("a.csv", "gene,cell1\nCD3D,1\n".encode("utf-16"), "encoding"),
        ("a.bin", bytes(range(256)), "nor a known format"),
        ("notes.txt", b"Some words.\nAnd a few more words here.\nBye\n", "table"),
        ("barcodes.tsv", b"AAAC-1\nAAAG-1\n", "one of the three files"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,  # gzip writes the time into its bytes
)
def test_other_files_are_recognised(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


@pytest.mark.parametrize(
    ("keys", "message"),
    [(["umi", "barcode_idx"], "filtered_feature_bc_matrix.h5"), (["x"], "not h5ad, loom")],
)
def test_other_hdf5_files_are_recognised(keys, message, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(dict.fromkeys(keys, (1, 2)))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.h5")


def test_missing_truncated_and_empty_data(tmp_path):
    path = saved(annotated(VALUES), tmp_path / "cut.h5ad")
    path.write_bytes(path.read_bytes()[:5000])
    cases = {path: "truncated", tmp_path / "no.h5ad": "There is no file", tmp_path: "holds no 10x matrix"}
    cases[saved(annotated(VALUES)[:0].copy(), tmp_path / "none.h5ad")] = "holds no cells"
    for source, message in (*cases.items(), (VALUES, "Give a path"), ([], "Give a path")):
        with pytest.raises(InputError, match=message):
            load(source)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (PermissionError(errno.EACCES, "denied"), "no permission"),
        (ImportError("DLL load failed"), "library .* does not load"),
    ],
)
def test_the_real_cause_is_reported(error, message, tmp_path, monkeypatch):
    path = saved(annotated(VALUES), tmp_path / "a.h5ad")

    def fail(*_):
        raise error

    monkeypatch.setattr(Path, "open", fail)
    with pytest.raises(InputError, match=message):
        load(path)


def test_unknown_encodings_are_named(tmp_path):
    path = saved(annotated(sparse.csr_matrix(VALUES), kind=["a", "b"] * 15), tmp_path / "a.h5ad")
    with h5py.File(path, "r+") as file:
        file["obs/kind"].attrs["encoding-type"] = "future-column"
    assert any("kind has an unknown encoding (future-column)" in note for note in load(path).notes)
    with h5py.File(path, "r+") as file:
        file["X"].attrs["encoding-type"] = "future-matrix"
    with pytest.raises(InputError, match=r"unknown encoding \(future-matrix\)"):
        load(path)
