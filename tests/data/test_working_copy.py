"""The working copy saves reading the file again, and whatever happens to it, changes no value."""

import errno
import os
import pickle
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from explorer.data import cache, working_copy
from explorer.data.load import load
from explorer.data.original import original_rows
from explorer.errors import Stopped
from explorer.io import hdf5, tiled
from tests.data.files import annotated, barcodes, counts, write_loom, write_tenx

VALUES = counts(100, 30)
GENES = [f"gene{number}" for number in range(30)]


def gzipped(path, values):
    annotated(values).write_h5ad(path, compression="gzip")
    return path


WRITERS = {
    "csr": lambda folder: gzipped(folder / "a.h5ad", sparse.csr_matrix(VALUES)),
    "csc": lambda folder: gzipped(folder / "a.h5ad", sparse.csc_matrix(VALUES)),
    "dense": lambda folder: gzipped(folder / "a.h5ad", VALUES),
    "loom": lambda folder: write_loom(folder / "a.loom", VALUES, barcodes(100), GENES),
    "10x": lambda folder: write_tenx(folder / "a.h5", VALUES, barcodes(100), GENES),
}


@pytest.fixture(autouse=True)
def small_bands(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(working_copy, "FEWEST_ROWS", 1)
    monkeypatch.setattr(working_copy, "BAND_ROWS", 16)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def bands():
    return sorted(cache.folder().glob("*.rows"))


def assert_whole(dataset, values=VALUES):
    np.testing.assert_array_equal(dataset.expression.block(0, 100).toarray(), values)
    np.testing.assert_array_equal(
        dataset.expression.take(np.array([99, 3, 40])).toarray(), values[[99, 3, 40]]
    )


@pytest.mark.parametrize("form", WRITERS)
def test_a_reopened_file_is_read_from_its_copy_alone_in_other_processes_too(form, tmp_path, monkeypatch):
    load(path := WRITERS[form](tmp_path))
    monkeypatch.delattr(tiled, "_written")  # by which a matrix is rearranged
    monkeypatch.setattr(hdf5.GzipArray, "_read", None)
    monkeypatch.delattr(hdf5, "_chunk_places")
    dataset = load(path)
    assert len(bands()) == 7 and dataset.expression.take(np.arange(0)).shape == (0, 30)
    assert_whole(dataset)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(dataset.expression)).block(0, 100).toarray(), VALUES
    )
    np.testing.assert_array_equal(dense(original_rows(dataset, [7, 2]).X), VALUES[[7, 2]])


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_genes_out_of_order_are_sorted_once_and_stay_so_without_the_copy(compression, tmp_path):
    mirrored = sparse.csr_matrix(VALUES[:, ::-1])
    backwards = sparse.csr_matrix((mirrored.data, 29 - mirrored.indices, mirrored.indptr), VALUES.shape)
    annotated(backwards).write_h5ad(tmp_path / "a.h5ad", compression=compression)
    dataset = load(tmp_path / "a.h5ad")
    assert bands() and dataset.expression.clean
    for _ in range(2):
        assert dataset.expression.block(0, 100).indices.tolist() == np.nonzero(VALUES)[1].tolist()
        assert_whole(dataset)
        cache.clear()


def test_plain_csr_needs_no_copy(tmp_path):
    annotated(sparse.csr_matrix(VALUES)).write_h5ad(tmp_path / "a.h5ad")
    assert_whole(load(tmp_path / "a.h5ad"))
    assert not bands()


@pytest.mark.parametrize("form", [sparse.csr_matrix, np.array])
@pytest.mark.parametrize(
    ("kind", "odd"),
    [("f4", 0.5), ("f4", 65_536), ("f4", np.nan), ("f8", 1 + 1e-12), ("i8", 2**40), ("i2", -1), ("u1", 255)],
)
def test_exports_get_the_files_own_values_and_types(kind, odd, form, tmp_path):
    values = VALUES.astype(kind)
    values[20, 4] = odd
    taken = original_rows(load(gzipped(tmp_path / "a.h5ad", form(values))), np.arange(100)).X
    assert bands() and taken.dtype == kind and sparse.issparse(taken) == (form is not np.array)
    np.testing.assert_array_equal(dense(taken), values)


def test_genes_beyond_16_bits_keep_their_places(tmp_path):
    values = sparse.hstack([sparse.csr_matrix((100, 65_520)), VALUES], "csr", np.float32)
    block = load(gzipped(tmp_path / "a.h5ad", values)).expression.block(0, 100)
    assert bands() and not (block != values).nnz


def test_damage_to_any_byte_gives_no_wrong_value_and_is_mended_at_the_next_opening(tmp_path):
    dataset = load(path := WRITERS["csr"](tmp_path))
    whole = (band := bands()[-1]).read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, b"", whole[:-20], whole[:-100] + bytes(100)]:
        band.write_bytes(damaged)
        np.testing.assert_array_equal(dataset.expression.block(96, 100).toarray(), VALUES[96:])
    load(path)
    assert band.read_bytes() == whole


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_the_cache_may_be_cleared_while_the_file_is_open(form, tmp_path):
    dataset = load(WRITERS[form](tmp_path))
    assert cache.clear() > VALUES.size
    with ThreadPoolExecutor(4) as jobs:
        list(jobs.map(assert_whole, [dataset] * 4))
    assert_whole(dataset)


def test_a_rewritten_file_gets_a_copy_of_its_own(tmp_path):
    load(WRITERS["csr"](tmp_path))
    assert_whole(load(gzipped(tmp_path / "a.h5ad", sparse.csr_matrix(VALUES[::-1]))), VALUES[::-1])


@pytest.mark.parametrize("form", ["csr", "csc", "loom"])
def test_a_disk_that_fills_up_costs_only_time_and_gets_its_room_back(form, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write = working_copy.WorkingCopy._write
    monkeypatch.setattr(working_copy.WorkingCopy, "_write", lambda *at: (full if at[1] == 5 else write)(*at))
    monkeypatch.setattr(tiled, "SPOOL_BYTES", 0)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    assert_whole(load(WRITERS[form](tmp_path)))
    assert not bands()


def test_a_process_that_may_cache_nothing_leaves_what_others_cached(tmp_path, monkeypatch):
    load(WRITERS["10x"](tmp_path))
    before = cache.size()
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")
    assert_whole(load(WRITERS["csc"](tmp_path)))
    assert cache.size() == before > 0


def test_a_cache_of_no_size_or_on_a_full_disk_gets_no_copy(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")
    assert_whole(load(path := WRITERS["csc"](tmp_path)))
    assert cache.size() == 0
    monkeypatch.delenv(cache.LIMIT_VARIABLE)
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(0))
    assert_whole(load(path))
    assert not bands()


def test_a_copy_larger_than_the_cache_is_kept_in_part_and_does_not_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(working_copy, "BAND_ROWS", 2)
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "8e-6")
    path = WRITERS["csr"](tmp_path)
    for _ in range(3):
        assert_whole(load(path))
        assert 0 < len(bands()) < 50 and cache.size() <= 8000


def test_stopping_keeps_the_bands_that_are_done(tmp_path, monkeypatch):
    def stop(step, done):
        if "working copy" in step and done > 0:
            raise Stopped

    monkeypatch.setattr(working_copy, "BAND_ROWS", 1)
    with pytest.raises(Stopped):
        load(path := WRITERS["csr"](tmp_path), progress=stop)
    done = {band: band.stat().st_ino for band in bands()}
    assert_whole(load(path))
    assert 0 < len(done) < len(bands()) and all(band.stat().st_ino == was for band, was in done.items())
