import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from anndata import AnnData

from explorer.data.labels import labels_from
from explorer.data.load import load
from explorer.errors import InputError
from explorer.samplers.sketcher import Sketcher
from tests.geometry.shapes import shaped

POINTS = np.vstack([shaped("clusters", 99, 4), np.full(4, np.nan)])

EVERY_SKETCH = """
import hashlib
from explorer.data.load import load
from explorer.data.simulate import simulate, simulate_points
from explorer.samplers.registry import SAMPLERS
from explorer.samplers.sketcher import Sketcher
sketcher = Sketcher(simulate_points(9000, 20)[0], load(simulate(9000, 300, depth=100)))
for method in SAMPLERS:
    print(method, hashlib.sha256(sketcher.draw(900, method).indices).hexdigest())
"""


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"size": 100}, "1 to 99"),
        ({"method": "best"}, "Choose one of: uniform"),
        ({"method": "submodular"}, "only coordinates"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"options": {"links": 3}}, "Its options are: boxes"),
        ({"options": {"boxes": 0}}, "whole number from 1"),
        ({"method": "submodular", "options": {"concave": "exp"}}, "sqrt, log1p"),
        ({"keep": [99]}, "left out"),
        ({"keep": [100]}, "0 to 99"),
        ({"keep": range(11)}, "do not fit"),
        ({"within": labels_from([1, 2])}, "a row for every cell"),
        ({"shares": "fair"}, "'equal'"),
    ],
)
def test_bad_input_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        Sketcher(POINTS).draw(**{"size": 10, **settings})


def test_submodular_refuses_negative_expression():
    with pytest.raises(InputError, match="negative"):
        Sketcher(POINTS, load(AnnData(shaped("clusters", 100, 20)))).draw(10, "submodular")


@pytest.mark.parametrize("method", ["submodular", "facility", "srs"])
def test_says_first_that_it_cannot_fit_in_memory(method, monkeypatch):
    sketcher, steps = Sketcher(POINTS, load(AnnData(np.ones((100, 20))))), []
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(InputError, match="GB of memory"):
        sketcher.draw(10, method, progress=lambda step, done: steps.append(step))
    assert not steps


def test_options_may_be_text():
    assert Sketcher(POINTS).draw(10, "leverage", options={"components": "2"}).options == {"components": 2}


def test_each_level_is_sketched_on_its_own():
    level = np.arange(100) % 2
    order = Sketcher(POINTS).draw(20, "facility", within=labels_from(level), shares="equal").order
    alone = Sketcher(POINTS[::2]).draw(10, "facility").order
    assert list(order[::2]) == list(2 * alone)


def test_renaming_levels_changes_nothing():
    first, second = (
        labels_from(np.array(names)[np.arange(100) % 3]) for names in (["a", "b", "c"], ["z", "y", "x"])
    )
    assert not np.array_equal(first.codes, second.codes)
    sketches = [Sketcher(POINTS).draw(20, "uniform", within=within).indices for within in (first, second)]
    assert np.array_equal(*sketches)


@pytest.mark.slow
def test_the_number_of_threads_changes_nothing():
    def output(threads):
        variables = os.environ | dict.fromkeys(["NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        return subprocess.check_output([sys.executable, "-c", EVERY_SKETCH], env=variables, text=True)

    assert output("1") == output("3") != ""
