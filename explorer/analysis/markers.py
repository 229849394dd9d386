"""Marker genes of groups of cells, for a sketch or for all cells of a file."""

from typing import Any

import pandas as pd

from explorer.analysis.contrast import Contrast
from explorer.analysis.ranks import expression_of, ranked_runs
from explorer.analysis.rows import checked_rows
from explorer.arrays import Rows
from explorer.data.dataset import Dataset
from explorer.runtime.progress import Progress, silent


def markers(
    dataset: Dataset, rows: Rows, groups: Any, reference: Any = None, *, progress: Progress = silent
) -> pd.DataFrame:
    """Compare each group with the others, or with the groups that `reference` names, gene by gene.

    `groups[i]` labels `rows[i]`, and cells without a label take no part. The table has a row for each
    group and gene, by descending AUROC within a group: group, gene, auroc, log2_fold_change, share_in,
    share_out, mean_in, mean_out, p_value (Welch), fdr and gene_position. Antibodies and other features are
    among the genes. Memory is bounded however many cells there are.
    """
    expression_of(dataset)
    rows = checked_rows(rows, dataset.n_cells)
    contrast = Contrast.of(groups, reference, len(rows), len(dataset.feature_names))
    return contrast.table(ranked_runs(dataset, rows, progress), dataset, progress)
