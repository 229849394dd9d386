"""The quick search, against scikit-learn's exact one."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.data.samples import pbmc_path
from explorer.geometry.districts import FEWEST_CELLS, Districts
from tests.geometry.shapes import SHAPES, shaped


def test_nearly_all_neighbours_of_real_cells_are_found_in_a_rare_type_too():
    dataset, rng = load(pbmc_path()), np.random.default_rng(0)
    cells = prepare(dataset)
    # Noisy copies of real cells, since districts are for more cells than the sample has.
    source = rng.integers(len(cells), size=12_000)
    points = (cells[source] + rng.normal(0, 0.5, (len(source), 50))).astype(np.float32)
    reference, asked = points[:8000], points[8000:]
    found, distances = Districts(reference).nearest(asked, 5)
    exact = NearestNeighbors(n_neighbors=5).fit(reference).kneighbors(asked)[1]
    recalled = (found[:, :, None] == exact[:, None]).any(axis=1)
    assert recalled.mean() > 0.95
    assert recalled[dataset.obs["cell_type"].to_numpy()[source[8000:]] == "Platelet"].mean() > 0.98
    np.testing.assert_allclose(distances, np.linalg.norm(reference[found] - asked[:, None], axis=2), 1e-5)


def test_five_cells_far_from_every_centre_find_each_other():
    points = np.random.default_rng(0).normal(size=(6000, 20)).astype(np.float32)
    points[1:7, 0] += 12
    found, _ = Districts(np.delete(points, 6, axis=0)).nearest(points[6:7], 5)
    assert sorted(found[0]) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_cell_gets_as_many_distinct_neighbours_as_may_be_asked_for(shape):
    points = np.asarray(shaped(shape, 3000, 5), np.float32)
    found, distances = Districts(points[:2000]).nearest(points[2000:], FEWEST_CELLS)
    assert np.diff(np.sort(found)).all() and np.isfinite(distances).all() and (np.diff(distances) >= 0).all()
