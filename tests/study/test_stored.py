"""Maps and rare populations of large files outlast the process, and never stand in for other ones."""

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.data import cache
from tests.conftest import SAMPLE


@pytest.fixture(autouse=True)
def any_size(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path))
    monkeypatch.setattr("explorer.study.study.STORED_FROM", 0)


def test_a_map_returns_without_being_drawn_and_other_settings_draw_their_own(pbmc, monkeypatch):
    def maps(data):
        sketches = [explorer.sketch(data, 60, seed=seed) for seed in (0, 1)]
        return [each.map() for each in (*sketches, sketches[0].using(preset="paper"))]

    expected = maps(pbmc)
    assert cache.size() == 0
    np.testing.assert_array_equal(maps(SAMPLE), expected)
    monkeypatch.delattr("explorer.study.layout.embed")
    np.testing.assert_array_equal(maps(SAMPLE), expected)


@pytest.mark.slow
def test_populations_and_balanced_return_without_a_search_and_other_cells_get_their_own(pbmc, monkeypatch):
    monkeypatch.setattr("explorer.rare.search.SEARCHED_CELLS", 1500)
    expected, balanced = explorer.rare_populations(pbmc), explorer.sketch(pbmc, 100, "balanced").indices
    explorer.rare_populations(SAMPLE)
    monkeypatch.delattr("explorer.rare.judged.search")
    np.testing.assert_array_equal(explorer.sketch(SAMPLE, 100, "balanced").indices, balanced)
    found = explorer.rare_populations(SAMPLE)
    assert len(found) == len(expected) > 0
    for own, theirs in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(own.markers, theirs.markers)
        np.testing.assert_equal(vars(own) | {"markers": None}, vars(theirs) | {"markers": None})
    for data, seed in ((SAMPLE, 1), (explorer.load(SAMPLE).narrowed(np.arange(2000)), 0)):
        with pytest.raises(NameError, match="search"):
            explorer.rare_populations(data, seed=seed)
