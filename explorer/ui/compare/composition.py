"""The table of cell types under the maps, which is also their legend, and the chart of their shares."""

from functools import partial

import numpy as np

from explorer.session.session import Session
from explorer.study.comparison import DEPLETED, Comparison
from explorer.study.settings import Made, RowSet
from explorer.ui.parts.chart import Savers
from explorer.ui.parts.section import Section, column, row
from explorer.ui.parts.table import Cell, Column, Row, Table
from explorer.ui.parts.text import Links, number, percent


class Composition(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._compare = compare = session.compare
        self._table = Table("composition", session.files.table, self._picked, page_rows=60)
        self._actions = Links(self._pressed)
        self._savers = Savers("both maps", session.files.comparison)
        tip = "Each type's share of all cells and of each sketch."
        chart = self.chart(compare.shares, "the chart of shares", tip, 800, basis=compare.numbers)
        self.layout = column(row(self._actions, self._savers), chart, self._table)
        self.watch(self._draw_table, compare.numbers, compare.table, "highlight", "colour.kind")
        self.watch(self._draw_links, compare.numbers, "highlight", "lassoed", "shares_chart")

    def _picked(self, code: int, add: bool) -> None:
        if shown := self._compare.comparison:
            self._compare.highlight(shown.labels.names[code], add)

    def _pressed(self, at: int) -> None:
        cleared = {"highlight": (), "lassoed": RowSet()}
        self.session.set(cleared if at else {"shares_chart": not self.choice("shares_chart")})

    def _draw_links(self) -> None:
        chosen, none = self.session.choices, self._compare.comparison is None
        marked = ["Clear the highlight"] if chosen.highlight or chosen.lassoed else []
        self._actions.display(
            ["Hide the chart of shares" if chosen.shares_chart else "Chart the shares", *marked],
            disabled=none,
        )
        self._savers.offer(not none, lead="Both maps:")

    def _draw_table(self) -> None:
        numbers, full, sketches = self._compare.numbers, self._compare.table.latest, self.session.sketches
        if numbers.value is None:
            return self._table.display(None)
        shown, table = numbers.value.comparison, numbers.value.table if full is None else full
        selected = [code for code, name in enumerate(shown.labels.names) if name in self.choice("highlight")]
        caption = "Click a type to highlight it; Ctrl/⌘-click adds more."
        if sketches and sketches[1].labelling is Made.REFERENCE:
            caption = (
                f"Without labels, both sides are counted by one clustering of the whole data set. {caption}"
            )
        keyed = self.choice("colour.kind") == "types"  # or else the maps' colours mean other things
        self._table.display(table, _columns(shown, keyed), selected, not numbers.current, caption)


def _columns(comparison: Comparison, keyed: bool) -> list[Column]:
    colors = dict(zip(comparison.labels.names, comparison.labels.colors, strict=True))

    rare = {comparison.labels.names[code] for code in comparison.rare}

    def kind(row: Row) -> Cell:
        color = colors[row["type"]] if keyed else None
        return Cell(row["type"], comparison.rare_word if row["type"] in rare else None, color)

    def cells(count: str, share: str, row: Row) -> Cell:
        return Cell(f"{row[count]:,.0f}", percent(row[share]))

    def enrichment(title: str, row: Row) -> Cell:
        times = row[f"{title} enrichment"]
        if not times:
            return Cell("missed", bar=-1.0, tone="bad")
        tone = "warning" if times < DEPLETED else "good" if times >= 1 / DEPLETED else None
        return Cell(
            f"{'depleted, ' if times < DEPLETED else ''}{times:.1f}×",
            bar=float(np.clip(np.log2(times) / 4, -1, 1)),
            tone=tone,
        )

    columns = [
        Column("type", "Type", "The labels, rarest first.", cell=kind, numeric=False, width=24),
        Column(
            "all cells",
            "All cells",
            "Cells of this type in the data, and their share.",
            cell=partial(cells, "all cells", "all share"),
        ),
    ]
    if comparison.estimated is not None:
        count, share = "source cells (estimated)", "source share (estimated)"
        tip = "This data is itself a sketch; its weights estimate the make-up of the data it was drawn from."
        columns.append(Column(count, "Full data, estimated", tip, cell=partial(cells, count, share)))
    for title in (side.title for side in comparison.sides):
        count, share = f"{title} cells", f"{title} share"
        columns += [
            Column(
                count,
                title,
                "Cells of this type in the sketch, and their share.",
                cell=partial(cells, count, share),
            ),
            Column(
                f"{title} enrichment",
                "Enrichment",
                "The type's share of the sketch over its share of the data.",
                cell=partial(enrichment, title),
            ),
        ]
    tip = "Differential entropy: how much room the type takes up; blank where it has too few cells."
    return [*columns, Column("differential entropy", "Entropy", tip, number)]
