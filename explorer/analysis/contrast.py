"""Groups of cells against a reference: AUROC, fold change, shares expressing and Welch's test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.groups import coded
from explorer.analysis.ranks import HEAD, end_of, number_at, value_of
from explorer.analysis.welch import Moments, false_discovery_rates, welch
from explorer.arrays import Array, Mask
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.runtime.parallel import kernel, run_blocks
from explorer.runtime.progress import Progress

STATISTICS = ("auroc", "log2_fold_change", "share_in", "share_out", "mean_in", "mean_out", "p_value", "fdr")

#: A marker table is refused above this many groups x genes.
MAX_TABLE_ROWS = 30_000_000

# What the sweep over the ranked values adds up for each group and gene.
_ENTRIES, _SUM, _SQUARES, _WINS, _NEGATIVE = range(5)


@dataclass(frozen=True, eq=False)
class Contrast:
    """Which cells are compared. Each group is set against all reference groups other than itself."""

    names: pd.Index
    codes: Array  #: each cell's group; -1 for a cell that takes no part
    reference: Mask  #: one flag a group

    @classmethod
    def of(cls, groups: Any, reference: Any, n_cells: int, n_genes: int) -> Contrast:
        """From a label for each cell, and the label or labels to compare with (None for all)."""
        codes, names = coded(groups, n_cells)
        if len(names) < 2:
            raise InputError(
                "Markers need at least two groups of cells to compare. "
                "Raise the clustering resolution, or select part of the cells."
            )
        if len(names) * n_genes > MAX_TABLE_ROWS:
            raise InputError(f"{len(names):,} groups are too many for one marker table. Merge some of them.")
        return cls(names, codes.astype(np.int32), _flags(names, reference))

    def _sums(self, chunks: Iterable[Array], n_genes: int, shown: Mask) -> Array:
        """As quantities x groups x genes."""
        sums, negative = np.zeros((len(self.names), n_genes, _NEGATIVE)), np.zeros((len(self.names), n_genes))
        below = np.zeros(n_genes, np.uint32)
        for words in chunks:
            _tally(words, self.codes, self.reference, shown, below, sums, negative)
        return np.stack([*np.moveaxis(sums, 2, 0), negative])

    def table(self, chunks: Iterable[Array], dataset: Dataset, progress: Progress) -> pd.DataFrame:
        """A row for each group and gene, from the chunks of `ranked_runs`. A group's best gene is first."""
        sizes = np.bincount(self.codes + 1)[1:]
        pooled_size = sizes[self.reference].sum()
        has_others = pooled_size > sizes * self.reference
        sums = self._sums(chunks, len(dataset.feature_names), has_others)
        pooled, shown = sums[:, self.reference].sum(axis=1), np.flatnonzero(has_others)
        names, scaled = dataset.feature_names, scaled_features(dataset)
        kinds = np.cumsum([dataset.n_genes, *(len(group.names) for group in dataset.extras)])[:-1]
        columns = np.empty((len(STATISTICS), len(shown), len(names)))
        genes = np.empty((len(shown), len(names)), dtype=np.int64)

        def fill(place: int) -> None:
            group = shown[place]
            own, size, inside = sums[:, group], sizes[group], self.reference[group]
            rest, rest_size = pooled - own * inside, pooled_size - size * inside
            # Against itself a group wins exactly half of its pairs.
            wins = own[_WINS] - inside * own[_ENTRIES] ** 2 / 2
            values = _statistics(own, size, rest, rest_size, wins, scaled)
            values.append(np.concatenate([false_discovery_rates(own) for own in np.split(values[-1], kinds)]))
            genes[place] = np.argsort(-values[0], kind="stable")
            for column, value in zip(columns, values, strict=True):
                column[place] = value[genes[place]]

        run_blocks(fill, range(len(shown)), progress, "Testing genes")
        table = pd.DataFrame(columns.reshape(len(STATISTICS), -1).T, columns=STATISTICS, copy=False)
        table.insert(0, "group", self.names[shown].repeat(len(names)))
        table.insert(1, "gene", names.take(genes.ravel()))
        table["gene_position"] = genes.ravel()
        return table


def _flags(names: pd.Index, reference: Any) -> Mask:
    if reference is None:
        return np.ones(len(names), dtype=bool)
    chosen = list(reference) if pd.api.types.is_list_like(reference) else [reference]
    if not chosen or not all(label in names for label in chosen):
        some = ", ".join(map(repr, names[:10].tolist()))
        raise InputError(f"The reference {reference!r} is not among the groups. Choose from {some}.")
    return np.asarray(names.isin(chosen))


def _statistics(own: Array, size: int, rest: Array, rest_size: int, wins: Array, scaled: Mask) -> list[Array]:
    """`STATISTICS` but for the last. `wins` counts the pairs of non-zero values; the zeros are added here."""
    zeros, rest_zeros = size - own[_ENTRIES], rest_size - rest[_ENTRIES]
    positive, rest_positive = own[_ENTRIES] - own[_NEGATIVE], rest[_ENTRIES] - rest[_NEGATIVE]
    auroc = (wins + positive * rest_zeros + zeros * (rest[_NEGATIVE] + rest_zeros / 2)) / size / rest_size

    inside = Moments.of_sums(size, own[_SUM], own[_SQUARES])
    outside = Moments.of_sums(rest_size, rest[_SUM], rest[_SQUARES])
    p_values = welch(inside, outside)[1]
    change = log2_fold_change(inside.mean, outside.mean, (size, rest_size), scaled)
    shares = [positive / size, rest_positive / rest_size]
    return [auroc, change, *shares, inside.mean, outside.mean, p_values]


def scaled_features(dataset: Dataset) -> Mask:
    """Which of `dataset.feature_names` have scaled values."""
    genes = np.full(dataset.n_genes, dataset.scale == "scaled")
    return np.concatenate([genes, *(np.full(len(group.names), group.is_scaled) for group in dataset.extras)])


def log2_fold_change(mean: Array, reference_mean: Array, cells: Sequence[int], scaled: Mask) -> Array:
    """As in scanpy: the ratio of the two means of logged values, each taken back to the linear scale.

    A side that lacks the gene altogether is taken to have it in one of its `cells`, at 1 on the linear
    scale, or as much as the other side if that is less. Scaled values have no fold change.
    """
    one, other = (
        np.where(own == 0, np.minimum(np.log(2) / size, beside), own)
        for own, beside, size in zip((mean, reference_mean), (reference_mean, mean), cells, strict=True)
    )
    with np.errstate(all="ignore"):
        return np.where(scaled, np.nan, np.log2((np.expm1(one) + 1e-9) / (np.expm1(other) + 1e-9)))


@kernel
def _tally(
    words: Array, codes: Array, reference: Mask, shown: Mask, below: Array, sums: Array, negative: Array
) -> None:
    """Add a chunk of runs. `below` counts each gene's reference values so far.

    A tie is half a win, so half of `below` is taken before the runs of one value are counted, and half after.
    """
    low = 0
    while low < len(words):
        bits, high = number_at(words, low), low
        while high < len(words) and number_at(words, high) == bits:
            high = end_of(words, high)
        value = np.float64(value_of(bits))
        for step in range(3):
            at = low
            while at < high:  # with no slices, which would cost more than a short run
                group, first, at = codes[number_at(words, at + 2)], np.uint64(at + HEAD), end_of(words, at)
                if group < 0:
                    continue
                own, counted = np.uint32(group), np.uint32(reference[group])
                for entry in range(first, np.uint64(at) if step == 1 else first):
                    gene = words[entry]
                    sums[own, gene, _ENTRIES] += 1
                    sums[own, gene, _SUM] += value
                    sums[own, gene, _SQUARES] += value * value
                    below[gene] += counted
                    if value < 0:
                        negative[own, gene] += 1
                for entry in range(first, np.uint64(at) if step != 1 and shown[own] else first):
                    sums[own, words[entry], _WINS] += below[words[entry]] * 0.5
        low = high
