import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import squareform
from sklearn.decomposition import PCA
from sklearn.manifold._t_sne import _kl_divergence
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.maps import default_map, recall
from explorer.analysis import tsne, tsne_forces
from explorer.analysis.embed import MAP_METHODS, embed, place, start_axes
from explorer.data.simulate import simulate_points
from explorer.errors import InputError, Stopped
from tests.analysis.cases import blobs, stop_after

each_method = pytest.mark.parametrize("method", MAP_METHODS)


def purity(xy, truth):
    return KNeighborsClassifier(5).fit(xy[::2], truth[::2]).score(xy[1::2], truth[1::2])


@each_method
@pytest.mark.filterwarnings("ignore:compatibility_layout was not set")
def test_neighbours_are_kept_as_well_as_by_the_librarys_defaults(method):
    points, _ = simulate_points(500, 30)
    ours = recall(points, embed(points, method))
    assert ours > recall(points, default_map(method, points)) - 0.02
    assert ours > recall(points, start_axes(points).project(points)) + 0.1


@pytest.mark.parametrize(
    ("size", "options"), [(30, {}), (150, {}), (30, {"method": "umap"}), (30, {"preset": "paper"})]
)
def test_clouds_that_overlap_at_the_start_come_apart(size, options, monkeypatch):
    monkeypatch.setattr(tsne_forces, "GRID_CELLS", 1500)  # so that the larger ones are on the grid
    points, truth = blobs([size] * 12, 20)
    assert purity(start_axes(points).project(points), truth) < 0.9
    assert purity(embed(points, **options), truth) > 0.98


@pytest.mark.parametrize(("grid_cells", "error"), [(1000, 1e-5), (0, 1e-3)])
@pytest.mark.parametrize("spread", [1e-4, 1, 10])
def test_the_gradient_is_scikit_learns(spread, grid_cells, error, monkeypatch):
    monkeypatch.setattr(tsne_forces, "GRID_CELLS", grid_cells)
    settings = {"dof": 1, "fft_params": {"n_interpolation_points": 5, "ints_in_interval": 0.5}}
    rng = np.random.default_rng(0)
    xy, joint = spread * rng.normal(size=(203, 2)), rng.random(203 * 101) * (rng.random(203 * 101) < 0.1)
    joint /= 2 * joint.sum()
    expected = _kl_divergence(xy.ravel(), joint, 1, 203, 2)[1].reshape(xy.shape)
    found = 4 * tsne_forces.gradient(xy, csr_matrix(squareform(joint)), **settings)[1]
    np.testing.assert_allclose(found, expected, atol=error * np.abs(expected).max())


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_units_do_not_matter(unit):
    points, _ = blobs([100, 100], 5)
    assert recall(points, embed(points * unit)) > recall(points, embed(points)) - 0.03


@each_method
def test_a_seed_fixes_the_map_and_nothing_global_or_given_changes(method):
    points, _ = blobs([60, 40])
    copy, state = points.copy(), np.random.get_state()  # noqa: NPY002
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(lambda seed: embed(points, method, seed), [0, 0, 1])
    assert (first == again).all() and (first != other).any()
    assert (points == copy).all()
    np.testing.assert_equal(np.random.get_state(), state)  # noqa: NPY002


@pytest.mark.slow
def test_results_do_not_depend_on_the_number_of_threads():
    script = """
import hashlib
from explorer.analysis.cluster import cluster
from explorer.analysis.embed import embed
from explorer.data.simulate import simulate_points
points = simulate_points(5000, 20)[0]
for result in (embed(points), embed(points, "umap"), cluster(points)):
    print(hashlib.sha1(result).hexdigest())
"""

    def run(threads):
        limits = dict.fromkeys(["NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        root = Path(__file__).parents[2]
        return subprocess.check_output([sys.executable, "-c", script], env=os.environ | limits, cwd=root)

    assert run("1") == run("3")


def test_frames_begin_with_the_start_and_end_with_the_map():
    points, _ = blobs([60, 40])
    points[7] = np.nan
    frames = []
    xy = embed(points, on_frame=frames.append)
    assert (np.isnan(xy).any(axis=1) == (np.arange(100) == 7)).all()
    assert np.corrcoef(frames[0][8:, 0], start_axes(points).project(points)[8:, 0])[0, 1] > 0.99
    assert len({frame.tobytes() for frame in frames}) == len(frames) > 10
    np.testing.assert_allclose(frames[-1], xy, atol=1)
    np.testing.assert_array_equal(xy, embed(points))


def test_a_tsne_can_be_stopped_midway():
    frames = []
    with pytest.raises(Stopped):
        embed(blobs([60, 40])[0], on_frame=frames.append, progress=stop_after(8))
    assert 1 < len(frames) < 10


@each_method
@pytest.mark.slow
def test_two_sketches_from_the_same_axes_look_alike(method):
    points, truth = blobs([400, 240, 160, 80])
    axes, centres = start_axes(points), []
    for part in (slice(0, 300), slice(300, None)):
        xy = embed(points[part], method, start=axes.project(points[part]))
        centres.append(
            np.ravel([xy[truth[part] == cloud].mean(axis=0) - xy.mean(axis=0) for cloud in range(3)])
        )
    assert np.corrcoef(centres)[0, 1] > 0.8


@pytest.mark.parametrize("shape", [(200, 6), (10, 40)])
def test_the_start_is_the_first_two_components(shape):
    points = np.random.default_rng(0).normal(size=shape) * np.linspace(3, 1, shape[1])
    expected = PCA(2, svd_solver="full").fit_transform(points)
    np.testing.assert_allclose(start_axes(points).project(points), expected, atol=1e-3)


@each_method
@pytest.mark.parametrize(
    "points",
    [
        *(blobs([count])[0] for count in (1, 2, 5, 10)),
        np.ones((60, 4)),
        np.ones((tsne_forces.GRID_CELLS, 4)),
        np.arange(40.0)[:, None],
    ],
    ids=lambda points: str(points.shape),
)
def test_degenerate_inputs_get_finite_maps(method, points):
    xy = embed(points, method)
    assert xy.shape == (len(points), 2) and xy.dtype == np.float32 and np.isfinite(xy).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pca"}, "tsne or umap"),
        ({"preset": "slow"}, "fast or paper"),
        ({"preset": "paper"}, "limited to 10 cells"),
        ({"start": np.zeros((3, 2))}, "start"),
        ({"seed": 0.5}, "seed"),
    ],
)
def test_bad_settings_name_their_cause(options, message, monkeypatch):
    monkeypatch.setattr(tsne, "PAPER_CELLS", 10)
    with pytest.raises(InputError, match=message):
        embed(blobs([20])[0], **options)


def test_other_cells_are_placed_on_their_own_island():
    points, truth = blobs([500, 300, 200])
    points[1] = np.nan
    indices = np.arange(0, 1000, 5)
    xy = embed(points[indices])
    placed = place(points, indices, xy)
    assert (placed[indices] == xy).all() and np.isnan(placed[1]).all()
    assert KNeighborsClassifier(1).fit(xy, truth[indices]).score(placed[2:], truth[2:]) == 1
    assert len(np.unique(placed[2:], axis=0)) > 900


def test_a_cell_between_islands_goes_to_the_one_with_most_of_its_neighbours():
    points = np.array([[0.1], [0.2], [-0.3], [-0.4], [-0.5], [0]])
    xy = np.array([[100, 0], [101, 0], [0, 1], [1, 0], [0, 0]])
    assert np.abs(place(points, np.arange(5), xy)[5]).max() < 1
