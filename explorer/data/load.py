"""Opening data: from paths or an AnnData to a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from explorer.arrays import Rows
from explorer.data.choice import NO_COUNTS, dataset_of
from explorer.data.coordinates import default_space, unplaced
from explorer.data.dataset import Cutoffs, Dataset, LoadOptions, Source, distinct_names
from explorer.data.droplets import with_droplets
from explorer.data.expression import SCALES, Scale
from explorer.data.filters import filtered_further
from explorer.data.joining import joined
from explorer.data.quality import with_cutoffs
from explorer.data.remarks import with_remarks
from explorer.errors import InputError
from explorer.io import formats
from explorer.io.annotated import read_anndata
from explorer.io.contents import unused
from explorer.io.label_table import read_label_table
from explorer.io.lists import Base, Cells, listed_rows
from explorer.io.stamps import Stamp, explained, fingerprint, unchanged
from explorer.io.upright import upright
from explorer.runtime.progress import Progress, silent

#: The endings that a file picker should offer. A 10x or zarr folder has none.
SUFFIXES = (
    ".h5ad", ".h5mu", ".h5", ".hdf5", ".loom", ".zarr", ".mtx", ".csv", ".tsv", ".txt", ".tab", ".npy",
    ".xlsx", ".xlsm", ".rds", ".rdata", ".rda", ".robj", ".gz", ".zip", ".tar", ".tgz",
)  # fmt: skip

NO_COORDINATES = "NaN or infinite coordinates"


def load(
    source: Any,
    *,
    matrix: str | None = None,
    scale: Scale | None = None,
    cells_in: Literal["rows", "columns"] | None = None,
    label_table: str | os.PathLike[str] | None = None,
    cutoffs: Cutoffs | None = None,
    where: Mapping[str, Any] | Sequence[str] | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Open a file or folder, several of them as one data set, or an AnnData. A Dataset is passed on.

    Parameters
    ----------
    matrix
        "X", "raw", a layer's name, or another of `Dataset.matrices`, such as a modality or "GeneFull". By
        default X, unless it is scaled and another matrix is not.
    scale
        What the values are: "counts", "normalised", "logged" or "scaled". By default the values decide.
    cells_in
        Whether a table has cells in its "rows" or "columns". By default its labels decide.
    label_table
        A table whose columns are added to the cells' annotations, matched by cell ID.
    cutoffs
        Quality limits. By default only unusable cells and empty droplets are left out.
    where
        Use only some cells: `{"stim": "STIM", "cell_type": ["CD4 T", "CD8 T"]}`, or texts, which can also
        limit a number or a gene: `["stim=STIM", "CD3E>0"]`. A cell needs one of the levels of each column,
        and must be within every limit. Row numbers still count in the file.
    """
    table = None if label_table is None else str(absolute(label_table))
    options = LoadOptions(matrix, scale, cells_in, table)
    _check(options)
    if isinstance(source, Dataset):
        if options != LoadOptions():
            raise InputError("A Dataset is already open. To change how it is read, load its files again.")
        dataset = source if cutoffs is None else with_cutoffs(source, cutoffs)
        return dataset if where is None else filtered_further(dataset, where, progress)
    paths: list[Path] = []
    stamps: list[Stamp] = []
    if hasattr(source, "obs") and hasattr(source, "layers"):
        with explained("The AnnData"):
            parts = [dataset_of(upright(read_anndata(source), cells_in), options, None, progress)]
    else:
        paths = _paths(source)
        parts, stamps = _read(paths, options, progress)

    files: list[str] = []
    for part in parts:
        files.append(unused(part.source.name, files))
    name = files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1} more"
    sizes = tuple(part.n_cells for part in parts)
    state = fingerprint(stamps) if stamps else None
    origin = Source(name, tuple(paths), sizes, options, state, tuple(files), stamps=tuple(stamps))
    dataset = replace(parts[0], source=origin) if len(parts) == 1 else joined(parts, origin)
    if table is not None:
        dataset = _with_labels(dataset, Path(table), progress)
    dataset = with_droplets(with_remarks(_with_coordinates_checked(dataset, progress), progress))
    dataset = with_cutoffs(dataset, cutoffs or Cutoffs())
    return dataset if where is None else filtered_further(dataset, where, progress)


def read_cells(dataset: Dataset, path: str | os.PathLike[str], base: Base = None) -> Rows:
    """The distinct rows that a file lists, ascending.

    It is a CSV of ours, or one column of barcodes or row numbers, as text or .npy, with or without a header.
    Bare numbers are never interpreted without `base`.
    """
    return listed_rows(Path(path).expanduser(), cells_of(dataset), base)


def has_changed(dataset: Dataset) -> bool:
    """Whether any of the data set's files was written to, replaced or deleted since it was opened."""
    return not all(stamp.holds() for stamp in dataset.source.stamps)


def _check(options: LoadOptions) -> None:
    if options.scale not in (None, *SCALES):
        raise InputError(f"{options.scale!r} is not a scale. Choose one of: {', '.join(SCALES)}.")
    if options.cells_in not in (None, "rows", "columns"):
        raise InputError(f"Cells are in 'rows' or 'columns', not {options.cells_in!r}.")


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (a link keeps its name)


def _paths(source: Any) -> list[Path]:
    given = [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    if not given or not all(isinstance(path, str | os.PathLike) and str(path) for path in given):
        raise InputError(f"Give a path, a list of paths or an AnnData, not this {type(source).__name__}.")
    return [absolute(path) for path in given]


def _read(paths: list[Path], options: LoadOptions, progress: Progress) -> tuple[list[Dataset], list[Stamp]]:
    parts: list[Dataset] = []
    stamps: list[Stamp] = []
    for path, called in zip(paths, distinct_names(paths), strict=True):
        with explained(path.name):
            own, read = formats.recognise(path, formats.Request(options.cells_in, options.matrix, progress))
        if {stamp.state for stamp in own} <= {stamp.state for stamp in stamps}:
            raise InputError(f"{path.name} is given twice. Name each file, or each 10x folder, once.")
        progress(f"Reading {path.name}", 0)
        with unchanged(path.name, own):
            for number, contents in enumerate(read()):
                key = f"{fingerprint(own)} {number} {options.cells_in} {contents.variant}"
                named = replace(contents, name=called.removesuffix(path.name) + contents.name)
                parts.append(dataset_of(named, options, key, progress))
        stamps += own
    return parts, stamps


def _with_labels(dataset: Dataset, path: Path, progress: Progress) -> Dataset:
    with explained(path.name):
        columns, notes = read_label_table(path, cells_of(dataset), progress)
    obs = dataset.obs.copy(deep=False)
    for name, values in columns:
        obs[unused(name, obs.columns)] = values
    added = tuple(obs.columns[-len(columns) :])
    return replace(dataset, obs=obs, table_columns=added, notes=(*dataset.notes, *notes))


def cells_of(dataset: Dataset) -> Cells:
    source = dataset.source
    return Cells(source.name, dataset.cell_ids, dict(zip(source.files, source.sizes, strict=True)))


def _with_coordinates_checked(dataset: Dataset, progress: Progress) -> Dataset:
    """Leave out the cells that the default space does not place, or the space if it places none."""
    key = default_space(dataset.coordinates, dataset.expression is not None)
    if key is None:
        return dataset
    cells = unplaced(dataset.coordinates[key], dataset.n_cells, progress)
    others = {name: stored for name, stored in dataset.coordinates.items() if name != key}
    if cells.all() and (others or dataset.expression is not None):
        notes = (*dataset.notes, f"{key} is not used: every cell has NaN or infinity in it.")
        return _with_coordinates_checked(replace(dataset, coordinates=others, notes=notes), progress)
    faults, notes = {**dataset.faults, NO_COORDINATES: cells}, dataset.notes
    if NO_COUNTS in faults and (placed := faults[NO_COUNTS] & ~cells).any():  # X was cut to a few genes
        faults[NO_COUNTS] = faults[NO_COUNTS] & cells
        notes += (
            f"Cells with no value in {dataset.matrix} are kept, since {key} places them: {placed.sum():,}.",
        )
    return replace(dataset, faults={reason: own for reason, own in faults.items() if own.any()}, notes=notes)
