"""The bytes of an R file: decompressed as they are read, within limits, and with progress."""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil
from isal.igzip import IGzipFile

from explorer.errors import InputError
from explorer.runtime.progress import Progress

#: How saveRDS and save begin: in R's portable form (X), as text (A) or in one machine's byte order (B).
START = re.compile(rb"(RD[XAB][23]\n)?(X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n|B\n[\2\3]\0\0\0)")

#: A file may take this many bytes of memory, and `GROWTH` more for each of its own. Counts need 5 to 100.
ALLOWANCE, GROWTH = 100 * 10**6, 500

#: R compresses a file once, and archives such as GEO do so again.
COMPRESSIONS = 2

_CHUNK = 1 << 20


_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": lambda file: IGzipFile(fileobj=file, mode="rb"),
    rb"BZh\d1AY": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    rb"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}


class Meter:
    """Counts the memory that reading one file takes, and refuses the file past the limits."""

    def __init__(self, path: Path, file: io.BufferedReader, progress: Progress) -> None:
        self.name, self.size, self.file, self.progress = path.name, path.stat().st_size, file, progress
        self.spent, self.memory = 0, psutil.virtual_memory().total

    @property
    def left(self) -> int:
        return ALLOWANCE + GROWTH * self.size - self.spent

    def expect(self, count: int) -> None:
        """Check a length that the file declares, before any of it is read."""
        if count > self.left:
            raise self._inflated()
        if self.spent + count > self.memory:
            raise InputError(
                f"{self.name} needs more than the {self.memory / 1e9:.0f} GB of memory of this machine: "
                "an R file is read whole. Save less (in Seurat, DietSeurat), or convert the object to h5ad, "
                "which is read from disk."
            )

    def spend(self, count: int) -> None:
        self.expect(count)
        self.spent += count
        done = self.file.tell()
        if self.spent > ALLOWANCE + GROWTH * done:
            raise self._inflated()
        self.progress(f"Reading {self.name}", min(1, done / max(1, self.size)))

    def _inflated(self) -> InputError:
        return InputError(
            f"{self.name} declares more data than the limit of {GROWTH} times its size, so it is probably "
            "damaged or cut short. Copy it again; if R reads it, save it there with compress = FALSE."
        )


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, meter: Meter) -> None:
        self.stream, self.meter = stream, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(memoryview(buffer)[:_CHUNK])
        self.meter.spend(count)
        return count


@contextmanager
def _decompressed(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        for _ in range(COMPRESSIONS):
            head = file.peek(8)
            for start, decompressor in _DECOMPRESSORS.items():
                if re.match(start, head):
                    file = stack.enter_context(io.BufferedReader(decompressor(file)))
        yield file


def is_r_file(path: Path) -> bool:
    with path.open("rb") as file, _decompressed(file) as stream:
        return bool(START.match(stream.read(32)))


@contextmanager
def opened(path: Path, progress: Progress) -> Iterator[tuple[io.BufferedReader, Meter]]:
    with path.open("rb") as file, _decompressed(file) as stream:
        meter = Meter(path, file, progress)
        yield io.BufferedReader(_Metered(stream, meter), _CHUNK), meter
