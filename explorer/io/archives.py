"""Zip and tar archives of text files.

Only regular files are unpacked, each under its base name in a folder that is numbered here. So no name or
link inside an archive decides where anything is written.
"""

import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from explorer.errors import InputError
from explorer.io import limits
from explorer.io.mtx_files import role
from explorer.io.stored import scratch_folder
from explorer.io.text import opened
from explorer.runtime.progress import Progress

_TABLE = re.compile(r"[^.].*\.(csv|tsv|txt|tab)(\.gz)?", re.IGNORECASE)
Member = tuple[str, int, Callable[[], Any]]


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[dict[str, list[Path]]]:
    """The archive's tables and 10x files, by the folder that they were in. They are deleted afterwards."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as root:
        folders: dict[str, list[Path]] = {}
        places: dict[str, Path] = {}
        total = 0
        for number, (name, size, open_member) in enumerate(_members(path, progress), 1):
            total += size
            _check_limits(path.name, number, total)
            folder, _, base = name.replace("\\", "/").rpartition("/")
            if role(base) or _TABLE.fullmatch(base):
                place = places.setdefault(folder, Path(root, str(len(places))))
                place.mkdir(exist_ok=True)
                target = place / re.sub(r'[<>:"|?*]', "_", base)  # Windows allows none of these
                with open_member() as source:
                    _copy(source, target, size, partial(progress, f"Unpacking {path.name}"))
                folders.setdefault(folder, []).append(target)
        yield folders


def _members(path: Path, progress: Progress) -> Iterator[Member]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_limits(path.name, len(members), sum(member.file_size for member in members))
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"{path.name} needs a password. Unpack it first.")
            yield from (
                (member.filename, member.file_size, partial(archive.open, member)) for member in members
            )
        return
    with opened(path, progress) as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar:
        for item in tar:
            yield item.name if item.isfile() else "", item.size, partial(tar.extractfile, item)


def _check_limits(name: str, members: int, size: int) -> None:
    if members > limits.ARCHIVE_MEMBERS or size > limits.TEXT_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {limits.TEXT_BYTES / 1e9:g} GB or "
            f"{limits.ARCHIVE_MEMBERS:,} files. Unpack it yourself and open what you need."
        )


def _copy(source: IO[bytes], target: Path, size: int, report: Callable[[float], None]) -> None:
    with target.open("wb") as file:
        while block := source.read(1 << 23):
            file.write(block)
            report(file.tell() / size)
