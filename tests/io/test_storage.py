"""Every way of storing a matrix gives the same rows, without being held whole."""

import os
import pickle
import shutil
import subprocess
import sys
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from explorer.data import working_copy
from explorer.data.load import has_changed, load
from explorer.data.original import original_rows
from explorer.errors import InputError, Stopped
from explorer.io import hdf5, matrices, stored, tiled
from explorer.io.stamps import Stamp
from tests.data.files import annotated, barcodes, counts, dense, saved, write_loom, write_mtx, write_tenx

VALUES = counts(300, 40)
VALUES[[0, 17, 18, 299]] = 0
VALUES[:, [0, 5, 39]] = 0
GENES = [f"gene{number}" for number in range(40)]
CELLS = barcodes(300)
FORMS = {"csr": sparse.csr_matrix, "csc": sparse.csc_matrix, "dense": np.array}


def rewritten(path, keys, convert=np.asarray, **options):
    with h5py.File(path, "r+") as file:
        for key in keys:
            values = convert(file[key][...])
            del file[key]
            file.create_dataset(key, data=values, **options)
    return path


def h5ad(form, keys=(), convert=np.asarray, **options):
    return lambda folder: rewritten(
        saved(annotated(FORMS[form](VALUES)), folder / "a.h5ad"), keys, convert, **options
    )


def zarr(form):
    return lambda folder: saved(annotated(FORMS[form](VALUES)), folder / "a.zarr")


def odd_chunk(skip_filter):
    """Gzipped, but for a chunk of zeros that is never written, or another that is stored as it is."""

    def write(folder):
        path = h5ad("dense")(folder)
        with h5py.File(path, "r+") as file:
            del file["X"]
            stored = file.create_dataset("X", VALUES.shape, VALUES.dtype, chunks=(1, 40), compression="gzip")
            stored[1:] = VALUES[1:]
            if skip_filter:
                stored[0] = 0
                stored.id.write_direct_chunk((1, 0), VALUES[1].tobytes(), filter_mask=1)
        return path

    return write


PARTS = ("X/data", "X/indices")
WRITERS = {
    **{form: h5ad(form) for form in FORMS},
    **{f"zarr {form}": zarr(form) for form in FORMS},
    **{f"memory {form}": lambda _, form=form: annotated(FORMS[form](VALUES)) for form in FORMS},
    "zarr zip": lambda folder: shutil.make_archive(folder / "z", "zip", folder, zarr("csr")(folder).name),
    "contiguous": h5ad("csr", PARTS),
    "small chunks": h5ad("csr", PARTS, chunks=(13,)),
    "gzip": h5ad("csr", PARTS, chunks=(50,), compression="gzip"),
    "one gzip chunk": h5ad("csr", PARTS, chunks=(np.count_nonzero(VALUES),), compression="gzip"),
    "shuffled csc": h5ad("csc", PARTS, chunks=(50,), compression="gzip", shuffle=True),
    "lzf": h5ad("csr", PARTS, chunks=(50,), compression="lzf"),
    "big-endian": h5ad("csr", PARTS, lambda values: values.astype(values.dtype.newbyteorder(">"))),
    "8-bit indices": h5ad("csr", PARTS, lambda values: values.astype(np.uint8)),
    "64-bit indptr": h5ad("csr", ["X/indptr"], lambda values: values.astype(np.uint64)),
    "half floats": h5ad("dense", ["X"], lambda values: values.astype(np.float16)),
    "dense tiles": h5ad("dense", ["X"], chunks=(7, 9), compression="gzip"),
    "an unwritten chunk": odd_chunk(skip_filter=False),
    "a chunk that is not gzipped": odd_chunk(skip_filter=True),
    "dense bands": h5ad("dense", ["X"], chunks=(7, 40)),
    "dense by gene": h5ad("dense", ["X"], chunks=(300, 1)),
    "10x h5": lambda folder: write_tenx(folder / "a.h5", VALUES, CELLS, GENES),
    "loom": lambda folder: write_loom(folder / "a.loom", VALUES, CELLS, GENES),
    "mtx": lambda folder: write_mtx(folder / "a", VALUES, CELLS, GENES, ending=".gz"),
    "backed": lambda folder: anndata.read_h5ad(h5ad("csr")(folder), backed="r"),
}


@pytest.fixture
def tiny_tiles(monkeypatch):
    """Make a small matrix take the paths of a large one."""
    monkeypatch.setattr(tiled, "TILE_VALUES", 500)
    monkeypatch.setattr(tiled, "SPOOL_BYTES", 1000)
    monkeypatch.setattr(tiled, "DENSE_VALUES", 300)
    monkeypatch.setattr(matrices, "DENSE_VALUES", 300)
    monkeypatch.setattr(stored, "GATHER_VALUES", 200)


@pytest.mark.parametrize("copied_from", [1, 1000])
@pytest.mark.parametrize("form", WRITERS)
def test_blocks_and_takes_equal_the_matrix(form, copied_from, tmp_path, tiny_tiles, monkeypatch):
    monkeypatch.setattr(working_copy, "FEWEST_ROWS", copied_from)
    monkeypatch.setattr(working_copy, "BAND_ROWS", 64)
    dataset = load(WRITERS[form](tmp_path))
    rng = np.random.default_rng(1)
    assert list(dataset.cell_ids) == CELLS and list(dataset.gene_names) == GENES
    np.testing.assert_array_equal(dataset.stats.counts, VALUES.sum(axis=1))
    np.testing.assert_array_equal(dataset.stats.genes, (VALUES > 0).sum(axis=1))
    for expression in (dataset.expression, pickle.loads(pickle.dumps(dataset.expression))):
        picks = [rng.integers(0, 300, 50), np.arange(300), np.array([17, 0]), np.array([], np.int64)]
        reads = [(expression.take(rows), VALUES[rows]) for rows in picks]
        spans = [(0, 300), (17, 19), (123, 300), (5, 5)]
        reads += [(expression.block(*span), VALUES[slice(*span)]) for span in spans]
        for block, expected in reads:
            np.testing.assert_array_equal(block.toarray(), expected)
            assert (block.dtype, block.indices.dtype, block.indptr.dtype) == (np.float32, np.int32, np.int32)
            np.testing.assert_array_equal(block.indices, sparse.csr_array(expected).indices)


@pytest.mark.parametrize("form", ["csr", "contiguous", "dense", "dense bands"])
def test_uncompressed_blocks_do_not_wait_for_h5py(form, tmp_path, monkeypatch):
    dataset = load(WRITERS[form](tmp_path))
    monkeypatch.delattr(h5py, "File")
    np.testing.assert_array_equal(dataset.expression.block(5, 290).toarray(), VALUES[5:290])


def test_a_canonical_matrix_in_memory_is_not_copied():
    adata = annotated(sparse.csr_matrix(VALUES))
    block = load(adata).expression.block(10, 12)
    assert np.shares_memory(block.data, adata.X.data) and np.shares_memory(block.indices, adata.X.indices)


@pytest.mark.parametrize("on_disk", [False, True])
def test_unsorted_repeated_and_zero_entries_are_repaired_in_a_copy(on_disk, tmp_path):
    data, indices = np.array([1, 0, 2, 4, 0], np.float32), np.array([2, 1, 0, 2, 1])
    adata = annotated(sparse.csr_matrix((data.copy(), indices.copy(), [0, 4, 5]), shape=(2, 3)))
    dataset = load(saved(adata, tmp_path / "a.h5ad") if on_disk else adata)
    block = dataset.expression.block(0, 2)
    assert (block.data.tolist(), block.indices.tolist()) == ([2, 5], [0, 2])
    assert dataset.stats.genes.tolist() == [2, 0] and dataset.kept.tolist() == [True, False]
    assert (adata.X.data.tolist(), adata.X.indices.tolist()) == (data.tolist(), indices.tolist())


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(
    ("key", "damage", "message"),
    [
        ("X/indptr", lambda values: values.astype(np.int8), "overflows"),
        ("X/indptr", lambda values: values[:-1], "entries where"),
        ("X/indptr", lambda values: values // 2, "indptr ends at"),
        ("X/indices", lambda values: values[:-1], "indptr ends at"),
        ("X/indices", lambda values: values + 300, "outside the matrix"),
        ("X/indices", lambda values: -values, "outside the matrix"),
        ("X/indices", lambda values: values.astype(np.int64) + 2**32, "outside the matrix"),
        ("X/indices", lambda values: values / 2, "not whole numbers"),
    ],
)
def test_inconsistent_index_arrays_are_refused(form, key, damage, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(h5ad(form, [key], damage)(tmp_path))


def test_rows_beyond_two_billion_values_are_read(tmp_path):
    """The file is sparse: only its last row is written."""
    width, rows = 2**16, 2**15 + 2
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for key, kind in (("data", np.float32), ("indices", np.int32)):
            file.create_dataset(key, (rows * width,), kind, fill_time="never")[-width:] = np.arange(width)
        file["indptr"] = np.arange(rows + 1) * width
    with h5py.File(tmp_path / "a.h5") as file:
        arrays = [hdf5.hdf5_array(file[key], Stamp.of(tmp_path / "a.h5")) for key in file]
    matrix = tiled.sparse_matrix("X", arrays, (rows, width), by_gene=False)
    assert matrix.indptr[-2] > 2**31
    for block in (matrix.rows(rows - 1, rows), matrix.take(np.array([rows - 1]))):
        np.testing.assert_array_equal(block.toarray()[0], np.arange(width))
        assert block.indptr.dtype == np.int32


@pytest.mark.parametrize("form", ["gzip", "one gzip chunk", "shuffled csc", "dense tiles", "loom"])
def test_a_pass_in_many_blocks_decodes_a_chunk_about_once(form, tmp_path, tiny_tiles, monkeypatch):
    decoded = []
    decode = hdf5.GzipArray._decoded

    def counting(self, raw):
        values = decode(self, raw)
        decoded.append(values.size)
        return values

    monkeypatch.setattr(hdf5.GzipArray, "_decoded", counting)
    expression = load(WRITERS[form](tmp_path)).expression
    assert VALUES.size / 2 < sum(decoded) < 5 * VALUES.size
    decoded.clear()
    for start in range(0, 300, 10):
        expression.block(start, start + 10)
    assert sum(decoded) < 1.5 * VALUES.size


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_file_is_not_held_whole(form, tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "TILE_VALUES", 50_000)
    monkeypatch.setattr(tiled, "SPOOL_BYTES", 1000)
    monkeypatch.setattr("explorer.data.survey.BLOCK_ROWS", 32)
    monkeypatch.setattr("explorer.runtime.parallel.THREADS", 2)
    path = saved(annotated(FORMS[form](counts(4000, 1500))), tmp_path / "a.h5ad")
    tracemalloc.start()
    try:
        load(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 3


def test_another_process_reads_a_pickle_and_opening_imports_little(tmp_path):
    paths = [saved(annotated(FORMS[form](VALUES)), tmp_path / f"{form}.h5ad") for form in FORMS]
    (tmp_path / "pickle").write_bytes(pickle.dumps(load(paths).expression))
    script = """
import pickle, sys
from explorer.data import working_copy
from explorer.data.load import load
load(sys.argv[2])
print(int(pickle.load(open(sys.argv[1], "rb")).block(0, 900).sum()))
print("anndata" in sys.modules)
load(sys.argv[3])
print(sorted({"scanpy", "matplotlib", "sklearn"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path / "pickle", WRITERS["10x h5"](tmp_path), paths[0]]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.split() == [str(int(3 * VALUES.sum())), "False", "[]"]


def overwrite(path):
    """The same size, and the same modification time, as `cp -p` may leave."""
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(path.read_bytes()[::-1])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def swap(path):
    path.with_name("new").write_bytes(path.read_bytes()[::-1])
    path.with_name("new").replace(path)


@pytest.mark.parametrize("form", ["csr", "gzip", "lzf", "dense", "10x h5", "zarr csr", "zarr zip"])
@pytest.mark.parametrize("change", [overwrite, swap, os.remove, lambda path: os.truncate(path, 10)])
def test_a_changed_file_is_never_read(form, change, tmp_path):
    dataset = load(WRITERS[form](tmp_path))
    assert not has_changed(dataset)
    (path,) = dataset.source.paths
    if path.is_dir():
        path = next(file for file in (path / "X/data").rglob("0") if file.is_file())
    change(path)
    assert has_changed(dataset)
    for read in (
        dense,
        lambda _: dataset.expression.take(np.arange(9)),
        lambda _: original_rows(dataset, [3]),
    ):
        with pytest.raises(InputError, match="after it was opened"):
            read(dataset)


def test_a_working_copy_keeps_the_old_data(tmp_path):
    path = h5ad("csc")(tmp_path)
    dataset = load(path)
    saved(annotated(sparse.csc_matrix(VALUES + 1)), path)
    np.testing.assert_array_equal(dense(dataset), VALUES)
    np.testing.assert_array_equal(dense(load(path)), VALUES + 1)


def test_reopening_uses_the_cached_pass_until_the_file_changes(tmp_path):
    path, steps = h5ad("csr")(tmp_path), []
    first = load(path)
    again = load(path, progress=lambda step, _: steps.append(step))
    assert not any("Counting" in step for step in steps)
    assert again.source.fingerprint == first.source.fingerprint
    np.testing.assert_array_equal(again.stats.counts, VALUES.sum(axis=1))
    changed = load(saved(annotated(sparse.csr_matrix(2 * VALUES)), path))
    assert changed.source.fingerprint != first.source.fingerprint
    np.testing.assert_array_equal(changed.stats.counts, 2 * VALUES.sum(axis=1))


@pytest.mark.parametrize("form", ["csr", "csc", "mtx", "table"])
def test_opening_can_be_stopped(form, tmp_path):
    pd.DataFrame(VALUES, CELLS, GENES).to_csv(tmp_path / "a.csv")
    calls = []

    def stop(step, done):
        calls.append(step)
        if len(calls) > 1:
            raise Stopped

    with pytest.raises(Stopped):
        load(tmp_path / "a.csv" if form == "table" else WRITERS[form](tmp_path), progress=stop)


def test_a_file_that_anndata_holds_open_for_writing_is_read(tmp_path):
    adata = anndata.read_h5ad(h5ad("csr")(tmp_path), backed="r+")
    np.testing.assert_array_equal(dense(load(adata)), VALUES)
    adata.file.close()


def test_matrix_market_can_be_stopped_while_scipy_reads(tmp_path):
    folder = write_mtx(tmp_path, counts(4000, 200), barcodes(4000), [f"gene{n}" for n in range(200)])

    def stop(step, done):
        if step == "Reading matrix.mtx" and done > 0.5:
            raise Stopped

    with pytest.raises(Stopped):
        load(folder, progress=stop)
