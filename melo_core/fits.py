"""Many superpositions at once, as matrix products.

A least-squares fit needs only sums, over residue pairs (a, b), of 17 terms: 1, a, b, a bᵀ and |a|² + |b|².
The squared deviation |R a + t - b|² is linear in the same terms. So a set of residues is kept as its
row of sums, and a fit as its row of coefficients, and their dot product is the set's squared deviation.
"""

import numpy as np

from .arrays import Floats
from .geometry import best_rotation, dot


def pair_terms(ca_a: Floats, ca_b: Floats) -> Floats:
    """The (n, 17) terms of each residue pair."""
    # Centring keeps the terms small, so that their differences stay exact.
    a, b = ca_a - ca_a.mean(axis=0), ca_b - ca_b.mean(axis=0)
    products = (a[:, :, None] * b[:, None, :]).reshape(-1, 9)
    return np.column_stack([np.ones(len(a)), a, b, products, dot(a, a) + dot(b, b)])


def best_fits(sums: Floats) -> Floats:
    """The (k, 17) least-squares fits of k sets of residues, from their weighted sums of terms."""
    means = sums / sums[:, :1]
    a, b = means[:, 1:4], means[:, 4:7]
    rotation = best_rotation(means[:, 7:16].reshape(-1, 3, 3) - a[:, :, None] * b[:, None, :])
    translation = b - np.einsum("kij,kj->ki", rotation, a)
    fits = np.ones_like(sums)
    fits[:, 0] = dot(translation, translation)
    fits[:, 1:4] = 2 * np.einsum("ki,kij->kj", translation, rotation)
    fits[:, 4:7] = -2 * translation
    fits[:, 7:16] = -2 * rotation.swapaxes(1, 2).reshape(-1, 9)
    return fits


def squared_deviations(fits: Floats, terms: Floats) -> Floats:
    """The (k, n) squared deviations in Å² of n residue pairs under each of k fits."""
    return fits @ terms.T


def deviations(fits: Floats, terms: Floats) -> Floats:
    """The deviation in Å of each residue pair under the fit in the same row."""
    return np.sqrt(mean_squares(fits, terms))


def mean_squares(fits: Floats, sums: Floats) -> Floats:
    """The mean squared deviation in Å² of each set of residues under the fit in the same row."""
    return np.maximum(dot(fits, sums) / sums[..., 0], 0)
