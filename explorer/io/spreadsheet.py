"""Excel workbooks. Each sheet is written as text, so that the rules of text tables apply to it."""

import re
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from explorer.errors import AmbiguousMatrix, InputError
from explorer.io.contents import some
from explorer.io.sheets import Sheet, write_sheets
from explorer.io.stored import scratch_folder
from explorer.io.text import WrongTable
from explorer.runtime.progress import Progress
from explorer.runtime.workers import Worker, WorkerDied

#: Bytes that a workbook may unpack to: about 60 million filled cells.
UNPACKED_BYTES = 2 * 10**9

#: Parts of a workbook, of which each sheet is one.
PARTS = 1000

#: The memory that reading may take: this many bytes, and so many more for each unpacked byte.
MEMORY_BYTES, MEMORY_PER_BYTE = 10**9, 5

#: The rows and columns of a full sheet. Excel cuts off what does not fit.
_FULL = 1_048_576, 16_384

_AS_CSV = 'Save the sheet as "CSV UTF-8" and open that.'

#: A formula without its result, as programs other than spreadsheets write it. Empty text is a result.
_NO_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*+><f[^<>]*+>[^<]*+</f>(<v ?/>|<v></v>)?</c>')


def is_workbook(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return False
    if not zipfile.is_zipfile(path):
        raise EOFError
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


@dataclass(frozen=True)
class Found[T]:
    result: T
    sheet: str | None = None
    notes: tuple[str, ...] = ()


def from_table[T](
    path: Path,
    progress: Progress,
    read: Callable[[Path], T],
    likely: Callable[[T], bool] = lambda _: True,
    asked: str | None = None,
    is_matrix: bool = False,
) -> Found[T]:
    """What `read` makes of a text table, or of the sheet that is `asked` for or alone can be the table.

    A sheet cannot be the table if `read` raises WrongTable. If several can, one alone must be `likely`.
    Only the sheet of a matrix can be chosen by name.
    """
    if not is_workbook(path):
        return Found(read(path))
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        sheets = _sheets(path, Path(folder), progress)
        visible = [sheet for sheet in sheets if sheet.visible]
        shown = [sheet for sheet in sheets if sheet.name == asked] or visible or sheets
        if not shown:
            raise InputError(f"{path.name} has no sheet with data. Check the file.")
        sheet, result = _only_table(path.name, shown, read, likely, is_matrix)
    notes = []
    if others := [other.name for other in sheets if other is not sheet]:
        notes.append(f"The sheet {sheet.name} of {path.name} is used, and not {some(others, 8)}.")
    if sheet.end[0] >= _FULL[0] or sheet.end[1] >= _FULL[1]:
        notes.append(f"The sheet {sheet.name} is full, so Excel may have cut the table off.")
    return Found(result, sheet.name, tuple(notes))


def _only_table[T](
    name: str, sheets: list[Sheet], read: Callable[[Path], T], likely: Callable[[T], bool], is_matrix: bool
) -> tuple[Sheet, T]:
    results: dict[Sheet, T] = {}
    errors: dict[Sheet, InputError] = {}
    for sheet in sheets:
        try:
            results[sheet] = read(sheet.path)
        except InputError as error:
            errors[sheet] = error
    faulty = [sheet for sheet in errors if not isinstance(errors[sheet], WrongTable)]
    possible = [*([sheet for sheet in results if likely(results[sheet])] or results), *faulty]
    if len(possible) > 1:
        choices = tuple(sheet.name for sheet in sheets if sheet in possible)
        cause = f"Several sheets of {name} could be the table: {some(choices, 8)}."
        if is_matrix:
            remedy = "Choose one with --matrix (in Python, matrix), or hide the others in Excel."
            raise AmbiguousMatrix(f"{cause} {remedy}", choices)
        raise InputError(f"{cause} Hide the others in Excel, or save the one that you want as its own file.")
    sheet = possible[0] if possible else max(sheets, key=lambda sheet: sheet.path.stat().st_size)
    if sheet in errors:
        if len(sheets) == 1:
            raise errors[sheet]
        raise type(errors[sheet])(f"In the sheet {sheet.name}: {errors[sheet]}")
    return sheet, results[sheet]


def _sheets(path: Path, folder: Path, progress: Progress) -> list[Sheet]:
    """The library holds the whole rectangle around a sheet's values, and aborts if that is too large.

    So it runs in a process of its own, whose memory is watched.
    """
    allowed = MEMORY_BYTES + MEMORY_PER_BYTE * _checked_size(path, progress)
    too_large = InputError(
        f"{path.name} needs more memory than there is, or than the limit of {allowed / 1e9:.1f} GB for a "
        f"workbook of its size. Delete any stray values far below or beside the table. Otherwise: {_AS_CSV}"
    )
    worker = Worker()

    def check() -> None:
        progress(f"Reading {path.name}", 0)
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(worker.process.pid)  # on Windows, a launcher whose child does the work
            if sum(own.memory_info().rss for own in (process, *process.children())) > allowed:
                raise too_large

    try:
        failed, result = worker.call(write_sheets, (path, folder), check)
    except WorkerDied:
        raise too_large from None
    finally:
        worker.kill()
    if failed:
        raise result
    return result


def _checked_size(path: Path, progress: Progress) -> int:
    """The bytes that a workbook unpacks to. Reading them proves that its directory tells the truth."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        if size > UNPACKED_BYTES or len(parts) > PARTS:
            limit = f"{UNPACKED_BYTES / 1e9:g} GB or {PARTS:,} parts"
            raise InputError(f"{path.name} unpacks to more than a workbook's limit of {limit}. {_AS_CSV}")
        for part in parts:
            with archive.open(part) as stream:
                text = b""
                while block := stream.read(1 << 22):
                    progress(f"Checking {path.name}", stream.tell() / part.file_size)
                    text = text[-10_000:] + block
                    _check_formulas(path.name, text)
    return size


def _check_formulas(name: str, text: bytes) -> None:
    if b"</f>" in text and _NO_RESULT.search(text):
        raise InputError(
            f"{name} has formulas whose results were never calculated. Open it in Excel and save it."
        )
