"""Rare populations, ranked, each with its markers and a verdict."""

import numpy as np
import pandas as pd

from explorer.analysis.contrast import STATISTICS, Contrast
from explorer.analysis.ranks import ranked_runs
from explorer.analysis.seeds import library_seed
from explorer.arrays import Points, Rows
from explorer.data.dataset import Dataset
from explorer.data.labels import Labels
from explorer.geometry.points import as_points, compact, finite_rows
from explorer.rare.candidate import Candidate
from explorer.rare.judged import judged_groups
from explorer.rare.verdict import sample_verdict
from explorer.runtime.parallel import map_blocks
from explorer.runtime.progress import Progress, silent

MARKERS = 50
#: Markers are ranked over at most this many of a population's cells, and as many relatives.
MARKER_CELLS = 300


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
