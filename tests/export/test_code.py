import os
import shlex
import subprocess
import sys

import anndata
import numpy as np
import pytest

from explorer import load
from explorer.cli import main
from explorer.data.dataset import Cutoffs, LoadOptions
from explorer.data.load import read_cells
from explorer.export.code import snippets
from explorer.export.files import write_file
from explorer.export.indices import write_indices
from explorer.study.opening import open_study
from explorer.study.settings import IMPORTED, DataSettings, Integration, Narrowing, RowSet, SketchSettings
from explorer.study.sketch import Sketch
from tests.export.examples import annotated, sketch_of

SOME = RowSet.of(np.arange(10, 60))

CASES = {
    "options": (SketchSettings(50, seed=7, options=(("boxes", 12),)), {"recipe": "log", "n_components": 8}),
    "levels": (SketchSettings(50, "srs", within="cell_type", shares="equal"), {}),
    "kept": (SketchSettings(50, "farthest", keep=RowSet.of([0, 399])), {"recipe": "spatial"}),
    "cut-offs": (SketchSettings(50, "uniform"), {"cutoffs": Cutoffs(38, 50, 1.5, keep_droplets=True)}),
    "matrix": (SketchSettings(50, "submodular"), {"options": LoadOptions("halves", "normalised")}),
    "integration": (SketchSettings(50), {"integration": Integration("batch", "harmony", "uniform", 90)}),
    "zoom": (SketchSettings(20, seed=4), {"trail": (Narrowing("Cluster 1", SOME),), "recipe": "l2"}),
    "import": (SketchSettings(50, IMPORTED, 3, given=SOME), {"recipe": "log"}),
    "many kept": (
        SketchSettings(300, keep=RowSet.of(np.arange(4, 200).tolist() + list(range(300, 330)))),
        {},
    ),
}


def run_python(code, **names):
    exec(code, names)
    return names


def run_shell(script):
    """The shell parses the script, and the words that it would pass to the command are run here."""
    stand_in = "sketch-explorer() { printf '%s\\0' \"$@\"; }\n"
    words = subprocess.run(
        ["bash", "-ec", stand_in + script], capture_output=True, text=True, check=True
    ).stdout
    assert main(words.split("\0")[:-1]) == 0


@pytest.mark.parametrize("case", CASES)
def test_the_shell_and_python_give_the_sketchs_cells(case, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    side, settings = CASES[case]
    sketch = sketch_of(source, drawn=side, **settings)
    code, rows = snippets(sketch), sketch.indices.tolist()
    from_csv = case in ("import", "many kept")
    if from_csv:
        write_file(sketch, "sketch.csv")
    write_indices(sketch.study.dataset, sketch.study.rows, "in_use.csv")
    assert run_python(code["Python"])["rows"].tolist() == rows
    run_shell(code["Shell"])
    if from_csv:
        shared = anndata.read_h5ad("sketch.h5ad")
        assert shared.obs["sketch_row_0based"].tolist() == rows
        assert np.array_equal(shared.obsm["X_sketch_tsne"], sketch.map())
    else:
        assert read_cells(sketch.study.dataset, "sketch.csv").tolist() == rows


@pytest.mark.slow
def test_awkward_paths_and_columns_stay_words_in_a_real_process(tmp_path):
    column, second = "-it's $(touch x)", annotated(1)
    paths = [tmp_path / "a 'b' $HOME.h5ad", tmp_path / "-second; touch x.h5ad"]
    for data, path in zip((annotated(), second), paths, strict=True):
        data.obs[column] = data.obs["batch"]
        data.write_h5ad(path)
    sketch = sketch_of(*paths, drawn=SketchSettings(80, within=column))
    code = snippets(sketch, folders=False)
    command = f'sketch-explorer() {{ {shlex.quote(sys.executable)} -m explorer "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    subprocess.run(["bash", "-ec", command + code["Shell"]], cwd=tmp_path, env=environment, check=True)
    assert read_cells(sketch.study.dataset, tmp_path / "sketch.csv").tolist() == sketch.indices.tolist()
    assert not (tmp_path / "x").exists()
    assert run_python(snippets(sketch)["Python"])["rows"].tolist() == sketch.indices.tolist()


def test_data_in_memory_has_no_shell_command(adata):
    sketch = Sketch(open_study(DataSettings(), load(adata)), SketchSettings(30))
    code = snippets(sketch)
    assert "Shell" not in code
    assert run_python(code["Python"], adata=adata)["rows"].tolist() == sketch.indices.tolist()


@pytest.mark.filterwarnings("ignore:Observation names")
@pytest.mark.parametrize(
    "ids", [[f"{row:04}" for row in range(400)], ["same"] * 400, [f"={n}" for n in range(400)]]
)
def test_the_scanpy_lines_pick_the_sketch(ids, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = annotated()
    adata.obs_names, adata.obs["row"] = ids, np.arange(400)
    sketch = Sketch(open_study(DataSettings(), load(adata)), SketchSettings(30))
    write_file(sketch, "sketch.csv")
    sketched = run_python(snippets(sketch)["scanpy"], adata=adata)["sketched"]
    assert sketched.obs["row"].tolist() == sketch.indices.tolist()
