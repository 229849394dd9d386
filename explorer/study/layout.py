"""Where a sketch's cells lie on its map."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from explorer.analysis.embed import embed, place, start_axes
from explorer.arrays import Points, Rows
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.runtime.parallel import meanwhile
from explorer.runtime.progress import Progress

if TYPE_CHECKING:
    from explorer.study.sketch import Sketch
    from explorer.study.study import Study


@dataclass(frozen=True, eq=False)
class Layout:
    """Positions in a square from -1 to 1; NaN for cells that a stored map does not place."""

    rows: Rows
    xy: Points
    everyone: Points | None = None  #: on a shared or stored map, all cells in use


def lay_out(
    mapped: Sketch, own: Rows, progress: Progress, on_frame: Callable[[Layout], None] | None
) -> Layout:
    """The cells `own` on the map of `mapped`, which holds them.

    All maps of a study start from the same two axes of all its cells, so that they look alike.
    """
    study, chosen = mapped.study, mapped.analysis
    mine, how = np.searchsorted(mapped.rows(progress), own), (chosen.map, chosen.preset, mapped.seed)

    def show(xy: Points) -> None:
        if on_frame is not None:
            on_frame(Layout(own, in_square(xy)[mine]))

    def settle(cells: Points, start: Points) -> dict[str, Points]:
        show(start)
        xy = embed(
            cells,
            chosen.map,
            mapped.seed,
            neighbours=mapped.neighbours(progress),
            start=start,
            preset=chosen.preset,
            on_frame=show if on_frame else None,
            progress=progress,
        )
        return {"xy": xy}

    def draw(points: Points, rows: Rows) -> Points:
        start = study.remember("axes", lambda: start_axes(points), progress).project(points[rows])
        return study.stored(("map", *how, points[rows], start), partial(settle, points[rows], start))["xy"]

    if not chosen.shared_map:
        return Layout(own, in_square(mapped.remember(("map", how), draw, progress)))
    with meanwhile(mapped.voters):  # since a map takes one core
        xy, voters = mapped.remember(("map", how), draw, progress), mapped.voters(progress)
    placed = mapped.remember(
        ("placed", how), partial(place, xy=xy, voters=voters, progress=progress), progress
    )
    return Layout(own, in_square(xy)[mine], in_square(placed[study.rows], xy))


def stored_maps(dataset: Dataset) -> list[str]:
    """The keys of the file's coordinates that are maps. Positions in a tissue may have a depth too."""
    return [
        key
        for key, stored in dataset.coordinates.items()
        if stored.dimensions == 2 or (stored.dimensions == 3 and "spatial" in key.lower())
    ]


def stored_layout(study: Study, key: str, rows: Rows, progress: Progress) -> Layout:
    """The cells at `rows`, where the file has them."""
    if key not in (keys := stored_maps(study.dataset)):
        remedy = f"Choose one of: {', '.join(keys)}." if keys else "It stores none."
        raise InputError(f"{study.dataset.source.name} has no map {key!r}. {remedy}")
    used = study.in_use(progress)

    def read() -> Points:
        xy = study.dataset.coordinates[key].read()[used, :2]
        if not (placed := np.isfinite(xy).all(axis=1)).any():
            raise InputError(f"{key} has no position for any cell in use. Choose another map.")
        xy[~placed] = np.nan
        return in_square(xy, xy[placed])

    everyone = study.remember(("stored map", key), read, progress)
    return Layout(rows, everyone[np.searchsorted(used, rows)], everyone)


def in_square(xy: Points, frame: Points | None = None) -> Points:
    """Move and scale `xy`, keeping its aspect, as it takes for `frame` to fill the square from -1 to 1."""
    frame = xy if frame is None else frame
    low, high = frame.min(axis=0), frame.max(axis=0)
    return ((xy - (low + high) / 2) / ((high - low).max() / 2 or 1)).astype(np.float32)
