"""The results and actions behind the Data tab."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
import param

from explorer.data.dataset import Cutoffs
from explorer.data.prepare import is_stored
from explorer.data.quality import losses
from explorer.errors import AmbiguousMatrix, InputError
from explorer.measures.mixing import mixing
from explorer.plots.maps import MapChart
from explorer.plots.quality import QualityChart
from explorer.plots.sketches import Colour, picture
from explorer.session.folders import listing
from explorer.session.jobs import Job, Slot, State
from explorer.session.results import ChartSlot
from explorer.session.saved import Entry, delete, entries
from explorer.study.samples import possible_samples, sample_column
from explorer.study.settings import AnalysisSettings, DataSettings, SketchSettings
from explorer.study.sketch import Sketch
from explorer.study.study import Study
from explorer.workflows.integrators import missing_integrator

if TYPE_CHECKING:
    from explorer.session.session import Session

MAPPED_CELLS = 3000
#: Parse's cell_metadata is the list of cells of its mtx set.
_METADATA = re.compile(r"(?<!cell_)meta_?data\.(csv|tsv|txt|xlsx)", re.IGNORECASE)
#: Batches stand for cell types where knowing a cell's type spares this part of the errors about its batch.
CONFOUNDED = 0.8


class Mixed(NamedTuple):
    chart: MapChart
    scores: list[float]  #: before and after
    confounded: bool  #: whether the batches hold different cell types


class Data(State):
    picked_folder: Any = param.Parameter(doc="That of the saved work that is picked in the list.")
    deleting: Any = param.Boolean(doc="Whether the user is being asked to confirm deleting it.")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, jobs = session, session.jobs
        self.files: Slot[pd.DataFrame] = jobs.slot("Listing the folder")
        self.saved: Slot[list[Entry]] = jobs.slot("Listing saved work")
        self.losses: Slot[pd.DataFrame | str] = jobs.slot("Trying the cut-offs")  #: or why they cannot apply
        self.mixing: Slot[Mixed] = jobs.slot("Measuring how batches mix")
        self.quality, self.batches = ChartSlot(jobs), ChartSlot(jobs)

    @property
    def folder(self) -> Path:
        folder = Path(self._session.choices.folder or Path.cwd())
        return folder if self._session.access.permits(folder) and folder.is_dir() else Path.cwd()

    @property
    def has_depth(self) -> bool:
        study = self._session.study
        return bool(study and study.dataset.stats and study.dataset.scale != "scaled")

    @property
    def batch_columns(self) -> list[str]:
        """Any but the cell types, which integrating would mix."""
        study = self._session.study
        return possible_samples(study, self._session.choices.analysis.labels) if study else []

    @property
    def batch_column(self) -> str | None:
        """The one filled in, or else one that is known to tell samples apart."""
        study, chosen, columns = (
            self._session.study,
            self._session.choices.integrating.column,
            self.batch_columns,
        )
        likely = chosen if chosen in columns else study and sample_column(study)
        return likely if likely in columns else None

    def ask(self) -> None:
        session, chosen = self._session, self._session.choices
        shown, study, sketch = chosen.tab == "Data", session.study, next(iter(session.sketches), None)
        self.files.want((chosen.folder, shown), lambda _: listing(self.folder, session.access), shown)
        self.saved.want(
            (session.identity, session.names.annotation, shown),
            self._entries,
            shown and not session.opening.busy,
        )
        self.quality.draw(
            QualityChart, study.dataset if self.has_depth else None, chosen.cutoffs, ready=shown
        )
        if sketch and self.has_depth:
            key = (study, sketch.labelling, sketch.annotation, chosen.cutoffs)
            self.losses.want(key, partial(_losses, sketch, chosen.cutoffs), shown)
        else:
            self.losses.clear()
        if sketch and study.settings.integration:
            types = sketch.labelling if isinstance(sketch.labelling, str) else None
            self.mixing.want((study, types), partial(_mixing, study, types), shown)
        else:
            self.mixing.clear()
        self.batches.draw(lambda chart: chart, self.mixing.latest and self.mixing.latest.chart)

    def _entries(self, _: Job) -> list[Entry]:
        """A server that opens only some files lists no work on others, or on a notebook's data."""
        access = self._session.access
        known = (each for each in entries() if access.allowed is None or each.work.identity.fingerprint)
        return [each for each in known if access.permits_data(each.work.choices.data)]

    def open_paths(self, texts: Sequence[str], join: bool = False) -> None:
        """Open typed or picked paths, or join them to the open data, whose settings then stay."""
        session, data = self._session, self._session.choices.data
        if (paths := self._checked(texts)) is None:
            return None
        if not (join and data.paths):
            return session.open(DataSettings(paths=paths))
        stored = is_stored(session.study.dataset, data.recipe)
        space = {"recipe": "auto", "n_components": None} if stored else {}
        lost = ["the stored space, which only one file has"] * stored + [step.name for step in data.trail]
        lost += [f"the filter {each}" for each in data.where]
        told = partial(session.tell, "info", f"Joining set aside: {'; '.join(lost)}.")
        data = replace(data, paths=tuple(dict.fromkeys(data.paths + paths)), trail=(), where=(), **space)
        session.open(data, done=told if lost else lambda: None)

    def open_uploads(self, paths: list[Path]) -> None:
        """The files of a 10x mtx set go into a folder that stands for them. Metadata stays beside it."""
        if len(paths) > 1 and any(".mtx" in path.name.lower() for path in paths):
            (folder := paths[0].parent / "Uploaded 10x files").mkdir()
            tables = [path for path in paths if _METADATA.search(path.name)]
            for path in set(paths).difference(tables):
                path.rename(folder / path.name)
            paths = [folder, *tables]
        self.open_paths([str(path) for path in paths])

    def open_own(self) -> None:
        """The data that was handed over from Python, or else the sample."""
        memory = self._session.memory
        self._session.open(DataSettings.of(memory) if memory else DataSettings())

    def answer(self, place: int) -> None:
        """Open again the file that was refused with a question: which matrix, or which way it runs."""
        data, question = self._session.refused
        if isinstance(question, AmbiguousMatrix):
            options = replace(data.options, matrix=question.choices[place])
        else:
            options = replace(data.options, cells_in=("rows", "columns")[place])
        self._session.open(replace(data, options=options))

    def use_label_table(self, text: str) -> None:
        """Read it afresh, or for no text go without."""
        if (paths := self._checked([text]) if text.strip() else (None,)) is not None:
            data = self._session.requested
            data = replace(data, options=replace(data.options, label_table=paths[0]))
            self._session.open(data, then={"analysis.labels": None})

    def _checked(self, texts: Sequence[str]) -> tuple[str, ...] | None:
        try:
            typed = [text.strip().strip("\"'") for text in texts]
            if not all(typed):
                raise InputError("Type the path of a file first, or click one in the list.")
            return tuple(dict.fromkeys(str(self._session.access.checked(text)) for text in typed))
        except InputError as error:
            self._session.tell("error", str(error))
            return None

    def integrate(self) -> None:
        if self.batch_column is None:
            return self._session.tell("error", "Choose the column that tells the batches apart.")
        chosen = replace(self._session.choices.integrating, column=self.batch_column)
        hint = missing_integrator(chosen.method)
        self._session.tell("error", hint) if hint else self._session.set(
            {"data.integration": chosen, "integrating": chosen}
        )

    @property
    def picked(self) -> Entry | None:
        return next(
            (entry for entry in self.saved.value or () if entry.path.parent == self.picked_folder), None
        )

    def pick_saved(self, index: int) -> None:
        self.put(picked_folder=(self.saved.value or [])[index].path.parent)
        self.ask_to_delete(False)

    def ask_to_delete(self, asking: bool) -> None:
        self.put(deleting=asking)
        self._session.refresh()

    def open_saved(self, entry: Entry) -> None:
        """On the open data if that has its cells, since its own file may have moved."""
        session, work = self._session, entry.work
        doubtful = not work.identity.parts and any(Path(path).exists() for path in work.choices.data.paths)
        if session.identity and session.identity.is_that_of(work.identity) and not doubtful:
            here = session.choices.data
            return session.open(replace(work.choices.data, paths=here.paths, simulated=here.simulated), work)
        if work.choices.data.paths or work.choices.data.simulated or work.identity.fingerprint:
            return session.open(work.choices.data, work)
        session.tell("error", f"This work does not say where {work.identity.name} is. Open that data first.")

    def delete_saved(self, entry: Entry) -> None:
        def work(_: Job) -> Any:
            delete(entry)
            return done

        def done() -> None:
            self.saved.pause()
            self._session.names.reload()

        self.put(deleting=False)
        self._session.act(work)


def _losses(sketch: Sketch, cutoffs: Cutoffs, job: Job) -> pd.DataFrame | str:
    """Worst first."""
    try:
        table = losses(sketch.study.dataset, cutoffs, sketch.types(job)).query("cells > 0")
    except InputError as error:
        return str(error)
    return table.loc[(table["removed"] / table["cells"]).sort_values(ascending=False, kind="stable").index]


def _confounded(study: Study, batches: str, types: str, job: Job) -> bool:
    """Goodman and Kruskal's lambda."""
    codes = (study.labels(column, job).codes[study.rows] for column in (types, batches))
    table = pd.crosstab(*codes).to_numpy()
    blind, knowing = table.sum() - table.sum(axis=0).max(), table.sum() - table.max(axis=1).sum()
    return bool(knowing < (1 - CONFOUNDED) * blind)


def _mixing(after: Study, types: str | None, job: Job) -> Mixed:
    """Maps of a uniform sample, coloured by batch, and the mixing, before and after integration."""
    assert after.settings.integration
    column, sample = (
        after.settings.integration.column,
        SketchSettings(min(MAPPED_CELLS, len(after.rows)), "uniform"),
    )
    studies = {"Before": Study(after.dataset, replace(after.settings, integration=None)), "After": after}
    scores = [
        mixing(study.prepare(job), study.labels(column, job), progress=job) for study in studies.values()
    ]
    pictures = tuple(
        replace(
            picture(Sketch(study, sample, AnalysisSettings(column)), Colour(), progress=job),
            title=title,
            named=False,
        )
        for title, study in studies.items()
    )
    chart = MapChart(
        pictures, tuple(f"Mixing {score:.2f}" for score in scores), name="integration", axes="t-SNE"
    )
    return Mixed(chart, scores, types is not None and _confounded(after, column, types, job))
