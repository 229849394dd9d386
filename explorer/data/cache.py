"""Results kept in the user's cache folder, so that reopening a file takes a moment."""

import hashlib
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from explorer.arrays import Array
from explorer.errors import InputError
from explorer.runtime.files import private_folder, whole
from explorer.version import __version__

LIMIT_VARIABLE = "SKETCH_EXPLORER_CACHE_GB"
DEFAULT_LIMIT_GB = 10


def folder() -> Path:
    return private_folder("cache", "data")


def samples_folder() -> Path:
    """Apart from the results, so that storing one never displaces the open file that it came from."""
    return private_folder("cache", "samples")


def cached(key_parts: Sequence[object], compute: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
    """The arrays stored under this key, or else `compute()`, which is then stored.

    The parts are arrays, or values that their `repr` tells apart. A damaged entry fails its checksum and is
    rebuilt. A cache that cannot be written (a full disk, a read-only home) only costs time.
    """
    name, limit = f"{digest(key_parts)}.npz", _limit()
    with suppress(Exception):  # Damage shows as any of a dozen errors of zipfile and NumPy.
        arrays = _read(folder() / name)
        touch(folder() / name)
        return arrays
    arrays = dict(compute())
    if sum(array.nbytes for array in arrays.values()) < limit:
        with suppress(OSError):
            with whole(folder() / name) as partial:
                _write(partial, arrays)
            trim(folder() / name)
    return arrays


def entry(key_parts: Sequence[object]) -> Path:
    """For those that write their own files: a path without a suffix."""
    return folder() / digest(key_parts)


def touch(path: Path) -> int:
    """Mark a file as just used, and return its size; 0 if there is none."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(),) * 2)  # The file system's clock is too coarse to order entries.
    with suppress(OSError):
        return path.stat().st_size
    return 0


def room(taken: int) -> float:
    """The bytes that one matrix may add to those it has, leaving some for results and half the disk."""
    return min(0.8 * _limit(), (shutil.disk_usage(folder()).free + taken) / 2) - taken


def discard(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps a file that is being read.
            path.unlink()


def trim(newest: Path) -> None:
    """Drop the least recently used files beside `newest` until its folder is within the limit."""
    left = _limit() - touch(newest)
    for path, status in sorted(_entries(newest.parent).items(), key=lambda item: -item[1].st_mtime_ns):
        if path != newest:
            left -= status.st_size
            if left < 0:
                discard(path)


def size() -> int:
    """Bytes in the cache, simulated samples included."""
    return sum(status.st_size for status in _entries(folder(), samples_folder()).values())


def clear() -> int:
    """Delete every result, working copy and simulated sample, and return the bytes freed."""
    entries = _entries(folder(), samples_folder())
    discard(*entries)
    return sum(status.st_size for path, status in entries.items() if not path.exists())


def _entries(*folders: Path) -> dict[Path, os.stat_result]:
    """Every file, with those that a killed process left half written."""
    entries = {}
    for parent, _, names in chain(*map(os.walk, folders)):
        for name in names:
            with suppress(FileNotFoundError):  # Another process may be trimming too.
                entries[Path(parent, name)] = Path(parent, name).stat()
    return entries


def _limit() -> float:
    text = os.environ.get(LIMIT_VARIABLE, DEFAULT_LIMIT_GB)
    try:
        return float(text) * 1e9
    except ValueError:
        raise InputError(f"{LIMIT_VARIABLE} is {text!r}. Set it to a number of gigabytes.") from None


def digest(key_parts: Sequence[object]) -> str:
    state = hashlib.sha256(__version__.encode())
    for part in key_parts:
        if isinstance(part, np.ndarray):
            part = (part.dtype.str, part.shape, hashlib.sha256(np.ascontiguousarray(part).data).hexdigest())
        state.update(repr(part).encode() + b"\0")
    return state.hexdigest()[:32]


def _write(path: Path, arrays: Mapping[str, Array]) -> None:
    np.savez(path, allow_pickle=False, **arrays, _names=np.array(list(arrays), dtype=str))


def _read(path: Path) -> dict[str, Array]:
    """The entry lists its own arrays, because the checksums of a zip file do not cover its directory."""
    with zipfile.ZipFile(path) as archive:

        def member(name: str) -> Array:
            with archive.open(f"{name}.npy") as file:
                array = np.lib.format.read_array(file)
                if file.read():  # The checksum is tested on reaching the end.
                    raise ValueError(f"{name} is longer than its header says")
                return array

        return {str(name): member(name) for name in member("_names")}
