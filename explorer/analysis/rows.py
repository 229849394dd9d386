"""Checking row numbers."""

from typing import Any

import numpy as np

from explorer.arrays import Points, Rows
from explorer.errors import InputError
from explorer.geometry.points import as_rows, finite_rows


def checked_rows(rows: Any, n_cells: int) -> Rows:
    """`rows` as an array, if they are one or more distinct row numbers among `n_cells` cells."""
    rows = as_rows(rows, n_cells, "cells")
    if not len(rows):
        raise InputError("No cells were given. Choose at least one.")
    if not np.diff(np.sort(rows)).all():
        raise InputError("Some row numbers repeat. Give each cell once.")
    return rows


def usable_rows(points: Points) -> Rows:
    """The rows of `points` that are not left out, of which there must be one."""
    rows = finite_rows(points)
    if not len(rows):
        raise InputError("Every cell is left out of these coordinates. Choose other cells, or another space.")
    return rows
