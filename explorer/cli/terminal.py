"""What the commands print: progress and notes on stderr, tables on stdout."""

import io
import sys
import threading
import time
from collections.abc import Iterable, Sequence


class Reporter:
    """A `Progress` that shows the step, its share done and its time left. Use it in a `with` block."""

    def __init__(self, quiet: bool = False) -> None:
        from tqdm import tqdm

        self._quiet, self._done, self._lock = quiet, 0.0, threading.Lock()
        file = sys.stderr if sys.stderr.isatty() else _Log()
        self._bar = tqdm(
            total=1,
            file=file,
            disable=quiet,
            leave=False,
            miniters=0,
            smoothing=0,
            dynamic_ncols=True,
            bar_format="{desc}",
        )

    def __enter__(self) -> Reporter:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def __call__(self, step: str, done: float) -> None:
        if self._quiet:
            return
        with self._lock:
            bar, before = self._bar, self._bar.desc
            bar.set_description_str(printable(step) or before, refresh=False)
            bar.bar_format = "{desc}"
            # A sweep renames its step while its share keeps rising, and keeps its clock.
            if done < self._done or (bar.desc != before and done == 0):
                bar.reset()
            self._done = done
            if done:
                bar.bar_format += ": {percentage:.0f}%, {remaining} left"
            bar.update(done - bar.n)

    def note(self, text: str) -> None:
        if not self._quiet:
            self._bar.clear()
            print(printable(text), file=sys.stderr, flush=True)


class _Log(io.TextIOBase):
    """Prints a bar's redrawings as lines: a new step's at most once a second, otherwise every ten."""

    _step, _written = "", float("-inf")

    def write(self, text: str) -> int:
        line = text.strip()
        step = line.partition(":")[0]
        if line and time.monotonic() - self._written >= (10 if step == self._step else 1):
            self._step, self._written = step, time.monotonic()
            print(line, file=sys.stderr, flush=True)
        return len(text)


def printable(text: object) -> str:
    """Without control characters, so that a label cannot steer the terminal."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return line.encode(encoding, "replace").decode(encoding)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
