import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from explorer.data.simulate import simulate_points
from explorer.errors import InputError
from explorer.measures.mixing import mixing
from explorer.workflows import integrators
from explorer.workflows.integration import integrate


@pytest.fixture(scope="module")
def cells():
    batches = np.random.default_rng(0).choice(3, 3000, p=[0.6, 0.37, 0.03])
    points, types = simulate_points(3000, 20, batches=batches)
    return points, batches, types


def needs(method):
    if hint := integrators.missing_integrator(method):
        pytest.skip(hint)


def neighbours(points):
    return NearestNeighbors(n_neighbors=15).fit(points).kneighbors(return_distance=False)


def test_an_integrator_that_changes_nothing_moves_nothing(cells):
    points, batches, _ = cells
    assert np.array_equal(integrate(points, batches, list, size=200), points)


def test_moves_follow_the_definition(cells):
    points, batches, _ = cells
    given = []

    def bend(sketches):
        given.extend(sketch.copy() for sketch in sketches)
        for sketch in sketches:
            sketch += np.sin(sketch)  # In place, as Scanorama works.
        return sketches

    result = integrate(points, batches, bend, size=200)
    assert sorted(map(len, given)) == [np.sum(batches == 2), 200, 200]
    for batch, sketch in zip(pd.unique(batches), given, strict=True):
        members = points[batches == batch]
        expected = members + np.sin(members)
        if len(sketch) < len(members):
            distances = cdist(members, sketch)
            closest = distances.min(axis=1)
            weights = np.exp(-0.5 * (distances / (np.median(closest[closest > 0]) / 2)) ** 2)
            ranks = cdist(sketch, sketch).argsort().argsort()
            anchors = np.flatnonzero((np.arange(200) % 8 == 0) | (ranks[::8] >= 48).all(axis=0))
            of_cells, of_sketch = (
                anchors[cdist(x, sketch[anchors]).argmin(axis=1)] for x in (members, sketch)
            )
            weights[(ranks[of_cells] >= 48) & (of_cells[:, None] != of_sketch)] = 0
            expected = members + weights @ np.sin(sketch) / weights.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(result[batches == batch], expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_type_follows_its_own_sketch_cell(seed):
    rng = np.random.default_rng(seed)
    points, rare = rng.normal(size=(4000, 5)), rng.permutation(4000)[:12]
    points[rare] = 40 + points[rare] / 100

    def lift_the_rare(sketches):
        return [sketch + 7 * (sketch[:, :1] > 20) for sketch in sketches]

    result = integrate(points, np.arange(4000) % 2, lift_the_rare, seed, size=400, sampler="farthest")
    np.testing.assert_allclose(result, lift_the_rare([points])[0], atol=1e-3)


def test_batches_in_runs_move_as_when_interleaved(cells):
    points, batches, _ = cells
    order = np.argsort(pd.factorize(batches)[0], kind="stable")

    def moved(rows):
        return integrate(points[rows], batches[rows], lambda parts: map(np.sin, parts), size=200)

    assert np.array_equal(moved(order), moved(np.arange(3000))[order])


def test_cells_that_all_repeat_sketch_cells_move_exactly_with_them():
    points = np.tile(np.random.default_rng(0).normal(0, 10, (101, 5)), (20, 1))
    batches = np.arange(len(points)) % 2
    result = integrate(
        points, batches, lambda parts: [2 * part for part in parts], size=101, sampler="farthest"
    )
    np.testing.assert_allclose(result, 2 * points, atol=1e-3)


def test_every_usable_cell_is_moved_however_far_out_or_unlabelled(cells):
    points, batches = cells[0].copy(), cells[1].astype(object)
    points[5], points[6], batches[10:20] = 3000, np.nan, None
    result = integrate(
        points, batches, lambda parts: [part + 1 for part in parts], size="1%", sampler="uniform"
    )
    np.testing.assert_allclose(result, points + 1, atol=1e-3)


@pytest.mark.parametrize("method", integrators.INTEGRATORS)
def test_simulated_batches_are_brought_together_repeatably(method):
    needs(method)
    batches = np.arange(3000) % 3
    points = simulate_points(3000, 20, batches=batches)[0]
    result = integrate(points, batches, method, size=300)
    assert mixing(points, batches) < 0.5 and mixing(result, batches) > 0.85
    assert np.array_equal(result, integrate(points, batches, method, size=300))


@pytest.mark.parametrize("method", integrators.INTEGRATORS)
@pytest.mark.parametrize("size", [5, 10])
def test_tiny_and_square_sketches_work(method, size):
    needs(method)
    batches = np.arange(60) % 2
    points = simulate_points(60, 20, batches=batches)[0]
    result = integrate(points, batches, method, size=size)
    assert result.shape == points.shape and np.isfinite(result).all()


@pytest.mark.parametrize("method", integrators.INTEGRATORS)
@pytest.mark.slow
def test_cell_lines_mix_as_with_all_cells_and_keep_their_structure(public_data, method):
    needs(method)
    data = anndata.read_h5ad(public_data / "real" / "zheng2017_293t_jurkat_9478_pca.h5ad")
    points, batches, lines = data.obsm["X_pca"], data.obs["dataset"], data.obs["cell_type"].to_numpy()
    full, result = (integrate(points, batches, method, size=size) for size in ("100%", "10%"))
    assert mixing(points, batches) < 0.3 and mixing(full, batches) > 0.5
    assert abs(mixing(result, batches) - mixing(full, batches)) < 0.03
    assert np.mean(lines[neighbours(result)] == lines[:, None]) > 0.99
    for rows in data.obs.groupby(["dataset", "cell_type"], observed=True).indices.values():
        before, after = neighbours(points[rows]), neighbours(result[rows])
        assert (before[:, :, None] == after[:, None]).any(axis=2).mean() > 0.9


@pytest.mark.slow
def test_scanorama_leaves_the_global_generator_alone():
    needs("scanorama")
    script = """
import numpy as np
from explorer.workflows.integrators import scanorama
np.random.seed(5)
scanorama(list(np.random.default_rng(0).normal(size=(2, 50, 3))), 0)
assert np.random.rand() == np.random.RandomState(5).rand()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_integrator_says_how_to_install_it(cells, monkeypatch):
    monkeypatch.setitem(sys.modules, "harmonypy", None)
    with pytest.raises(InputError, match='-m pip install "harmonypy'):
        integrate(*cells[:2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"batches": np.zeros(3000)}, "one batch"),
        ({"batches": np.arange(3000)}, "too small"),
        ({"batches": "batch"}, "for each of the 3,000"),
        ({"method": "seurat"}, "no integrator"),
        ({"sampler": "best"}, "no sampler"),
        ({"size": 1, "method": "harmony"}, "fewer than 10"),
        ({"size": 0}, "size of 0"),
        ({"method": lambda parts: parts[:1]}, "shapes"),
        ({"method": lambda parts: None}, "shapes"),
        ({"method": lambda parts: [part * np.nan for part in parts]}, "not numbers"),
    ],
)
def test_bad_input_is_named(cells, change, message):
    with pytest.raises(InputError, match=message):
        integrate(**{"points": cells[0], "batches": cells[1], "method": list, "size": 100, **change})


def test_mixing_is_the_mean_entropy_of_clusters():
    islands = np.repeat(np.arange(20), 40)
    points = np.eye(20)[islands]
    assert mixing(points, islands % 2) == 0
    assert mixing(points, np.arange(800) % 4) == pytest.approx(1)
    quarter = -(0.25 * np.log2(0.25) + 0.75 * np.log2(0.75))
    assert mixing(points, (np.arange(800) % 4 == 0) & (islands < 10)) == pytest.approx(quarter / 2)
