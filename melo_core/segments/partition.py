"""Assign each residue pair to a rigid body."""

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints, runs
from .fits import best_fits, mean_squares, pair_terms, squared_deviations
from .smoothing import cheapest_labels

FLEXIBLE = -1


def partition(ca_a: Floats, ca_b: Floats, chain: Ints, joined: Bools) -> Ints:
    """The body of each residue pair, or FLEXIBLE."""
    terms, both = pair_terms(ca_a, ca_b), np.hstack([ca_a, ca_b])
    n = len(terms)
    sums = terms[cKDTree(both).query(both[:: max(6, n // 200)], min(n, 16))[1]].sum(axis=1)
    fits = best_fits(sums)
    scale = np.clip(4 * np.median(mean_squares(fits, sums)), 0.5, 2.0)
    for _ in range(4):
        fits = best_fits((1 + squared_deviations(fits, terms) / scale) ** -2 @ terms)
    costs = np.log1p(squared_deviations(fits, terms) / scale)
    loose = np.log1p(9 / scale)
    current, chosen = np.full(n, loose), []
    while True:
        gains = np.maximum(current - costs, 0).sum(axis=1)
        if chosen and gains.max() < 25:
            break
        chosen.append(gains.argmax())
        current = np.minimum(current, costs[chosen[-1]])
    costs = np.vstack([np.full(n, loose), costs[chosen]])
    switch = np.where(joined, 4.0, 2.0)
    body = np.concatenate([cheapest_labels(costs[:, r], switch[r]) for r in runs(chain)]) - 1
    return body if body.max() >= 0 else body + 1
