"""Integrating batches through their sketches."""

from explorer.session.session import Session
from explorer.ui.parts.controls import button
from explorer.ui.parts.section import Section, column, row
from explorer.ui.parts.text import Text, heading, note
from explorer.ui.titles import SAMPLER_NAMES
from explorer.workflows.integrators import INTEGRATORS, missing_integrator

EXPLANATION = (
    "Integrates a sketch of each batch, moves all cells with it, and adds the result to the Space menu."
)
CONFOUNDED = (
    "These batches hold different cell types, so mixing them may erase real differences. "
    "The Space menu leads back."
)
MIXING = "Mixing is 0 where batches never share a neighbourhood, and 1 where they always do equally."


def _integrators() -> dict[str, str]:
    return {
        f"{each.title} (not installed)" if missing_integrator(name) else each.title: name
        for name, each in INTEGRATORS.items()
    }


class Integrating(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        data, self._words = session.data, Text()
        self._run = button("Integrate", data.integrate)
        self.layout = column(
            heading("Integrate batches", EXPLANATION),
            row(
                self.select(
                    "Column of batches",
                    "integrating.column",
                    self._columns,
                    on=("analysis.labels",),
                    chosen=lambda: data.batch_column or "",
                ),
                self.select("Integrator", "integrating.method", _integrators),
            ),
            row(
                self.select("Sampler", "integrating.sampler", SAMPLER_NAMES),
                self.field("number", "Cells a batch", "integrating.size", low=50, step=50),
                self._run,
            ),
            self._words,
            self.chart(
                data.batches, "the integration maps", f"A uniform sample, coloured by batch. {MIXING}"
            ),
        )
        self.watch(self._draw, data.mixing, session.opening, "analysis.labels", "integrating.method")

    def _columns(self) -> dict[str, str]:
        data = self.session.data
        none = "(choose one)" if data.batch_columns else "(this data has none)"
        return ({} if data.batch_column else {none: ""}) | {name: name for name in data.batch_columns}

    def _draw(self) -> None:
        data = self.session.data
        hint = missing_integrator(self.choice("integrating.method"))
        self._run.set(disabled=bool(hint) or not data.batch_columns or self.session.opening.busy)
        if hint:
            return self._words.display(note(hint, "warning"))
        if (mixed := data.mixing.latest) is None:
            return self._words.display()
        before, after = mixed.scores
        self._words.display(
            note(CONFOUNDED, "warning") if mixed.confounded else "",
            note(f"Mixing went from {before:.2f} to {after:.2f}.", ""),
        )
