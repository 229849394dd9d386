"""Some cells of a sketch, and the questions that Discover asks about them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from explorer.arrays import Array, Mask, Rows
from explorer.runtime.progress import Progress, silent
from explorer.samplers.sketcher import Sketcher
from explorer.study.settings import IMPORTED, RowSet, SketchSettings
from explorer.workflows.discovery.artefacts import Artefacts, check_artefacts
from explorer.workflows.discovery.consistency import outside_contrast, side_by_side
from explorer.workflows.discovery.finding import (
    Attempt,
    Finding,
    attempts_summary,
    best_match,
    find_in,
    find_over_seeds,
)
from explorer.workflows.discovery.population import Population

if TYPE_CHECKING:
    from explorer.study.sketch import Sketch


@dataclass(frozen=True)
class Selection:
    """A group of a sketch's cells, and the cells that it is compared with."""

    sketch: Sketch
    group: RowSet
    reference: RowSet = field(default_factory=RowSet)  #: empty for the rest of the sketch

    def __repr__(self) -> str:
        against = f"{len(self.reference):,} others" if self.reference else "the rest"
        return f"Selection({len(self.group):,} cells against {against}, of {self.sketch!r})"

    def masks(self, progress: Progress = silent) -> tuple[Mask, Mask]:
        """The group and its reference, as flags for the sketch's cells. No cell is in both."""
        rows = self.sketch.rows(progress)
        group = np.isin(rows, self.group.rows)
        return group, ~group & (np.isin(rows, self.reference.rows) if self.reference else True)

    def titles(self, progress: Progress = silent) -> tuple[str, str]:
        """What to call the group and its reference: by their names, their clusters or their size."""
        group, reference = self.masks(progress)
        own = self._title(group, progress)
        other = self._title(reference, progress) if self.reference else "the rest"
        return own, f"the other {other}" if other == own else other

    def _title(self, cells: Mask, progress: Progress) -> str:
        names, clusters = self.sketch.names(), self.sketch.clusters(progress)
        named = whole_groups(names.codes[self.sketch.rows(progress)], cells)
        if named and -1 not in named:
            return ", ".join(names.names[code] for code in named)
        if numbers := whole_groups(clusters, cells):
            return f"cluster{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
        return f"{cells.sum():,} selected cells"

    def markers(self, progress: Progress = silent) -> pd.DataFrame:
        """Every gene's AUROC in the group against its reference."""
        return self.sketch.expression(progress).contrast(*self.masks(progress), progress=progress)

    def rows(self, progress: Progress = silent) -> Rows:
        """The cells of the whole data set that the group stands for."""
        population, voters = self._population(progress), self.sketch.voters(progress)
        key = ("members", population.ballots.tobytes())
        return self.sketch.remember(
            key, lambda *_: population.gather(voters=voters, progress=progress), progress
        ).copy()

    def artefacts(
        self, batch: str | None = None, doublet_scores: Array | None = None, progress: Progress = silent
    ) -> Artefacts:
        """Whether depth, mitochondrial share, doublet scores or batches alone set the group apart."""
        study, rows = self.sketch.study, self.sketch.rows(progress)
        batches = None if batch is None else study.labels(batch, progress)
        return check_artefacts(
            study.dataset, rows, *self.masks(progress), batches=batches, doublet_scores=doublet_scores
        )

    def findings(self, progress: Progress = silent) -> tuple[Finding, Finding]:
        """The group in its own sketch, and the cells that it stands for in the sketch beside."""
        own, other = best_match(self.masks(progress)[0], self.sketch.clusters(progress)), self.sketch.other
        population = self._population(progress)
        return own, find_in(population, other.rows(progress), other.clusters(progress), progress=progress)

    def attempts(self, progress: Progress = silent) -> Iterator[Attempt]:
        """Its cells in sketches with ten seeds of both sides' samplers, or of its own and uniform."""
        sketch, study = self.sketch, self.sketch.study
        sides = [side.settings for side in sketch.sides if side.method != IMPORTED]
        if sketch.against is None:
            sides.insert(0, SketchSettings(sketch.settings.size, "uniform"))
        return find_over_seeds(
            self._population(progress),
            Sketcher(study.points, study.dataset),
            (sides or [sketch.settings])[0].size,
            [side.method for side in sides],
            clustering=sketch.analysis.clustering,
            resolution=sketch.analysis.resolution,
            draw={side.method: study.draw_arguments(side, progress) for side in sides},
            progress=progress,
        )

    def repeat(self, progress: Progress = silent) -> pd.DataFrame:
        """For each sampler, in how many of ten seeds the group's cells formed a cluster."""
        return attempts_summary(self.attempts(progress))

    def outside(self, progress: Progress = silent) -> pd.DataFrame:
        """The markers beside the same ones outside the sketch; empty if too few cells are outside."""
        study, rows, voters = self.sketch.study, self.sketch.rows(progress), self.sketch.voters(progress)
        beyond = outside_contrast(
            study.dataset, study.points, rows, *self.masks(progress), voters=voters, progress=progress
        )
        return pd.DataFrame() if beyond is None else side_by_side(self.markers(progress), beyond)

    def _population(self, progress: Progress) -> Population:
        sketch, group = self.sketch, self.masks(progress)[0]
        return Population.of(
            sketch.study.prepare(progress), sketch.rows(progress), group, sketch.clusters(progress)
        )


def whole_groups(codes: Array, cells: Mask) -> list[int]:
    """The groups that make up the flagged cells; none if those cut through any."""
    touched = np.unique(codes[cells])
    return touched.tolist() if np.array_equal(np.isin(codes, touched), cells) else []
