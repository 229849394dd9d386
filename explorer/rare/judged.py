"""The groups of a search with their verdicts, which the list of populations and `balanced` share."""

import time
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from explorer.arrays import Array, Points, Rows
from explorer.data.cache import digest
from explorer.data.dataset import Dataset
from explorer.data.expression import Expression
from explorer.data.prepare import cache_key, cached_for
from explorer.rare.confirm import separations
from explorer.rare.joining import joined
from explorer.rare.search import Search, search, searches_all
from explorer.rare.verdict import NO_GENES, Judge, Verdict
from explorer.runtime.parallel import map_blocks, serial_blas
from explorer.runtime.progress import Progress

#: Fewer cells than this have no rare population.
LEAST_CELLS = 50
#: So many searches of one matrix are kept in memory.
REMEMBERED = 16


class Judged(NamedTuple):
    rows: Rows
    relatives: Rows
    score: float
    verdict: Verdict


class Judgement(NamedTuple):
    groups: list[Judged]  #: distinct ones, unconfirmed ones, then artefacts
    seconds: float  #: that the search took when it was made
    by_genes: bool  #: rather than by the coordinates alone

    def as_arrays(self) -> dict[str, Array]:
        arrays = {"seconds": np.array(self.seconds), "by genes": np.array(self.by_genes)}
        arrays["scores"] = np.array([group.score for group in self.groups])
        for at, (rows, relatives, _, (doubt, sentence)) in enumerate(self.groups):
            arrays |= {f"rows {at}": rows, f"relatives {at}": relatives}
            arrays[f"verdict {at}"] = np.array([doubt or "", sentence])
        return arrays

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Judgement:
        groups = []
        for at, score in enumerate(arrays["scores"].tolist()):
            doubt, sentence = arrays[f"verdict {at}"].tolist()
            cells = arrays[f"rows {at}"], arrays[f"relatives {at}"]
            groups.append(Judged(*cells, score, Verdict(doubt or None, sentence)))
        return cls(groups, arrays["seconds"].item(), arrays["by genes"].item())


_recent: WeakKeyDictionary[Expression, dict[str, Judgement]] = WeakKeyDictionary()


def judged_groups(dataset: Dataset, points: Points, rows: Rows, seed: int, progress: Progress) -> Judgement:
    """Of the cells `rows` at `points`. A search of all of them by their genes serves any other space too.

    One among more cells takes long enough to be kept between runs.
    """
    if len(rows) < LEAST_CELLS:
        return Judgement([], 0.0, by_genes=False)
    recent = {} if dataset.expression is None else _recent.setdefault(dataset.expression, {})
    key = digest((*cache_key(dataset), rows, seed, None if searches_all(rows) else points))
    if known := recent.get(key):
        return known

    def judge() -> dict[str, Array]:
        began = time.perf_counter()
        with serial_blas():
            found = search(dataset, points, rows, progress)
            groups = _judged(found, seed, progress)
        return Judgement(groups, time.perf_counter() - began, found.genes is not None).as_arrays()

    judgement = Judgement.of(judge() if searches_all(rows) else cached_for(dataset, ("rare", key), judge))
    if judgement.by_genes:
        if len(recent) >= REMEMBERED:
            recent.clear()
        recent[key] = judgement
    return judgement


def _judged(found: Search, seed: int, progress: Progress) -> list[Judged]:
    judge = None
    if found.populations and found.genes is not None:
        judge, apart = Judge(found, found.genes), separations(found, found.genes, seed, progress)

    def judged(number: int) -> Judged | None:
        pieces, score = found.populations[number]
        whole = joined(found.points, pieces)
        verdict = judge.verdict(whole, apart[number]) if judge else NO_GENES
        return verdict and Judged(
            found.cells_of(whole.members), found.cells_of(whole.relatives), score, verdict
        )

    groups = filter(None, map_blocks(judged, range(len(found.populations)), progress, "Judging populations"))
    return sorted(groups, key=lambda group: {None: 0, "unconfirmed": 1}.get(group.verdict.doubt, 2))
