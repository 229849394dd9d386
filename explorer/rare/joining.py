"""Joins the pieces into which batches or conditions cut a population.

Stimulated and resting dendritic cells lie apart, but each differs from its own relatives in the same genes.
"""

import numpy as np

from explorer.arrays import Array, Points, Rows
from explorer.rare.genes import Genes
from explorer.rare.groups import Group, as_pieces, most_cells
from explorer.rare.space import unit_length

#: Two groups are one population from these cosines: between their differences from their relatives, and
#: between their centres. Without the second, two types would be joined for sharing a condition.
SAME_DIFFERENCE, SAME_REGION = 0.5, 0.4


def pieces_together(groups: list[Group], points: Points, weights: Array, genes: Genes) -> list[list[int]]:
    """Each group that is still free, with the later ones that are like it, while together they are rare."""
    differences = unit_length(np.array([_sure_difference(genes, group) for group in groups]))
    centres = unit_length(np.array([points[group.members].sum(axis=0) for group in groups]))
    alike = (differences @ differences.T >= SAME_DIFFERENCE) & (centres @ centres.T >= SAME_REGION)
    sizes = np.array([weights[group.members].sum() for group in groups])
    free, populations = list(range(len(groups))), []
    while free:
        pieces = [free.pop(0)]
        for other in free:
            if alike[pieces[0], other] and sizes[[*pieces, other]].sum() <= most_cells(weights):
                pieces.append(other)
        free = [other for other in free if other not in pieces]
        populations.append(pieces)
    return populations


def _sure_difference(genes: Genes, group: Group) -> Array:
    (own, own_noise), (rest, rest_noise) = genes.moments(group.members), genes.moments(group.relatives)
    return np.sign(own - rest) * np.maximum(np.abs(own - rest) - 2 * np.sqrt(own_noise + rest_noise), 0)


def joined(points: Points, pieces: list[Rows]) -> Group:
    """One group, with the relatives of each piece."""
    members, relatives = zip(*as_pieces(points, pieces), strict=True)
    return Group(np.unique(np.concatenate(members)), np.unique(np.concatenate(relatives)))
