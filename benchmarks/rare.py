"""Scores the finder: python -m benchmarks.rare found|unseen|none DATA, or python -m benchmarks.rare time

found and unseen: each rare type's best F1 among the first ten candidates, over three thinnings.
none: how often data without a rare population has one called distinct.
time: from prepared data, on simulated cells.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix, vstack

from benchmarks import inputs
from benchmarks.cases import CASES, PEER_CASES, labelled, type_shares
from benchmarks.harness import BRAIN_CELLS, PBMC_CELLS
from explorer.arrays import Array, Rows
from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.rare.candidate import Candidate
from explorer.rare.find import find_populations

THINNINGS, NULL_SEEDS = 3, 20


def found_in(cells: AnnData, seed: int = 0) -> list[Candidate]:
    dataset = load(cells)
    return find_populations(dataset, prepare(dataset), seed=seed)


def f1(rows: Rows, members: Array) -> float:
    return 2 * members[rows].sum() / (len(rows) + members.sum())


def type_scores(folder: Path, unseen: bool) -> Iterator[dict]:
    for name, case in CASES.items():
        for seed in range(THINNINGS if case.sizes else 1) if case.unseen == unseen else ():
            cells = case.cells(folder, seed)
            first = found_in(cells)[:10] if len(cells.uns["rare"]) else []
            for rare in cells.uns["rare"]:
                members = (cells.obs["label"] == rare).to_numpy()
                scores = [(f1(each.rows, members), each.distinct) for each in first]
                best, distinct = max(scores, default=(0, False))
                called = distinct and best > 0.5
                yield {"case": name, "type": rare, "cells": members.sum(), "f1": best, "distinct": called}


def found(folder: Path, unseen: bool) -> None:
    types = pd.DataFrame(type_scores(folder, unseen)).groupby(["case", "type"], sort=False).mean()
    print(types.round(2).to_string())
    names = types.index.get_level_values("case")
    thinned = np.array([bool(CASES[name].sizes) for name in names])
    groups = {"The peers' cases": names.isin(PEER_CASES), "Thinned": thinned, "As they are": ~thinned}
    for title, chosen in {**groups, "All": thinned | ~thinned}.items():
        if chosen.any():
            print(f"{title}: {chosen.sum()} types, mean F1 {types['f1'][chosen].mean():.3f}")


def one_type(cells: AnnData, rng: np.random.Generator) -> AnnData:
    """2,000 simulated cells with the commonest type's mean genes, overdispersed, and depths over 20-fold."""
    profile = np.asarray(cells.X[(cells.obs["label"] == cells.obs["label"].mode()[0]).to_numpy()].sum(axis=0))
    profile = profile[profile > 2]
    means = np.outer(rng.lognormal(np.log(2000), 0.8, 2000), profile / profile.sum())
    return labelled(["one"] * 2000, rng.poisson(means * rng.gamma(4, 1 / 4, means.shape)))


def shuffled(cells: AnnData, rng: np.random.Generator) -> AnnData:
    """The types of over 3%, with each gene's counts shuffled among the cells of a type."""
    shares, parts, labels = type_shares(cells.obs["label"]), [], []
    for name in shares.index[shares > 0.03]:
        counts = cells.X[(cells.obs["label"] == name).to_numpy()].toarray()
        parts.append(csr_matrix(rng.permuted(counts, axis=0)))
        labels += [name] * len(counts)
    return labelled(labels, vstack(parts), cells.var_names)


def none(folder: Path) -> None:
    makers = {"one type": partial(one_type, CASES["pbmc3k"].cells(folder))} | {
        f"{name}, shuffled": partial(shuffled, CASES[name].cells(folder))
        for name in ("pbmc3k", "sorted_pbmc", "worm", "pancreas")
    }
    for name, make in makers.items():
        lists = (found_in(make(np.random.default_rng(seed)), seed) for seed in range(NULL_SEEDS))
        clean = sum(not any(each.distinct for each in candidates) for candidates in lists)
        print(f"{name}: nothing distinct in {clean} of {NULL_SEEDS} seeds", flush=True)


def times(*sizes: int) -> None:
    found_in(CASES["pbmc3k"].cells(Path()))  # loads the kernels
    for size in sizes:
        dataset = load(inputs.counts_path(size))
        points, start = prepare(dataset), time.perf_counter()
        candidates = find_populations(dataset, points)
        seconds, labels = time.perf_counter() - start, dataset.obs["cell_type"]
        shares = type_shares(labels)
        best = [
            max((f1(each.rows, (labels == name).to_numpy()) for each in candidates[:10]), default=0)
            for name in shares.index[shares < 0.02]
        ]
        print(f"{size:,} cells: {seconds:.1f} s; F1 of the rare types {np.round(best, 2)}", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["found" | "unseen" as which, folder]:
            found(Path(folder), which == "unseen")
        case ["none", folder]:
            none(Path(folder))
        case ["time"]:
            with tempfile.TemporaryDirectory() as home:
                os.environ["SKETCH_EXPLORER_HOME"] = home  # so that no search comes from the cache
                times(3000, PBMC_CELLS, BRAIN_CELLS)
        case _:
            sys.exit(__doc__)
