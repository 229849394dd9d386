"""What results and long calls show in a notebook."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

import explorer
from explorer.front import public
from explorer.runtime import bar
from tests.made import AWKWARD, blobs


def displayed(value):
    """As IPython asks for it."""
    texts = []
    value._repr_pretty_(SimpleNamespace(text=texts.append), False)
    return "".join(texts)


def test_results_say_what_they_hold():
    data = blobs(cells=300)
    dataset = explorer.load(data, where={"batch": "one"})
    used = (data.obs["batch"] == "one").sum()
    assert f"in use: {used} cells" in displayed(dataset) and "obs: cell_type, batch" in displayed(dataset)
    sketch = explorer.sketch(dataset, 40, seed=4, within="donor", recipe="log")
    assert f"from {used} cells, in the space log\n    seed 4; within donor" in displayed(sketch)
    moved = explorer.transfer(dataset, sketch.indices, data.obs["cell_type"].iloc[sketch.indices])
    assert repr(moved).startswith(f"Transfer({used} cells, 3 labels; see .labels,")
    assert repr(sketch.select(np.arange(40) < 7)).startswith("Selection(7 cells against the rest")
    test = repr(explorer.compare_conditions(data, "G1 CD99", "batch", "one", "two"))
    assert f"{used} against {300 - used} cells. The data lacks CD99." in test and "G1" in test
    advice = explorer.recommend(data, at_least=2, methods=["uniform"], recipe="hvg")
    assert advice.reason in " ".join(displayed(advice).split())


def test_rare_populations_are_a_table_in_which_gene_names_stay_text():
    data = blobs(cells=900, genes=200)
    data.var_names = [f"{AWKWARD[0]}{number}" for number in range(200)]
    found = explorer.rare_populations(data[(data.obs["cell_type"] != "C") | (np.arange(900) < 36)])
    html = found._repr_html_()
    assert "<td>12</td>" in html and "&lt;img" in html and "<img" not in html
    assert found[0].verdict in " ".join(displayed(found[0]).split())


@public
def waiting(until, progress=None):
    progress("Counting", 0.25)
    until()


def test_a_call_shows_a_bar_once_it_is_long_even_if_it_reports_no_more(capsys, monkeypatch):
    seen = []

    def until_shown():
        while "Counting  25%" not in "".join(seen):
            seen.append(capsys.readouterr().err)
            time.sleep(0.02)

    monkeypatch.setattr(bar, "DELAY_SECONDS", 0.05)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    waiting(until_shown)
    assert "Done 100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("delay", "terminal", "given"),
    [(60, True, {}), (0, False, {}), (0, True, {"progress": None}), (0, True, {"progress": lambda *_: None})],
)
def test_a_short_or_logged_call_or_one_with_its_own_progress_shows_nothing(
    delay, terminal, given, capsys, monkeypatch
):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(bar, "DELAY_SECONDS", delay)
    waiting(lambda: time.sleep(0.3), **given)
    assert capsys.readouterr() == ("", "")
