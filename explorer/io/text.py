"""Delimited text: its lines in blocks, its delimiter, and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from isal import igzip

from explorer.errors import InputError
from explorer.io import limits
from explorer.io.numbers import MISSING, is_number, looks_numeric
from explorer.io.orientation import ID_HEADING, heading_kind, names_kind
from explorer.runtime.parallel import THREADS, map_blocks
from explorer.runtime.progress import Progress, silent

BLOCK_CHARACTERS = 1 << 21
SAMPLE_LINES = 200
DELIMITERS = "\t;,| "

#: The number of a block's first line, and its whole lines.
Block = tuple[int, str]

#: A line's place in the file, and its fields.
Row = tuple[int, list[str]]


class WrongTable(InputError):
    """The text is not a faulty table of the kind that is wanted, but something else altogether."""


class _Watched(io.RawIOBase):
    """A stream that reports how far the file under it has been read, and stops at the size limit."""

    def __init__(self, stream: Any, file: Any, path: Path, progress: Progress) -> None:
        self.stream, self.file, self.path, self.progress = stream, file, path, progress
        self.size, self.count = max(1, path.stat().st_size), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        self.count += count
        if max(self.count, self.size) > limits.TEXT_BYTES:
            limit = f"{limits.TEXT_BYTES / 1e9:g} GB"
            raise InputError(f"{self.path.name} holds more text than the limit of {limit}. {limits.REMEDY}")
        self.progress(f"Reading {self.path.name}", self.file.tell() / self.size)
        return count


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def opened(path: Path, progress: Progress = silent) -> Iterator[io.BufferedReader]:
    """A file's bytes, decompressed if they are gzipped."""
    with path.open("rb") as file:
        stream = igzip.IGzipFile(fileobj=file) if is_gzipped(path) else file
        yield io.BufferedReader(_Watched(stream, file, path, progress), 1 << 18)


def map_stream[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map_blocks` over items that are read as they are needed."""
    items = iter(items)
    while batch := list(islice(items, 2 * THREADS)):
        yield from map_blocks(function, batch)


def is_blank(line: str, delimiters: str = DELIMITERS) -> bool:
    """Empty, a spreadsheet's empty row, or a comment."""
    return not line.strip(delimiters + ' "\x1a') or (line[:2] in ("# ", "##", "#") and "\t" not in line)


def split(line: str, delimiter: str) -> list[str]:
    """A line's fields, without their quotes and padding."""
    if '"' in line:
        line = line.strip() if delimiter == " " else line
        with suppress(csv.Error):  # a quote that is never closed, in a very long line
            fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return [field.strip() for field in fields]
    return line.split() if delimiter == " " else list(map(str.strip, line.split(delimiter)))


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    first: list[str]  #: the fields of the first row, as many as in the others; usually the header
    short: bool  #: the first row lacked the first field, as R writes headers
    sample: list[list[str]]  #: some of the rows after it
    sample_lines: list[int]  #: their line numbers
    first_line: Block
    body: Iterator[Block]  #: all lines after it; can be read once
    is_list: bool  #: rows may lack their last fields
    titles: list[str]  #: the lines above the first row that are neither blank nor comments

    @property
    def width(self) -> int:
        return len(self.first)

    def column(self, place: int) -> list[str]:
        """The sampled fields of one column."""
        return [row[place] for row in self.sample]

    def headless(self) -> Table:
        """The table with its first row as data, under an empty header."""
        number, line = self.first_line
        return replace(
            self,
            first=[""] * self.width,
            sample=[self.first, *self.sample],
            sample_lines=[number, *self.sample_lines],
            first_line=(number - 1, ""),
            body=_prefixed(number, f'""{self.delimiter}' * self.short + line, self.body),
        )

    def without(self, rows: Collection[int]) -> Table:
        """The table with blank lines in place of some rows of the sample."""
        number, text = next(self.body)
        lines = text.split("\n", SAMPLE_LINES)
        for row in rows:
            lines[self.sample_lines[row] - number] = ""
        return replace(
            self,
            sample=[fields for row, fields in enumerate(self.sample) if row not in rows],
            sample_lines=[line for row, line in enumerate(self.sample_lines) if row not in rows],
            body=chain([(number, "\n".join(lines))], self.body),
        )

    def whole(self) -> Block:
        """The body as one block."""
        return self.first_line[0] + 1, "".join(text for _, text in self.body)

    def fields(self, number: int, line: str) -> list[str]:
        """The fields of line `number`, which must be as many as in the others."""
        fields = split(line, self.delimiter)
        if any(fields[self.width :]) or (len(fields) < self.width and not self.is_list):
            raise InputError(
                f"Line {number:,} of {self.name} has {len(fields):,} fields where the others have "
                f"{self.width:,}. Correct or delete the line; if it is the last, the file may be truncated."
            )
        return fields[: self.width] + [""] * (self.width - len(fields))


def _prefixed(number: int, line: str, blocks: Iterator[Block]) -> Iterator[Block]:
    yield number, line + "\n" + next(blocks)[1]
    yield from blocks


@contextmanager
def open_table(
    path: Path, progress: Progress = silent, list_of: Collection[str] | None = None
) -> Iterator[Table]:
    """Find the delimiter and the first row, below any title or comments.

    `list_of` makes it a list of some of these names. It may then have a single column or row, a name is
    never cut in two, and a line with a name is never a title.
    """
    name, is_list, names = path.name, list_of is not None, () if list_of is None else list_of
    with opened(path, progress) as stream:
        blocks = _blocks(io.TextIOWrapper(stream, encoding="utf-8-sig"), name)
        head = ""
        for _, text in blocks:
            head += text
            if head.count("\n") > 12:
                break
        if "\0" in head:
            raise InputError(f"{name} is not UTF-8 text. If it is a table, save it as UTF-8 CSV.")
        lines = head.split("\n", SAMPLE_LINES)
        filled = {
            at: line for at, line in enumerate(lines[:SAMPLE_LINES]) if line in names or not is_blank(line)
        }
        if is_list and not filled:
            raise InputError(f"{name} is empty. Give one barcode or row number on each line.")
        if not is_list and len(filled) < 2:
            raise WrongTable(f"{name} has no table in it: it needs a header and at least one row.")
        delimiter, width = find_delimiter(list(filled.values()), names=names)
        if not is_list and width == 1:
            raise WrongTable(
                f"{name} is not a table that can be read: its lines do not have the same number of fields, "
                "separated by tabs, commas, semicolons or spaces."
            )
        affordable = max(12, 200_000 // (1 + len(lines[max(filled)])))  # long lines take long to split
        rows = [(at, split(line, delimiter)) for at, line in islice(filled.items(), affordable)]
        used = max(_filled_width(fields[:width]) for _, fields in rows[len(rows) // 2 :])
        rows = _below_titles(rows, width, used, names)
        if rows and (above := rows[0][0] - 1) >= 0 and lines[above].startswith("# "):  # NumPy's header
            commented = split(lines[above][2:], delimiter)
            if len(commented) == width and is_number(rows[0][1][-1]) and " " not in "".join(commented):
                rows.insert(0, (above, commented))
        sample = {at + 1: fields for at, fields in rows[1:] if len(fields) == width}
        if not rows or not (sample or is_list):
            raise WrongTable(f"{name} is not a table: no row fits its header. Check the file.")
        place, first = rows[0]
        below = list(sample.values())
        short = not any(field in names for field in first) and _lacks_a_field(first, below, width)
        yield Table(
            name,
            delimiter,
            ([""] * short + first + [""] * width)[:width],
            short,
            below,
            list(sample),
            (place + 1, lines[place]),
            chain([(place + 2, "\n".join(lines[place + 1 :]))], blocks),
            is_list,
            [line.strip(DELIMITERS) for at, line in filled.items() if at < place],
        )


def _filled_width(fields: list[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    return next((at for at in range(len(fields), 0, -1) if fields[at - 1]), 0)


def _lacks_a_field(first: list[str], below: list[list[str]], width: int) -> bool:
    """Whether a header has no field above the rows' names, as R writes it. Any line may end in delimiters."""
    filled, ends = _filled_width(first), [_filled_width(row) for row in below]
    if len(first) < width and max(ends, default=width) == width:
        return True
    if not below or max(ends) != filled + 1 or ends.count(filled + 1) <= len(ends) / 2:
        return False
    # Either that, or the last heading or value is missing.
    names = [row[0] for row in below]
    is_heading = heading_kind(first[0]) or ID_HEADING.fullmatch(first[0])
    is_value = any(map(is_number, first[1:])) and not all(map(str.isdigit, first[:filled]))
    is_name = names_kind(first[:1]) == names_kind(names) != 0
    like_names = not any(map(is_number, names)) or not any(map(is_number, first))
    return not (is_heading or is_value or is_name) and like_names and len(set(names)) > 0.9 * len(names)


def _blocks(text: io.TextIOWrapper, name: str) -> Iterator[Block]:
    number = 1
    while block := text.read(BLOCK_CHARACTERS):
        rest = text.readline(limits.LINE_CHARACTERS)
        if len(rest) == limits.LINE_CHARACTERS:
            limit = f"{limits.LINE_CHARACTERS:,} characters"
            raise InputError(f"A line of {name} is longer than the limit of {limit}. {limits.REMEDY}")
        block = (block + rest).replace("\u00a0", " ")  # pasted text has no-break spaces
        yield number, block
        number += block.count("\n")


def find_delimiter(
    lines: list[str], delimiters: str = DELIMITERS, names: Collection[str] = ()
) -> tuple[str, int]:
    """The first delimiter that cuts most lines into equally many fields, and that number, which may be 1.

    One that sets one of `names` apart is tried first, and one that would cut a name is not tried.
    """
    uncut = "".join(line for line in lines if line in names)
    tried = [mark for mark in delimiters if mark not in uncut]
    if len(names):
        tried.sort(key=lambda mark: not any(field in names for field in split(lines[-1], mark)))
    body = [re.sub(r'"[^"]*"', "q", line) for line in lines[len(lines) // 2 :][-20:]]
    for mark in tried:
        widths = Counter(len(line.split()) if mark == " " else line.count(mark) + 1 for line in body)
        width, agreeing = widths.most_common(1)[0]
        if width > 1 and agreeing >= len(body) / 2 and not _only_in_values(mark, lines):
            return mark, width
    return "\t", 1


def _only_in_values(delimiter: str, lines: list[str]) -> bool:
    """Whether the header lacks `delimiter`, while commas cut it and the rows into equally many fields."""
    if delimiter in "\t," or delimiter in lines[0] or "," not in lines[0]:
        return False
    return len({len(split(line, ",")) for line in lines[:20]}) == 1


def _below_titles(rows: list[Row], width: int, used: int, names: Collection[str]) -> list[Row]:
    """`used` is the width without the empty fields that end all rows."""
    for top, (_, fields) in enumerate(rows):
        if width == 1 or any(field in names for field in fields):
            return rows[top:]
        if _is_row(fields, width) or (
            1 < used < width and _is_row(fields[: max(used, _filled_width(fields))], used)
        ):
            return rows[top + (len(rows) - top > 2 and _is_title(fields, rows[top + 1][1], rows[-1][1])) :]
    return []


def _is_title(first: list[str], second: list[str], last: list[str]) -> bool:
    """Whether a row that could be R's short header is followed by the real one."""
    if sum(map(bool, first)) >= sum(map(bool, second)) or len(second) != len(last):
        return False
    above_numbers = [text for text, below in zip(second[1:], last[1:], strict=True) if is_number(below)]
    names = [text for text in above_numbers if text not in MISSING and not looks_numeric(text)]
    spans_the_rest = all(first[1:]) and (not first[0] or len(set(first)) > len(set(second)))
    if spans_the_rest and len(above_numbers) > len(second) / 2:  # a header of several rows
        return False
    return any(map(heading_kind, second[:2])) or len(names) > len(above_numbers) / 2


def _is_row(fields: list[str], width: int) -> bool:
    """A title has the wrong number of fields, or is padded to the right one with empty fields."""
    filled = sum(map(bool, fields))
    if width == 2:
        return (len(fields) == 2 and bool(fields[1])) or (len(fields) == 1 and " " not in fields[0])
    return len(fields) >= width - 1 and not any(fields[width:]) and filled > max(1, (width - 2) / 2)
