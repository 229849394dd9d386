"""Draw a sketch, and write it as a list of cells, an h5ad file, a 10x folder or a figure."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from explorer.cli import flags
from explorer.cli.terminal import Reporter
from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.study.sketch import Sketch
    from explorer.study.study import Study


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("outputs").add_argument
    kinds = ".csv, .txt (barcodes), .h5ad, FOLDER/ or .zip (10x), .png, .svg, .pdf or .html; repeatable"
    add("-o", "--output", action="append", required=True, metavar="OUT", help=kinds)
    add("--all-cells", metavar="OUT.csv", help="also write every cell's nearest sketch cell and cluster")
    flags.add_sketch(parser)
    flags.add_data(parser)
    flags.add_space(parser)
    flags.add_analysis(parser, against="none")
    flags.add_measures(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="prepare and sketch on this Dask cluster")


def run(arguments: Namespace) -> None:
    from explorer.cli import opening
    from explorer.export import files
    from explorer.export.cells import write_all_cells
    from explorer.export.figures import checked_size
    from explorer.export.outputs import inputs_of, suffix_of

    outputs = [*arguments.output, *filter(None, [arguments.all_cells])]
    listed = not arguments.all_cells and all(files.kind_of(path) in files.LISTS for path in outputs)
    opening.check_choices(arguments)
    opening.check_distinct(outputs)
    checked_size(arguments.figure_size)
    if arguments.all_cells:
        suffix_of(arguments.all_cells, [".csv"], "the table of all cells")
    if arguments.scheduler:
        _check_for_cluster(arguments, listed)
    for path in outputs:
        files.check_output(path, opening.inputs(arguments))

    with Reporter(arguments.quiet) as reporter:
        study = opening.study_of(arguments, reporter)
        for path in outputs:
            files.check_output(path, inputs_of(study.dataset), study.dataset)
        sketch = (_on_cluster if arguments.scheduler else opening.sketch_of)(arguments, study, reporter)
        for path in arguments.output:
            files.write_file(sketch, path, reporter, arguments.figure_size)
            reporter.note(f"Wrote {path}: {len(sketch.indices):,} of {len(sketch.study.rows):,} cells.")
        if arguments.all_cells:
            write_all_cells(sketch, arguments.all_cells, reporter)
            reporter.note(f"Wrote {arguments.all_cells}: all {study.dataset.n_cells:,} cells.")


def _check_for_cluster(arguments: Namespace, listed: bool) -> None:
    from explorer.cli.opening import refuse_with

    refuse_with(arguments, "with --scheduler", "within", "keep", "cells", "integrate")
    if arguments.method not in (None, "geometric"):
        raise InputError("Only the geometric sampler runs on a cluster. Leave out --method or --scheduler.")
    if not listed:
        raise InputError(
            "On a cluster the coordinates stay with the workers, so only .csv and .txt can be written. "
            "Write a .csv, and pass it to a local run with --cells for the other files."
        )


def _on_cluster(arguments: Namespace, study: Study, reporter: Reporter) -> Sketch:
    import numpy as np

    from explorer.cli import opening
    from explorer.study.settings import RowSet, SketchSettings
    from explorer.study.study import Study
    from explorer.workflows.distributed import sketch_distributed

    # The coordinates stay with the workers, and listing cells needs none.
    listing = Study(study.dataset, study.settings, np.zeros((study.dataset.n_cells, 1), np.float32))
    sketch = opening.sketch_of(arguments, listing, reporter)
    drawn = sketch_distributed(
        study.dataset,
        arguments.size or sketch.settings.size,
        arguments.scheduler,
        study.space,
        study.settings.n_components,
        arguments.seed,
        reporter,
        options=dict(sketch.settings.options),
    )
    return replace(sketch, settings=SketchSettings.imported(RowSet.of(drawn.indices)))
