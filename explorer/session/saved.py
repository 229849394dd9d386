"""Saved work: a folder for each data set, with a workspace for each tab and the results that took long."""

import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from explorer.errors import InputError
from explorer.runtime.files import lasting_folder, whole
from explorer.session import records
from explorer.session.identity import Identity, digest
from explorer.session.workspace import SUFFIX, Workspace, read_workspaces, write_workspace

KEPT = 500
#: The folders for the tabs of version 1, and the start of those for their names, until the data is opened.
_EARLIER_TABS, _EARLIER_NAMES = "earlier", "names-"
_writer = ThreadPoolExecutor(1, "autosave")  # Python finishes its queue before it exits


class Autosave:
    """A tab goes by the ID of the work that it restored until it changes anything, and then gets its own."""

    def __init__(self, failed: Callable[[OSError], None]) -> None:
        self.id = self._own_id = secrets.token_hex(8)
        self._failed = failed
        self._latest: Workspace | None = None
        self._queued: Future[None] | None = None
        self._error: OSError | None = None

    def resume(self, work_id: str, work: Workspace) -> None:
        self.id, self._latest = work_id, work

    def save(self, work: Workspace) -> None:
        if work == self._latest:
            return
        if self._queued is None:
            _writer.submit(_prune)
        elif self._latest and self._latest.identity == work.identity:
            self._queued.cancel()
        self.id, self._latest, self._queued = self._own_id, work, _writer.submit(self._write, work)

    def retry(self) -> None:
        if self._error and self._latest and self._queued and self._queued.done():
            self._queued = _writer.submit(self._write, self._latest)

    def _write(self, work: Workspace) -> None:
        try:
            write_workspace(work, _folder(work.identity.key) / f"{self._own_id}{SUFFIX}")
            self._error = None
        except OSError as error:
            if self._error is None:
                self._failed(error)
            self._error = error.with_traceback(None)


@dataclass(frozen=True)
class Entry:
    """A data set's newest work."""

    path: Path
    work: Workspace
    saved: float  #: seconds since 1970
    records: tuple[str, ...]
    names: int


def saved_tabs(work_id: str | None) -> list[Path]:
    """The files saved under an ID or, for None, those of all tabs, newest first."""
    _writer.submit(_upgrade).result()  # which also waits for a reloaded page's last change
    paths = (
        _newest_first(f"*/{work_id or '*'}{SUFFIX}") if re.fullmatch("([0-9a-f]{16})?", work_id or "") else []
    )
    return [path for path in paths if not path.parent.name.startswith(_EARLIER_NAMES)]


def entries() -> Iterator[Entry]:
    """Newest first."""
    _writer.submit(_upgrade).result()
    return _entries("*")


def earlier_names(identity: Identity) -> list[Entry]:
    """Names of version 1 for cells with these IDs."""
    _writer.submit(_upgrade).result()
    return list(_entries(f"{_EARLIER_NAMES}{identity.ids[:16]}-*"))


def delete(entry: Entry) -> None:
    """Names stay where another data set's work has them too."""
    shutil.rmtree(entry.path.parent, ignore_errors=True)
    for record_id in set(entry.records).difference(*(other.records for other in _entries("*"))):
        records.delete(record_id)


def keep_result(identity: Identity, key: str, result: Any) -> None:
    def write() -> None:
        with suppress(OSError), whole(_folder(identity.key) / f"{key}.result") as partial:
            partial.write_bytes(msgspec.msgpack.encode(result, enc_hook=lambda number: number.item()))

    _writer.submit(write)


def kept_result(identity: Identity, key: str, kind: Any) -> Any:
    """None where there is none to be read, since it can be made again."""
    _writer.submit(int).result()
    with suppress(OSError, ValueError):
        return msgspec.msgpack.decode((_root() / identity.key / f"{key}.result").read_bytes(), type=kind)


def _root() -> Path:
    return lasting_folder("state", "saved")


def _folder(name: str) -> Path:
    (_root() / name).mkdir(exist_ok=True)
    return _root() / name


def _newest_first(pattern: str) -> list[Path]:
    with suppress(OSError):
        return sorted(_root().glob(pattern), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return []


def _entries(folders: str) -> Iterator[Entry]:
    seen = {_EARLIER_TABS}
    for path in _newest_first(f"{folders}/*{SUFFIX}"):
        with suppress(InputError, OSError):
            if path.parent.name not in seen:
                work = read_workspaces(path)[0]
                own = [
                    each
                    for each in records.states()
                    if each in work.records or records.made_for(each, *work.identity.parts)
                ]
                texts = {text for record in map(records.read, own) if record for text in record.names}
                texts |= {name.text for name in work.names}
                seen.add(path.parent.name)
                yield Entry(path, work, path.stat().st_mtime, tuple(own), len(texts))


def _prune() -> None:
    """Remove the oldest tabs, except the last one of any data set that has names."""
    if old := _newest_first(f"*/*{SUFFIX}")[KEPT:]:
        for path in set(old) - {entry.path for entry in _entries("*") if entry.names}:
            if not path.parent.name.startswith(_EARLIER_NAMES):
                path.unlink(missing_ok=True)
                if not any(path.parent.glob(f"*{SUFFIX}")):
                    shutil.rmtree(path.parent, ignore_errors=True)


def _upgrade() -> None:
    """Rewrite the autosaves of version 1, oldest first. The originals are put aside."""
    with suppress(OSError):
        earlier = lasting_folder("state", "work")
        for path in sorted(earlier.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime_ns):
            with suppress(InputError):
                works = read_workspaces(path)
                targets = {_folder(_EARLIER_TABS) / path.name: replace(works[0], names=())}
                for work in (work for work in works if work.names):
                    version = digest(work.identity.fingerprint or "", msgspec.json.encode(work.names))
                    targets[
                        _folder(f"{_EARLIER_NAMES}{work.identity.ids[:16]}-{version}") / f"names{SUFFIX}"
                    ] = work
                for target, work in targets.items():
                    write_workspace(work, target)
                    shutil.copystat(path, target)
            path.replace(lasting_folder("state", "work-version-1") / path.name)
