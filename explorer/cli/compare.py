"""Score samplers over sizes and seeds or, with --at-least, find how many cells each needs, and which to use.

Ctrl-C keeps what is done.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import Any

from explorer.cli import flags
from explorer.cli.terminal import Reporter, print_table, printable
from explorer.errors import InputError

_HEADINGS = {"hausdorff": "Hausdorff", "rare_cells": "Rare cells", "types_recovered": "Types", "bami": "BAMI"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("comparison").add_argument
    add("-o", "--output", metavar="OUT.csv", help="a row for each method, size and trial")
    add("--methods", type=flags.comma_list, help="or all (default: uniform,geometric)")
    add("--sizes", type=flags.size_list, help="such as 500,1000 (default: 2%%,4%%,6%%,8%%,10%%)")
    add("--trials", type=int, default=10, metavar="N", help="seeds for each (default: 10)")
    add("--seed", type=int, default=0, help="of the first trial (default: 0)")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="for the samplers that have it")
    add("--no-clustering", action="store_true", help="skip BAMI and AMI, which take most of the time")
    add("--figure", metavar="OUT.pdf", help="also draw the curves, as .png, .svg or .pdf")
    add("--figure-size", type=flags.inches, metavar="W[xH]", help="in inches (default: 7.09 wide)")
    add("--at-least", type=int, metavar="N", help="instead, the smallest sketch with N cells of every type")
    flags.add_data(parser)
    flags.add_space(parser)
    flags.add_measures(parser)


def run(arguments: Namespace) -> None:
    from explorer.cli import opening
    from explorer.export.figures import FORMATS, checked_size
    from explorer.export.outputs import checked_file, inputs_of, suffix_of
    from explorer.study.advice import advise
    from explorer.study.benchmark import find_sizes, run_trials
    from explorer.workflows.sweep import SIZES, trial_seeds

    named = arguments.methods
    methods = method_options(["uniform", "geometric"] if named is None else named, arguments.option)
    trial_seeds(arguments.seed, arguments.trials)
    checked_size(arguments.figure_size)
    opening.check_sizes(arguments.sizes or [])
    if arguments.at_least is not None:
        opening.refuse_with(arguments, "with --at-least", "sizes", "figure", "rare_types")
    outputs = {arguments.output: ([".csv"], "a table"), arguments.figure: (list(FORMATS), "a figure")}
    outputs.pop(None, None)
    opening.check_distinct([arguments.output, arguments.figure])
    for path, (suffixes, what) in outputs.items():
        suffix_of(path, suffixes, what)
        checked_file(path, opening.inputs(arguments))

    with Reporter(arguments.quiet) as reporter:
        study = opening.study_of(arguments, reporter)
        for path in outputs:
            checked_file(path, inputs_of(study.dataset))
        opening.check_sizes(arguments.sizes or [], len(study.dataset.kept_rows))
        like = opening.sketch_of(arguments, study, reporter)
        if not isinstance(like.labelling, str):
            reporter.note("There are no cell types, so the types counted are clusters of all cells.")
        if arguments.at_least is None:
            sizes, clustering = arguments.sizes or SIZES, not arguments.no_clustering
            trials = run_trials(like, methods, sizes, arguments.trials, clustering, reporter)
            _keeping(trials, lambda done: _write_trials(done, arguments, reporter))
        else:
            answers = find_sizes(like, methods, arguments.at_least, arguments.trials, reporter)
            _keeping(answers, lambda done: _write_needed(done, len(study.rows), arguments, reporter))
            tried, own_space = None if named is None else list(methods), arguments.recipe != "auto"
            *_, advice = advise(like, arguments.at_least, reporter, tried, own_space)
            reporter.note("")
            print(printable(advice.reason))


def method_options(methods: list[str], given: list[str]) -> dict[str, dict[str, Any]]:
    """Each method, with those of the options that are its own."""
    from explorer.samplers.registry import SAMPLERS, sampler_named

    wanted, chosen = flags.sampler_options(given), {}
    for method in SAMPLERS if methods == ["all"] else methods:
        own = {option.name for option in sampler_named(method).options}
        chosen[method] = SAMPLERS[method].settings({name: wanted[name] for name in own & set(wanted)})
    if not chosen:
        raise InputError("There is nothing to compare. Name at least one sampler.")
    for name in set(wanted).difference(*chosen.values()):
        raise InputError(f"None of these samplers has an option {name!r}. See sketch-explorer samplers.")
    return chosen


def _keeping[T](results: Iterator[T], write: Callable[[list[T]], None]) -> None:
    """Write what is done, however the work ends."""
    done = []
    try:
        for result in results:
            done.append(result)
    finally:
        if done:
            write(done)


def _write_trials(trials: list[Any], arguments: Namespace, reporter: Reporter) -> None:
    from explorer.export.figures import save_figure
    from explorer.export.tables import write_csv
    from explorer.plots.curves import CurvesChart
    from explorer.workflows.sweep import trials_table

    table = trials_table(trials)
    if arguments.output:
        first = ["method", "size", "trial", "hausdorff", "rare_cells", "seconds"]
        write_csv(table[[*first, *table.columns.drop(first)]], arguments.output)
    if arguments.figure:
        save_figure(CurvesChart(table), arguments.figure, arguments.figure_size)
    written = " and ".join(filter(None, [arguments.output, arguments.figure]))
    reporter.note(f"{len(table):,} trials" + (written and f", written to {written}") + ". Their means:")
    means = table.groupby(["method", "size"], sort=False)[list(_HEADINGS)].mean().dropna(axis=1, how="all")
    lines = ([method, f"{size:,}", *(f"{x:.4g}" for x in row)] for (method, size), row in means.iterrows())
    print_table([["Method", "Size", *map(_HEADINGS.get, means.columns)], *lines])


def _write_needed(answers: list[Any], cells: int, arguments: Namespace, reporter: Reporter) -> None:
    import pandas as pd

    from explorer.export.tables import write_csv

    if arguments.output:
        write_csv(pd.DataFrame(answers).astype({"size": "Int64"}), arguments.output)
    goal = f"{arguments.at_least:,} cells of every type in each of {arguments.trials:,} trials"
    reporter.note(f"For {goal} (estimates, which vary with the seed):")
    lines = [
        [method, "none" if size is None else f"{size:,} ({size / cells:.1%})", reason]
        for method, size, reason in answers
    ]
    print_table([["Method", "Cells needed", ""], *lines])
