"""The public names, and the promises made of them."""

import ast
import inspect
import random
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from tests.made import blobs
from tests.public import PUBLIC


def global_random_states():
    _, key, *position = np.random.get_state()  # noqa: NPY002
    return random.getstate(), key.tolist(), position


def test_importing_the_package_and_sketching_load_no_app_library():
    code = (
        "import sys, explorer; assert 'numpy' not in sys.modules\n"
        "import numpy; explorer.sketch(numpy.eye(9), 3); explorer.tl, explorer.pl\n"
        "print(*{'panel', 'bokeh', 'holoviews', 'scanpy', 'umap', 'matplotlib'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_exists_and_is_documented(name):
    """The source is read, because dataclasses and named tuples make up a `__doc__` where they have none."""
    (definition,) = ast.parse(inspect.getsource(attrgetter(name)(explorer))).body
    assert ast.get_docstring(definition)
    reference = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    assert re.search(rf"[`.=]{name}[`(]", reference), f"docs/python.md does not name {name}"


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError):
        _ = explorer.sketchh


def test_every_kind_of_input_gives_the_same_sketch(tmp_path):
    data = blobs(tmp_path / "a.h5ad")
    dataset = explorer.load(data)
    points = explorer.prepare(dataset)
    expected = explorer.sketch(points, 30, seed=2).indices
    for source in (
        data,
        dataset,
        tmp_path / "a.h5ad",
        str(tmp_path / "a.h5ad"),
        [tmp_path / "a.h5ad"],
        points.tolist(),
    ):
        assert np.array_equal(explorer.sketch(source, "5%", seed=2).indices, expected)
    by_name = explorer.sketch(dataset, 30, within="batch", shares="equal", points=points).indices
    assert np.array_equal(
        explorer.sketch(points, 30, within=data.obs["batch"], shares="equal").indices, by_name
    )
    assert list(data.obs["batch"].iloc[by_name].value_counts()) == [15, 15]
    with pytest.raises(explorer.InputError, match="no column 'batch'"):
        explorer.sketch(points, 30, within="batch")


def test_the_main_job_changes_no_input_and_no_global_random_state():
    data = blobs()
    counts, states = data.X.copy(), global_random_states()
    dataset = explorer.load(data)
    points = explorer.prepare(dataset)
    rows = explorer.sketch(points, 90).indices
    assert explorer.hausdorff(points, rows) == pytest.approx(
        cdist(points, points[rows]).min(axis=1).max(), rel=1e-5
    )
    assert explorer.embed(points[rows]).shape == (90, 2)
    clusters = explorer.cluster(points[rows])
    assert explorer.bami(data.obs["cell_type"], explorer.transfer(points, rows, clusters).labels) > 0.99
    assert explorer.markers(dataset, rows, clusters).groupby("group")["auroc"].max().min() > 0.9
    assert (counts != data.X).nnz == 0 and not data.obsm and not data.uns
    assert global_random_states() == states
