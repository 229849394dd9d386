"""Opening data for a tab, and carrying the tab's choices over to it."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from explorer.data.dataset import Dataset, Filter, LoadOptions
from explorer.data.filters import checked_filter
from explorer.errors import InputError
from explorer.plots.sketches import Colour, file_colours
from explorer.runtime.progress import Progress, silent
from explorer.session import saved
from explorer.session.choices import Choices, written
from explorer.session.identity import Identity, Part, identify
from explorer.session.name_store import NameStore, store_of
from explorer.study.layout import stored_maps
from explorer.study.opening import open_dataset, open_study
from explorer.study.settings import IMPORTED, DataSettings
from explorer.study.study import Study

_TABLE = re.compile(r"\.(csv|tsv|txt|tab|xlsx)(\.gz)?$", re.IGNORECASE)
_identified: WeakKeyDictionary[Dataset, tuple[Identity, tuple[Part, ...]]] = WeakKeyDictionary()


def open_data(
    settings: DataSettings, memory: Dataset | None, expected: Identity | None, progress: Progress
) -> tuple[Study, Identity, NameStore]:
    """Open `settings`, whose trail was chosen among the cells of `expected`, with all that a tab needs."""
    try:
        dataset = open_dataset(settings, memory, progress)
    except InputError:
        if (labelled := _with_label_table(settings, progress)) is None:
            raise
        settings, dataset = labelled, open_dataset(labelled, None, progress)
    identity, parts = identified(dataset, settings, progress)
    if expected and not identity.has_cells_of(expected):
        settings = replace(settings, trail=())
    settings = replace(settings, where=tuple(each for each in settings.where if _applies(each, dataset)))
    study = open_study(settings, memory, progress)
    study.prepare(progress)
    _ = study.columns, study.numeric_columns, study.likely_labels  # found here, off the page's thread
    store = store_of(identity, parts)
    if not store.links and not store.annotation:
        _adopt_earlier_names(identity, dataset, store)
    return study, identity, store


def identified(
    dataset: Dataset, settings: DataSettings, progress: Progress = silent
) -> tuple[Identity, tuple[Part, ...]]:
    """What the cells of `dataset`, which `settings` opened, are known by. It is worked out once."""
    if dataset not in _identified:
        _identified[dataset] = identify(_by_default(dataset, settings, progress))
    return _identified[dataset]


def _with_label_table(settings: DataSettings, progress: Progress) -> DataSettings | None:
    """Files that cannot be joined may be counts and a table of their cells' labels."""
    if len(settings.paths) < 2 or settings.options.label_table:
        return None
    tables = [path for path in settings.paths if _TABLE.search(path) and Path(path).is_file()]
    if not tables:
        return None
    table = min(tables, key=lambda path: Path(path).stat().st_size)
    others = tuple(path for path in settings.paths if path != table)
    labelled = written(settings, {"paths": others, "options.label_table": table})
    with suppress(InputError):
        dataset = open_dataset(labelled, None, progress)
        if any(dataset.obs[name].dtype.kind == "O" for name in dataset.table_columns):  # or it holds counts
            return labelled
    return None


def _applies(each: Filter, dataset: Dataset) -> bool:
    """Its column may have gone with a label table, or when the file was saved again."""
    try:
        checked_filter(dataset, each)
    except InputError:
        return False
    return True


def _by_default(dataset: Dataset, settings: DataSettings, progress: Progress) -> Dataset:
    """Cells are known by their depth in the file's default matrix, whichever one is in use."""
    if settings.options.matrix is None or not dataset.source.paths:
        return dataset
    # Where a file holds several sets of cells, the first part of the matrix's name says which.
    for matrix in (None, settings.options.matrix.partition("/")[0]):
        if matrix == settings.options.matrix:
            break
        with suppress(InputError):
            options = LoadOptions(matrix, cells_in=settings.options.cells_in)
            default = open_dataset(replace(settings, options=options), None, progress)
            if default.cell_ids.equals(dataset.cell_ids):  # a raw matrix has more barcodes
                return default
    return dataset


def _adopt_earlier_names(identity: Identity, dataset: Dataset, store: NameStore) -> None:
    """Version 1 kept only a digest of the IDs. That is proof for an untouched file, and for the barcodes of a
    filtered matrix. Other names of version 1 wait in the list of saved work."""
    barcodes = (
        dataset.droplets is None
        and identity.n_cells > 20
        and re.search("[ACGT]{12}", str(dataset.cell_ids[0]))
    )
    for entry in saved.earlier_names(identity):
        if barcodes or (identity.fingerprint and entry.work.identity.fingerprint == identity.fingerprint):
            store.edit(lambda _, work=entry.work: work.annotation(identity.n_cells))  # type: ignore[misc]
            if store.error is None:
                saved.delete(entry)
            return


def carried_over(chosen: Choices, was: Identity | None, now: Identity) -> Choices:
    """The choices that were made for the cells of `was`, as far as they hold for those of `now`."""
    if was is None or now.has_cells_of(was):
        return chosen
    if not now.extends(was):
        return chosen.portable()
    colour = Colour() if chosen.colour.features else chosen.colour  # joined files have other genes
    return written(chosen, {"colour": colour, "discover.gene": None, "discover.colour": None})


def fitted(chosen: Choices, study: Study) -> Choices:
    """`chosen` on this study, without any column, gene or size that the data lacks."""
    data, genes = study.settings, range(len(study.dataset.feature_names) if study.dataset.expression else 0)
    changes: dict[str, Any] = {
        "data": data,
        "integration": data.integration or chosen.integration,
        "outer": chosen.outer[: len(data.trail)],
    }
    columns = {"within": chosen.within, "split": chosen.split, "analysis.labels": chosen.analysis.labels}
    columns |= {
        f"discover.{name}": getattr(chosen.discover, name) for name in ("batch", "condition", "donor")
    }
    changes |= {
        path: None for path, name in columns.items() if isinstance(name, str) and name not in study.columns
    }
    try:
        study.size(chosen.size or None)
    except InputError:
        changes["size"] = ""
    if (kept := len(study.among_used(chosen.keep))) > study.size(changes.get("size", chosen.size) or None):
        changes["size"] = str(kept)
    if chosen.discover.gene not in genes:
        changes["discover.gene"] = None
    for path, colour, default in (
        ("colour", chosen.colour, Colour()),
        ("discover.colour", chosen.discover.colour or Colour(), None),
    ):
        in_file = colour.kind not in ("depth", "numbers", "labels") or colour in file_colours(study).values()
        if not in_file or any(gene not in genes for gene in colour.features):
            changes[path] = default
    if chosen.analysis.stored_map not in stored_maps(study.dataset):
        changes["analysis.stored_map"] = None
    return written(chosen, changes)


def left_out_of_imports(chosen: Choices, study: Study) -> str:
    """A sentence for each imported sketch that has cells which are not in use."""
    lists = [
        side.imported.rows
        for side in (chosen.left, chosen.right)
        if side.method == IMPORTED and side.imported
    ]
    return " ".join(
        f"Only {used:,} of the {len(rows):,} imported cells are in use; the rest are left out of the data."
        for rows in lists
        if (used := int(study.dataset.kept[rows].sum())) < len(rows)
    )
