"""The steps of the Discover tab: what is asked about the group, and the answers."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.analysis.doublets import doublet_scores
from explorer.arrays import Array
from explorer.data.dataset import Dataset
from explorer.data.filters import with_filters
from explorer.errors import InputError
from explorer.plots.dots import DotPlot
from explorer.plots.makeup import MakeUp
from explorer.plots.sketches import expression_unit, gene_maps
from explorer.plots.violins import Violins
from explorer.runtime.progress import silent
from explorer.session.choices import DiscoverChoices
from explorer.session.jobs import Job, Slot
from explorer.session.results import ChartSlot, KeptSlot, collected
from explorer.study.selection import Selection
from explorer.study.settings import Narrowing, RowSet
from explorer.study.sketch import Sketch
from explorer.workflows.discovery.artefacts import Artefacts
from explorer.workflows.discovery.conditions import ConditionTest, compare_conditions
from explorer.workflows.discovery.family import Family, dot_table, expressing_clusters, gene_family
from explorer.workflows.discovery.finding import Finding, attempts_summary, attempts_table
from explorer.workflows.discovery.overview import passing
from explorer.workflows.discovery.selection import GROUP, REFERENCE

if TYPE_CHECKING:
    from explorer.session.session import Session

#: Where Scrublet finds no cut-off of its own.
USUAL_CUTOFF = 0.25
MOST_LEVELS = 300


@dataclass(frozen=True, eq=False)
class Scores:
    """Doublet scores, in a form that can be stored."""

    data: bytes
    cutoff: float

    @cached_property
    def values(self) -> Array:
        return np.frombuffer(self.data, "<f4")


class Genes(NamedTuple):
    family: Family
    expressing: tuple[int, ...]  #: clusters


class Questions:
    def __init__(self, session: Session) -> None:
        self._session, jobs, slot = session, session.jobs, session.jobs.slot
        self.doublets = KeptSlot(jobs, "Scoring doublets", Scores)
        self.attempts: Slot[tuple[pd.DataFrame, ...]] = slot("Repeating with other seeds", click=False)
        self.conditions: Slot[ConditionTest] = slot("Testing the genes")
        self.levels: Slot[tuple[str, ...]] = slot("Reading the column")
        first = len(jobs.slots)
        self.genes: Slot[Genes] = slot("Looking up genes")
        self.contrast: Slot[pd.DataFrame] = slot("Ranking genes")
        self.markers: Slot[pd.DataFrame] = slot("Listing genes")  #: the contrast, as it is filtered
        self.artefacts: Slot[Artefacts] = slot("Checking for artefacts")
        self.called: Slot[tuple[int, int, int]] = slot("Counting doublets")  #: called, scored, in the group
        self.findings: Slot[dict[str, Finding]] = slot("Clustering the other sketch")
        self.sizes: Slot[pd.DataFrame] = slot("Labelling all cells")
        self.outside: Slot[pd.DataFrame] = slot("Ranking genes outside the sketch", click=False)
        self.gene_maps, self.dots, self.violins, self.depths, self.batches = (
            ChartSlot(jobs) for _ in range(5)
        )
        self._of_the_sketch = jobs.slots[first:]
        self._keys: dict[str, object] = {}

    @property
    def cutoff(self) -> float:
        """Above this score a cell counts as a doublet."""
        chosen, scores = self._session.choices.discover.doublet_cutoff, self.doublets.value
        return chosen if chosen is not None else scores.cutoff if scores else USUAL_CUTOFF

    @property
    def compared(self) -> tuple[str, str]:
        """The two levels of the condition column; by default its first two."""
        chosen, levels = self._session.choices.discover, (*(self.levels.latest or ()), "", "")
        return chosen.first or levels[0], chosen.second or levels[1]

    def ask(self, picked: Selection | None, full: Sketch | None, shown: bool) -> None:
        """`picked` is of a sketch with only what its clusters depend on; `full` is that sketch as shown."""
        session, chosen = self._session, self._session.choices.discover
        if session.identity and (stats := session.study.dataset.stats):
            counts = (session.study.dataset.scale, stats.counts[:100].tobytes())
            self.doublets.follow(session.identity, (counts, session.choices.data.cutoffs, chosen.batch))
        if picked is None or full is None:
            for slot in self._of_the_sketch:
                slot.pause()
            return
        sketch, study, group = picked.sketch, picked.sketch.study, picked.group
        genes, scores, titles = (
            study.dataset.expression is not None,
            self.doublets.value,
            session.discover.titles.value,
        )

        def on(step: str, needed: object = True) -> bool:
            return shown and chosen.step == step and bool(needed)

        self.genes.want(
            (sketch, chosen.family),
            partial(_genes, sketch, chosen.family),
            on("Genes", genes and chosen.family),
        )
        family = self.genes.latest.family if self.genes.latest and self.genes.latest.family.names else None
        mapped = (
            replace(sketch, analysis=full.analysis) if session.discover.map.layout.status == "done" else None
        )
        self.gene_maps.draw(partial(gene_maps, progress=silent), mapped, family, ready=on("Genes"))
        self.dots.draw(
            lambda own, family: DotPlot(dot_table(family, own.clusters())), sketch, family, ready=on("Genes")
        )

        self.contrast.want(picked, picked.markers, on("Markers", genes and group))
        filters, contrast = (
            (chosen.search, chosen.cutoff, chosen.direction, chosen.hide_housekeeping),
            self.contrast.latest,
        )
        self.markers.want(
            (picked, filters), lambda _: _listed(contrast, study.dataset, chosen), contrast is not None
        )
        self.violins.draw(_gene_violins, picked if group else None, chosen.gene, titles, ready=on("Markers"))

        checking = partial(picked.artefacts, chosen.batch, scores.values if scores else None)
        self.artefacts.want((picked, chosen.batch, scores), checking, on("Artefact?", group))
        found = self.artefacts.value if group else None
        self.depths.draw(
            _depth_violins, found if found and len(found.measures) else None, titles, ready=on("Artefact?")
        )
        self.batches.draw(
            lambda table, own: MakeUp(table, titles=own),
            found and found.batches,
            titles,
            ready=on("Artefact?"),
        )
        self.called.want(
            (scores, self.cutoff, picked),
            partial(_called, scores, self.cutoff, picked),
            on("Artefact?", scores),
        )

        both = replace(picked, sketch=replace(sketch, against=full.against, on_left=full.on_left))
        self.findings.want(both, partial(_findings, both), on("Other sketch", group))
        self.sizes.want(sketch, sketch.sizes, on("All cells"))
        self.outside.want(picked, picked.outside, on("All cells", genes and group and self.sizes.current))
        column = chosen.condition
        self.levels.want(
            (study, column),
            lambda job: study.labels(column, job).names[:MOST_LEVELS],
            on("Conditions", column),
        )
        among = picked if chosen.group_only else study
        self._keys = {
            "attempts": replace(both, reference=RowSet()),
            "conditions": (among, chosen.tested, column, self.compared, chosen.donor),
        }
        self.attempts.keep_if(self._keys["attempts"])
        self.conditions.keep_if(self._keys["conditions"])

    def save_markers(self) -> None:
        """Every gene, best first, whatever the list on screen is narrowed to."""
        session, contrast = self._session, self.contrast.latest
        if contrast is not None and (titles := session.discover.titles.latest):
            table = _marked(contrast, session.study.dataset, session.choices.discover)
            session.files.markers("markers", table, titles)

    def save_outside(self) -> None:
        if self.outside.latest is not None and (titles := self._session.discover.titles.latest):
            self._session.files.markers("outside markers", self.outside.latest, titles)

    def repeat(self) -> None:
        """Look for the group's cells again, with ten seeds of each side's sampler."""
        picked = self._session.discover.selection

        def work(job: Job) -> tuple[pd.DataFrame, pd.DataFrame]:
            return collected(
                job, picked.attempts(job), lambda done: (attempts_summary(done), attempts_table(done))
            )

        if picked and picked.group:
            self.attempts.run(work, self._keys["attempts"])
            self._session.refresh()

    def test_conditions(self) -> None:
        picked, chosen, levels = (
            self._session.discover.selection,
            self._session.choices.discover,
            self.compared,
        )

        def work(job: Job) -> ConditionTest:
            if chosen.condition is None:
                raise InputError("Choose the column that holds the two conditions.")
            dataset, rows = picked.sketch.study.dataset, picked.rows(job) if chosen.group_only else None
            return compare_conditions(
                dataset,
                chosen.tested,
                chosen.condition,
                *levels,
                donors=chosen.donor,
                rows=rows,
                progress=job,
            )

        if picked:
            self.conditions.run(work, self._keys["conditions"])
            self._session.refresh()

    def score_doublets(self) -> None:
        """Score all cells, however far the user has zoomed in, since a doublet is known by its parents."""
        study, batch = self._session.study, self._session.choices.discover.batch

        def work(job: Job) -> Scores:
            batches = None if batch is None else study.labels(batch, job)
            found = doublet_scores(with_filters(study.dataset, ()), batches, progress=job)
            return Scores(found.scores.astype("<f4").tobytes(), round(found.threshold or USUAL_CUTOFF, 3))

        if study:
            self.doublets.run(work)
            self._session.refresh()

    def drop_doublets(self) -> None:
        if scores := self.doublets.value:
            study = self._session.study
            doublets = study.rows[scores.values[study.rows] > self.cutoff]
            others = np.setdiff1d(np.arange(study.dataset.n_cells), doublets)  # a filter may yet be removed
            self._session.names.narrow(
                Narrowing(f"Without {len(doublets):,} doublets", RowSet.of(others), zoom=False)
            )


def _genes(sketch: Sketch, typed: str, job: Job) -> Genes:
    family = gene_family(sketch.expression(job), typed)
    return Genes(family, tuple(expressing_clusters(family, sketch.clusters(job))))


def _marked(contrast: pd.DataFrame, dataset: Dataset, chosen: DiscoverChoices) -> pd.DataFrame:
    table = contrast.drop(columns="group")
    if dataset.feature_ids is not None:
        table.insert(1, "gene_id", dataset.feature_ids[table["gene_position"]])
    table["marker"] = table.index.isin(passing(table, chosen.cutoff, chosen.direction).index)
    return table


def _listed(contrast: pd.DataFrame, dataset: Dataset, chosen: DiscoverChoices) -> pd.DataFrame:
    table = _marked(contrast, dataset, chosen)
    if chosen.hide_housekeeping:
        table = table[~dataset.housekeeping[table["gene_position"]]]
    if search := chosen.search.strip():
        names = table["gene"] + " " + table.get("gene_id", "")
        table = table[names.str.contains(search, case=False, regex=False)]
    return table if chosen.direction == "up" else table.iloc[::-1]


def _gene_violins(picked: Selection, gene: int, titles: tuple[str, str]) -> Violins:
    sketch = picked.sketch
    sides = {
        title: sketch.expression().values(gene)[mask]
        for title, mask in zip(titles, picked.masks(), strict=True)
    }
    dataset = sketch.study.dataset
    return Violins({dataset.feature_names[gene]: sides}, unit=expression_unit(dataset, [gene]))


def _depth_violins(found: Artefacts, titles: tuple[str, str]) -> Violins:
    sides = {
        title: found.cells[found.cells["side"] == side]
        for title, side in zip(titles, (GROUP, REFERENCE), strict=True)
    }
    panels = {
        measure: {title: cells[measure].to_numpy() for title, cells in sides.items()}
        for measure in found.measures["measure"]
    }
    return Violins(panels, name="depth")


def _called(scores: Any, cutoff: float, picked: Selection, _: Job) -> tuple[int, int, int]:
    in_use = scores.values[picked.sketch.study.rows]
    return (
        int((in_use > cutoff).sum()),
        int(np.isfinite(in_use).sum()),
        int((scores.values[picked.group.rows] > cutoff).sum()),
    )


def _findings(picked: Selection, job: Job) -> dict[str, Finding]:
    return dict(zip((picked.sketch.title, picked.sketch.other.title), picked.findings(job), strict=True))
