"""The arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

#: Cells x dimensions, C-ordered. A row with a non-finite value is a cell that is left out.
type Points = NDArray[np.float32]

#: 0-based row numbers, counted in the whole data set.
type Rows = NDArray[np.int64]

#: One flag a cell.
type Mask = NDArray[np.bool_]


def distinct(numbers: Array) -> Array:
    """`np.unique`, which since NumPy 2.3 hashes whole numbers, many times more slowly than it sorts them."""
    ordered = np.sort(numbers, axis=None)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def spread(values: Array, rows: Rows, n_cells: int, fill: float) -> Array:
    """Turn a value for each of `rows` into one for every cell."""
    result = np.full((n_cells, *values.shape[1:]), fill, dtype=values.dtype)
    result[rows] = values
    return result


def positions_by_code(codes: Array, count: int) -> list[Rows]:
    """For each code from 0 to `count` - 1, where it stands, ascending."""
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")  # quick on small types
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])
