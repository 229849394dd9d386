"""Sketch sizes: counts, fractions and percentages, and their split between levels."""

import re
from fractions import Fraction
from numbers import Integral
from typing import Literal

import numpy as np

from explorer.arrays import Array
from explorer.errors import InputError

#: A count (1371), a fraction (0.02), or text ("2%", "0.02", "1,371").
type Size = int | float | str

type Shares = Literal["proportional", "equal"]

_COUNT = re.compile(r"-?(\d{1,18}|[1-9]\d{0,2}(,\d{3}){1,5})")
#: Without spaces to go by, a comma marks thousands only after one digit or before a zero: 2,500 and 20,000.
_BETWEEN_COMMAS = re.compile(r"(?:\d,\d{3}(?![^,])|[^,]+)(?:,0\d\d(?![^,]))*")
_SHARE = re.compile(r"(-?(?:\d{1,18}\.?\d{0,30}|\.\d{1,30})(?:e-?\d{1,2})?) ?(%?)")


def default_size(n_cells: int) -> int:
    """2% of the cells, but from 500 to 20,000, and never over half."""
    return max(1, min(max(n_cells // 50, 500), 20_000, n_cells // 2))


def resolve_size(size: Size, n_cells: int) -> int:
    """The number of cells that `size` means. Shares are read as decimals and rounded down exactly."""
    text = str(size).strip()
    if _COUNT.fullmatch(text):
        count = int(text.replace(",", ""))
    elif share := _SHARE.fullmatch(text):
        number = Fraction(share[1]) / (100 if share[2] else 1)
        if number > 1 and (share[2] or number.denominator > 1):
            raise InputError(f"A size of {text} is more than all cells. Give a count, or a share up to 100%.")
        count = int(number if number > 1 else number * n_cells)
    else:
        raise InputError(
            f"{text!r} is not a size. Give a count (1371), a fraction (0.02) or a percentage (2%)."
        )
    if not 1 <= count <= n_cells:
        problem = "less than one cell" if count < 1 else "more cells than there are"
        raise InputError(f"A size of {text} is {problem}. Choose from 1 to {n_cells:,} cells.")
    return count


def listed_sizes(text: str) -> list[str]:
    """The sizes in a typed list, where commas may also mark thousands: "100, 1,000" and "100,200" are two."""
    parts = [part.strip(",") for part in re.split(r"[;\s]+(?![\s%])", text.strip()) if part.strip(",")]
    spaced = len(parts) > 1
    return [
        size
        for part in parts
        for size in ([part] if spaced and _COUNT.fullmatch(part) else _BETWEEN_COMMAS.findall(part))
    ]


def checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed cannot be {seed!r}. Use a whole number, 0 or above.")
    return int(seed)


def split_size(size: int, available: Array, least: Array, shares: Shares) -> Array:
    """Share `size` between levels, each getting from `least` to `available` cells.

    What one level cannot take goes to the others. Fractions of a cell go to the largest remainders.
    """
    if shares not in ("proportional", "equal"):
        raise InputError(f"Shares cannot be {shares!r}. Use 'proportional' or 'equal'.")
    weights = available if shares == "proportional" else np.ones(len(available))
    low, high = 0.0, float(size)
    for _ in range(100):
        middle = (low + high) / 2
        fits = np.clip(middle * weights, least, available).sum() <= size
        low, high = (middle, high) if fits else (low, middle)
    ideal = np.clip(low * weights, least, available).round(6)
    counts = ideal.astype(np.int64)
    counts[np.lexsort((-available, (counts - ideal).round(6)))[: size - counts.sum()]] += 1
    return counts
