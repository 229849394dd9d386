"""Noticing that a file has changed, and naming the real cause when one cannot be read."""

import errno
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from explorer.errors import InputError, Stopped


@dataclass(frozen=True)
class Stamp:
    """A file as it was at one moment. Any write or replacement gives another stamp."""

    path: Path
    state: tuple[int, ...] | None  #: None where there was no file

    @classmethod
    def of(cls, path: Path) -> Stamp:
        try:
            status = path.stat()
        except FileNotFoundError, NotADirectoryError:
            return cls(path, None)
        return cls(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))

    def holds(self) -> bool:
        return Stamp.of(self.path) == self


def fingerprint(stamps: Iterable[Stamp]) -> str:
    """A short digest of the files' states, without their folders."""
    states = repr([(stamp.path.name, stamp.state) for stamp in stamps])
    return hashlib.sha256(states.encode()).hexdigest()[:32]


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn whatever a library raises while reading `name` into an InputError with the cause."""
    try:
        yield
    except InputError, Stopped:
        raise
    except Exception as error:
        raise InputError(_cause(name, error)) from error


@contextmanager
def unchanged(name: str, stamps: Iterable[Stamp]) -> Iterator[None]:
    """Guard a read. The files are checked after it, so that a change during it is caught too."""
    with explained(name):
        try:
            yield
        finally:
            if not all(stamp.holds() for stamp in stamps):
                raise InputError(f"{name} was changed, moved or deleted after it was opened. Open it again.")


def _cause(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if isinstance(error, MemoryError) or code == errno.ENOMEM:
        return f"There is not enough memory to read {name}. Close other programs or use a larger machine."
    if isinstance(error, PermissionError):
        return f"You have no permission to read {name}. Ask its owner for access, or use a copy."
    if isinstance(error, BlockingIOError):
        return f"Another program is writing to {name}. Close the file there and open it again."
    if code in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"The disk is too full for a working copy of {name}. "
            "Free some space, or set SKETCH_EXPLORER_HOME to a folder on a larger disk."
        )
    if isinstance(error, ImportError):
        return f"A library that reads {name} does not load ({error}). Install Sketch Explorer again."
    if isinstance(error, UnicodeDecodeError):
        return f'The text encoding of {name} is not UTF-8. Save it as UTF-8 (in Excel, "CSV UTF-8").'
    if isinstance(error, EOFError) or "truncated" in str(error).lower():
        return f"{name} is truncated: it ends too early. Download or copy it again."
    return f"{name} is damaged or laid out in an unknown way ({error}). Download or write it again."
