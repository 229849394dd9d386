"""What every reader gives: the parts of one file, with nothing chosen or checked yet."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.arrays import Mask
from explorer.io.matrices import Matrix


@dataclass(frozen=True, eq=False)
class Contents:
    name: str  #: without folders
    obs: pd.DataFrame  #: indexed by cell ID
    var: pd.DataFrame = field(default_factory=pd.DataFrame)
    matrices: Mapping[str, Matrix] = field(default_factory=dict)  #: "X", "raw", "layers/NAME"
    raw_var: pd.DataFrame | None = None
    obsm: Mapping[str, Matrix | pd.DataFrame] = field(default_factory=dict)
    uns: Mapping[str, Any] = field(default_factory=dict)  #: colours, "log1p" and the name of the weights
    notes: tuple[str, ...] = ()
    called: Mask | None = None  #: the barcodes that the file's own tool took for cells
    assays: Mapping[str, Contents] = field(default_factory=dict)  #: other modalities, on the same rows
    variant: str | None = None  #: what X is called, where it is one of several matrices that could be read
    variants: tuple[str, ...] = ()  #: the others, which may have other cells and are read only if asked for

    def features(self, matrix: str) -> pd.DataFrame:
        """The table that describes the columns of one of `matrices`."""
        return self.raw_var if matrix == "raw" and self.raw_var is not None else self.var


def named(names: Any, /, **columns: Any) -> pd.DataFrame:
    """A table indexed by `names`, as text."""
    return pd.DataFrame(columns, index=pd.Index(list(map(str, np.asarray(names, object))), dtype=object))


def numbered(count: int) -> pd.Index:
    """Names from "0" up, without a Python object for each."""
    return pd.Index(pd.arrays.ArrowStringArray(pa.array(np.arange(count)).cast(pa.large_string())))


def matching(asked: str | None, names: Iterable[str]) -> str | None:
    """The matrix that `asked` means: by its whole name, or else the first with that last part."""
    if asked is None or asked in (names := list(names)):
        return asked
    return next((name for name in names if f"/{name}".endswith(f"/{asked.removeprefix('layers/')}")), None)


def unused(name: str, taken: Iterable[Any]) -> str:
    """`name`, or the first of "name (2)", "name (3)" and so on that is not taken."""
    taken, candidate, number = set(taken), name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def some(names: Iterable[Any], count: int = 3) -> str:
    """The first few names, for a message."""
    shown = [str(name) for name, _ in zip(names, range(count + 1), strict=False)]
    return ", ".join(shown[:count]) + (", ..." if len(shown) > count else "")


def natural(name: str) -> list[Any]:
    """Sorts "T2" before "T10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
