import anndata
import numpy as np
import pytest
import scanpy
from scipy.sparse import vstack
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from explorer.analysis import doublets
from explorer.analysis.doublets import Doublets, doublet_scores
from explorer.data.labels import labels_from
from explorer.data.load import load
from explorer.data.samples import pbmc_path
from explorer.errors import InputError, Stopped
from tests.analysis.cases import dataset_of, stop_after


@pytest.fixture(scope="module")
def planted():
    """1,200 real cells, and 60 sums of a T cell and a monocyte that are not among them."""
    data = anndata.read_h5ad(pbmc_path())
    spare = data[1200:]
    one, other = (
        spare.X[(spare.obs["cell_type"] == name).to_numpy()][:60] for name in ("CD4 T", "CD14 monocyte")
    )
    counts = vstack([data.X[:1200], one + other], format="csr").astype(np.float32)
    return anndata.AnnData(counts), np.arange(1260) >= 1200


def test_planted_doublets_are_found(planted):
    data, truth = planted
    found = doublet_scores(load(data))
    assert roc_auc_score(truth, found.scores) > 0.9
    assert found.called()[truth].mean() > 10 * found.called()[~truth].mean()


def test_a_panel_of_few_genes_is_scored():
    counts = np.random.default_rng(0).negative_binomial(1, np.linspace(0.3, 0.9, 60), (300, 60))
    assert np.isfinite(doublet_scores(dataset_of(counts, "counts")).scores).all()


@pytest.mark.slow
def test_large_data_is_scored_in_parts_within_batches(planted, monkeypatch):
    data, truth = planted
    sizes, scrublet = [], doublets._scrublet
    monkeypatch.setattr(doublets, "PART_CELLS", 500)
    monkeypatch.setattr(
        doublets, "_scrublet", lambda part, seed: sizes.append(part.shape[0]) or scrublet(part, seed)
    )
    dataset, batches = load(data).narrowed(np.arange(3, 1260)), labels_from(np.arange(1260) % 3 == 0)
    scores = doublet_scores(dataset, batches).scores
    assert sizes == [419, 419, 419]
    assert np.isnan(scores[:3]).all()
    np.testing.assert_array_equal(scores, doublet_scores(dataset, batches).scores)
    others = [doublet_scores(dataset, batches, seed).scores for seed in (1, 2)]
    assert np.mean([roc_auc_score(truth[3:], found[3:]) for found in (scores, *others)]) > 0.9
    with threadpool_limits(1, "blas"):  # rounding decides between neighbours that are equally near
        scanpy.pp.scrublet(batch := data[3::3].copy(), use_approx_neighbors=False)
    np.testing.assert_allclose(scores[3::3], batch.obs["doublet_score"], rtol=1e-6)


def test_small_batches_are_pooled(planted):
    scores = doublet_scores(load(planted[0][:300].copy()), labels_from(np.arange(300) % 10)).scores
    assert np.isfinite(scores).all()


def test_without_a_threshold_the_user_chooses_one():
    result = Doublets(np.array([0.1, np.nan, 0.6]), None)
    assert result.called(0.3).tolist() == [False, False, True]
    with pytest.raises(InputError, match="no cut-off"):
        result.called()


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        (np.ones((50, 9)), "counts", "at least 100 cells"),
        (np.ones((200, 9)), "scaled", "scaled"),
        (np.ones((200, 2)), "counts", "Too few genes"),
        (np.ones((200, 9)), "counts", "Too few genes"),
    ],
)
def test_unusable_data_is_explained(values, scale, message):
    with pytest.raises(InputError, match=message):
        doublet_scores(dataset_of(values, scale))


def test_scoring_can_be_stopped(planted):
    with pytest.raises(Stopped):
        doublet_scores(load(planted[0]), progress=stop_after(1))
