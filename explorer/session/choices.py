"""All that the user has chosen in one tab, as one frozen value."""

from dataclasses import dataclass, field, fields, replace
from functools import reduce
from typing import Any, Literal

from explorer.data.dataset import Cutoffs
from explorer.io.lists import Base
from explorer.plots.figure_style import FigureStyle
from explorer.plots.picture import WHOLE, Box
from explorer.plots.sketches import Colour
from explorer.samplers.size import Shares
from explorer.study.settings import (
    IMPORTED,
    AnalysisSettings,
    DataSettings,
    Integration,
    Made,
    Options,
    RowSet,
    SketchSettings,
)

Tab = Literal["Compare", "Discover", "Benchmark", "Data", "Export"]
View = Literal["Rare populations", "Clusters", "By sample"]
Step = Literal["Markers", "Genes", "Artefact?", "Other sketch", "All cells", "Conditions", "Names"]


@dataclass(frozen=True)
class SideChoice:
    method: str
    options: Options = ()
    imported: RowSet | None = None  #: stays while another method is tried


@dataclass(frozen=True)
class DiscoverChoices:
    view: View = "Rare populations"
    population: RowSet = field(default_factory=RowSet)  #: the cells of the one that was picked from the list
    side: int = 1
    step: Step = "Markers"
    group: RowSet = field(default_factory=RowSet)
    reference: RowSet = field(default_factory=RowSet)  #: empty for the rest of the sketch
    names: tuple[str, ...] = ()  #: where the group was picked by these names
    show_names: bool = True  #: on the map, in place of the clusters of named cells
    picking: Literal["group", "reference"] = "group"  #: what clicks and the lasso select
    family: str = ""  #: genes, as typed
    gene: int | None = None  #: the one on the map and in the violins
    search: str = ""
    cutoff: float = 0.9
    direction: Literal["up", "down"] = "up"
    hide_housekeeping: bool = False
    batch: str | None = None
    doublet_cutoff: float | None = None  #: None for Scrublet's own
    condition: str | None = None
    first: str = ""  #: a level of `condition`; empty for the default
    second: str = ""
    donor: str | None = None
    tested: str = ""  #: genes, as typed
    group_only: bool = False  #: test conditions only in the cells that belong to the group
    colour: Colour | None = None  #: of the map, unless `gene` is; None for the clusters or the population

    @property
    def coloured(self) -> Colour | None:
        return self.colour if self.gene is None else Colour("gene", gene=self.gene)


@dataclass(frozen=True)
class BySampleChoices:
    """None, or a column that the data lacks, stands for the likeliest."""

    populations: str | Made | None = None
    samples: str | None = None


@dataclass(frozen=True)
class SweepChoices:
    methods: tuple[str, ...] = ("uniform", "geometric")
    sizes: str = "2%, 4%, 6%, 8%, 10%"
    trials: int = 3
    clustering: bool = True
    at_least: int = 10


@dataclass(frozen=True)
class ExportChoices(FigureStyle):
    side: int = 1
    base: Base = None  #: what the numbers in an imported list are

    @property
    def style(self) -> FigureStyle:
        return FigureStyle(**{each.name: getattr(self, each.name) for each in fields(FigureStyle)})


@dataclass(frozen=True)
class Outer:
    """The choices that held before a zoom, and come back on leaving it."""

    size: str
    seed: int
    recipe: str
    n_components: int | None
    integration: Integration | None
    clustering: str
    resolution: float
    group: RowSet
    reference: RowSet
    show_names: bool = True


@dataclass(frozen=True)
class Choices:
    data: DataSettings = field(default_factory=DataSettings)
    outer: tuple[Outer | None, ...] = ()  #: for each step of the trail; None where it was no zoom
    tab: Tab = "Compare"
    size: str = ""  #: as typed; empty for the default
    seed: int = 0
    left: SideChoice = SideChoice("uniform")
    right: SideChoice = SideChoice("geometric")
    within: str | None = None
    shares: Shares = "proportional"
    keep: RowSet = field(default_factory=RowSet)
    #: Sketches from saved work, with their cells. One is used while its settings are the chosen ones.
    restored: tuple[SketchSettings, ...] = ()
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    colour: Colour = field(default_factory=Colour)
    split: str | None = None  #: a column, each of whose levels gets a small map
    highlight: tuple[str, ...] = ()
    lassoed: RowSet = field(default_factory=RowSet)  #: in Compare
    boxes: tuple[Box, Box, Box] = (WHOLE, WHOLE, WHOLE)  #: in view on the left, the right and in Discover
    discover: DiscoverChoices = field(default_factory=DiscoverChoices)
    by_sample: BySampleChoices = field(default_factory=BySampleChoices)
    sweep: SweepChoices = field(default_factory=SweepChoices)
    export: ExportChoices = field(default_factory=ExportChoices)
    cutoffs: Cutoffs = field(default_factory=Cutoffs)  #: as previewed; those in force are in `data`
    integrating: Integration = field(default_factory=lambda: Integration(""))  #: as filled in
    integration: Integration | None = None  #: the last one that was run
    folder: str = ""  #: in the file picker; empty for the one that the app was started in
    to_simulate: int = 50_000
    shares_chart: bool = False
    advanced: bool = False
    dark: bool = False

    def sketch(self, side: SideChoice, size: int) -> SketchSettings:
        if side.method == IMPORTED and side.imported:
            return SketchSettings.imported(side.imported, self.seed)
        drawn = SketchSettings(
            size, side.method, self.seed, side.options, self.within, self.shares, self.keep
        )
        return next((saved for saved in self.restored if saved == replace(drawn, given=saved.given)), drawn)

    @property
    def maps(self) -> tuple[object, ...]:
        """All that decides where cells lie on the maps."""
        if self.analysis.stored_map is not None:
            return (self.analysis.stored_map,)
        mapping = (self.analysis.map, self.analysis.preset, self.analysis.shared_map, self.discover.side)
        return self.size, self.seed, self.left, self.right, self.within, self.shares, self.keep, mapping

    def portable(self) -> Choices:
        """Only what still means something for other cells."""
        kept = ("tab", "seed", "sweep", "export", "folder", "to_simulate", "advanced", "dark")
        sides = {name: side for name in ("left", "right") if not (side := getattr(self, name)).imported}
        analysis = replace(self.analysis, labels=None, rare_types=())
        return Choices(**{name: getattr(self, name) for name in kept}, **sides, analysis=analysis)


#: Where each field of `Outer` is among the choices.
OUTER_PATHS = (
    *("size", "seed", "data.recipe", "data.n_components", "data.integration"),
    *("analysis.clustering", "analysis.resolution", "discover.group", "discover.reference"),
    "discover.show_names",
)


def read(value: Any, path: str) -> Any:
    """The field at a dotted path such as "analysis.map"."""
    return reduce(getattr, path.split("."), value)


def written(value: Any, changes: dict[str, Any]) -> Any:
    """A copy of a frozen value with the fields at some dotted paths replaced."""
    for path, new in changes.items():
        name, _, rest = path.partition(".")
        value = replace(value, **{name: written(getattr(value, name), {rest: new}) if rest else new})
    return value
