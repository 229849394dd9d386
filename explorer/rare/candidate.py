"""What the finder reports about one population."""

from dataclasses import dataclass
from textwrap import fill
from typing import Any

import pandas as pd

from explorer.arrays import Rows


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
