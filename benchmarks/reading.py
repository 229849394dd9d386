"""Opening files beside scanpy's reader for each format, and reading a sketch's rows beside anndata.

    python -m benchmarks.reading [--write-only] [NAME ...]

Our time includes the pass that counts each cell's genes, with the cache off; scanpy's is the read alone.
Every file is in the page cache. `reopen` compares layouts once their working copies are cached.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anndata
import h5py
import loompy
import numpy as np
import pandas as pd
import scanpy
import scipy.io
import scipy.sparse

from benchmarks.harness import BRAIN_CELLS, PBMC_CELLS, report, timed
from benchmarks.inputs import counts_path
from benchmarks.realistic import realistic_path
from explorer.data.cache import LIMIT_VARIABLE
from explorer.data.load import load
from explorer.data.original import original_rows
from explorer.runtime.files import whole


def write_tenx_h5(adata: anndata.AnnData, path: Path) -> None:
    """As Cell Ranger 3 does: 64-bit indices, descending within a cell, shuffled and gzipped."""
    flipped = adata.X[:, ::-1].sorted_indices()
    packed = {"chunks": (80_000,), "compression": "gzip", "shuffle": True}
    with h5py.File(path, "w") as file:
        matrix = file.create_group("matrix")
        matrix.create_dataset("data", data=flipped.data.astype(np.int32), **packed)
        matrix.create_dataset("indices", data=adata.n_vars - 1 - flipped.indices.astype(np.int64), **packed)
        matrix["indptr"], matrix["shape"] = flipped.indptr.astype(np.int64), adata.shape[::-1]
        matrix["barcodes"] = np.array(adata.obs_names, "S")
        matrix["features/id"] = matrix["features/name"] = np.array(adata.var_names, "S")
        matrix["features/feature_type"] = np.full(adata.n_vars, b"Gene Expression")
        matrix["features/genome"] = np.full(adata.n_vars, b"simulated")


def write_mtx(adata: anndata.AnnData, folder: Path, gzipped: bool) -> None:
    folder.mkdir()
    ending, opener = (".gz", partial(gzip.open, compresslevel=4)) if gzipped else ("", open)
    with opener(folder / f"matrix.mtx{ending}", "wb") as file:
        scipy.io.mmwrite(file, adata.X.T.astype(np.int32))
    genes = pd.DataFrame({"id": adata.var_names, "name": adata.var_names, "type": "Gene Expression"})
    listed = {"sep": "\t", "header": False, "index": False}
    genes.to_csv(folder / ("features.tsv.gz" if gzipped else "genes.tsv"), **listed)
    adata.obs_names.to_series().to_csv(folder / f"barcodes.tsv{ending}", **listed)


def write_loom(adata: anndata.AnnData, path: Path) -> None:
    with h5py.File(path, "w") as file:
        packed = {"chunks": (64, 64), "compression": "gzip", "compression_opts": 2}
        file.create_dataset("matrix", data=adata.X.T.toarray(), **packed)
        file["col_attrs/CellID"] = np.array(adata.obs_names, "S")
        file["row_attrs/Gene"] = np.array(adata.var_names, "S")
        for group in ("layers", "col_graphs", "row_graphs"):
            file.create_group(group)


def read_loom(path: Path) -> anndata.AnnData:
    with loompy.connect(path, "r", validate=False) as file:
        return anndata.AnnData(file.sparse().T.tocsr())


def write_table(adata: anndata.AnnData, path: Path, logged: bool = False) -> None:
    table = adata.to_df().T
    (np.log1p(table).round(5) if logged else table.astype(int)).to_csv(path, index_label="gene")


def write_long(adata: anndata.AnnData, path: Path) -> None:
    """As UMI-tools does: gene by gene."""
    entries = adata.X.tocsc().tocoo()
    columns = {"gene": adata.var_names[entries.col], "cell": adata.obs_names[entries.row]}
    pd.DataFrame(columns | {"count": entries.data.astype(int)}).to_csv(path, sep="\t", index=False)


def write_h5ad(adata: anndata.AnnData, path: Path, form: str = "tocsr", **options: str) -> None:
    anndata.AnnData(getattr(adata.X, form)(), adata.obs, adata.var).write_h5ad(path, **options)


#: File name: cells, how it is written, the peer, and the target ratio.
CASES: dict[str, tuple[int, Callable[..., None], Callable[..., anndata.AnnData], float]] = {
    "small.h5ad": (3_000, write_h5ad, anndata.read_h5ad, 1),
    "csr.h5ad": (PBMC_CELLS, write_h5ad, anndata.read_h5ad, 1),
    "gzip.h5ad": (20_000, partial(write_h5ad, compression="gzip"), anndata.read_h5ad, 1),
    "csc.h5ad": (20_000, partial(write_h5ad, form="tocsc"), anndata.read_h5ad, 1),
    "dense.h5ad": (10_000, partial(write_h5ad, form="toarray"), anndata.read_h5ad, 1),
    "csr.zarr": (20_000, anndata.AnnData.write_zarr, anndata.read_zarr, 1),
    "10x.h5": (20_000, write_tenx_h5, scanpy.io.read_10x_h5, 1),
    "cells.loom": (3_000, write_loom, read_loom, 1),
    "mtx": (10_000, partial(write_mtx, gzipped=False), scanpy.io.read_10x_mtx, 2),
    "mtx-gzip": (10_000, partial(write_mtx, gzipped=True), scanpy.io.read_10x_mtx, 2),
    "counts.csv": (1_500, write_table, anndata.io.read_csv, 2),
    "logged.csv": (1_000, partial(write_table, logged=True), anndata.io.read_csv, 2),
    "long.tsv": (2_000, write_long, anndata.io.read_umi_tools, 2),
}


def case_path(name: str) -> Path:
    cells, write, _, _ = CASES[name]
    source = counts_path(PBMC_CELLS)
    path = source.with_name(f"simulated-reading-{name}")
    if not path.exists():
        with whole(path) as partial_path:
            write(anndata.read_h5ad(source, backed="r")[:cells].to_memory(), partial_path)
    return path


def compare_reading(name: str) -> None:
    cells, _, peer, target = CASES[name]
    path = case_path(name)
    seconds, dataset = timed(partial(load, path), repeats=3)
    peer_seconds, adata = timed(partial(peer, path), repeats=3 if seconds < 0.1 else 2)
    same = np.isclose(dataset.stats.counts.sum(), adata.X.astype(np.float64).sum())
    check = "same total" if same else "TOTALS DIFFER"
    report(f"Open {name}, {cells:,} cells", peer.__name__, peer_seconds, seconds, target, check)
    if name in ("small.h5ad", "csc.h5ad", "dense.h5ad", "csr.zarr"):
        peer_seconds, _ = timed(lambda: counted(peer(path)), repeats=2)
        report("The same", "that, by rows, with calculate_qc_metrics", peer_seconds, seconds, None, "")
    if name == "small.h5ad":
        compare_fresh(name)


def counted(adata: anndata.AnnData) -> None:
    """What opening does here beyond reading."""
    adata.X = scipy.sparse.csr_matrix(adata.X)
    adata.var["mt"] = adata.var_names.str.startswith("MT-")
    scanpy.pp.calculate_qc_metrics(adata, qc_vars=["mt"], percent_top=None, log1p=False)


def compare_fresh(name: str) -> None:
    """A new process, so with the imports that each reader needs."""

    def run(module: str, function: str) -> float:
        command = [
            sys.executable,
            "-c",
            f"import sys, {module}; {module}.{function}(sys.argv[1])",
            case_path(name),
        ]
        return timed(partial(subprocess.run, command, check=True), repeats=2)[0]

    peer_seconds, seconds = run("anndata", "read_h5ad"), run("explorer.data.load", "load")
    report(f"Open {name} in a new process", "read_h5ad", peer_seconds, seconds, 1, "")


def compare_subset(cells: int) -> None:
    """From the path to a 2% AnnData. An open data set is the usual start, so that is timed too."""
    path = counts_path(cells)
    rows = np.sort(np.random.default_rng(0).choice(cells, cells // 50, replace=False))
    opening, dataset = timed(partial(load, path), repeats=2)  # the first fills the page cache
    seconds, subset = timed(partial(original_rows, dataset, rows), repeats=3)
    peer_seconds, expected = timed(lambda: anndata.read_h5ad(path)[rows].copy())
    same = (subset.X != expected.X).nnz == 0 and subset.obs.equals(expected.obs)
    check, peer = "same X and obs" if same else "ROWS DIFFER", "read_h5ad, then subset"
    report(f"2% of {cells:,} cells, file open", peer, peer_seconds, seconds, 3, check)
    report(
        f"2% of {cells:,} cells, with the first opening", peer, peer_seconds, opening + seconds, None, check
    )


def compare_reopening(cells: int = 20_000) -> None:
    """To the genes of a 2% sketch. In this run the cache keeps what it is given."""
    paths = {layout: realistic_path(cells, layout) for layout in ("csr", "csc")}
    paths["loom"] = paths["csr"].with_suffix(".loom")
    if not paths["loom"].exists():
        with whole(paths["loom"]) as partial_path:
            write_loom(anndata.read_h5ad(paths["csr"]), partial_path)
    limit = os.environ.pop(LIMIT_VARIABLE)
    for layout, path in paths.items():
        opened = partial(lambda path: load(path).expression.take(np.arange(0, cells, 50)), path)
        first, again = timed(opened)[0], timed(opened, repeats=3)[0]
        print(f"| Open {layout}, {cells:,} realistic cells | first {first:.3g} s | again {again:.3g} s |")
    os.environ[LIMIT_VARIABLE] = limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*CASES, "subset", "reopen"])
    parser.add_argument("--write-only", action="store_true", help="write the inputs and time nothing")
    arguments = parser.parse_args()
    home = tempfile.TemporaryDirectory()  # a cache that starts empty and stays so
    os.environ.update({"SKETCH_EXPLORER_HOME": home.name, LIMIT_VARIABLE: "0"})
    warnings.simplefilter("ignore")
    for name in arguments.names:
        if name == "reopen":
            compare_reopening()
        elif arguments.write_only:
            counts_path(BRAIN_CELLS) if name == "subset" else case_path(name)
        elif name == "subset":
            compare_subset(BRAIN_CELLS)
        else:
            compare_reading(name)


if __name__ == "__main__":
    main()
