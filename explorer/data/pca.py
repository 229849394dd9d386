"""Principal axes of sparse blocks of cells, without ever holding or centring the whole matrix."""

from typing import NamedTuple

import numpy as np

from explorer.arrays import Array
from explorer.data import products
from explorer.data.blocks import Blocks
from explorer.errors import InputError
from explorer.runtime.parallel import serial_blas
from explorer.runtime.progress import Progress, portion

STEP = "Finding principal components"
#: Up to this many genes the covariance matrix is formed and decomposed exactly.
EXACT_GENES = 2048
POWER_PASSES = 3
SPARE_AXES = 12
#: The number of axes is rounded up to whole vector registers.
VECTOR = 16
#: A variance below this share of the largest is rounding error in single precision.
ROUNDING = 3e-7


class Basis(NamedTuple):
    """A block's coordinates are `block @ axes − centre`."""

    axes: Array  #: genes x components
    centre: Array

    @classmethod
    def of(cls, axes: Array, mean: Array) -> Basis:
        axes = np.ascontiguousarray(axes, dtype=np.float32)
        return cls(axes, mean.astype(np.float32) @ axes)


def mean_and_variance(sums: Array, n_cells: int) -> tuple[Array, Array]:
    """From the total of `products.column_sums`. A variance that is only rounding error is 0."""
    mean, square = _checked(sums) / n_cells
    variance = square - mean**2
    return mean, np.where(variance > 1e-12 * square, variance, 0) * (n_cells / max(n_cells - 1, 1))


def principal_axes(
    blocks: Blocks, shape: tuple[int, int], n_components: int, progress: Progress, *, rough: bool = False
) -> Basis:
    """The leading axes, each signed so that its largest loading is positive. `rough` ones come sooner."""
    solve = _exact if shape[1] <= EXACT_GENES and not rough else _randomized
    with serial_blas():
        axes, mean = solve(blocks, shape[0], n_components, progress)
        largest = axes[np.abs(axes).argmax(axis=0), np.arange(n_components)]
        return Basis.of(axes * np.sign(largest), mean)


def _exact(blocks: Blocks, n_cells: int, n_components: int, progress: Progress) -> tuple[Array, Array]:
    from scipy.linalg import eigh

    total = _checked(blocks.total(products.gram, progress=progress, step=STEP))
    mean = total[-1] / n_cells
    scatter = (total[:-1] - np.outer(total[-1], mean)).astype(np.float32)
    leading = (len(mean) - n_components, len(mean) - 1)
    return eigh(scatter.T, subset_by_index=leading, overwrite_a=True, check_finite=False)[1][:, ::-1], mean


def _randomized(blocks: Blocks, n_cells: int, n_components: int, progress: Progress) -> tuple[Array, Array]:
    """Subspace iteration from a fixed random start, finished by a Nyström approximation."""
    passes = POWER_PASSES + 1
    sums = blocks.total(products.column_sums, progress=portion(progress, STEP, 0, passes), step=STEP)
    mean, variance = mean_and_variance(sums, n_cells)
    varying = np.flatnonzero(variance)  # Often half of the genes are never seen, and need no algebra.
    width = -(-(n_components + SPARE_AXES) // VECTOR) * VECTOR
    # Weighting genes by their variance is a free step towards the leading axes.
    image = (
        np.random.default_rng(0).standard_normal((len(varying), width), np.float32) * variance[varying, None]
    )
    axes = np.zeros((len(mean), width), np.float32)
    for number in range(1, passes):
        axes[varying] = orthonormal = image @ _whitening(image.T @ image, ROUNDING**2)
        part = portion(progress, STEP, number, passes)
        total = blocks.total(products.covariance_times, *Basis.of(axes, mean), progress=part, step=STEP)
        image = _checked(total[varying])
    factor = _whitening(orthonormal.T @ image, ROUNDING)
    axes[varying] = image @ (factor @ _whitening(factor.T @ (image.T @ image) @ factor, ROUNDING))
    return axes[:, :n_components], mean


def _whitening(matrix: Array, floor: float) -> Array:
    """Eigenvectors over the roots of their eigenvalues, largest first. Negligible ones become 0."""
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
    real = values > max(values[-1] * floor, 0)
    return (vectors / np.sqrt(np.where(real, values, np.inf)))[:, ::-1]


def _checked(total: Array) -> Array:
    if not np.isfinite(total).all():
        raise InputError(
            "The expression values are too large, or not numbers, after normalising. "
            "Check that the right matrix is chosen, and that counts are not marked as logged."
        )
    return total
