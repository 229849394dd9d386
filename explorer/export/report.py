"""One HTML file that holds a sketch's maps, measures and markers, and needs nothing else."""

from pathlib import Path
from typing import Any

import pandas as pd

from explorer.export.code import snippets
from explorer.export.figures import inline_svg
from explorer.export.narrative import narrate
from explorer.export.outputs import AnyPath, checked_file, inputs_of, writing
from explorer.plots.chart import Chart, load_libraries
from explorer.plots.curves import CurvesChart
from explorer.plots.discovery import marker_dots
from explorer.plots.populations import populations_chart
from explorer.plots.shares import SharesChart
from explorer.plots.sketches import cluster_chart, comparison_chart
from explorer.runtime.progress import Progress, silent
from explorer.study.comparison import DEPLETED, compare
from explorer.study.populations import Populations, held_column
from explorer.study.sketch import Sketch
from explorer.version import __version__
from explorer.workflows.discovery.overview import TOP, top_markers

PIXELS = 900
#: Tables stop here; the CSV files do not.
MOST_ROWS = 300


def write_report(
    sketch: Sketch,
    path: AnyPath,
    progress: Progress = silent,
    trials: pd.DataFrame | None = None,
    maps: Chart | None = None,
    samples: str | None = None,
) -> None:
    """`trials` is a table from a benchmark, and `maps` are the two as the screen shows them.

    `samples` is the column that the user has chosen for the search for rare populations.
    """
    import jinja2

    dataset, names = sketch.study.dataset, sketch.names()
    checked_file(path, inputs_of(dataset))
    trials = None if trials is None or trials.empty else trials
    with sketch.mapping(progress):
        numbers, found = compare(sketch, progress), Populations.find(sketch.study, 0, progress, samples)
        load_libraries("mpl")
        maps = maps or comparison_chart(sketch, progress=progress)
    alone = sketch.using(shared_map=False)
    charts: dict[str, Chart | None] = {
        "maps": maps,
        "shares": SharesChart(numbers),
        "populations": populations_chart(found, alone, progress) if found else None,
        "clusters": cluster_chart(sketch, progress=progress),
        "dots": marker_dots(sketch, progress),
        "curves": None if trials is None else CurvesChart(trials),
    }
    figures = {}
    for number, (name, chart) in enumerate(charts.items()):
        progress("Drawing the figures", number / len(charts))
        figures[name] = chart and inline_svg(chart, PIXELS)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,.0f}".format, "figure": _figure, "percent": _percent}
    page = environment.get_template("report.html").render(
        name=dataset.source.name,
        version=__version__,
        cells=len(sketch.study.rows),
        labelling=str(sketch.labelling),
        numbers=numbers,
        codes=numbers.table().index[:MOST_ROWS].tolist(),
        depleted=DEPLETED,
        figures=figures,
        found=found,
        populations=found.table(sketch, progress).to_dict("records"),
        held={held_column(side): side.title for side in sketch.sides},
        side=sketch.title,
        clusters=sketch.overview(progress).head(MOST_ROWS).to_dict("records"),
        cluster_colors=sketch.cluster_colors(progress),
        markers=_markers(sketch, progress),
        names=names.table().head(MOST_ROWS).to_dict("records"),
        story=narrate(sketch, numbers, trials, progress),
        code=snippets(sketch, progress, folders=False),
    )
    with writing(path, inputs_of(dataset)) as partial:
        partial.write_text(page, encoding="utf-8")


def _markers(sketch: Sketch, progress: Progress) -> dict[Any, list[Any]]:
    if not sketch.has_markers(progress):
        return {}
    best = top_markers(sketch.markers(progress), TOP, sketch.study.dataset.housekeeping)
    return {cluster: list(table.itertuples()) for cluster, table in best.groupby("group", sort=False)}


def _figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share >= 0.001 or not share else f"{100 * share:.1g}%"
