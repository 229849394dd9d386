import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from explorer.analysis import umap_layout
from explorer.analysis.graph import neighbour_graph

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("cells", [200, 4_200])  # together they run every kernel
def test_the_layout_is_that_of_umap_learn_as_it_is_usually_imported(cells, monkeypatch):
    points = np.random.default_rng(0).standard_normal((cells, 5), dtype=np.float32)
    graph = neighbour_graph(points).fuzzy
    ours = umap_layout.umap_layout(graph.copy(), points[:, :2], 3, 30)
    monkeypatch.setattr(umap_layout, "umap_module", lambda name: import_module(f"umap.{name}"))
    np.testing.assert_array_equal(ours, umap_layout.umap_layout(graph.copy(), points[:, :2], 3, 30))


def test_only_the_kernel_in_use_is_compiled_and_other_code_sees_no_change(tmp_path):
    script = """
import sys
import numba
import numpy as np
from scipy.sparse import csr_array

njit = numba.njit
from explorer.analysis.umap_layout import umap_layout

ring = np.roll(np.eye(20, dtype=np.float32), 1, axis=0)
umap_layout(csr_array(ring + ring.T), np.random.default_rng(0).random((20, 2)), 0, 20)
assert numba.njit is njit and not {"umap", "pynndescent"} & set(sys.modules)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=Path(__file__).parents[2], check=True)
    cached = [file.name for file in tmp_path.rglob("*.nbi")]
    assert sum("single_epoch" in name for name in cached) == 1
    assert all("_lazy" in name for name in cached)
