"""Which box of a grid each cell is in, and how many cells each box holds.

A box is known by a 64-bit key: the sum of a random number for each cut that its cells lie above. Two of a
million boxes share a key with a chance of 3 in 100 million, and would then count as one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from explorer.arrays import Array, Points
from explorer.data.blocks import Blocks, PointBlock
from explorer.runtime.parallel import kernel
from explorer.runtime.progress import Progress

#: Rows whose keys are worked on together, few enough to stay in the processor's first cache.
TILE = 64


class Grid(NamedTuple):
    """Where each dimension is cut. A value on a cut lies below it.

    With many dimensions most have one cut, so first cuts are kept apart and compared a whole row at a time.
    """

    firsts: Array  #: of each dimension up to the last that is cut; infinite where there is none
    columns: Array  #: the dimensions with further cuts
    starts: Array  #: those of `columns[i]` are `further[starts[i]:starts[i + 1]]`
    further: Array
    salts: Array  #: a random number for each of `firsts`, then the running sum of those of `further`

    @classmethod
    def of(cls, cuts: Mapping[int, Array]) -> Grid:
        cuts = {column: cuts[column] for column in sorted(cuts) if len(cuts[column])}
        firsts = np.full(max(cuts, default=-1) + 1, np.inf)
        firsts[list(cuts)] = [places[0] for places in cuts.values()]
        columns = np.array([column for column in cuts if len(cuts[column]) > 1], dtype=np.int64)
        parts = [np.empty(0), *(cuts[column][1:] for column in columns)]
        starts = np.cumsum([len(part) for part in parts])
        salts = np.random.default_rng(0).bit_generator.random_raw(len(firsts) + starts[-1] + 1)
        salts[len(firsts) :] = salts[len(firsts) :].cumsum()
        return cls(_round_down(firsts), columns, starts, _round_down(np.concatenate(parts)), salts)

    def keys(self, points: Points) -> Array:
        return _keys(points, *self)


class Boxes(NamedTuple):
    keys: Array  #: ascending
    sizes: Array  #: cells in each


def count_boxes(blocks: Blocks, grid: Grid, most: int, progress: Progress, step: str) -> Boxes | None:
    """The non-empty boxes, or None as soon as there are more than `most`."""
    parts: list[Boxes] = []
    for part in blocks.map(_boxes_in, grid, progress=progress, step=step):
        parts.append(part)
        if sum(len(boxes.keys) for boxes in parts[1:] or parts) > most:
            parts = [_merged(parts)]
            if len(parts[0].keys) > most:
                return None
    boxes = _merged(parts)
    return boxes if len(boxes.keys) <= most else None


def _boxes_in(block: PointBlock, grid: Grid) -> Boxes:
    return Boxes(*np.unique(grid.keys(block.points), return_counts=True))


def _merged(parts: list[Boxes]) -> Boxes:
    keys, sizes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    keys, places = np.unique(keys, return_inverse=True)
    return Boxes(keys, np.bincount(places, sizes).astype(np.int64))


def _round_down(exact: Array) -> Array:
    """The largest float32 not above `exact`, so that comparing float32 values with either agrees."""
    single = exact.astype(np.float32)
    return np.where(single > exact, np.nextafter(single, np.float32(-np.inf)), single)


@kernel
def _keys(
    points: Points, firsts: Array, columns: Array, starts: Array, further: Array, salts: Array
) -> Array:
    """The key of each row's box. The other arguments are the fields of a `Grid`."""
    keys, sums = np.empty(len(points), np.uint64), salts[len(firsts) :]
    values, places = np.empty(TILE, np.float32), np.empty(TILE, np.uint64)
    for top in range(0, len(points), TILE):
        tile, tile_keys = points[top : top + TILE], keys[top : top + TILE]
        for row in range(len(tile)):
            key = np.uint64(0)
            for column in range(len(firsts)):
                key += salts[column] * np.uint64(tile[row, column] > firsts[column])
            tile_keys[row] = key
        for at in range(len(columns)):
            first, left = np.uint64(starts[at]), np.uint64(starts[at + 1] - starts[at])
            for row in range(len(tile)):
                values[row], places[row] = tile[row, np.uint64(columns[at])], first
            while left > 1:  # One binary search for all rows, so that their steps overlap.
                half = left >> np.uint64(1)
                for row in range(len(tile)):
                    places[row] += half * np.uint64(values[row] > further[places[row] + half])
                left -= half
            for row in range(len(tile)):
                tile_keys[row] += sums[places[row] + np.uint64(values[row] > further[places[row]])]
    return keys
