"""The search itself: which cells are looked at, in what space, and which groups of them rank first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np

from explorer.arrays import Array, Mask, Points, Rows
from explorer.data.dataset import Dataset
from explorer.geometry.districts import Districts
from explorer.rare.genes import Genes
from explorer.rare.groups import as_pieces, best_apart, contrast, gaps, size_factor, small_groups
from explorer.rare.joining import pieces_together
from explorer.rare.rarity import Directions, rare_first, score_rarity
from explorer.rare.space import fit_space, unit_length
from explorer.runtime.parallel import kernel, map_blocks, spans
from explorer.runtime.progress import Progress

#: Above this many cells, groups are sought among this many, drawn in favour of the rare ones.
SEARCHED_CELLS = 16_384
#: So many groups with the widest gaps have their genes compared, so many of those may be joined, and so many
#: populations are reported.
COMPARED, PIECES, REPORTED = 150, 40, 20
VOTERS = 5
_BLOCK, _BLOCKS_A_SEARCH = 4096, 16


class Population(NamedTuple):
    pieces: list[Rows]
    score: float


@dataclass(frozen=True, eq=False)
class Search:
    """A position counts among the searched cells."""

    rows: Rows  #: all cells in use
    voters: Array  #: for each of `rows`, the positions of the nearest searched cells, or its own
    weights: Array  #: how many cells each searched one stands for
    points: Points  #: of the searched cells, at unit length
    genes: Genes | None  #: None where only coordinates were searched
    populations: list[Population]  #: best first

    def cells_of(self, positions: Rows) -> Rows:
        """The rows of the cells that have most of their voters among these."""
        flags = np.zeros(len(self.points), bool)
        flags[positions] = True
        return self.rows[_mostly_flagged(self.voters, flags)]


@kernel
def _mostly_flagged(voters: Array, flags: Mask) -> Mask:
    mostly = np.empty(len(voters), np.bool_)
    for cell in range(len(voters)):
        votes = 0
        for voter in range(voters.shape[1]):
            votes += flags[voters[cell, voter]]
        mostly[cell] = 2 * votes > voters.shape[1]
    return mostly


def searches_all(rows: Rows) -> bool:
    return len(rows) <= SEARCHED_CELLS


def search(dataset: Dataset, points: Points, rows: Rows, progress: Progress) -> Search:
    """Rank the small groups among the cells `rows`, whose coordinates are `points`."""
    searched = np.arange(len(rows))
    if not searches_all(rows):
        order = rare_first(score_rarity(points, progress, rough=True), np.random.default_rng(0))
        searched = np.sort(order[:SEARCHED_CELLS])
    if (genes := Genes.read(dataset, rows[searched], progress)) is not None:
        (space, placed), read = fit_space(genes, genes.usable, progress), genes.reader.logged

        def place(cells: slice) -> Points:
            return space.place(read(rows[cells], space.places))

    else:
        directions = Directions(points[searched])
        placed = directions.of(points[searched])

        def place(cells: slice) -> Points:
            return directions.of(points[cells])

    voters = searched[:, None] if len(searched) == len(rows) else _voters(place, len(rows), placed, progress)
    voters[searched] = np.arange(len(searched))[:, None]
    weights = np.bincount(voters.ravel()) / voters.shape[1]
    placed = unit_length(placed)
    return Search(rows, voters, weights, placed, genes, _ranked(placed, weights, genes, progress))


def _voters(place: Callable[[slice], Points], count: int, searched: Points, progress: Progress) -> Rows:
    """Each cell's nearest searched cells, by direction from a point above the centre.

    From the centre itself, the cells of a type that lies there would point every way, at rare ones too.
    """
    height = np.median(np.linalg.norm(searched, axis=1))

    def lifted(points: Points) -> Points:
        return unit_length(np.column_stack([points, np.full(len(points), height, np.float32)]))

    among, blocks = Districts(lifted(searched)), [slice(*span) for span in spans(count, _BLOCK)]
    found = []
    for batch in batched(blocks, _BLOCKS_A_SEARCH, strict=False):
        progress("Placing all cells", batch[0].start / count)
        placed = np.concatenate(list(map_blocks(lambda cells: lifted(place(cells)), batch)))
        found.append(among.nearest(placed, VOTERS)[0])
    return np.concatenate(found)


def _ranked(points: Points, weights: Array, genes: Genes | None, progress: Progress) -> list[Population]:
    small = small_groups(points, weights, progress)
    sizes = np.array([weights[cells].sum() for cells in small])
    strengths, factors = gaps(points, small, progress) + 0.02, size_factor(sizes, weights.sum())
    widest = np.argsort(-strengths * factors, kind="stable")[:COMPARED]
    groups, strengths = [as_pieces(points, [small[at]])[0] for at in widest], strengths[widest]
    evidence = strengths
    if genes is not None:
        strengths = strengths * list(
            map_blocks(partial(contrast, genes), groups, progress, "Comparing genes")
        )
        evidence = strengths * sizes[widest]
    groups, scores = best_apart(groups, strengths * factors[widest], evidence, PIECES)
    alone = [[at] for at in range(len(groups))]
    together = pieces_together(groups, points, weights, genes) if genes and groups else alone
    populations = [
        Population([groups[at].members for at in pieces], float(scores[pieces].sum())) for pieces in together
    ]
    return sorted(populations, key=lambda population: -population.score)[:REPORTED]
