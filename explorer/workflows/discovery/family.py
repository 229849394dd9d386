"""Finding the clusters that express a family of genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.groups import coded
from explorer.arrays import Array, Rows
from explorer.data.genes import find_genes
from explorer.errors import InputError
from explorer.workflows.discovery.expression import SketchExpression

MAX_GENES = 500

#: A suggested cluster's mean score is at least this far from the lowest cluster's to the highest's.
LEAST_SCORE = 0.25

#: It also detects the genes at least this often, relative to the cluster that does so most. Cells with few
#: counts score high on a stray molecule, and would otherwise be suggested for it.
LEAST_DETECTED = 0.4


@dataclass(frozen=True, eq=False)
class Family:
    """Some genes in the cells of a sketch."""

    genes: Rows  #: positions in the data set, as typed
    names: tuple[str, ...]
    unknown: tuple[str, ...]
    values: Array  #: genes x sketch cells
    score: Array  #: each cell's mean over the genes


def gene_family(expression: SketchExpression, genes: str | Sequence[str]) -> Family:
    """Look up typed or pasted genes. If none is known the family is empty, and scores 0."""
    positions, unknown = find_genes(expression.dataset, genes)
    if len(positions) > MAX_GENES:
        raise InputError(f"A family can have {MAX_GENES} genes, and this has {len(positions):,}. Give fewer.")
    return family_at(expression, np.asarray(positions), tuple(unknown))


def family_at(expression: SketchExpression, positions: Rows, unknown: tuple[str, ...] = ()) -> Family:
    """By position, since symbols may repeat."""
    values = expression.values(positions)
    names = tuple(expression.dataset.feature_names[positions])
    return Family(positions, names, unknown, values, values.sum(axis=0) / max(len(names), 1))


def dot_table(family: Family, clusters: Any) -> pd.DataFrame:
    """A row for each gene and cluster: cluster, gene, gene_position, mean, share (above 0) and scaled.

    `scaled` is the mean on a scale from the gene's lowest cluster (0) to its highest (1).
    """
    means = _by_cluster(family.values.T, clusters)
    return pd.DataFrame(
        {
            "cluster": np.tile(means.index, len(family.names)),
            "gene": np.repeat(family.names, len(means)),
            "gene_position": np.repeat(family.genes, len(means)),
            "mean": means.to_numpy().ravel("F"),
            "share": _by_cluster(family.values.T > 0, clusters).to_numpy().ravel("F"),
            "scaled": _scaled(means).to_numpy().ravel("F"),
        }
    )


def expressing_clusters(family: Family, clusters: Any) -> list[Any]:
    """The clusters to suggest as the family's, highest score first."""
    scores = _scaled(_by_cluster(family.score[:, None], clusters))[0]
    detected = _by_cluster((family.values > 0).sum(axis=0)[:, None], clusters)[0]
    suggested = (scores >= LEAST_SCORE) & (detected >= LEAST_DETECTED * detected.max())
    return scores[suggested].sort_values(ascending=False, kind="stable").index.tolist()


def _by_cluster(values: Array, clusters: Any) -> pd.DataFrame:
    codes, names = coded(clusters, len(values))
    return pd.DataFrame(values, dtype=float).groupby(codes).mean().reindex(range(len(names))).set_axis(names)


def _scaled(means: pd.DataFrame) -> pd.DataFrame:
    return ((means - means.min()) / (means.max() - means.min())).fillna(0)
