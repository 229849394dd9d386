"""Numbers written as text, with a decimal point or a decimal comma."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from explorer.arrays import Array
from explorer.errors import InputError

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

_NUMBER = re.compile(r"[-+−]?((\d++[.,]?\d*+|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u00a0\u202f]\d{3})+([.,]\d+)?")

#: A mark that cannot be a thousands separator: not three digits after it, or a lone 0 or four before.
_DECIMAL = {
    mark: re.compile(rb"%b(?:(?!\d{3}\s)|(?<=\d{4}.)|(?<=\D0.)|(?<=\D.))" % re.escape(mark))
    for mark in (b".", b",")
}


class NotANumber(ValueError):
    """The arguments are the field's position and its text."""


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def looks_numeric(text: str) -> bool:
    """A number, even if it is written with thousands separators and will be refused."""
    return is_number(text) or bool(_GROUPED.fullmatch(text))


def perhaps_thousands(texts: Collection[str]) -> str:
    """One of a column's numbers, if each of its points or commas may separate thousands. Otherwise ""."""
    example = ""
    for text in texts:
        if _GROUPED.fullmatch(text):
            example = example or text
        elif not (text.lstrip("-+").isdigit() or text in MISSING):
            return ""
    return example


def proven_marks(texts: Collection[str]) -> set[str]:
    """The marks that a column of numbers has where they cannot separate thousands."""
    if not all(is_number(text) or text in MISSING for text in texts):
        return set()
    return {mark for text in texts for mark in ".," if mark in text and not _GROUPED.fullmatch(text)}


@dataclass
class Marks:
    """The points and commas seen among a table's numbers, which may only make sense together."""

    examples: dict[bytes, str] = field(default_factory=dict)
    decimal: set[bytes] = field(default_factory=set)  #: those seen where they cannot separate thousands
    values: int = 0
    fractions: int = 0
    largest: float = 0

    def add(self, other: Marks, values: Array) -> None:
        """Take in the marks of some more non-zero values."""
        self.examples = other.examples | self.examples
        self.decimal |= other.decimal
        if not self.decimal:
            self.values += len(values)
            self.fractions += int((values != np.rint(values)).sum())
            self.largest = max(self.largest, float(np.abs(values).max(initial=0)))

    def doubt(self, name: str, delimiter: str) -> InputError | None:
        """The error to raise if a mark may separate thousands."""
        if len(self.examples) > 1:
            found = " and ".join(self.examples.values())
            return InputError(
                f"{name} has both points and commas in its numbers ({found}). "
                "Save it with one decimal mark and without thousands separators."
            )
        # Logs rounded to three decimals are small and mostly fractions; counts in thousands are neither.
        like_logs = self.largest <= 20 and self.fractions > self.values / 5
        for mark, example in self.examples.items():
            if mark not in self.decimal and not (mark == b"." if delimiter == "," else like_logs):
                return InputError(
                    f"In {name}, {example} may be a decimal number or have a thousands separator. "
                    "Save the table with commas between fields, decimal points and no thousands separators."
                )
        return None


def parse(text: str) -> tuple[Array, Marks]:
    """The values of fields that each end in a newline."""
    fields, marks = b"\n" + text.encode(), Marks()
    for mark, decimal in _DECIMAL.items():
        if (place := fields.find(mark)) >= 0:
            start, stop = fields.rfind(b"\n", 0, place) + 1, fields.find(b"\n", place)
            marks.examples[mark] = fields[start:stop].decode()
            if decimal.search(fields):
                marks.decimal.add(mark)
    with suppress(pa.ArrowInvalid):
        column = pyarrow.csv.read_csv(
            pa.BufferReader(fields.replace(b",", b".")),
            pyarrow.csv.ReadOptions(column_names=["value"], skip_rows=1, use_threads=False),
            pyarrow.csv.ParseOptions(ignore_empty_lines=False, quote_char=False),
            pyarrow.csv.ConvertOptions(column_types={"value": pa.float64()}, null_values=MISSING),
        )["value"]
        return column.to_numpy(), marks
    return np.array([_slowly(*field) for field in enumerate(text.split("\n")[:-1])], np.float64), marks


def _slowly(position: int, written: str) -> float:
    text = written.strip().strip('"').replace("−", "-")
    if text in MISSING:
        return np.nan
    if not is_number(text):
        raise NotANumber(position, written.strip())
    return float(text.replace(",", "."))


def narrowed(values: Array) -> Array:
    """As float32 if that changes nothing."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if ((single == values) | np.isnan(single)).all() else values
