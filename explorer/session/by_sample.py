"""The composition of each sample or condition, counted over all cells in use."""

from functools import partial
from typing import TYPE_CHECKING

from explorer.measures.by_sample import shares_by_sample
from explorer.plots.by_sample import BySampleChart
from explorer.session.jobs import Job, Slot
from explorer.session.results import ChartSlot
from explorer.study.annotation import Annotation
from explorer.study.samples import possible_samples, sample_column
from explorer.study.settings import Made
from explorer.study.study import Study

if TYPE_CHECKING:
    from explorer.session.session import Session


class BySample:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.counted: Slot[BySampleChart] = session.jobs.slot("Counting each sample's cells")
        self.chart = ChartSlot(session.jobs)

    @property
    def population_columns(self) -> list[str | Made]:
        study = self._session.study
        names = [Made.NAMES] if self._session.names.annotation else []
        return [*names, *study.columns, Made.REFERENCE] if study else []

    @property
    def populations(self) -> str | Made | None:
        """As chosen, or else the user's names, or else the sidebar's labels."""
        study, chosen, offered = self._session.study, self._session.choices, self.population_columns
        likely = (
            chosen.by_sample.populations,
            Made.NAMES,
            chosen.analysis.labels,
            study and study.likely_labels,
        )
        return next((each for each in likely if each in offered), None)

    @property
    def sample_columns(self) -> list[str]:
        study, populations = self._session.study, self.populations
        return [name for name in study.columns if name != populations] if study else []

    @property
    def samples(self) -> str | None:
        """As chosen, or else the likeliest."""
        study, chosen, offered = self._session.study, self._session.choices, self.sample_columns
        if study is None:
            return None
        likely = (chosen.by_sample.samples, sample_column(study), *possible_samples(study), *offered)
        return next((name for name in likely if name in offered), None)

    def ask(self) -> None:
        session = self._session
        shown = session.choices.tab == "Discover" and session.choices.discover.view == "By sample"
        if not (shown and session.sketches):
            self.counted.pause()
        elif (samples := self.samples) is None:
            self.counted.clear()
        else:
            populations = session.names.annotation if self.populations is Made.NAMES else self.populations
            asked = (session.study, populations, samples)
            self.counted.want(asked, partial(_count, *asked))
        self.chart.draw(lambda chart: chart, self.counted.value, ready=shown)


def _count(
    study: Study, populations: Annotation | str | Made | None, samples: str, job: Job
) -> BySampleChart:
    if isinstance(populations, Annotation):
        labels = populations.labels
    else:
        labels = study.labels(populations if isinstance(populations, str) else None, job)
    return BySampleChart(shares_by_sample(labels, study.labels(samples, job), study.rows), labels, samples)
