"""One data set in one space, with the results already made of it."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Points, Rows
from explorer.data.dataset import Dataset
from explorer.data.filters import with_filters
from explorer.data.labels import Labels, guess_label_column, label_columns, labels_of, numeric_columns
from explorer.data.prepare import (
    AUTOMATIC,
    base_of,
    cached_for,
    checked_request,
    is_stored,
    prepare,
)
from explorer.data.recipes import RECIPES
from explorer.errors import InputError
from explorer.geometry.points import as_points, finite_rows
from explorer.rare.candidate import Candidate
from explorer.rare.find import find_populations
from explorer.runtime.progress import Progress, silent
from explorer.samplers.memo import bytes_of
from explorer.samplers.registry import sampler_named
from explorer.samplers.size import Size, checked_seed, default_size, resolve_size
from explorer.samplers.sketcher import Draw, Sketcher
from explorer.study.cache import Cache, holding
from explorer.study.samples import sample_column
from explorer.study.settings import DataSettings, Made, RowSet, SketchSettings
from explorer.workflows.integration import integrate
from explorer.workflows.reference import reference_clusters

CACHE_BYTES = 1 << 30
#: From this many cells on, maps take long enough to be kept on disk.
STORED_FROM = 20_000


class Study:
    """Coordinates are made when they are first needed. Any thread may use a study, and what it remembers
    saves time but never changes a result.

    `given` are the user's own coordinates, which then stand in for those of the settings' space.
    """

    def __init__(self, dataset: Dataset, settings: DataSettings, given: Any = None) -> None:
        self.settings, self.given = settings, given
        self.dataset = with_filters(replace(dataset, cutoffs=settings.cutoffs), settings.where)
        for step in settings.trail:
            self.dataset = self.dataset.narrowed(step.cells.rows)
        if settings.where and not self.dataset.kept.any():
            raise InputError("None of the cells that the data is narrowed to passes the filter. Loosen it.")
        zoomed = any(step.zoom for step in settings.trail) and dataset.expression is not None
        recipe = AUTOMATIC.get(settings.recipe, settings.recipe) if zoomed else settings.recipe
        #: A recipe, or a key of the file's stored coordinates.
        self.space = checked_request(self.dataset, recipe, settings.n_components)
        self._cache = Cache(CACHE_BYTES, _charge)
        self._sketcher: Sketcher | None = None
        self._preparing, self._drawing = threading.Lock(), threading.Lock()

    @property
    def points(self) -> Points:
        """A row for every cell of the file; NaN for those that are not in use."""
        return self.sketcher().points

    @property
    def rows(self) -> Rows:
        return self.in_use(silent)

    @cached_property
    def columns(self) -> list[str]:
        """Those that sort cells into groups."""
        return label_columns(self.dataset)

    @cached_property
    def numeric_columns(self) -> list[str]:
        return numeric_columns(self.dataset)

    @cached_property
    def likely_labels(self) -> str | Made:
        return guess_label_column(self.dataset) or Made.REFERENCE

    def in_use(self, progress: Progress) -> Rows:
        """The kept cells, without any that stored or given coordinates do not place."""
        computed = self.given is None and not is_stored(self.dataset, self.space)
        return self.dataset.kept_rows if computed else self.sketcher(progress).rows

    def has_components(self, progress: Progress) -> bool:
        """Whether the coordinates are a PCA. Given ones are taken for the space's if they are as many."""
        base = base_of(self.dataset, self.space)
        stored = self.dataset.coordinates[base] if is_stored(self.dataset, base) else None
        usual = self.settings.n_components or (stored.dimensions if stored else RECIPES[base].n_components)
        own = self.given is None or self.prepare(progress).shape[1] == usual
        return own and (stored is None or "pca" in self.space.lower())

    def size(self, size: Size | None, progress: Progress = silent) -> int:
        """How many cells a count or a share stands for; None is the default."""
        cells = len(self.in_use(progress))
        return default_size(cells) if size is None else resolve_size(size, cells)

    def remember[T](self, key: Hashable, compute: Callable[[], T], progress: Progress = silent) -> T:
        return self._cache.get(key, compute, progress)

    def stored(
        self, key: tuple[object, ...], compute: Callable[[], Mapping[str, Array]]
    ) -> Mapping[str, Array]:
        """For slow results of large files: kept between runs. `key` holds all that they depend on."""
        return compute() if self.dataset.n_cells < STORED_FROM else cached_for(self.dataset, key, compute)

    def release(self) -> None:
        """Free the memory of everything but the cells that were drawn."""
        self._sketcher = None
        self._cache.forget(lambda value: not isinstance(value, Draw))

    def prepare(self, progress: Progress) -> Points:
        """`points`, reporting progress if they are yet to be made."""
        return self.sketcher(progress).points

    def sketcher(self, progress: Progress = silent) -> Sketcher:
        with holding(self._preparing, progress):
            self._sketcher = sketcher = self._sketcher or Sketcher(self._coordinates(progress), self.dataset)
        return sketcher

    def _coordinates(self, progress: Progress) -> Points:
        dataset, chosen = self.dataset, self.settings.integration
        if self.given is None:
            points = prepare(dataset, self.space, self.settings.n_components, progress=progress)
        else:
            points = as_points(self.given)
            if len(points) == dataset.n_cells and not dataset.kept[finite_rows(points)].all():
                points = np.where(dataset.kept[:, None], points, np.float32("nan"))
        if chosen is None:
            return points
        batches = self.labels(chosen.column, progress).codes
        drawn_by: dict[str, Any] = {"size": chosen.size, "sampler": chosen.sampler, "dataset": dataset}
        return integrate(points, batches, chosen.method, **drawn_by, progress=progress)

    def labels(self, column: str | None, progress: Progress = silent) -> Labels:
        """The labels in a column, or the reference clustering for None."""

        def read() -> Labels:
            if column is None:
                return reference_clusters(self.prepare(progress), progress=progress)
            return labels_of(self.dataset, column)

        return self.remember(("labels", column), read, progress)

    def rare_populations(
        self, seed: int = 0, progress: Progress = silent, samples: str | None = None
    ) -> list[Candidate]:
        """Among all cells in use, best first. `samples` is a column, by default `sample_column`'s guess."""
        seed, column = checked_seed(seed), sample_column(self, samples)

        def find() -> list[Candidate]:
            levels, points = None if column is None else self.labels(column, progress), self.prepare(progress)
            return find_populations(self.dataset, points, samples=levels, seed=seed, progress=progress)

        return list(self.remember(("rare", seed, column), find, progress))

    def draw(self, settings: SketchSettings, progress: Progress = silent) -> Draw:
        """The cells that `settings` stand for. Of given cells, only those in use."""

        def draw() -> Draw:
            method, seed = settings.method, settings.seed
            if settings.given is not None:
                return Draw(self.usable(settings.given).rows, method, seed, dict(settings.options))
            arguments = self.draw_arguments(settings, progress)
            if (
                self._sketcher
                or sampler_named(method).needs_points
                or self.rows is not self.dataset.kept_rows
            ):
                sketcher = self.sketcher(progress)
            else:  # which spares a uniform list of cells the PCA
                sketcher = Sketcher(np.zeros((self.dataset.n_cells, 1), np.float32), self.dataset)
            with holding(self._drawing, progress):
                return sketcher.draw(settings.size, method, seed, **arguments, progress=progress)

        return self.remember(settings, draw, progress)

    def draw_arguments(self, settings: SketchSettings, progress: Progress = silent) -> dict[str, Any]:
        """The keywords of `Sketcher.draw` that `settings` stand for."""
        within = None if settings.within is None else self.labels(settings.within, progress)
        options, keep = dict(settings.options), settings.keep.rows
        return {"options": options, "within": within, "shares": settings.shares, "keep": keep}

    def among_used(self, cells: RowSet) -> RowSet:
        """Those of `cells` that are in use."""
        nearest = self.rows.take(np.searchsorted(self.rows, cells.rows), mode="clip")
        return RowSet.of(cells.rows[nearest == cells.rows])

    def usable(self, cells: RowSet) -> RowSet:
        """`among_used`, where there must be some."""
        if not (usable := self.among_used(cells)):
            raise InputError("None of this sketch's cells is in use. Zoom out, or loosen the cut-offs.")
        return usable

    def check_in_use(self, cells: RowSet) -> None:
        if unused := len(cells) - len(self.usable(cells)):
            raise InputError(
                f"{unused:,} of the {len(cells):,} cells given are left out of the data. "
                "Take them off the list, or loosen the cut-offs."
            )

    def repeats(self, settings: SketchSettings, progress: Progress = silent) -> bool:
        """Whether the sampler gives these cells. For those of saved work it may no longer."""
        try:
            drawn = self.draw(replace(settings, given=None), progress)
        except InputError:  # they were imported, or the settings do not suit this data
            return False
        return np.array_equal(drawn.indices, self.draw(settings, progress).indices)


def _charge(value: Any) -> float:
    """The bytes that a result counts for. The floor limits the number of small results, and the ceiling
    lets one outsize result, such as a large sketch's genes, stay beside them."""
    size = value.memory_usage().sum() if isinstance(value, pd.DataFrame) else bytes_of(value)
    return min(max(size, CACHE_BYTES / 256), CACHE_BYTES * 0.6)
