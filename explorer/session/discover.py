"""The clustered sketch of the Discover tab: picking a group in it, naming that and zooming in."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import param

from explorer.arrays import Array, Rows
from explorer.data.palette import palette
from explorer.plots.picture import inside
from explorer.plots.sketches import Colour, Focus
from explorer.runtime.progress import Progress, silent
from explorer.session.jobs import Job, Slot, State
from explorer.session.maps import Map
from explorer.session.questions import Questions
from explorer.study.annotation import Annotation
from explorer.study.selection import Selection, whole_groups
from explorer.study.settings import AnalysisSettings, Narrowing, RowSet
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.population import checked_zoom

if TYPE_CHECKING:
    from explorer.session.session import Session


@dataclass(frozen=True, eq=False)
class Clustered:
    rows: Rows
    clusters: Array

    def own(self, cells: RowSet) -> RowSet:
        """The cells, if they were picked in this sketch; otherwise none."""
        return cells if np.isin(cells.rows, self.rows).all() else RowSet()

    def cells(self, numbers: list[int]) -> RowSet:
        return RowSet.of(self.rows[np.isin(self.clusters, numbers)])

    def numbers(self, cells: RowSet) -> list[int]:
        """The clusters that make up some cells; none if those cut through any."""
        return whole_groups(self.clusters, np.isin(self.rows, cells.rows))


class Members(NamedTuple):
    """The cells of the whole data set that naming the group would name."""

    rows: Rows
    named: dict[str, int]  #: how many of them have each name already


class Discover(State):
    selection: Any = param.Parameter(
        doc="A `Selection`, whose group may be empty; None until there are clusters."
    )

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, slot = session, session.jobs.slot
        self.map = Map(session.jobs)
        self.clustered: Slot[Clustered] = slot("Clustering")
        self.overview: Slot[tuple[pd.DataFrame, list[str]]] = slot("Finding each cluster's markers")
        self.titles: Slot[tuple[str, str]] = slot("Describing the group")
        self.members: Slot[Members] = slot("Counting the group in all cells", click=False)
        self.questions = Questions(session)

    @property
    def sketch(self) -> Sketch | None:
        """The chosen side, on a map of its own."""
        sketches, chosen = self._session.sketches, self._session.choices
        return sketches[chosen.discover.side].using(shared_map=False) if sketches else None

    def look(self) -> tuple[Colour, Focus]:
        """How its map is coloured, and what stands out on it."""
        chosen, picked, box = self._session.choices.discover, self.selection, self._session.choices.boxes[2]
        colour = chosen.coloured or Colour("groups" if chosen.show_names else "clusters")
        if not (picked and picked.group) or colour.kind == "gene":
            return colour, Focus(box=box)
        return colour, Focus(cells=RowSet.of(np.append(picked.group.rows, picked.reference.rows)), box=box)

    def ask(self) -> None:
        sketch, chosen = self.sketch, self._session.choices.discover
        shown, picked = self._session.choices.tab == "Discover" and chosen.view == "Clusters", None
        if sketch is None:
            self.clustered.pause()
        else:
            self.clustered.want(_bare(sketch), partial(_clustered, sketch), shown)
            if clustered := self.clustered.latest:
                picked = Selection(sketch, clustered.own(chosen.group), clustered.own(chosen.reference))
        self.put(selection=picked)
        self.map.want(
            sketch and replace(sketch, against=None), *self.look(), shown, self._session.choices.split
        )
        self.questions.ask(picked and replace(picked, sketch=_bare(picked.sketch)), sketch, shown)
        if sketch is None or picked is None:
            for slot in (self.overview, self.titles, self.members):
                slot.pause()
            return
        key = (_bare(sketch), sketch.annotation)
        self.overview.want(
            (key, sketch.labelling, chosen.show_names), partial(_overview, sketch, chosen.show_names), shown
        )
        if picked.group or self.picked_names:
            self.titles.want((key, picked.group, picked.reference), picked.titles, shown)
            counting = partial(_members, picked, self.picked_names)
            self.members.want(
                (key, picked.group, self.picked_names), counting, shown and not self.questions.contrast.busy
            )
        else:
            self.titles.clear()
            self.members.clear()

    @property
    def picked_names(self) -> tuple[str, ...]:
        names = self._session.names.annotation
        return tuple(
            name for name in self._session.choices.discover.names if names and name in names.color_of
        )

    def select(self, cells: RowSet, which: str = "group", names: tuple[str, ...] = ()) -> None:
        """Make `cells` the "group" or the "reference"."""
        by_name = {"discover.names": names} if which == "group" else {}
        self._session.set({f"discover.{which}": cells, "discover.gene": None, **by_name})

    def select_clusters(self, numbers: list[int], which: str = "group") -> None:
        if clustered := self.clustered.latest:
            self.select(clustered.cells(numbers), which)

    def click(self, cells: RowSet, add: bool = False) -> None:
        """Select cells as whichever is being picked, or add them to it. Picking them again lets go."""
        if self.selection:
            which = self._session.choices.discover.picking
            before = getattr(self.selection, which)
            self.select(
                RowSet.of(np.setxor1d(before.rows, cells.rows)) if add or cells == before else cells, which
            )

    def click_cluster(self, number: int, add: bool = False) -> None:
        if clustered := self.clustered.latest:
            self.click(clustered.cells([number]), add)

    def click_name(self, name: str, add: bool = False) -> None:
        """The group is then exactly the cells with the picked names, in the sketch and beyond it."""
        before, names = self.picked_names, self._session.names.annotation
        picked = tuple(sorted(set(before) ^ {name})) if add or before == (name,) else (name,)
        rows = self.clustered.latest.rows if self.clustered.latest else np.arange(0)
        self.select(
            RowSet.of(rows[np.isin(names.codes[rows], list(map(names.names.index, picked)))]), names=picked
        )

    def tap(self, point: int) -> None:
        if clustered := self.clustered.latest:
            names = self._session.names.annotation
            code, chosen = names.codes[clustered.rows[point]], self._session.choices.discover
            if code >= 0 and chosen.show_names and chosen.picking == "group":
                return self.click_name(names.names[code])
            self.click_cluster(int(clustered.clusters[point]))

    def lasso(self, corners: Array) -> None:
        if self.map.picture:
            self.select(RowSet.of(inside(self.map.picture, corners)), self._session.choices.discover.picking)

    def name_group(self, text: str) -> None:
        """Name the cells that `members` counts."""
        picked, by_name, counted = self.selection, self.picked_names, self.members.latest
        if not (picked and (picked.group or by_name)):
            return self._session.tell("error", "Pick a group first: click a cluster, or lasso some cells.")

        def change(names: Annotation) -> Annotation:
            rows = (counted or _members(picked, by_name, silent)).rows
            return names.named(rows, text, _color_for(picked, names))

        self._session.put(notice=None)
        self._session.names.edit(
            f"naming {text.strip()}", change, partial(self._session.names.repick, by_name, text)
        )

    def unname_group(self) -> None:
        if counted := self.members.latest:
            self._session.names.edit("clearing names", lambda names: names.cleared(counted.rows))

    def zoom_in(self) -> None:
        picked, by_name = self.selection, self.picked_names

        def work(job: Job) -> partial[None]:
            title = ", ".join(by_name) or picked.titles(job)[0]
            cells = RowSet.of(checked_zoom(_members(picked, by_name, job).rows))
            return partial(self._session.names.narrow, Narrowing(title[0].upper() + title[1:], cells))

        if picked:
            self._session.act(work)


def _bare(sketch: Sketch) -> Sketch:
    """With only what its clusters depend on."""
    analysis = AnalysisSettings(clustering=sketch.analysis.clustering, resolution=sketch.analysis.resolution)
    return Sketch(sketch.study, sketch.settings, analysis)


def _clustered(sketch: Sketch, job: Job) -> Clustered:
    return Clustered(sketch.rows(job), sketch.clusters(job))


def _overview(sketch: Sketch, show_names: bool, job: Job) -> tuple[pd.DataFrame, list[str]]:
    return sketch.overview(job), (sketch if show_names else _bare(sketch)).cluster_colors(job)


def _members(picked: Selection, by_name: tuple[str, ...], progress: Progress) -> Members:
    names = picked.sketch.names()
    if by_name:
        named = RowSet.of(np.concatenate([names.rows(name) for name in by_name]))
        rows = picked.sketch.study.among_used(named).rows
    else:
        rows = picked.rows(progress)
    return Members(rows, dict(names.part(rows).table()[["name", "cells"]].to_numpy()))


def _color_for(picked: Selection, names: Annotation) -> str:
    """Whole clusters keep their colour, and any other cells get one that the map does not have."""
    clusters = picked.sketch.clusters()
    whole, count = whole_groups(clusters, picked.masks()[0]), int(clusters.max()) + 1
    colors = palette(count + len(names.names) + 1)
    return next(
        color
        for color in (*(colors[number] for number in whole), *colors[count:])
        if color not in names.colors
    )
