"""Normalising a block of cells. Each function returns new values and leaves the block as it is."""

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array
from explorer.data.expression import Scale
from explorer.runtime.parallel import kernel, simd_kernel

TARGET_COUNTS = 10_000


def log_normalised(block: csr_array, scale: Scale) -> csr_array:
    """Each cell to 10,000 counts, then log1p. Logged or scaled values are returned as they are."""
    if scale in ("logged", "scaled"):
        return block
    return logged(block, size_factors(block))


def logged(block: csr_array, factors: Array) -> csr_array:
    """log1p of each value times its cell's factor."""
    return with_values(block, log_values(block.data, block.indptr, factors))


def centred_log_ratios(block: csr_array, scale: Scale) -> csr_array:
    """log1p of each value over the geometric mean of its cell's values + 1: Seurat's CLR within each cell.

    Logged or scaled values are returned as they are.
    """
    if scale in ("logged", "scaled"):
        return block
    values = np.maximum(block.data, 0)
    factors = np.exp(-_row_sums(np.log1p(values), block.indptr, False) / block.shape[1])
    return with_values(block, log_values(values, block.indptr, factors.astype(np.float32)))


def unlogged(block: csr_array, scale: Scale) -> csr_array:
    """Values proportional to counts within each cell. Scaled values are returned as they are."""
    if scale != "logged":
        return block
    with np.errstate(over="ignore"):
        return with_values(block, np.expm1(block.data))


def unit_length(block: csr_array, scale: Scale) -> csr_array:
    """Each cell's unlogged values, scaled to a Euclidean length of 1."""
    block = unlogged(block, scale)
    lengths = np.sqrt(_row_sums(block.data, block.indptr, True))
    return with_values(block, block.data * np.repeat(_inverse(lengths), np.diff(block.indptr)))


def size_factors(block: csr_array) -> Array:
    """What brings each cell to 10,000 counts."""
    return _inverse(_row_sums(block.data, block.indptr, False) / TARGET_COUNTS)


def with_values(block: csr_array, values: Array) -> csr_array:
    """New values in the same places."""
    return csr_array((values, block.indices, block.indptr), shape=block.shape)


def _inverse(sizes: Array) -> Array:
    return (1 / np.where((sizes > 0) & (sizes < np.inf), sizes, 1)).astype(np.float32)


@simd_kernel
def _row_sums(values: Array, starts: Array, squared: bool) -> Array:
    sums = np.empty(len(starts) - 1)
    for row in range(len(sums)):
        cell, total = values[starts[row] : starts[row + 1]], 0.0
        for entry in range(len(cell)):
            value = np.float64(cell[entry])
            total += value * value if squared else value
        sums[row] = total
    return sums


@kernel
def log_value(value: np.float32, factor: np.float32) -> np.float32:
    return np.log1p(value * factor)


@kernel
def log_values(values: Array, starts: Array, factors: Array) -> Array:
    """log1p(value x its row's factor). Counts repeat within a cell, so each small one is logged once."""
    logged = np.empty(len(values), np.float32)
    seen, result = np.empty(64, np.float32), np.empty(64, np.float32)
    for row in range(len(factors)):
        seen[:] = np.nan
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = values[entry]
            slot = np.int64(min(np.float32(1e9), value)) & 63
            if seen[slot] != value:
                seen[slot], result[slot] = value, log_value(value, factors[row])
            logged[entry] = result[slot]
    return logged
