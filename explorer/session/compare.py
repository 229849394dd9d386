"""The results and actions behind the Compare tab: numbers first, then the two maps."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from explorer.arrays import Array
from explorer.plots.picture import Box, inside
from explorer.plots.shares import SharesChart
from explorer.plots.sketches import Colour, Focus
from explorer.session.choices import SideChoice
from explorer.session.jobs import Job, Slot
from explorer.session.maps import Map
from explorer.session.results import ChartSlot
from explorer.study.comparison import Comparison, compare, entropies
from explorer.study.settings import Made, RowSet, SketchSettings
from explorer.study.sketch import Sketch

if TYPE_CHECKING:
    from explorer.session.session import Session

SIDES = ("left", "right")


class Numbers(NamedTuple):
    comparison: Comparison
    table: pd.DataFrame  #: with the entropies still blank
    drawn: tuple[SketchSettings, ...]  #: each side, holding its cells


class Compare:
    def __init__(self, session: Session) -> None:
        self._session, jobs = session, session.jobs
        self.numbers: Slot[Numbers] = jobs.slot("Sketching")
        self.table: Slot[pd.DataFrame] = jobs.slot("Measuring each type's spread", click=False)
        self.maps, self.shares = (Map(jobs), Map(jobs)), ChartSlot(jobs)

    @property
    def comparison(self) -> Comparison | None:
        """The newest there is, which `numbers.current` says to be up to date or not."""
        return self.numbers.value.comparison if self.numbers.value else None

    @property
    def drawn(self) -> tuple[SketchSettings, ...]:
        return self.numbers.latest.drawn if self.numbers.latest else ()

    @property
    def _ready(self) -> bool:
        """All else waits for the numbers, and for the tab to show."""
        return self.numbers.current and self._session.choices.tab == "Compare"

    def focus(self) -> tuple[Focus, ...]:
        chosen = self._session.choices
        return tuple(Focus(chosen.highlight, chosen.lassoed, box) for box in chosen.boxes[:2])

    def ask(self) -> None:
        sketches, chosen = self._session.sketches, self._session.choices
        if sketches:
            right = sketches[1]
            names = right.annotation if right.labelling is Made.NAMES else None
            counted = replace(right, analysis=right.analysis.counting, annotation=names)
            self.numbers.want(counted, partial(_numbers, counted))
            self.table.want(counted, partial(_with_entropies, counted), self._ready)
        else:
            self.numbers.pause()
            self.table.pause()
        for state, sketch, focus in zip(self.maps, sketches or (None, None), self.focus(), strict=True):
            state.want(sketch, chosen.colour, focus, self._ready, chosen.split)
        self.shares.draw(SharesChart, self.comparison if chosen.shares_chart else None, ready=self._ready)

    def choose(self, side: int, method: str) -> None:
        imported = getattr(self._session.choices, SIDES[side]).imported
        self._session.set({SIDES[side]: SideChoice(method, imported=imported)})

    def share_map(self, shared: bool) -> None:
        colour = self._session.choices.colour
        self._session.set(
            {"analysis.shared_map": shared, "colour": Colour() if colour.kind == "distance" else colour}
        )

    def highlight(self, name: str, add: bool = False) -> None:
        """Highlight a type, or let go of it."""
        before = self._session.choices.highlight
        others = tuple(other for other in before if other != name) if add else ()
        off = name in before and (add or len(before) == 1)
        self._session.set({"highlight": others if off else (*others, name), "lassoed": RowSet()})

    def tap(self, side: int, point: int) -> None:
        painted = self.maps[side].paint.latest
        if painted and painted.colouring is painted.types:
            self.highlight(painted.types.names[painted.types.codes[point]])

    def lasso(self, side: int, corners: Array) -> None:
        maps = self.maps if self._session.choices.analysis.one_map else [self.maps[side]]
        rows = [inside(each.picture, corners) for each in maps if each.picture]
        self._session.set({"lassoed": RowSet.of(np.concatenate([[], *rows])), "highlight": ()})

    def move(self, place: int, box: Box) -> None:
        """Pan or zoom the left, the right or Discover's map. A shared map moves on both sides."""
        chosen = self._session.choices
        moved = (0, 1) if place < 2 and chosen.analysis.one_map else (place,)
        box = tuple(map(float, box))  # type: ignore[assignment]
        self._session.set(
            {"boxes": tuple(box if at in moved else old for at, old in enumerate(chosen.boxes))}
        )


def with_cells(sketch: Sketch, job: Job) -> tuple[SketchSettings, ...]:
    """Each side's settings, holding its cells."""
    return tuple(
        replace(side.settings, given=side.settings.given or RowSet.of(side.rows(job)))
        for side in sketch.sides
    )


def _numbers(sketch: Sketch, job: Job) -> Numbers:
    comparison = compare(sketch, job)
    return Numbers(
        comparison, comparison.table(np.full(len(comparison.totals), np.nan)), with_cells(sketch, job)
    )


def _with_entropies(sketch: Sketch, job: Job) -> pd.DataFrame:
    return compare(sketch, job).table(entropies(sketch, job))
