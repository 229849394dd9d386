"""The lines that reproduce a sketch, and that apply it in scanpy and Seurat."""

import json
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from explorer.data.dataset import Cutoffs, Dataset, Filter, distinct_names
from explorer.data.filters import texts_of
from explorer.export.shells import SHELL
from explorer.io.lists import FORMULA
from explorer.runtime.progress import Progress, silent
from explorer.study.settings import AnalysisSettings
from explorer.study.sketch import Sketch

CSV, IN_USE = "sketch.csv", "in_use.csv"
#: With more cells to keep than this, the code reads the exported sketch rather than list them.
MOST_LISTED = 200
_SAVED = f"# These cells cannot be drawn again in a few lines. Save the sketch's CSV as {CSV} first."
_NARROWED = f"# Only some of the cells are in use. Save the list of them as {IN_USE} first."
#: Layers are joined, since a sketch may hold too few cells of a sample for Seurat to find its variable genes.
_SEURAT_ASSAY = """\
if ("in_sketch" %in% names(listed)) cells <- cells[listed$in_sketch == "TRUE"]

assays <- SeuratObject::Assays(object)
assay <- c(intersect("RNA", assays), assays)[1]
DefaultAssay(object) <- assay
if (!any(startsWith(Layers(object), "data"))) object <- NormalizeData(object)
if ("sketch" %in% assays) object[["sketch"]] <- NULL
sketched <- as(object[[assay]], "Assay5")
layers <- Layers(sketched, search = c("counts", "data"))
sketched <- JoinLayers(suppressWarnings(subset(sketched, cells = cells, layers = layers)))
Key(sketched) <- "sketch_"
object[["sketch"]] <- sketched
DefaultAssay(object) <- "sketch\""""


@dataclass(frozen=True)
class _Plan:
    """What both languages have to say."""

    sketch: Sketch
    redrawn: bool  #: by its sampler, rather than read from its CSV
    paths: list[str]
    opening: dict[str, Any]
    cutoffs: dict[str, Any]
    analysis: dict[str, Any]


def snippets(sketch: Sketch, progress: Progress = silent, folders: bool = True) -> dict[str, str]:
    """Code by title. Data that came from memory has no shell command. `folders` shows where files are."""
    study, dataset, chosen = sketch.study, sketch.study.dataset, sketch.settings
    redrawn = study.given is None and len(chosen.keep) <= MOST_LISTED and study.repeats(chosen, progress)
    paths = [
        _path(path) for path in (dataset.source.paths if folders else distinct_names(dataset.source.paths))
    ]
    opening = {name: value for name, value in asdict(dataset.source.options).items() if value is not None}
    if "label_table" in opening:
        opening["label_table"] = _path(
            opening["label_table"] if folders else Path(opening["label_table"]).name
        )
    analysis = _changed(sketch.analysis, AnalysisSettings())
    analysis["labels"] = sketch.labelling if isinstance(sketch.labelling, str) else None
    plan = _Plan(sketch, redrawn, paths, opening, _changed(dataset.cutoffs, Cutoffs()), analysis)
    by_barcode = study.remember("by barcode", lambda: _by_barcode(dataset), progress)
    return ({SHELL.title: _shell(plan)} if paths else {}) | {
        "Python": _python(plan),
        "scanpy": _scanpy(dataset, by_barcode),
        "Seurat": _seurat(sketch, by_barcode),
    }


def _path(path: str | Path) -> str:
    return f"./{path}" if str(path).startswith(("-", "~")) else str(path)


def _changed(settings: Any, default: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if value != getattr(default, name)}


def _shell(plan: _Plan) -> str:
    study, chosen, analysis = plan.sketch.study, plan.sketch.settings, dict(plan.analysis)
    flags, before = [*plan.opening.items(), *plan.cutoffs.items()], []
    flags += [("where", text) for text in texts_of(study.settings.where)]
    if study.settings.trail:
        before.append(_NARROWED)
        flags.append(("only", IN_USE))
    flags += [("recipe", study.space), ("components", study.settings.n_components)]
    if step := study.settings.integration:
        flags += [("integrate", step.column), ("integrator", step.method)]
        flags += [("integration_sampler", step.sampler), ("integration_size", step.size)]
    if plan.redrawn:
        flags += [("size", chosen.size), ("method", chosen.method), ("seed", chosen.seed)]
        flags += [("option", f"{name}={value}") for name, value in chosen.options]
        if chosen.within is not None:
            flags += [("within", chosen.within), ("shares", chosen.shares)]
        if len(chosen.keep):
            before.append(
                SHELL.write_lines.format(words=" ".join(map(str, chosen.keep.rows)), file="keep.txt")
            )
            flags += [("keep", "keep.txt"), ("rows_from", 0)]
    else:
        before.append(_SAVED)
        flags += [("cells", CSV), ("seed", chosen.seed)]
    flags += [("rare", name) for name in analysis.pop("rare_types", ())]
    flags += [("paper_tsne", analysis.pop("preset", None) and True), *analysis.items()]
    lines, output = (
        [" ".join(["sketch-explorer sketch", *map(SHELL.quote, plan.paths)])],
        CSV if plan.redrawn else "sketch.h5ad",
    )
    for words in [*(_flag(name, value) for name, value in flags if value is not None), f"-o {output}"]:
        if len(lines[-1]) + len(words) > 86:
            lines.append("   ")
        lines[-1] += f" {words}"
    return "\n".join([*before, f" {SHELL.continued}\n".join(lines)])


def _flag(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    joiner = "=" if str(value).startswith("-") else " "
    return flag if value is True else f"{flag}{joiner}{SHELL.quote(str(value))}"


def _python(plan: _Plan) -> str:
    study, chosen, paths = plan.sketch.study, plan.sketch.settings, plan.paths
    source = repr(paths[0] if len(paths) == 1 else paths) if paths else "adata"
    cutoffs = [f"cutoffs=explorer.Cutoffs({', '.join(_named(plan.cutoffs))})"] if plan.cutoffs else []
    opening = _named(plan.opening | {"where": _where(study.settings.where)})
    lines = ["import explorer", "", _call("dataset", "load", source, *opening, *cutoffs)]
    if study.settings.trail:
        lines += [_NARROWED, f"dataset = dataset.narrowed(explorer.read_cells(dataset, {IN_USE!r}))"]
    if not plan.redrawn:
        return "\n".join([*lines, _SAVED, _call("rows", "read_cells", "dataset", repr(CSV))])
    draw = {
        "seed": chosen.seed,
        "recipe": study.space,
        "n_components": study.settings.n_components,
        "options": dict(chosen.options) or None,
        "within": chosen.within,
        "shares": None if chosen.within is None else chosen.shares,
        "keep": chosen.keep.rows.tolist() or None,
    }
    integration = [f"integrate=explorer.{study.settings.integration}"] if study.settings.integration else []
    lines.append(
        _call(
            "sketch", "sketch", "dataset", str(chosen.size), repr(chosen.method), *_named(draw), *integration
        )
    )
    guessed = {"labels": None} if plan.sketch.labelling == study.likely_labels else {}
    if analysis := _named(plan.analysis | guessed):
        lines.append(f"sketch = sketch.using({', '.join(analysis)})")
    return "\n".join([*lines, "rows = sketch.indices"])


def _where(filters: tuple[Filter, ...]) -> Any:
    if all(each.levels for each in filters):
        return {each.name: list(each.levels) for each in filters} or None
    return texts_of(filters)


def _named(values: dict[str, Any]) -> list[str]:
    plain = {name: value.item() if hasattr(value, "item") else value for name, value in values.items()}
    return [f"{name}={value!r}" for name, value in plain.items() if value is not None]


def _call(result: str, function: str, *arguments: str) -> str:
    line = f"{result} = explorer.{function}({', '.join(arguments)})"
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return line if len(line) <= 90 else f"{result} = explorer.{function}(\n{listed})"


def _by_barcode(dataset: Dataset) -> bool:
    """Barcodes still apply after the user has filtered cells, so they are preferred to rows."""
    ids = dataset.cell_ids
    return len(dataset.source.files) < 2 and ids.is_unique and not ids.str.match(FORMULA).any()


def _scanpy(dataset: Dataset, by_barcode: bool) -> str:
    lines = ["import pandas as pd", "", f'sketch = pd.read_csv("{CSV}", dtype=str, keep_default_na=False)']
    if by_barcode:
        return "\n".join([*lines, 'sketched = adata[sketch["cell_id"].tolist()].copy()'])
    name = dataset.source.files[0]
    if len(dataset.source.files) > 1:
        lines.append(f'sketch = sketch[sketch["source_file"] == {name!r}]  # and so for each file')
    lines.append("# Rows count in the file, so adata must still have all of its cells.")
    return "\n".join([*lines, 'sketched = adata[sketch["row_0based"].astype(int).to_numpy()].copy()'])


def _seurat(sketch: Sketch, by_barcode: bool) -> str:
    """Lines that leave the object as Seurat's own `SketchData` would, with the user's names as metadata."""
    lines = [
        "library(Seurat)",
        f'listed <- read.csv("{CSV}", colClasses = "character", na.strings = "", encoding = "UTF-8")',
        r"""listed[] <- lapply(listed, sub, pattern = "^'(\\s*(=|[-+@].))", replacement = "\\1")""",
        *_seurat_cells(sketch.study.dataset, by_barcode),
    ]
    if sketch.annotation:
        lines += [
            "# For the names of all cells, read the table of all cells in place of the sketch's.",
            'object$sketch_name <- listed[["name"]][match(colnames(object), cells)]',
        ]
    return "\n".join([*lines, _SEURAT_ASSAY])


def _seurat_cells(dataset: Dataset, by_barcode: bool) -> list[str]:
    """Seurat gives repeated barcodes a prefix or a suffix, so those are found by row and then checked."""
    if by_barcode:
        return ["cells <- listed$cell_id", "stopifnot(all(cells %in% colnames(object)))"]
    source, rows = dataset.source, "as.integer(listed$row_1based)"
    lines = ["# Rows count in the file, so the object must still have all of its cells."]
    if len(source.files) > 1:
        names = ", ".join(json.dumps(name, ensure_ascii=False) for name in source.files)
        lines = [
            "# The object must have all cells of these files, merged in this order.",
            f"files <- c({names})",
            f"before <- c({', '.join(map(str, accumulate(source.sizes[:-1], initial=0)))})",
        ]
        rows = f"before[match(listed$source_file, files)] + {rows}"
    return [
        *lines,
        f"cells <- colnames(object)[{rows}]",
        f"stopifnot(ncol(object) == {dataset.n_cells}, mapply(grepl, listed$cell_id, cells, fixed = TRUE))",
    ]
