"""What the balanced sampler adds to the contract: small populations, and no taste for noise."""

import numpy as np
import pytest
from anndata import AnnData
from scipy.spatial.distance import cdist

from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.data.samples import pbmc_path
from explorer.measures.hausdorff import hausdorff
from explorer.rare import rarity
from explorer.rare.judged import Judged
from explorer.rare.verdict import Verdict
from explorer.runtime.progress import silent
from explorer.samplers import balanced
from explorer.samplers.sketcher import Sketcher
from tests.geometry.shapes import SHAPES, shaped

SEEDS = range(5)


def mixture(sizes, dimensions, distance=9.0):
    """Clusters of unit noise whose centres are about `distance` from one another, in shuffled rows."""
    rng = np.random.default_rng(dimensions)
    types = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    if dimensions >= len(sizes):
        centres = np.eye(len(sizes), dimensions) * distance / 2**0.5
    else:
        centres = np.outer(np.arange(len(sizes)), np.eye(dimensions)[0]) * distance
    return (centres[types] + rng.normal(size=(len(types), dimensions))).astype(np.float32), types


def counts(points, types, size, method="balanced"):
    """Cells of each type in the sketch, a row for each seed."""
    sketcher = Sketcher(points)
    drawn = [types[sketcher.draw(size, method, seed).indices] for seed in SEEDS]
    return np.array([np.bincount(found, minlength=types.max() + 1) for found in drawn])


@pytest.mark.parametrize("dimensions", [2, 5, 30, 100])
def test_a_small_population_gets_many_times_its_share_and_the_others_stay(dimensions):
    points, types = mixture([3000, 1500, 480, 20], dimensions, distance=12)
    found = counts(points, types, 100)
    assert found[:, 3].min() >= 10  # its share is 0.4 cells
    assert found.min() >= 3


def test_noisy_cells_of_a_common_type_are_not_taken_for_rare_ones():
    points, types = mixture([3000, 1500, 20], 50)
    noisy = np.flatnonzero(types == 0)[:300]
    points[noisy] += np.random.default_rng(0).normal(0, 1.5, (300, 50)).astype(np.float32)
    types[noisy] = 3
    ours, geometric = (counts(points, types, 90, method).mean(axis=0) for method in ("balanced", "geometric"))
    assert ours[3] < 0.5 * geometric[3] and ours[2] > 2 * geometric[2]


def test_a_population_that_the_random_landmarks_miss_is_found(monkeypatch):
    monkeypatch.setattr(rarity, "RANDOM_LANDMARKS", 400)
    monkeypatch.setattr(rarity, "EXTRA_LANDMARKS", 100)
    points, types = mixture([12_000, 8000, 12, 12, 12], 30, distance=12)
    assert counts(points, types, 400)[:, 2:].min() >= 9


@pytest.mark.parametrize("shape", SHAPES)
def test_landmarks_cope_with_ties_and_extreme_scales(shape, monkeypatch):
    monkeypatch.setattr(rarity, "RANDOM_LANDMARKS", 100)
    monkeypatch.setattr(rarity, "EXTRA_LANDMARKS", 30)
    found = rarity.score_rarity(shaped(shape, 400, 5), silent)
    for scores in (found.confinement, found.isolation):
        assert scores.shape == (400,) and np.isfinite(scores).all() and (scores > 0).all()


def test_a_wild_outlier_is_covered_and_hides_nothing():
    points, types = mixture([3000, 1500, 20], 30)
    outlier = np.flatnonzero(types == 0)[0]
    points[outlier] *= 1e7
    sketch = Sketcher(points).draw(90, "balanced").indices
    assert outlier in sketch and np.count_nonzero(types[sketch] == 2) >= 15


def test_units_and_origin_do_not_change_the_scores():
    points = (mixture([600, 300, 12], 20)[0] * 64).round()
    first, moved = (rarity.score_rarity(other, silent) for other in (points, points / 1024 + 16))
    assert first.confinement.std() > 0 and first.isolation.std() > 0
    np.testing.assert_allclose(moved.confinement, first.confinement, rtol=1e-4)
    np.testing.assert_allclose(moved.isolation, first.isolation, rtol=1e-4)


def test_confinement_is_the_chance_that_two_walks_meet(monkeypatch):
    monkeypatch.setattr(rarity, "PROBES", 20_000)
    points = mixture([80, 12], 4)[0]
    near = np.argsort(cdist(points, points), axis=1)[:, 1:7]
    named = np.zeros((92, 92))
    for cell, others in enumerate(near):
        named[cell, others] = 1 / np.arange(1, 7)
    edges = named * named.T + 0.15 * (named + named.T)
    ends = np.linalg.matrix_power(edges / edges.sum(axis=1, keepdims=True), 8)
    estimate = rarity._confinement(near, np.random.default_rng(0))
    np.testing.assert_allclose(estimate, (ends**2).sum(axis=1), rtol=0.05)


def test_systematic_order_follows_the_weights_more_closely_than_chance():
    weights = np.repeat([1.0, 8, 0, 2, 5], 400)
    rng = np.random.default_rng(0)
    orders = [rarity.systematic_order(weights, rng) for _ in range(200)]
    assert sorted(orders[0]) == list(range(2000))
    drawn = np.array([np.bincount(order[:160] // 400, minlength=5) for order in orders])
    np.testing.assert_allclose(drawn.mean(axis=0), [10, 80, 0, 20, 50], atol=0.3)
    assert np.abs(drawn - [10, 80, 0, 20, 50]).max() <= 3  # independent draws would have an SD of up to 6


def test_a_new_size_or_seed_does_not_look_for_populations_again(monkeypatch):
    calls, score_rarity = [], rarity.score_rarity
    monkeypatch.setattr(balanced, "score_rarity", lambda *args: calls.append(1) or score_rarity(*args))
    sketcher = Sketcher(mixture([500, 20], 10)[0])
    for size, seed in [(20, 0), (200, 0), (20, 1)]:
        sketcher.draw(size, "balanced", seed)
    assert len(calls) == 1


@pytest.mark.parametrize("size", ["2%", "5%"])
def test_beats_geometric_on_the_sample(size):
    dataset = load(pbmc_path())
    sketcher = Sketcher(prepare(dataset, "hvg"))
    dendritic = (dataset.obs["cell_type"] == "Dendritic").to_numpy()
    cells, distances = {}, {}
    for method in ("balanced", "geometric"):
        sketches = [sketcher.draw(size, method, seed).indices for seed in SEEDS]
        cells[method] = sum(dendritic[sketch].sum() for sketch in sketches)
        distances[method] = sum(hausdorff(sketcher.points, sketch, 1e-3) for sketch in sketches)
    assert cells["balanced"] > cells["geometric"] and distances["balanced"] < distances["geometric"]


def test_genes_find_a_population_that_the_coordinates_hide():
    rng = np.random.default_rng(0)
    rates = np.tile(rng.lognormal(-1, 1, 600), (1500, 1))
    rates[:15, :30] *= 10
    points = rng.normal(size=(1500, 20))
    sketcher = Sketcher(points, load(AnnData(rng.poisson(rates).astype(np.float32))))
    assert np.count_nonzero(sketcher.draw(75, "balanced").indices < 15) == 15
    blind = sketcher.draw(75, "balanced", options={"using": "geometry"}).indices
    assert np.count_nonzero(blind < 15) < 5
    np.testing.assert_array_equal(blind, Sketcher(points).draw(75, "balanced").indices)


def test_artefacts_get_no_cells_and_unconfirmed_groups_only_a_few():
    doubts = [None, "doublets", "unconfirmed", "low depth"]
    groups = [
        Judged(np.arange(100) + 100 * number, np.empty(0), 1, Verdict(doubt, ""))
        for number, doubt in enumerate(doubts)
    ]
    drawn = balanced._found_first(groups, np.random.default_rng(0))
    assert np.bincount(np.unique(drawn) // 100, minlength=4).tolist() == [100, 0, 20, 0]
    assert np.bincount(drawn[:41] // 100).tolist() == [21, 0, 20]


@pytest.mark.parametrize("size", ["2%", "5%"])
def test_holds_more_of_the_samples_rare_cells_than_geometric_by_default(size):
    dataset = load(pbmc_path())
    sketcher = Sketcher(prepare(dataset), dataset)
    rare = dataset.obs["cell_type"].isin(["Dendritic", "Platelet"]).to_numpy()
    ours, geometric = (
        sum(rare[sketcher.draw(size, method, seed).indices].sum() for seed in SEEDS)
        for method in ("balanced", "geometric")
    )
    assert ours > geometric
