"""Colour by: it acts on Discover's map while that tab shows, and otherwise on the two of Compare."""

from functools import partial
from typing import TYPE_CHECKING

from explorer.data.genes import find_genes
from explorer.errors import InputError
from explorer.io.contents import some
from explorer.plots.sketches import Colour, file_colours
from explorer.session.jobs import Job
from explorer.study.settings import Made

if TYPE_CHECKING:
    from explorer.session.session import Session


class Colours:
    """In place of a colour, None stands for the map's own: the labels, the clusters or the population."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _view(self) -> str:
        chosen = self._session.choices
        mapped = chosen.tab == "Discover" and chosen.discover.view != "By sample"
        return chosen.discover.view if mapped else "Compare"

    @property
    def chosen(self) -> Colour | None:
        session = self._session
        if self._view == "Compare":
            return session.choices.colour
        if self._view == "Rare populations":
            return session.choices.discover.coloured
        colour = session.discover.look()[0]
        return Colour("clusters") if colour.kind == "groups" and not session.names.annotation else colour

    @property
    def offered(self) -> dict[str, Colour | None]:
        study, named, chosen = self._session.study, self._session.names.annotation, self.chosen
        own: dict[str, dict[str, Colour | None]] = {
            "Compare": {
                "Labels": Colour(),
                "Clusters of each sketch": Colour("clusters"),
                "Distance to the sketch": Colour("distance"),
            },
            "Clusters": {
                "Clusters": Colour("clusters"),
                **({"Clusters and my names": Colour("groups")} if named else {}),
                "Labels": Colour(),
            },
            "Rare populations": {"The population": None, "Labels": Colour()},
        }
        colours = own[self._view]
        if named or chosen == Colour("names"):
            colours[str(Made.NAMES)] = Colour("names")
        if study and chosen and chosen.features:
            colours[("Gene: " if chosen.kind == "gene" else "") + chosen.title(study.dataset)] = chosen
        return {**colours, **(file_colours(study) if study else {})}

    @property
    def genes(self) -> str:
        """Those that colour the map, as they would be typed."""
        study, chosen = self._session.study, self.chosen
        return ", ".join(study.dataset.feature_names[list(chosen.features)]) if study and chosen else ""

    def choose(self, colour: Colour | None) -> None:
        self._choose(self._view, colour)

    def _choose(self, view: str, colour: Colour | None) -> None:
        session, kind = self._session, colour and colour.kind
        if view == "Compare":  # distances are shown on the other cells, which only a shared map has
            shared = session.choices.analysis.shared_map or kind == "distance"
            session.set({"colour": colour or Colour(), "analysis.shared_map": shared})
        elif colour and kind == "gene":
            session.set({"discover.colour": None, "discover.gene": colour.gene})
        elif kind in ("clusters", "groups"):
            names = kind == "groups" or not session.names.annotation
            session.set({"discover.colour": None, "discover.gene": None, "discover.show_names": names})
        else:
            session.set({"discover.colour": colour, "discover.gene": None})

    def choose_genes(self, text: str) -> None:
        """Colour by a gene, or by the mean of several, and say which of them the data lacks."""
        session, study, view = self._session, self._session.study, self._view

        def find(_: Job) -> partial[None]:
            found, unknown = find_genes(study.dataset, text)
            if not len(found):
                lacking = some(unknown or [text.strip()], 20)
                raise InputError(f"There is no gene {lacking} in this data. Use a symbol or an ID.")
            return partial(take, tuple(found.tolist()), unknown)

        def take(genes: tuple[int, ...], unknown: list[str]) -> None:
            self._choose(view, Colour("score", genes=genes) if genes[1:] else Colour("gene", gene=genes[0]))
            if unknown:
                count = f"{len(unknown):,} of the {len(unknown) + len(genes):,} genes"
                session.tell("warning", f"Left out {count}, which this data lacks: {some(unknown, 20)}.")

        session.act(find) if study and text.strip() else self.choose(None)
