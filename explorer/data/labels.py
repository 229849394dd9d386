"""A column of cell labels, as codes with a name and a colour each."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Rows
from explorer.data.dataset import Dataset
from explorer.data.palette import MISSING_COLOR, hex_color, palette
from explorer.errors import InputError
from explorer.io.contents import natural, some, unused

#: Columns with more levels than this are IDs or measurements, and are not offered as labels.
MAX_LEVELS = 1000
MISSING_NAME = "Unlabelled"

#: What label columns are called, best first. Names are compared in lower case without punctuation.
_LIKELY = [
    re.compile(pattern)
    for pattern in (
        r"^celltypes?$",
        r"celltype|cellontologyclass|cellline|cellclass",
        r"annot|label|subclass|^(cell)?(type|class|ident|identity)$|activeident|population|majorityvoting",
        r"cluster|leiden|louvain|snnres",
    )
]
_NOT_TYPES = re.compile(
    r"batch|sample|donor|patient|subject|individual|mouse|origident|library|lane|plate|well|channel|replicate"
    r"|dataset|study|file|barcode|condition|treatment|stim|disease|genotype|sex|gender|^age|time|^day|phase"
    r"|chemistry|assay|organism|species|doublet|^qc|termid|colou?r|score|prob"
)
_MEASURED = re.compile(
    r"^(n|num|numberof|total)(genes?|counts?|umis?|features?|reads?)|counts?$|^(pct|percent)"
)


@dataclass(frozen=True, eq=False)
class Labels:
    """`names[codes[row]]` is the label of a row. Names are distinct."""

    codes: Array  #: int32, never negative
    names: tuple[str, ...]
    colors: tuple[str, ...]  #: "#rrggbb"
    missing: int | None = None  #: the code of the cells without a label

    def counts(self, rows: Rows) -> Array:
        """How many of `rows` have each label."""
        return np.bincount(self.codes[rows], minlength=len(self.names))

    def of(self, rows: Rows) -> Labels:
        """The labels of the given rows only."""
        return replace(self, codes=self.codes[rows])

    def categorical(self) -> pd.Categorical:
        """With the unlabelled group, which comes last, as missing values."""
        codes = np.where(self.codes == self.missing, -1, self.codes)
        return pd.Categorical.from_codes(codes, pd.Index(self.names[: self.missing], dtype=object))


def labels_from(values: Any, colors: Mapping[str, str] | None = None) -> Labels:
    """Labels from any sequence. Missing and blank values form one group of their own, which comes last."""
    column = pd.Series(values)
    codes, levels = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    texts = [_text(level) for level in levels]
    names = [name for name in dict.fromkeys(texts) if name.strip()]
    if pd.api.types.is_numeric_dtype(column.dtype):
        names = [texts[place] for place in np.argsort(levels)]
    elif not isinstance(column.dtype, pd.CategoricalDtype):
        names.sort(key=natural)
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of.get(text, len(names)) for text in (*texts, "")], np.int32)[codes]
    given = colors or {}
    taken = {*given.values()}
    spare = (color for color in palette(len(names) + len(taken)) if color not in taken)
    shades = [given.get(name) or next(spare) for name in names]
    if not (codes == len(names)).any():
        return Labels(codes, tuple(names), tuple(shades))
    return Labels(codes, (*names, unused(MISSING_NAME, names)), (*shades, MISSING_COLOR), len(names))


def labels_of(dataset: Dataset, column: str) -> Labels:
    """A column of `obs`, in the file's own colours if it has any."""
    if column not in dataset.obs.columns:
        offered = some(label_columns(dataset), 12)
        remedy = f"Choose one of: {offered}." if offered else "It has no label columns; join a label table."
        raise InputError(f"{dataset.source.name} has no column {column!r}. {remedy}")
    colors = dataset.colors.get(column)
    if colors is None and (pair := _saved_names(dataset)) and pair[0] == column:
        given = dataset.obs[pair[1]].groupby(dataset.obs[column], observed=True).first().dropna()
        colors = {name: hex_color(color) or "" for name, color in given.items()}
    return labels_from(dataset.obs[column], colors)


def labels_for(dataset: Dataset, given: Any, what: str) -> Labels:
    """From the name of a column, or from a label for each cell."""
    if isinstance(given, str):
        return labels_of(dataset, given)
    if not isinstance(given, Labels) and np.ndim(given) != 1:
        raise InputError(f"{what} must be the name of a column, or a flat list with a label for each cell.")
    labels = given if isinstance(given, Labels) else labels_from(np.asarray(given))
    if len(labels.codes) != dataset.n_cells:
        raise InputError(f"{what} has {len(labels.codes):,} cells and the data has {dataset.n_cells:,}.")
    return labels


def _saved_names(dataset: Dataset) -> tuple[str, str] | None:
    """The columns of names and of their colours, if the label table is one of names that the app wrote."""
    columns = {re.sub(r" \(\d+\)$", "", name).lower(): name for name in dataset.table_columns}
    if not {"name", "color"} <= set(columns) or not {columns["name"], columns["color"]} <= set(dataset.obs):
        return None
    return columns["name"], columns["color"]


def label_columns(dataset: Dataset) -> list[str]:
    """The columns that sort cells into groups: text, categories, flags and cluster numbers."""
    saved = (_saved_names(dataset) or ())[:1]
    return [name for name, column in dataset.obs.items() if name in saved or _levels(name, column)]


def crowded_columns(dataset: Dataset) -> dict[str, int]:
    """The columns that would be labels but for their many levels, with the number of those."""
    found = {}
    for name, column in dataset.obs.items():
        named = any(words.search(_plain(name)) for words in _LIKELY)
        if isinstance(column.dtype, pd.CategoricalDtype) or (named and column.dtype.kind == "O"):
            with suppress(TypeError):  # lists or other values that cannot be compared
                found[name] = len(_present(column))
    return {name: levels for name, levels in found.items() if levels > MAX_LEVELS}


def numeric_columns(dataset: Dataset) -> list[str]:
    """The columns that can colour a map on a scale."""
    return [name for name, column in dataset.obs.items() if column.dtype.kind in "iuf"]


def guess_label_column(dataset: Dataset) -> str | None:
    """The column most likely to hold cell types, or None if all look like batches or measurements."""
    if saved := _saved_names(dataset):
        return saved[0]
    ranked = []
    for place, (name, column) in enumerate(dataset.obs.items()):
        plain = _plain(name)
        rank = next((rank for rank, words in enumerate(_LIKELY) if words.search(plain)), len(_LIKELY))
        unlikely, unnamed = bool(_NOT_TYPES.search(plain)), rank == len(_LIKELY)
        if unnamed and (unlikely or column.dtype.kind in "biuf"):
            continue
        levels = _levels(name, column)
        if levels > 1 or (levels and not unnamed):
            ranked.append((name not in dataset.table_columns, levels == 1, unlikely, rank, place, name))
    return min(ranked)[-1] if ranked else None


def _levels(name: str, column: pd.Series) -> int:
    """How many groups a column makes, or 0 if it is not a column of labels."""
    if column.dtype.kind not in "Obiuf":
        return 0
    try:
        if len(_present(column.iloc[: 4 * MAX_LEVELS])) > MAX_LEVELS:
            return 0
        levels = _present(column)
    except TypeError:  # lists or other values that cannot be compared
        return 0
    named = any(words.search(_plain(name)) for words in _LIKELY)
    if column.dtype.kind in "iuf":
        whole = (np.asarray(levels, float).round() == np.asarray(levels, float)).all()
        few = len(levels) <= min(100, len(column) / 2)
        if not whole or _MEASURED.search(_plain(name)) or not (named or few):
            return 0
    is_id = not named and len(levels) == len(column) > 1
    return 0 if is_id or len(levels) > MAX_LEVELS else len(levels)


def _present(column: pd.Series) -> Any:
    """Its distinct values. Of categories only the codes, since pandas would index a million barcodes."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.flatnonzero(np.bincount(column.array.codes.astype(np.intp) + 1)[1:])
    levels = column.unique()
    return levels[~pd.isna(levels)]


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _text(level: Any) -> str:
    """Cluster numbers become floats when one is missing; they are still written as whole numbers."""
    return str(int(level)) if isinstance(level, float | np.floating) and level.is_integer() else str(level)
