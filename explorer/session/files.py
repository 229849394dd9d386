"""The files that a tab hands to the user, and the lists and workspaces that it takes."""

import io
import re
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

import numpy as np
import pandas as pd

from explorer.arrays import Rows
from explorer.data.load import read_cells
from explorer.export.cells import names_table, read_names, write_all_cells, write_list
from explorer.export.code import IN_USE, snippets
from explorer.export.figures import save_figure
from explorer.export.files import write_file
from explorer.export.indices import positions
from explorer.export.populations import cells_table, write_populations
from explorer.export.report import write_report
from explorer.export.tables import stream_csv
from explorer.io.lists import Base, UnknownBase
from explorer.plots.chart import Chart
from explorer.plots.picture import shortened
from explorer.plots.populations import population_map
from explorer.plots.sketches import cluster_chart, comparison_chart
from explorer.runtime.files import private_folder
from explorer.session import records
from explorer.session.choices import SideChoice
from explorer.session.compare import with_cells
from explorer.session.figure import Subject
from explorer.session.jobs import Job, Slot
from explorer.session.saved import Entry
from explorer.session.workspace import SUFFIX, read_workspaces, write_workspace
from explorer.study.settings import IMPORTED, RowSet
from explorer.study.sketch import Sketch
from explorer.workflows.sweep import trials_table

if TYPE_CHECKING:
    from explorer.session.session import Session

#: In place of a figure's format.
CUSTOMISE = "customise"
ALL_CELLS = "_all_cells.csv"


class Download(NamedTuple):
    name: str
    file: BinaryIO
    folder: tempfile.TemporaryDirectory[str] | None = None

    def close(self) -> None:
        self.file.close()
        if self.folder:
            self.folder.cleanup()


class Files:
    """Downloads are written one after another. Whoever takes one from `ready` closes it."""

    def __init__(self, session: Session) -> None:
        self._session, self.ready = session, deque[Download]()
        self.writing: Slot[Download] = session.jobs.slot("Writing the file", arrived=self.ready.append)
        self.code: Slot[dict[str, str]] = session.jobs.slot("Writing the code")
        self._asked: deque[Callable[[Job], Download]] = deque()

    def ask(self) -> None:
        sketches, chosen = self._session.sketches, self._session.choices
        if sketch := sketches and sketches[chosen.export.side]:
            self.code.want(sketch, partial(snippets, sketch), chosen.tab == "Export")
        else:
            self.code.pause()
        if self._asked and not self.writing.busy:
            self.writing.run(self._asked.popleft())

    def sketch(self, side: int, ending: str) -> None:
        """One of a sketch's files: `ending` is the end of its name, which says what it holds."""
        write = write_all_cells if ending == ALL_CELLS else write_file
        self._of_sketch(side, lambda sketch, job: f"{sketch.title} {len(sketch.rows(job))}", ending, write)

    def selection(self, side: int, ending: str) -> None:
        """A list of a sketch's cells that are inside the lasso of Compare."""
        lassoed = self._session.choices.lassoed

        def cells(sketch: Sketch, job: Job) -> Rows:
            return np.intersect1d(sketch.rows(job), lassoed.rows)

        self._of_sketch(
            side,
            lambda sketch, job: f"{sketch.title} selection {len(cells(sketch, job))}",
            ending,
            lambda sketch, path, job: write_list(sketch, path, job, cells(sketch, job)),
        )

    def in_use(self) -> None:
        study = self._session.study
        self._table(IN_USE, lambda: positions(study.dataset, study.rows))

    def table(self, what: str, frame: pd.DataFrame) -> None:
        self._table(self._name(what, ".csv"), lambda: frame)

    def markers(self, what: str, frame: pd.DataFrame, titles: Sequence[str]) -> None:
        """A table of genes. Its name and first columns give the `titles` of the group and its reference."""
        group, reference = titles
        frame = frame.assign(group=group, reference=reference)
        name = f"{what} {shortened(group, 40)} against {shortened(reference, 40)}"
        self.table(name, frame[list(dict.fromkeys(["group", "reference", *frame]))])

    def figure(self, chart: Chart, suffix: str) -> None:
        self.save_figure(Subject(self._name(chart.name, ""), lambda _: chart), suffix)

    def save_figure(self, subject: Subject, suffix: str) -> None:
        """As "png", "svg" or "pdf", in the chosen style. `CUSTOMISE` opens the dialog on it first."""
        if suffix == CUSTOMISE:
            return self._session.figure.edit(subject)
        name, style = f"{subject.name}.{suffix}", self._session.figure.style
        self._request(lambda job: _through_disk(name, partial(save_figure, subject.make(job), style=style)))

    def comparison(self, suffix: str) -> None:
        """The two maps of Compare as they are shown, once they have settled."""
        self._maps(1, "comparison", suffix, self._compared())

    def cluster_map(self, suffix: str) -> None:
        colour, focus = self._session.discover.look()

        def make(sketch: Sketch, job: Job) -> Chart:
            return cluster_chart(replace(sketch, against=None).using(shared_map=False), colour, focus, job)

        self._maps(self._session.choices.discover.side, "clusters", suffix, make)

    def population(self) -> None:
        """The cells of the chosen rare population."""
        if chosen := self._session.finder.chosen:
            self._table(self._name(f"{chosen.title} cells", ".csv"), partial(cells_table, chosen))

    def population_map(self, suffix: str) -> None:
        finder, chosen = self._session.finder, self._session.choices.discover
        population, focus = finder.chosen, finder.focus()

        def make(sketch: Sketch, job: Job) -> Chart:
            return population_map(sketch.using(shared_map=False), population, chosen.coloured, focus, job)

        if population:
            self._maps(chosen.side, population.title, suffix, make)

    def populations(self) -> None:
        """The files of `sketch-explorer find`, zipped."""
        style = self._session.figure.style
        if found := self._session.finder.found.latest:

            def write(sketch: Sketch, path: Path, job: Job) -> None:
                write_populations(found, sketch.using(shared_map=False), path, job, style=style)

            self._of_sketch(self._session.choices.discover.side, lambda *_: "populations", ".zip", write)

    def report(self, side: int) -> None:
        benchmark, maps, samples = self._session.benchmark, self._compared(), self._session.finder.samples
        swept = benchmark.swept.value
        trials = swept.trials if swept and benchmark.follows(swept.basis) else ()

        def write(sketch: Sketch, path: Path, job: Job) -> None:
            write_report(
                sketch, path, job, trials_table(trials) if trials else None, maps(sketch, job), samples
            )

        self._of_sketch(side, lambda *_: "report", ".html", write)

    def workspace(self) -> None:
        if work := self._session.workspace():

            def write(sketch: Sketch, path: Path, job: Job) -> None:
                drawn = replace(work, choices=replace(work.choices, restored=with_cells(sketch, job)))
                write_workspace(drawn.shareable(sketch.names()), path)

            self._of_sketch(1, lambda *_: "", SUFFIX, write)

    def names(self) -> None:
        dataset, newest = self._session.study.dataset, self._session.names.newest()
        everyone = np.arange(dataset.n_cells)
        self._table(self._name("names", ".csv"), lambda: names_table(positions(dataset, everyone), newest()))

    def saved_names(self, entry: Entry) -> None:
        """The names of data that need not be open, or exist any more."""

        def table() -> pd.DataFrame:
            found = [(records.read_cells(each), records.read(each)) for each in entry.records]
            tables = [
                names_table(cells[["cell_id"]], own.annotation)
                for cells, own in found
                if own and cells is not None
            ]
            if entry.work.names:
                rows = pd.DataFrame({"row_0based": range(entry.work.identity.n_cells)})
                tables.append(names_table(rows, entry.work.annotation(len(rows))))
            return pd.concat([each.astype(object) for each in tables])

        self._table(_file_name(entry.work.identity.name, "names", ".csv"), table)

    def restore(self, path: Path) -> None:
        """Open a workspace file, on the data that is open or on its data files beside that."""
        session, present, identity = self._session, self._session.choices.data, self._session.identity

        def read(_: Job) -> Callable[[], None]:
            work = read_workspaces(path)[0]
            data, table = (
                work.located(present, identity, session.access),
                work.choices.data.options.label_table,
            )
            text = f"Its label table, {table}, was not found. Give that on the Data tab."
            warn = (
                partial(session.tell, "warning", text)
                if table and not data.options.label_table
                else lambda: None
            )
            return partial(session.open, data, work, done=warn)

        session.act(read)

    def take_names(self, path: Path) -> None:
        self._session.names.add(
            f"the names from {path.name}", partial(read_names, self._session.study.dataset, path)
        )

    def take_list(self, path: Path, use: Literal["left", "right", "keep"], base: Base = None) -> None:
        """Read a list of cells, as one side of Compare or as the cells that every sketch keeps."""
        session, study = self._session, self._session.study
        if base is None and use != "keep":
            base = session.choices.export.base

        def read(_: Job) -> Callable[[], None]:
            try:
                cells = RowSet.of(read_cells(study.dataset, path, base))
            except UnknownBase as error:
                bases: dict[str, Base] = {"Cell IDs": "ids"} if error.could_be_ids else {}
                bases |= {"Rows from 0 (Python)": 0, "Rows from 1 (R)": 1}
                answers = {title: partial(self.take_list, path, use, each) for title, each in bases.items()}
                return partial(session.inquire, str(error), answers)
            return partial(take, cells, study.usable(cells))

        def take(cells: RowSet, usable: RowSet) -> None:
            session.set(
                {use: usable if use == "keep" else SideChoice(IMPORTED, imported=cells), "tab": "Compare"}
            )
            if len(usable) < len(cells):
                session.tell(
                    "warning", f"{len(cells) - len(usable):,} of the listed cells are left out of the data."
                )

        if study:
            session.act(read)

    def close(self) -> None:
        while self.ready:
            self.ready.pop().close()

    def _compared(self) -> Callable[[Sketch, Job], Chart]:
        colour, focus = self._session.choices.colour, self._session.compare.focus()
        return lambda sketch, job: comparison_chart(sketch, colour, focus, job)

    def _maps(self, side: int, what: str, suffix: str, make: Callable[[Sketch, Job], Chart]) -> None:
        if named := self._named(side):
            self.save_figure(Subject(self._name(what, ""), lambda job: make(named(), job)), suffix)

    def _named(self, side: int) -> Callable[[], Sketch] | None:
        """For a job: the sketch, with every name that was given before now."""
        if not self._session.sketches:
            self._session.tell("error", "Wait until the data has opened, and try again.")
            return None
        sketch, newest = self._session.sketches[side], self._session.names.newest()
        return lambda: replace(sketch, annotation=newest() or None)

    def _of_sketch(
        self, side: int, what: Callable[[Sketch, Job], str], ending: str, write: Callable[..., None]
    ) -> None:
        if (named := self._named(side)) is None:
            return

        def work(job: Job) -> Download:
            sketch = named()
            name = _file_name(sketch.study.dataset.source.name, what(sketch, job), ending)
            return _through_disk(name, lambda path: write(sketch, path, job))

        self._request(work)

    def _table(self, name: str, make: Callable[[], pd.DataFrame]) -> None:
        """Tables stay in memory, so that names can be downloaded when the disk is full."""

        def work(_: Job) -> Download:
            stream_csv(make(), file := io.BytesIO())
            return Download(name, io.BytesIO(file.getvalue()))

        self._request(work)

    def _name(self, what: str, ending: str) -> str:
        return _file_name(self._session.study.dataset.source.name, what, ending)

    def _request(self, work: Callable[[Job], Download]) -> None:
        self._asked.append(work)
        self._session.refresh()


def _through_disk(name: str, write: Callable[[Path], object]) -> Download:
    folder = tempfile.TemporaryDirectory(dir=private_folder("cache", "downloads"))
    with ExitStack() as failing:
        failing.callback(folder.cleanup)
        write(path := Path(folder.name, name))
        download = Download(name, path.open("rb"), folder)
        failing.pop_all()
    return download


def _file_name(source: str, what: str, ending: str) -> str:
    """Cut by bytes, as file systems count."""
    parts = (
        text.encode(errors="replace")[:110].decode(errors="ignore")
        for text in (source.partition(".")[0][:60], what.lower())
    )
    return re.sub(r"[^\w-]+", "_", " ".join(parts)).strip("_") + ending
