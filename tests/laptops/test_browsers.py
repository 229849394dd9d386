"""The app's main jobs in Firefox, and in WebKit, which is Safari's engine."""

import io
import re

import anndata
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import explorer
from tests.browser.driver import MAPS, Server, eventually
from tests.made import AWKWARD, blobs

pytestmark = [
    pytest.mark.browsers,
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),  # Selenium's own driver for WebKit does
    pytest.mark.filterwarnings("ignore:Implicitly cleaning up <HTTPError"),  # Selenium leaves one unclosed
]


@pytest.fixture(scope="module")
def server(private_home):
    with Server() as server:
        yield server


@pytest.fixture(params=["firefox", "webkit"])
def window(request, server, tmp_path):
    from tests.laptops import webdriver  # here, since only this target installs Selenium

    with getattr(webdriver, request.param)(tmp_path) as window:
        yield window.open(f"{server.link}&work=new")
        assert window.run("return errors") == []
    assert "Traceback" not in server.errors()


def paints_every_type(window):
    """Whether the right map's pixels include the colour of each row of the table."""
    swatches = window.run("return all('.swatch').map(swatch => swatch.style.background)")
    colours = np.array([re.findall(r"\d+", swatch) for swatch in swatches], dtype=int)
    with Image.open(io.BytesIO(window.run("return all('.map')[1]").screenshot_as_png)) as shot:
        pixels = np.unique(np.array(shot.convert("RGB")).reshape(-1, 3), axis=0)
    return len(colours) == 8 and cdist(colours, pixels).min(axis=1).max() < 35


def test_the_main_jobs(window, pbmc, pbmc_points, tmp_path, request):
    eventually(lambda: paints_every_type(window))

    expected = sorted(pbmc.obs_names[explorer.sketch(pbmc_points, 300).indices])
    window.type("Cells or %", "300")
    eventually(lambda: sorted(window.cells(1)) == expected)
    table = pd.read_csv(window.settle().download("Download the right sketch: Indices (CSV)", "*_300.csv"))
    assert sorted(table["cell_id"]) == expected

    window.lasso([(-0.48, -0.48), (0, -0.48), (0, 0.48), (-0.48, 0.48)])
    faded = f"return {MAPS}[0].renderers[1].data_source.data.alpha.filter(alpha => alpha < 0.5).length"
    eventually(lambda: 0 < window.run(faded) < 300)

    name = f"Found in {request.node.callspec.id}"
    window.go("Discover").find("input", "Name the population")
    cells = window.settle().rows("rare populations")[0][1]
    window.type("Name the population", name).go("Clusters").go("Names")
    eventually(lambda: window.rows("names") == [[name, cells]])

    data = blobs(tmp_path / "mine.h5ad", AWKWARD, cells=3000, genes=400)
    assert (tmp_path / "mine.h5ad").stat().st_size > 4 << 20  # more than one chunk
    window.go("Data").upload("Upload files from this computer…", tmp_path / "mine.h5ad").go("Compare")
    eventually(lambda: sorted(row[0] for row in window.rows("composition")) == sorted(AWKWARD))
    sketch = anndata.read_h5ad(window.settle().go("Export").download("Sketch as h5ad", "mine_*.h5ad"))
    assert sorted(sketch.obs_names) == sorted(window.cells(1))
    assert (sketch.X != data[sketch.obs_names].X).nnz == 0
