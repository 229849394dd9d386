"""The list of the user's names, and the ways to change them."""

from explorer.session.session import Session
from explorer.ui.discover.step import Step
from explorer.ui.parts.controls import Control, button
from explorer.ui.parts.section import column, row
from explorer.ui.parts.table import Cell, Column, Table
from explorer.ui.parts.text import Text, counted, note
from explorer.ui.parts.transfer import Upload

NONE_YET = "No cell has a name yet. Pick a group and name it, or start from a column or a table of names."
COLUMNS = [
    Column("name", "Name", cell=lambda row: Cell(row["name"], swatch=row["color"]), numeric=False, width=70),
    Column("cells", "Cells", "In the whole data set.", "{:,}".format),
]


class NameStep(Step):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._names = names = session.names
        self._words, self._table = Text(), Table("names", None, self._picked, page_rows=12)
        new, self._color = Control("text", "New name", value=""), Control("color", "Colour", width=60)
        new.entered = lambda: names.rename(self.discover.picked_names, new.value)
        self._color.changed = lambda color: names.recolour(self.discover.picked_names[0], color)
        self._rename, remove = (
            button("Rename", new.entered, width=80),
            lambda: names.remove(self.discover.picked_names),
        )
        self._editing = row(new, self._rename, self._color, button("Remove", remove, width=80))
        self._clear = button("", self.discover.unname_group)
        self._column = Control("select", "Column to start from")
        self._start = button("Name unnamed cells from it", lambda: names.start_from(self._column.value))
        self._download = button("Download names (CSV)", session.files.names)
        self.layout = column(
            self._words,
            self._table,
            self._editing,
            self._clear,
            row(self._column, self._start),
            row(
                self._download,
                Upload(session, "Read a table of names…", lambda paths: session.files.take_names(paths[0])),
            ),
        )
        self.watch(self._draw, names.param["table"], "discover.names")
        self.watch(self._draw_clear, self.discover.members, "discover.names")
        self.watch(self._draw_columns, self.study)

    def _picked(self, index: int, add: bool) -> None:
        self.discover.click_name(self._names.table["name"][index], add)

    def _draw(self) -> None:
        names, table, picked = self._names.annotation, self._names.table, self.discover.picked_names
        self._editing.visible = bool(picked)
        self._download.set(disabled=not names)
        if not names:
            self._words.display(note(NONE_YET))
            return self._table.display(None)
        self._words.display(
            note(
                f"{counted(len(table), 'name')} on {table['cells'].sum():,} of {len(names.codes):,} cells.",
                "",
            )
        )
        caption = "Click a name to pick its cells; Ctrl/⌘-click adds more, to merge."
        self._table.display(table, COLUMNS, table.index[table["name"].isin(picked)], caption=caption)
        self._rename.set(label="Merge" if len(picked) > 1 else "Rename")
        self._color.set(value=names.color_of[picked[0]] if picked else None, disabled=len(picked) != 1)

    def _draw_clear(self) -> None:
        members = self.discover.members.latest
        named = sum(members.named.values()) if members and not self.discover.picked_names else 0
        self._clear.set(visible=named > 0, label=f"Take the names off the group's {counted(named, 'cell')}")

    def _draw_columns(self) -> None:
        study, columns = self.session.study, list(self.columns())
        likely = [
            name for name in (self._column.value, study and study.likely_labels, *columns) if name in columns
        ]
        self._column.set(options=columns, value=next(iter(likely), None), disabled=not columns)
        self._start.set(disabled=not columns)
