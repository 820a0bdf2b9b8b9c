"""Which points lie near each other, and which hang together. Lengths are in Å.

SciPy is imported at first use: that takes longer than reading a structure, which seldom needs it.
"""

import numpy as np

from .arrays import Floats, Ints


def close_pairs(points: Floats, distance: float) -> Ints:
    """(k, 2): all pairs of points within that distance, the lower index first."""
    from scipy.spatial import cKDTree

    return cKDTree(points).query_pairs(distance, output_type="ndarray")


def nearest_distances(points: Floats, others: Floats, limit: float = np.inf) -> Floats:
    """From each of (..., 3) points to the nearest of (n, 3) others; infinite where that is beyond `limit`."""
    from scipy.spatial import cKDTree

    return cKDTree(others).query(points, distance_upper_bound=limit)[0]


def components(links: Ints, size: int) -> Ints:
    """For each of `size` items, the number from 0 of the group that the (k, 2) `links` join it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(coo_array((np.ones(len(links)), links.T), (size, size)), directed=False)[1]
