"""Rare populations, ranked, each with its markers and a verdict."""

import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from explorer.analysis.contrast import STATISTICS, Contrast
from explorer.analysis.ranks import ranked_runs
from explorer.analysis.seeds import library_seed
from explorer.arrays import Points, Rows
from explorer.data.cache import digest
from explorer.data.dataset import Dataset
from explorer.data.expression import Expression
from explorer.data.labels import Labels
from explorer.geometry.points import as_points, compact, finite_rows
from explorer.rare.candidate import Candidate
from explorer.rare.confirm import separations
from explorer.rare.joining import joined
from explorer.rare.search import Search, search, searches_all
from explorer.rare.verdict import NO_GENES, Judge, Verdict, sample_verdict
from explorer.runtime.parallel import map_blocks, serial_blas
from explorer.runtime.progress import Progress, silent

#: Fewer cells than this have no rare population.
LEAST_CELLS = 50
MARKERS = 50
#: Markers are ranked over at most this many of a population's cells, and as many relatives.
MARKER_CELLS = 300
#: So many searches of one matrix are kept.
REMEMBERED = 16


class Judged(NamedTuple):
    rows: Rows
    relatives: Rows
    score: float
    verdict: Verdict


class Judgement(NamedTuple):
    groups: list[Judged]  #: distinct ones, unconfirmed ones, then artefacts
    seconds: float  #: that the search took when it was made


_recent: WeakKeyDictionary[Expression, dict[str, Judgement]] = WeakKeyDictionary()


def find_populations(
    dataset: Dataset,
    points: Points,
    *,
    samples: Labels | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> list[Candidate]:
    """The distinct populations and then the doubtful ones, each best first. No two share a cell.

    `points` has a row for every cell of the file. `seed` picks the genes that are held out to confirm them.
    """
    points = as_points(points)
    rows = finite_rows(points)
    rows = rows[dataset.kept[rows]]
    groups = judged_groups(dataset, compact(points, rows), rows, library_seed(seed), progress).groups
    tables = _markers(dataset, [(group.rows, group.relatives) for group in groups], progress)
    candidates = []
    for group, markers in zip(groups, tables, strict=True):
        verdict = group.verdict
        if samples is not None and verdict.doubt in (None, "unconfirmed"):
            verdict = sample_verdict(samples, group.rows, rows) or verdict
        cells = group.rows.copy(), group.relatives.copy()  # the search's own are used again
        candidates.append(Candidate(*cells, markers, group.score, *verdict))
    return sorted(candidates, key=lambda candidate: not candidate.distinct)


def judged_groups(dataset: Dataset, points: Points, rows: Rows, seed: int, progress: Progress) -> Judgement:
    """Of the cells `rows` at `points`. The list of populations and `balanced` share one search, as do all
    spaces where they play no part in it."""
    if len(rows) < LEAST_CELLS:
        return Judgement([], 0.0)
    recent = {} if dataset.expression is None else _recent.setdefault(dataset.expression, {})
    key = digest((dataset.scale, dataset.kept, rows, seed, None if searches_all(rows) else points))
    if known := recent.get(key):
        return known
    began = time.perf_counter()
    with serial_blas():
        found = search(dataset, points, rows, progress)
        judgement = Judgement(_judged(found, seed, progress), time.perf_counter() - began)
    if found.genes is not None:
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


def _markers(dataset: Dataset, sides: list[tuple[Rows, Rows]], progress: Progress) -> list[pd.DataFrame]:
    """Each population's raised genes against its relatives. The file is read once for all of them."""
    if dataset.expression is None or not sides:
        return [pd.DataFrame(columns=["gene", *STATISTICS, "gene_position"]) for _ in sides]
    sides = [(_some(own), _some(relatives)) for own, relatives in sides]
    rows = np.unique(np.concatenate([cells for pair in sides for cells in pair]))
    chunks = list(ranked_runs(dataset, rows, progress))

    def table(pair: tuple[Rows, Rows]) -> pd.DataFrame:
        codes = np.select([np.isin(rows, cells) for cells in pair], [0, 1], -1)
        groups = pd.Categorical.from_codes(codes, pd.Index(["population", "relatives"]))
        contrast = Contrast.of(groups, "relatives", len(rows), len(dataset.feature_names))
        genes = contrast.table(chunks, dataset, silent).drop(columns="group")
        best = genes[genes["auroc"] > 0.5].nlargest(MARKERS, ["auroc", "mean_in"])
        return best.reset_index(drop=True)

    return list(map_blocks(table, sides, progress, "Ranking markers"))


def _some(rows: Rows) -> Rows:
    return rows if len(rows) <= MARKER_CELLS else rows[np.arange(MARKER_CELLS) * len(rows) // MARKER_CELLS]
