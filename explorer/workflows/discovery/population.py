"""The cells of the full data that some cells of a sketch stand for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.analysis.groups import coded
from explorer.analysis.rows import checked_rows
from explorer.analysis.transfer import VOTERS, likeliest, nearest_in_sketch
from explorer.arrays import Array, Mask, Points, Rows
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.geometry.points import as_points
from explorer.runtime.progress import Progress, silent
from explorer.workflows.discovery.selection import checked_group

#: Fewer cells than this have no structure to zoom in on.
FEWEST_TO_ZOOM = 10


@dataclass(frozen=True, eq=False)
class Population:
    """A cluster or lasso selection, extended to any other cell by label transfer."""

    points: Points
    rows: Rows
    ballots: Array  #: each sketch cell's label; odd for the selected ones

    @classmethod
    def of(cls, points: Points, rows: Rows, group: Mask, clusters: Any = None) -> Population:
        """From a mask over the sketch `rows`.

        Given the sketch's clusters, the choice is between them, so that the population of a cluster is just
        the cells that label transfer gives it.
        """
        rows = checked_rows(rows, len(points))
        codes = 0 if clusters is None else coded(clusters, len(rows))[0] + 1
        return cls(as_points(points), rows, 2 * codes + checked_group(group, len(rows)).astype(np.int64))

    def among(self, candidates: Rows, *, progress: Progress = silent) -> Mask:
        """Which of `candidates` belong."""
        needed = np.union1d(self.rows, candidates)
        fewer = Population(self.points[needed], np.searchsorted(needed, self.rows), self.ballots)
        return np.isin(candidates, needed[fewer.gather(progress=progress)])

    def gather(self, *, voters: Array | None = None, progress: Progress = silent) -> Rows:
        """All rows that belong. `voters` are every cell's nearest sketch cells, if known already."""
        if voters is None:
            voters = nearest_in_sketch(self.points, self.rows, VOTERS, progress)[0]
        winner, _ = likeliest(self.points, self.rows, self.ballots, voters, progress)
        return np.flatnonzero((winner >= 0) & (self.ballots[winner] % 2 == 1))


def zoom(dataset: Dataset, population: Population, *, progress: Progress = silent) -> Dataset:
    """The data set with only the population kept, to prepare and sketch again. Rows keep their numbers."""
    return dataset.narrowed(checked_zoom(population.gather(progress=progress)))


def checked_zoom(rows: Rows) -> Rows:
    if len(rows) < FEWEST_TO_ZOOM:
        raise InputError(
            f"The selection stands for only {len(rows)} of the cells, and zooming in needs {FEWEST_TO_ZOOM}. "
            "Select more."
        )
    return rows
