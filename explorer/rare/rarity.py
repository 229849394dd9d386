"""How rare each cell looks from its coordinates alone, and an order of the cells that favours the rare.

A cell is rare if it is confined (a random walk from it stays among few cells) and isolated (its neighbourhood
is far from most others). A noisy cell of a common type is neither.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Points, Rows
from explorer.geometry.districts import Districts
from explorer.geometry.farthest import farthest_first
from explorer.geometry.nearest import nearest, neighbours
from explorer.runtime.parallel import map_blocks, spans
from explorer.runtime.progress import Progress, portion

#: Only landmarks are scored: this many random cells, and this many cells that lie farthest from those.
RANDOM_LANDMARKS, EXTRA_LANDMARKS = 8192, 2048
NEIGHBOURS = 15  # of a landmark, in the graph that is walked
AVERAGED = 5  # nearest neighbours over which positions and confinement are smoothed
ONE_SIDED = 0.15  # weight of one cell being near another, against 1 for each being near the other
STEPS, PROBES = 8, 64  # length of a walk, and random vectors that confinement is estimated on
ISOLATION_SAMPLE = 2000  # random cells that isolation is measured against
STRATA = 256  # groups of like cells, each of which gets close to its expected count
#: The two draws: each one's share, and the powers of confinement and isolation in its weights. The first
#: seeks out rare populations, and the second keeps the common ones.
DRAWS = ((2 / 3, 2.0, 5.0), (1 / 3, 0.5, 0.0))

_STEP = "Looking for rare populations"
_GOLDEN = (5**0.5 - 1) / 2
_BLOCK_ROWS = 16_384


class Rarity(NamedTuple):
    """How rare each cell is. It depends on neither size nor seed."""

    confinement: Array
    isolation: Array
    strata: Array  #: groups of like cells, numbered so that like groups are adjacent


class Directions:
    """Cells as unit vectors from the centre, since depth and noise mostly change how far out a cell lies.

    A constant coordinate, `height`, is added first. It is larger in few dimensions, so a map keeps its shape.
    """

    def __init__(self, sample: Points) -> None:
        middle = np.median(sample.astype(np.float64), axis=0)
        lengths = np.linalg.norm(sample - middle, axis=1)
        self.centre = sample[lengths <= 20 * np.median(lengths)].mean(axis=0, dtype=np.float64)
        lengths = np.linalg.norm(sample - self.centre, axis=1)
        self.height = 8 / sample.shape[1] * (np.median(lengths) or lengths.max() or 1)

    def of(self, points: Points) -> Points:
        lifted = np.full((len(points), points.shape[1] + 1), self.height)
        np.subtract(points, self.centre, out=lifted[:, :-1])
        lifted /= np.sqrt(np.einsum("ij,ij->i", lifted, lifted))[:, None]
        return lifted.astype(np.float32)

    def match(self, points: Points, landmarks: Points, rough: bool, progress: Progress) -> tuple[Rows, Array]:
        """The nearest of the directions `landmarks` to each cell, and its distance."""
        find = Districts(landmarks).nearest if rough else partial(nearest, reference=landmarks)
        blocks = [points[start:stop] for start, stop in spans(len(points), _BLOCK_ROWS)]
        matches = map_blocks(lambda block: find(self.of(block)), blocks, progress, _STEP)
        found, distances = (np.concatenate(part)[:, 0] for part in zip(*matches, strict=True))
        return found, distances


def _landmarks(
    points: Points, rng: np.random.Generator, rough: bool, progress: Progress
) -> tuple[Points, Rows]:
    """The landmarks' directions, the random ones first, and the landmark that stands for each cell."""
    rows = rng.permutation(len(points))
    directions = Directions(points[rows[:RANDOM_LANDMARKS]])
    if len(points) <= RANDOM_LANDMARKS + EXTRA_LANDMARKS:
        return directions.of(points[rows]), np.argsort(rows)
    random = directions.of(points[rows[:RANDOM_LANDMARKS]])
    landmark_of, distances = directions.match(points, random, rough, portion(progress, _STEP, 0, 2))
    extra = directions.of(points[np.argsort(-distances, kind="stable")[:EXTRA_LANDMARKS]])
    others, to_extra = directions.match(points, extra, False, portion(progress, _STEP, 1, 2))
    return np.concatenate([random, extra]), np.where(to_extra < distances, others + len(random), landmark_of)


def _confinement(near: Rows, rng: np.random.Generator) -> Array:
    """The chance that two walks from a cell end at the same cell: about 1 / the size of its population.

    It is the squared length of a row of a power of the walk's matrix, estimated on random vectors.
    """
    cells, count = near.shape
    closeness = np.tile(1 / np.arange(1, count + 1), cells)
    directed = csr_array((closeness, near.ravel(), np.arange(cells + 1) * count), shape=(cells, cells))
    edges = directed * directed.T + ONE_SIDED * (directed + directed.T)
    walk = csr_array(edges / edges.sum(axis=1)[:, None])
    probes = rng.standard_normal((cells, PROBES))
    for _ in range(STEPS):
        probes = walk @ probes
    return np.square(probes).mean(axis=1)


def _isolation(smooth: Points, progress: Progress) -> Array:
    """The geometric mean of the distances to the 10th, 20th and 40th nearest of a random sample."""
    sample = smooth[:ISOLATION_SAMPLE]
    ranks = np.minimum([10, 20, 40], len(sample) - 1)
    distances = nearest(smooth, sample, ranks[-1] + 1, progress=progress)[1][:, ranks]
    return np.cbrt(np.maximum(distances, 1e-6).prod(axis=1, dtype=np.float64))


def _strata(smooth: Points, progress: Progress) -> Array:
    """Each landmark's nearest of some well-spread centres, which are numbered along their dendrogram."""
    from scipy.cluster.hierarchy import leaves_list, ward
    from scipy.spatial.distance import pdist

    centres = smooth[farthest_first(smooth, STRATA, np.zeros(1, np.int64), progress=progress)]
    centres = centres[leaves_list(ward(pdist(centres)))]
    return nearest(smooth, centres, progress=progress)[0][:, 0].astype(np.uint8)


def score_rarity(points: Points, progress: Progress, rough: bool = False) -> Rarity:
    """Score the landmarks, and give each cell the scores of its nearest: if `rough`, nearly always."""
    if len(points) <= NEIGHBOURS:
        return Rarity(np.ones(len(points)), np.ones(len(points)), np.zeros(len(points), np.uint8))
    rng = np.random.default_rng(0)
    landmarks, landmark_of = _landmarks(points, rng, rough, portion(progress, _STEP, 0, 2))
    searching, isolating, grouping = (portion(progress, _STEP, part, 6) for part in (3, 4, 5))
    near, _ = neighbours(landmarks, NEIGHBOURS, progress=searching)
    around = np.column_stack([np.arange(len(near)), near[:, :AVERAGED]])
    smooth = landmarks[around].mean(axis=1)
    confinement = np.exp(np.log(_confinement(near, rng))[around].mean(axis=1))
    scores = confinement, _isolation(smooth, isolating), _strata(smooth, grouping)
    return Rarity(*(score[landmark_of] for score in scores))


def systematic_order(weights: Array, rng: np.random.Generator) -> Rows:
    """An order whose every prefix is a systematic sample: each run of positions gets close to its share.

    The weights are laid end to end at a random offset under a ruler whose marks halve in spacing, and each
    is drawn at the coarsest mark that it covers. Marks of one spacing take turns by the golden ratio.
    """
    ends = np.cumsum(np.append(0, weights))
    ends = ((ends / ends[-1] + rng.random()) * 2.0 ** (48 + rng.random())).astype(np.int64)
    coarseness = np.frexp(ends[:-1] ^ ends[1:])[1]
    turns = ((ends[1:] >> coarseness) * _GOLDEN + rng.random()) % 1
    return np.argsort(turns - coarseness)


def rare_first(rarity: Rarity, rng: np.random.Generator) -> Rows:
    """All cells, in the order in which they first come up in one of the draws."""
    cells = rng.permutation(len(rarity.strata))
    cells = cells[np.argsort(rarity.strata[cells], kind="stable")]
    confinement, isolation = rarity.confinement[cells], rarity.isolation[cells]
    first_turn = np.full(len(cells), np.inf)
    for share, confined, isolated in DRAWS:
        order = systematic_order(confinement**confined * isolation**isolated, rng)
        first_turn[order] = np.minimum(first_turn[order], (np.arange(len(cells)) + 0.5) / share)
    return cells[np.argsort(first_turn, kind="stable")]
