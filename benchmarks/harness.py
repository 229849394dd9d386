"""Timing and reporting, shared by all benchmarks."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PBMC_CELLS = 68_579
BRAIN_CELLS = 665_858


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The best of `repeats` wall-clock times in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def whole_process(words: list[object], home: object = "", cwd: Path | None = None) -> tuple[float, float]:
    """A command's seconds and peak gigabytes. `home` is the folder for our cache."""
    start, environment = time.perf_counter(), os.environ | {"SKETCH_EXPLORER_HOME": str(home)}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(list(map(str, words)), cwd=cwd, env=environment, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read()[-2000:])
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def report(
    work: str, peer: str, peer_seconds: float, seconds: float, target: float | None, check: str
) -> None:
    """Print one Markdown table row: work, peer, its time, ours, ratio, target, and how the results agree."""
    ratio = peer_seconds / seconds
    goal = "" if target is None else f"{target:g}x, {'met' if ratio >= target else 'missed'}"
    cells = [work, peer, f"{peer_seconds:.3g} s", f"{seconds:.3g} s", f"{ratio:.1f}x", goal, check]
    print("| " + " | ".join(cells) + " |", flush=True)
