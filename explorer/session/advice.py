"""The advice at the top of the Benchmark tab, which is worked out only while that tab shows."""

from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from explorer.plots.curves import GoalChart
from explorer.session.identity import Identity, digest
from explorer.session.jobs import Job, Slot
from explorer.session.results import ChartSlot
from explorer.session.saved import keep_result, kept_result
from explorer.study.advice import Advice, advise
from explorer.study.settings import Made, SketchSettings
from explorer.study.sketch import Sketch
from explorer.version import __version__

if TYPE_CHECKING:
    from explorer.session.session import Session


class Adviser:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.advice: Slot[Advice] = session.jobs.slot("Finding the best sketch")
        self.curves = ChartSlot(session.jobs)

    def ask(self) -> None:
        session, chosen, identity = self._session, self._session.choices, self._session.identity
        shown = chosen.tab == "Benchmark" and bool(session.sketches)
        if not shown and self.advice.status in ("running", "failed"):
            self.advice.pause()
        if session.sketches and identity:
            drawing = SketchSettings(1, within=chosen.within, shares=chosen.shares, keep=chosen.keep)
            like, at_least = replace(session.sketches[1], settings=drawing), chosen.sweep.at_least
            data = chosen.data if chosen.data.integration else replace(chosen.data, recipe="auto")
            asked = (data, drawing, like.labelling, at_least)
            names = like.annotation if like.labelling is Made.NAMES else None
            self.advice.want(
                (identity, asked, names, id(like.study.dataset.obs)),  # a label table may be read again
                lambda job: _kept_or_found(identity, like, at_least, msgspec.msgpack.encode(asked), job),
                shown,
            )
        advice = self.advice.value
        self.curves.draw(GoalChart, advice and (advice.points or None), ready=shown)

    def apply(self, method: str, space: str, size: int) -> None:
        """Show that sketch in Compare."""
        session = self._session
        moved = {} if space == session.study.space else {"data.recipe": space}
        session.set({**session.benchmark.showing(method, size), **moved})


def _kept_or_found(identity: Identity, like: Sketch, at_least: int, asked: bytes, job: Job) -> Advice:
    """Advice on files is kept on disk, since that on an atlas takes minutes."""
    types = None if like.labelling is Made.REFERENCE else like.types(job)
    labels = digest(types.codes.tobytes(), *types.names) if types else ""
    key = identity.fingerprint and digest("advice", __version__, identity.fingerprint, asked, labels)
    if key and (kept := kept_result(identity, key, Advice)):
        return kept
    for advice in advise(like, at_least, job):
        job.publish(advice)
    if key:
        keep_result(identity, key, advice)
    return advice
