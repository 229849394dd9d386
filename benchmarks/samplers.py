"""Each sampler beside its peer: `python -m benchmarks.samplers [--cells N] [--size 2%] [METHOD ...]`.

A peer whose cost is linear in its picks is timed on the first `--peer-picks` and extrapolated.
Ours always starts from a new Sketcher, with nothing kept from an earlier draw; where it is quick,
its time is the mean over five seeds.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks import inputs
from benchmarks.harness import PBMC_CELLS, report, timed
from benchmarks.realistic import realistic_path
from explorer.data.load import load
from explorer.geometry.nearest import nearest
from explorer.samplers.size import resolve_size
from explorer.samplers.sketcher import Sketcher

TARGETS = {"kmeans++": 20, "srs": 25, "farthest": 10, "submodular": 15}
COUNTS = {"simulated": inputs.counts_path, "realistic": realistic_path}


def sklearn_kmeanspp(points, size, first):
    from sklearn.cluster import kmeans_plusplus

    doubles = points.astype(np.float64)  # several times faster than its float32 path
    return kmeans_plusplus(doubles, size, random_state=0, n_local_trials=1)[1]


def geosketch_srs(points, size, first):
    from geosketch import srs

    return np.array(srs(points, size, seed=0))


def numpy_farthest(points, size, first):
    lengths = np.einsum("ij,ij->i", points, points)
    squared, picks = np.full(len(points), np.inf, dtype=np.float32), [first]
    while len(picks) < size:
        np.minimum(squared, lengths - 2 * (points @ points[picks[-1]]) + lengths[picks[-1]], out=squared)
        picks.append(squared.argmax())
    return np.array(picks)


def numpy_leverage(points, size, first):
    scores = np.square(np.linalg.svd(points, full_matrices=False)[0][:, :50], dtype=np.float64).sum(axis=1)
    return np.random.default_rng(0).choice(len(points), size, replace=False, p=scores / scores.sum())


LINEAR_PEERS = {
    "kmeans++": ("scikit-learn, one trial", sklearn_kmeanspp),
    "srs": ("geosketch", geosketch_srs),
    "farthest": ("NumPy loop", numpy_farthest),
}


def mean_distance(points, rows):
    return nearest(points[:: 1 + len(points) // 20_000], points[rows])[1].mean()


def on_points(method, cells, size, peer_picks, target):
    points = inputs.points(cells)[0]
    Sketcher(points[:3000]).draw(500, method)
    seeds = range(5 if cells * size < 1e9 and method != "facility" else 1)
    runs = [
        timed(lambda seed=seed: Sketcher(points).draw(size, method, seed), min(len(seeds), 3))
        for seed in seeds
    ]
    times, sketch = [run[0] for run in runs], runs[0][1]
    seconds = np.mean(times)
    work = f"{method}, {size:,} of {cells:,}"
    if method == "facility":
        uniform = mean_distance(points, Sketcher(points).draw(size, "uniform").indices)
        check = f"mean distance {mean_distance(points, sketch.indices):.3f}; uniform {uniform:.3f}"
        print(
            f"| {work} | none: a similarity matrix is n x n | | {seconds:.3g} s | | | {check} |", flush=True
        )
        return
    name, peer = LINEAR_PEERS.get(method, ("NumPy's SVD", numpy_leverage))
    picks = min(size, peer_picks) if method in LINEAR_PEERS else size
    ours = sketch.indices if sketch.order is None else sketch.order[:picks]
    peer(points[:3000], 2, 0)
    peer_seconds, theirs = timed(partial(peer, points, picks, ours[0]), 3 if method == "farthest" else 1)
    if picks < size:
        setup = timed(partial(peer, points, 1, ours[0]))[0]
        peer_seconds = setup + (peer_seconds - setup) * (size - 1) / (picks - 1)
        name += f", extrapolated from {picks} picks"
    check = f"mean distance {mean_distance(points, ours):.3f} against {mean_distance(points, theirs):.3f}"
    if method == "farthest":
        check = f"{np.sum(ours == theirs):,} of {picks:,} picks the same, in order"
    if len(times) > 1:
        check += f"; {len(times)} seeds took {min(times):.3g} to {max(times):.3g} s"
    report(work, name, peer_seconds, seconds, target, check)


def apricot_submodular(counts, size):
    from apricot import FeatureBasedSelection
    from sklearn.preprocessing import maxabs_scale, normalize

    scaled = maxabs_scale(normalize(counts.astype(np.float64)), copy=False)
    return scaled, FeatureBasedSelection(size).fit(scaled).ranking


def on_genes(kind, cells, size, with_peer, target):
    """With the peer, both sides start from the same matrix in memory. Without it, ours reads the file."""
    import anndata

    path, points = COUNTS[kind](cells), np.zeros((cells, 1), dtype=np.float32)
    source = anndata.read_h5ad(path) if with_peer else path
    dataset = load(source)
    Sketcher(points, dataset.narrowed(np.arange(3000))).draw(100, "submodular")
    seconds, sketch = timed(lambda: Sketcher(points, dataset).draw(size, "submodular"), 2 if with_peer else 1)
    work = f"submodular, {size:,} of {cells:,} {kind} cells"
    if not with_peer:
        print(f"| {work}, from the file | not run | | {seconds:.3g} s | | | |", flush=True)
        return
    apricot_submodular(source.X[:100], 2)
    peer_seconds, (scaled, theirs) = timed(partial(apricot_submodular, source.X, size))
    ours, peers = (np.sqrt(scaled[rows].sum(axis=0)).sum() for rows in (sketch.indices, theirs))
    report(work, "apricot", peer_seconds, seconds, target, f"objective {ours:,.2f} against {peers:,.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=[*TARGETS, "leverage", "facility"])
    parser.add_argument("--cells", type=int, default=PBMC_CELLS)
    parser.add_argument("--size", default="2%")
    parser.add_argument("--peer-picks", type=int, default=2000, help="0 leaves apricot out")
    parser.add_argument("--counts", nargs="+", choices=COUNTS, default=list(COUNTS), help="for submodular")
    arguments = parser.parse_args()
    size = resolve_size(arguments.size, arguments.cells)
    for method in arguments.methods:
        target = TARGETS.get(method) if (arguments.cells, arguments.size) == (PBMC_CELLS, "2%") else None
        if method == "submodular":
            for kind in arguments.counts:
                on_genes(kind, arguments.cells, size, arguments.peer_picks > 0, target)
        else:
            on_points(method, arguments.cells, size, max(arguments.peer_picks, 2), target)


if __name__ == "__main__":
    main()
