"""Lists of cells, ours and those of other tools: barcodes or row numbers, as text or .npy."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from explorer.arrays import Array, Rows
from explorer.errors import InputError
from explorer.io.columns import coded, read_columns
from explorer.io.contents import unused
from explorer.io.spreadsheet import from_table
from explorer.io.stamps import explained
from explorer.io.text import WrongTable, open_table
from explorer.runtime.progress import silent

#: What a list of bare numbers holds: rows counted from 0 or from 1, or cell IDs. None is not said.
type Base = Literal[0, 1, "ids"] | None

#: How text begins that a spreadsheet would run. Our tables put an apostrophe before it.
FORMULA = r"\s*(=|[-+@][\s\S])"

#: How Excel saves TRUE, in several languages.
_TRUE = ("true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")

MOST_LIST_BYTES = 4 << 30


class UnknownBase(InputError):
    """A list holds bare numbers, and nobody has said what they count from."""

    could_be_ids = False


class Cells(NamedTuple):
    """The data that a list or a label table refers to."""

    name: str
    ids: pd.Index
    files: Mapping[str, int]  #: the number of cells in each, in order


def listed_rows(path: Path, cells: Cells, base: Base) -> Rows:
    """The distinct rows that a file lists, ascending."""
    with explained(path.name):
        return from_table(path, silent, lambda text: _listed_rows(text, cells, base)).result


def _listed_rows(path: Path, cells: Cells, base: Base) -> Rows:
    table = _read(path, cells.ids)
    if table.empty:
        raise WrongTable(f"{path.name} is empty. Give one barcode or row number on each line.")
    header = table.iloc[0].str.strip().tolist()
    if "row_0based" in header or "row_1based" in header:
        named = table.iloc[1:].set_axis(header, axis=1)
        named = named.loc[:, ~named.columns.duplicated()]
        if "in_sketch" in named:
            named = named[named["in_sketch"].str.strip().str.lower().isin(_TRUE)]
        rows = rows_at_positions(cells, named, path.name)
    else:
        rows = _from_list(cells, _listing_column(cells, table, path.name), base, path.name)
    if not len(rows):
        raise WrongTable(f"{path.name} lists no cells. Give one barcode or row number on each line.")
    return np.unique(rows)


def _read(path: Path, ids: pd.Index) -> pd.DataFrame:
    """Every field as the text that it is, the header included."""
    try:
        if path.stat().st_size > MOST_LIST_BYTES:
            raise InputError(f"{path.name} is over 4 GB, too large for a list of cells. Choose another file.")
        if path.suffix.lower() == ".npy":
            return pd.DataFrame({0: np.load(path).ravel().astype(str)})
        with open_table(path, list_of=ids) as table:
            columns = read_columns(table, table.headless().whole()).columns
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from error
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path.name} is not a list of cells ({str(error).strip()}). "
            "Save it as UTF-8 text, with one barcode or row number on each line."
        ) from error
    fields = pd.DataFrame({at: column.cast("string").to_pandas() for at, column in enumerate(columns)})
    if len(fields) == 1 and fields.iloc[0].str.strip().isin(ids).sum() > 1:  # all on one line
        return fields.T
    return fields[np.any([coded(column)[0] >= 0 for column in columns], axis=0)]


def _listing_column(cells: Cells, table: pd.DataFrame, name: str) -> pd.Series:
    """The column that lists cells, without its header."""
    columns = [_as_written(cells.ids, table[at]) for at in table]
    # R's write.csv and pandas both number the lines.
    numbered = len(columns) == 2 and table.iat[0, 0] == "" and _are_numbers(table[0].iloc[1:])
    if numbered or len(columns) == 1:
        values = columns[-1]
    elif not (values := max(columns, key=lambda column: column.isin(cells.ids).sum())).isin(cells.ids).any():
        raise WrongTable(
            f"{name} has {len(columns)} columns, and none holds barcodes of {cells.name}. "
            "Keep one column, or head the row numbers with row_0based or row_1based."
        )
    # A first line that looks like a barcode is a cell, so that an unknown one is reported.
    first = values.iloc[0]
    is_cell = first in cells.ids or re.search(r"[ACGT]{8}|\d\d|^[-+]?\d", first)
    unnamed = first == "0" and values.name == 1  # what pandas calls a column without a name
    return values if is_cell and not unnamed else values.iloc[1:]


def _as_written(ids: pd.Index, values: pd.Series) -> pd.Series:
    """Without the padding, or the apostrophe that keeps a spreadsheet from running an ID."""
    plain = values.str.replace(f"^'(?={FORMULA})", "", regex=True).str.strip()
    changed = plain != values
    return plain.mask(changed & values.isin(ids), values) if changed.any() else values


def _numbers(values: pd.Series | pd.Index) -> Array:
    """NaN for what is not a number."""
    return pd.to_numeric(values.astype(object), errors="coerce").to_numpy(np.float64)


def _are_numbers(values: pd.Series) -> bool:
    numbers = _numbers(values)
    return bool((np.isfinite(numbers) & (numbers == np.rint(numbers))).all())


def _from_list(cells: Cells, values: pd.Series, base: Base, name: str) -> Rows:
    if base != "ids" and len(values) and _are_numbers(values):
        if base is not None:
            return _rows(values, base, len(cells.ids), name)
        are_ids = values.isin(cells.ids).all()
        could_be_rows = _numbers(values).max() <= len(cells.ids) and not values.str.match(r"0\d").any()
        if could_be_rows or not are_ids:
            choices = "from 0 (Python) or from 1 (R)" + (", or are cell IDs" if are_ids else "")
            error = UnknownBase(f"{name} lists numbers. Say whether they are rows that count {choices}.")
            error.could_be_ids = bool(are_ids)
            raise error
    ids = cells.ids
    unknown = values[~values.isin(ids)]
    if len(unknown):
        raise (WrongTable if len(unknown) == len(values) else InputError)(
            f"{len(unknown):,} of the {len(values):,} barcodes in {name} are not in {cells.name}: "
            f"the list has {unknown.iloc[0][:80]!r}, and the data has {ids[0]!r}. "
            "Use a list made from this data."
        )
    rows = np.flatnonzero(ids.isin(values))
    if not ids[rows].is_unique:
        raise InputError(
            f"The barcode {ids[rows][ids[rows].duplicated()][0]!r} belongs to several cells, so {name} is "
            "ambiguous. Use the sketch's CSV, or a list of row numbers."
        )
    return rows


def _rows(values: pd.Series, base: int, count: int | Array, name: str) -> Rows:
    if not _are_numbers(values):
        raise InputError(f"Some rows in {name} are not whole numbers. Correct them, or list barcodes.")
    rows = _numbers(values) - base
    outside = (rows < 0) | (rows >= count)
    if outside.any():
        raise InputError(
            f"{name} lists row {values[outside].iloc[0]}, which the data does not have when rows count from "
            f"{base}. Check that, and that the list was made from this data."
        )
    return rows.astype(np.int64)


def rows_at_positions(cells: Cells, table: pd.DataFrame, name: str) -> Rows:
    """The row that each line of one of our tables stands for. Its IDs, if it has any, must agree."""
    base = 0 if "row_0based" in table else 1
    starts, file = np.array([0, len(cells.ids)]), np.zeros(len(table), dtype=np.int64)
    if "source_file" in table:
        starts = np.cumsum([0, *cells.files.values()])
        numbered: list[str] = []  # lists of format 1 told files of one name apart by number, not by folder
        for own in cells.files:
            numbered.append(unused(own.rpartition("/")[2], numbered))
        places = {own: place for names in (numbered, cells.files) for place, own in enumerate(names)}
        file = _as_written(cells.ids, table["source_file"]).map(places).fillna(-1).to_numpy(np.int64)
        if (file < 0).any():
            missing = table["source_file"][file < 0].iloc[0]
            raise InputError(f"{name} lists cells of {missing}, which is not open. Open the same files.")
    rows = starts[file] + _rows(table[f"row_{base}based"], base, np.diff(starts)[file], name)
    if "cell_id" in table:
        listed = _as_written(cells.ids, table["cell_id"]).to_numpy()
        wrong = np.flatnonzero(listed != cells.ids[rows].to_numpy())
        wrong = wrong[~_respelled_by_excel(listed[wrong], cells.ids[rows[wrong]])]
        if len(wrong):
            raise InputError(
                f"{name} has {listed[wrong[0]]!r} in a row where {cells.name} has "
                f"{cells.ids[rows[wrong[0]]]!r}. "
                "Open the file that it was made from, or list barcodes only."
            )
    return rows


def _respelled_by_excel(listed: Array, ids: pd.Index) -> Array:
    """Excel takes IDs of digits for numbers: 007 becomes 7, and a long one 1.23457E+18."""
    written = pd.Series(listed, dtype=object).str.replace(",", ".")
    rounded = written.str.contains(r"[Ee]\+").to_numpy(bool)
    return np.isclose(_numbers(written), _numbers(ids), rtol=np.where(rounded, 1e-5, 1e-14), atol=0)
