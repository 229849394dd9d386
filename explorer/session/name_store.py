"""A data set's names, kept in step with the records on disk that any tab or process may edit."""

import atexit
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from filelock import FileLock

from explorer.arrays import Rows
from explorer.errors import InputError
from explorer.export.cells import names_table
from explorer.export.tables import write_csv
from explorer.session import records
from explorer.session.identity import Identity, Part
from explorer.study.annotation import Annotation, Edit

LOCK_SECONDS = 10


class _Link(NamedTuple):
    """Rows of the data set that are these positions of a record."""

    record_id: str
    record: records.Record
    rows: Rows
    positions: Rows


class NameStore:
    """A cell's name is in the one record that has that cell, whichever file it was named in.

    Edits that cannot be saved stay in `annotation`, and each `sync` tries them again.
    """

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self._parts = parts
        self.annotation = self._stored = Annotation.empty(sum(len(part.cells) for part in parts))
        self.error: OSError | None = None
        self.damaged = False  #: whether names of these cells were saved once and cannot be read
        self.links: list[_Link] = []
        self._found: dict[tuple[Part, str], tuple[Rows, Rows]] = {}
        self._states: dict[str, object] = {}
        self._lock = threading.RLock()

    def edit(self, change: Callable[[Annotation], Annotation]) -> Edit:
        with self._lock:
            self.sync()
            edit = Edit.between(self.annotation, after := change(self.annotation))
            self.annotation = after if edit else self.annotation
            self.sync()
            return edit

    def sync(self) -> Annotation:
        """Take in what others have saved, and save what is new here."""
        with self._lock:
            try:
                self._load()
                if self.annotation is not self._stored:
                    with FileLock(records.folder() / "lock", timeout=LOCK_SECONDS):
                        self._load()
                        self._save()
                        self._stored = self.annotation
                        self._load()
                self.error = None
                _unsaved.discard(self)
            except OSError as error:
                self.error = error.with_traceback(None)
                _unsaved.add(self)
            return self.annotation

    def rescue(self) -> None:
        """Write edits that could not be saved to a temporary file, and say where it is."""
        if self.annotation is self._stored:
            return
        cells = pd.concat([part.cells[["cell_id"]] for part in self._parts], ignore_index=True)
        try:
            path = Path(tempfile.mkdtemp(prefix="sketch-explorer-names-"), "names.csv")
            write_csv(names_table(cells, self.annotation), path)
            fate = f'They are in {path}. Copy it to a safe place, and give it to "Read a table of names".'
        except OSError, InputError:
            fate = "No temporary file could be written either, so the unsaved changes are lost."
        print(
            f"Your names for {self._parts[0].name!r} were not saved ({self.error}). {fate}", file=sys.stderr
        )

    def _load(self) -> None:
        if (states := records.states()) == self._states:
            return
        links: list[_Link] = []
        self.damaged, stored = False, Annotation.empty(len(self.annotation.codes))
        for part in self._parts:
            links += self._link(part, list(states), links)
        for link in links:
            stored = stored.with_part(link.rows, link.record.annotation.part(link.positions))
        unsaved = Edit.between(self._stored, self.annotation)
        if Edit.between(self._stored, stored):
            self._stored, self.annotation = stored, unsaved.applied(stored) if unsaved else stored
        self.links, self._states = links, states

    def _link(self, part: Part, record_ids: list[str], earlier: list[_Link]) -> list[_Link]:
        """The records made for this file come first, and then the oldest."""
        free, links = np.ones(len(part.cells), bool), []
        own = [each for each in record_ids if records.made_for(each, part.digest, part.stamp)]
        for record_id in dict.fromkeys(own + record_ids):
            if not free.any() or not (record_id in own or len(self._find(part, record_id)[0])):
                continue
            if (record := records.read(record_id)) is None:
                self.damaged = True
                continue
            rows = record.own_rows
            rows, positions = (
                (rows, np.arange(len(rows))) if record_id in own else self._find(part, record_id)
            )
            new = free[rows]
            for link in earlier:  # a file that is joined to a copy of itself
                new &= link.record_id != record_id or ~np.isin(positions, link.positions)
            free[rows[new]] = False
            links.append(_Link(record_id, record, rows[new] + part.start, positions[new]))
        return links

    def _find(self, part: Part, record_id: str) -> tuple[Rows, Rows]:
        if (part, record_id) not in self._found:
            cells = records.read_cells(record_id)
            self._found[part, record_id] = (np.arange(0), np.arange(0)) if cells is None else part.find(cells)
        return self._found[part, record_id]

    def _save(self) -> None:
        names, free = self.annotation, np.ones(len(self.annotation.codes), bool)
        for record_id, record in {link.record_id: link.record for link in self.links}.items():
            updated = record.annotation
            for link in (link for link in self.links if link.record_id == record_id):
                updated = updated.with_part(link.positions, names.part(link.rows))
                free[link.rows] = False
            if Edit.between(record.annotation, updated := updated.recoloured(names.color_of)):
                records.write(record_id, updated, record.rows)
        for part in self._parts:
            rows = np.flatnonzero(free[part.start : part.start + len(part.cells)])
            if own := names.part(rows + part.start):
                records.create(part, rows, own)


_stores: WeakValueDictionary[object, NameStore] = WeakValueDictionary()
_unsaved: set[NameStore] = set()  #: kept alive, so that their names outlast a reload or other data
_opening = threading.Lock()


def store_of(identity: Identity, parts: tuple[Part, ...]) -> NameStore:
    """The one store that all tabs of this process share for this data."""
    with _opening:
        store = _stores.setdefault(identity.parts, NameStore(parts))
    store.sync()
    return store


def save_unsaved() -> None:
    for store in _unsaved.copy():
        store.sync()


@atexit.register
def save_or_rescue() -> None:
    save_unsaved()
    for store in _unsaved.copy():
        store.rescue()
