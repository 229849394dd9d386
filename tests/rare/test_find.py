"""The finder on the real sample, and on that sample with populations and artefacts planted in it."""

import time

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from scipy.sparse import csr_matrix, vstack
from sklearn.metrics import f1_score, roc_auc_score

from explorer.data.labels import labels_of
from explorer.data.load import load
from explorer.data.samples import pbmc_path
from explorer.errors import Stopped
from explorer.rare import search
from explorer.rare.find import find_populations
from explorer.samplers.sketcher import Sketcher
from tests.geometry.shapes import SHAPES, shaped

PLANTED = 25


@pytest.fixture(scope="module")
def pbmc():
    cells = read_h5ad(pbmc_path())
    return cells[:, np.asarray((cells.X > 0).sum(axis=0)).ravel() >= 10].copy()


@pytest.fixture(scope="module")
def found(pbmc):
    return find(pbmc)


def find(cells, **options):
    dataset = load(cells)
    # Only data above the searched size, or without genes, depends on its coordinates.
    return find_populations(dataset, np.zeros((cells.n_obs, 2)), **options)


def best(candidates, members):
    """The candidate that matches some cells best, and its F1."""
    scores = [f1_score(members, np.isin(np.arange(len(members)), each.rows)) for each in candidates]
    return candidates[np.argmax(scores)], max(scores)


def of_type(pbmc, name):
    return (pbmc.obs["cell_type"] == name).to_numpy()


@pytest.mark.parametrize(("name", "gene"), [("Platelet", "GNG11"), ("Dendritic", "FCER1A")])
def test_the_samples_rare_types_are_among_the_first_and_distinct(pbmc, found, name, gene):
    candidate, f1 = best(found[:3], of_type(pbmc, name))
    assert f1 > 0.85 and candidate.distinct
    assert gene in list(candidate.markers["gene"].head(5))


def test_markers_are_against_the_relatives(pbmc, found):
    candidate, _ = best(found, of_type(pbmc, "Dendritic"))
    assert pbmc.obs["cell_type"].iloc[candidate.relatives].str.contains("monocyte").mean() > 0.8
    cells = pbmc[np.r_[candidate.rows, candidate.relatives]]
    shares = cells.X.toarray() / np.asarray(cells.X.sum(axis=1), float)
    inside = np.arange(cells.n_obs) < len(candidate.rows)
    for marker in candidate.markers.head(5).itertuples():
        expected = roc_auc_score(inside, shares[:, pbmc.var_names.get_loc(marker.gene)])
        assert marker.auroc == pytest.approx(expected, abs=1e-3)


def test_no_cell_is_in_two_and_the_distinct_come_first(found):
    rows = np.concatenate([each.rows for each in found])
    assert len(rows) == len(set(rows))
    distinct = [each.distinct for each in found]
    assert distinct == sorted(distinct, reverse=True) and not all(distinct)


def test_labels_play_no_part_and_logged_values_give_the_same_cells(pbmc, found):
    logged = csr_matrix(pbmc.X.multiply(1e4 / pbmc.X.sum(axis=1)), dtype=np.float32).log1p()
    again = find(AnnData(logged, var=pbmc.var))
    assert [each.rows.tolist() for each in again[:3]] == [each.rows.tolist() for each in found[:3]]


def test_rows_count_in_the_file_and_cells_that_are_left_out_are_never_found(pbmc):
    dataset = load(pbmc).narrowed(np.arange(900, pbmc.n_obs))
    candidates = find_populations(dataset, np.zeros((pbmc.n_obs, 2)))
    assert min(min(*each.rows, *each.relatives) for each in candidates) >= 900
    assert best(candidates, of_type(pbmc, "Dendritic") & dataset.kept)[1] > 0.8


def test_large_data_is_searched_in_part_and_its_other_cells_are_placed_by_their_genes(monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_CELLS", 1000)
    rng = np.random.default_rng(0)
    rates = np.tile(rng.lognormal(-1, 1, 600), (5000, 1))
    rates[:60, :30] *= 10  # no coordinate shows them, so about a fifth are searched
    rates[60:66, 30:60] *= 10  # too few for that, but the coordinates show them
    points = rng.normal(size=(5000, 20))
    points[60:66, 0] += 15
    candidates = find_populations(load(AnnData(rng.poisson(rates).astype(np.float32))), points)
    assert sorted(each.rows.tolist() for each in candidates[:2]) == [list(range(60)), list(range(60, 66))]


@pytest.fixture(scope="module")
def spoiled(pbmc):
    """The sample with three kinds of simulated artefact, and the Dendritic cells all in one sample of two."""
    rng = np.random.default_rng(0)
    b, monocytes, t, nk = (
        pbmc.X[of_type(pbmc, name)].toarray().astype(int) for name in ("B", "CD14 monocyte", "CD4 T", "NK")
    )
    damaged = t[:PLANTED] * np.where(pbmc.var_names.str.startswith("MT-"), 20, 1)
    # Bare nuclei: few counts, and next to none of the cytoplasm's commonest genes.
    stripped = rng.binomial(nk[:PLANTED], np.where(pbmc.var_names.str.match("RP[LS]|MT-"), 0.01, 0.3))
    planted = {"doublets": b[:PLANTED] + monocytes[:PLANTED], "mitochondrial": damaged, "low depth": stripped}
    sources = {"B": PLANTED, "CD14 monocyte": PLANTED, "CD4 T": PLANTED, "NK": PLANTED}
    used = np.concatenate([np.flatnonzero(of_type(pbmc, name))[:count] for name, count in sources.items()])
    rest = pbmc[np.delete(np.arange(pbmc.n_obs), used)]
    kind = np.r_[rest.obs["cell_type"].to_numpy(str), np.repeat(list(planted), PLANTED)]
    sample = np.where((kind == "Dendritic") | (rng.random(len(kind)) < 0.5), "<b>one", "two")
    counts = csr_matrix(vstack([rest.X, *map(csr_matrix, planted.values())]), dtype=np.float32)
    obs = pd.DataFrame({"kind": kind, "sample": sample}, index=np.arange(len(kind)).astype(str))
    cells = AnnData(counts, obs=obs, var=pbmc.var)
    return kind, find(cells, samples=labels_of(load(cells), "sample"))


@pytest.mark.parametrize(
    ("kind", "doubt"),
    [
        ("doublets", "doublets"),
        ("mitochondrial", "mitochondrial"),
        ("low depth", "low depth"),
        ("Dendritic", "one sample"),
        ("Platelet", None),  # although they are shallow too
    ],
)
def test_each_artefact_gets_its_verdict(spoiled, kind, doubt):
    kinds, candidates = spoiled
    candidate, f1 = best(candidates, kinds == kind)
    assert f1 > 0.6 and candidate.doubt == doubt


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_distinct_once_genes_are_shuffled_within_the_common_types(pbmc, seed):
    rng = np.random.default_rng(seed)
    types = [rng.permuted(pbmc.X[of_type(pbmc, name)].toarray(), axis=0) for name in ("B", "NK", "CD8 T")]
    assert not any(each.distinct for each in find(AnnData(csr_matrix(np.vstack(types))), seed=seed))


def test_a_population_with_only_added_genes_is_found_among_uneven_depths_and_only_if_it_is_there():
    rng = np.random.default_rng(0)
    rates = np.tile(rng.lognormal(-1.5, 1.2, 1500), (1500, 1)) * rng.lognormal(0, 0.7, (1500, 1))
    assert not any(each.distinct for each in find(AnnData(csr_matrix(rng.poisson(rates), dtype="f4"))))
    rates[:15, :40] *= 10
    first = find(AnnData(csr_matrix(rng.poisson(rates), dtype="f4")))[0]
    assert first.distinct and best([first], np.arange(1500) < 15)[1] > 0.9


def test_coordinates_alone_give_candidates_that_are_never_confirmed():
    points = np.random.default_rng(0).normal(size=(2000, 20)).astype(np.float32)
    points[:20, 0] += 9
    first = find_populations(load(AnnData(shape=(2000, 0), obsm={"X_pca": points})), points)[0]
    assert first.rows.tolist() == list(range(20)) and first.doubt == "unconfirmed" and first.markers.empty


@pytest.mark.parametrize("shape", SHAPES)
def test_ties_and_extreme_scales_are_no_trouble(shape):
    points = shaped(shape, 300, 5)
    candidates = find_populations(load(AnnData(shape=(300, 0), obsm={"X_pca": points})), points)
    assert all(np.isfinite(each.score) and 5 <= len(each.rows) <= 30 for each in candidates)


@pytest.mark.parametrize(
    ("cells", "genes", "kinds"), [(20, 50, 20), (60, 13, 60), (200, 5, 200), (200, 60, 2)]
)
def test_tiny_and_repetitive_counts_have_nothing_distinct(cells, genes, kinds):
    counts = np.random.default_rng(0).poisson(3, (kinds, genes))[np.arange(cells) % kinds]
    assert not any(each.distinct for each in find(AnnData(counts.astype(np.float32))))


def test_it_can_be_stopped(pbmc):
    def stop(step, done):
        if step == "Grouping cells":
            raise Stopped

    with pytest.raises(Stopped):
        find(pbmc, progress=stop)


def test_a_population_that_two_conditions_cut_in_two_is_listed_once():
    rng = np.random.default_rng(0)
    rates = np.tile(rng.lognormal(-1, 1, 800), (2000, 1))
    rates[::2, 100:140] *= 6  # every other cell is stimulated
    rates[:1000, 200:260] *= 8  # two common types
    rates[:30, :30] *= 8
    rates[30:45, 30:60] *= 8  # another population, which must stay apart
    first, second = sorted(find(AnnData(rng.poisson(rates).astype(np.float32)))[:2], key=lambda c: c.rows[0])
    assert (first.rows.tolist(), second.rows.tolist()) == (list(range(30)), list(range(30, 45)))
    assert first.distinct and 0.3 < np.mean(first.relatives % 2) < 0.7


def test_the_list_and_balanced_share_a_search_in_any_space_but_not_with_other_cells(pbmc, monkeypatch):
    searches = []
    monkeypatch.setattr(
        "explorer.rare.judged.search", lambda *args: searches.append(1) or search.search(*args)
    )
    dataset, rng = load(pbmc[:900]), np.random.default_rng(0)
    points = rng.normal(size=(900, 5))
    alone = Sketcher(points, load(pbmc[:900])).draw(100, "balanced")
    for each in find_populations(dataset, rng.normal(size=(900, 3))):
        each.rows[:] = 0  # they are the caller's own
    shared = Sketcher(points, dataset).draw(100, "balanced")
    assert len(searches) == 2 and shared.order.tolist() == alone.order.tolist()
    find_populations(dataset, points, seed=1)
    find_populations(dataset.narrowed(np.arange(800)), points)
    assert len(searches) == 4


@pytest.mark.slow
def test_a_shared_search_still_counts_in_balanceds_run_time(pbmc, monkeypatch):
    monkeypatch.setattr("explorer.rare.judged.search", lambda *args: time.sleep(2) or search.search(*args))
    dataset, points = load(pbmc[:200]), np.random.default_rng(0).normal(size=(200, 5))
    find_populations(dataset, points)
    assert Sketcher(points, dataset).draw(20, "balanced").seconds > 2


def test_large_data_is_searched_again_in_another_space(pbmc, monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_CELLS", 600)
    dataset, rng = load(pbmc[:900]), np.random.default_rng(0)
    spaces = [rng.normal(size=(900, 5)) for _ in range(2)]
    first, second = ([each.score for each in find_populations(dataset, points)] for points in spaces)
    assert first != second == [each.score for each in find_populations(load(pbmc[:900]), spaces[1])]
