"""Least-squares rotations in closed form, for batches on which an SVD each would dominate the run time."""

import numpy as np

from ..arrays import Floats
from ..geometry import best_rotation

_TINY = 1e-12  # keeps a covariance of zero from dividing by zero
_ILL_CONDITIONED = 1e-3  # of the closed form's denominator, relative to the covariance's size cubed

# Cofactor (i, j) of a flattened 3 × 3 matrix m is m[p] m[q] - m[r] m[s], for these rows p, q, r, s.
_MINORS = np.array(
    [
        [3 * ((i + down) % 3) + (j + right) % 3 for i in range(3) for j in range(3)]
        for down, right in ((1, 1), (2, 2), (1, 2), (2, 1))
    ]
)


def largest_root(total: Floats, pair_total: Floats, product: Floats) -> Floats:
    """The largest of three real numbers, from their sum, sum of pairwise products and product (Viète)."""
    mean = total / 3
    mean_squared = mean * mean
    spread_squared = np.abs(mean_squared - pair_total / 3) + _TINY
    spread = np.sqrt(spread_squared)
    cosine = (mean * (mean_squared - 0.5 * pair_total) + 0.5 * product) / (spread * spread_squared)
    return mean + 2 * spread * np.cos(np.arccos(np.minimum(np.maximum(cosine, -1), 1)) / 3)


def best_overlap(squares: Floats, cofactor_squares: Floats, determinant: Floats) -> Floats:
    """The largest Σ y·Rx over proper rotations R, from three invariants of the covariance Σ y xᵀ.

    They are the sum of its squared entries, the sum of its squared cofactors, and its determinant.
    The result is σ1 + σ2 ± σ3 of its singular values, with the sign of the determinant.
    """
    first_squared = np.abs(largest_root(squares, cofactor_squares, determinant * determinant))
    first = np.sqrt(first_squared)
    return first + np.sqrt(np.abs(squares - first_squared + 2 * determinant / (first + _TINY)))


def best_rotations(covariance: Floats) -> Floats:
    """The proper rotations (3, 3, k) that turn centred x onto y, given k covariances Σ y xᵀ (Markley)."""
    flat = covariance.reshape(9, -1)
    p, q, r, s = flat.take(_MINORS, axis=0)
    cofactors = p * q - r * s
    squares = np.einsum("ik,ik->k", flat, flat)
    determinant = np.einsum("ik,ik->k", flat[:3], cofactors[:3])
    overlap = best_overlap(squares, np.einsum("ik,ik->k", cofactors, cofactors), determinant)
    kappa = 0.5 * (overlap * overlap - squares)
    denominator = kappa * overlap - determinant
    cubed = np.einsum("ijk,jlk->ilk", np.einsum("ijk,ljk->ilk", covariance, covariance), covariance)
    rotations = (kappa + squares) * covariance + overlap * cofactors.reshape(3, 3, -1) - cubed
    rotations /= np.maximum(denominator, _TINY)
    # Points nearly on one line or spot, or a symmetric mirror image, have no one best rotation.
    (unsure,) = (denominator <= _ILL_CONDITIONED * (squares + 1) ** 1.5).nonzero()
    if len(unsure):
        rotations[:, :, unsure] = best_rotation(covariance[:, :, unsure].T).transpose(1, 2, 0)
    return rotations
