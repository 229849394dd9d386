"""The rare populations of a study, and what is said of each beside the finder's own result."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.analysis.embed import place
from explorer.arrays import Rows
from explorer.data.genes import is_ribosomal
from explorer.data.labels import Labels
from explorer.rare.candidate import Candidate
from explorer.runtime.progress import Progress, silent
from explorer.study.layout import Layout, stored_layout
from explorer.study.samples import sample_column
from explorer.study.settings import SketchSettings
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.expression import SketchExpression
from explorer.workflows.discovery.overview import TOP, cluster_overview

if TYPE_CHECKING:
    from explorer.study.study import Study

#: Charts of a population's genes show this many of its cells at most, and as many of its relatives.
MOST_CHARTED = 2000


@dataclass(frozen=True)
class Population:
    """One of the list, numbered from 1."""

    study: Study
    number: int
    candidate: Candidate

    @property
    def title(self) -> str:
        return f"Population {self.number}"

    @property
    def status(self) -> str:
        """The verdict in a word or two."""
        return self.candidate.doubt or "distinct"

    def best_markers(self, count: int, column: str = "gene") -> list:
        """Their symbols, or another column. Ribosomal genes say little of a type, and are passed over."""
        table = self.candidate.markers
        return table[column][~is_ribosomal(table["gene"])].head(count).tolist()

    def markers_table(self) -> pd.DataFrame:
        table = self.candidate.markers.reset_index(drop=True)
        table.insert(0, "population", self.number)
        return table

    def rows_with(self, sketch: Sketch, progress: Progress) -> Rows:
        return np.union1d(sketch.rows(progress), self.candidate.rows)

    def layout(self, sketch: Sketch, progress: Progress) -> Layout:
        """The sketch's map, with the cells that the sketch lacks beside their nearest sketch cells."""
        rows, laid = self.rows_with(sketch, progress), sketch.layout(progress)
        if sketch.analysis.stored_map is not None:  # which knows where they are
            return stored_layout(self.study, sketch.analysis.stored_map, rows, progress)
        points = self.study.prepare(progress)[rows]
        return Layout(rows, place(points, np.searchsorted(rows, laid.rows), laid.xy, progress=progress))


class Populations(list[Candidate]):
    """Candidate populations, best first. Each has `rows`, `markers`, `distinct` and `verdict`."""

    def __init__(self, study: Study, samples: str | None, candidates: Iterable[Candidate]) -> None:
        super().__init__(candidates)
        self.study = study
        self.samples = samples  #: the column that told samples apart, if any

    @classmethod
    def find(
        cls, study: Study, seed: int = 0, progress: Progress = silent, samples: str | None = None
    ) -> Populations:
        column = sample_column(study, samples)
        return cls(study, column, study.rare_populations(seed, progress, column))

    @property
    def numbered(self) -> list[Population]:
        return [Population(self.study, number, each) for number, each in enumerate(self, 1)]

    @property
    def summary(self) -> str:
        distinct, among = sum(each.distinct for each in self), f"among {len(self.study.rows):,} cells"
        found = f"{distinct or 'No'} distinct rare population{'s' * (distinct > 1)} {among}"
        return f"{found}; {len(self) - distinct} in doubt." if distinct < len(self) else f"{found}."

    def usual_sketch(self, progress: Progress = silent) -> Sketch:
        """The one that the app opens with, beside a uniform one."""
        size = self.study.size(None, progress)
        return Sketch(self.study, SketchSettings(size), against=SketchSettings(size, "uniform"))

    def table(self, sketch: Sketch | None = None, progress: Progress = silent) -> pd.DataFrame:
        """A row for each: population, cells, share, distinct, status, verdict, score and markers.

        A `sketch` adds how many of the cells each side holds, and their commonest type and name.
        """
        each, cells = self.numbered, np.array([len(one.rows) for one in self], dtype=np.int64)
        table = pd.DataFrame(
            {
                "population": np.arange(len(self)) + 1,
                "cells": cells,
                "share": cells / len(self.study.rows),
                "distinct": np.array([one.distinct for one in self], dtype=bool),
                "status": [one.status for one in each],
                "verdict": [one.verdict for one in self],
                "score": [one.score for one in self],
                "markers": [", ".join(one.best_markers(TOP)) for one in each],
            }
        )
        if sketch is None:
            return table
        for side in sketch.sides:
            rows = side.rows(progress)
            table[held_column(side)] = [int(np.isin(one.rows, rows).sum()) for one in self]
        if isinstance(sketch.labelling, str):
            table["known_type"], table["known_share"] = self._commonest(sketch.types(progress))
        if sketch.annotation:
            table["name"], table["name_share"] = self._commonest(sketch.annotation.labels)
        return table

    def markers(self) -> pd.DataFrame:
        """Those of all, under each one's number. Empty without expression."""
        tables = [each.markers_table() for each in self.numbered if len(each.candidate.markers)]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def _commonest(self, labels: Labels) -> tuple[list[str], list[float]]:
        best = [cluster_overview(one.rows, np.zeros_like(one.rows), known=labels).iloc[0] for one in self]
        return [row["known_type"] for row in best], [row["known_share"] for row in best]

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it is a plain list, and leaves the data behind."""
        return list, (list(self),)

    def __repr__(self) -> str:
        table = self.table()[["cells", "status", "markers"]]
        return f"{self.summary}\n{table.to_string()}" if self else self.summary

    def _repr_html_(self) -> str:
        table = self.table().set_index("population")[["cells", "status", "markers", "verdict"]]
        with pd.option_context("display.max_colwidth", None):
            return f"<p>{self.summary}</p>" + (table.to_html(escape=True) if self else "")


def held_column(side: Sketch) -> str:
    """The column of `Populations.table` that counts the cells in this sketch, such as in_uniform."""
    return "in_" + side.title.lower().replace(" ", "_").replace("(", "").replace(")", "")


def charted(rows: Rows) -> Rows:
    """All of `rows`, or evenly spaced ones where they are too many to chart."""
    return rows[:: -(-len(rows) // MOST_CHARTED) or 1]


def genes_of(study: Study, rows: Rows, progress: Progress) -> SketchExpression:
    """The expression of any rows, such as those that no sketch holds."""
    read = partial(SketchExpression.read, study.dataset, rows, progress=progress)
    return study.remember(("genes", rows.tobytes()), read, progress)
