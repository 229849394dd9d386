"""Everything a user can choose, as frozen values. Equal settings give equal results, so they key caches.

They check themselves, so the app, the command line and Python refuse the same things.
"""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from explorer.analysis.cluster import CLUSTER_METHODS
from explorer.analysis.embed import MAP_METHODS
from explorer.analysis.tsne import PRESETS
from explorer.arrays import Rows, distinct
from explorer.data.dataset import Cutoffs, Dataset, Filter, LoadOptions
from explorer.data.quality import with_cutoffs
from explorer.errors import InputError
from explorer.measures.hausdorff import checked_q
from explorer.samplers.registry import SAMPLERS, sampler_named
from explorer.samplers.size import Shares, checked_seed
from explorer.workflows.integrators import INTEGRATORS

#: The method of a sketch that another tool made.
IMPORTED = "imported"

#: A sampler's options, by name.
Options = tuple[tuple[str, str | int | None], ...]


class Made(Enum):
    """Label columns that the app makes. They cannot collide with the name of one of the user's."""

    REFERENCE = 1
    NAMES = 2

    def __str__(self) -> str:
        return "Reference clusters" if self is Made.REFERENCE else "My names"


@dataclass(frozen=True)
class RowSet:
    """Distinct rows, in a form that can be hashed and compared."""

    data: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, rows: Any) -> RowSet:
        return cls(distinct(np.asarray(rows, dtype=np.int64)).tobytes())

    @property
    def rows(self) -> Rows:
        return np.frombuffer(self.data, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Narrowing:
    """A step of the trail from all cells to those in use."""

    name: str
    cells: RowSet
    zoom: bool = True  #: components are recomputed, even where the file has its own


@dataclass(frozen=True)
class Integration:
    """How to remove the differences between the levels of a column: by which integrator, on what sketch."""

    column: str
    method: str = "harmony"
    sampler: str = "geometric"
    size: int = 4000  #: cells from each batch

    def __post_init__(self) -> None:
        _check_among("integrator", self.method, INTEGRATORS)
        sampler_named(self.sampler)


@dataclass(frozen=True)
class DataSettings:
    """Which cells, in which space. No paths means the bundled sample, or data handed over in memory."""

    paths: tuple[str, ...] = ()
    simulated: int | None = None  #: cells to simulate, in place of files
    options: LoadOptions = field(default_factory=LoadOptions)
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    recipe: str = "auto"
    n_components: int | None = None
    integration: Integration | None = None
    trail: tuple[Narrowing, ...] = ()
    where: tuple[Filter, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, **space: Any) -> DataSettings:
        """The settings that give the kept cells of an open data set."""
        source, trail = dataset.source, []
        if not np.array_equal(dataset.kept, with_cutoffs(dataset, dataset.cutoffs).kept):
            trail.append(Narrowing("Chosen cells", RowSet.of(dataset.kept_rows), zoom=False))
        paths, where = tuple(map(str, source.paths)), tuple(dataset.filters)
        return cls(
            paths, options=source.options, cutoffs=dataset.cutoffs, trail=tuple(trail), where=where, **space
        )


@dataclass(frozen=True)
class SketchSettings:
    """How a sketch is drawn. Options that are at their default are dropped."""

    size: int
    method: str = "geometric"
    seed: int = 0
    options: Options = ()
    within: str | None = None  #: a column whose levels are sketched one by one
    shares: Shares = "proportional"
    keep: RowSet = field(default_factory=RowSet)
    given: RowSet | None = None  #: the cells themselves, where they were imported or come from saved work

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checked_seed(self.seed))
        if self.within is None and self.shares == "equal":
            object.__setattr__(self, "shares", "proportional")
        if self.method != IMPORTED or self.given is None:
            sampler = sampler_named(self.method)
            changed = sampler.settings(dict(self.options)).items() - sampler.settings({}).items()
            object.__setattr__(self, "options", tuple(sorted(changed)))

    @classmethod
    def imported(cls, cells: RowSet, seed: int = 0) -> SketchSettings:
        return cls(len(cells), IMPORTED, seed, given=cells)

    @property
    def title(self) -> str:
        return "Imported" if self.method == IMPORTED else SAMPLERS[self.method].title

    @property
    def constraints(self) -> str:
        """What steered the sampler, for a caption; empty for nothing."""
        within = f"within {self.within}" + ", equal shares" * (self.shares == "equal")
        return "; ".join(
            [within] * (self.within is not None) + [f"{len(self.keep):,} kept"] * bool(self.keep)
        )


@dataclass(frozen=True)
class AnalysisSettings:
    """How a sketch is measured, mapped and clustered."""

    labels: str | Made | None = None  #: the column of cell types; None for a guess
    q: float = 1e-4
    rare_share: float = 0.02
    rare_types: tuple[str, ...] = ()  #: where given, these are the rare types, whatever their share
    map: str = "tsne"
    preset: str = "fast"
    shared_map: bool = False  #: one embedding for both sketches, over all cells
    clustering: str = "louvain"
    resolution: float = 1.0
    stored_map: str | None = None  #: a key of the file's coordinates, which are then shown in place of `map`

    def __post_init__(self) -> None:
        object.__setattr__(self, "rare_types", tuple(self.rare_types))
        checked_q(self.q)
        _check_among("map", self.map, MAP_METHODS)
        _check_among("t-SNE preset", self.preset, PRESETS)
        _check_among("clustering method", self.clustering, CLUSTER_METHODS)
        if not 0 <= self.rare_share <= 1:
            raise InputError("The rare share is a share of the cells. Use 0 to 1, such as 0.02.")
        if not 0 < self.resolution < math.inf:
            raise InputError("The resolution must be a number above 0, such as 1.")

    @property
    def one_map(self) -> bool:
        """Whether both sketches lie on one map, over all cells."""
        return self.shared_map or self.stored_map is not None

    @property
    def map_title(self) -> str:
        return MAP_METHODS[self.map] if self.stored_map is None else self.stored_map

    @property
    def counting(self) -> AnalysisSettings:
        """Only what the measures depend on."""
        return AnalysisSettings(self.labels, self.q, self.rare_share, self.rare_types)


def _check_among(what: str, value: str, known: Any) -> None:
    if value not in known:
        raise InputError(f"There is no {what} called {value!r}. Choose one of: {', '.join(known)}.")
