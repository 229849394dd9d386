"""The standard input: a simulated atlas, stored as published ones are.

python -m benchmarks.realistic CELLS [csr | csc | 10x]

Each cell is a noisy blend of three real ones, from the PBMC sample and the sorted blood cells of Zheng et al.
(2017). So it has 32,738 genes, uneven depth, donors that differ and types that overlap. The file is gzipped,
has 30 columns of annotations and holds no coordinates.
"""

import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_matrix, vstack

from benchmarks import inputs
from explorer.data.samples import pbmc_path
from explorer.runtime.files import whole
from explorer.runtime.parallel import map_blocks, spans

ATLAS_CELLS = 502_000
SORTED = Path(__file__).parents[2] / "shared/data/real/zheng2017_facs_pbmc_3774.h5ad"
DONORS, AMBIENT_COUNTS = 24, 40
#: The share of cells whose third parent is of any type.
BETWEEN_TYPES = 0.15


def _real_cells() -> tuple[csr_matrix, pd.Categorical, pd.DataFrame]:
    with warnings.catch_warnings(action="ignore"):  # some symbols repeat
        sample, other = read_h5ad(pbmc_path()), read_h5ad(SORTED)
    places = pd.Index(sample.var["gene_ids"]).get_indexer(other.var["gene_ids"])
    known = csr_matrix(other.X[:, places >= 0])
    moved = csr_matrix((known.data, places[places >= 0][known.indices], known.indptr), (len(other), 32_738))
    types = [*sample.obs["cell_type"], *(f"{name}, sorted" for name in other.obs["celltype"])]
    var = pd.DataFrame({"feature_name": sample.var_names}, index=sample.var["gene_ids"].to_numpy(object))
    return vstack([sample.X, moved], "csr", np.float32), pd.Categorical(types), var


def realistic_cells(n_cells: int) -> AnnData:
    real, types, var = _real_cells()
    rng = np.random.default_rng(0)
    by_type, sizes = np.argsort(types.codes, kind="stable"), np.bincount(types.codes)
    first = rng.integers(len(types), size=n_cells)
    own = types.codes[first]
    kin = by_type[(np.cumsum(sizes) - sizes)[own] + rng.integers(sizes[own], size=(2, n_cells))]
    kin[1] = np.where(rng.random(n_cells) < BETWEEN_TYPES, rng.integers(len(types), size=n_cells), kin[1])
    parents = np.column_stack([first, *kin])
    weights = rng.dirichlet([4, 2, 2], n_cells) * rng.lognormal(0.2, 0.5, (n_cells, 1))
    donors = np.sort(rng.integers(DONORS, size=n_cells))
    effects = rng.lognormal(0, 0.2, (DONORS, real.shape[1]))
    soup = np.asarray(real.sum(axis=0, dtype=np.float64)).ravel()

    def block(span: tuple[int, int]) -> csr_matrix:
        cells, count, draw = slice(*span), span[1] - span[0], np.random.default_rng(span)
        blend = (weights[cells].ravel(), parents[cells].ravel(), np.arange(count + 1) * 3)
        means = csr_matrix(blend, (count, len(types))) @ real
        effect = effects[np.repeat(donors[cells], np.diff(means.indptr)), means.indices]
        means.data = draw.poisson(means.data * effect)
        stray = draw.choice(len(soup), count * AMBIENT_COUNTS, p=soup / soup.sum())
        ambient = (np.ones(len(stray)), stray, np.arange(count + 1) * AMBIENT_COUNTS)
        return (means + csr_matrix(ambient, means.shape)).astype(np.float32).sorted_indices()

    counts = vstack(list(map_blocks(block, spans(n_cells, 4096))), "csr")
    return AnnData(counts, _annotations(types[first], donors, counts, rng), var)


def _annotations(
    types: pd.Categorical, donors: np.ndarray, counts: csr_matrix, rng: np.random.Generator
) -> pd.DataFrame:
    def levels(name: str, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, [f"{name} {number}" for number in range(codes.max() + 1)])

    numbers = rng.choice(4**16, (len(donors), 1), replace=False)  # Seurat refuses a barcode that repeats
    bases = np.array(list("ACGT"))[numbers >> np.arange(0, 32, 2) & 3].view("U16").ravel()
    columns = {"cell_type": types, "donor_id": levels("donor", donors)}
    for count, name in enumerate(["sex", "disease", "assay", "tissue", "site", "development_stage"], 2):
        for suffix in ("", "_ontology_term_id"):
            columns[name + suffix] = levels(name + suffix, donors % count)
    columns |= {
        f"leiden_{count}": levels("cluster", rng.integers(count, size=len(donors))) for count in (20, 60)
    }
    columns |= {"n_genes": np.diff(counts.indptr), "total_counts": np.asarray(counts.sum(axis=1)).ravel()}
    columns |= {f"score_{number}": rng.random(len(donors), np.float32) for number in range(10)}
    columns |= {"is_primary_data": np.ones(len(donors), bool), "barcode": bases.astype(object)}
    ids = [f"{barcode}-{donor + 1}" for barcode, donor in zip(bases, donors, strict=True)]
    return pd.DataFrame(columns, index=pd.Index(ids, dtype=object))


def _write_10x(cells: AnnData, path: Path) -> None:
    """With the types, chunks and compression that Cell Ranger uses."""
    genes = cells.n_vars
    arrays = {
        "data": cells.X.data.astype(np.int32),
        "indices": cells.X.indices.astype(np.int64),
        "indptr": cells.X.indptr.astype(np.int64),
        "shape": np.array(cells.shape[::-1], np.int32),
        "barcodes": cells.obs_names.to_numpy("S"),
        "features/id": cells.var_names.to_numpy("S"),
        "features/name": cells.var["feature_name"].to_numpy("S"),
        "features/feature_type": np.full(genes, b"Gene Expression"),
        "features/genome": np.full(genes, b"hg19"),
    }
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            chunks = (min(len(values), 80_000),)
            file.create_dataset(f"matrix/{name}", data=values, chunks=chunks, compression=4, shuffle=True)


def realistic_path(n_cells: int = ATLAS_CELLS, layout: str = "csr") -> Path:
    """Made once. That takes some minutes, and twice the matrix in memory."""
    path = inputs.folder() / f"realistic_{n_cells}_{layout}.{'h5' if layout == '10x' else 'h5ad'}"
    if not path.exists():
        cells = realistic_cells(n_cells)
        with whole(path) as partial:
            if layout == "10x":
                _write_10x(cells, partial)
            else:
                cells.X = cells.X.asformat(layout)
                cells.write_h5ad(partial, compression="gzip")
    return path


if __name__ == "__main__":
    print(realistic_path(int(sys.argv[1]), *sys.argv[2:]))
