"""Private folders, and writing files whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs

Kind = Literal["cache", "state"]

#: Seconds to wait between tries at replacing a file. Windows refuses while anyone reads it.
_PAUSES = (0.01, 0.05, 0.2, 0.5)


def lasting_folder(kind: Kind, name: str) -> Path:
    """A folder that only this user can enter, below SKETCH_EXPLORER_HOME if that is set."""
    if home := os.environ.get("SKETCH_EXPLORER_HOME"):
        root = Path(home, kind)
    elif kind == "cache":
        root = platformdirs.user_cache_path("sketch-explorer")
    else:
        root = platformdirs.user_state_path("sketch-explorer")
    for folder in (root, root / name):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def private_folder(kind: Kind, name: str) -> Path:
    """For what can be made again: the `lasting_folder`, or with a read-only home a temporary one."""
    if os.environ.get("SKETCH_EXPLORER_HOME"):
        return lasting_folder(kind, name)
    with suppress(OSError):
        if os.access(folder := lasting_folder(kind, name), os.W_OK):
            return folder
    (folder := _temporary_root() / kind / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _temporary_root() -> Path:
    """The same at every start. So another user could make it first, and leave code in it."""
    user = os.getuid() if os.name == "posix" else 0  # on Windows each user has a temporary folder
    root = Path(tempfile.gettempdir(), f"sketch-explorer-{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    if root.lstat().st_uid != user:
        raise PermissionError(errno.EACCES, f"{root} is another user's. Set SKETCH_EXPLORER_HOME to a folder")
    return root


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """A new hidden folder in `parent`, which is deleted afterwards.

    On Windows, `tempfile` hangs in a folder that refuses it, and leaves files that only their owner can read.
    """
    (folder := parent / f".partial-{secrets.token_hex(4)}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def whole(target: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a path to write a file or folder to. It becomes `target` only if the writing succeeds.

    A `durable` file reaches the disk first, so that a power cut leaves the old one or the new one.
    """
    with staging(target.parent) as folder:
        yield (partial := folder / target.name)
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file)
        _replace(partial, target)


def _replace(source: Path, target: Path) -> Path:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return source.replace(target)
        time.sleep(pause)
    return source.replace(target)
