"""The steps that read a sketch's genes: contrasts, families and the overview."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from explorer.analysis import ranks
from explorer.data.labels import labels_from
from explorer.data.load import load
from explorer.data.simulate import simulate
from explorer.errors import InputError
from explorer.workflows.discovery.expression import SketchExpression
from explorer.workflows.discovery.family import dot_table, expressing_clusters, gene_family
from explorer.workflows.discovery.overview import cluster_overview, passing
from tests.analysis.cases import dataset_of, logged

CLUSTERS = np.repeat(["low", "high", "stray", "middle"], 10)


@pytest.fixture
def expression():
    """g0 and g1 are a family, of which one stray cell has very much; g2 marks the low cluster."""
    values = np.zeros((40, 4))
    values[10:20, :2], values[30:, :2], values[20, :2], values[:10, 2], values[:, 3] = 2, 1, 9, 3, 1
    return SketchExpression.read(dataset_of(values, "logged"), np.arange(40))


def test_values_and_contrasts_need_no_file(tmp_path, monkeypatch):
    data = simulate(3000, 200, depth=300)
    data.write_h5ad(tmp_path / "cells.h5ad")
    monkeypatch.setattr(ranks, "CHUNK_WORDS", 9000)
    dataset, rows = load(tmp_path / "cells.h5ad"), np.random.default_rng(0).permutation(3000)[:2500]
    expression = SketchExpression.read(dataset, rows)
    monkeypatch.setattr(type(dataset.expression), "take", None)
    monkeypatch.setattr(type(dataset.expression), "block", None)

    values = np.column_stack([expression.values(gene) for gene in range(200)])
    np.testing.assert_allclose(values, logged(data.X[rows].toarray()), rtol=1e-5)
    group, reference = np.arange(2500) < 100, np.arange(2500) % 2 == 0
    table, used = expression.contrast(group, reference), group | reference
    exact = [roc_auc_score(group[used], values[used, gene]) for gene in table["gene_position"]]
    np.testing.assert_allclose(table["auroc"], exact, atol=1e-12)


def test_negative_values_come_back():
    values = np.array([[-2.5, 0], [0, 1e-30], [1.5, -1e30]], dtype=np.float32)
    expression = SketchExpression.read(dataset_of(values, "scaled"), [2, 0, 1])
    assert [expression.values(gene).tolist() for gene in (0, 1)] == values[[2, 0, 1]].T.tolist()


@pytest.mark.parametrize(
    ("group", "reference", "message"),
    [
        (np.zeros(40, bool), None, "No cells are selected"),
        (np.ones(40, bool), None, "left to compare"),
        (CLUSTERS == "low", CLUSTERS == "low", "left to compare"),
        (np.arange(40), None, "true or false"),
    ],
)
def test_bad_selections_name_their_cause(expression, group, reference, message):
    with pytest.raises(InputError, match=message):
        expression.contrast(group, reference)


def test_a_sketch_too_large_to_hold_is_refused(expression, monkeypatch):
    monkeypatch.setattr("explorer.workflows.discovery.expression.MAX_ENTRIES", 10)
    with pytest.raises(InputError, match="smaller sketch"):
        SketchExpression.read(expression.dataset, expression.rows)


def test_a_family_has_a_score_dots_and_suggested_clusters(expression):
    family = gene_family(expression, "G1, nothing g0")
    assert (family.names, family.unknown) == (("g1", "g0"), ("nothing",))
    assert family.score[[0, 10, 20, 30]].tolist() == [0, 2, 9, 1]
    dots = dot_table(family, CLUSTERS).set_index(["gene", "cluster"])
    assert dots.loc[("g0", "stray"), ["mean", "share", "scaled"]].tolist() == pytest.approx([0.9, 0.1, 0.45])
    assert expressing_clusters(family, CLUSTERS) == ["high", "middle"]


@pytest.mark.parametrize(("genes", "dots"), [("nothing", 0), ("", 0), ("g3", 4)])
def test_unknown_or_flat_genes_suggest_nothing(expression, genes, dots):
    family = gene_family(expression, genes)
    assert len(dot_table(family, CLUSTERS)) == dots
    assert expressing_clusters(family, CLUSTERS) == []


def test_the_cutoff_works_in_both_directions():
    table = pd.DataFrame({"auroc": [0.95, 0.9, 0.6, 0.5, 0.2, 0.1], "gene_position": range(6)})
    assert passing(table).index.tolist() == [0, 1]
    assert passing(table, 0.9, "down").index.tolist() == [5]
    assert passing(table, 0.8, "both", np.arange(6) == 1).index.tolist() == [0, 4, 5]
    assert len(passing(table, 0.5, "both")) == 6
    with pytest.raises(InputError, match="cut-off"):
        passing(table, 90)


def test_housekeeping_is_ribosomal_and_mitochondrial():
    dataset = load(simulate(20, 200))
    hidden = set(dataset.gene_names[dataset.housekeeping])
    assert {"RPL3", "MT-CO1"} <= hidden and "CD74" not in hidden


def test_the_overview_gives_size_markers_and_main_type(expression):
    known = labels_from(["T"] * 3 + ["B"] * 7 + [None] * 8 + ["NK"] * 2 + [None] * 10 + ["T"] * 10)
    table, hidden = expression.markers(CLUSTERS), np.arange(4) == 1
    overview = cluster_overview(expression.rows, CLUSTERS, table, known, hidden=hidden).set_index("cluster")
    assert overview.loc["low"].tolist() == [10, 0.25, "g2", 1, "B", 0.7]
    assert overview.loc["high", ["markers", "known_type", "known_share"]].tolist() == ["g0", "NK", 0.2]
    assert overview.loc["stray", ["markers", "known_type"]].tolist() == ["", ""]


def test_the_overview_works_with_one_cluster_and_no_known_cells():
    overview = cluster_overview(np.arange(3), [0, 0, 0], known=labels_from([None] * 3))
    assert overview[["cluster", "cells", "known_type"]].to_numpy().tolist() == [[0, 3, ""]]
