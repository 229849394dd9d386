"""Text tables and sheets: an expression matrix either way round, its long form, or coordinates."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from explorer.errors import InputError
from explorer.io import not_genes
from explorer.io.columns import typed
from explorer.io.contents import Contents, named, numbered, some, unused
from explorer.io.grid import read_grid
from explorer.io.long_form import long_form, read_long_form
from explorer.io.matrices import in_memory, stacked
from explorer.io.numbers import MISSING, is_number, looks_numeric
from explorer.io.orientation import ID_HEADING, cells_in_rows, heading_kind, imaged_cells, names_kind
from explorer.io.sifting import EDGE, sifted
from explorer.io.spreadsheet import from_table
from explorer.io.text import Table, WrongTable, open_table
from explorer.runtime.progress import Progress

#: Columns that are annotations whichever way round the table is, and may hold both numbers and text.
_ANNOTATION = re.compile(
    r"start|end|strand|chr(om(osome)?)?|(gene_?)?length|entrez.*|total|sum"
    r"|clusters?|batch|labels?|n(count|feature)_rna|fov",
    re.IGNORECASE,
)
_ANONYMOUS = re.compile(r"[VX]?\d+")
_TOTAL = re.compile(r"(grand )?totals?|sum", re.IGNORECASE)

#: What R and pandas call row numbers that were saved, read as a column and saved again.
_ROW_NUMBERS = re.compile(r"|X(\.\d)?|\.\.\.\d|Unnamed: \d(\.\d)?|index|level_0|row|#|No\.?")

#: A table of signed numbers without names is taken for coordinates up to this many columns.
ANONYMOUS_DIMENSIONS = 512


def read_table(path: Path, cells_in: str | None, progress: Progress, matrix: str | None = None) -> Contents:
    """`matrix` may name a sheet."""
    found = from_table(
        path,
        progress,
        lambda text: _read_text(text, cells_in, progress),
        lambda contents: names_kind(contents.var.index) < 0,
        matrix,
        is_matrix=True,
    )
    notes = (*found.notes, *found.result.notes)
    return replace(found.result, notes=notes, variant=found.sheet if found.sheet == matrix else None)


def _read_text(path: Path, cells_in: str | None, progress: Progress) -> Contents:
    with open_table(path, progress) as table:
        notes = [f"Lines above the table are not used: {some(line[:40] for line in table.titles)}."]
        notes = notes if table.titles else []
        headed = _has_header(table)
        table = table if headed else table.headless()
        header = table.first
        empty = [at for at in range(table.width) if not header[at] and not any(table.column(at))]
        used = np.setdiff1d(np.arange(table.width), empty).tolist()
        text = _text_columns(table, used, headed) if used else []
        numeric = np.setdiff1d(used, text).tolist()
        _check_columns(table, numeric)
        if form := long_form(table, [at for at in text if not _ANNOTATION.fullmatch(header[at])], numeric):
            contents = read_long_form(table, form, cells_in)
            return replace(contents, notes=(*contents.notes, *notes))
        worded = _rows_of_text(table, text, numeric) if headed else []
        headers = [header, *(table.sample[row] for row in worded)]
        others = sorted(text + empty)
        pieces, texts = read_grid(table.without(worded) if worded else table, others)
    if not texts:
        raise WrongTable(f"{table.name} has no rows of numbers. Check the file.")
    fields = np.array(texts, dtype=object)
    header, columns = _column_table(headers, text, numeric, table.delimiter)
    columns = columns if headed else named(numbered(len(numeric)))
    rows = _row_table(header, {at: fields[:, others.index(at)] for at in text}, len(fields), table.delimiter)
    if len(rows) > 1 and _TOTAL.fullmatch(rows.index[-1]):
        notes.append(f"The last row of {table.name}, {rows.index[-1]}, is not used.")
        rows, pieces[-1] = rows.iloc[:-1].copy(), pieces[-1][:-1]
    names = columns.index.tolist()
    if len(names) == 1 and rows.index.nunique() < len(rows) / 2:
        raise WrongTable(
            f"{table.name} has one column of numbers, beside names that repeat. "
            "A table with a row for each count needs a column of cells and one of genes."
        )
    if cells_in != "columns" and (spaces := _spaces(names, rows, pieces)):
        return replace(_coordinates(table.name, rows, names, spaces, pieces), notes=tuple(notes))
    corner = rows.index.name or ""
    by_row = cells_in == "rows" if cells_in else cells_in_rows(table.name, corner, rows.index, names)
    notes.insert(0, f"In {table.name}, each {'row' if by_row else 'column'} is read as a cell.")
    values, rows = stacked(pieces), rows.rename_axis(None)
    pieces.clear()
    obs, var, values = (rows, columns, values) if by_row else (columns, rows, values.T.tocsr())
    return sifted(table.name, obs, var, {"X": values}, notes)


def _check_columns(table: Table, numeric: list[int]) -> None:
    if not numeric:
        raise WrongTable(
            f"{table.name} has no columns of numbers. If it holds labels, open the matrix and give this "
            "file as its label table."
        )
    if len(numeric) == 3 and table.sample[0][0] == "N_unmapped":
        raise InputError(
            f"{table.name} is STAR's count of one sample, with a column for each strandedness. "
            "Put the right column of every cell's file into one table, and open that."
        )


def _has_header(table: Table) -> bool:
    """A first row of numbers is a header only if they can be names: whole, and all different."""
    if table.short or not table.first[0] or heading_kind(table.first[0]):
        return True
    is_a_row = names_kind(table.first[:1]) or table.first[0] == "N_unmapped"
    above_numbers = [
        text for text, below in zip(table.first, table.sample[0], strict=True) if looks_numeric(below)
    ]
    if not above_numbers or not all(looks_numeric(text) or text in MISSING for text in above_numbers):
        return True
    names = all(text.isdigit() and len(text) < 100 for text in above_numbers) and len(
        set(above_numbers)
    ) == len(above_numbers)
    counting = (
        names and (np.diff([int(text) for text in above_numbers]) == 1).all() and len(above_numbers) > 2
    )
    many = len(above_numbers) > 20 and not is_a_row
    return bool(counting or (names and (many or ID_HEADING.fullmatch(table.first[0]))))


def _text_columns(table: Table, used: list[int], headed: bool) -> list[int]:
    """The columns that hold names or annotations rather than values."""
    header = table.first

    def is_text(place: int) -> bool:
        if is_number(table.sample[0][place]) and is_number(table.sample[-1][place]):
            return False
        present = [text for text in table.column(place) if text not in MISSING]
        if not_genes.AXIS.fullmatch(header[place]) and any(map(is_number, present)):
            return False
        return sum(not looks_numeric(text) for text in present) > len(present) / 2

    text = [at for at in used if _ANNOTATION.fullmatch(header[at]) or heading_kind(header[at]) or is_text(at)]
    text = sorted({*text, *(at for at in used[:4] if _numbers_the_rows(table, at))})
    first, values = used[0], table.column(used[0])
    if first in text or not headed:
        return text
    like_the_rest = not_genes.AXIS.fullmatch(header[first]) or _ANONYMOUS.fullmatch(header[first])
    distinct = len(set(values)) == len(values) > 5 and all(value.isdigit() for value in values)
    is_gene = re.fullmatch(r"[A-Z][A-Z\d-]+(?<!ID)", header[first]) and names_kind(header) < 0
    padded = any(re.fullmatch(r"0\d+", value) for value in values)
    if (
        padded
        or ID_HEADING.fullmatch(header[first])
        or (distinct and not like_the_rest and not names_kind([header[first]]) and not is_gene)
    ):
        return [first, *text]
    return text


def _numbers_the_rows(table: Table, place: int) -> bool:
    heading, texts = table.first[place], table.column(place)
    if not _ROW_NUMBERS.fullmatch(heading) or (heading == "X" and "Y" in table.first):
        return False
    are_distinct = len(set(texts)) == len(texts) > 5 and all(map(str.isdigit, texts))
    return are_distinct if heading else _counts_up(texts)


def _counts_up(texts: list[str]) -> bool:
    return len(texts) > 5 and any(
        texts == [str(start + row) for row in range(len(texts))] for start in (0, 1)
    )


def _rows_of_text(table: Table, text: list[int], numeric: list[int]) -> list[int]:
    """The rows near the top that hold words where the others have numbers: more headers, or annotations."""
    found: list[int] = []
    for row, fields in enumerate(table.sample[:-1][:EDGE]):
        name = fields[text[0]] if text else ""
        is_next = row == len(found)
        is_annotation = not_genes.describes_cells(name) or (
            " " in name and " " not in table.sample[-1][text[0]]
        )
        if not (is_next or is_annotation):
            continue
        present = [fields[at] for at in numeric if fields[at] not in MISSING]
        words = sum(
            not is_number(field) and field[0] != "#" and any(map(str.isalpha, field)) for field in present
        )
        names_the_index = (
            is_next and not present and heading_kind(name)
        )  # as pandas does below several headers
        if words > (0 if is_annotation else len(present) / 2) or names_the_index:
            found.append(row)
    return found


def _column_table(
    headers: list[list[str]], text: list[int], numeric: list[int], delimiter: str
) -> tuple[list[str], pd.DataFrame]:
    """The header that tells the columns apart best, and the columns' names and annotations."""
    header = max(headers, key=lambda fields: len({fields[at] for at in numeric}))
    columns = named([header[at] for at in numeric])
    for fields in headers:
        if fields is not header and any(fields[at] for at in numeric):
            name = fields[text[0]] if text and fields[text[0]] != header[text[0]] else ""
            texts = np.array([fields[at] for at in numeric], dtype=object)
            columns[unused(name or "group", columns.columns)] = _typed(texts, delimiter)
    return header, columns


def _typed(texts: np.ndarray, delimiter: str) -> np.ndarray | pd.Categorical:
    codes, distinct = pd.factorize(np.where(texts == "", None, texts))  # type: ignore[call-overload]
    return typed(codes, distinct, delimiter)


def _row_table(header: list[str], columns: dict[int, np.ndarray], count: int, delimiter: str) -> pd.DataFrame:
    """The rows' names and annotations. Row numbers and labels give way to a column of names beside them."""
    naming = [at for at in columns if not _ANNOTATION.fullmatch(header[at]) and any(columns[at])]
    imaged = imaged_cells(header, columns.__getitem__, list(columns))
    if imaged is not None:
        rows = named(imaged).rename_axis("cell")
    elif not naming:
        rows = pd.DataFrame(index=numbered(count))
    else:
        said = [at for at in naming if heading_kind(header[at]) or names_kind(columns[at])]
        said += [
            at for at in naming if _counts_up(list(columns[naming[0]][:100])) and _are_names(columns[at])
        ]
        place = said[0] if said and not _are_names(columns[naming[0]][:100]) else naming[0]
        rows = named(columns.pop(place)).rename_axis(header[place] or None)
    for at, texts in columns.items():
        if header[at] or not all(text.isdigit() or not text for text in texts):
            rows[unused(header[at] or f"column {at + 1}", rows.columns)] = _typed(texts, delimiter)
    return rows


def _are_names(texts: np.ndarray) -> bool:
    return len(set(texts)) > 0.9 * len(texts) and not all(map(is_number, texts))


def _spaces(columns: list[str], rows: pd.DataFrame, pieces: list[csr_array]) -> dict[str, list[int]]:
    """The columns that are coordinates, by space. Empty for an expression matrix."""
    axes = not_genes.spaces(columns, among_genes=False)
    if axes and len(columns) - sum(map(len, axes.values())) <= 30 and names_kind(rows.index) >= 0:
        places = set().union(*axes.values())
        rest = [name for at, name in enumerate(columns) if at not in places]
        genes = [name for name in rest if not not_genes.describes_cells(name)]
        if len(genes) <= 5 or names_kind(genes) >= 0:
            return axes
    one_stem = len({column.rstrip("0123456789") for column in columns}) == 1 and not names_kind(columns)
    anonymous = all(map(_ANONYMOUS.fullmatch, columns)) or (one_stem and names_kind(rows.index) > 0)
    if (
        anonymous
        and len(columns) <= ANONYMOUS_DIMENSIONS
        and names_kind(rows.index) >= 0
        and any((piece.data < 0).any() for piece in pieces)
    ):
        return {"coordinates": list(range(len(columns)))}
    return {}


def _coordinates(
    name: str, obs: pd.DataFrame, columns: list[str], spaces: dict[str, list[int]], pieces: list[csr_array]
) -> Contents:
    def dense(places: list[int]) -> np.ndarray:
        return np.concatenate([piece.toarray()[:, places] for piece in pieces])

    obs = obs.rename_axis(None)
    for place in sorted(set(range(len(columns))).difference(*spaces.values())):
        obs[unused(columns[place], obs.columns)] = dense([place])[:, 0]
    return Contents(name, obs, obsm={key: in_memory(dense(places)) for key, places in spaces.items()})
