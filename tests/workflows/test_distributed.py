import os
import socket
from pkgutil import resolve_name

import anndata
import numpy as np
import psutil
import pytest

from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.data.simulate import simulate, simulate_points
from explorer.errors import InputError, Stopped
from explorer.samplers.sketcher import Sketcher
from explorer.workflows import distributed as on_cluster
from explorer.workflows.distributed import sketch_distributed

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path_factory.mktemp("workers"),
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    counts = simulate(18_000, 2200, depth=150)
    counts.write_h5ad(folder / "counts.h5ad")
    counts.write_zarr(folder / "counts.zarr")
    anndata.AnnData(counts.X[:, :300].tocsc()).write_h5ad(folder / "by_gene.h5ad")
    points = simulate_points(18_000, 12)[0]
    other = points[:, ::-1].copy()
    other[1000:3500] = np.nan
    anndata.AnnData(obs=counts.obs, obsm={"X_pca": points, "other": other}).write_h5ad(folder / "points.h5ad")
    return folder


def local(dataset, recipe, n_components=None, **settings):
    return Sketcher(prepare(dataset, recipe, n_components), dataset).draw("2%", **settings).indices


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("points.h5ad", "auto"),
        ("points.h5ad", "other"),
        ("counts.h5ad", "log"),
        ("counts.zarr", "auto"),
        ("by_gene.h5ad", "l2"),
    ],
)
@pytest.mark.slow
def test_the_sketch_is_the_local_one(client, folder, name, recipe):
    dataset = load(folder / name).narrowed(np.arange(300, 18_000))
    sketch = sketch_distributed(dataset, "2%", client.scheduler.address, recipe, 10, seed=4)
    assert np.array_equal(sketch.indices, local(dataset, recipe, 10, seed=4))


@pytest.mark.slow
@pytest.mark.parametrize("when", ["Finding principal components", "Covering the cells with boxes"])
def test_killing_a_worker_midway_changes_nothing(client, folder, when):
    client.wait_for_workers(2)
    dataset, killed = load(folder / "counts.h5ad"), []

    def kill(step, done):
        if step == when and done >= 0.4 and not killed:
            held = client.has_what()
            killed.append(client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))])
            psutil.Process(killed[0]).kill()

    sketch = sketch_distributed(dataset, "2%", client, "log", 10, progress=kill, options={"boxes": 200})
    assert killed and killed[0] not in client.run(os.getpid).values()
    assert np.array_equal(sketch.indices, local(dataset, "log", 10, options={"boxes": 200}))


@pytest.mark.slow
def test_the_coordinates_are_spread_over_the_workers(client, folder):
    client.wait_for_workers(2)
    # A worker that is still importing would have its tasks taken by the other.
    client.run(resolve_name, "explorer.workflows.distributed:READ_ROWS")
    holders = set()

    def look(step, done):
        if step == "Drawing from the boxes":
            holders.update(worker for worker, keys in client.has_what().items() if "usable" in str(keys))

    sketch_distributed(load(folder / "points.h5ad"), 100, client, progress=look)
    assert len(holders) == 2


def test_work_can_be_stopped(client, folder):
    def stop(step, done):
        raise Stopped

    with pytest.raises(Stopped):
        sketch_distributed(load(folder / "counts.h5ad"), 100, client, progress=stop)


def test_a_file_that_the_workers_cannot_see_is_named(client, tmp_path):
    simulate(100, 300).write_h5ad(tmp_path / "gone.h5ad")
    dataset = load(tmp_path / "gone.h5ad")
    (tmp_path / "gone.h5ad").unlink()
    with pytest.raises(InputError, match=r"gone\.h5ad"):
        sketch_distributed(dataset, 10, client)


def test_workers_with_another_version_are_refused(client, folder, monkeypatch):
    monkeypatch.setattr(on_cluster, "__version__", "99")
    with pytest.raises(InputError, match="needs sketch-explorer 99"):
        sketch_distributed(load(folder / "points.h5ad"), 10, client)


def test_an_address_without_a_scheduler_is_named(folder, monkeypatch):
    monkeypatch.setattr(on_cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved, pytest.raises(InputError, match="No Dask scheduler answers"):
        reserved.bind(("127.0.0.1", 0))
        sketch_distributed(load(folder / "points.h5ad"), 10, f"127.0.0.1:{reserved.getsockname()[1]}")


def test_data_in_memory_is_refused(client):
    with pytest.raises(InputError, match="shared storage"):
        sketch_distributed(load(simulate(100, 300)), 10, client)
