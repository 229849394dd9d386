"""Writing a 2% sketch, beside loading and subsetting with anndata, and the table of all cells beside pandas.

python -m benchmarks.export [--cells N] [--prepare]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import anndata
import numpy as np

from benchmarks import inputs
from benchmarks.harness import BRAIN_CELLS, report, timed
from explorer.export.cells import all_cells
from explorer.export.h5ad import write_h5ad
from explorer.export.tables import write_csv
from explorer.study.opening import open_study
from explorer.study.settings import DataSettings, SketchSettings
from explorer.study.sketch import Sketch
from explorer.study.study import Study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=BRAIN_CELLS)
    parser.add_argument("--prepare", action="store_true", help="only make the input and fill the caches")
    arguments = parser.parse_args()
    source, size = inputs.counts_path(arguments.cells), arguments.cells // 50
    opened = open_study(DataSettings((str(source),)))

    def fresh(cells: int) -> Sketch:
        sketch = Sketch(Study(opened.dataset, opened.settings), SketchSettings(cells))
        sketch.rows()
        return sketch

    with tempfile.TemporaryDirectory(dir=inputs.folder()) as name:
        ours, theirs = Path(name, "ours.h5ad"), Path(name, "theirs.h5ad")
        write_h5ad(fresh(200), ours)
        if arguments.prepare:
            return
        sketch = fresh(size)
        rows = sketch.indices
        first = min(timed(partial(write_h5ad, each, ours))[0] for each in (fresh(size), sketch))
        again, _ = timed(lambda: write_h5ad(sketch, ours), 3)
        backed, _ = timed(lambda: anndata.read_h5ad(source, "r")[rows].to_memory().write_h5ad(theirs), 2)
        loaded, _ = timed(lambda: anndata.read_h5ad(source)[rows].copy().write_h5ad(theirs), 2)
        same = (anndata.read_h5ad(ours).X != anndata.read_h5ad(theirs).X).nnz == 0
        check, work = "the same X" if same else "X DIFFERS", f"h5ad of {size:,} of {arguments.cells:,} cells"
        target = 3 if arguments.cells == BRAIN_CELLS else None
        report(f"{work}: reading and writing", "anndata, loaded", loaded, again, target, check)
        report(f"{work}: reading and writing", "anndata, backed", backed, again, None, check)
        report(
            f"{work}: with map, clusters and weights",
            "anndata, loaded, without",
            loaded,
            first,
            target,
            check,
        )

        table = all_cells(sketch)
        seconds, _ = timed(lambda: write_csv(table, Path(name, "ours.csv")), 3)
        peer, _ = timed(lambda: table.to_csv(Path(name, "theirs.csv"), index=False), 2)
        same = np.array_equal(
            *(
                np.loadtxt(Path(name, f), delimiter=",", skiprows=1, usecols=6)
                for f in ("ours.csv", "theirs.csv")
            )
        )
        report(
            f"CSV of {len(table):,} cells",
            "pandas",
            peer,
            seconds,
            2,
            "the same rows" if same else "ROWS DIFFER",
        )


if __name__ == "__main__":
    main()
