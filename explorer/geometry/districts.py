"""Nearest cells, found several times sooner at the price of missing a few in a hundred.

The reference is cut into districts around centres, and a cell is compared only with the district of its
nearest centre. Districts overlap: a reference cell is in those of several centres. So the few cells of a rare
type meet in one, however far from every centre they lie.
"""

import numpy as np
import pandas as pd

from explorer.arrays import Array, Points, Rows, positions_by_code
from explorer.geometry.grid import IntegerGrid
from explorer.geometry.kmeans import kmeans
from explorer.geometry.nearest import nearest
from explorer.geometry.search import Reference
from explorer.runtime.parallel import run_blocks

CELLS_A_CENTRE, ROUNDS = 128, 2  # of k-means
#: A reference cell is in the districts of this many centres.
OVERLAP = 10
#: A district holds at least this many cells, which is the most that can be asked for.
FEWEST_CELLS = 16


class Districts:
    """Of some thousands of reference cells. They, and the cells that are looked up, must be finite."""

    def __init__(self, reference: Points) -> None:
        centres, _ = kmeans(reference, reference[::CELLS_A_CENTRE], ROUNDS)
        cores = nearest(centres, reference, FEWEST_CELLS)[0]
        listed = positions_by_code(
            nearest(reference, centres, min(OVERLAP, len(centres)))[0].T.ravel(), len(centres)
        )
        self._centres, grid = centres, IntegerGrid(reference)
        # A district's own cells come first, so that most of the others are ruled out at a glance.
        self._districts = [
            Reference(reference, grid, pd.unique(np.append(core, places % len(reference))))
            for core, places in zip(cores, listed, strict=True)
        ]

    def nearest(self, points: Points, count: int = 1) -> tuple[Rows, Array]:
        """As `geometry.nearest.nearest`. It is quickest with tens of thousands of cells at a time."""
        found, squared = np.empty((len(points), count), np.int64), np.empty((len(points), count))
        own = positions_by_code(nearest(points, self._centres)[0][:, 0], len(self._centres))

        def search(part: tuple[Reference, Rows]) -> None:
            district, rows = part
            squared[rows], places, _ = district.search(points, rows, count)
            found[rows] = district.members[places]

        run_blocks(search, list(zip(self._districts, own, strict=True)))
        return found, np.sqrt(squared).astype(np.float32)
