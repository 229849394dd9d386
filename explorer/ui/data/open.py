"""The ways to open data: a path, the file picker, an upload or a sample."""

from explorer.errors import AmbiguousMatrix, AmbiguousOrientation
from explorer.session.session import Session
from explorer.study.settings import DataSettings
from explorer.ui.parts.controls import Control, button
from explorer.ui.parts.section import Section, column, row
from explorer.ui.parts.table import Cell, Column, Row, Table
from explorer.ui.parts.text import Links, heading
from explorer.ui.parts.transfer import Upload

FORMATS = "h5ad, h5mu, Seurat .rds, 10x, loom, zarr, tables or coordinates. Files are only read."
JOIN = "Join it to the open data, on their genes."
MOST_SIMULATED = 10_000_000


def _size(count: int) -> str:
    return "" if not count else f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _name(row: Row) -> Cell:
    return Cell(row["name"] + ("/" if row["folder"] else ""), tone="muted" if row["folder"] else None)


COLUMNS = [Column("name", "Name", cell=_name, numeric=False, width=80), Column("bytes", "Size", text=_size)]


class Opening(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._data = data = session.data
        path = Control("text", "Path of a file or folder", value="")
        path.entered = lambda: data.open_paths([path.value])
        join = button("Add", lambda: data.open_paths([path.value], join=True), width=56, tip=JOIN)
        self._answers = Links(data.answer)
        self._files = Table("files", None, self._picked, page_rows=8)
        self._here = Links(lambda _: data.open_paths([str(data.folder)]))
        self.layout = column(
            heading("Open data", FORMATS),
            row(path, button("Open", path.entered, primary=True, width=64), join),
            self._answers,
            self._here,
            self._files,
            Upload(session, "Upload files from this computer…", data.open_uploads, multiple=True),
            row(
                button("Notebook's data" if session.memory else "PBMC 3k sample", data.open_own),
                self.field(
                    "number", "Cells to simulate", "to_simulate", low=1000, high=MOST_SIMULATED, step=1000
                ),
                button("Simulate", lambda: session.open(DataSettings(simulated=self.choice("to_simulate")))),
            ),
        )
        self.watch(self._draw_files, data.files)
        self.watch(self._draw_question, session.param["refused"])
        self.watch(lambda: join.set(disabled=not session.choices.data.paths), self.study)

    def _picked(self, index: int, add: bool) -> None:
        assert self._data.files.value is not None
        entry = self._data.files.value.loc[index]
        if entry["folder"] and not add:
            self.session.set({"folder": str(entry["path"])})
        else:
            self._data.open_paths([str(entry["path"])], join=add)

    def _draw_files(self) -> None:
        caption = "Click a file to open it; Ctrl/⌘-click adds it to the open data."
        self._files.display(
            self._data.files.value, COLUMNS, stale=not self._data.files.current, caption=caption
        )
        self._here.display(["Open this folder"], str(self._data.folder))

    def _draw_question(self) -> None:
        question = self.session.refused and self.session.refused[1]
        if isinstance(question, AmbiguousMatrix):
            self._answers.display(question.choices, lead="Which one do you want to open?")
        elif isinstance(question, AmbiguousOrientation):
            self._answers.display(
                ["Cells are rows", "Cells are columns"], lead="Which way does the table run?"
            )
        else:
            self._answers.display([])
