"""Checks on the coordinates and row numbers that callers pass in."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from explorer.arrays import Mask, Points, Rows
from explorer.errors import InputError
from explorer.runtime.parallel import run_blocks, simd_kernel, spans


def as_points(array: Any) -> Points:
    """`array` as C-ordered float32, copied only where it is not that already."""
    if issparse(array):
        raise InputError(
            "A sparse matrix is not a set of coordinates. Put it in an AnnData and prepare that."
        )
    try:
        values = np.asarray(array)
        if values.dtype.kind not in "biufO":
            raise TypeError
        with np.errstate(over="raise"):
            points = np.require(values, np.float32, ["C", "A"])
    except TypeError, ValueError:
        raise InputError("Coordinates must be real numbers, as many for each cell.") from None
    except FloatingPointError:
        raise InputError("Some coordinates are too large for 32-bit numbers. Scale them down.") from None
    if points.ndim != 2 or not points.size:
        raise InputError(f"Coordinates must be a table of cells x dimensions, not of shape {points.shape}.")
    return points


@simd_kernel
def _flag_finite(points: Points, finite: Mask) -> None:
    for row in range(len(points)):
        bad = False
        for column in range(points.shape[1]):
            bad |= not abs(points[row, column]) < np.float32(np.inf)
        finite[row] = not bad


def finite_rows(points: Points) -> Rows:
    """The rows that are in use: those without NaN or infinity."""
    finite = np.empty(len(points), dtype=bool)
    blocks = [slice(*span) for span in spans(len(points), 65_536)]
    run_blocks(lambda block: _flag_finite(points[block], finite[block]), blocks)
    return np.flatnonzero(finite)


def compact(points: Points, rows: Rows) -> Points:
    """The given ascending rows, without a copy where they are all of them."""
    return points if len(rows) == len(points) else points[rows]


def as_rows(indices: Any, n_cells: int, what: str = "sketch") -> Rows:
    """`indices` as 0-based row numbers. A flag for each cell is taken as the rows flagged."""
    rows = np.asarray(indices)
    if rows.dtype == bool and rows.shape == (n_cells,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError(f"The {what} must be a list of whole row numbers.")
    if rows.size and not 0 <= rows.min() <= rows.max() < n_cells:
        raise InputError(f"The {what} must be row numbers from 0 to {n_cells - 1:,}.")
    return rows.astype(np.int64)
