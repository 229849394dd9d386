"""From a 10x file to a sketch, its clusters and map, and labels for all cells, beside Seurat 5's workflow.

    python -m benchmarks.seurat [--cells N] [--rscript PATH]

Needs Linux, and R with Seurat 5 and hdf5r. Each is timed as a whole process, ours with an empty cache.
`discover` does more: it also ranks all markers, maps a second sketch, and writes tables and figures.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import report, whole_process
from benchmarks.realistic import realistic_path

SIZE = 3000

SEURAT = f"""
suppressMessages(library(Seurat))
options(future.globals.maxSize = Inf)
object <- CreateSeuratObject(Read10X_h5(commandArgs(TRUE))) |> NormalizeData() |> FindVariableFeatures()
object <- SketchData(object, ncells = {SIZE}, method = "LeverageScore", sketched.assay = "sketch")
object <- object |> FindVariableFeatures() |> ScaleData() |> RunPCA() |> FindNeighbors(dims = 1:50)
object <- object |> FindClusters() |> RunUMAP(dims = 1:50, return.model = TRUE)
object <- ProjectData(object, assay = "RNA", sketched.assay = "sketch", sketched.reduction = "pca",
    full.reduction = "pca.full", umap.model = "umap", dims = 1:50, refdata = list(all = "seurat_clusters"))
stopifnot(!anyNA(object$all))
"""

#: As there, all cells get a label and a place on the sketch's map.
PYTHON = f"""
import sys, explorer
sketch = explorer.sketch(sys.argv[1], {SIZE}).using(shared_map=True)
assert len(sketch.layout().everyone) == len(sketch.transfer().labels)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=150_000)
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    path = realistic_path(arguments.cells, "10x")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        Path(folder, "sketch.R").write_text(SEURAT)
        peer_seconds, peer_peak = whole_process([arguments.rscript, Path(folder, "sketch.R"), path])
        ours = {
            "Python": ["-c", PYTHON, path],
            "`discover`": ["-m", "explorer", "discover", path, "--size", SIZE, "-o", Path(folder, "found")],
        }
        for number, (name, words) in enumerate(ours.items()):
            seconds, peak = whole_process([sys.executable, *words], Path(folder, str(number)))
            check = f"peak memory {peak:.2f} GB against {peer_peak:.2f} GB"
            report(f"{name}, {arguments.cells:,} cells", "Seurat", peer_seconds, seconds, 30, check)


if __name__ == "__main__":
    main()
