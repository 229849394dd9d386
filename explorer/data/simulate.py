"""Simulated blood cells, as counts or directly as principal components.

A cell's molecules are drawn from a mixture of topics, each a distribution over genes: its type's profile,
that type's own programmes, shared programmes, and its batch, donor and condition. The work is proportional
to the molecules, not to cells x genes.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix, vstack

from explorer.arrays import Array, Points
from explorer.data import blood
from explorer.data.expression import BLOCK_ROWS
from explorer.data.hashing import random_bits
from explorer.errors import InputError
from explorer.runtime.parallel import kernel, map_blocks, run_blocks, serial_blas, spans

if TYPE_CHECKING:
    from anndata import AnnData

BATCHES, DONORS = 3, 6
OWN_PROGRAMMES, SHARED_PROGRAMMES = 4, 8
#: A topic is stored as the gene at each of this many quantiles, so that a draw is one look-up.
QUANTILES = 1 << 16
MIN_GENES = 200

_NAMES = [kind.name for kind in blood.TYPES]
_SHARES = np.array([kind.share for kind in blood.TYPES]) / sum(kind.share for kind in blood.TYPES)


class Simulation:
    """Counts of `n_cells`, computed a block at a time. `depth` is the median number of molecules drawn."""

    def __init__(self, n_cells: int, n_genes: int = 15_000, seed: int = 0, depth: float = 2600) -> None:
        _check_count(n_cells)
        if n_cells < 1 or not MIN_GENES <= n_genes <= QUANTILES:
            raise InputError(
                f"Cannot simulate {n_cells:,} cells with {n_genes:,} genes. "
                f"Ask for at least one cell and {MIN_GENES} to {QUANTILES:,} genes."
            )
        self.seed, self.depth = seed, depth
        named = blood.named_genes()
        self.genes = pd.Index(named + [f"SIM{number:05d}" for number in range(n_genes - len(named))])
        rng = np.random.default_rng(seed)
        self._topics = np.stack([_quantiles(topic, rng) for topic in _topics(self.genes, len(named), rng)])
        self._types = rng.choice(len(_NAMES), n_cells, p=_SHARES)
        self._donors = rng.integers(DONORS, size=n_cells)

    def obs(self) -> pd.DataFrame:
        """Each batch holds one control and one stimulated donor."""
        columns = {
            "cell_type": (self._types, _NAMES),
            "batch": (self._donors // 2, [f"batch {number + 1}" for number in range(BATCHES)]),
            "donor": (self._donors, [f"donor {number + 1}" for number in range(DONORS)]),
            "condition": (self._donors % 2, ["control", "stimulated"]),
        }
        return pd.DataFrame(
            {name: pd.Categorical.from_codes(*column) for name, column in columns.items()},
            index=[f"simulated-{row}" for row in range(len(self._types))],
        )

    def spans(self) -> list[tuple[int, int]]:
        return spans(len(self._types), BLOCK_ROWS)

    def block(self, span: tuple[int, int]) -> csr_array:
        """The counts of one of `spans()`."""
        rng = np.random.default_rng([self.seed, 1, span[0]])
        types, donors = self._types[slice(*span)], self._donors[slice(*span)]
        cells = len(types)
        shared = len(_NAMES) * (1 + OWN_PROGRAMMES)
        mitochondrial = shared + SHARED_PROGRAMMES
        mixture = [(types * (1 + OWN_PROGRAMMES), np.ones(cells))]
        for number in range(OWN_PROGRAMMES):
            mixture.append((mixture[0][0] + 1 + number, rng.gamma(1.5, 0.02 / (1 + number / 2), cells)))
        for number in range(SHARED_PROGRAMMES):
            mixture.append((np.full(cells, shared + number), rng.gamma(1.5, 0.008, cells)))
        mixture += [
            (np.full(cells, mitochondrial), rng.lognormal(np.log(0.04), 0.4, cells)),
            (np.full(cells, mitochondrial + 1), donors % 2 * rng.gamma(4, 0.002, cells)),
            (mitochondrial + 2 + donors // 2, np.full(cells, 0.02)),
            (mitochondrial + 2 + BATCHES + donors, np.full(cells, 0.005)),
        ]
        topics, weights = (np.column_stack(part) for part in zip(*mixture, strict=True))
        depth = self.depth * rng.lognormal(0, 0.35, cells)
        draws = rng.poisson(weights * (depth / weights.sum(axis=1))[:, None])
        stream = rng.integers(1 << 64, dtype=np.uint64)
        parts = _count_molecules(self._topics, topics, draws, stream, len(self.genes))
        return csr_array(parts, shape=(cells, len(self.genes)))


def simulate(n_cells: int, n_genes: int = 15_000, seed: int = 0, *, depth: float = 2600) -> AnnData:
    """Simulated raw counts in memory, with the columns cell_type, batch, donor and condition."""
    from anndata import AnnData

    simulation = Simulation(n_cells, n_genes, seed, depth)
    counts = csr_matrix(vstack(list(map_blocks(simulation.block, simulation.spans()))))
    return AnnData(counts, obs=simulation.obs(), var=pd.DataFrame(index=simulation.genes))


def simulate_points(
    n_cells: int, dimensions: int = 100, seed: int = 0, *, batches: Array | None = None
) -> tuple[Points, Array]:
    """Simulated principal components and each cell's type name.

    Types differ by lineage, vary along a few directions of their own, and sit on noise that depends on the
    cell's depth. The axes are the mixture's principal axes, so the spectrum decays to a noise floor.
    `batches` (a number from 0 for each cell) adds a shift for each batch that differs somewhat by type.
    """
    _check_count(n_cells)
    rng = np.random.default_rng(seed)
    kinds = len(_NAMES)
    lineages = np.unique([kind.lineage for kind in blood.TYPES], return_inverse=True)[1]
    unit = dimensions**-0.5
    centres = rng.normal(0, 13 * unit, (kinds, dimensions))[lineages]
    centres += rng.normal(0, 6 * unit, (kinds, dimensions))
    centres -= _SHARES @ centres
    programmes = rng.normal(0, unit, (kinds, 6, dimensions)) * (2.6 / np.arange(1, 7) ** 0.5)[:, None]
    with serial_blas():
        covariance = np.einsum("t,ti,tj->ij", _SHARES, centres, centres)
        covariance += np.einsum("t,tpi,tpj->ij", _SHARES, programmes, programmes)
        axes = np.linalg.eigh(covariance)[1][:, ::-1]
        centres, programmes = centres @ axes, (programmes @ axes).astype(np.float32)
    floor = np.linspace(1, 0.85, dimensions, dtype=np.float32)
    types = rng.choice(kinds, n_cells, p=_SHARES)
    batch = np.zeros(n_cells, np.int8) if batches is None else batches
    shifts = np.zeros((int(batch.max()) + 1, kinds, dimensions))
    if batches is not None:
        shifts += rng.normal(0, 6 * unit, (len(shifts), 1, dimensions)) + rng.normal(
            0, 2 * unit, shifts.shape
        )
    positions = (centres + shifts).astype(np.float32)
    points = np.empty((n_cells, dimensions), np.float32)

    def fill(span: tuple[int, int]) -> None:
        local, rows = np.random.default_rng([seed, 1, span[0]]), slice(*span)
        block = local.standard_normal(dtype=np.float32, out=points[rows])
        block *= floor * local.lognormal(0, 0.15, (len(block), 1)).astype(np.float32)
        block += positions[batch[rows], types[rows]]
        activity = local.standard_normal((len(block), programmes.shape[1]), np.float32)
        for kind in range(kinds):
            members = types[rows] == kind
            block[members] += activity[members] @ programmes[kind]

    run_blocks(fill, spans(n_cells, 16_384))
    return points, np.array(_NAMES, dtype=object)[types]


def _check_count(n_cells: object) -> None:
    if not isinstance(n_cells, int | np.integer):
        raise InputError(f"Give a whole number of cells to simulate, not this {type(n_cells).__name__}.")


def _topics(genes: pd.Index, n_named: int, rng: np.random.Generator) -> list[Array]:
    """Gene weights of every topic, in the order in which `Simulation.block` numbers them."""
    anonymous = np.arange(len(genes)) >= n_named
    base = rng.lognormal(0, 1.7, len(genes)).clip(max=150) * anonymous
    base *= 0.7 / base.sum()

    def named(symbols: str, weight: float) -> Array:
        return genes.isin(symbols.split()) * weight

    def some_genes(share: float) -> Array:
        chosen = rng.choice(np.flatnonzero(anonymous), max(3, int(share * len(genes))), replace=False)
        weights = np.bincount(chosen, rng.lognormal(0, 1, len(chosen)), len(genes))
        return weights / weights.sum()

    common = named(blood.RIBOSOMAL, 0.006) + 1e-5 * ~anonymous
    common += sum(named(symbol, share) for symbol, share in blood.COMMON.items())
    lineages = {
        lineage: base * rng.lognormal(-0.1, 0.5, len(genes)) + 0.15 * some_genes(0.012)
        for lineage in dict.fromkeys(kind.lineage for kind in blood.TYPES)
    }
    topics = []
    for kind in blood.TYPES:
        profile = common + lineages[kind.lineage] + 0.06 * some_genes(0.006)
        profile += named(f"{kind.markers} {blood.LINEAGE_MARKERS.get(kind.lineage, '')}", 0.003)
        if kind.name == blood.INFLAMMATORY:
            profile[genes.get_indexer(list(blood.INFLAMMATION))] *= list(blood.INFLAMMATION.values())
        topics += [profile, *(some_genes(0.004) for _ in range(OWN_PROGRAMMES))]
    topics += [some_genes(0.006) for _ in range(SHARED_PROGRAMMES)]
    topics += [named(blood.MITOCHONDRIAL, 1), named(blood.STIMULATED, 1)]
    return topics + [some_genes(0.01) for _ in range(BATCHES + DONORS)]


def _quantiles(weights: Array, rng: np.random.Generator) -> Array:
    levels = (np.arange(QUANTILES) + rng.random()) * (weights.sum() / QUANTILES)
    return np.searchsorted(np.cumsum(weights)[:-1], levels).astype(np.uint16)


@kernel
def _count_molecules(
    quantiles: Array, topics: Array, draws: Array, stream: np.uint64, n_genes: int
) -> tuple[Array, Array, Array]:
    """CSR arrays of `draws[cell, i]` draws from each `topics[cell, i]`. One in eight is a burst of two."""
    values = np.empty(draws.sum() + 1, np.float32)
    genes = np.empty(len(values), np.int32)
    starts = np.zeros(len(draws) + 1, np.int32)
    counts = np.zeros(n_genes, np.int32)
    drawn = stored = 0
    for cell in range(len(draws)):
        for part in range(draws.shape[1]):
            topic = quantiles[topics[cell, part]]
            for _ in range(draws[cell, part]):
                drawn += 1
                bits = random_bits(stream, drawn)
                counts[topic[bits >> np.uint64(48)]] += 1 + (bits & np.uint64(7) == 0)
        for gene in range(n_genes):
            values[stored], genes[stored] = counts[gene], gene
            stored += counts[gene] > 0
            counts[gene] = 0
        starts[cell + 1] = stored
    return values[:stored].copy(), genes[:stored].copy(), starts
