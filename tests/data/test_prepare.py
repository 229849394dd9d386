import os
import subprocess
import sys
import tracemalloc

import anndata
import numpy as np
import pytest
import scanpy as sc
from scipy.linalg import eigh
from scipy.sparse import csr_matrix

from explorer.data import blocks, cache
from explorer.data.load import load
from explorer.data.normalise import log_normalised
from explorer.data.prepare import prepare, resolve, spaces
from explorer.data.recipes import RECIPES
from explorer.data.samples import pbmc_path, write_simulated
from explorer.data.simulate import simulate
from explorer.errors import InputError, Stopped
from explorer.runtime.parallel import serial_blas

pytestmark = pytest.mark.filterwarnings("ignore:zero-centering")


@pytest.fixture(scope="module")
def cells():
    return simulate(2500, 2400, depth=600)


def logged(data):
    data = data.copy()
    sc.pp.normalize_total(data, target_sum=1e4)
    sc.pp.log1p(data)
    return data


@serial_blas()
def exact_components(matrix, count):
    matrix, genes = matrix - matrix.mean(axis=0, dtype=np.float64), matrix.shape[1]
    return matrix @ eigh(matrix.T @ matrix, subset_by_index=(genes - count, genes - 1))[1][:, ::-1]


def dense_features(data, recipe):
    if recipe == "log":
        return logged(data).X.toarray()
    return data.X.toarray() / np.linalg.norm(data.X.toarray(), axis=1, keepdims=True)


def assert_same_components(points, expected, tolerance=1e-3):
    signs = np.sign((points * expected).sum(axis=0))
    assert (
        np.linalg.norm(points * signs - expected, axis=0) < tolerance * np.linalg.norm(expected, axis=0)
    ).all()


def test_log_normalised_is_scanpys(cells):
    fractional = cells[:300].copy()
    fractional.X.data *= np.random.default_rng(0).lognormal(0, 2, fractional.X.nnz).astype("f4")
    for data in (cells, fractional):
        np.testing.assert_allclose(log_normalised(data.X, "counts").data, logged(data).X.data, rtol=1e-5)


@pytest.mark.parametrize("source", ["real", "simulated", "deep"])
def test_hvg_gives_scanpys_components(cells, source):
    data = anndata.read_h5ad(pbmc_path()) if source == "real" else cells
    if source == "deep":
        data = simulate(1200, 2500, depth=40_000)
    expected = logged(data)
    sc.pp.highly_variable_genes(expected, n_top_genes=2000, subset=True)
    sc.pp.scale(expected, max_value=10)
    assert_same_components(prepare(load(data), "hvg"), exact_components(expected.X, 50), 5e-3)


@pytest.mark.parametrize("recipe", ["log", "l2"])
@pytest.mark.parametrize("depth", [30, 3000])
def test_few_genes_are_decomposed_exactly(recipe, depth):
    data = simulate(1500, 400, depth=depth)
    assert_same_components(
        prepare(load(data), recipe, 20), exact_components(dense_features(data, recipe), 20)
    )


@pytest.mark.parametrize("recipe", ["log", "l2"])
def test_all_genes_capture_nearly_the_exact_variance(cells, recipe):
    points, exact = prepare(load(cells), recipe), exact_components(dense_features(cells, recipe), 100)
    assert points.shape == (2500, 100) and points.dtype == np.float32
    assert 0.96 < points.var(axis=0).sum() / exact.var(axis=0).sum() <= 1.0001
    assert_same_components(points[:, :3], exact[:, :3], 0.01)


@pytest.mark.parametrize("recipe", RECIPES)
def test_logged_and_normalised_values_give_what_counts_give(cells, recipe):
    per_million = cells.copy()
    sc.pp.normalize_total(per_million, target_sum=1e6)
    expected = prepare(load(cells), recipe, 10)
    for data in (logged(cells), per_million):
        assert_same_components(prepare(load(data), recipe, 10), expected, 0.01)


def test_scaled_values_are_used_as_they_are():
    values = np.random.default_rng(0).normal(size=(300, 40)).astype("f4") * np.arange(1, 41, dtype="f4")
    assert_same_components(prepare(load(anndata.AnnData(values)), "hvg", 5), exact_components(values, 5))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("share", [0.9, 0.2])
def test_cells_left_out_are_nan_and_change_nothing(cells, recipe, share):
    kept = np.random.default_rng(0).random(cells.n_obs) < share
    points = prepare(load(cells).narrowed(np.flatnonzero(kept)), recipe, 10)
    assert np.isnan(points[~kept]).all()
    assert np.array_equal(points[kept], prepare(load(cells[kept].copy()), recipe, 10))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("shape", [(1, 30), (2, 3000), (10, 3000), (50, 1), (50, 3)])
def test_tiny_data_gives_as_many_components_as_it_has(recipe, shape):
    data = anndata.AnnData(csr_matrix(np.random.default_rng(0).poisson(2, shape).astype("f4") + 1))
    points = prepare(load(data), recipe)
    assert points.shape == (shape[0], max(1, min(shape[0] - 1, shape[1]))) and np.isfinite(points).all()
    if recipe != "hvg":
        total = dense_features(data, recipe).var(axis=0).sum()
        assert points.var(axis=0).sum() == pytest.approx(total, rel=1e-3, abs=1e-9)


@pytest.mark.parametrize("recipe", RECIPES)
def test_identical_cells_get_identical_coordinates(cells, recipe):
    points = prepare(load(anndata.AnnData(cells.X[np.zeros(40, int)])), recipe)
    assert np.isfinite(points).all() and (points == points[0]).all()


@pytest.mark.parametrize("recipe", ["hvg", "log"])
@pytest.mark.slow
def test_storage_threads_and_memory_change_no_bit(cells, recipe, tmp_path, monkeypatch):
    expected = prepare(load(cells), recipe, 10)
    by_gene = cells.copy()
    by_gene.X = by_gene.X.tocsc()
    by_gene.write_h5ad(tmp_path / "cells.h5ad", compression="gzip")
    script = f"""
import numpy
from explorer.data import blocks, load, prepare
blocks.KEEP_BYTES = 0
numpy.save("points.npy", prepare.prepare(load.load("cells.h5ad"), "{recipe}", 10))
"""
    threads = {"NUMBA_NUM_THREADS": "5", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | threads, check=True)
    assert np.array_equal(np.load(tmp_path / "points.npy"), expected)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "KEEP_BYTES", 0)
    monkeypatch.setattr("explorer.runtime.parallel.THREADS", 1)
    peaks = []
    for n_cells in (8000, 32_000):
        write_simulated(tmp_path / "cells.h5ad", n_cells, 1000)
        dataset = load(tmp_path / "cells.h5ad")
        tracemalloc.start()
        prepare(dataset, "log", 5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_the_cache_serves_only_the_same_file_and_settings(cells, tmp_path):
    def computed(dataset, *settings):
        steps = []
        points = prepare(dataset, *settings, progress=lambda step, done: steps.append(step))
        return bool(steps), points

    path, data = tmp_path / "cells.h5ad", cells[:400, :500].copy()
    data.layers["other"] = data.X[::-1]
    data.write_h5ad(path)
    (fresh, first), (again, second) = computed(load(path)), computed(load(path))
    assert fresh and not again and np.array_equal(first, second)
    assert computed(load(path), "log")[0] and computed(load(path), "hvg", 5)[0]
    assert computed(load(path, matrix="other"))[0] and computed(load(path).narrowed(np.arange(300)))[0]
    before = path.stat()
    data.X.data[:500] += 9
    data.write_h5ad(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert np.array_equal(prepare(load(path)), prepare(load(data)))
    assert not np.array_equal(prepare(load(path)), first)


def test_stopping_stores_nothing(cells, tmp_path):
    def stop(step, done):
        if step == "Placing cells":
            raise Stopped

    cells.write_h5ad(tmp_path / "cells.h5ad")
    dataset = load(tmp_path / "cells.h5ad")
    before = cache.size()
    with pytest.raises(Stopped):
        prepare(dataset, progress=stop)
    assert cache.size() == before


def test_auto_is_a_narrow_stored_pca_and_never_a_map_where_there_is_expression(cells):
    data = cells[:50].copy()
    data.obsm["X_umap"] = np.zeros((50, 2))
    assert (resolve(load(data)), resolve(load(data), "plain")) == ("even", "hvg")
    data.obsm["X_pca"] = np.random.default_rng(0).normal(size=(50, 8)).astype("f4")
    dataset = load(data).narrowed(np.arange(1, 50))
    assert set(spaces(dataset)) == {"even", "hvg", "log", "l2", "X_pca", "X_umap"}
    points = prepare(dataset, n_components=3)
    assert np.isnan(points[0]).all() and np.array_equal(points[1:], data.obsm["X_pca"][1:, :3])
    assert np.isnan(prepare(dataset)[0]).all() and np.isfinite(data.obsm["X_pca"]).all()


def test_bad_requests_are_named(cells):
    dataset = load(cells)
    only_points = load(anndata.AnnData(obs=cells.obs[:9], obsm={"X_pca": np.ones((9, 4))}))
    for request, message in [
        ((dataset, "tsne"), "no space called 'tsne'"),
        ((dataset, "hvg", 0), "from 1 to 1,000"),
        ((dataset, "hvg", 2.5), "whole number"),
        ((dataset.narrowed(np.arange(0)),), "Every cell is left out"),
        ((load(anndata.AnnData(cells.X * 100), scale="logged"), "l2"), "marked as logged"),
        ((only_points, "hvg"), "needs expression"),
        ((only_points, "even"), "needs expression"),
        ((only_points, "X_pca_even"), "no space called"),
        ((only_points, "auto", 5), "from 1 to 4"),
    ]:
        with pytest.raises(InputError, match=message):
            prepare(*request)
