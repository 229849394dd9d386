"""Groups of like cells at every scale: Ward's merging, along the edges of the neighbour graph."""

import numpy as np

from explorer.arrays import Array, Points, Rows, distinct
from explorer.runtime.parallel import simd_kernel
from explorer.runtime.progress import Progress


def nested_groups(points: Points, near: Rows, progress: Progress) -> list[Rows]:
    """Every group that merging forms, parts before wholes.

    `near` has each cell's neighbours. In a round, all pairs merge that are each other's cheapest partner.
    """
    count = len(points)
    sums, sizes = points.copy(), np.ones(count, np.float32)
    members: list[Rows] = list(np.arange(count)[:, None])
    one, other = np.repeat(np.arange(count), near.shape[1]), near.ravel()
    groups: list[Rows] = []
    while True:
        keys = np.minimum(one, other) * count + np.maximum(one, other)
        one, other = np.divmod(distinct(keys[one != other]), count)
        if not len(one):
            return groups
        progress("Grouping cells", len(groups) / count)
        best = _cheapest(sums, sizes, one, other)
        mutual = (best[one] == other) & (best[other] == one)
        stay, go = one[mutual], other[mutual]
        sums[stay] += sums[go]
        sizes[stay] += sizes[go]
        for kept, gone in zip(stay.tolist(), go.tolist(), strict=True):
            members[kept] = np.concatenate([members[kept], members[gone]])
            groups.append(members[kept])
        moved = np.arange(count)
        moved[go] = stay
        one, other = moved[one], moved[other]


@simd_kernel
def _cheapest(sums: Points, sizes: Array, one: Rows, other: Rows) -> Rows:
    """For each group, the partner that adds least to the sum of squares. Ties go to the first edge."""
    least, partner = np.full(len(sums), np.inf), np.full(len(sums), -1)
    for edge in range(len(one)):
        a, b = one[edge], other[edge]
        per_a, per_b, squared = np.float32(1) / sizes[a], np.float32(1) / sizes[b], np.float32(0)
        for axis in range(sums.shape[1]):
            gap = sums[a, axis] * per_a - sums[b, axis] * per_b
            squared += gap * gap
        cost = squared / (per_a + per_b)
        if cost < least[a]:
            least[a], partner[a] = cost, b
        if cost < least[b]:
            least[b], partner[b] = cost, a
    return partner
