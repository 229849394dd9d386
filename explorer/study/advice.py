"""The sketch to draw of a study's cells, in a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from textwrap import fill
from typing import Any

import numpy as np

from explorer.arrays import Rows
from explorer.data.prepare import spaces
from explorer.errors import InputError
from explorer.runtime.progress import Progress
from explorer.samplers.registry import SAMPLERS, sampler_named
from explorer.samplers.sketcher import Sketcher
from explorer.study.settings import Made
from explorer.study.sketch import Sketch
from explorer.study.study import Study
from explorer.workflows.advice import DRAWS, Point, Standing, contest
from explorer.workflows.goal import Goal, check_at_least, rows_by_type

#: Above so many cells only these samplers are tried, as the others would take minutes.
MANY_CELLS, QUICK = 10_000, ("uniform", "geometric", "balanced")
#: Stored coordinates with no more dimensions than this are a map, whose distances mislead.
MAP_DIMENSIONS = 3
MOST_NAMED = 3


@dataclass(frozen=True)
class Advice:
    """`sketch(data, size, method, recipe=recipe)` draws what it recommends."""

    method: str
    recipe: str
    size: int
    headline: str = field(repr=False)
    grounds: str = field(repr=False)  #: sentences that go on from the headline
    points: tuple[Point, ...] = field(default=(), repr=False)  #: the evidence

    @property
    def reason(self) -> str:
        return f"{self.headline}: {self.grounds}"

    def __str__(self) -> str:
        return self.reason

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(f"{self!r}\n{fill(self.reason, 100)}")


def advise(
    like: Sketch,
    at_least: int,
    progress: Progress,
    methods: Sequence[str] | None = None,
    own_space: bool = False,
) -> Iterator[Advice]:
    """The best advice so far, until the last is the answer.

    The cells, labels, first seed, kept cells and levels are those of `like`. Its space plays no part, so that
    following the advice does not change it; unless that space is integrated, or `own_space` asks for it.
    """
    check_at_least(at_least)
    for method in methods or ():
        sampler_named(method)
    studies = _studies(like.study, own_space)
    like = replace(like, study=studies[0])
    groups, kind = _groups(like, progress)
    wanted = {name: at_least if len(rows) >= at_least else len(rows) // 2 for name, rows in groups.items()}
    if not any(wanted.values()):
        raise InputError("No type has more than one cell. Choose another label column.")
    goal, cells = Goal.of(groups, wanted, like.study.dataset.n_cells), len(like.study.rows)
    arguments = like.study.draw_arguments(replace(like.settings, method="uniform", options=()), progress)
    opened = {study.space: partial(_sketcher, study, like.study, progress) for study in studies}
    held = f"{_cells(at_least)} of every {kind}"
    notes = [*_on_small_groups(groups, at_least), *_on_settings(like)]
    for standing in contest(opened, methods or _methods(cells), goal, arguments, like.seed, progress):
        method, space, size, _ = standing.best
        headline, *grounds = *_on_result(standing, held, cells), *notes
        yield Advice(method, space, size, headline, " ".join(grounds), standing.points)


def _methods(cells: int) -> list[str]:
    others = [name for name, sampler in SAMPLERS.items() if sampler.needs_points and name not in QUICK]
    return [*QUICK, *(others if cells <= MANY_CELLS else ())]


def _studies(study: Study, own_space: bool) -> list[Study]:
    """The same cells in each space that is worth trying, the default first."""
    if own_space or study.settings.integration or study.given is not None:
        return [study]
    stored, found = study.dataset.coordinates, dict[str, Study]()
    wide = (n for n in spaces(study.dataset) if n not in stored or stored[n].dimensions > MAP_DIMENSIONS)
    for recipe in ("auto", *wide):
        with suppress(InputError):  # it has fewer components than are asked for
            other = Study(study.dataset, replace(study.settings, recipe=recipe))
            found.setdefault(other.space, study if other.space == study.space else other)
    return list(found.values()) or [study]


def _sketcher(study: Study, first: Study, progress: Progress) -> Sketcher | None:
    """A new one, so that the page's draws need not wait; None for a space that places other cells."""
    if study is first:
        return Sketcher(study.prepare(progress), study.dataset)
    with suppress(InputError):
        sketcher = Study(study.dataset, study.settings).sketcher(progress)  # freed when the space is done
        if np.array_equal(sketcher.rows, first.rows):
            return sketcher
    return None


def _groups(like: Sketch, progress: Progress) -> tuple[dict[str, Rows], str]:
    """The groups that a sketch should hold, and what to call them."""
    groups = rows_by_type(like.types(progress), like.study.in_use(progress))
    if like.labelling is not Made.REFERENCE:
        return groups, "named group" if like.labelling is Made.NAMES else "type"
    found = enumerate(like.study.rare_populations(progress=progress), 1)
    rare = {f"Population {number}": each.rows for number, each in found if each.distinct}
    return rare | groups, "cluster and distinct rare population" if rare else "cluster"


def _on_result(standing: Standing, held: str, cells: int) -> Iterator[str]:
    """The headline, and then its grounds."""
    method, space, size, scarcest = standing.best
    sampler, most = SAMPLERS[method], size > cells / 2
    draws = f"in each of {DRAWS} draws" if sampler.seeded else "with any seed"
    if method == "uniform":
        yield f"{'Use uniform' if most else 'Uniform is enough'}, {_cells(size)}"
        yield f"it held {held} {draws}, and no sampler did much better."
    else:
        yield f"Use {sampler.title.lower()} in the {space} space, {_cells(size)}"
        yield f"about the smallest sketch that held {held} {draws}. Uniform needs {standing.uniform:,}."
    yield f"The hardest to catch is {scarcest}."
    if most:
        yield "This is most of the data, so consider asking for fewer cells of each."


def _on_small_groups(groups: Mapping[str, Rows], at_least: int) -> Iterator[str]:
    small = [f"{name} ({len(rows):,})" for name, rows in groups.items() if len(rows) < at_least]
    if small:
        more = f" and {len(small) - MOST_NAMED:,} more" * (len(small) > MOST_NAMED)
        yield f"The data has fewer than {at_least:,} of {', '.join(small[:MOST_NAMED])}{more}:"
        yield "there, half of the cells (rounded down) count as enough."


def _on_settings(like: Sketch) -> Iterator[str]:
    if like.settings.within is not None:
        yield f"Sketches are drawn within each level of {like.settings.within}."
    if kept := len(like.settings.keep):
        yield f"Each sketch includes the {_cells(kept)} that you keep."


def _cells(count: int) -> str:
    return f"{count:,} cell{'s' * (count != 1)}"
