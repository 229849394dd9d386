"""Adding and removing the filters that say which cells are the user's."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import param

from explorer.data.dataset import Filter, Sign
from explorer.data.filters import checked_filter
from explorer.errors import InputError
from explorer.session.jobs import Job, Slot, State

if TYPE_CHECKING:
    from explorer.session.session import Session


class Filters(State):
    """The form for a new filter. Those in force are in `DataSettings.where`."""

    unfolded: Any = param.Boolean()
    picked: Any = param.Parameter(doc="The column that was picked; empty for a gene.")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.levels: Slot[tuple[str, ...]] = session.jobs.slot("Reading the column")

    @property
    def columns(self) -> list[str]:
        """Those of labels, those of numbers, and "" for a gene."""
        if (study := self._session.study) is None:
            return []
        genes = [""] * (study.dataset.expression is not None)
        return list(dict.fromkeys([*study.columns, *study.numeric_columns, *genes]))

    @property
    def column(self) -> str | None:
        columns = self.columns
        return self.picked if self.picked in columns else next(iter(columns), None)

    @property
    def has_levels(self) -> bool:
        return self._session.study is not None and self.column in self._session.study.columns

    def ask(self) -> None:
        study, column = self._session.study, self.column
        if self.unfolded and self.has_levels:
            self.levels.want((study, column), lambda job: study.labels(column, job).names)
        else:
            self.levels.clear()

    def show(self, **form: Any) -> None:
        self.put(**form)
        self._session.refresh()

    def keep_levels(self, column: str, levels: Sequence[str]) -> None:
        self._add(column, lambda: [Filter(column, levels=tuple(levels))])

    def keep_between(self, column: str, low: float | None, high: float | None) -> None:
        """Both limits are included."""
        self._add(column, partial(_limits, column, {">=": low, "<=": high}))

    def keep_expressing(self, gene: str, above: float | None = None, most: float | None = None) -> None:
        """Without a limit, the cells in which the gene is detected."""
        if not (gene := gene.strip()):
            return self._session.tell("error", "Type the gene to filter by.")
        above = 0 if above is most is None else above
        self._add(gene, partial(_limits, gene, {">": above, "<=": most}))

    def _add(self, name: str, make: Callable[[], list[Filter]]) -> None:
        """In place of any filter on the same column or gene."""
        session, study = self._session, self._session.study

        def check(_: Job) -> Callable[[], None]:
            return partial(add, [checked_filter(study.dataset, each) for each in make()])

        def add(new: list[Filter]) -> None:
            others = (each for each in session.requested.where if each.name != name)
            self.put(unfolded=False)
            session.names.choose(f"filtering by {name}", {"data.where": (*others, *new)})

        session.act(check)

    def remove(self, place: int) -> None:
        where = self._session.choices.data.where
        if place < len(where):
            others = tuple(each for each in self._session.requested.where if each != where[place])
            self._session.names.choose(f"removing the filter {where[place]}", {"data.where": others})


def _limits(name: str, limits: dict[Sign, float | None]) -> list[Filter]:
    if filters := [Filter(name, sign, limit=limit) for sign, limit in limits.items() if limit is not None]:
        return filters
    raise InputError(f"Type a limit for {name} first.")
