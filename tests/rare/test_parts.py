"""The finder's steps, each against an oracle."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.sparse import csr_array
from scipy.spatial.distance import cosine
from sklearn.metrics import roc_auc_score

from explorer.rare import space
from explorer.rare.confirm import separation
from explorer.rare.groups import Group, gaps
from explorer.rare.space import unit_length
from explorer.rare.tree import nested_groups
from explorer.runtime.progress import silent


def test_groups_on_a_complete_graph_are_scipys_ward_clusters():
    points = np.random.default_rng(0).normal(size=(80, 6)).astype(np.float32)
    everyone = np.tile(np.arange(80), (80, 1))
    _, nodes = to_tree(linkage(points, "ward"), rd=True)
    expected = {frozenset(node.pre_order()) for node in nodes[80:]}
    assert {frozenset(group.tolist()) for group in nested_groups(points, everyone, silent)} == expected


def test_groups_never_cross_between_parts_that_no_edge_joins():
    near = np.array([[1], [2], [0], [4], [3]])
    groups = nested_groups(np.zeros((5, 2), np.float32), near, silent)
    assert sorted(sorted(group) for group in groups) == [[0, 1], [0, 1, 2], [3, 4]]


def test_genes_are_chosen_by_their_covariance_between_neighbours():
    rng = np.random.default_rng(0)
    values = rng.poisson(0.5, (1500, 30)).astype(np.float32)
    near, mean = rng.integers(1500, size=(1500, 4)), values.mean(axis=0, dtype=np.float64)
    expected = ((values - mean)[:, None] * (values - mean)[near]).mean(axis=(0, 1))
    np.testing.assert_allclose(space._covariance(csr_array(values), near, mean, silent), expected, atol=1e-6)


def test_each_cell_is_scored_by_means_that_leave_it_out():
    values = np.random.default_rng(0).poisson(1.0, (60, 40)).astype(np.float32)
    values[:10, :6] += 1
    inside = np.arange(60) < 10
    scores = []
    for cell, own in enumerate(values):
        others = np.arange(60) != cell
        to_group, to_rest = (
            np.sum((own - values[side & others].mean(axis=0)) ** 2) for side in (inside, ~inside)
        )
        scores.append(to_rest - to_group)
    found = separation(csr_array(values), Group(np.arange(10), np.arange(10, 60)))
    assert 0.6 < found.auroc < 1
    assert found.auroc == pytest.approx(roc_auc_score(inside, scores))
    assert found.nearest_auroc == pytest.approx(roc_auc_score(inside[:25], scores[:25]))


def test_a_groups_gap_follows_its_definition():
    points = unit_length(np.random.default_rng(0).normal(1, 1, (60, 5)).astype(np.float32))
    groups = [np.array([3, 9, 4, 50, 7]), np.arange(10, 22)]
    for members, found in zip(groups, gaps(points, groups, silent), strict=True):
        others = [points[members[members != cell]].mean(axis=0) for cell in members]
        inside = np.mean([1 - cosine(*pair) for pair in zip(points[members], others, strict=True)])
        outside = sorted(
            1 - cosine(cell, points[members].mean(axis=0)) for cell in np.delete(points, members, 0)
        )
        assert found == pytest.approx(inside - np.mean(outside[-len(members) :]), abs=1e-5)
