"""Least-squares rotations in closed form, for batches on which an SVD each would dominate the run time."""

import numpy as np

from ..arrays import Floats

_TINY = 1e-12  # keeps a covariance of zero from dividing by zero


def largest_root(total: Floats, pair_total: Floats, product: Floats) -> Floats:
    """The largest of three real numbers, from their sum, sum of pairwise products and product (Viète)."""
    mean = total / 3
    mean_squared = mean * mean
    spread_squared = np.abs(mean_squared - pair_total / 3) + _TINY
    spread = np.sqrt(spread_squared)
    cosine = (mean * (mean_squared - 0.5 * pair_total) + 0.5 * product) / (spread * spread_squared)
    return mean + 2 * spread * np.cos(np.arccos(cosine.clip(-1, 1)) / 3)


def best_overlap(squares: Floats, cofactor_squares: Floats, determinant: Floats) -> Floats:
    """The largest Σ y·Rx over proper rotations R, from three invariants of the covariance Σ y xᵀ.

    They are the sum of its squared entries, the sum of its squared cofactors, and its determinant.
    The result is σ1 + σ2 ± σ3 of its singular values, with the sign of the determinant.
    """
    first_squared = np.abs(largest_root(squares, cofactor_squares, determinant * determinant))
    first = np.sqrt(first_squared)
    return first + np.sqrt(np.abs(squares - first_squared + 2 * determinant / (first + _TINY)))
