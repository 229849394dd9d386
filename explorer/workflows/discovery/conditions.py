"""Testing chosen genes between two levels of a column, as the paper does for GM-CSF against M-CSF."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from explorer.analysis.contrast import log2_fold_change, scaled_features
from explorer.analysis.ranks import expression_of, normalised_rows
from explorer.analysis.rows import checked_rows
from explorer.analysis.welch import Alternative, Moments, false_discovery_rates, welch
from explorer.arrays import Array, Rows
from explorer.data.dataset import Dataset
from explorer.data.expression import BLOCK_ROWS
from explorer.data.genes import find_genes
from explorer.data.labels import Labels, labels_of
from explorer.errors import InputError
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress, silent
from explorer.workflows.discovery.family import MAX_GENES


@dataclass(frozen=True, eq=False)
class ConditionTest:
    """Welch's test of some genes between two levels."""

    table: pd.DataFrame  #: gene, gene_position, mean_first, mean_second, log2_fold_change, t, p_value, fdr
    unit: str  #: what one observation is: "cells" or "donors"
    counts: tuple[int, int]  #: observations at each level
    donor_means: pd.DataFrame | None  #: level, donor, cells, gene, mean
    unknown: tuple[str, ...]  #: typed genes that the data does not have

    def __repr__(self) -> str:
        lacking = f" The data lacks {', '.join(self.unknown)}." if self.unknown else ""
        first, second = self.counts
        return f"Welch's test of {first:,} against {second:,} {self.unit}.{lacking}\n{self.table}"


def compare_conditions(
    dataset: Dataset,
    genes: str | Sequence[str],
    column: str | Labels,
    first: str,
    second: str,
    *,
    donors: str | Labels | None = None,
    rows: Rows | None = None,
    alternative: Alternative = "two-sided",
    progress: Progress = silent,
) -> ConditionTest:
    """Test the log-normalised values of `genes` in all kept cells, or in those among `rows`.

    Cells of one donor are not independent. With `donors`, an observation is a donor's mean at one level, and
    cells without a donor take no part. "greater" asks whether `first` is the higher.
    """
    expression_of(dataset)
    positions, unknown = find_genes(dataset, genes)
    if not 1 <= len(positions) <= MAX_GENES:
        raise InputError(f"{len(positions):,} of these genes are in the data. Name from 1 to {MAX_GENES}.")
    if alternative not in get_args(Alternative.__value__):
        raise InputError(f"The alternative must be one of {', '.join(get_args(Alternative.__value__))}.")
    chosen = dataset if rows is None else dataset.narrowed(checked_rows(rows, dataset.n_cells))
    level = _levels(_labels(dataset, column), first, second)
    people = None if donors is None else _labels(dataset, donors)
    donor = np.zeros(dataset.n_cells, dtype=np.int64) if people is None else people.codes.astype(np.int64)
    used = np.flatnonzero(chosen.kept & (level >= 0) & (people is None or donor != people.missing))

    # A sample is the cells of one donor at one level; without donors there is one for each level.
    samples, sample_of, cells = np.unique(
        2 * donor[used] + level[used], return_inverse=True, return_counts=True
    )
    at_level = [samples % 2 == 0, samples % 2 == 1]
    unit = "cells" if people is None else "donors"
    counts = [int(cells[mask].sum() if people is None else mask.sum()) for mask in at_level]
    if min(counts) < 2:
        raise InputError(
            f"The test needs at least two {unit} at each level, and {first} has {counts[0]:,} and {second} "
            f"{counts[1]:,}. Choose other levels, or more cells."
        )

    sums, squares = _sums(dataset, used, sample_of, positions, progress)
    names, donor_means = dataset.feature_names[positions], None
    if people is not None:
        sums = sums / cells[:, None]
        squares = sums**2
        about = {"level": np.where(at_level[0], first, second), "donor": np.array(people.names)[samples // 2]}
        repeated = {name: np.tile(values, len(names)) for name, values in (about | {"cells": cells}).items()}
        donor_means = pd.DataFrame(repeated | {"gene": names.repeat(len(samples)), "mean": sums.ravel("F")})
    one, two = (
        Moments.of_sums(count, sums[mask].sum(axis=0), squares[mask].sum(axis=0))
        for count, mask in zip(counts, at_level, strict=True)
    )
    t, p_values = welch(one, two, alternative)
    sizes = [int(cells[mask].sum()) for mask in at_level]
    table = pd.DataFrame(
        {
            "gene": names,
            "gene_position": positions,
            "mean_first": one.mean,
            "mean_second": two.mean,
            "log2_fold_change": log2_fold_change(
                one.mean, two.mean, sizes, scaled_features(dataset)[positions]
            ),
            "t": t,
            "p_value": p_values,
            "fdr": false_discovery_rates(p_values),
        }
    )
    return ConditionTest(table, unit, (counts[0], counts[1]), donor_means, tuple(unknown))


def _labels(dataset: Dataset, column: str | Labels) -> Labels:
    return column if isinstance(column, Labels) else labels_of(dataset, column)


def _levels(labels: Labels, first: str, second: str) -> Array:
    """0 for the cells at the first level, 1 for those at the second, and -1 for the others."""
    if first == second or not {first, second} <= set(labels.names):
        raise InputError(f"Choose two different levels of the column, from: {', '.join(labels.names[:10])}.")
    return np.select([labels.codes == labels.names.index(name) for name in (first, second)], [0, 1], -1)


def _sums(dataset: Dataset, rows: Rows, sample_of: Array, genes: Rows, progress: Progress) -> Array:
    """The sums of values and of their squares, each as samples x genes."""
    for group in dataset.extras:
        group.prepare(progress)

    def add_up(span: tuple[int, int]) -> tuple[Array, Array]:
        block = normalised_rows(dataset, rows[slice(*span)])
        values = block[:, genes].toarray().astype(np.float64)
        sums = pd.DataFrame(np.hstack([values, values**2])).groupby(sample_of[slice(*span)]).sum()
        return sums.index.to_numpy(), sums.to_numpy()

    total = np.zeros((sample_of.max() + 1, 2 * len(genes)))
    for samples, sums in map_blocks(add_up, spans(len(rows), BLOCK_ROWS), progress, "Reading genes"):
        total[samples] += sums
    return np.stack(np.hsplit(total, 2))
