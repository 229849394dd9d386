"""From one file's contents to a data set: which matrix, which features, which coordinates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer.arrays import Array, Mask
from explorer.data.cache import cached
from explorer.data.coordinates import stored_coordinates
from explorer.data.dataset import CellStats, Dataset, LoadOptions, Source
from explorer.data.expression import MatrixExpression, Scale
from explorer.data.extras import Extras, extras_of, places_of
from explorer.data.genes import CONTROL, GENES, feature_kinds, is_mitochondrial, names_and_ids
from explorer.data.palette import hex_color
from explorer.data.survey import Survey, guess_scale, log_base, settle_scale, survey
from explorer.data.working_copy import with_working_copy
from explorer.errors import InputError
from explorer.io.contents import Contents, matching, some, unused
from explorer.runtime.progress import Progress

NO_COUNTS = "no counts"
NO_EXPRESSION = "NaN or infinite expression"

#: A gene that lacks values in more than this share of cells is ignored, so that the cells can stay.
GENE_GAP_SHARE = 0.01

#: CELLxGENE keeps the colours of "cell_type" with the column of its ontology terms.
_ONTOLOGY = "_ontology_term_id"

_DESCRIPTIONS = {
    "counts": "raw counts",
    "normalised": "normalised values",
    "logged": "logged values",
    "scaled": "scaled values (some are negative)",
}


def dataset_of(contents: Contents, options: LoadOptions, key: str | None, progress: Progress) -> Dataset:
    """One file with all its cells kept. `key` names its state in the cache; None is no caching."""
    _check_shapes(contents)
    coordinates = stored_coordinates(contents)
    matrices = tuple(name for name, matrix in contents.matrices.items() if matrix.shape[1])
    if not matrices and not coordinates:
        raise InputError(
            f"{contents.name} holds neither a matrix nor coordinates. Save it again with X or an obsm array."
        )
    obs = contents.obs.copy(deep=False)
    names: list[str] = []
    for name in obs.columns:
        names.append(unused(str(name), names))
    obs.columns = pd.Index(names, dtype=object)
    dataset = Dataset(
        Source(contents.name),
        obs.index,
        pd.Index([], dtype=object),
        obs,
        np.ones(len(obs), bool),
        matrices=(*(_called(contents, name) for name in matrices), *contents.variants),
        coordinates=coordinates,
        colors=_colors(obs, contents),
        weights=_weights(obs, contents),
        notes=contents.notes,
        contents=(contents,),
    )
    if not matrices and options.matrix is None:
        return replace(dataset, notes=(*dataset.notes, "There are coordinates but no expression values."))
    return _with_expression(dataset, options, key, progress)


def _called(contents: Contents, matrix: str) -> str:
    """The name under which one of `contents.matrices` is offered."""
    return contents.variant or matrix if matrix == "X" else matrix


def _check_shapes(contents: Contents) -> None:
    if not len(contents.obs):
        raise InputError(f"{contents.name} holds no cells. Check the filter that made it.")
    for name, matrix in contents.matrices.items():
        cells, features = len(contents.obs), len(contents.features(name))
        if matrix.shape != (cells, features):
            raise InputError(
                f"{contents.name} names {cells:,} cells and {features:,} features, but its matrix {name} has "
                f"{matrix.shape[0]:,} and {matrix.shape[1]:,}. Write the file again."
            )


def _colors(obs: pd.DataFrame, contents: Contents) -> dict[str, dict[str, str]]:
    found = {}
    for name, column in obs.items():
        stored = contents.uns.get(f"{name}_colors")
        if isinstance(stored, list | tuple | np.ndarray) and isinstance(column.dtype, pd.CategoricalDtype):
            levels = column.cat.categories
            colors = [color for color in map(hex_color, stored[: len(levels)]) if color]
            if len(set(colors)) == len(levels):  # scanpy paints all levels grey when there are many
                found[name] = dict(zip(map(str, levels), colors, strict=True))
    for terms in [name for name in found if name.endswith(_ONTOLOGY)]:
        if (name := terms.removesuffix(_ONTOLOGY)) in obs and name not in found:
            pairs = obs[[name, terms]].dropna().drop_duplicates(name).astype(str).to_numpy()
            found[name] = {label: found[terms][term] for label, term in pairs}
    return found


def _weights(obs: pd.DataFrame, contents: Contents) -> Any:
    record = contents.uns.get("sketch_explorer")
    name = record.get("weight_column") if isinstance(record, Mapping) else None
    return obs[name].to_numpy() if name in obs.columns and obs[name].dtype.kind in "iuf" else None


def _sampled(contents: Contents, name: str, key: str | None) -> tuple[Scale, bool]:
    """What a matrix seems to hold, and whether it seems to be empty."""

    def look() -> dict[str, Array]:
        values = contents.matrices[name].sample()
        blank = not (np.isfinite(values) & (values != 0)).any()
        return {"scale": np.array(guess_scale(values)), "blank": np.array(blank)}

    found = look() if key is None else cached(("sample", key, name), look)
    return found["scale"].item(), found["blank"].item()


def _choose(dataset: Dataset, asked: str | None, key: str | None) -> tuple[str, Scale, str]:
    """The matrix to use, what it seems to hold, and why it is not X."""
    (contents,) = dataset.contents
    read = {_called(contents, name): name for name, matrix in contents.matrices.items() if matrix.shape[1]}
    if asked is not None:
        name = read.get(matching(asked, read) or "", asked)
        if name not in read.values():
            offered = f"Choose one of: {', '.join(dataset.matrices)}." if dataset.matrices else "It has none."
            raise InputError(f"{contents.name} has no matrix {asked!r}. {offered}")
        return name, _sampled(contents, name, key)[0], ""
    scales: dict[str, Scale] = {}
    blank: dict[str, bool] = {}
    gapped = "raw" in read and _blanked(contents.var).any()
    for name in read.values():
        scales[name], blank[name] = _sampled(contents, name, key)
        if name == "X" and scales[name] != "scaled" and not (blank[name] or gapped):
            return name, scales[name], ""

    def preference(name: str) -> tuple[Any, ...]:
        familiar = re.search(r"^(X|raw)$|count|umi|raw|log|norm|/data$|/spliced$", name, re.IGNORECASE)
        genes = contents.matrices[name].shape[1]
        lacking = gapped and name != "raw"
        return (
            blank[name],
            scales[name] == "scaled",
            lacking,
            not familiar,
            -genes,
            scales[name] != "counts",
        )

    name = min(scales, key=preference)
    if name == "X" or "X" not in scales:
        return name, scales[name], ""
    fault = (
        "is empty" if blank["X"] else "is scaled" if scales["X"] == "scaled" else "lacks the filtered genes"
    )
    return name, scales[name], f" X {fault}."


def _with_symbols(var: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """Symbols are often added to the main table of genes after raw was set aside with IDs alone."""
    if var is main or len(var) != len(main) or names_and_ids(var)[1] is not None:
        return var
    ids = names_and_ids(main)[1]
    return main if ids is not None and ids.tolist() == var.index.tolist() else var


def _blanked(var: pd.DataFrame) -> Mask:
    """The genes that CELLxGENE has set to 0 in X, and keeps in raw."""
    flags = var.get("feature_is_filtered")
    return np.zeros(len(var), bool) if flags is None else flags.isin([True]).to_numpy(bool)


def _with_expression(dataset: Dataset, options: LoadOptions, key: str | None, progress: Progress) -> Dataset:
    (contents,) = dataset.contents
    name, guess, reason = _choose(dataset, options.matrix, key)
    matrix, var, notes = contents.matrices[name], contents.features(name), []
    if key is None:
        matrix.prepare(progress)
    else:
        matrix = with_working_copy(matrix, (key, name), progress)
        contents = replace(contents, matrices={**contents.matrices, name: matrix})
        dataset = replace(dataset, contents=(contents,))
    kinds = feature_kinds(var)
    is_gene = kinds == GENES
    base = log_base(contents)
    expression = MatrixExpression(matrix, len(var), log_base=base).moved(
        places_of(is_gene), int(is_gene.sum())
    )
    gene_names, gene_ids = names_and_ids(_with_symbols(var, contents.var)[is_gene])
    mitochondrial, blanked = is_mitochondrial(gene_names), _blanked(var)[is_gene] & (name != "raw")
    if blanked.any():
        notes.append(f"Genes that are marked as filtered, and are 0 in {name}: {blanked.sum():,}.")

    def surveyor(expression: MatrixExpression, scale: Scale) -> Survey:
        run = partial(survey, expression, mitochondrial, scale == "logged", progress)
        parts = ("survey", key, name, scale == "logged", base, expression.places, mitochondrial)
        return run() if key is None else Survey(**cached(parts, lambda: vars(run())))

    guess = options.scale or guess
    found = surveyor(expression, guess)
    patchy = found.gene_gaps > max(1, GENE_GAP_SHARE * dataset.n_cells)
    if patchy.any():
        notes.append(
            f"Genes ignored because many cells have NaN or infinity in them: {patchy.sum():,} "
            f"({some(gene_names[patchy])})."
        )
        expression = expression.moved(np.where(patchy, -1, np.arange(len(patchy))), len(patchy))
        found = surveyor(expression, guess)
    scale = options.scale or settle_scale(guess, found)
    if scale != "scaled" and found.extremes[0] < 0 and scale != "logged":
        raise InputError(f"{name} in {contents.name} has negative values, so its scale is not {scale!r}.")
    if (scale == "logged") != (guess == "logged") and scale != "scaled" and mitochondrial.any():
        found = surveyor(expression, scale)

    dataset = replace(dataset, gene_names=gene_names, gene_ids=gene_ids)
    if not found.genes.any() and dataset.coordinates:
        notes.append(f"{name} holds no value but 0, NaN or infinity, so only the coordinates are used.")
        return replace(dataset, notes=(*notes, *dataset.notes))
    faults = {NO_EXPRESSION: found.gaps > 0}
    if scale != "scaled":
        faults[NO_COUNTS] = found.genes == 0
    has_mito = mitochondrial.any() and scale != "scaled" and not blanked[mitochondrial].any()
    base, extras = base if scale == "logged" else None, extras_of(contents, name, scale)
    if base is not None:
        notes.append(f"Its logarithms are to base {base:g}, and are converted to natural ones.")
    if contents.variants:
        notes.append(f"Other matrices that can be chosen: {', '.join(contents.variants)}.")
    notes += _feature_notes(extras, kinds)
    name = _called(contents, name)
    return replace(
        dataset,
        expression=replace(expression, clean=bool(found.clean), log_base=base),
        extras=extras,
        matrix=name,
        scale=scale,
        stats=CellStats(found.counts, found.genes, found.mito if has_mito else None),
        faults={reason: cells for reason, cells in faults.items() if cells.any()},
        notes=(f"Using {name}, which holds {_DESCRIPTIONS[scale]}.{reason}", *notes, *dataset.notes),
    )


def _feature_notes(extras: tuple[Extras, ...], kinds: np.ndarray) -> list[str]:
    notes = []
    for group in extras:
        what = "Genes that only raw has" if group.kind == GENES else "Features other than genes"
        listed = f"{len(group.names):,} ({some(group.names + group.suffix, 2)})"
        notes.append(f"{what} stay out of the space, but can be plotted and ranked as markers: {listed}.")
    if controls := (kinds == CONTROL).sum():
        notes.append(f"Control probes and sums of unassigned reads are not used: {controls:,}.")
    return notes
