"""A user's way through the realistic atlas, from each click to its last paint.

python -m benchmarks.clicks [CELLS [LAYOUT]] [--beside CHECKOUT]

`--beside` runs another version of the app first, and gives the ratios. Kernels are compiled, the file is in
the page cache, and the app's own cache is empty at the first opening.
"""

import statistics
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import whole_process
from benchmarks.realistic import ATLAS_CELLS, realistic_path
from benchmarks.stopwatch import app, painted
from explorer.samplers.size import default_size
from tests.browser.driver import Tab

HERE = Path(__file__).parents[1]

#: Clicks a row of a table, and gives the milliseconds until the server's answer marks it.
CLICK = """async (table, row) => {
    const [start, root] = [performance.now(), table.getRootNode()]
    const line = () => root.querySelector("tbody").rows[row]
    line().click()
    do await new Promise(requestAnimationFrame)
    while (line().ariaSelected !== "true" && performance.now() - start < 10000)
    return performance.now() - start
}"""


def _opened(tab: Tab, path: Path) -> float:
    tab.go("Data")
    return painted(tab, lambda: tab.type("Path of a file or folder", path, wait=False).go("Compare"))["last"]


def _answers_while_busy(tab: Tab) -> list[float]:
    """Seconds until a clicked type is highlighted, for as long as the finder searches the zoomed cells."""
    tab.page.get_by_role("tab", name="Rare populations", exact=True).click()
    tab.page.get_by_role("tab", name="Compare", exact=True).click()
    tab.table("composition").wait_for()
    answers = []
    while not answers or tab.page.locator(".status:not([data-state=idle])").count():
        answers.append(tab.table("composition").evaluate(CLICK, len(answers) % 2) / 1000)
        tab.page.wait_for_timeout(200)
    return answers


def _resident_gigabytes(checkout: Path) -> float:
    """Of the server and its workers, which are the Python processes that run in the checkout."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "python" in process.name() and Path(process.cwd()) == checkout:
                total += process.memory_info().rss
    return total / 1e9


def in_app(path: Path, cells: int, home: str, checkout: Path) -> dict[str, float]:
    with app(None, home, checkout) as tab:
        figures = {"First opening, to both maps (s)": _opened(tab, path)}
    with app(None, home, checkout) as tab:

        def last(act):
            return painted(tab, act)["last"]

        figures["Opening it again, after a restart (s)"] = _opened(tab, path)
        size = default_size(cells) + 1
        resized = painted(tab, lambda: tab.type("Cells or %", size), size)
        figures["A new size, to the figures (s)"] = resized["numbers"]
        figures["A new size, to both settled maps (s)"] = resized["settled"]
        figures["Colour by a first gene (s)"] = last(lambda: tab.type("Colour by genes", "MS4A1"))
        figures["Opening Discover (s)"] = last(lambda: tab.go("Discover"))
        figures["Clusters and their markers (s)"] = last(lambda: tab.go("Clusters"))
        figures["Picking a cluster (s)"] = last(lambda: tab.pick("clusters", "1"))
        figures["Naming a first group (s)"] = last(lambda: tab.type("Name the group", "First"))
        tab.pick("clusters", "0")
        figures["Naming another (s)"] = last(lambda: tab.type("Name the group", "Second"))
        figures["Markers over all cells (s)"] = last(lambda: tab.go("All cells"))
        tab.go("Markers").go("Export")
        start = time.perf_counter()
        report = tab.download("Report (HTML)", home)
        figures["The report (s)"] = time.perf_counter() - start
        figures["The report (MB)"] = report.stat().st_size / 1e6
        tab.go("Discover")
        figures["Zooming into the largest cluster (s)"] = last(lambda: tab.press("Zoom in"))
        figures["Memory at rest, with the workers (GB)"] = _resident_gigabytes(checkout)
        answers = _answers_while_busy(tab.go("Compare").go("Discover"))
        figures["A click during a long job, median (s)"] = statistics.median(answers)
        figures["A click during a long job, worst (s)"] = max(answers)
    return figures


def measure(path: Path, cells: int, checkout: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=path.parent) as home:
        figures, size = in_app(path, cells, home, checkout), cells // 10_000 * 1000 or cells // 10
        words = [
            sys.executable,
            "-m",
            "explorer",
            "discover",
            path,
            "--size",
            size,
            "-o",
            Path(home, "found"),
        ]
        seconds, peak = whole_process(words, home, checkout)
    return figures | {f"`discover --size {size}` (s)": seconds, f"`discover --size {size}` (peak GB)": peak}


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("cells", type=int, nargs="?", default=ATLAS_CELLS)
    parser.add_argument("layout", nargs="?", default="csr")
    parser.add_argument("--beside", type=lambda text: Path(text).resolve())
    chosen = parser.parse_args()
    path = realistic_path(chosen.cells, chosen.layout)
    columns = [measure(path, chosen.cells, checkout) for checkout in filter(None, (chosen.beside, HERE))]
    for work in columns[0]:
        figures = [column[work] for column in columns]
        ratio = [f"{figures[0] / figures[1]:.1f}x"] if chosen.beside else []
        print(f"| {' | '.join([work, *(f'{figure:.3g}' for figure in figures), *ratio])} |")


if __name__ == "__main__":
    main()
