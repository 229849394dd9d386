"""Each feature through the app (click to paint), the command line (whole process) and Python, and the script.

python -m benchmarks.features CELLS_OR_H5AD ... [--no-script]

A number of cells stands for the realistic atlas of that size; a file needs CD3E and a column cell_type.
Kernels are compiled and the script's libraries are warm. "Open" starts from an empty cache; the other rows
have the coordinates cached or in memory, though the command line reads the file again each time.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import psutil

import explorer
from benchmarks import script
from benchmarks.harness import timed, whole_process
from benchmarks.realistic import realistic_path
from benchmarks.stopwatch import app, painted
from explorer.samplers.size import default_size
from explorer.ui.filters import GENE as GENE_FILTER

OPEN = "Open, prepare and sketch"
REOPEN = "The same again"
RESIZE = "New size: both sketches and their measures"
MAPS = "New size: also both t-SNE maps"
MARKERS = "Cluster, and rank all clusters' markers"
CONTRAST = "A new contrast"
GENE = "Colour by a gene"
TRANSFER = "Label all cells"
H5AD = "Save the sketch as h5ad"
REPORT = "Report"
FIND = "Find rare populations"
BALANCED = "A `balanced` sketch"
SPLIT = "Split the maps by a column"
BY_SAMPLE = "Count populations by sample"
FILTER = "Filter by a gene, prepare and sketch"
FEATURES = (
    OPEN, REOPEN, RESIZE, MAPS, GENE, SPLIT, FIND, MARKERS, CONTRAST, TRANSFER, BY_SAMPLE, H5AD, REPORT,
    BALANCED, FILTER,
)  # fmt: skip


def in_app(path: Path, size: int, folder: str) -> dict[str, float]:
    with app(None, folder) as tab:

        def last(act):
            return painted(tab, act)["last"]

        def download(button):
            return timed(lambda: tab.download(button, folder))[0]

        tab.go("Data")
        times = {OPEN: last(lambda: tab.type("Path of a file or folder", path))}
        resized = painted(tab.go("Compare"), lambda: tab.type("Cells or %", size + 1), size + 1)
        times |= {
            RESIZE: resized["numbers"],
            MAPS: resized["settled"],
        }
        times[GENE] = last(lambda: tab.type("Colour by genes", "CD3E"))
        times[SPLIT] = last(lambda: tab.choose("Split by", "cell_type"))
        tab.menu("Split by").select_option(index=0)
        times[FIND] = last(lambda: tab.settle().go("Discover"))
        times[MARKERS] = last(lambda: tab.go("Clusters"))
        times[CONTRAST] = last(lambda: tab.pick("clusters", "1"))
        times[TRANSFER] = last(lambda: tab.go("All cells"))
        times[BY_SAMPLE] = last(lambda: tab.go("By sample"))
        tab.go("Export")
        times |= {H5AD: download("Sketch as h5ad"), REPORT: download("Report (HTML)")}
        tab.go("Compare")
        times[BALANCED] = last(lambda: tab.choose("Right sampler", "Balanced"))
        tab.choose("Right sampler", "Geometric").text("Filter cells").click()
        tab.settle().choose("Filter by", GENE_FILTER).field("Gene").fill("CD3E")
        times[FILTER] = last(lambda: tab.type("Above", 0))
        return times


def on_command_line(path: Path, size: int, folder: str) -> dict[str, float]:
    def run(command: str, *more: str) -> float:
        return whole_process([sys.executable, "-m", "explorer", command, path, *more], folder, Path(folder))[
            0
        ]

    sized = ("--size", str(size))
    return {
        OPEN: run("sketch", *sized, "-o", "a.csv"),
        REOPEN: run("sketch", *sized, "-o", "a.csv"),
        RESIZE: run(
            "compare",
            "--methods",
            "uniform,geometric",
            "--sizes",
            str(size),
            "--trials",
            "1",
            "--no-clustering",
            "-o",
            "b.csv",
        ),
        TRANSFER: run("discover", *sized, "-o", "found"),
        H5AD: run("sketch", *sized, "-o", "a.h5ad"),
        FIND: run("find", "-o", "rare"),
        BALANCED: run("sketch", *sized, "--method", "balanced", "-o", "a.csv"),
        FILTER: run("sketch", "--size", "2%", "--where", "CD3E>0", "-o", "a.csv"),
        REPORT: run("report", *sized, "-o", "a.html"),
    }


def in_python(path: Path, size: int, folder: str) -> dict[str, float]:
    os.environ["SKETCH_EXPLORER_HOME"] = folder

    def opened():
        dataset = explorer.load(path)
        points = explorer.prepare(dataset)
        return dataset, points, explorer.sketch(points, size)

    def compared():
        both = [explorer.sketch(points, size + 1, method).indices for method in ("uniform", "geometric")]
        return [rows for rows in both if explorer.hausdorff(points, rows)]

    def ranked():
        clusters = explorer.cluster(points[sketch.indices])
        explorer.markers(dataset, sketch.indices, clusters)
        return clusters

    times = {OPEN: timed(opened)[0]}
    times[REOPEN], (dataset, points, sketch) = timed(opened)
    times[RESIZE], both = timed(compared)
    times[MAPS] = times[RESIZE] + timed(lambda: [explorer.embed(points[rows]) for rows in both])[0]
    times[MARKERS], clusters = timed(ranked)
    times[TRANSFER] = timed(lambda: explorer.transfer(points, sketch.indices, clusters))[0]
    times[FIND] = timed(lambda: explorer.rare_populations(dataset))[0]
    times[BALANCED] = timed(lambda: explorer.sketch(dataset, size, "balanced").indices)[0]
    times[FILTER] = timed(lambda: explorer.sketch(explorer.load(dataset, where=["CD3E>0"]), "2%").indices)[0]
    for feature, name in ((H5AD, "a.h5ad"), (REPORT, "a.html")):
        times[feature] = timed(lambda name=name: explorer.save(dataset, sketch, Path(folder, name)))[0]
    return times


def by_script(path: Path, size: int, folder: str) -> dict[str, float]:
    if 40 * explorer.load(path).stats.genes.sum() > psutil.virtual_memory().total:
        return {}  # it holds several copies of the matrix, and would be killed
    preparing, (data, points) = timed(lambda: script.prepare(path))
    sketching, rows = timed(lambda: script.geometric(points, size))
    times = {OPEN: preparing + sketching}
    times[RESIZE], both = timed(lambda: script.compare(points, np.zeros(len(points)), size + 1))
    times[MAPS] = times[RESIZE] + timed(lambda: [script.tsne(points[rows]) for rows in both])[0]
    times[MARKERS], clusters = timed(lambda: script.markers(data, points, rows))
    times[TRANSFER] = timed(lambda: script.transfer(points, rows, clusters))[0]
    return times


def main(sources: list[str]) -> None:
    warnings.simplefilter("ignore")
    fronts = {"App": in_app, "Command": on_command_line, "Python": in_python, "Script": by_script}
    if "--no-script" in sources:
        sources.remove("--no-script")
        del fronts["Script"]

    def measure(front, path):
        size = default_size(explorer.load(path).n_cells)
        with tempfile.TemporaryDirectory() as folder:
            times = front(path, size, folder)
        print(front.__name__, path.name, times, file=sys.stderr, flush=True)
        return times

    for front in {in_python, by_script} & {*fronts.values()}:
        measure(front, realistic_path(10_000))
    for source in sources:
        path = realistic_path(int(source)) if source.isdecimal() else Path(source).absolute()
        columns = [measure(front, path) for front in fronts.values()]
        print(f"\n| {path.name}, seconds | {' | '.join(fronts)} |\n|---{'|---' * len(fronts)}|")
        for feature in FEATURES:
            cells = [f"{column[feature]:.2f}" if feature in column else "" for column in columns]
            print(f"| {feature} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
