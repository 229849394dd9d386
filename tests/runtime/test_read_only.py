"""A read-only installation and a read-only home, as in a container on a cluster."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import explorer
from explorer.runtime.files import lasting_folder, private_folder

START = """
import json, numpy
from numba.core import event
import explorer
with event.install_recorder("numba:compile") as compiled:
    rows = explorer.sketch(numpy.eye(9), 3, method="farthest", progress=lambda *_: None).indices.tolist()
import matplotlib
from explorer.runtime.workers import WORKERS
in_worker = WORKERS.run(int, eval, "__import__('numba').config.CACHE_DIR")
print(json.dumps([explorer.__file__, rows, len(compiled.buffer), in_worker, matplotlib.get_cachedir()]))
"""


def set_writable(folder, writable):
    subprocess.run(["chmod", "-R", "u+w" if writable else "a-w", folder], check=True)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it needs chmod")
def test_it_compiles_only_once_where_neither_installation_nor_home_can_be_written(tmp_path):
    locked, temporary = tmp_path / "locked", tmp_path / "temporary"
    source = Path(explorer.__file__).parent
    shutil.copytree(source, locked / "explorer", ignore=shutil.ignore_patterns("__pycache__"))
    temporary.mkdir()
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
    environment = {"PATH": os.environ["PATH"], "HOME": str(locked), "TMPDIR": str(temporary)}

    def start():
        done = subprocess.run(
            [*as_user, sys.executable, "-c", START], cwd=locked, env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return json.loads(done.stdout)

    set_writable(locked, False)
    try:
        (module, rows, compiled, *caches), again = start(), start()
    finally:
        set_writable(locked, True)
    assert Path(module).is_relative_to(locked) and len(rows) == 3 and compiled > 0
    assert again == [module, rows, 0, *caches]
    assert all(Path(cache).is_relative_to(temporary) for cache in caches)
    assert [path.name for path in locked.iterdir()] == ["explorer"]


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    """A file in the home's place stops root too."""
    (tmp_path / "home").touch()
    for name in ("SKETCH_EXPLORER_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_uploads_and_the_cache_move_to_a_private_temporary_folder_and_names_do_not(no_home, tmp_path):
    for kind in ("cache", "state"):
        top = tmp_path / private_folder(kind, "any").relative_to(tmp_path).parts[0]
        assert top.stat().st_mode & 0o077 == 0
    with pytest.raises(OSError):
        lasting_folder("state", "names")


def test_a_temporary_folder_that_another_user_made_is_refused(no_home, monkeypatch):
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)  # so whatever this process makes is someone else's
    with pytest.raises(PermissionError, match="another user's"):
        private_folder("cache", "compiled")
