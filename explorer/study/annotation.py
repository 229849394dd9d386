"""The user's names for cells: one name or none for each cell of the file."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Rows
from explorer.data.labels import Labels
from explorer.data.palette import MISSING_COLOR, palette
from explorer.errors import InputError
from explorer.io.contents import natural, unused

MOST_NAMES, LONGEST_NAME = 10_000, 200


@dataclass(frozen=True, eq=False)
class Annotation:
    """`names[codes[row]]` is a cell's name, and -1 is none. Names are in alphabetical order, and each has
    at least one cell. An edit gives a new annotation."""

    codes: Array
    names: tuple[str, ...] = ()
    colors: tuple[str, ...] = ()

    @classmethod
    def empty(cls, n_cells: int) -> Annotation:
        return cls(np.full(n_cells, -1, np.int32))

    @classmethod
    def of(cls, codes: Array, names: Any, colors: Mapping[str, str]) -> Annotation:
        """From codes into `names`, which may repeat or have no cells. A name without a colour gets one."""
        counts = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(names) + 1)[1:]
        used = sorted(
            {names[code] for code in np.flatnonzero(counts)}, key=lambda name: (natural(name), name)
        )
        if len(used) > MOST_NAMES:
            raise InputError(f"That makes {len(used):,} names, and the limit is {MOST_NAMES:,}.")
        taken = {colors.get(name) for name in used}
        spare = (color for color in palette(2 * len(used)) if color not in taken)
        recoded = np.append(pd.Index(used, dtype=object).get_indexer(names), -1).astype(np.int32)
        return cls(recoded[codes], tuple(used), tuple(colors.get(name) or next(spare) for name in used))

    @classmethod
    def from_labels(cls, labels: Labels) -> Annotation:
        codes = np.where(labels.codes == labels.missing, -1, labels.codes)
        return cls.of(codes, labels.names, dict(zip(labels.names, labels.colors, strict=True)))

    def __bool__(self) -> bool:
        return bool(self.names)

    @cached_property
    def color_of(self) -> dict[str, str]:
        return dict(zip(self.names, self.colors, strict=True))

    @cached_property
    def labels(self) -> Labels:
        """The names as a label column. Cells without one are its missing group."""
        none = len(self.names)
        codes = np.where(self.codes < 0, none, self.codes).astype(np.int32)
        names = (*self.names, unused("(unnamed)", self.names))
        return Labels(codes, names, (*self.colors, MISSING_COLOR), none)

    def table(self) -> pd.DataFrame:
        """A row for each name: name, color and cells."""
        cells = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        return pd.DataFrame({"name": self.names, "color": self.colors, "cells": cells})

    def rows(self, name: str) -> Rows:
        return np.flatnonzero(self.codes == self.names.index(name)) if name in self.names else np.arange(0)

    def same_as(self, other: Annotation) -> Array:
        """Flags the cells that have the same name in both, or none in both."""
        theirs = {name: code for code, name in enumerate(other.names)}
        recoded = [theirs.get(name, -2) for name in self.names]
        return np.array([*recoded, -1], np.int32)[self.codes] == other.codes

    def part(self, rows: Rows) -> Annotation:
        """The names of the given rows only."""
        return Annotation.of(self.codes[rows], self.names, self.color_of)

    def with_part(self, rows: Rows, part: Annotation) -> Annotation:
        """With `rows` named as in `part`, which has a cell for each. Names in use keep their colours."""
        codes = self.codes.copy()
        codes[rows] = np.where(part.codes < 0, -1, part.codes + len(self.names))
        return Annotation.of(codes, self.names + part.names, part.color_of | self.color_of)

    def named(self, rows: Rows, name: str, color: str = "") -> Annotation:
        """With `rows` called `name`. A new name takes `color`, unless other cells have that."""
        codes, name = self.codes.copy(), checked_name(name)
        codes[rows] = -1
        free = color not in Annotation.of(codes, self.names, self.color_of).colors
        codes[rows] = len(self.names)
        return Annotation.of(codes, (*self.names, name), {name: color if free else ""} | self.color_of)

    def renamed(self, old: tuple[str, ...], new: str) -> Annotation:
        """Several names merge, as does a name that becomes one in use."""
        rows = np.concatenate([self.rows(name) for name in old])
        return self.named(rows, new, self.color_of.get(old[0], ""))

    def recoloured(self, colors: Mapping[str, str]) -> Annotation:
        return Annotation(
            self.codes, self.names, tuple(map(colors.get, self.names, self.colors, strict=True))
        )

    def without(self, names: tuple[str, ...]) -> Annotation:
        return self.cleared(np.concatenate([self.rows(name) for name in names]))

    def cleared(self, rows: Rows) -> Annotation:
        return self.with_part(rows, Annotation.empty(len(rows)))

    def filled_from(self, other: Annotation) -> Annotation:
        """With the names of `other` on the cells that have none."""
        rows = np.flatnonzero(self.codes < 0)
        return self.with_part(rows, other.part(rows))


@dataclass(frozen=True, eq=False)
class Edit:
    """What one action did. It can be applied or taken back later, and spares what others did meanwhile."""

    rows: Rows
    before: Annotation  #: of `rows`
    after: Annotation
    colors: Mapping[str, tuple[str, str]]  #: name -> its colour before and after

    @classmethod
    def between(cls, before: Annotation, after: Annotation) -> Edit:
        rows, now = np.flatnonzero(~before.same_as(after)), after.color_of
        colors = {
            name: (old, now[name]) for name, old in before.color_of.items() if now.get(name, old) != old
        }
        return cls(rows, before.part(rows), after.part(rows), colors)

    def __bool__(self) -> bool:
        return bool(len(self.rows) or self.colors)

    def reversed(self) -> Edit:
        colors = {name: (new, old) for name, (old, new) in self.colors.items()}
        return Edit(self.rows, self.after, self.before, colors)

    def applied(self, names: Annotation) -> Annotation:
        untouched = np.flatnonzero(names.part(self.rows).same_as(self.before))
        colors = {name: new for name, (old, new) in self.colors.items() if names.color_of.get(name) == old}
        return names.with_part(self.rows[untouched], self.after.part(untouched)).recoloured(colors)


def checked_name(text: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Type a name of 1 to {LONGEST_NAME} letters first.")
    return name
