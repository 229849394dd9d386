"""A few rounds of k-means, for cutting cells into rough parts."""

import numpy as np

from explorer.arrays import Points, Rows, positions_by_code
from explorer.geometry.nearest import nearest


def kmeans(points: Points, centres: Points, rounds: int) -> tuple[Points, list[Rows]]:
    """The moved centres, and the cells that each is the mean of. A centre without cells is dropped."""
    for _ in range(rounds):
        own = nearest(points, centres)[0][:, 0]
        parts = [cells for cells in positions_by_code(own, len(centres)) if len(cells)]
        centres = np.array([points[cells].mean(axis=0) for cells in parts])
    return centres, parts
