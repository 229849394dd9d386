"""The results and actions behind the Benchmark tab."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from explorer.plots.curves import CurvesChart
from explorer.samplers.size import listed_sizes
from explorer.session.advice import Adviser
from explorer.session.choices import SideChoice
from explorer.session.jobs import Job, Slot
from explorer.session.results import ChartSlot, KeptSlot, collected
from explorer.study.benchmark import run_trials
from explorer.study.settings import AnalysisSettings, Options, RowSet
from explorer.workflows.sweep import Trial, trials_table

if TYPE_CHECKING:
    from explorer.session.session import Session


@dataclass(frozen=True)
class Basis:
    """The settings outside the tab that its results follow."""

    counting: AnalysisSettings
    seed: int
    options: tuple[tuple[str, Options], ...]  #: of the samplers whose options are not the defaults
    totals: tuple[int, ...] = ()  #: cells of each type, which change when labels or names are edited


@dataclass(frozen=True, eq=False)
class Swept:
    basis: Basis
    trials: tuple[Trial, ...]


class Benchmark:
    def __init__(self, session: Session) -> None:
        self._session, jobs = session, session.jobs
        self.adviser = Adviser(session)
        self.swept = KeptSlot(jobs, "Benchmarking", Swept)
        self.table: Slot[pd.DataFrame] = jobs.slot("Listing the trials")
        self.curves = ChartSlot(jobs)

    @property
    def basis(self) -> Basis | None:
        if not (sketches := self._session.sketches):
            return None
        options = {side.method: side.settings.options for side in sketches if side.settings.options}
        counting = replace(sketches[1].analysis.counting, labels=sketches[1].labelling)
        return Basis(counting, sketches[1].seed, tuple(sorted(options.items())))

    def follows(self, basis: Basis) -> bool:
        """Whether results with this basis are of the present settings, as far as those are known yet."""
        now, numbers = self.basis, self._session.compare.numbers.latest
        totals = tuple(numbers.comparison.totals.tolist()) if numbers else basis.totals
        return now is None or basis == replace(now, totals=totals)

    def ask(self) -> None:
        session = self._session
        if session.identity:  # a file that is saved again may have the same cells in other coordinates
            points, rows = session.study.points, session.study.rows
            space = (len(rows), points[rows[:: 1 + len(rows) // 100]].tobytes())
            self.swept.follow(session.identity, space)
        self.adviser.ask()
        swept, shown = self.swept.value, session.choices.tab == "Benchmark"
        self.table.want(swept, lambda _: trials_table(swept.trials), shown) if swept else self.table.clear()
        self.curves.draw(CurvesChart, self.table.value, ready=shown)

    def run(self) -> None:
        if basis := self.basis:
            like, options, chosen = (
                self._session.sketches[1],
                dict(basis.options),
                self._session.choices.sweep,
            )
            methods = {method: dict(options.get(method, ())) for method in chosen.methods}
            sizes = listed_sizes(chosen.sizes)

            def work(job: Job) -> Swept:
                counted = replace(basis, totals=tuple(like.types(job).counts(like.study.rows).tolist()))
                trials = run_trials(like, methods, sizes, chosen.trials, chosen.clustering, job)
                return collected(job, trials, partial(Swept, counted))

            self.swept.run(work)
            self._session.put(notice=None)
            self._session.refresh()

    def showing(self, method: str, size: int, options: Options = ()) -> dict[str, Any]:
        """The choices that show a sketch in Compare: on the side that has its sampler, else on the right."""
        chosen = self._session.choices
        side = "left" if chosen.left.method == method != chosen.right.method else "right"
        drawn = SideChoice(method, options, getattr(chosen, side).imported)
        return {side: drawn, "size": str(size), "tab": "Compare"}

    def open_in_compare(self, basis: Basis, method: str, size: int, seed: int | None = None) -> None:
        """Show a trial's sketch."""
        shown = self.showing(method, size, dict(basis.options).get(method, ()))
        plain = {"within": None, "keep": RowSet(), "seed": basis.seed if seed is None else seed}
        self._session.set(shown | plain)
