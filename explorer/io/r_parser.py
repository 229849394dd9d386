"""R's serialization format, as plain data. Functions and byte code are stepped over, and nothing is run.

The format is described in the manual "R Internals", under "Serialization Formats". The rdata package is not
used, because it stops at raw vectors, unevaluated arguments and some byte code, any of which may be in a
saved workspace, and because it holds a file in memory three times over.
"""

import io
import struct
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from explorer.arrays import Array
from explorer.errors import InputError
from explorer.io.r_stream import START, Meter, opened
from explorer.runtime.progress import Progress

#: How deep objects may lie within each other. Seurat needs about 15 levels, and a saved plot some hundreds.
DEPTH = 10_000

#: What an object and a string count towards the limit of size, beyond their data.
OBJECT_BYTES, STRING_BYTES = 50, 32

#: The longest range such as 1:n that is written out. A longer one is no column of a table.
RANGE_LENGTH = 50 * 10**6

INTEGER_NA = -(2**31)

# R's numbers for the types of objects, and for the marks that only files have.
SYMBOL, PAIRLIST, CLOSURE, ENVIRONMENT, PROMISE, CALL, SPECIAL, BUILTIN, STRING, LOGICAL = range(1, 11)
INTEGER, DOUBLE, COMPLEX, TEXT, DOTS = range(13, 18)
LIST, EXPRESSIONS, BYTECODE, POINTER, WEAK_REFERENCE, RAW, S4 = range(19, 26)
ALTREP, PAIRLIST_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES = 238, 239, 240
REPEAT, FIRST_OF_REPEATS, NULL, REFERENCE = 243, 244, 254, 255

_CONSTANTS = {241, 242, 250, 251, 252, 253, NULL}  # R's own environments, and the marks for "no value"
_NAMED_ENVIRONMENTS = {247, 248, 249}  # of packages
_PAIRS = {PAIRLIST, CLOSURE, PROMISE, CALL, DOTS}
_CODE_PAIRS = {PAIRLIST, CALL, PAIRLIST_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES, FIRST_OF_REPEATS}
_NUMBERS = {LOGICAL: ">i4", INTEGER: ">i4", DOUBLE: ">f8", COMPLEX: ">c16", RAW: "u1"}
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
_EXTENTS = {"dim", "Dim", "nrows", "row.names"}
_TWO_INTEGERS = struct.Struct(">ii")


@dataclass(frozen=True, eq=False, slots=True)
class RObject:
    """The slots of an S4 object are its attributes."""

    kind: int
    #: An array of numbers or of text (None for NA), a list of objects, an environment's dict, or a name.
    value: Any = None
    attributes: dict[str, RObject] = field(default_factory=dict)

    def __getitem__(self, name: str) -> RObject:
        """An attribute, or else NULL."""
        return self.attributes.get(name, NOTHING)

    @property
    def texts(self) -> list[Any]:
        return self.value.tolist() if self.kind == TEXT else []

    @property
    def classes(self) -> list[str]:
        return self["class"].texts

    def items(self) -> list[tuple[str, RObject]]:
        """The members of a list with their names, which may be empty."""
        members = self.value if self.kind in (LIST, PAIRLIST) else []
        names = self["names"].texts or [""] * len(members)
        return [(name or "", member) for name, member in zip(names, members, strict=True)]


NOTHING = RObject(NULL)

#: Reads one part. It yields a step for each part within, and is sent that step's result.
type Step = Generator[Any, Any, Any]


def parse(path: Path, progress: Progress) -> RObject:
    """The object of an .rds file, or a pairlist of those in an .RData file."""
    with opened(path, progress) as (stream, meter):
        start = START.match(stream.peek(32))
        if start is None or not start[2].startswith(b"X"):
            raise InputError(
                f"{path.name} is not in R's usual binary form. Read it in R, and write it again with "
                "saveRDS(object, file), without ascii = TRUE."
            )
        stream.read(start.start(2) + 2)
        found = _finished(_Parser(stream, meter).item(), path.name)
        stream.read(1)  # a decompressor tests its checksum at the end
        return found


def _finished(step: Step, name: str) -> Any:
    """Run nested steps on a stack of our own, since Python's is too shallow."""
    stack, result = [step], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as end:
            stack.pop()
            result = end.value
        if len(stack) > DEPTH:
            raise InputError(
                f"{name} nests objects deeper than the limit of {DEPTH:,} levels. "
                "Save the cells alone, with saveRDS(object, file)."
            )
    return result


class _Parser:
    def __init__(self, stream: io.BufferedReader, meter: Meter) -> None:
        self.stream, self.meter = stream, meter
        self.references: list[RObject] = []
        self.strings: dict[bytes, str] = {}  #: so that every copy of the cells' names shares them
        self.objects = 0
        version, _, _ = self.integer(), self.integer(), self.integer()
        self.encoding = self.take(self.integer()).decode("latin-1") if version == 3 else "utf-8"

    def take(self, count: int) -> bytes:
        if not 0 <= count < 1 << 16:
            self.expect(count, 1)
        data = self.stream.read(count)
        if len(data) < count:
            raise EOFError
        return data

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "big", signed=True)

    def expect(self, count: int, size: int) -> int:
        if count < 0:
            raise ValueError("a length is negative")
        self.meter.expect(count * size)
        return count

    def length(self, size: int) -> int:
        """How many parts follow, of `size` bytes each."""
        count = self.integer()
        return self.expect(int.from_bytes(self.take(8), "big") if count == -1 else count, size)

    def flags(self) -> int:
        """What comes next: its type in the lowest byte, and flags above."""
        self.objects += 1
        if self.objects % 1000 == 0:
            self.meter.spend(1000 * OBJECT_BYTES)
        return self.integer()

    def numbers(self, stored: np.dtype) -> Array:
        values = np.empty(self.length(stored.itemsize), stored)
        if self.stream.readinto(values.view(np.uint8).data) < values.nbytes:
            raise EOFError
        return values if stored.isnative else values.byteswap(inplace=True).view(stored.newbyteorder())

    def text(self) -> Array:
        values = np.empty(self.length(STRING_BYTES), object)
        for start in range(0, len(values), 1 << 16):
            part = values[start : start + (1 << 16)]
            if len(part) > 1:
                self.meter.spend(len(part) * STRING_BYTES)
            part[:] = [self.string(*_TWO_INTEGERS.unpack(self.take(8))) for _ in range(len(part))]
        return values

    def string(self, flags: int, length: int) -> str | None:
        if flags & 0xFF != STRING:
            raise ValueError("text is expected where there is none")
        if length == -1:
            return None
        data = self.take(length)
        if data.isascii():
            return self.strings.get(data) or self.strings.setdefault(data, data.decode())
        declared = "utf-8" if flags & _UTF8 else "cp1252" if flags & _LATIN1 else self.encoding
        for encoding in (declared, "utf-8"):
            with suppress(LookupError, ValueError):
                return data.decode(encoding)
        return data.decode("latin-1")

    def remembered(self, item: RObject) -> RObject:
        self.references.append(item)
        return item

    def item(self, flags: int | None = None) -> Step:
        flags = self.flags() if flags is None else flags
        kind = flags & 0xFF
        if kind in _CONSTANTS:
            return NOTHING
        if kind == REFERENCE:
            number = flags >> 8 or self.integer()
            if not 0 < number <= len(self.references):
                raise ValueError("a reference points to nothing")
            return self.references[number - 1]
        if kind == SYMBOL:
            return self.remembered(RObject(kind, self.string(self.integer(), self.integer())))
        if kind in _NAMED_ENVIRONMENTS:
            self.integer()
            self.text()
            return self.remembered(NOTHING)
        if kind in _PAIRS:
            return (yield from self.pairs(flags))
        if kind == ENVIRONMENT:
            return (yield from self.environment())
        if kind == ALTREP:
            return self.expanded((yield self.item()), (yield self.item()), (yield self.item()))
        value = yield from self.value(kind)
        if not flags & _HAS_ATTRIBUTES:
            return RObject(kind, value)
        return self.sized(RObject(kind, value, dict((yield self.item()).items())))

    def sized(self, item: RObject) -> RObject:
        """A table or a sparse matrix declares its rows at no cost, but each will need a name."""
        for name in _EXTENTS.intersection(item.attributes):
            extent = item[name].value if item[name].kind == INTEGER else []
            if 0 < len(extent) <= 2 and (name != "row.names" or extent[0] == INTEGER_NA):
                self.meter.spend(
                    STRING_BYTES * sum(abs(int(count)) for count in extent if count != INTEGER_NA)
                )
        return item

    def value(self, kind: int) -> Step:
        if kind in _NUMBERS:
            return self.numbers(np.dtype(_NUMBERS[kind]))
        if kind == TEXT:
            return self.text()
        if kind in (LIST, EXPRESSIONS):
            members = []
            for _ in range(self.length(OBJECT_BYTES)):
                members.append((yield self.item()))
            return members
        if kind in (SPECIAL, BUILTIN, STRING):
            self.string(STRING, self.integer())
        elif kind == BYTECODE:
            self.integer()
            yield self.skip_bytecode()
        elif kind in (POINTER, WEAK_REFERENCE):
            self.remembered(NOTHING)
            for _ in range(2 if kind == POINTER else 0):
                yield self.item()
        elif kind != S4:
            raise ValueError(f"R has no type {kind}")
        return None

    def pairs(self, flags: int) -> Step:
        """A chain of pairs as a list. Functions and calls are such chains too, and are dropped."""
        kind, names, members = flags & 0xFF, [], []
        while flags & 0xFF in _PAIRS:
            if flags & _HAS_ATTRIBUTES:
                yield self.item()
            tag = (yield self.item()) if flags & _HAS_TAG else NOTHING
            names.append(tag.value if tag.kind == SYMBOL else "")
            members.append((yield self.item()))
            flags = self.flags()
        if (last := (yield self.item(flags))) is not NOTHING:
            names.append("")
            members.append(last)
        if kind != PAIRLIST:
            return RObject(kind)
        return RObject(kind, members, {"names": RObject(TEXT, np.array(names, object))})

    def environment(self) -> Step:
        """Its variables, since an old SummarizedExperiment keeps its matrices there. They may refer to it."""
        found = self.remembered(RObject(ENVIRONMENT, {}))
        self.integer()  # whether it is locked
        _parent, frame, table = (yield self.item()), (yield self.item()), (yield self.item())
        yield self.item()  # its attributes
        for chain in (frame, *(bucket for _, bucket in table.items())):
            found.value.update(chain.items())
        return found

    def skip_bytecode(self) -> Step:
        yield self.item()
        for _ in range(self.length(OBJECT_BYTES)):
            kind = self.flags()
            yield self.skip_bytecode() if kind == BYTECODE else self.skip_constant(kind)

    def skip_constant(self, kind: int) -> Step:
        """Within byte code, calls have a form of their own, in which a repeated part is written once."""
        while kind in _CODE_PAIRS:
            if kind == FIRST_OF_REPEATS:
                _place, kind = self.integer(), self.integer()
            if kind in (PAIRLIST_WITH_ATTRIBUTES, CALL_WITH_ATTRIBUTES):
                yield self.item()
            yield self.item()  # the tag
            yield self.skip_constant(self.flags())
            kind = self.flags()
        if kind == REPEAT:
            self.integer()
        else:
            yield self.item()

    def expanded(self, about: RObject, state: RObject, attributes: RObject) -> RObject:
        """A vector that R keeps in a short form (ALTREP). Forms that only a package knows stay unread."""
        form, kind, value = str(about.value[0].value), ALTREP, None
        if form.startswith("wrap_"):
            kind, value = state.value[0].kind, state.value[0].value
        elif form == "deferred_string" and state.value[0].kind in (INTEGER, DOUBLE):
            numbers, penalty = state.value[0].value, int(state.value[1].value[0])
            self.meter.spend(len(numbers) * 4 * OBJECT_BYTES)  # each takes as long as several objects
            distinct, places = np.unique(numbers.view(f"i{numbers.itemsize}"), return_inverse=True)
            texts = [_as_character(number, penalty) for number in distinct.view(numbers.dtype).tolist()]
            kind, value = TEXT, np.array(texts, object)[places]
        elif form in ("compact_intseq", "compact_realseq"):
            count, first, step = map(int, state.value)
            if 0 <= count <= min(RANGE_LENGTH, self.meter.left // 16):
                self.meter.spend(8 * count)
                kind, dtype = (INTEGER, np.int32) if form == "compact_intseq" else (DOUBLE, np.float64)
                value = (first + step * np.arange(count)).astype(dtype)
        return self.sized(RObject(kind, value, dict(attributes.items())))


def _as_character(number: float, penalty: int) -> str | None:
    """As R writes a number: to 15 digits, and with an exponent if that saves over `penalty` characters."""
    if isinstance(number, int):
        return None if number == INTEGER_NA else str(number)
    if not np.isfinite(number):
        is_na = struct.pack(">d", number).endswith((1954).to_bytes(4, "big"))  # how R tells NA from NaN
        return None if is_na else {"inf": "Inf", "-inf": "-Inf", "nan": "NaN"}[str(number)]
    rounded = float(f"{number:.15g}") + 0.0  # which turns -0 into 0
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + penalty else scientific
