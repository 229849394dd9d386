"""Balanced sketching: draw most of the sketch from the small populations, found without labels.

docs/balanced.md has the algorithm.
"""

import numpy as np

from explorer.arrays import Array, Rows
from explorer.geometry.coverage import Coverage
from explorer.geometry.farthest import next_farthest
from explorer.rare.genes import Reader
from explorer.rare.judged import Judged, judged_groups
from explorer.rare.rarity import rare_first, score_rarity
from explorer.runtime.progress import Progress
from explorer.samplers.base import Option, Request, Sampler
from explorer.samplers.greedy import first_picks

#: The share of the queue that goes to the finder's populations, for as long as they have cells.
FOUND_SHARE = 0.55
#: Cells that a population needs to form a cluster of its own. Further ones come this many times more slowly.
ENOUGH, SLOWER = 20, 4
#: A population's draw starts when the one ranked above it has this many cells.
HEAD_START = 2
#: The share of the sketch that goes to the cells farthest from it, with the finder and without.
FARTHEST_SHARES = {True: 0.12, False: 0.25}


def _found_first(groups: list[Judged], rng: np.random.Generator) -> Rows:
    """The populations' rows in the order in which they are drawn. Artefacts get none."""
    rows: list[Rows] = [np.empty(0, np.int64)]
    turns: list[Array] = [np.empty(0)]
    for rank, group in enumerate(groups):
        most = {None: len(group.rows), "unconfirmed": ENOUGH}.get(group.verdict.doubt, 0)
        rows.append(rng.permutation(group.rows)[:most])
        count = np.arange(len(rows[-1]))
        turns.append(HEAD_START * rank + np.maximum(count, ENOUGH + SLOWER * (count - ENOUGH)))
    return np.concatenate(rows)[np.argsort(np.concatenate(turns), kind="stable")]


def _with_populations(queue: Rows, request: Request, rng: np.random.Generator) -> Rows:
    """`queue`, with the cells of the finder's populations moved forward. All levels share one search."""

    def find() -> list[Judged]:
        assert request.dataset is not None
        began = request.memo.clock()
        judgement = judged_groups(request.dataset, request.all_points, request.all_rows, 0, request.progress)
        request.memo.charge(judgement.seconds - (request.memo.clock() - began))  # it may be an earlier search
        return judgement.groups

    found = _found_first(request.memo.remember("populations", find), rng)
    found = np.searchsorted(request.rows, found[np.isin(found, request.rows)])
    turns = np.empty(len(queue))
    turns[queue] = (np.arange(len(queue)) + 0.5) / (1 - FOUND_SHARE)
    turns[found] = np.minimum(turns[found], (np.arange(len(found)) + 0.5) / FOUND_SHARE)
    return np.argsort(turns, kind="stable")


class _Run:
    """Alternates between the weighted queue and the farthest cells, in batches that grow with the sketch."""

    def __init__(self, request: Request) -> None:
        genes = request.options["using"] == "genes" and Reader.of(request.dataset) is not None
        rarity = request.remember(
            ("balanced", genes), lambda: score_rarity(request.points, request.progress, genes)
        )
        rng = request.generator()
        self._queue, self._free = rare_first(rarity, rng), request.free()
        if genes:
            self._queue = _with_populations(self._queue, request, rng)
        self._coverage = Coverage(request.points, request.chosen)
        self._queued = self._farthest = 0
        # In few dimensions the gaps are everywhere, not only around outliers, and take more cells to close.
        self._farthest_share = float(np.clip(1.2 / request.points.shape[1], FARTHEST_SHARES[genes], 0.6))

    @property
    def nbytes(self) -> int:
        return self._queue.nbytes + self._free.nbytes + self._coverage.nbytes

    def advance(self, progress: Progress) -> Rows:
        picked = self._queued + self._farthest
        owed = int(self._farthest_share * picked) - self._farthest
        if owed > 0:
            picks = next_farthest(self._coverage, progress)[:owed]
            self._farthest += len(picks)
        else:
            batch, self._queue = np.split(self._queue, [4 + picked // 8])
            picks = batch[self._free[batch]]
            self._queued += len(picks)
        self._free[picks] = False
        self._coverage.add(picks)
        return picks


def pick(request: Request) -> Rows:
    return first_picks(request, "balanced", lambda: _Run(request))


SAMPLER = Sampler(
    "Balanced",
    "Looks for small groups of like cells and draws most of the sketch from them, so rare types stand out.",
    pick,
    options=(
        Option(
            "using",
            "Finds groups by",
            "Genes and geometry, or the geometry of the coordinates alone, which is faster.",
            "genes",
            ("genes", "geometry"),
        ),
    ),
    ordered=True,
)
