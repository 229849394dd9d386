"""Sketch Explorer: draw, compare and explore small sketches of single-cell data sets.

Each public name is imported on first use, so importing the package costs next to nothing.
"""

from importlib import import_module
from types import FunctionType
from typing import Any

from explorer.errors import InputError
from explorer.version import __version__

_HOMES = {
    "Cutoffs": "data.dataset",
    "Dataset": "data.dataset",
    "FigureStyle": "plots.figure_style",
    "Integration": "study.settings",
    "Sketch": "study.sketch",
    "bami": "measures.bami",
    "benchmark": "api",
    "cells_needed": "api",
    "cluster": "analysis.cluster",
    "compare_conditions": "workflows.discovery.conditions",
    "doublet_scores": "analysis.doublets",
    "embed": "analysis.embed",
    "hausdorff": "measures.hausdorff",
    "integrate": "workflows.integration",
    "load": "data.load",
    "markers": "analysis.markers",
    "mixing": "measures.mixing",
    "prepare": "data.prepare",
    "rare_populations": "api",
    "read_cells": "data.load",
    "recommend": "api",
    "save": "export.save",
    "show": "ui.notebook",
    "simulate": "data.simulate",
    "simulate_points": "data.simulate",
    "sketch": "api",
    "sketch_distributed": "workflows.distributed",
    "transfer": "analysis.transfer",
    "transfer_by_vote": "analysis.transfer",
}
__all__ = ["InputError", "__version__", "pl", "tl", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in ("pl", "tl"):
        return import_module(f"explorer.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    found = getattr(import_module(f"explorer.{_HOMES[name]}"), name)
    if isinstance(found, FunctionType):
        found = import_module("explorer.front").public(found)
        found.__module__ = __name__  # where pickle looks for it
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return sorted(__all__)
