"""The rare populations that Discover opens on: the list, the chosen one, and what can be done with it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import param

from explorer.arrays import Array, Rows
from explorer.data.palette import palette
from explorer.io.contents import unused
from explorer.plots.picture import WHOLE, inside
from explorer.plots.populations import population_violins
from explorer.plots.sketches import Focus
from explorer.session.jobs import Job, Slot, State
from explorer.session.maps import Map
from explorer.session.results import ChartSlot
from explorer.study.annotation import LONGEST_NAME, Annotation
from explorer.study.populations import Populations, held_column
from explorer.study.samples import possible_samples
from explorer.study.settings import AnalysisSettings, RowSet
from explorer.study.sketch import Sketch

if TYPE_CHECKING:
    from explorer.session.session import Session


USUAL_CLUSTERS = 12


class Listed(NamedTuple):
    table: pd.DataFrame
    sides: dict[str, str]  #: the column that counts each sketch's cells -> that sketch's title


class Finder(State):
    chosen: Any = param.Parameter(doc="The `Population` that is shown; None while there is none.")
    markers: Any = param.Parameter(doc="Its table of markers.")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, slot = session, session.jobs.slot
        self.found: Slot[Populations] = slot("Looking for rare populations", click=False)
        self.listed: Slot[Listed] = slot("Counting their cells in each sketch")
        self.map, self.violins = Map(session.jobs), ChartSlot(session.jobs)
        self._matched: tuple[Populations | None, RowSet] = (None, RowSet())

    @property
    def sample_columns(self) -> list[str]:
        return possible_samples(self._session.study) if self._session.study else []

    @property
    def samples(self) -> str | None:
        """The column of batches that the user has chosen, unless that holds the cell types."""
        chosen = self._session.choices.discover.batch
        return chosen if chosen in self.sample_columns else None

    @property
    def kept(self) -> bool:
        """Whether every sketch keeps the chosen population."""
        keep = self._session.choices.keep
        return bool(self.chosen and keep and np.isin(self.chosen.candidate.rows, keep.rows).all())

    @property
    def named(self) -> dict[str, int]:
        """How many of its cells have each name already."""
        table = self._session.names.annotation.part(self.chosen.candidate.rows).table()
        return dict(zip(table["name"], table["cells"], strict=True))

    @property
    def suggested_name(self) -> str:
        """The one that all its cells have, or else a new one after its best marker."""
        named, genes = self.named, self.chosen.best_markers(1)
        if list(named.values()) == [len(self.chosen.candidate.rows)]:
            return next(iter(named))
        text = f"{genes[0][: LONGEST_NAME // 2]}+ cells" if genes else self.chosen.title
        return unused(text, self._session.names.annotation.names)

    @property
    def gene(self) -> int | None:
        """The one in the violins: the picked gene, or else the best marker."""
        picked = self._session.choices.discover.gene
        best = self.chosen.best_markers(1, "gene_position") if self.chosen else []
        return int(best[0]) if picked is None and best else picked

    def focus(self) -> Focus:
        return Focus(box=self._session.choices.boxes[2])

    def ask(self) -> None:
        session, chosen = self._session, self._session.choices.discover
        sketch, samples = session.discover.sketch, self.samples
        shown = session.choices.tab == "Discover" and chosen.view == "Rare populations"
        if sketch is None:
            self.found.pause()
        else:
            study = sketch.study
            self.found.want((study, samples), lambda job: Populations.find(study, 0, job, samples), shown)
        found = self.found.latest
        self._match(found, chosen.population)
        if sketch is None or found is None:
            self.listed.pause()
        else:
            counted = replace(sketch, analysis=AnalysisSettings(sketch.labelling))
            self.listed.want((samples, counted), partial(_listed, found, counted), shown)
        population, alone = self.chosen, sketch and replace(sketch, against=None)
        self.map.want(alone, chosen.coloured, self.focus(), shown, session.choices.split, population)
        self.violins.draw(population_violins, population, self.gene, ready=shown)

    def _match(self, found: Populations | None, cells: RowSet) -> None:
        """Choose the population that is most like the cells that were picked, or else the first."""
        if found is self._matched[0] and cells == self._matched[1]:
            return
        self._matched = (found, cells)
        listed = found.numbered if found else []
        best = max(listed, key=lambda each: _overlap(each.candidate.rows, cells.rows), default=None)
        self.put(chosen=best, markers=best and best.markers_table())

    def pick(self, place: int) -> None:
        if found := self.found.latest:
            boxes = (*self._session.choices.boxes[:2], WHOLE)
            self._session.set(
                {"discover.population": RowSet.of(found[place].rows), "discover.gene": None, "boxes": boxes}
            )

    def tap(self, point: int) -> None:
        if self.map.picture:
            self._pick_among(self.map.picture.rows[[point]])

    def lasso(self, corners: Array) -> None:
        if self.map.picture:
            self._pick_among(inside(self.map.picture, corners))

    def _pick_among(self, rows: Rows) -> None:
        """Pick the population that has most of these cells."""
        held = [np.isin(rows, each.rows).sum() for each in self.found.latest or ()]
        if any(held):
            self.pick(int(np.argmax(held)))

    def name_it(self, text: str) -> None:
        if population := self.chosen:
            self._session.put(notice=None)
            rows = population.candidate.rows
            self._session.names.edit(
                f"naming {text.strip()}", lambda names: names.named(rows, text, _color(names))
            )

    def toggle_keeping(self) -> None:
        """Keep its cells in every sketch, or stop. Sketches grow where kept cells would fill over half."""
        if self.chosen is None:
            return
        session, rows, title = self._session, self.chosen.candidate.rows, self.chosen.title.lower()
        study, before = session.study, session.choices.keep.rows
        if self.kept:
            return session.names.choose(
                f"letting go of {title}", {"keep": RowSet.of(np.setdiff1d(before, rows))}
            )
        keep, size = RowSet.of(np.union1d(before, rows)), study.size(session.choices.size or None)
        needed = min(2 * len(study.among_used(keep)), len(study.rows))
        session.names.choose(
            f"keeping {title}", {"keep": keep} | ({"size": str(needed)} if needed > size else {})
        )
        if needed > size:
            session.tell(
                "info", f"The sketches grew from {size:,} to {needed:,} cells, to leave room for other cells."
            )


def _color(names: Annotation) -> str:
    """One that neither a name nor any of the first clusters has."""
    spare = palette(USUAL_CLUSTERS + len(names.names) + 1)[USUAL_CLUSTERS:]
    return next(color for color in spare if color not in names.colors)


def _overlap(rows: Rows, others: Rows) -> float:
    return len(np.intersect1d(rows, others, assume_unique=True)) / (len(rows) + len(others))


def _listed(found: Populations, sketch: Sketch, job: Job) -> Listed:
    return Listed(found.table(sketch, job), {held_column(side): side.title for side in sketch.sides})
