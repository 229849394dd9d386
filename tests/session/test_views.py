"""Views draw what they subscribe to, when it changes, and start no work."""

import collections
import random
import sys

import pytest

from explorer.data.dataset import Cutoffs
from explorer.plots.sketches import Colour
from explorer.session.choices import SideChoice
from explorer.session.jobs import Slot
from explorer.study.settings import Made, RowSet
from explorer.ui.data.integration import Integrating
from explorer.ui.discover.tab import STEPS
from explorer.ui.page import TABS, Page
from explorer.ui.parts.component import Component
from tests.made import blobs
from tests.session.headless import CLUSTERS


@pytest.fixture
def page(tab):
    page = Page(tab)
    page.update()
    tab.param.watch(lambda _: page.update(), "updated")
    return page


def showing(section):
    yield section
    for child in section.children:
        yield from showing(child)


def content(viewable):
    """All that is visible, as plain values."""
    if not viewable.visible:
        return None
    if isinstance(viewable, Component):
        return viewable.encoded
    if hasattr(viewable, "objects"):
        return [content(part) for part in viewable.objects]
    return getattr(viewable.object, "css_classes", None)


@pytest.mark.parametrize("exhaustive", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_no_view_is_ever_out_of_date(tab, page, path, exhaustive):
    """Redrawing everything changes nothing, so each view has subscribed to all that it shows."""
    rng, discover, questions = random.Random(0), tab.discover, tab.discover.questions
    blobs(other := path.with_name("other.h5ad"), ("X", "Y"), cells=200, seed=1)
    tab.change({"size": "60", "advanced": True, "sweep.sizes": "20", "sweep.trials": 1, "sweep.at_least": 2})
    changes = {
        "size": ["40", "60", "many"],
        "right": [SideChoice("farthest"), SideChoice("geometric", (("boxes", 9),))],
        "analysis.labels": ["batch", Made.NAMES, None],
        "analysis.shared_map": [True, False],
        "colour": [Colour(), Colour("gene", gene=3), Colour("clusters")],
        "split": ["batch", None],
        "discover.colour": [Colour("labels", "donor"), None],
        "highlight": [("A",), ()],
        "cutoffs": [Cutoffs(45), Cutoffs()],
        "data.recipe": ["log", "auto"],
        "discover.side": [0, 1],
        "discover.gene": [None, 2],
        "discover.family": ["G1, nope", ""],
        "discover.cutoff": [0.6, 0.9],
        "discover.batch": ["batch", None],
        "discover.condition": ["condition", "donor"],
        "discover.doublet_cutoff": [0.1, None],
        "discover.show_names": [False, True],
        "lassoed": [RowSet.of(range(50)), RowSet()],
        "shares_chart": [True, False],
        "export.side": [0, 1],
    }
    actions = [
        lambda: tab.set({(key := rng.choice(list(changes))): rng.choice(changes[key])}),
        lambda: discover.click_cluster(rng.randrange(2)),
        lambda: discover.name_group(rng.choice("PQ")),
        lambda: tab.names.annotation and discover.click_name(tab.names.annotation.names[0]),
        tab.names.undo,
        lambda: rng.choice([tab.benchmark.run, questions.test_conditions, discover.zoom_in])(),
        lambda: rng.random() < 0.3 and tab.data.open_paths([str(rng.choice([path, other]))]),
    ]

    def check(_=None):
        before = content(page.layout)
        for section in showing(page):
            section.due = dict.fromkeys(section.due, True)
        page.update()
        assert content(page.layout)[1] == before[1]  # below the status bar, which follows the clock

    tab.param.watch(check, "updated")
    for place in [
        *({"tab": name} for name in TABS),
        {"tab": "Discover", "discover.view": "By sample"},
        *({**CLUSTERS, "discover.step": step} for step in STEPS),
    ]:
        tab.change(place)
        for key, values in changes.items() if exhaustive else ():
            for value in values:
                tab.change({key: value})
        for action in rng.choices(actions, [6, 2, 2, 1, 1, 1, 1], k=9):
            action()
            tab.settle()
    assert len(list(showing(page))) > 5


def test_a_new_size_redraws_only_what_shows_it_and_no_view_starts_work(tab, page, monkeypatch):
    for name in (*TABS, "Compare"):
        tab.change({"tab": name})
    draws, updating, start = collections.Counter(), [], Slot._start

    def counting(section):
        update = section.update

        def counted():
            draws.update((type(section).__name__, draw) for draw, due in section.due.items() if due)
            updating.append(section)
            update()
            updating.pop()

        return counted

    for section in showing(page):
        section.update = counting(section)
    monkeypatch.setattr(
        Slot, "_start", lambda slot: pytest.fail("a view started work") if updating else start(slot)
    )
    tab.change({"size": "70"})
    most = collections.defaultdict(int)
    for (section, draw), count in draws.items():
        key = "map" if ".map." in draw.__qualname__ else section
        most[key] = max(most[key], count)
    assert most["Sidebar"] == 1 and most["Composition"] <= 3 and most["map"] > 1
    assert set(most) <= {"Sidebar", "Status", "SideView", "Composition", "UnderMap", "map"}


def test_an_integrator_that_is_missing_is_marked_and_cannot_be_run(tab, monkeypatch):
    monkeypatch.setitem(sys.modules, "scanorama", None)
    view = Integrating(tab)
    for method, installed in (("harmony", True), ("scanorama", False)):
        tab.change({"integrating.method": method})
        view.update()
        shown = str(content(view.layout))
        assert "Scanorama (not installed)" in shown and "Harmony (not" not in shown
        assert ("-m pip install" not in shown) == installed
        assert view._run.content["disabled"] != installed
