"""From `sketch-explorer serve` to the page and to both maps, with an empty numba cache and then a full one.

python -m benchmarks.first_start
python -m benchmarks.first_start umap [CELLS [--no-peer]]    a first UMAP in Python, beside umap-learn's
"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.harness import report, timed
from tests.browser.driver import PATIENCE, Server, Tab, chromium

STAGES = {
    "The page shows": ".status",
    "The first numbers": "table[aria-label=composition]",
    "Both maps have settled": ".map.settled >> nth=1",
}

UMAP_TARGET_SECONDS = 10
OUR_UMAP = "from explorer.analysis.embed import embed; embed(points, 'umap')"
PEER_UMAP = "from umap import UMAP; UMAP().fit(points)"


def cold_seconds(cells: int, code: str) -> float:
    """A whole Python process, imports included, with an empty numba cache."""
    script = f"import explorer; points = explorer.simulate_points({cells}, 50)[0]; {code}"
    with tempfile.TemporaryDirectory() as kernels:
        environment = os.environ | {"NUMBA_CACHE_DIR": kernels}
        return timed(lambda: subprocess.run([sys.executable, "-c", script], env=environment, check=True))[0]


def first_umap(cells: str = "1371", *flags: str) -> None:
    work, seconds = f"The first UMAP, {int(cells):,} cells", cold_seconds(int(cells), OUR_UMAP)
    check = f"{UMAP_TARGET_SECONDS} s, {'met' if seconds <= UMAP_TARGET_SECONDS else 'missed'}"
    if "--no-peer" in flags:
        print(f"| {work} | not run | | {seconds:.3g} s | | | {check} |")
    else:
        report(work, "umap-learn", cold_seconds(int(cells), PEER_UMAP), seconds, None, check)


def main() -> None:
    columns = []
    with tempfile.TemporaryDirectory() as kernels, chromium() as browser:
        for _ in ("empty", "full"):
            context, times, start = browser.new_context(), {}, time.perf_counter()
            with (
                tempfile.TemporaryDirectory() as home,
                Server(NUMBA_CACHE_DIR=kernels, SKETCH_EXPLORER_HOME=home) as server,
            ):
                times["The link is printed"] = time.perf_counter() - start
                tab = Tab(context, server.link, wait=False)
                for stage, selector in STAGES.items():
                    tab.page.locator(selector).wait_for(state="attached", timeout=PATIENCE)
                    times[stage] = time.perf_counter() - start
                tab.settle().text("UMAP is warming up").wait_for(state="hidden", timeout=PATIENCE)
                times["UMAP is ready"] = time.perf_counter() - start
            columns.append(times)
    print("| Seconds from the command until | First start | Later starts |\n|---|---|---|")
    for stage in columns[0]:
        print(f"| {stage} | {columns[0][stage]:.1f} | {columns[1][stage]:.1f} |")
    helping = timed(
        lambda: subprocess.run([sys.executable, "-m", "explorer", "--help"], capture_output=True), 3
    )
    print(f"\n`--help` takes {helping[0]:.2f} s.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["umap"]:
        first_umap(*sys.argv[2:])
    else:
        main()
