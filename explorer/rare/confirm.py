"""Confirms a group on counts that had no part in finding it.

Genes that are picked and tested on the same cells always look good. So the groups are sought once more
without a third of the genes. A candidate must turn up again, and that third must tell it from its relatives.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Rows
from explorer.rare.genes import Genes
from explorer.rare.groups import Group, as_pieces, membership, small_groups
from explorer.rare.search import Search
from explorer.rare.space import fit_space, unit_length
from explorer.runtime.parallel import map_blocks
from explorer.runtime.progress import Progress

HELD_OUT = 1 / 3
#: A group has turned up again if its overlap with one of the second search, as an F1, is at least this.
OVERLAP = 0.5
#: The AUROCs that confirm it: against its relatives, and against the very nearest, which a mere end of a
#: continuum runs into.
AUROC, NEAREST_AUROC = 0.95, 0.9
NEAREST = 15


class Separation(NamedTuple):
    """How well the held-out genes tell a group from its relatives, and from the nearest of them."""

    auroc: float = 0.5
    nearest_auroc: float = 0.5

    @property
    def confirmed(self) -> bool:
        return self.auroc >= AUROC and self.nearest_auroc >= NEAREST_AUROC


def separations(found: Search, genes: Genes, seed: int, progress: Progress) -> list[Separation]:
    logged, allowed = genes.logged, genes.usable.copy()
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(allowed))
    held = np.sort(shuffled[: int(len(shuffled) * HELD_OUT)])
    allowed[held] = False
    points = unit_length(fit_space(genes, allowed, progress)[1])
    again = small_groups(points, found.weights, progress)
    held_out, members_again = logged[:, held], membership(again, len(points))

    def of(pieces: list[Rows]) -> Separation:
        twins = [_twin(piece, again, members_again) for piece in pieces]
        if not (refound := [twin for twin in twins if len(twin)]):
            return Separation()
        each = [separation(held_out, twin) for twin in as_pieces(points, refound)]
        return Separation(*np.average(each, axis=0, weights=[len(twin) for twin in refound]))

    return list(map_blocks(of, [population.pieces for population in found.populations], progress))


def _twin(members: Rows, groups: list[Rows], members_of: csr_array) -> Rows:
    """The one of `groups` that overlaps most with `members`, or no cells if none does enough."""
    shared = members_of @ np.bincount(members, minlength=members_of.shape[1])
    overlaps = 2 * shared / (np.diff(members_of.indptr) + len(members))
    return groups[np.argmax(overlaps)] if overlaps.max(initial=0) >= OVERLAP else members[:0]


def separation(values: csr_array, group: Group) -> Separation:
    """Score each cell by how much nearer it is to the group's mean than the relatives', both without it."""
    own, rest = values[group.members].astype(np.float64), values[group.relatives].astype(np.float64)
    inside, outside = _nearer_own_side(own, rest), -_nearer_own_side(rest, own)
    ahead = inside[:, None] > outside
    return Separation(float(ahead.mean()), float(ahead[:, : max(NEAREST, len(inside) // 2)].mean()))


def _nearer_own_side(own: csr_array, other: csr_array) -> Array:
    """Each cell's squared distance to the mean of `other`, less that to the mean of the rest of `own`."""
    squares, count = own.power(2).sum(axis=1), own.shape[0]
    to_own, to_other = (
        squares - 2 * (own @ mean) + mean @ mean for mean in (own.mean(axis=0), other.mean(axis=0))
    )
    return to_other - to_own * (count / (count - 1)) ** 2
