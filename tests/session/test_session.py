"""One tab's session under bad input and rough handling."""

import gc
import random
import threading
import weakref
from functools import partial

import anndata
import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.plots.picture import WHOLE, shade
from explorer.plots.sketches import Colour
from explorer.session.choices import SideChoice
from explorer.session.jobs import Job
from explorer.study.settings import DataSettings, Integration, Made
from tests.made import blobs
from tests.session.headless import CLUSTERS


def test_whatever_counts_as_current_is_of_the_present_choices(tab, path):
    points, rng = explorer.prepare(explorer.load(path)), random.Random(0)
    checked = []

    def check(_):
        chosen = tab.choices
        rows = explorer.sketch(
            points, tab.sketches[1].settings.size, chosen.right.method, chosen.seed
        ).indices
        if picture := tab.compare.maps[1].picture:
            assert np.array_equal(picture.rows, rows) and len(picture.colouring.codes) == len(rows)
            checked.append("map")
        if numbers := tab.compare.numbers.latest:
            assert list(numbers[0].sides[1].counts) == list(np.bincount(rows % 3, minlength=3))
            checked.append("numbers")

    tab.param.watch(check, "updated")
    for turn in range(60):
        if turn % 5 == 0:
            tab.settle().refresh()
        methods = [SideChoice(name) for name in ("geometric", "farthest", "uniform")]
        changes = {"size": str(rng.randrange(1, 90)), "seed": rng.randrange(3), "right": rng.choice(methods)}
        tab.set(dict([rng.choice(list(changes.items()))]))
        enough = len(checked) + rng.randrange(4)
        tab.until(lambda enough=enough: len(checked) >= enough or not tab.jobs.busy)
    tab.settle()
    assert checked[-2:] == ["map", "numbers"] and checked.count("map") > 10


def test_going_back_recolouring_and_switching_tabs_recompute_nothing(tab, monkeypatch):
    tab.change({"size": "40"}).change(CLUSTERS).change({"tab": "Compare"}).change({"size": "50"})

    def forbidden(*_, **__):
        raise TypeError("this was computed before")

    for name in ("hausdorff", "cluster", "neighbour_graph", "SketchExpression.read"):
        monkeypatch.setattr(f"explorer.study.sketch.{name}", forbidden)
    monkeypatch.setattr("explorer.study.layout.embed", forbidden)
    monkeypatch.setattr("explorer.study.study.Sketcher.draw", forbidden)
    for change in (
        {"size": "40"},
        {"highlight": ("A",)},
        {"colour": Colour("depth", "genes")},
        CLUSTERS,
        {"discover.gene": 3},
        {"tab": "Compare"},
    ):
        tab.change(change)
        assert [slot.error for slot in tab.jobs.slots if slot.error] == []
    assert len(tab.rows()) == 40
    assert isinstance(
        tab.change({"size": "41"}).compare.numbers.error, TypeError
    )  # a new size does need them


@pytest.mark.parametrize("damage", ["missing", "truncated", "text"])
def test_a_bad_file_is_named_and_the_data_stays(tab, path, damage):
    bad, before = path.with_name("bad.h5ad"), tab.rows()
    if damage != "missing":
        bad.write_bytes(path.read_bytes()[:5000] if damage == "truncated" else b"hello")
    assert "bad.h5ad" in tab.visit(bad).said
    assert np.array_equal(tab.rows(), before) and tab.requested.paths == (str(path),)


@pytest.mark.parametrize("size", ["0", "601", "101%", "many"])
def test_a_bad_size_changes_nothing(tab, size):
    assert size in tab.change({"size": size}).said
    assert len(tab.rows()) == 300


def odd(kind):
    data = blobs(cells=10 if kind == "ten cells" else 200, names=("A",) if kind == "one type" else ("A", "B"))
    if kind == "identical":
        data.X = np.tile(data.X[0].toarray(), (200, 1))
    elif kind == "no labels":
        data.obs = data.obs[[]]
    elif kind == "missing labels":
        data.obs["cell_type"] = data.obs["cell_type"].where(np.arange(200) > 2)
    elif kind == "a level a cell":
        data.obs["cell_type"] = pd.Categorical(data.obs_names)
    elif kind == "coordinates":
        data = anndata.AnnData(obs=data.obs, obsm={"X_pca": data.X[:, :5].toarray()})
    return data


@pytest.mark.parametrize(
    "kind",
    ["ten cells", "identical", "one type", "no labels", "missing labels", "a level a cell", "coordinates"],
)
@pytest.mark.slow
def test_odd_data_shows_in_every_tab(new_tab, kind):
    from explorer.ui.discover.tab import STEPS
    from explorer.ui.page import TABS, Page

    data = odd(kind)
    tab = new_tab(memory=explorer.load(data))
    page = Page(tab)
    tab.param.watch(lambda _: page.update(), "updated")
    tab.visit()
    comparison = tab.compare.comparison
    assert comparison.totals.sum() == data.n_obs
    assert [side.counts.sum() for side in comparison.sides] == [data.n_obs // 2] * 2
    assert (tab.sketches[1].labelling is Made.REFERENCE) == (kind == "no labels") or kind == "a level a cell"
    assert comparison.labels.missing not in comparison.rare
    assert np.isfinite(tab.compare.maps[1].picture.xy).all()
    tab.change({"shares_chart": True, "analysis.shared_map": True}).pick(0)
    for change in [*({"discover.step": step} for step in STEPS), *({"tab": name} for name in TABS)]:
        errors = [slot.error for slot in tab.change(change).jobs.slots if slot.error]
        assert all(isinstance(error, explorer.InputError) for error in errors), errors


@pytest.fixture
def held(monkeypatch):
    """While set, every job waits at its next report of progress until it is stopped."""
    gate, report = threading.Event(), Job.__call__

    def waiting(job, step, done):
        while gate.is_set():
            job.cancelled.wait(0.01)
            job.check()
        report(job, step, done)

    monkeypatch.setattr(Job, "__call__", waiting)
    return gate


def test_switching_data_in_mid_job(tab, path, held):
    other = blobs(path.with_name("other.h5ad"), ("X", "Y"), cells=200, prefix="other")
    held.set()
    tab.set({"size": "77", "seed": 5})
    tab.benchmark.run()
    tab.open(DataSettings(paths=(str(path.with_name("other.h5ad")),)))
    assert tab.compare.maps[1].picture is None and not tab.compare.numbers.current
    held.clear()
    tab.settle()
    assert np.array_equal(tab.rows(), explorer.sketch(other, 100, seed=5).indices)
    assert tab.compare.comparison.labels.names == ("X", "Y") and tab.benchmark.swept.value is None


JOBS = {
    "sketch": lambda tab: tab.set({"tab": "Compare", "right": SideChoice("submodular")}),
    "map": lambda tab: tab.set({"tab": "Compare", "analysis.preset": "paper"}),
    "clusters": lambda tab: tab.set({"analysis.resolution": 2.0}),
    "space": lambda tab: tab.set({"data.recipe": "log"}),
    "integration": lambda tab: tab.set({"data.integration": Integration("batch")}),
    "benchmark": lambda tab: tab.benchmark.run(),
    "advice": lambda tab: tab.set({"tab": "Benchmark"}),
    "doublets": lambda tab: tab.discover.questions.score_doublets(),
    "ten seeds": lambda tab: tab.discover.questions.repeat(),
    "zoom": lambda tab: tab.discover.zoom_in(),
    "export": lambda tab: tab.files.sketch(1, ".h5ad"),
    "report": lambda tab: tab.files.report(1),
}


@pytest.mark.parametrize("kind", JOBS)
def test_every_job_stops_and_the_tab_goes_on(tab, path, held, kind):
    tab.change({"size": "60"}).pick(0)
    held.set()
    JOBS[kind](tab)
    assert tab.jobs.busy
    tab.stop()
    tab.until(lambda: not any(slot.job and slot.job.cancelled.is_set() for slot in tab.jobs.slots))
    assert not tab.files.ready
    assert tab.requested == tab.choices.data == DataSettings(paths=(str(path),))
    held.clear()
    tab.resume()
    tab.change({"tab": "Compare"})
    assert np.array_equal(tab.rows(), explorer.sketch(path, 60, tab.choices.right.method).indices)


def test_stopping_a_benchmark_keeps_its_trials(tab):
    tab.change({"sweep.trials": 1000, "sweep.clustering": False}).benchmark.run()
    tab.until(lambda: tab.benchmark.swept.value and len(tab.benchmark.swept.value.trials) >= 3)
    done = tab.benchmark.swept.value.trials
    tab.stop()
    kept = tab.settle().benchmark.swept.value.trials
    assert kept[: len(done)] == done and len(kept) < 10_000


@pytest.mark.parametrize("fate", ["deleted", "replaced", "overwritten"])
def test_a_file_that_changes_while_open_never_gives_mixed_results(tab, path, fate):
    old = anndata.read_h5ad(path)
    blobs(path.with_name("new.h5ad"), cells=400, seed=1, prefix="new")
    if fate == "deleted":
        path.unlink()
    elif fate == "replaced":
        path.with_name("new.h5ad").replace(path)
    else:
        path.write_bytes(path.with_name("new.h5ad").read_bytes())
    tab.change({"size": "50"})
    assert tab.compare.comparison.totals.sum() == 600
    paint = tab.change({"colour": Colour("gene", gene=3)}).compare.maps[1].paint
    if paint.error:
        assert isinstance(paint.error, explorer.InputError) and "mine.h5ad" in str(paint.error)
    else:
        assert np.array_equal(paint.latest.colouring.values > 0, old.X[tab.rows(), 3].toarray().ravel() > 0)
    tab.visit(path)
    assert "mine.h5ad" in tab.said
    assert tab.compare.comparison.totals.sum() == (600 if fate == "deleted" else 400)


def test_a_closed_tab_is_freed(new_tab, path):
    tab = new_tab().visit(path)
    picture = weakref.ref(tab.compare.maps[0].layout.value)
    tab.set({"size": "33"})
    jobs = [slot.job for slot in tab.jobs.slots if slot.job]
    tab.close()
    gc.collect()
    assert jobs and all(job.cancelled.is_set() for job in jobs) and picture() is None


def test_a_very_large_sketch_is_shown_as_an_image(tab, monkeypatch):
    monkeypatch.setattr("explorer.plots.picture.MOST_POINTS", 100)
    monkeypatch.setattr("explorer.session.maps.shade", partial(shade, most=100))
    pixels = tab.change({"size": "101"}).compare.maps[1].shading.image.reshape(-1, 4)
    opaque = {bytes(pixel[:3]).hex() for pixel in pixels if pixel[3]}
    assert opaque == {color[1:] for color in tab.compare.comparison.labels.colors}
    assert tab.change({"size": "100"}).compare.maps[1].shading is None


@pytest.mark.parametrize(
    "colour", [Colour(), Colour("gene", gene=3), Colour("clusters"), Colour("labels", "batch")]
)
def test_a_highlight_fades_other_types_under_any_colouring_and_is_drawn_once(tab, colour):
    drawn = tab.change({"colour": colour, "highlight": ("B",)}).compare.maps[1].picture
    assert np.array_equal(drawn.faded, drawn.rows % 3 != 1)
    tab.refresh()
    assert tab.compare.maps[1].picture is drawn


def test_a_zoom_is_shared_only_on_a_shared_map_and_ends_with_its_map(tab):
    box = (0.0, 0.5, 0.0, 0.5)
    tab.compare.move(0, box)
    assert [each.picture.box for each in tab.settle().compare.maps] == [box, WHOLE]
    tab.change({"analysis.shared_map": True}).compare.move(1, box)
    assert [each.picture.box for each in tab.settle().compare.maps] == [box, box]
    assert [each.picture.box for each in tab.change({"seed": 1}).compare.maps] == [WHOLE, WHOLE]
