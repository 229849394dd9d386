"""How many cells of each group a sketch should hold. Groups may overlap."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Rows, positions_by_code
from explorer.data.labels import Labels
from explorer.errors import InputError
from explorer.measures.composition import present_types


def check_at_least(at_least: int) -> None:
    if isinstance(at_least, bool) or not isinstance(at_least, Integral) or at_least < 1:
        raise InputError(f"Cannot ask for {at_least!r} cells of every type. Use a whole number, 1 or above.")


def rows_by_type(labels: Labels, rows: Rows) -> dict[str, Rows]:
    """The types among `rows`, rarest first."""
    types = present_types(labels, rows)
    if not len(types):
        raise InputError("No cell has a label, so there are no types to count. Choose another label column.")
    by_code = positions_by_code(labels.codes[rows], len(labels.names))
    return {labels.names[code]: rows[by_code[code]] for code in types}


@dataclass(frozen=True, eq=False)
class Goal:
    names: tuple[str, ...]
    members: csr_array  #: a row for each cell of the file, and a column for each group
    wanted: Array  #: at least 1, and no more than the group has

    @classmethod
    def of(cls, groups: Mapping[str, Rows], wanted: Mapping[str, int], cells: int) -> Goal:
        """Of the groups that any cells are wanted of."""
        names = tuple(name for name in groups if wanted[name])
        rows = np.concatenate([groups[name] for name in names])
        columns = np.repeat(np.arange(len(names)), [len(groups[name]) for name in names])
        members = csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=(cells, len(names)))
        return cls(names, members, np.array([wanted[name] for name in names]))

    def scarcest(self, rows: Rows) -> tuple[float, str]:
        """The group of which `rows` hold the least share of what is wanted: that share, and its name."""
        shares = self.members[rows].sum(axis=0) / self.wanted
        return float(shares.min()), self.names[shares.argmin()]

    def reached(self, order: Rows) -> tuple[int, str]:
        """For rows that meet the goal: how many of the first do so, and the last group to get there."""
        places = self.members[order].tocsc()
        places.sort_indices()
        enough = places.indices[places.indptr[:-1] + self.wanted - 1]
        return int(enough.max()) + 1, self.names[enough.argmax()]
