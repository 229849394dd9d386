"""Checking where an output goes, and writing it whole or not at all."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.runtime.files import staging, whole

type AnyPath = str | PathLike[str]


def inputs_of(dataset: Dataset) -> list[Path]:
    """The files that a data set was read from."""
    table = dataset.source.options.label_table
    members = [stamp.path for stamp in dataset.source.stamps]
    return [*dataset.source.paths, *members, *([Path(table)] if table else [])]


def suffix_of(path: AnyPath, known: Collection[str], what: str) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise InputError(f"{Path(path).name} is no name for {what}. End it in {' or '.join(known)}.")
    return suffix


def checked_file(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> Path:
    """Where a file called `path` would go, once it is clear that it can and may be written."""
    with _explained(path):
        target = _apart_from(path, inputs)
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
        with staging(target.parent):
            return target


def checked_folder(path: AnyPath, names: Iterable[str], inputs: Collection[AnyPath] = ()) -> Path:
    """`checked_file` for a folder, new or not, that is to hold files with these names."""
    with _explained(path):
        target = _apart_from(path, inputs)
        if not target.exists():
            return checked_file(path)
        if not target.is_dir():
            raise InputError(f"{path} is a file. Give the name of a folder.")
    for name in names:
        checked_file(Path(path, name), inputs)
    return target


@contextmanager
def writing(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the writing succeeds."""
    target = checked_file(path, inputs)
    with _explained(path), whole(target) as partial:
        yield partial


@contextmanager
def writing_folder(path: AnyPath, names: Collection[str], inputs: Collection[AnyPath] = ()) -> Iterator[Path]:
    """Yield a folder to write some of `names` to. They arrive in `path` only once all are complete.

    In a folder that exists, files with these names are replaced or removed, and all others are left alone.
    """
    target = checked_folder(path, names, inputs)
    with _explained(path):
        if not target.exists():
            with whole(target) as partial:
                partial.mkdir()
                yield partial
            return
        with staging(target) as partial:
            yield partial
            for name in names:
                if (partial / name).exists():
                    (partial / name).replace(target / name)
                else:
                    (target / name).unlink(missing_ok=True)


def _apart_from(path: AnyPath, inputs: Iterable[AnyPath]) -> Path:
    target = Path(os.path.realpath(Path(path).expanduser()))
    for source in (Path(each).expanduser() for each in inputs):
        if not source.exists():
            continue
        if target.exists() and target.samefile(source):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        is_zarr = source.is_dir() and any((source / name).exists() for name in (".zgroup", "zarr.json"))
        if is_zarr and target.is_relative_to(source.resolve()):
            raise InputError(f"{path} is inside the input {source.name}. Write it somewhere else.")
    return target


@contextmanager
def _explained(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        remedy = {
            errno.ENOENT: "Make its folder first",
            errno.EACCES: "Check the folder, close the file in other programs",
            errno.ENOSPC: "Free some space",
            errno.EDQUOT: "Free some space",
        }.get(error.errno or 0, "Check the folder")
        raise InputError(f"{path} cannot be written: {cause}. {remedy}, or choose another place.") from error
