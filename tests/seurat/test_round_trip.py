"""From an .rds to a sketch and back, in real R. Each object's metadata says which cell is which."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.export.code import snippets
from explorer.study.annotation import Annotation
from tests.examples import blocks

pytestmark = pytest.mark.seurat

HERE = Path(__file__).parent
MANUAL = [code for _, code in blocks((HERE.parents[1] / "docs" / "export.md").read_text("utf-8"), "r")]
NAMES = {"A": '=T cells, "naïve"', "B": "NA"}  # the cells of C have none
SAMPLES = ["a.rds", "b.rds", "c.rds"]
MERGE = 'each <- readRDS("../samples.rds"); object <- merge(each[[{}]], each[c({})]{})'

#: The files that are opened, and the R that gives the user's object.
CASES = {
    "suffixed": (["merged.rds"], 'object <- readRDS("../merged.rds")'),
    "all cells": (["merged.rds"], 'object <- readRDS("../merged.rds")'),
    "one of a sample": (["merged.rds"], 'object <- readRDS("../merged.rds")'),
    "reordered": (["merged.rds"], 'x <- readRDS("../merged.rds"); object <- merge(x[, 201:300], x[, 1:200])'),
    "sketched before": (["sketched.rds"], 'object <- readRDS("../sketched.rds")'),
    "old assay": (["old.rds"], 'object <- readRDS("../old.rds")'),
    "repeated": (SAMPLES, MERGE.format(1, "2, 3", "")),
    "prefixed": (["samples.rds"], MERGE.format(1, "2, 3", ", add.cell.ids = names(each)")),
}
WRONG = {
    "other order": (SAMPLES, MERGE.format(2, "1, 3", "")),
    "filtered": (["old.rds"], 'object <- readRDS("../old.rds")[, -1]'),
    "other barcodes": (["merged.rds"], 'object <- readRDS("../a.rds")'),
}


def run_r(*arguments, cwd):
    command, environment = (
        [os.environ.get("RSCRIPT", "Rscript"), *arguments],
        os.environ | {"LC_ALL": "C.UTF-8"},
    )
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def export(case, folder, paths, opening):
    """Write what the user downloads and pastes, and give who is in the sketch."""
    dataset = explorer.load([folder.parent / path for path in paths])
    sketch = explorer.sketch(
        dataset.narrowed(np.arange(271)) if case == "one of a sample" else dataset,
        70,
        keep=[0, 1, 2, 3, 4, 270],
    )
    names = pd.Categorical(dataset.obs["cell_type"].astype(str).map(NAMES))
    sketch = replace(sketch, annotation=Annotation.of(names.codes, names.categories, {}))
    folder.mkdir()
    explorer.save(sketch.study.dataset, sketch, folder / "sketch.csv", every_cell=case == "all cells")
    (project,) = (code for code in MANUAL if "ProjectData" in code)
    for name, code in {"open": opening, "lines": snippets(sketch)["Seurat"], "project": project}.items():
        (folder / f"{name}.R").write_text(code + "\n", "utf-8")
    return set(dataset.obs["who"].iloc[sketch.indices])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("seurat")
    run_r(HERE / "objects.R", cwd=home)
    return home


@pytest.fixture(scope="module")
def chosen(home):
    chosen = {case: export(case, home / case, *how) for case, how in (CASES | WRONG).items()}
    run_r(HERE / "paste.R", *(home / case for case in chosen), cwd=home)
    return chosen


@pytest.mark.parametrize("case", CASES)
def test_the_lines_give_a_sketch_assay_that_projects_and_the_names(case, home, chosen):
    assert not (error := home / case / "error.txt").exists(), error.read_text()
    seen = pd.read_csv(home / case / "seen.csv", keep_default_na=False)
    assert len(seen) == 300 and set(seen["who"][seen["in_sketch"]]) == chosen[case]
    named = seen["in_sketch"] | (case == "all cells")
    assert list(seen["sketch_name"]) == list(seen["cell_type"].map(NAMES).where(named).fillna(""))
    types_of_each_cluster = pd.crosstab(seen["cluster_full"], seen["cell_type"])
    assert types_of_each_cluster.max(axis=1).sum() >= 285


@pytest.mark.parametrize("case", WRONG)
def test_the_lines_stop_at_an_object_with_other_cells(case, home, chosen):
    assert re.search("is not TRUE|are not all TRUE", (home / case / "error.txt").read_text())


def test_the_manuals_lines_read_the_10x_folder(home):
    paths = [home / path for path in SAMPLES]
    explorer.save(paths, explorer.sketch(paths, 200), home / "sketch")
    (reading,) = (code for code in MANUAL if "Read10X" in code)
    (home / "read.R").write_text(
        reading
        + """each <- readRDS("samples.rds"); whole <- JoinLayers(merge(each[[1]], each[-1]))
        own <- LayerData(whole, "counts")[, match(sketch$who, whole$who)]
        stopifnot(ncol(sketch) == 200, all(LayerData(sketch, "counts") == own))
        """
    )
    run_r("read.R", cwd=home)
