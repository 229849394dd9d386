"""Narrow tables, read column by column as text: label tables, lists of cells and the long form."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from explorer.arrays import Array
from explorer.io import numbers
from explorer.io.contents import natural
from explorer.io.text import Block, Table, is_blank

#: Digits that are not a quantity: 007, a plate's well 1E3, or more than a float can hold.
_CODE = re.compile(r"\n(0\d+|\d+[Ee]\d+|\d{16,})\n")

#: More levels than this are IDs, whose order does not matter.
SORTED_LEVELS = 10_000


def read_columns(table: Table, block: Block, bare_na_is_missing: bool = False) -> pa.Table:
    """A block's rows as dictionary-encoded text. Blank lines and comments are skipped."""
    number, text = block
    delimiter, names = table.delimiter, [str(place) for place in range(table.width)]
    schema = pa.schema(dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())))
    if delimiter != " " and f'{delimiter} "' not in text:  # Arrow knows no runs of spaces or padded quotes
        with suppress(pa.ArrowInvalid):  # nor on which line a fault is
            return pyarrow.csv.read_csv(
                pa.BufferReader((text + "\n").encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values='"' in text,
                    invalid_row_handler=lambda row: "skip" if is_blank(row.text) else "error",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=schema,
                    null_values=["NA"],
                    strings_can_be_null=bare_na_is_missing,
                    quoted_strings_can_be_null=False,
                ),
            )
    columns: dict[str, list[str]] = {name: [] for name in names}
    for at, line in enumerate(text.split("\n"), number):
        missing = "NA" if bare_na_is_missing and '"NA"' not in line else ""
        if not is_blank(line):
            for column, field in zip(columns.values(), table.fields(at, line), strict=True):
                column.append("" if field == missing else field)
    return pa.table(columns, schema=schema)


def coded(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """A column as codes and distinct texts without padding, in order of appearance. Blank is -1."""
    whole = column.combine_chunks()
    texts = pc.utf8_trim_whitespace(whole.dictionary)
    codes = whole.indices.fill_null(-1).to_numpy()
    if not texts.equals(whole.dictionary) or pc.any(pc.equal(texts, "")).as_py():
        merged = pc.if_else(pc.equal(texts, ""), None, texts).dictionary_encode()
        codes, texts = np.append(merged.indices.fill_null(-1), -1).astype(np.int32)[codes], merged.dictionary
    return codes, texts.to_numpy(zero_copy_only=False)


def typed(codes: Array, texts: Array, delimiter: str, is_decimal: bool = False) -> Array | pd.Categorical:
    """Numbers if all the texts are numbers that lose nothing by it; otherwise the texts as written.

    1.200 is a decimal if `is_decimal` says so, or between commas in a column that always has three decimals.
    """
    with suppress(numbers.NotANumber):
        distinct, seen = _parsed(texts)
        values = np.append(distinct, np.nan)[codes]
        doubtful = len(seen.examples) > 1 or (not is_decimal and _may_be_thousands(texts, delimiter))
        distinct = distinct[~np.isnan(distinct)]
        merges = len(np.unique(distinct)) < len(distinct)  # as clusters 1.1 and 1.10 would
        if len(distinct) and not (merges or doubtful) and not _CODE.search("\n".join(["", *texts, ""])):
            whole = (np.abs(values) < 2**53).all() and (values == np.rint(values)).all()
            return values.astype(np.int64) if whole else values
    labels = pd.Categorical.from_codes(codes, texts)
    return labels if len(texts) > SORTED_LEVELS else labels.reorder_categories(sorted(texts, key=natural))


def _may_be_thousands(texts: Array, delimiter: str) -> bool:
    if not numbers.perhaps_thousands(texts):
        return False
    return delimiter != "," or not all("." in text or text in numbers.MISSING for text in texts)


def _parsed(texts: Array) -> tuple[Array, numbers.Marks]:
    lines = "\n".join([*texts, ""])
    if lines.count("\n") != len(texts):
        raise numbers.NotANumber(0, next(text for text in texts if "\n" in text))
    return numbers.parse(lines)


def as_numbers(codes: Array, texts: Array, name: str, delimiter: str) -> Array:
    """A coded column's values, with NaN where they are missing."""
    distinct, seen = _parsed(texts)
    values, marks = np.append(distinct, np.nan)[codes], numbers.Marks()
    if seen.examples:
        marks.add(seen, values[np.abs(values) > 0])
    if error := marks.doubt(name, delimiter):
        raise error
    return values
