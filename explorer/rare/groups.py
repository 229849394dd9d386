"""The small groups of a space, each with its nearest relatives and a score for how far it stands apart."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Points, Rows
from explorer.geometry.nearest import neighbours
from explorer.io.matrices import csr
from explorer.rare.genes import Genes
from explorer.rare.space import NEIGHBOURS, unit_length
from explorer.rare.tree import nested_groups
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress

FEWEST_CELLS = 5
#: A group is rare up to this share of the cells, or in small data up to 30 cells or a tenth.
LARGEST_SHARE = 0.025
FEWEST_RELATIVES = 50


class Group(NamedTuple):
    """Positions count among the cells that are searched."""

    members: Rows
    relatives: Rows  #: nearest first, unless it is joined from pieces


def most_cells(weights: Array) -> float:
    return max(LARGEST_SHARE * weights.sum(), min(30, weights.sum() / 10))


def small_groups(points: Points, weights: Array, progress: Progress) -> list[Rows]:
    """Nested groups of unit vectors, each of which stands for `weights` cells."""
    most = most_cells(weights)
    near, _ = neighbours(points, NEIGHBOURS, progress=progress)
    groups = nested_groups(points, near, progress)
    return [cells for cells in groups if FEWEST_CELLS <= len(cells) <= most and weights[cells].sum() <= most]


def membership(groups: list[Rows], cells: int) -> csr_array:
    """Groups x cells, with 1 for a member."""
    members = np.concatenate([np.arange(0), *groups])
    return csr(np.ones(len(members), np.float32), members, np.cumsum([0, *map(len, groups)]), cells)


def gaps(points: Points, groups: list[Rows], progress: Progress) -> Array:
    """How much more alike each group's cells are than as many of their nearest relatives, as a cosine."""

    def of_some(span: tuple[int, int]) -> list[float]:
        some = groups[slice(*span)]
        sums = membership(some, len(points)) @ points
        lengths = np.linalg.norm(sums, axis=1)
        return list(map(_gap, some, unit_length(sums) @ points.T, lengths, strict=True))

    parts = map_blocks(of_some, spans(len(groups), 128), progress, "Finding relatives")
    return np.array([gap for part in parts for gap in part])


def _gap(members: Rows, likeness: Array, length: float) -> float:
    """From every cell's cosine with the sum of the members, and that sum's length."""
    along = likeness[members].astype(np.float64) * length
    inside = (along - 1) / np.sqrt(np.maximum(length**2 - 2 * along + 1, 1e-12))  # each against the others
    likeness[members] = -np.inf
    return float(inside.mean() - np.partition(likeness, -len(members))[-len(members) :].mean())


def as_pieces(points: Points, pieces: list[Rows]) -> list[Group]:
    """The pieces of one population, whose relatives all lie outside it."""
    whole = np.concatenate(pieces)
    return [_group(points, cells, whole, points @ unit_length(points[cells].sum(axis=0))) for cells in pieces]


def _group(points: Points, members: Rows, whole: Rows, likeness: Array) -> Group:
    likeness[whole] = -np.inf
    count = min(max(FEWEST_RELATIVES, 2 * len(members)), len(points) - len(whole))
    relatives = np.argpartition(-likeness, count - 1)[:count]
    relatives = relatives[np.argsort(-likeness[relatives], kind="stable")]
    return Group(np.sort(members), relatives)


def contrast(genes: Genes, group: Group) -> float:
    """How much of its relatives' expression a group lacks, times the root of its best markers' effect size.

    Doublets and passing states add genes to those of their relatives. Another type also lacks some.
    """
    (own, own_noise), (rest, rest_noise) = genes.moments(group.members), genes.moments(group.relatives)
    lacking = np.sum(np.maximum(rest - own - np.sqrt(own_noise + rest_noise), 0) ** 2)
    variance = (own_noise * len(group.members) + rest_noise * len(group.relatives)) / 2
    effects = (own - rest) / np.sqrt(variance + 0.02)
    return float((lacking + 0.1) * np.sqrt(max(np.partition(effects, -3)[-3:].mean(), 0)))


def size_factor(cells: Array, total: float) -> Array:
    """A handful of cells is weak evidence, and a large group is one that the user would see anyway."""
    return np.exp(-15 / cells - 100 * cells / total)


def best_apart(groups: list[Group], scores: Array, evidence: Array, count: int) -> tuple[list[Group], Array]:
    """The groups with the best scores that share no cell.

    A population's core often outscores the whole. So a group gives its place and score to the one with the
    most `evidence` among those that hold it and have at most twice its cells.
    """
    cells = [set(group.members.tolist()) for group in groups]
    taken, chosen, cores = set[int](), list[Group](), []
    for core in np.argsort(-scores, kind="stable").tolist():
        if len(chosen) == count or scores[core] <= 0:
            break
        wholes = [
            number
            for number, whole in enumerate(cells)
            if cells[core] <= whole and len(whole) <= 2 * len(cells[core]) and taken.isdisjoint(whole)
        ]
        if wholes:
            best = wholes[np.argmax(evidence[wholes])]
            taken |= cells[best]
            chosen.append(groups[best])
            cores.append(core)
    return chosen, scores[cores]
