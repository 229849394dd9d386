import re

import pandas as pd
import pytest

import explorer
from tests.browser.driver import Tab
from tests.made import blobs


@pytest.mark.slow
def test_show_serves_an_anndata_and_hands_back_the_sketch(context):
    data = blobs()
    app = explorer.show(data)
    try:
        with pytest.raises(explorer.InputError, match="not been shown"):
            app.indices()
        tab = Tab(context, re.search('src="(.*?)"', app._repr_html_())[1])
        tab.type("Cells or %", 77)
        for side, name in enumerate(["left", "right"]):
            assert sorted(data.obs_names[app.indices(name)]) == sorted(tab.maps()[side]["cell"])
        assert list(app.indices()) == list(explorer.sketch(data, 77).indices)
        context.clear_cookies()  # a frame in another site's page gets none
        tab.page.reload()
        assert tab.settle().field("Cells or %").input_value() == "77"
        assert tab.errors == tab.outside == []
    finally:
        app.close()


@pytest.mark.slow
def test_annotation_holds_the_names_of_the_data_that_was_shown(context, tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path))
    data = blobs(tmp_path / "blobs.h5ad")
    app = explorer.show(explorer.load(tmp_path / "blobs.h5ad").narrowed(range(50, 250)))
    try:
        assert app.annotation.index.equals(data.obs_names) and app.annotation.isna().all()
        tab = Tab(context, app.link).go("Discover").go("Clusters").pick("clusters", "1")
        tab.type("Name the group", "NA").go("Names")
        table = pd.read_csv(tab.download("Download names (CSV)", tmp_path), keep_default_na=False)
        blobs(tmp_path / "other.h5ad", cells=120)
        tab.go("Data").type("Path of a file or folder", tmp_path / "other.h5ad").page.close()
    finally:
        app.close()
    data.obs["mine"] = app.annotation
    named = data.obs["mine"].dropna()
    assert 0 < len(named) < data.n_obs and list(named.cat.categories) == ["NA"]
    assert list(named.index) == list(table["cell_id"][table["name"] == "NA"])
    data.write_h5ad(tmp_path / "named.h5ad")
