"""What the finder reports about one population."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.contrast import STATISTICS
from explorer.arrays import Array, Rows


@dataclass(frozen=True, eq=False)
class Candidate:
    """A small group of cells that stands apart from the cells most like it."""

    rows: Rows  #: of the file, ascending
    relatives: Rows  #: the nearest other cells, which it was compared with
    markers: pd.DataFrame  #: its best genes against those, as in `explorer.markers`; empty without expression
    score: float  #: how far it stands apart; comparable only within one data set
    doubt: str | None  #: "doublets", "low depth", "mitochondrial", "one sample" or "unconfirmed"
    verdict: str

    @property
    def distinct(self) -> bool:
        """Whether it passed every check."""
        return self.doubt is None

    def __repr__(self) -> str:
        genes = "".join(f", {gene}" for gene in self.markers["gene"].head(3))
        return f"Candidate({len(self.rows):,} cells, {self.doubt or 'distinct'}{genes})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(f"{self!r}\n{fill(self.verdict, 100)}")


def as_arrays(candidates: list[Candidate]) -> dict[str, Array]:
    """For the cache, which holds nothing but arrays of numbers and of text."""
    arrays = {
        "scores": np.array([each.score for each in candidates]),
        "words": np.array([(each.doubt or "", each.verdict) for each in candidates], dtype=str),
    }
    for number, each in enumerate(candidates):
        markers = each.markers[[*STATISTICS, "gene_position"]].to_numpy(np.float64)
        arrays |= {
            f"rows {number}": each.rows,
            f"relatives {number}": each.relatives,
            f"markers {number}": markers,
        }
    return arrays


def from_arrays(arrays: Mapping[str, Array], gene_names: pd.Index) -> list[Candidate]:
    def candidate(number: int) -> Candidate:
        markers, (doubt, verdict) = arrays[f"markers {number}"], arrays["words"][number].tolist()
        genes = markers[:, -1].astype(np.int64)
        table = pd.DataFrame(markers[:, :-1], columns=STATISTICS).assign(gene_position=genes)
        table.insert(0, "gene", gene_names.take(genes))
        cells = arrays[f"rows {number}"], arrays[f"relatives {number}"]
        return Candidate(*cells, table, float(arrays["scores"][number]), doubt or None, verdict)

    return list(map(candidate, range(len(arrays["scores"]))))
