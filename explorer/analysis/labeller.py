"""A model of a sketch's labels: linear discriminants, the votes of neighbours, and how far to trust each.

The discriminants give every label the same chance, so a rare one is not outvoted, and they average noise over
all of a label's cells. The votes follow borders of any shape. Their two weights are fitted on sketch cells
that were held out, which makes the result a probability.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.arrays import Array, Points
from explorer.runtime.parallel import run_blocks, serial_blas, simd_kernel, spans
from explorer.runtime.progress import Progress, silent

FOLDS = 5
#: The covariance is drawn at least this far towards a sphere.
SHRINKAGE = 0.2
#: The weights of the discriminants and of the votes, where the sketch is too small to tell.
USUAL_WEIGHTS = np.array([0.4, 2.0])
#: Two weights need no more cells than these.
HELD_OUT_CELLS = 2000
BLOCK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Labeller:
    """A label's score is `slopes @ the cell's direction from centre + offsets + vote x share of votes`."""

    codes: Array  #: of the sketch's cells, from 0 without gaps
    centre: Array
    slopes: Array  #: labels x dimensions
    offsets: Array
    vote: float

    @classmethod
    def fit(cls, sketch: Points, codes: Array, neighbours: Array) -> Labeller:
        """`neighbours` are the positions of each sketch cell's nearest others."""
        centre = sketch.mean(axis=0, dtype=np.float64)
        lengths = np.linalg.norm(sketch - centre, axis=1, keepdims=True)
        directions = (sketch - centre) / np.where(lengths, lengths, 1)
        with serial_blas():
            slopes, offsets = _discriminants(directions, codes)
            linear, vote = _weights(directions, codes, neighbours)
        return cls(codes, centre, np.ascontiguousarray(linear * slopes, np.float32), linear * offsets, vote)

    def label(self, points: Points, voters: Array, progress: Progress = silent) -> tuple[Array, Array]:
        """For each row, the voter with the likeliest label, and its probability; -1 and NaN without voters.

        A row's result does not depend on the other rows.
        """
        found, chances = np.empty(len(points), np.int32), np.empty(len(points), np.float32)

        def block(span: tuple[int, int]) -> None:
            part, model = slice(*span), (self.codes, self.centre, self.slopes, self.offsets, self.vote)
            _label(points[part], voters[part], *model, found[part], chances[part])

        run_blocks(block, spans(len(points), BLOCK_ROWS), progress, "Labelling all cells")
        return found, chances


def _discriminants(directions: Array, codes: Array) -> tuple[Array, Array]:
    """Slopes and offsets of the log likelihoods, for Gaussian labels of one covariance."""
    means = pd.DataFrame(directions).groupby(codes).mean().to_numpy()
    residuals, freedom, width = directions - means[codes], len(codes) - len(means) + 1, directions.shape[1]
    scatter = residuals.T @ residuals / freedom
    # One imagined cell of unit length keeps the sphere from vanishing where each label's cells are alike.
    sphere = np.eye(width) * (np.trace(scatter) + 1 / freedom) / width
    shrinkage = max(SHRINKAGE, width / (width + freedom))
    slopes = np.linalg.solve((1 - shrinkage) * scatter + shrinkage * sphere, means.T).T
    return slopes, -(slopes * means).sum(axis=1) / 2


def _weights(directions: Array, codes: Array, neighbours: Array) -> Array:
    """Those under which the labels of held-out cells are likeliest. A label's only cell is never held out."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    sizes = np.bincount(codes)
    folds = np.where(sizes[codes] > 1, pd.Series(codes).groupby(codes).cumcount() % FOLDS, -1)
    tested = np.flatnonzero(folds >= 0)[:: 1 + len(codes) // HELD_OUT_CELLS]
    evidence = np.zeros((2, len(tested), len(sizes)))
    for fold in np.unique(folds[tested]):
        slopes, offsets = _discriminants(directions[folds != fold], codes[folds != fold])
        own = folds[tested] == fold
        evidence[0, own] = directions[tested[own]] @ slopes.T + offsets
    cells = np.arange(len(tested))
    np.add.at(evidence[1], (cells[:, None], codes[neighbours[tested]]), 1 / max(neighbours.shape[1], 1))
    evidence -= evidence[:, cells, codes[tested], None]

    def loss(weights: Array) -> tuple[float, Array]:
        logs, change = log_softmax(np.tensordot(weights, evidence, 1), axis=1), weights / USUAL_WEIGHTS - 1
        slope = np.tensordot(evidence, np.exp(logs), 2)
        return change @ change / 2 - logs[cells, codes[tested]].sum(), change / USUAL_WEIGHTS + slope

    return minimize(loss, USUAL_WEIGHTS, jac=True, method="L-BFGS-B", bounds=[(1e-3, None)] * 2).x


@simd_kernel
def _label(
    points: Points,
    voters: Array,
    codes: Array,
    centre: Array,
    slopes: Array,
    offsets: Array,
    vote: float,
    found: Array,
    chances: Array,
) -> None:
    direction, scores = np.empty(len(centre), np.float32), np.empty(len(offsets))
    for cell in range(len(points)):
        if voters[cell, 0] < 0:
            found[cell], chances[cell] = -1, np.nan
            continue
        square = 0.0
        for axis in range(len(centre)):
            square += (points[cell, axis] - centre[axis]) ** 2
        inverse = 1 / np.sqrt(square) if square else 0.0
        for axis in range(len(centre)):
            direction[axis] = (points[cell, axis] - centre[axis]) * inverse
        for code in range(len(scores)):
            product = np.float32(0)
            for axis in range(len(direction)):
                product += slopes[code, axis] * direction[axis]
            scores[code] = product + offsets[code]
        best = voters[cell, 0]
        for voter in voters[cell]:
            scores[codes[voter]] += vote / voters.shape[1]
        for voter in voters[cell]:
            if scores[codes[voter]] > scores[codes[best]]:
                best = voter
        total, own = 0.0, scores[codes[best]]
        for score in scores:
            if score > own - 16:  # the rest is below single precision
                total += np.exp(score - own)
        found[cell], chances[cell] = best, 1 / total
