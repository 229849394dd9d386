"""An open data set: every row of the user's file, and which of them are in use."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from explorer.arrays import Array, Mask, Points, Rows
from explorer.data.expression import Expression, Scale
from explorer.data.extras import Extras
from explorer.data.genes import is_mitochondrial, is_ribosomal
from explorer.errors import InputError
from explorer.io.contents import Contents
from explorer.io.stamps import Stamp

Sign = Literal["=", ">", ">=", "<", "<="]


@dataclass(frozen=True)
class Cutoffs:
    """The user's quality limits. None is no limit."""

    min_genes: int | None = None
    max_genes: int | None = None
    max_mito: float | None = None  #: percent
    keep_droplets: bool = False  #: do not cut an unfiltered droplet matrix at its knee


@dataclass(frozen=True)
class Filter:
    """The cells that have one of some levels of a column, or whose number or gene is within a limit."""

    name: str  #: a column, or else a gene
    sign: Sign = "="
    levels: tuple[str, ...] = ()  #: for "="
    limit: float = 0.0  #: for the other signs

    def __post_init__(self) -> None:
        if (self.sign == "=") != bool(self.levels):
            raise InputError(f"Choose at least one level of {self.name} to keep.")
        if not math.isfinite(self.limit):
            raise InputError(f"The limit for {self.name} must be a finite number.")

    @property
    def values(self) -> tuple[str, ...]:
        """What follows the sign."""
        return self.levels or (str(float(self.limit)).removesuffix(".0"),)

    def __str__(self) -> str:
        return f"{self.name} {self.sign.replace('>=', '≥').replace('<=', '≤')} {' or '.join(self.values)}"


@dataclass(frozen=True)
class LoadOptions:
    """The choices made when opening files. None lets the file decide."""

    matrix: str | None = None  #: one of `Dataset.matrices`
    scale: Scale | None = None
    cells_in: Literal["rows", "columns"] | None = None
    label_table: str | None = None  #: path of a table to join by cell ID


@dataclass(frozen=True)
class Source:
    """Where a data set came from."""

    name: str  #: for display and for shared exports: never holds a folder
    paths: tuple[Path, ...] = ()  #: none for an AnnData in memory
    sizes: tuple[int, ...] = ()  #: cells in each file
    options: LoadOptions = field(default_factory=LoadOptions)
    fingerprint: str | None = None  #: changes when the files do; None where there is no file
    files: tuple[str, ...] = ()  #: a distinct name for each of `sizes`; a folder may hold several
    file_column: str | None = None  #: the column of `obs` that names each cell's file, if there are several
    stamps: tuple[Stamp, ...] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class CellStats:
    """Depth of each cell, from one pass over the chosen matrix."""

    counts: Array
    genes: Array
    mito: Array | None  #: percent of counts; None without mitochondrial genes


@dataclass(frozen=True, eq=False)
class Stored:
    """Coordinates that the file holds, read when asked for."""

    dimensions: int
    read: Callable[..., Points]  #: `read()` gives all rows and `read(start, stop)` some; picklable


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Cells, genes and annotations. Row numbers always count all rows, kept or not."""

    source: Source
    cell_ids: pd.Index
    gene_names: pd.Index  #: symbols where the file has them; may repeat
    obs: pd.DataFrame  #: the user's columns, a row for each cell; use by position
    kept: Mask
    expression: Expression | None = None
    scale: Scale = "counts"
    stats: CellStats | None = None
    gene_ids: pd.Index | None = None
    matrix: str | None = None  #: the chosen one of `matrices`
    matrices: tuple[str, ...] = ()
    coordinates: Mapping[str, Stored] = field(default_factory=dict)
    colors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  #: column -> label -> colour
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    filters: Mapping[Filter, Mask] = field(default_factory=dict)  #: each with the cells that pass it
    weights: Array | None = None  #: in an exported sketch, how many cells each one stands for
    notes: tuple[str, ...] = ()  #: what was chosen or left out on opening, in sentences for the user
    faults: Mapping[str, Mask] = field(default_factory=dict)  #: reason -> cells that can never be used
    droplets: Mask | None = None  #: barcodes below the knee of an unfiltered matrix
    table_columns: tuple[str, ...] = ()  #: the columns of `obs` that came from a label table
    contents: tuple[Contents, ...] = ()  #: each file as it was read
    extras: tuple[Extras, ...] = ()  #: antibodies and other features that can be plotted and ranked

    @property
    def n_cells(self) -> int:
        return len(self.cell_ids)

    @property
    def n_genes(self) -> int:
        return len(self.gene_names)

    @cached_property
    def feature_names(self) -> pd.Index:
        """The genes, then the extras, such as "CD4 (antibody)". A gene's position counts in these."""
        return self.gene_names.append([group.names + group.suffix for group in self.extras])

    @cached_property
    def feature_ids(self) -> pd.Index | None:
        if self.gene_ids is None:
            return None
        return self.gene_ids.append(
            [group.names if group.ids is None else group.ids for group in self.extras]
        )

    @cached_property
    def housekeeping(self) -> Mask:
        """Which of `feature_names` are ribosomal or mitochondrial."""
        return is_ribosomal(self.feature_names) | is_mitochondrial(self.feature_names)

    @cached_property
    def kept_rows(self) -> Rows:
        return np.flatnonzero(self.kept)

    def narrowed(self, rows: Rows) -> Dataset:
        """The same data with only those of `rows` kept that are kept now."""
        chosen = np.zeros(self.n_cells, dtype=bool)
        chosen[rows] = True
        return replace(self, kept=self.kept & chosen)

    def __repr__(self) -> str:
        return f"Dataset({self.source.name!r}, {self.n_cells:,} cells, {self.n_genes:,} genes)"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        parts = {
            "in use": f"{len(self.kept_rows):,} cells",
            "matrix": self.expression is not None and f"{self.matrix} ({self.scale})",
            "obs": ", ".join(map(str, self.obs.columns)),
            "coordinates": ", ".join(f"{key} ({each.dimensions})" for key, each in self.coordinates.items()),
        }
        lines = [f"{name}: {text}" for name, text in parts.items() if text]
        printer.text("\n    ".join([repr(self), *lines, *self.notes]))


def is_data(given: Any) -> bool:
    """Whether it is a path, several paths, an AnnData or a Dataset, rather than an array."""
    first = given[0] if isinstance(given, list | tuple) and given else given
    return isinstance(first, str | PathLike | Dataset) or hasattr(first, "obs_names")


def distinct_names(paths: Sequence[str | Path]) -> list[str]:
    """Each file's name, after as many of its folders as it takes to tell it from the others."""
    parts = [Path(path).parts for path in paths]

    def depth(own: tuple[str, ...]) -> int:
        depths = range(1, len(own) + 1)
        return next((n for n in depths if all(other[-n:] != own[-n:] for other in parts if other != own)), 1)

    return ["/".join(own[-depth(own) :]) for own in parts]
