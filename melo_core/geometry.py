"""Rigid motions, superposition and angles. Lengths are in Å and angles in degrees.

Many superpositions at once, as matrix products.

A least-squares fit needs only sums, over residue pairs (a, b), of 17 terms: 1, a, b, a bᵀ and |a|² + |b|².
The squared deviation |R a + t - b|² is linear in the same terms. So a set of residues is kept as its
row of sums, and a fit as its row of coefficients, and their dot product is the set's squared deviation.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Transform:
    """The rigid motion x → rotation @ x + translation."""

    rotation: Floats
    translation: Floats

    def apply(self, points: Floats) -> Floats:
        """Move (n, 3) points."""
        return points @ self.rotation.T + self.translation

    def inverse(self) -> Transform:
        return Transform(self.rotation.T, -self.rotation.T @ self.translation)

    def then(self, later: Transform) -> Transform:
        """This motion followed by `later`."""
        return Transform(later.rotation @ self.rotation, later.apply(self.translation))

    @property
    def matrix(self) -> Floats:
        """The homogeneous (4, 4) matrix, for column vectors."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.rotation
        matrix[:3, 3] = self.translation
        return matrix

    @property
    def angle_deg(self) -> float:
        return float(np.degrees(np.arccos(np.clip((np.trace(self.rotation) - 1) / 2, -1, 1))))


def best_rotation(covariance: Floats) -> Floats:
    """The proper rotations (..., 3, 3) that turn centred x onto y, given Σ x yᵀ (Kabsch 1976)."""
    u, _, vt = np.linalg.svd(covariance)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return np.swapaxes(u @ vt, -1, -2)


def superpose(mobile: Floats, target: Floats) -> Transform:
    """The least-squares motion of (n, 3) `mobile` onto `target`."""
    mobile_centre, target_centre = mobile.mean(axis=0), target.mean(axis=0)
    rotation = best_rotation((mobile - mobile_centre).T @ (target - target_centre))
    return Transform(rotation, target_centre - rotation @ mobile_centre)


def dot(a: Floats, b: Floats) -> Floats:
    """Row-wise dot products of two (..., k) arrays."""
    return np.einsum("...i,...i->...", a, b)


def distances(a: Floats, b: Floats) -> Floats:
    """Row-wise distances between two (..., 3) arrays."""
    offset = a - b
    return np.sqrt(dot(offset, offset))


def rmsd(mobile: Floats, target: Floats) -> float:
    """Root mean square distance after least-squares superposition."""
    return float(np.sqrt(np.mean(distances(superpose(mobile, target).apply(mobile), target) ** 2)))


def cosines(a: Floats, b: Floats) -> Floats:
    """Row-wise cosines of the angle between two (n, k) arrays; NaN for a vector of no length."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.clip(dot(a, b) / np.sqrt(dot(a, a) * dot(b, b)), -1, 1)


def dihedrals(p0: Floats, p1: Floats, p2: Floats, p3: Floats) -> Floats:
    """Torsion angles about p1-p2, from -180 to 180, for four (n, 3) arrays."""
    first, axis, last = p1 - p0, p2 - p1, p3 - p2
    far_normal = np.cross(axis, last)
    sine = np.sqrt(dot(axis, axis)) * dot(first, far_normal)
    return np.degrees(np.arctan2(sine, dot(np.cross(first, axis), far_normal)))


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
