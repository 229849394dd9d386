"""What a sampler is, and what it receives."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from explorer.arrays import Mask, Points, Rows
from explorer.data.dataset import Dataset
from explorer.errors import InputError
from explorer.runtime.progress import Progress
from explorer.samplers.memo import Memo


@dataclass(frozen=True, eq=False)
class Request:
    """One draw from one pool of cells: all usable cells, or those of one level of a column.

    A sampler works in positions within the pool, so it never meets a cell that is left out.
    """

    points: Points  #: the pool's coordinates: finite, C-ordered, never written to
    rows: Rows  #: the pool's rows in the data set, ascending
    all_points: Points  #: the coordinates of all pools together
    all_rows: Rows
    size: int  #: how many cells to add: at least 1, at most the number that are free
    chosen: Rows  #: positions that are in the sketch already, ascending
    entropy: tuple[int, ...]  #: NumPy's seed sequence: the user's seed, then the level's number if any
    options: Mapping[str, Any]  #: every option of the sampler, checked and with defaults filled in
    dataset: Dataset | None  #: has expression if the sampler says that it needs it
    progress: Progress
    memo: Memo
    pool: Hashable  #: tells this pool from others in the memo

    def generator(self) -> np.random.Generator:
        """A new generator, which gives the same numbers for the same seed and level."""
        return np.random.default_rng(self.entropy)

    def free(self) -> Mask:
        """A new array that flags the positions not chosen already."""
        free = np.ones(len(self.points), dtype=bool)
        free[self.chosen] = False
        return free

    def remember[T](self, key: Hashable, compute: Callable[[], T], version: Hashable = None) -> T:
        """`compute()`, kept for later draws from this pool while memory allows.

        `key` names the sampler and the settings that the value depends on. Put a setting in `version` instead
        if only its latest value is worth keeping. Calls may nest, but only on the sampler's own thread.
        """
        return self.memo.remember((self.pool, key), compute, version)


@dataclass(frozen=True)
class Option:
    """A setting of one sampler: one of some words, or a whole number in a range."""

    name: str
    label: str
    help: str
    default: str | int | None  #: None lets the sampler decide
    choices: tuple[str, ...] | range

    def checked(self, value: Any) -> str | int | None:
        """`value` as the sampler takes it. Numbers may come as text, as they do from a command line."""
        if value is None:
            return self.default
        if isinstance(self.choices, tuple):
            if isinstance(value, str) and value in self.choices:
                return value
            allowed = "one of " + ", ".join(self.choices)
        else:
            whole = value.isdecimal() if isinstance(value, str) else isinstance(value, Integral)
            if whole and int(value) in self.choices:
                return int(value)
            allowed = f"a whole number from {self.choices[0]:,} to {self.choices[-1]:,}"
        raise InputError(f"The option {self.name!r} cannot be {value!r}. Use {allowed}.")


@dataclass(frozen=True)
class Sampler:
    """An entry of the registry."""

    title: str
    description: str  #: one line, in a biologist's words
    pick: Callable[[Request], Rows]  #: exactly `request.size` distinct free positions
    options: tuple[Option, ...] = ()
    needs_expression: bool = False
    needs_points: bool = True  #: False where the values of the coordinates change nothing
    ordered: bool = False  #: picks come best first, and a smaller sketch is a prefix of a larger one
    seeded: bool = True  #: False where the seed changes nothing

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A checked value for every option."""
        names = [option.name for option in self.options]
        for name in given:
            if name not in names:
                remedy = f"Its options are: {', '.join(names)}." if names else "It takes none."
                raise InputError(f"The {self.title} sampler has no option {name!r}. {remedy}")
        return {option.name: option.checked(given.get(option.name)) for option in self.options}
