"""Knowing a data set by its content, whatever its path, and recognising its cells in other files."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from explorer.arrays import Array, Rows
from explorer.data.dataset import Dataset
from explorer.data.expression import BLOCK_ROWS, Expression
from explorer.runtime.parallel import spans

#: Cells are the same ones if this share of the IDs that two files have in common agree in their depth too,
AGREEING = 0.95
#: and if the chance of so many agreeing by luck is below e to the minus this.
EVIDENCE = 20


@dataclass(frozen=True, eq=False)
class Part:
    """The cells of one of a data set's files. IDs alone do not identify them: samples repeat barcodes."""

    name: str
    start: int  #: its first row in the data set
    cells: pd.DataFrame  #: cell_id, genes (detected) and total (counts, or else the first coordinate)
    digest: str  #: of the IDs and the genes detected, so it outlasts copying and normalising
    stamp: str  #: of the IDs and the file's state on disk, so it outlasts a change in how files are read

    @cached_property
    def _ids(self) -> tuple[Rows, pd.Index]:
        return pd.factorize(self.cells["cell_id"])

    def find(self, others: pd.DataFrame) -> tuple[Rows, Rows]:
        """Its rows that are certainly cells of `others`, and their positions there."""
        codes, ids = self._ids
        theirs = others.assign(cell_id=ids.get_indexer(others["cell_id"]), position=range(len(others)))
        theirs = theirs[theirs["cell_id"] >= 0]
        ours = self.cells.assign(cell_id=codes, row=range(len(codes)))
        distinct = len(ids) == len(codes) and theirs["cell_id"].is_unique
        # Normalising changes a cell's total, and leaves its genes as they were.
        for depth in [["genes", "total"], ["genes"]][: 1 + distinct] if len(theirs) else []:
            keys = ["cell_id", *depth]
            both = ours.drop_duplicates(keys, keep=False).merge(
                theirs.drop_duplicates(keys, keep=False), on=keys
            )
            luck = np.square(others.value_counts(depth, normalize=True)).sum()
            if len(both) >= AGREEING * theirs["cell_id"].nunique() and -len(both) * np.log(luck) > EVIDENCE:
                return both["row"].to_numpy(), both["position"].to_numpy()
        return np.arange(0), np.arange(0)


@dataclass(frozen=True)
class Identity:
    """Enough to tell whether a data set is the one that some work was done on."""

    name: str
    n_cells: int
    ids: str  #: a digest of the cell IDs, in order
    fingerprint: str | None = None  #: of the files' states on disk
    parts: tuple[str, ...] = ()  #: each file's digest; work of version 1 has none

    @property
    def key(self) -> str:
        return digest(*self.parts)

    def has_cells_of(self, earlier: Identity) -> bool:
        """Whether it has the same cells in the same rows. Work of version 1 knows only their IDs."""
        untouched = self.fingerprint is not None and self.fingerprint == earlier.fingerprint
        return self.parts == earlier.parts or (self.ids == earlier.ids and (untouched or not earlier.parts))

    def is_that_of(self, earlier: Identity) -> bool:
        """Whether earlier work may be put on it in place of its own files. IDs alone need the name too."""
        return self.has_cells_of(earlier) and (bool(earlier.parts) or self.name == earlier.name)

    def extends(self, earlier: Identity) -> bool:
        """Whether it is the earlier data with more files joined to it."""
        return 0 < len(earlier.parts) < len(self.parts) and self.parts[: len(earlier.parts)] == earlier.parts


def identify(dataset: Dataset) -> tuple[Identity, tuple[Part, ...]]:
    source, ids = dataset.source, dataset.cell_ids.tolist()
    if dataset.stats is None:
        first = dataset.coordinates[min(dataset.coordinates)].read()[:, 0]
        genes, totals = np.zeros(len(ids), "<i4"), np.nan_to_num(first).astype("<f4")
    else:
        genes, totals = dataset.stats.genes.astype("<i4"), np.nan_to_num(dataset.stats.counts).astype("<f4")
    if dataset.expression and genes.std() <= 1 and totals.std() < 1e-4 * abs(totals.mean()):
        totals = _weighted_totals(dataset.expression)
    parts = []
    for name, (start, stop) in zip(source.files, pairwise(np.cumsum([0, *source.sizes])), strict=True):
        own, listed = slice(start, stop), "\n".join(ids[start:stop])
        cells = pd.DataFrame({"cell_id": dataset.cell_ids[own], "genes": genes[own], "total": totals[own]})
        depth = genes[own] if genes[own].std() > 1 else totals[own]  # in dense data all cells have all genes
        content = digest(listed, depth.tobytes())
        stamp = digest(listed, source.fingerprint, str(start)) if source.fingerprint else content
        parts.append(Part(name, int(start), cells, content, stamp))
    all_ids = hashlib.sha256("\n".join(ids).encode(errors="replace")).hexdigest()
    return Identity(
        source.name, len(ids), all_ids, source.fingerprint, tuple(p.digest for p in parts)
    ), tuple(parts)


def _weighted_totals(expression: Expression) -> Array:
    """For dense, normalised values, where all cells have the same genes and the same plain total."""
    cells, genes = expression.shape
    weights = np.linspace(1, 2, genes)
    return np.concatenate([expression.block(*span) @ weights for span in spans(cells, BLOCK_ROWS)]).astype(
        "<f4"
    )


def digest(*pieces: str | bytes) -> str:
    encoded = (piece.encode(errors="replace") if isinstance(piece, str) else piece for piece in pieces)
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()[:24]
