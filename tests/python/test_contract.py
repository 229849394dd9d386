"""Each public function, with each kind of data: it gives the one result, or says at once why it cannot."""

import inspect
import pickle
from operator import attrgetter

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import explorer
from explorer import InputError, pl, tl
from tests.made import blobs
from tests.public import PUBLIC

CELLS = 150
ROWS = np.arange(0, CELLS, 4)
TYPES, BATCHES = ROWS % 3, np.arange(CELLS) % 2

FILES = {"path", "text", "paths"}
ANNDATA = {"AnnData", "dense", "view", "backed"}
DATA = FILES | ANNDATA | {"Dataset", "backed view"}
POINTS = DATA | {"array", "DataFrame"}
KINDS = POINTS | {"sparse", "None", "dict", "list of AnnData"}


def saved(data):
    explorer.save(data, ROWS, "saved.txt")
    return pd.read_csv("saved.txt")


def shown(data):
    app = explorer.show(data)
    app.close()
    return app.link.startswith("http")


def on_dask(data):
    from distributed import get_client

    return explorer.sketch_distributed(data, 20, get_client()).indices


def written(column, tool):
    return lambda data: (tool(data), data.obs[column])[1]


def drawn(chart):
    """The first element's positions."""
    return chart.traverse(lambda each: each.array([0, 1]), ["Points", "Rectangles", "Polygons"])[0]


def unchanged(sketches):
    return sketches


#: A call of each function, and the kinds that it takes.
CALLS = {
    "bami": (lambda data: explorer.bami(data, BATCHES), set()),
    "benchmark": (
        lambda data: explorer.benchmark(data, "uniform", [20], 1, clustering=False)["hausdorff"],
        POINTS,
    ),
    "cells_needed": (lambda data: explorer.cells_needed(data, "uniform", 2, 1)["method"], POINTS),
    "cluster": (explorer.cluster, POINTS),
    "compare_conditions": (
        lambda data: explorer.compare_conditions(data, "G1", "batch", "one", "two").table,
        DATA,
    ),
    "doublet_scores": (lambda data: explorer.doublet_scores(data, "batch").scores, DATA),
    "embed": (explorer.embed, POINTS),
    "hausdorff": (lambda data: explorer.hausdorff(data, ROWS), POINTS),
    "integrate": (lambda data: explorer.integrate(data, BATCHES, unchanged), POINTS),
    "load": (lambda data: explorer.load(data).stats.counts, DATA),
    "markers": (lambda data: explorer.markers(data, ROWS, TYPES), DATA),
    "mixing": (lambda data: explorer.mixing(data, BATCHES), POINTS),
    "prepare": (explorer.prepare, DATA),
    "rare_populations": (lambda data: explorer.rare_populations(data)[0].rows, POINTS),
    "read_cells": (lambda data: explorer.read_cells(data, "listed.txt"), DATA),
    "recommend": (lambda data: explorer.recommend(data, BATCHES, 2, methods=["uniform"]).size, POINTS),
    "save": (saved, DATA),
    "show": (shown, DATA),
    "simulate": (explorer.simulate, set()),
    "simulate_points": (explorer.simulate_points, set()),
    "sketch": (lambda data: explorer.sketch(data, 20).indices, POINTS),
    "sketch_distributed": (on_dask, FILES | {"Dataset"}),
    "transfer": (lambda data: explorer.transfer(data, ROWS, TYPES).confidence, POINTS),
    "transfer_by_vote": (lambda data: explorer.transfer_by_vote(data, ROWS, TYPES).nearest, POINTS),
    "tl.project": (
        written("batch_projected", lambda data: tl.project(data, cells()[ROWS], "batch")),
        ANNDATA,
    ),
    "tl.rare_populations": (written("rare", tl.rare_populations), ANNDATA),
    "tl.sketch": (written("sketch", lambda data: tl.sketch(data, 20)), ANNDATA),
    "pl.advice": (pl.advice, set()),
    "pl.benchmark": (pl.benchmark, set()),
    "pl.clusters": (lambda data: drawn(pl.clusters(data)), POINTS),
    "pl.compare": (lambda data: drawn(pl.compare(data, 4)), POINTS),
    "pl.dotplot": (lambda data: drawn(pl.dotplot(data, "G1")), DATA),
    "pl.genes": (lambda data: drawn(pl.genes(data, "G1")), DATA),
    "pl.quality": (lambda data: drawn(pl.quality(data)), DATA),
    "pl.rare_populations": (lambda data: drawn(pl.rare_populations(data)), POINTS),
    "pl.shares": (lambda data: len(drawn(pl.shares(data, 30))), POINTS),
}
SLOW = {
    "doublet_scores",
    "sketch_distributed",
    "show",
    "embed",
    "pl.clusters",
    "pl.genes",
    "pl.rare_populations",
}


def cells():
    return blobs(cells=CELLS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    cells().write_h5ad(folder / "cells.h5ad")
    anndata.concat([cells(), blobs(cells=9, prefix="more")]).write_h5ad(folder / "more.h5ad")
    (folder / "listed.txt").write_text("cell3\ncell7\n")
    return folder


@pytest.fixture
def kinds(folder, monkeypatch):
    """The same cells in every form, and some things that are no data."""
    monkeypatch.chdir(folder)
    path, dense, points = folder / "cells.h5ad", cells(), explorer.prepare(cells())
    dense.X = dense.X.toarray()
    backed, longer = (anndata.read_h5ad(name, backed="r") for name in (path, "more.h5ad"))
    yield {
        "path": path,
        "text": str(path),
        "paths": [path],
        "Dataset": explorer.load(path),
        "AnnData": cells(),
        "dense": dense,
        "view": anndata.read_h5ad("more.h5ad")[:CELLS],
        "backed": backed,
        "backed view": longer[:CELLS],
        "array": points,
        "DataFrame": pd.DataFrame(points, index=dense.obs_names),
        "sparse": csr_matrix(points),
        "None": None,
        "dict": {"X": points},
        "list of AnnData": [cells(), cells()],
    }
    backed.file.close()
    longer.file.close()


@pytest.fixture
def dask_client():
    from distributed import Client

    with Client(processes=False, n_workers=1, dashboard_address=None, protocol="tcp", host="127.0.0.1"):
        yield


def test_every_public_function_is_under_contract():
    assert set(CALLS) == {name for name in PUBLIC if inspect.isfunction(attrgetter(name)(explorer))}


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
@pytest.mark.timeout(200)
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in CALLS]
)
def test_each_kind_of_data_gives_the_same_result_or_a_clear_error(name, kinds, request):
    if name == "sketch_distributed":
        request.getfixturevalue("dask_client")
    call, taken = CALLS[name]
    assert set(kinds) == KINDS
    for kind in sorted(KINDS - taken):
        with pytest.raises(InputError):
            call(kinds[kind])
            pytest.fail(f"It took a {kind}.")
    results = {kind: pd.DataFrame(np.atleast_1d(call(kinds[kind]))) for kind in sorted(taken)}
    for kind, result in results.items():
        without_genes = kind not in DATA and name.endswith("rare_populations")
        pd.testing.assert_frame_equal(result, results["array" if without_genes else min(taken)], obj=kind)


@pytest.mark.parametrize(
    "call",
    [
        lambda data: explorer.sketch(data, 9, keep=data),
        lambda data: explorer.sketch(data, 9, points=data),
        lambda data: explorer.hausdorff(data, data),
        lambda data: explorer.transfer(data, ROWS, data),
        lambda data: explorer.save(data, data, "never.csv"),
        lambda data: explorer.recommend(data, [data]),
        lambda data: tl.sketch(data, 9, within=data),
    ],
)
def test_an_anndata_in_place_of_rows_or_labels_is_refused(call):
    with pytest.raises(InputError, match="cannot be a whole"):
        call(cells())


def test_batches_are_a_column_or_a_label_for_each_cell():
    data = cells()
    assert explorer.mixing(data, "donor") == explorer.mixing(explorer.prepare(data), data.obs["donor"])
    for wrong in ("doner", BATCHES[1:], data.obs):
        with pytest.raises(InputError, match=r"no column|list of batches"):
            explorer.doublet_scores(data, wrong)


def test_the_released_names_of_arguments_still_work():
    data = cells()
    points = explorer.prepare(dataset=data)
    assert np.array_equal(explorer.cluster(points=data), explorer.cluster(points=points))


def test_functions_can_be_sent_to_other_processes():
    for function in (explorer.sketch, explorer.cluster, tl.sketch, pl.compare):
        assert pickle.loads(pickle.dumps(function)) is function
