"""The clustered sketch: its settings, its map and a row for each cluster."""

from explorer.analysis.cluster import CLUSTER_METHODS
from explorer.session.session import Session
from explorer.ui.discover.step import Step
from explorer.ui.parts.chart import Savers
from explorer.ui.parts.section import column, row
from explorer.ui.parts.table import Cell, Column, Row, Table
from explorer.ui.parts.text import Links, percent
from explorer.ui.under_map import UnderMap

HEIGHT = "clamp(280px, min(100vh - 440px, 48vw - 150px), 620px)"


def _known(row: Row) -> Cell:
    return Cell(f"{percent(row['known_share'])} {row['known_type']}".strip())


def _named(row: Row) -> Cell:
    return Cell(
        row["name"] if row["name_share"] == 1 else f"{percent(row['name_share'])} {row['name']}".strip()
    )


COLUMNS = [
    Column(
        "name",
        "Name",
        "Your commonest name in it, and that name's share.",
        cell=_named,
        numeric=False,
        width=24,
    ),
    Column("cells", "Cells", "Cells of the sketch in this cluster.", "{:,}".format),
    Column(
        "markers",
        "Top markers",
        "Its best genes, ribosomal and mitochondrial ones aside.",
        numeric=False,
        width=42,
    ),
    Column(
        "known_type",
        "Main type",
        "Its commonest label, and that label's share.",
        cell=_known,
        numeric=False,
        width=34,
    ),
]


class Clusters(Step):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        discover = self.discover
        self._table = Table("clusters", session.files.table, discover.click_cluster, page_rows=40)
        savers = Savers("the cluster map", session.files.cluster_map)
        self._switch = Links(self._recolour)
        under = UnderMap(session, discover.map, "the map", lambda: self.choice("discover.coloured") is None)
        self.layout = column(
            row(
                (5, self.side_menu("Sketch", "discover.side")),
                (
                    4,
                    self.select(
                        "Clustering",
                        "analysis.clustering",
                        {name.capitalize(): name for name in CLUSTER_METHODS},
                    ),
                ),
                (4, self.field("number", "Resolution", "analysis.resolution", low=0.1, high=20, step=0.1)),
            ),
            column(self.map(discover.map, 2, HEIGHT, discover.tap, discover.lasso).layout),
            row((2, self._switch), (3, savers)),
            self.include(under),
            self._table,
        )
        self.watch(lambda: savers.offer(discover.map.state == "settled"), discover.map.param["state"])
        self.watch(
            self._draw_switch, "discover.coloured", "discover.show_names", session.names.param["annotation"]
        )
        self.watch(self._draw_table, discover, discover.overview, "discover.colour")

    def _recolour(self, _: int) -> None:
        chosen = self.choice("discover")
        switched = {"discover.show_names": not chosen.show_names}
        self.session.colours.choose(None) if chosen.coloured else self.session.set(switched)

    def _draw_switch(self) -> None:
        chosen = self.choice("discover")
        if chosen.coloured:
            self._switch.display(["Colour by cluster again"])
        elif self.session.names.annotation:
            self._switch.display(["Show only the clusters" if chosen.show_names else "Show my names"])
        else:
            self._switch.display([])

    def _draw_table(self) -> None:
        overview, picked, clustered = (
            self.discover.overview,
            self.discover.selection,
            self.discover.clustered.latest,
        )
        if overview.value is None:
            return self._table.display(None)
        table = overview.value[0]
        self._table.display(
            table,
            [self.cluster_column(12), *(each for each in COLUMNS if each.key in table)],
            clustered.numbers(picked.group) if picked and clustered else [],
            stale=not overview.current,
            caption="Click to pick a cluster; Ctrl/⌘-click adds more.",
        )
