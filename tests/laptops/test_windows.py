"""The command line and the server on Windows' Python under Wine, which has Windows' rules for open files."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import anndata
import pandas as pd
import psutil
import pytest

import explorer
from explorer.export import code, shells
from tests.browser.driver import Server, Tab, eventually
from tests.conftest import SAMPLE
from tests.made import blobs

pytestmark = [pytest.mark.windows, pytest.mark.timeout(900)]

PYTHON = Path(__file__).with_name("wine-python")
NAME = "Zellen für 李's.h5ad"  # outside Windows' usual code page


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", f"Z:{tmp_path / 'home'}")
    monkeypatch.chdir(tmp_path)


def python(*arguments, status=0):
    done = subprocess.run([PYTHON, *arguments], input=b"", capture_output=True)
    said = (done.stdout + done.stderr).decode("cp1252", "replace")
    assert done.returncode == status and "Traceback" not in said, said
    return said


def command(*arguments, status=0):
    return python("-m", "explorer", *arguments, status=status)


def workers():
    """Those of this installation. Wine detaches them from their parent."""
    lines = (" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
    return [
        line for line in lines if "worker_main" in line and os.environ["WINDOWS"] in line.replace("\\", "/")
    ]


def test_commands_write_what_they_do_on_linux(tmp_path):
    data = blobs(names=("α cell", "β cell", "B"), cells=9000)
    data.write_h5ad(NAME, compression="gzip")  # so it gets a working copy, which is mapped into memory
    expected = list(data.obs_names[explorer.sketch(data, 60).indices])
    command("sketch", NAME, "--size", "60", "-o", "sketch.csv")
    assert list(pd.read_csv("sketch.csv")["cell_id"]) == expected
    assert list(tmp_path.glob("home/cache/data/*.rows"))
    command("report", NAME, "--size", "60", "-o", "report.html")
    assert "β cell" in Path("report.html").read_text(encoding="utf-8")
    assert "-m pip install" in command("sketch", NAME, "--integrate", "batch", "-o", "no.csv", status=2)


def test_open_files_are_neither_replaced_nor_a_reason_to_crash(tmp_path):
    blobs(tmp_path / "cells.h5ad")
    Path("open.csv").write_text("old")
    said = python(
        "-c",
        "from explorer.cli import main; from explorer.data import cache\n"
        "held = open('open.csv'), open(cache.samples_folder() / 'open', 'w')\n"
        "assert main(['sketch', 'cells.h5ad', '--size', '9', '-o', 'open.csv']) == 2\n"
        "assert main(['cache', '--clear']) == 0",
    )
    assert "close the file in other programs" in said and Path("open.csv").read_text() == "old"
    assert [path.name for path in tmp_path.glob("home/cache/*/*")] == ["open"]


def test_an_archive_is_unpacked_whatever_its_members_are_called(tmp_path):
    with zipfile.ZipFile("cells.zip", "w") as archive:
        archive.writestr("day 1: why?.csv", blobs().to_df().to_csv())
    assert "600" in command("info", "cells.zip")
    assert list(tmp_path.glob("home/cache/scratch/*")) == []


def test_the_file_list_leads_from_one_drive_to_another():
    start = "import pathlib; from explorer.session import access, folders\n"
    assert "Z:" in python("-c", start + "print(*folders.listing(pathlib.Path('C:/'), access.Access()).name)")


def test_a_busy_worker_ends_with_its_parent():
    script = """import os, threading, time
from explorer.runtime.workers import WORKERS
WORKERS.run(int, int)
threading.Thread(target=WORKERS.run, args=(int, time.sleep, 100), daemon=True).start()
time.sleep(3)
os._exit(0)"""
    with subprocess.Popen([PYTHON, "-c", script], stdin=subprocess.DEVNULL):
        eventually(workers)
    eventually(lambda: not workers(), seconds=15)


def test_the_exported_command_gives_the_same_cells_in_powershell(tmp_path, monkeypatch):
    """PowerShell for Linux reads it, and runs the command there."""
    column, path = "-it’s $(New-Item x), `a` & b", tmp_path / "it's $HOME; (1).h5ad"
    data = blobs()
    data.obs[column] = data.obs["batch"]
    data.write_h5ad(path)
    monkeypatch.setenv("SKETCH_EXPLORER_HOME", str(tmp_path / "home"))
    sketch = explorer.sketch(path, "10%", within=column, keep=[3, 5, 8])
    monkeypatch.setattr(code, "SHELL", shells.POWERSHELL)
    script = code.snippets(sketch)["PowerShell"]
    Path("run.ps1").write_text(
        f"function sketch-explorer {{ & '{sys.executable}' -m explorer @args }}\n{script}", "utf-8"
    )
    folder = Path(os.environ["WINDOWS"], "powershell")
    environment = os.environ | {
        "DOTNET_ROOT": str(folder / "lib/dotnet"),
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    subprocess.run([folder / "bin/pwsh", "-NoProfile", "run.ps1"], env=environment, check=True)
    assert list(pd.read_csv("sketch.csv")["row_0based"]) == list(sketch.indices)
    assert "`\n" in script and not Path("x").exists()


def test_the_app_draws_names_takes_uploads_and_stops_on_ctrl_c(browser, pbmc, tmp_path):
    shutil.copy(SAMPLE, NAME)
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        with Server(NAME, python=PYTHON) as server:
            tab = Tab(context, server.link).type("Cells or %", 300)
            shown = tab.maps()[1]["cell"]
            sketch = anndata.read_h5ad(tab.go("Export").download("Sketch as h5ad", tmp_path))
            assert len(shown) == 300 and sorted(sketch.obs_names) == sorted(shown)

            tab.go("Discover").go("Clusters").pick("clusters", "0")
            for name in ("First", "Zellen 李"):  # the second replaces the first one's files
                tab.type("Name the group", name)
            named = tab.go("Names").rows("names")
            assert [row[0] for row in named] == ["Zellen 李"] and workers()

            blobs(tmp_path / "other.h5ad")
            tab.go("Data").upload("Upload files from this computer…", tmp_path / "other.h5ad")
            assert tab.text("Harmony is not installed").count() == 1
            assert len(tab.go("Compare").rows("composition")) == 3
            assert (tab.alerts(), tab.errors) == ("", [])
            tab.page.close()
            assert server.stop() == 0
        assert "Traceback" not in server.errors()
        eventually(lambda: not workers())

        with Server(NAME, python=PYTHON) as server:
            assert Tab(context, server.link).go("Discover").go("Clusters").go("Names").rows("names") == named
