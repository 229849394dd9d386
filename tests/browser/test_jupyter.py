"""The app in real Jupyter servers: alone, with jupyter-server-proxy, and below JupyterHub and HTTPS."""

import json
import os
import re
import secrets
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driver import PATIENCE, Tab, eventually
from tests.browser.proxies import a_large_file_goes_up_and_comes_back, free_port, listening, nginx, program
from tests.browser.test_guards import get
from tests.conftest import SAMPLE

pytestmark = pytest.mark.servers

NOTEBOOK = SAMPLE.parents[1] / "docs" / "scanpy.ipynb"
CELLS = [
    "import holoviews\nholoviews.extension('bokeh', inline=True)  # as for the user's own charts\n"
    "import anndata, explorer\nadata = anndata.read_h5ad('pbmc3k.h5ad')\napp = explorer.show(adata)\napp",
    "open('link', 'w').write(app.link)\n"
    "adata.obs['mine'] = app.annotation\nadata.obs.to_csv('obs.csv')\nprint('named', adata.obs.mine.count())",
]
LAB = ["--allow-root", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
LAB += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's home, with the sample and a notebook."""
    shutil.copy(SAMPLE, tmp_path)
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "cells": [blank | {"source": code} for code in CELLS]}
    notebook["metadata"] = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (tmp_path / "mine.ipynb").write_text(json.dumps(notebook))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in ("SKETCH_EXPLORER_HOME", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / f".{name}"))
    return tmp_path


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1600, "height": 1200}, ignore_https_errors=True) as context:
        context.set_default_timeout(60_000)
        context.route(re.compile(r"^https?://(?!(\w+\.)?localhost:)"), lambda route: route.abort())
        yield context.new_page()


@contextmanager
def lab(folder, page, *options):
    """Log in to a JupyterLab. Yields its address and its process."""
    port, token = free_port(), secrets.token_hex()
    command = ["jupyter-lab", "--no-browser", "--ip=127.0.0.1", f"--port={port}", *LAB, *options]
    with (
        (folder / "log").open("w") as log,
        program(
            command, port, cwd=folder, stdout=log, stderr=log, env={**os.environ, "JUPYTER_TOKEN": token}
        ) as process,
    ):
        page.goto(f"http://localhost:{port}/lab?token={token}")
        yield f"http://localhost:{port}/", process


def plain_lab(folder, page):
    return lab(folder, page, "--ServerApp.jpserver_extensions=jupyter_server_proxy=False")


@contextmanager
def hub(folder, page):
    """Log in to a JupyterHub behind nginx. Yields the address of the user's server, and the hub's process."""
    outer, port, password = free_port(), free_port(), secrets.token_hex()
    settings = {
        "JupyterHub": {
            "bind_url": f"http://127.0.0.1:{port}/jupyter/",
            "hub_port": free_port(),
            "authenticator_class": "dummy",
            "spawner_class": "simple",
        },
        "ConfigurableHTTPProxy": {"api_url": f"http://127.0.0.1:{free_port()}"},
        "DummyAuthenticator": {"password": password, "allow_all": True},
        "SimpleLocalProcessSpawner": {"home_dir_template": str(folder)},
        "Spawner": {
            "args": LAB,
            "http_timeout": 120,
            "env_keep": ["PATH", "SKETCH_EXPLORER_HOME", "NUMBA_CACHE_DIR"],
        },
    }
    (folder / "hub.json").write_text(json.dumps(settings))
    rules = f"proxy_pass http://127.0.0.1:{port}; proxy_set_header Host $http_host;"
    rules += "proxy_set_header X-Forwarded-Proto https;"
    with (
        (folder / "log").open("w") as log,
        nginx(folder, outer, "/jupyter/", rules),
        program(["jupyterhub", "-f", "hub.json"], port, cwd=folder, stdout=log, stderr=log) as process,
    ):
        eventually(lambda: "JupyterHub is now running" in (folder / "log").read_text())
        page.goto(f"https://hub.localhost:{outer}/jupyter/")
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/user/ada/lab*", timeout=PATIENCE)
        yield f"https://hub.localhost:{outer}/jupyter/user/ada/", process


def strangers_are_refused(browser, port, address):
    """At the app's own port, and at Jupyter's."""
    for headers in ({}, {"X-Sketch-Explorer-Token": ""}, {"X-Sketch-Explorer-Token": "wrong"}):
        assert get(port, "/", **headers)[0] == get(port, "/ws", **headers)[0] == 403
    with browser.new_context(ignore_https_errors=True) as context:
        (page := context.new_page()).goto(address)
        assert "/login" in page.url


@pytest.mark.parametrize("jupyter", [lab, hub])
def test_the_launcher_opens_the_app_for_its_user_alone(jupyter, folder, page, browser):
    with jupyter(folder, page) as (base, process):
        with page.context.expect_page(timeout=PATIENCE) as opened:
            page.locator(".jp-LauncherCard").filter(has_text="Sketch Explorer").click()
        expect(opened.value.locator(".map:visible")).to_have_count(2, timeout=PATIENCE)
        assert opened.value.url.startswith(f"{base}sketch-explorer/")
        opened.value.close()
        tab = Tab(page.context, f"{base}sketch-explorer/")
        if jupyter is hub:
            a_large_file_goes_up_and_comes_back(tab, folder)
        assert tab.errors == [] and all(url.startswith(base) for url in tab.outside)

        family = psutil.Process(process.pid).children(recursive=True)
        [server] = [each for each in family if "serve" in each.cmdline()]
        [(address, port)] = listening(server)
        assert address == "127.0.0.1"
        strangers_are_refused(browser, port, f"{base}sketch-explorer/")
        token = server.environ()["SKETCH_EXPLORER_LAUNCHER_TOKEN"]
        assert get(port, "/", **{"X-Sketch-Explorer-Token": token})[0] == 200
        seen = [(folder / "log").read_text(), page.context.cookies(), *(each.cmdline() for each in family)]
        assert token not in str(seen)


@pytest.mark.parametrize("jupyter", [plain_lab, lab, hub])
def test_a_notebook_shows_the_app_and_gets_the_names_back(jupyter, folder, page, browser):
    def run(cell):
        page.locator(".jp-Cell .cm-content").nth(cell).click()
        page.keyboard.press("Control+Enter")

    with jupyter(folder, page) as (base, _):
        page.get_by_text("mine.ipynb").dblclick()
        expect(page.get_by_text("| Idle")).to_be_visible()
        loads = []
        page.on("request", lambda request: request.is_navigation_request() and loads.append(request.url))
        run(0)
        app = page.frame_locator("iframe[title='Sketch Explorer']")
        expect(app.locator(".map:visible")).to_have_count(2, timeout=PATIENCE)
        link = page.get_by_role("link", name="Open in a tab of its own").evaluate("link => link.href")
        assert loads == [link]
        assert link.startswith(f"{base}proxy/") == (jupyter is not plain_lab)
        if jupyter is not plain_lab:
            strangers_are_refused(browser, int(link.split("/")[-2]), link)

        app.get_by_role("tab", name="Discover", exact=True).click()
        app.get_by_role("tab", name="Clusters", exact=True).click()
        app.get_by_role("table", name="clusters", exact=True).locator("tbody tr").nth(2).click(
            timeout=PATIENCE
        )
        expect(app.get_by_text("cells of the whole data set")).to_be_visible()
        app.get_by_label("Name the group", exact=True).fill("Mine")
        page.keyboard.press("Enter")
        app.get_by_role("tab", name="Names", exact=True).click()
        with page.expect_download() as download:
            app.get_by_role("button", name="Download names (CSV)").click()
        named = pd.read_csv(download.value.path()).dropna(subset="name")

        run(1)
        expect(page.get_by_text(f"named {len(named)}")).to_be_visible()
        mine = pd.read_csv(folder / "obs.csv", index_col=0)["mine"].dropna()
        assert 0 < len(mine) < 2000 and mine.to_dict() == dict.fromkeys(named["cell_id"], "Mine")
        assert (folder / "link").read_text().partition("token=")[2] not in (folder / "log").read_text()


def test_the_manuals_notebook_runs_and_draws_its_charts_without_the_internet(folder, page):
    for path in (NOTEBOOK, SAMPLE):
        (folder / path.parent.name).mkdir()
        shutil.copy(path, folder / path.parent.name)
    notebook = json.loads(NOTEBOOK.read_text("utf-8"))
    assert not any(cell.get("outputs") for cell in notebook["cells"])
    last = "print('agreement', explorer.bami(adata.obs['cell_type'], adata.obs['leiden_projected']) > 0.6)"
    notebook["cells"].append(notebook["cells"][-1] | {"id": "last", "source": last})
    (folder / "docs" / NOTEBOOK.name).write_text(json.dumps(notebook))
    page.set_viewport_size({"width": 1400, "height": 4000})  # JupyterLab draws only the cells in view
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with plain_lab(folder, page) as (base, _):
        page.goto(f"{base}lab/tree/docs/{NOTEBOOK.name}")
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=60_000)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        outputs = page.locator(".jp-OutputArea-output")
        ended = outputs.filter(has_text=re.compile("agreement|Traceback"))
        expect(ended).to_be_visible(timeout=PATIENCE)  # scanpy's first UMAP compiles
        assert ended.inner_text().strip() == "agreement True"
        expect(outputs.locator(".bk-Figure")).to_have_count(2 + 8)
        expect(outputs.locator("img")).to_have_count(2)
        assert [url for url in requests if url.startswith("http") and not url.startswith(base)] == []
