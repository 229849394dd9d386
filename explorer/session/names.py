"""Editing names, and undo. Edits run in order on a thread of their own, and nothing cancels one."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import param

from explorer.data.palette import hex_color
from explorer.errors import InputError
from explorer.session.choices import Choices, read
from explorer.session.jobs import State, explain
from explorer.session.name_store import NameStore, save_unsaved
from explorer.session.workspace import Workspace
from explorer.study.annotation import Annotation, Edit, checked_name
from explorer.study.settings import Narrowing

if TYPE_CHECKING:
    from explorer.session.session import Session

MOST_UNDONE = 200
#: Runs on the editing thread, and may return something to do on the page's.
Work = Callable[[], Callable[[], None] | None]


@dataclass(frozen=True)
class Switch:
    """Some choices by their dotted paths, before and after an action."""

    before: dict[str, Any]
    after: dict[str, Any]


class Step(NamedTuple):
    """Something that can be undone: an edit, a change of choices, or the narrowing that ends a trail."""

    title: str
    change: Edit | Switch | tuple[Narrowing, ...]


class Names(State):
    annotation: Any = param.Parameter(doc="The `Annotation` of the open data.")
    table: Any = param.Parameter(doc="Its names, colours and numbers of cells.")
    unsaved = param.String(doc="Why they are not saved, if they are not.")
    undoes = param.String(doc="What Undo would take back.")
    redoes = param.String()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._editor = session, ThreadPoolExecutor(1, "names")
        self.store: NameStore | None = None
        self.records: tuple[str, ...] = ()
        self.pending, self._polling = 0, False
        self._done: list[Step] = []  # only the editing thread changes these two
        self._undone: list[Step] = []

    def attach(self, store: NameStore, work: Workspace | None) -> None:
        """Show the names of data that has just opened. Those of `work` go to cells that have none."""
        new = store is not self.store
        if new:
            self.store, self._done, self._undone = store, [], []
        self._show()
        if new and store.damaged:
            self._session.tell(
                "error", "A file with saved names for these cells is damaged, and was not read."
            )
        if (
            work
            and work.names
            and self._session.identity
            and self._session.identity.has_cells_of(work.identity)
        ):
            certain = (
                bool(work.identity.parts) or work.identity.fingerprint == self._session.identity.fingerprint
            )
            self.add("the workspace's names", lambda: work.annotation(len(store.annotation.codes)), certain)

    def edit(self, title: str, change: Callable[[Annotation], Annotation], then: Work = lambda: None) -> None:
        """Apply `change` to the newest names of the data that is open now."""
        store, done, undone = self.store, self._done, self._undone

        def work() -> Callable[[], None] | None:
            if store and (edit := store.edit(change)):
                done[:], undone[:] = [*done[-MOST_UNDONE:], Step(title, edit)], []
            return then()

        self._queue(work)

    def add(self, title: str, read: Callable[[], Annotation], certain: bool = True) -> None:
        """Give the names from `read` to the cells that have none, so that no name is overwritten."""
        said = (
            []
            if certain
            else ["These names are matched by cell ID alone. If this is other data, press Undo in Discover."]
        )

        def change(names: Annotation) -> Annotation:
            other = read()
            if differing := np.count_nonzero((other.codes >= 0) & (names.codes >= 0) & ~names.same_as(other)):
                said.append(f"{differing:,} cells already had another name, and keep it.")
            return names.filled_from(other)

        self.edit(
            title, change, lambda: partial(self._session.tell, "warning", " ".join(said)) if said else None
        )

    def start_from(self, column: str) -> None:
        study = self._session.study
        self.add(f"the names from {column}", lambda: Annotation.from_labels(study.labels(column)))

    def rename(self, old: tuple[str, ...], new: str) -> None:
        """Several names merge."""
        self.edit(
            f"renaming {', '.join(old)}",
            lambda names: names.renamed(old, new),
            partial(self.repick, old, new),
        )

    def repick(self, old: tuple[str, ...], new: str) -> Callable[[], None]:
        """What keeps the picked names picked, once they have become `new`."""
        session, picked = self._session, {"discover.names": (checked_name(new),)}
        return lambda: session.set(picked) if old and session.choices.discover.names == old else None

    def reload(self) -> None:
        self.edit("", lambda names: names)

    def recolour(self, name: str, color: str) -> None:
        self.edit(f"the colour of {name}", lambda names: names.recoloured({name: checked_color(color)}))

    def remove(self, old: tuple[str, ...]) -> None:
        self.edit(f"removing {', '.join(old)}", lambda names: names.without(old))

    def narrow(self, step: Narrowing) -> None:
        """`Session.narrow`, which Undo can then take back."""
        trail = (*self._session.choices.data.trail, step)
        self._session.narrow(step, partial(self._note, Step(f"“{step.name}”", trail)))

    def choose(self, title: str, changes: dict[str, Any]) -> None:
        """`Session.set`, which Undo can then take back."""
        before = {path: read(self._session.choices, path) for path in changes}
        self._session.set(changes)
        self._note(Step(title, Switch(before, changes)))

    def _note(self, step: Step) -> None:
        done, undone = self._done, self._undone

        def note() -> None:
            done[:], undone[:] = [*done, step], []

        self._queue(note)

    def undo(self) -> None:
        self._travel(self._done, self._undone, back=True)

    def redo(self) -> None:
        self._travel(self._undone, self._done, back=False)

    def _travel(self, source: list[Step], target: list[Step], back: bool) -> None:
        store, session, chosen = self.store, self._session, self._session.choices

        def work() -> Callable[[], None] | None:
            step = _next(source, chosen, back)
            if store is None or step is None:
                return None
            del source[max(at for at, each in enumerate(source) if each is step) :]
            target.append(step)
            if isinstance(change := step.change, Edit):
                store.edit((change.reversed() if back else change).applied)
                return None
            if isinstance(change, Switch):
                return partial(session.set, change.before if back else change.after)
            return partial(session.widen, len(change) - 1) if back else partial(session.narrow, change[-1])

        self._queue(work)

    def newest(self) -> Callable[[], Annotation]:
        """For jobs: a function that gives the open data's names once all edits so far are done."""
        assert self.store
        return self._editor.submit(self.store.sync).result

    def poll(self) -> None:
        def sync(store: NameStore) -> None:
            save_unsaved()
            changed = store.sync() is not self.annotation or bool(store.error) != bool(self.unsaved)
            self._polling = False
            if changed:
                self._session.jobs.post(partial(self._finish, None, 0))

        if self.store and not self._polling:
            self._polling = True
            self._editor.submit(sync, self.store)

    def _queue(self, work: Work) -> None:
        def perform() -> None:
            try:
                then = work()
            except Exception as error:
                if not isinstance(error, InputError):
                    logging.getLogger("explorer").exception("Editing names failed")
                then = partial(self._session.tell, "error", explain(error))
            self._session.jobs.post(partial(self._finish, then, 1))

        self.pending += 1
        self._editor.submit(perform)
        self._session.refresh()

    def _finish(self, then: Callable[[], None] | None, edits: int) -> None:
        self.pending -= edits
        self._show()
        if then:
            then()
        self._session.refresh()

    def _show(self) -> None:
        if (store := self.store) is None:
            return
        if (names := store.annotation) is not self.annotation:
            self.put(annotation=names, table=names.table())
        error = store.error
        self.records = tuple(dict.fromkeys(link.record_id for link in store.links))
        self.put(unsaved=(error.strerror or "another program holds them") if error else "")
        self.ask()

    def ask(self) -> None:
        """What Undo and Redo would do depends on the choices too."""
        chosen = self._session.choices
        undone, redone = _next(self._done, chosen, True), _next(self._undone, chosen, False)
        self.put(undoes=undone.title if undone else "", redoes=redone.title if redone else "")

    def close(self) -> None:
        self._editor.shutdown(wait=False)


def _next(steps: list[Step], chosen: Choices, back: bool) -> Step | None:
    """The last step that still applies. Only an edit does once the user has chosen otherwise since."""

    def applies(change: Edit | Switch | tuple[Narrowing, ...]) -> bool:
        if isinstance(change, Switch):
            expected = change.after if back else change.before
            return all(read(chosen, path) == value for path, value in expected.items())
        return isinstance(change, Edit) or chosen.data.trail == (change if back else change[:-1])

    return next((step for step in reversed(steps) if applies(step.change)), None)


def checked_color(color: str) -> str:
    if (checked := hex_color(color)) is None:
        raise InputError(f"{color!r} is not a colour.")
    return checked
