"""The one pass over a matrix on opening: each cell's depth, and what kind of values it holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Mask
from explorer.data.expression import BLOCK_ROWS, MatrixExpression, Scale, canonical, finite, natural_logs
from explorer.io.contents import Contents
from explorer.io.matrices import csr
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress

#: No logarithm of an expression value is larger: log2 of a million is 20.
LARGEST_LOG = 20.5


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays only, so that it can be cached."""

    counts: Array  #: for each cell, the sum of its values
    genes: Array  #: for each cell, the values that are not 0
    mito: Array  #: for each cell, the percent of its counts in mitochondrial genes
    gaps: Array  #: for each cell, the values that are NaN or infinite
    gene_gaps: Array  #: for each gene, such values, not counting cells that lack most genes
    extremes: Array  #: the smallest and the largest value, 0 included
    fractions: Array  #: whether any value is not a whole number
    clean: Array  #: whether every block was stored in the form that `Expression` promises


def guess_scale(values: Array) -> Scale:
    """What a sample of a matrix's values looks like."""
    values = values[np.isfinite(values) & (values != 0)].astype(np.float64)
    whole = values == np.rint(values)
    if (values < 0).any():
        return "scaled"
    if whole.all():
        return "counts"
    if values.max() <= LARGEST_LOG:
        return "logged"
    return "counts" if whole.mean() > 0.5 else "normalised"  # some tools share ambiguous reads among genes


def log_base(contents: Contents) -> float | None:
    """The base that scanpy's log1p recorded for the logged matrices. None is the natural logarithm."""
    record = contents.uns.get("log1p")
    base = record.get("base") if isinstance(record, Mapping) else None
    if not isinstance(base, Real) or not 1 < float(base) < np.inf or np.isclose(float(base), math.e):
        return None
    return float(base)


def settle_scale(guess: Scale, found: Survey) -> Scale:
    """Correct a guess from a sample by what all the values show."""
    smallest, largest = found.extremes
    if smallest < 0:
        return "scaled"
    if not found.fractions:
        return "counts"
    totals = found.counts[found.genes > 0]
    if len(totals) > 2 and np.ptp(totals) < 1e-3 * totals.max():
        return "normalised"
    if largest <= LARGEST_LOG:
        return "logged"
    return "normalised" if guess == "logged" else guess


def survey(expression: MatrixExpression, mitochondrial: Mask, logged: bool, progress: Progress) -> Survey:
    """Read every block once. `logged` undoes log1p, in its base, before the mitochondrial share is taken."""
    work = partial(_survey_block, expression, mitochondrial.astype(np.float32), logged)
    blocks = spans(expression.shape[0], min(BLOCK_ROWS, 256 + expression.shape[0] // 16))
    cells: list[tuple[Array, ...]] = []
    gene_gaps, smallest, largest, fractions, clean = (
        np.zeros(expression.genes, np.int64),
        0.0,
        0.0,
        False,
        True,
    )
    for part in map_blocks(work, blocks, progress, "Counting genes in each cell"):
        cells.append((part.counts, part.genes, part.mito, part.gaps))
        gene_gaps += part.gene_gaps
        smallest, largest = min(smallest, part.extremes[0]), max(largest, part.extremes[1])
        fractions, clean = fractions or bool(part.fractions), clean and bool(part.clean)
    counts, genes, mito, gaps = map(np.concatenate, zip(*cells, strict=True))
    extremes = np.array([smallest, largest])
    return Survey(counts, genes, mito, gaps, gene_gaps, extremes, np.array(fractions), np.array(clean))


def _survey_block(
    expression: MatrixExpression, mitochondrial: Array, logged: bool, span: tuple[int, int]
) -> Survey:
    stored = expression.selected(expression.matrix.sparse_rows(*span))
    block = canonical(stored)
    clean = block.indices is stored.indices
    cells, genes = block.shape
    gaps, gene_gaps = np.zeros(cells, np.int32), np.zeros(genes, np.int64)
    counts = _row_sums(stored)
    values = block.data
    extremes = np.array([values.min(initial=0), values.max(initial=0)])
    if not np.isfinite(extremes).all():
        places = np.flatnonzero(~np.isfinite(block.data))
        gaps = np.diff(np.searchsorted(places, block.indptr)).astype(np.int32)
        gene_gaps = np.bincount(block.indices[places[np.repeat(gaps <= genes / 2, gaps)]], minlength=genes)
        block, clean = finite(block), False
        counts, values = _row_sums(block), block.data
        extremes = np.array([values.min(initial=0), values.max(initial=0)])
    pieces = (values[start : start + 65536] for start in range(0, len(values), 65536))
    fractions = stored.dtype.kind == "f" and any((piece != np.rint(piece)).any() for piece in pieces)
    mito = np.zeros(cells, np.float32)
    if mitochondrial.any():
        linear = block
        if logged:
            natural = natural_logs(block, expression.log_base).data
            linear = csr(np.expm1(natural.clip(max=50)), block.indices, block.indptr, genes)
        totals = _row_sums(linear) if logged else counts
        np.divide(100.0 * (linear @ mitochondrial), totals, out=mito, where=totals > 0)
    detected = np.diff(block.indptr)
    return Survey(counts, detected, mito, gaps, gene_gaps, extremes, np.array(fractions), np.array(clean))


def _row_sums(block: csr_array) -> Array:
    sums = np.zeros(block.shape[0])
    filled = np.flatnonzero(np.diff(block.indptr))
    with np.errstate(invalid="ignore"):
        sums[filled] = np.add.reduceat(block.data, block.indptr[filled], dtype=np.float64)
    return sums
