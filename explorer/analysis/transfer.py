"""From a sketch back to all cells: their labels, and how many cells each sketch cell stands for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.groups import label_array
from explorer.analysis.labeller import Labeller
from explorer.analysis.rows import checked_rows
from explorer.analysis.unfamiliar import unfamiliar
from explorer.arrays import Array, Mask, Points, Rows
from explorer.errors import InputError
from explorer.geometry.nearest import nearest
from explorer.geometry.points import as_points, finite_rows
from explorer.runtime.progress import Progress, silent

VOTERS = 5

#: In more components than these a few hub cells are the nearest to far too many others.
WEIGHT_COMPONENTS = 20


@dataclass(frozen=True, eq=False)
class Vote:
    """A label for every row. A row that is left out has -1 if the labels are whole numbers, or else None."""

    labels: Array
    vote_share: Array  #: of the voters, how many had that label; 1 in the sketch, NaN where left out
    nearest: Array  #: the nearest sketch cell, as a position in the sketch; -1 where left out

    def __repr__(self) -> str:
        used = self.nearest >= 0
        counts = f"{used.sum():,} cells, {len(pd.unique(self.labels[used])):,} labels"
        return f"{type(self).__name__}({counts}; see .{', .'.join(vars(self))})"


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Vote):
    """The same from the model, which can overrule most voters."""

    confidence: Array  #: the chance that the label is right, if the sketch has the cell's type
    unfamiliar: Mask  #: the cell resembles nothing in the sketch, whatever its confidence


def nearest_in_sketch(points: Points, indices: Rows, count: int, progress: Progress) -> tuple[Array, Array]:
    """Positions in the sketch of each row's `count` nearest sketch cells, and their distances."""
    indices = checked_rows(indices, len(points))
    sketch = points[indices]
    if not np.isfinite(sketch).all():
        raise InputError("The sketch holds cells that are left out of these points. Sketch the same points.")
    positions, distances = nearest(points, sketch, min(count, len(indices)), progress=progress)
    positions[indices, 0] = np.arange(len(indices))  # a sketch cell's twin must not stand in for it
    return positions, distances


def transfer(
    points: Points, indices: Rows, labels: Any, *, voters: Array | None = None, progress: Progress = silent
) -> Transfer:
    """Give each cell its likeliest label, by a linear model of the sketch and its five nearest sketch cells.

    `labels[i]` belongs to row `indices[i]`, and that row keeps it. `voters` are the positions that
    `nearest_in_sketch` found, so that one search serves many labellings.
    """
    points = as_points(points)
    indices = checked_rows(indices, len(points))
    labels = label_array(labels, len(indices))
    if voters is None:
        voters = nearest_in_sketch(points, indices, VOTERS, progress)[0]
    winner, confidence = likeliest(points, indices, labels, voters, progress)
    tally = _tally(voters, indices, labels, winner)
    return Transfer(**vars(tally), confidence=confidence, unfamiliar=unfamiliar(points, indices, voters))


def likeliest(
    points: Points, indices: Rows, labels: Array, voters: Array, progress: Progress
) -> tuple[Array, Array]:
    """For each row, the position of a sketch cell with its likeliest label (or -1), and that label's chance.

    Labels are numbered as they first appear, so the result depends on the groups and not on their names.
    """
    codes = _codes(labels)
    labeller = Labeller.fit(points[indices], codes, voters[indices, 1:])
    winner, confidence = labeller.label(points, voters, progress)
    winner[indices], confidence[indices] = np.arange(len(indices)), 1
    return winner, confidence


def transfer_by_vote(points: Points, indices: Rows, labels: Any, *, progress: Progress = silent) -> Vote:
    """The commonest label of each cell's five nearest sketch cells, ties to the nearest, as for BAMI."""
    points = as_points(points)
    indices = checked_rows(indices, len(points))
    labels = label_array(labels, len(indices))
    return vote(nearest_in_sketch(points, indices, VOTERS, progress)[0], indices, labels)


def vote(voters: Array, indices: Rows, labels: Array) -> Vote:
    """`transfer_by_vote` from the positions that `nearest_in_sketch` found."""
    ballots = _codes(labels)[voters.T]
    votes = sum((ballots == ballot).astype(np.int8) for ballot in ballots)
    winner = voters[np.arange(len(voters)), np.argmax(votes, axis=0)]
    winner[indices] = np.arange(len(indices))
    return _tally(voters, indices, labels, winner)


def _codes(labels: Array) -> Array:
    return pd.factorize(labels, use_na_sentinel=False)[0].astype(np.int32)


def _tally(voters: Array, indices: Rows, labels: Array, winner: Array) -> Vote:
    """Each row takes the label of the sketch cell at the position `winner`."""
    codes = _codes(labels)
    share = (codes[voters.T] == codes[winner]).mean(axis=0, dtype=np.float32)
    share[indices] = 1
    result, left_out = labels[winner], voters[:, 0] < 0
    if left_out.any():
        whole = labels.dtype.kind in "iu"
        result = result.astype(np.int64 if whole else object)
        result[left_out], share[left_out] = -1 if whole else None, np.nan
    return Vote(result, share, voters[:, 0].copy())


def weights(
    points: Points, indices: Rows, *, pca: bool, counts: Array | None = None, progress: Progress = silent
) -> Array:
    """How many cells are nearest to each sketch cell, itself included. They sum to the cells in use.

    With `pca` the points are principal components, of which the first 20 are used. `counts` is what
    each row itself stands for, if the data is a weighted sketch already.
    """
    points = as_points(points)
    leading = as_points(points[:, :WEIGHT_COMPONENTS]) if pca else points
    positions, _ = nearest_in_sketch(leading, indices, 1, progress)
    rows = finite_rows(points)
    return np.bincount(positions[rows, 0], None if counts is None else counts[rows], len(indices))
