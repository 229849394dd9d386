"""`explorer.tl` writes what the plain calls give, and `explorer.pl` draws what it wrote."""

import anndata
import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import InputError, pl, tl
from tests.made import blobs


@pytest.fixture
def adata():
    return blobs(cells=300)


@pytest.fixture(scope="module")
def rare():
    """Twelve cells of a type of their own."""
    data = blobs(names=("A", "B", "C"), cells=900, genes=200)
    return data[(data.obs["cell_type"] != "C") | (np.arange(900) < 36)].copy()


def reread(data, folder):
    data.write_h5ad(folder / "written.h5ad")
    return anndata.read_h5ad(folder / "written.h5ad")


def maps(chart):
    """Each map's points, by cell ID. Bokeh must be able to draw the chart."""
    import holoviews as hv

    hv.render(chart, backend="bokeh")
    return [
        each.data.set_index("Cell").sort_index() for each in chart.traverse(specs=["Points"], fn=lambda e: e)
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "uniform", "seed": 3, "within": "batch", "shares": "equal", "keep": [5, 6]},
        {"options": {"boxes": 9}, "recipe": "log", "n_components": 7, "within": np.arange(300) % 2},
    ],
)
def test_a_sketch_is_written_and_survives_h5ad(adata, settings, tmp_path):
    expected = explorer.sketch(adata, 40, **settings)
    assert tl.sketch(adata, 40, key_added="few", **settings) is None
    again = reread(adata, tmp_path)
    assert again.obs["few"].dtype == bool and list(np.flatnonzero(again.obs["few"])) == list(expected.indices)
    space = explorer.prepare(blobs(cells=300), settings.get("recipe", "auto"), settings.get("n_components"))
    assert np.array_equal(again.obsm["X_few"], space)
    params = again.uns["few"]["params"]
    assert (params["size"], params["method"]) == (40, settings.get("method", "geometric"))
    assert params.get("options") == settings.get("options") and list(params.get("keep", [])) == settings.get(
        "keep", []
    )
    (shown,) = maps(pl.clusters(again, key="few"))
    ids = adata.obs_names[expected.indices]
    assert np.array_equal(shown.loc[ids, ["x", "y"]], expected.map())


def test_sketching_again_does_not_depend_on_the_first_sketch(adata):
    tl.sketch(adata, 40, recipe="log", n_components=3)
    tl.sketch(adata, 50)
    assert list(np.flatnonzero(adata.obs["sketch"])) == list(explorer.sketch(blobs(cells=300), 50).indices)


def test_a_view_becomes_an_object_of_its_own_and_a_backed_file_is_untouched(adata, tmp_path):
    view = adata[100:]
    with pytest.warns(anndata.ImplicitModificationWarning):
        tl.sketch(view, 20)
    assert view.obs["sketch"].sum() == 20 and "sketch" in view.uns and "X_sketch" in view.obsm
    assert "sketch" not in adata.obs and not adata.uns and not adata.obsm

    adata.write_h5ad(path := tmp_path / "a.h5ad")
    before, backed = path.read_bytes(), anndata.read_h5ad(path, backed="r")
    tl.sketch(backed, 20)
    tl.project(backed, backed[backed.obs["sketch"]].to_memory(), "cell_type")
    backed.file.close()
    assert list(backed.obs["cell_type_projected"]) == list(adata.obs["cell_type"])
    assert path.read_bytes() == before


def test_labels_and_a_map_are_projected_from_a_reordered_and_filtered_sketch(adata, tmp_path):
    adata.X = adata.X.multiply(np.arange(300)[:, None] != 7).tocsr()
    tl.sketch(adata, 60)
    small = adata[adata.obs["sketch"]][::-1][5:, :10].copy()
    names = {"A": "zeta", "B": "alpha"}  # the cells of C get no name
    small.obs["mine"] = pd.Categorical(small.obs["cell_type"].astype(str).map(names), list(names.values()))
    small.uns["mine_colors"] = ["#ff0000", "#0000ff"]
    small.obsm["X_umap"] = np.repeat(100.0 * small.obs["cell_type"].cat.codes.to_numpy()[:, None], 2, axis=1)
    tl.project(adata, small, "mine", basis="umap")
    again, used = reread(adata, tmp_path), np.arange(300) != 7
    got = again.obs["mine_projected"]
    assert list(got.cat.categories) == ["zeta", "alpha"] and list(again.uns["mine_projected_colors"]) == [
        "#ff0000",
        "#0000ff",
    ]
    assert np.array_equal(got.cat.codes, np.where(used, np.array([0, 1, -1])[np.arange(300) % 3], -1))
    assert again.obs["mine_projected_confidence"][used].min() > 0.5
    assert again.obs["mine_projected_unfamiliar"].dtype == bool
    places = np.where(used, 100.0 * (np.arange(300) % 3), np.nan)
    assert np.allclose(again.obsm["X_mine_projected"], places[:, None], atol=0.1, equal_nan=True)


def test_a_refused_call_writes_nothing(adata):
    small, twice = adata[:50].copy(), adata.copy()
    small.obs["score"], twice.obs_names = np.linspace(0, 1, 50), ["same"] * 300
    before = str(adata)
    for words, call in {
        "no 'leiden'": lambda: tl.project(adata, small, "leiden"),
        "no 'X_umap'": lambda: tl.project(adata, small, "batch", basis="umap"),
        "no 'X_pca'": lambda: tl.project(adata, small, "batch", use_rep="X_pca"),
        "measurements": lambda: tl.project(adata, small, "score"),
        "lacks 250": lambda: tl.project(small, adata, "batch"),
        "names repeat": lambda: tl.project(twice, small, "batch"),
        "as an AnnData": lambda: tl.project(adata, small.obs, "batch"),
        "slash": lambda: tl.sketch(adata, 9, key_added="a/b"),
        "under 'few'": lambda: pl.compare(adata, key="few"),
        "called 'CD99'": lambda: pl.compare(adata, color="CD99"),
        "lacks: CD99": lambda: pl.genes(adata, ["G1", "CD99"]),
    }.items():
        with pytest.raises(InputError, match=words):
            call()
    assert str(adata) == before


def test_rare_populations_are_written_and_drawn(rare, tmp_path):
    data = rare.copy()
    found = explorer.rare_populations(data)
    tl.rare_populations(data)
    again = reread(data, tmp_path)
    planted = set(data.obs_names[data.obs["cell_type"] == "C"])
    assert set(again.obs_names[again.obs["rare"] == "Population 1"]) == planted
    assert list(again.uns["rare"]["populations"]["verdict"]) == [each.verdict for each in found]
    assert list(again.uns["rare"]["markers"].query("population == 1")["gene"]) == list(
        found[0].markers["gene"]
    )
    for source in (again, found, rare):
        first = maps(pl.rare_populations(source))[0]
        assert set(first.index[first["Label"] == "The population"]) == planted
    first = maps(pl.rare_populations(again[again.obs["rare"].isna()].copy()))[0]
    assert "The population" not in set(first["Label"])


def test_finding_nothing_can_be_written_too(adata, tmp_path):
    tl.rare_populations(adata)
    again = reread(adata, tmp_path)
    assert again.obs["rare"].isna().all() and again.uns["rare"]["populations"].empty


def test_compare_shows_the_written_sketch_beside_a_uniform_one(adata):
    tl.sketch(adata, 40, "farthest", seed=2)
    left, right = maps(pl.compare(adata, color="donor"))
    assert set(right.index) == set(adata.obs_names[adata.obs["sketch"]])
    assert set(left.index) == set(adata.obs_names[explorer.sketch(adata, 40, "uniform", 2).indices])
    assert list(right["Label"]) == list(adata.obs["donor"][right.index])
    _, right = maps(pl.compare(adata, 25, "srs"))
    assert set(right.index) == set(adata.obs_names[explorer.sketch(adata, 25, "srs").indices])
    part = adata[100:]
    (only,) = maps(pl.compare(part, against=None, color="G3"))
    assert set(only.index) == set(part.obs_names[part.obs["sketch"]])
    counts = part[only.index].X.toarray()
    assert np.array_equal(only["Value"] > 0, counts[:, 3] > 0)


def test_the_other_charts_render(adata):
    import holoviews as hv

    sketch = explorer.sketch(adata, 60)
    trials = explorer.benchmark(adata, sizes=[20, 40], trials=2, clustering=False)
    for chart, word in [
        (pl.shares(sketch), "Geometric"),
        (pl.dotplot(sketch), "Cells expressing"),
        (pl.quality(adata), "Left out"),
        (pl.benchmark(trials), "Uniform"),
        (pl.advice(explorer.recommend(adata, at_least=2, methods=["geometric"], recipe="hvg")), "Geometric"),
    ]:
        hv.render(chart, backend="bokeh")
        assert word in chart.Div.I.data
