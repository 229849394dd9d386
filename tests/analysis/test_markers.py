import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from explorer.analysis import contrast, ranks
from explorer.analysis.markers import markers
from explorer.data.load import load
from explorer.data.simulate import simulate
from explorer.errors import InputError, Stopped
from tests.analysis.cases import dataset_of, logged, stop_after


def by_gene(table, group):
    return table[table["group"] == group].sort_values("gene_position")


def aurocs(values, inside, outside):
    used = inside | outside
    return [roc_auc_score(inside[used], gene[used]) for gene in values.T]


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    groups = rng.choice(["a", "b", "c"], 300)
    values = rng.poisson(rng.gamma(0.7, 2, (3, 70))[np.unique(groups, return_inverse=True)[1]])
    return values, groups


@given(st.integers(0, 10**6), st.sampled_from([None, [0], [0, 2]]), st.floats(0, 0.9))
def test_auroc_is_scikit_learns_with_ties_zeros_and_negative_values(seed, reference, zeros):
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 4, (40, 4)) / 2 * (rng.random((40, 4)) > zeros)
    values[:, 3] = -0.25
    rows = rng.permutation(40)[:30]
    groups = np.r_[0, 1, 2, rng.integers(3, size=27)]
    table = markers(dataset_of(values, "scaled"), rows, groups, reference)
    assert set(table["group"]) == ({1, 2} if reference == [0] else {0, 1, 2})
    for group in set(table["group"]):
        inside = groups == group
        outside = np.isin(groups, reference or groups) & ~inside
        assert by_gene(table, group)["auroc"].tolist() == pytest.approx(aurocs(values[rows], inside, outside))
    assert table["log2_fold_change"].isna().all()


@pytest.mark.parametrize("genes", [1500, 70_000])
def test_auroc_is_exact_for_values_that_never_repeat_in_many_blocks_chunks_and_genes(genes, monkeypatch):
    monkeypatch.setattr(ranks, "BLOCK_ROWS", 7)
    monkeypatch.setattr(ranks, "CHUNK_WORDS", 500)
    monkeypatch.setattr(ranks, "HELD_BYTES", 100_000)
    rng = np.random.default_rng(0)
    values, groups = np.zeros((30, genes), np.float32), np.arange(30) % 2
    values[:, -1500:] = rng.normal(size=(30, 1500)) * (rng.random((30, 1500)) < 0.8)
    values[:20, -3:] = values[10:, -3:]  # ties between cells
    table = by_gene(markers(dataset_of(values, "scaled"), np.arange(30), groups), 1)
    wins = stats.mannwhitneyu(values[groups == 1, -1500:], values[groups == 0, -1500:]).statistic
    np.testing.assert_allclose(table["auroc"][-1500:], wins / 15**2)
    assert (table["auroc"][:-1500] == 0.5).all()


def test_cells_beyond_the_first_65536_keep_their_groups():
    rng = np.random.default_rng(0)
    groups = np.arange(70_000) >= 66_000
    values = rng.integers(-1, 3, (70_000, 2)) + groups[:, None] * [1, 0]
    table = by_gene(markers(dataset_of(values, "scaled"), np.arange(70_000), groups), True)
    assert table["auroc"].tolist() == pytest.approx(aurocs(values, groups, ~groups))


def test_statistics_are_scipys_on_normalised_counts(counts):
    values, groups = counts
    table = by_gene(markers(dataset_of(values), np.arange(300), groups), "b")
    inside, outside = logged(values)[groups == "b"], logged(values)[groups != "b"]
    p_values = stats.ttest_ind(inside, outside, equal_var=False).pvalue
    np.testing.assert_allclose(table["p_value"], p_values, rtol=1e-3)
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(p_values), rtol=1e-3)
    np.testing.assert_allclose(table["mean_in"], inside.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(table["share_in"], (inside > 0).mean(axis=0))
    np.testing.assert_allclose(table["share_out"], (outside > 0).mean(axis=0))


def test_fold_change_is_scanpys_for_genes_that_both_sides_have(counts):
    import scanpy

    values, groups = counts
    data = AnnData(logged(values), obs={"group": pd.Categorical(groups)})
    scanpy.tl.rank_genes_groups(data, "group", method="t-test")
    theirs = scanpy.get.rank_genes_groups_df(data, "a").astype({"names": int}).sort_values("names")
    ours = by_gene(markers(dataset_of(values), np.arange(300), groups), "a")
    both = values[groups == "a"].any(axis=0) & values[groups != "a"].any(axis=0)
    assert both.sum() == 68
    np.testing.assert_allclose(ours["log2_fold_change"][both], theirs["logfoldchanges"][both], atol=1e-3)


def test_each_group_starts_with_its_best_gene_and_names_match_positions(counts):
    values, groups = counts
    table = markers(dataset_of(values), np.arange(300), groups)
    assert all(part.is_monotonic_decreasing for _, part in table.groupby("group")["auroc"])
    assert table["gene"].tolist() == [f"g{position}" for position in table["gene_position"]]


def test_constant_genes_are_no_markers():
    values = np.column_stack([np.zeros(50), np.full(50, 0.1), np.arange(50) / 10])
    table = by_gene(markers(dataset_of(values, "logged"), np.arange(50), np.arange(50) < 17), True)
    assert table["auroc"].tolist() == [0.5, 0.5, 0]
    assert table["p_value"].tolist()[:2] == [1, 1]


def test_a_group_of_one_cell_has_no_p_value_and_does_not_stop_the_rest(counts):
    values, groups = counts
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        table = markers(dataset_of(values), np.arange(300), ["alone", *groups[1:]])
    alone = table["group"] == "alone"
    assert table.loc[alone, ["p_value", "fdr"]].isna().all(axis=None)
    assert table[~alone].notna().all(axis=None) and table["auroc"].notna().all()


def test_unlabelled_cells_take_no_part(counts):
    values, groups = counts
    dataset, labelled = dataset_of(values), np.flatnonzero(groups != "c")
    with_gaps = markers(dataset, np.arange(300), [None if group == "c" else group for group in groups])
    pd.testing.assert_frame_equal(with_gaps, markers(dataset, labelled, groups[labelled]))


@pytest.mark.slow
def test_a_file_larger_than_the_memory_budget_gives_the_same_table(tmp_path, monkeypatch):
    simulate(40_000, 300, depth=700).write_h5ad(tmp_path / "cells.h5ad")
    dataset = load(tmp_path / "cells.h5ad")
    rows = np.random.default_rng(0).permutation(dataset.kept_rows)
    monkeypatch.setattr("explorer.runtime.parallel.THREADS", 1)
    monkeypatch.setattr(ranks, "CHUNK_WORDS", 100_000)

    def run():
        tracemalloc.start()
        table = markers(dataset, rows, dataset.obs["batch"].iloc[rows])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return table, peak

    run()
    held, held_peak = run()
    monkeypatch.setattr(ranks, "HELD_BYTES", 600_000)
    spilled, spilled_peak = run()
    pd.testing.assert_frame_equal(spilled, held, check_exact=True)
    assert spilled_peak < 0.7 * held_peak


def test_a_full_scratch_disk_changes_no_result(counts, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    expected = markers(dataset_of(counts[0]), np.arange(300), counts[1])
    monkeypatch.setattr(ranks, "HELD_BYTES", 0)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    pd.testing.assert_frame_equal(markers(dataset_of(counts[0]), np.arange(300), counts[1]), expected)


@pytest.mark.parametrize(
    ("rows", "groups", "reference", "message"),
    [
        ([0, 1, 2], ["a", "b"], None, "2 labels for 3 cells"),
        ([0, 1, 2], ["a", "a", None], None, "at least two groups"),
        ([0, 1, 1], ["a", "b", "a"], None, "repeat"),
        ([0, 300], ["a", "b"], None, "from 0 to 299"),
        ([], [], None, "No cells"),
        ([0, 1], ["a", "b"], "z", "not among the groups"),
        ([0, 1], ["a", "b"], [], "not among the groups"),
    ],
)
def test_bad_requests_name_their_cause(counts, rows, groups, reference, message):
    with pytest.raises(InputError, match=message):
        markers(dataset_of(counts[0]), rows, groups, reference)


def test_too_many_groups_are_refused(counts, monkeypatch):
    monkeypatch.setattr(contrast, "MAX_TABLE_ROWS", 10_000)
    with pytest.raises(InputError, match="300 groups are too many"):
        markers(dataset_of(counts[0]), np.arange(300), np.arange(300))


def test_coordinates_alone_have_no_markers():
    data = AnnData(obs=pd.DataFrame(index=list("abcd")), obsm={"X_pca": np.eye(4)})
    with pytest.raises(InputError, match="no genes"):
        markers(load(data), [0, 1], ["a", "b"])


def test_markers_can_be_stopped(counts):
    with pytest.raises(Stopped):
        markers(dataset_of(counts[0]), np.arange(300), counts[1], progress=stop_after(2))


def test_a_gene_that_one_side_lacks_has_the_fold_change_of_a_trace_in_one_cell():
    values = np.zeros((110, 4))
    values[:10, :2], values[10, 1], values[11, 2] = 3, np.log(2), 0.1
    table = markers(dataset_of(values, "logged"), np.arange(110), ["few"] * 10 + ["many"] * 100)
    lacking, trace, faint, nowhere = by_gene(table, "few")["log2_fold_change"]
    assert lacking == pytest.approx(trace) == pytest.approx(np.log2((np.e**3 - 1) / (2**0.01 - 1)))
    assert (faint, nowhere) == (0, 0)
    assert by_gene(table, "many")["log2_fold_change"].iloc[0] == pytest.approx(-lacking)
