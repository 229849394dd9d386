"""Whether a group is a population or an artefact, and why, in a sentence."""

from typing import NamedTuple

import numpy as np

from explorer.arrays import Array, Rows
from explorer.data.labels import Labels
from explorer.geometry.farthest import farthest_first
from explorer.geometry.kmeans import kmeans
from explorer.rare.confirm import Separation
from explorer.rare.genes import Genes
from explorer.rare.groups import Group
from explorer.rare.search import Search

#: The data is cut into this many parts, as the possible halves of a doublet.
PARTS = 24
#: A group is taken for doublets if two parts leave this share of what the best single one leaves unexplained.
UNEXPLAINED = 0.1
#: The least share of a doublet's counts that comes from one of its cells.
SMALLER_HALF = 0.15
#: With this many genes that are surely this far above every part, in natural logarithms, low depth or a high
#: mitochondrial share is taken for the type's nature, as in platelets.
OWN_GENES, OWN_EXCESS = 3, 0.3
NOISE_AUROC = 0.7
MITO_PERCENT = 10
SAMPLE_SHARE = 0.9


class Verdict(NamedTuple):
    doubt: str | None
    sentence: str


NO_GENES = Verdict("unconfirmed", "Apart in the coordinates, but there are no counts to confirm it on.")


class Judge:
    """Weighs the groups of one search on genes."""

    def __init__(self, found: Search, genes: Genes) -> None:
        self._found, self._genes = found, genes
        dataset = genes.reader.dataset
        self._housekeeping = dataset.housekeeping[: dataset.n_genes]
        points = found.points
        centres = points[farthest_first(points, min(PARTS, len(points) // 10), np.zeros(1, np.int64))]
        _, self._parts = kmeans(points, centres, rounds=5)
        self._profiles = np.array([genes.moments(cells)[0] for cells in self._parts])

    def verdict(self, group: Group, separation: Separation) -> Verdict | None:
        """None for a group that the held-out genes know nothing of, which is noise."""
        if separation.auroc < NOISE_AUROC:
            return None
        excess, lack = self._beside_parts(group)
        if np.count_nonzero(excess.min(axis=0) > OWN_EXCESS) < OWN_GENES and (poor := self._poor(group)):
            return poor
        squares = excess**2
        by_two = [np.minimum(squares, part).sum(axis=1) for part in squares] + lack + lack[:, None]
        if by_two.min() < UNEXPLAINED * squares.sum(axis=1).min():
            return Verdict(
                "doublets", "Likely doublets: they have the genes of two other groups, and few of their own."
            )
        held_out = (
            f"genes held out of the search tell them from their relatives (AUROC {separation.auroc:.2f})"
        )
        if separation.confirmed:
            return Verdict(None, f"Distinct: {held_out}.")
        return Verdict("unconfirmed", f"Not confirmed: {held_out}, but not sharply from the nearest.")

    def _beside_parts(self, group: Group) -> tuple[Array, Array]:
        """For its relatives and each other part: how far each of the group's genes is surely above it, and
        the sum of squares by which they surely fall short of a doublet with that part."""
        others = self._profiles[[np.isin(cells, group.members).mean() < 0.3 for cells in self._parts]]
        profiles = np.vstack([others, self._genes.moments(group.relatives)[0]])[:, ~self._housekeeping]
        mean, noise = (values[~self._housekeeping] for values in self._genes.moments(group.members))
        least, most = mean - 2 * np.sqrt(noise), mean + 2 * np.sqrt(noise)
        lack = np.maximum(np.log1p(SMALLER_HALF * np.expm1(profiles)) - most, 0)
        return np.maximum(least[least > 0] - profiles[:, least > 0], 0), np.sum(lack**2, axis=1)

    def _poor(self, group: Group) -> Verdict | None:
        found, stats = self._found, self._genes.reader.stats
        rows = found.cells_of(group.members)
        if stats.mito is not None:
            own, usual = np.median(stats.mito[rows]), np.median(stats.mito[found.rows])
            if own > max(MITO_PERCENT, 2 * usual):
                shares = f"{own:.0f}% of their counts are mitochondrial, against {usual:.0f}% in most cells"
                return Verdict("mitochondrial", f"Likely damaged cells: {shares}.")
        own, usual = np.median(stats.genes[rows]), np.median(stats.genes[found.cells_of(group.relatives)])
        if own < 0.6 * usual:
            genes = f"{own:,.0f} genes a cell, against {usual:,.0f} in their relatives"
            return Verdict("low depth", f"Likely cells of low depth: {genes}.")
        return None


def sample_verdict(samples: Labels, rows: Rows, in_use: Rows) -> Verdict | None:
    """A doubt if nearly all of the cells `rows` come from one sample, and that is unlikely to be chance."""
    counts, overall = samples.counts(rows), samples.counts(in_use)
    top = int(counts.argmax())
    share, usual = counts[top] / len(rows), overall[top] / len(in_use)
    if share < SAMPLE_SHARE or usual > 0.8 or usual ** counts[top] > 0.01 or top == samples.missing:
        return None
    source = f"{share:.0%} of them come from {samples.names[top]}, which has {usual:.0%} of all cells"
    return Verdict("one sample", f"Possibly a batch effect: {source}.")
