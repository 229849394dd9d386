"""The files that hold names. A record is the names of some cells of one file, with what identifies those.

ID.cells is a Parquet table, written once. ID.names is gzip-compressed JSON, and ID.spare a copy of it.
"""

import gzip
import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from explorer.arrays import Rows
from explorer.runtime.files import lasting_folder, whole
from explorer.session.identity import Part
from explorer.study.annotation import Annotation

VERSION = 1
_COPIES = (".names", ".spare")


class Record(msgspec.Struct):
    names: list[str]
    colors: list[str]
    codes: bytes  #: for each of its cells a little-endian 32-bit position in `names`, or -1
    rows: bytes  #: its cells' rows in the file that it was made for, likewise; empty for all of them
    version: int = VERSION

    @property
    def annotation(self) -> Annotation:
        return Annotation(np.frombuffer(self.codes, "<i4"), tuple(self.names), tuple(self.colors))

    @property
    def own_rows(self) -> Rows:
        return (
            np.frombuffer(self.rows, "<i4").astype(np.int64) if self.rows else np.arange(len(self.codes) // 4)
        )


def folder() -> Path:
    return lasting_folder("state", "names")


def states() -> dict[str, object]:
    """The ID of every record, oldest first, with a value that changes when it is written."""
    found: dict[str, object] = {}
    for path in sorted(folder().iterdir()):
        if path.suffix in _COPIES:
            with suppress(FileNotFoundError):
                status = path.stat()
                found.setdefault(path.stem, (status.st_ino, status.st_mtime_ns, status.st_size))
    return found


def made_for(record_id: str, *digests: str) -> bool:
    return any(digest in record_id for digest in digests)


def read(record_id: str) -> Record | None:
    """None if both copies are damaged."""
    for suffix in _COPIES:
        with suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError):
            record = msgspec.json.decode(gzip.decompress(_path(record_id, suffix).read_bytes()), type=Record)
            if record.version > VERSION:
                raise OSError(0, "they were saved by a newer Sketch Explorer")
            return record
    return None


def read_cells(record_id: str) -> pd.DataFrame | None:
    with suppress(OSError, ValueError):
        return pd.read_parquet(_path(record_id, ".cells"))
    return None


def write(record_id: str, names: Annotation, rows: bytes) -> None:
    record = Record(list(names.names), list(names.colors), names.codes.astype("<i4").tobytes(), rows)
    content = gzip.compress(msgspec.json.encode(record), compresslevel=1, mtime=0)
    for suffix in _COPIES:
        with whole(_path(record_id, suffix), durable=True) as partial:
            partial.write_bytes(content)


def create(part: Part, rows: Rows, names: Annotation) -> None:
    record_id = f"{time.time_ns():x}-{part.digest}-{part.stamp}"
    with whole(_path(record_id, ".cells"), durable=True) as partial:
        part.cells.iloc[rows].to_parquet(partial, index=False)
    write(record_id, names, b"" if len(rows) == len(part.cells) else rows.astype("<i4").tobytes())


def delete(record_id: str) -> None:
    for suffix in (*_COPIES, ".cells"):
        _path(record_id, suffix).unlink(missing_ok=True)


def _path(record_id: str, suffix: str) -> Path:
    return folder() / f"{record_id}{suffix}"
