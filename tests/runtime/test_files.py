import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from explorer.errors import Stopped
from explorer.runtime.files import whole


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(Stopped), whole(tmp_path / "a") as partial:
        partial.write_text("half")
        raise Stopped
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_durable_file_reaches_the_disk_before_it_replaces_the_old_one(tmp_path, monkeypatch):
    target, synced = tmp_path / "a", []
    target.write_text("old")
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((file.read(), target.read_text())))
    with whole(target, durable=True) as partial:
        partial.write_text("new")
    assert (synced, target.read_text()) == ([(b"new", "old")], "new")


@pytest.mark.parametrize(("refusals", "left"), [(2, "new"), (99, "old")])
def test_a_file_that_windows_holds_open_is_waited_for_briefly(tmp_path, monkeypatch, refusals, left):
    target, pauses, replace = tmp_path / "a", [], Path.replace
    target.write_text("old")

    def held(source, target):
        if len(pauses) < refusals:
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr("explorer.runtime.files.time", SimpleNamespace(sleep=pauses.append))
    with nullcontext() if left == "new" else pytest.raises(PermissionError), whole(target) as partial:
        partial.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == [left] and sum(pauses) < 1
