"""Distances, angles, rigid motions and least-squares superposition. Lengths are in Å and angles in degrees.

`superpose` fits one set of points. Segments, TM-score and MAMMOTH fit thousands of subsets of the same point pairs,
which `pair_terms` and `best_fits` turn into matrix products: a fit needs only the sums, over its pairs (a, b), of the
17 terms 1, a, b, a bᵀ and |a|² + |b|², and the squared deviation |R a + t - b|² is linear in the same terms. So a set
is kept as its row of sums, a fit as its row of coefficients, and their dot product is the set's squared deviation.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Floats

CLOSED_FORM_FROM = 32  # rotations at once; for fewer, an SVD each is quicker

_COUNT, _A, _B, _PRODUCTS, _SQUARES = 0, slice(1, 4), slice(4, 7), slice(7, 16), 16  # the columns of `pair_terms`
_TINY = 1e-12  # keeps a covariance of zero from dividing by zero
_ILL_CONDITIONED = 1e-3  # of the closed form's denominator, relative to the covariance's size cubed
# Cofactor (i, j) of a flattened 3 × 3 matrix m is m[p] m[q] - m[r] m[s], for these rows p, q, r, s.
_MINORS = np.array(
    [
        [3 * ((i + down) % 3) + (j + right) % 3 for i in range(3) for j in range(3)]
        for down, right in ((1, 1), (2, 2), (1, 2), (2, 1))
    ]
)


# Distances and angles


def dot(a: Floats, b: Floats) -> Floats:
    """Row-wise dot products of two (..., k) arrays."""
    return np.einsum("...i,...i->...", a, b)


def cross(a: Floats, b: Floats) -> Floats:
    """Row-wise cross products of two (..., 3) arrays of one shape, without the overhead of `np.cross`."""
    (ax, ay, az), (bx, by, bz) = a.T, b.T
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]).T


def normalized(vectors: Floats) -> Floats:
    """(..., 3) vectors at length 1; one of no length stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def distances(a: Floats, b: Floats) -> Floats:
    """Row-wise distances between two (..., 3) arrays."""
    offset = a - b
    return np.sqrt(dot(offset, offset))


def rms_distance(a: Floats, b: Floats) -> float:
    """Root mean square distance between two (n, 3) arrays, as they lie."""
    return float(np.sqrt(np.mean(distances(a, b) ** 2)))


def cosines(a: Floats, b: Floats) -> Floats:
    """Row-wise cosines of the angle between two (n, k) arrays; NaN for a vector of no length."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.clip(dot(a, b) / np.sqrt(dot(a, a) * dot(b, b)), -1, 1)


def dihedrals(p0: Floats, p1: Floats, p2: Floats, p3: Floats) -> Floats:
    """Torsion angles about p1-p2, from -180 to 180, for four (n, 3) arrays."""
    first, axis, last = p1 - p0, p2 - p1, p3 - p2
    far_normal = cross(axis, last)
    sine = np.sqrt(dot(axis, axis)) * dot(first, far_normal)
    return np.degrees(np.arctan2(sine, dot(cross(first, axis), far_normal)))


# One superposition


@dataclass(frozen=True, eq=False)
class Transform:
    """The rigid motion x → rotation @ x + translation."""

    rotation: Floats  # (3, 3)
    translation: Floats  # (3,), in Å

    def apply(self, points: Floats) -> Floats:
        """Move (n, 3) points."""
        return points @ self.rotation.T + self.translation

    def inverse(self) -> Transform:
        """The motion that undoes this one."""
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
        """How far it turns, from 0 to 180."""
        return float(np.degrees(np.arccos(np.clip((np.trace(self.rotation) - 1) / 2, -1, 1))))

    @property
    def axis(self) -> Floats:
        """The unit vector about which it turns in the right-handed sense; arbitrary if it does not turn."""
        direction = np.linalg.eigh(self.rotation + self.rotation.T)[1][:, -1]
        # The antisymmetric part vanishes at 180°, so it gives only the sign.
        spin = (self.rotation - self.rotation.T)[[2, 0, 1], [1, 2, 0]]
        return direction if direction @ spin >= 0 else -direction


def superpose(mobile: Floats, target: Floats) -> Transform:
    """The least-squares motion of (n, 3) `mobile` onto `target`."""
    mobile_centre, target_centre = mobile.mean(axis=0), target.mean(axis=0)
    rotation = best_rotation((mobile - mobile_centre).T @ (target - target_centre))
    return Transform(rotation, target_centre - rotation @ mobile_centre)


def rmsd(mobile: Floats, target: Floats) -> float:
    """Root mean square distance after least-squares superposition."""
    return rms_distance(superpose(mobile, target).apply(mobile), target)


# Best rotations


def best_rotation(covariance: Floats) -> Floats:
    """The proper rotations (..., 3, 3) that turn centred x onto y, given Σ x yᵀ."""
    if covariance.size < 9 * CLOSED_FORM_FROM:
        return np.swapaxes(_nearest_by_svd(covariance), -1, -2)
    matrices = np.ascontiguousarray(covariance.reshape(-1, 9).T, dtype=float).reshape(3, 3, -1)
    return _nearest_rotations(matrices).T.reshape(covariance.shape)


def best_overlap(squares: Floats, cofactor_squares: Floats, determinant: Floats) -> Floats:
    """The largest Σ y·Rx over proper rotations R, from three invariants of the covariance Σ x yᵀ.

    They are the sum of its squared entries, the sum of its squared cofactors, and its determinant.
    The result is σ1 + σ2 ± σ3 of its singular values, with the sign of the determinant.
    """
    first_squared = np.abs(_largest_root(squares, cofactor_squares, determinant * determinant))
    first = np.sqrt(first_squared)
    return first + np.sqrt(np.abs(squares - first_squared + 2 * determinant / (first + _TINY)))


def _largest_root(total: Floats, pair_total: Floats, product: Floats) -> Floats:
    """The largest of three real numbers, from their sum, sum of pairwise products and product (Viète)."""
    mean = total / 3
    mean_squared = mean * mean
    spread_squared = np.abs(mean_squared - pair_total / 3) + _TINY
    spread = np.sqrt(spread_squared)
    cosine = (mean * (mean_squared - 0.5 * pair_total) + 0.5 * product) / (spread * spread_squared)
    return mean + 2 * spread * np.cos(np.arccos(np.minimum(np.maximum(cosine, -1), 1)) / 3)


def _nearest_by_svd(matrices: Floats) -> Floats:
    """The proper rotation nearest to each of (..., 3, 3) matrices (Kabsch 1976)."""
    u, _, vt = np.linalg.svd(matrices)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return u @ vt


def _nearest_rotations(matrices: Floats) -> Floats:
    """The same for (3, 3, k) matrices, in Markley's closed form. With k last, each step runs along one long row."""
    if matrices.shape[2] < CLOSED_FORM_FROM:
        return _nearest_by_svd(matrices.T).T
    flat = matrices.reshape(9, -1)
    p, q, r, s = flat.take(_MINORS, axis=0)
    cofactors = p * q - r * s
    squares = np.einsum("ik,ik->k", flat, flat)
    determinant = np.einsum("ik,ik->k", flat[:3], cofactors[:3])
    overlap = best_overlap(squares, np.einsum("ik,ik->k", cofactors, cofactors), determinant)
    kappa = 0.5 * (overlap * overlap - squares)
    denominator = kappa * overlap - determinant
    cubed = np.einsum("ijk,jlk->ilk", np.einsum("ijk,ljk->ilk", matrices, matrices), matrices)
    rotations = (kappa + squares) * matrices + overlap * cofactors.reshape(3, 3, -1) - cubed
    rotations /= np.maximum(denominator, _TINY)
    # Points nearly on one line or spot, or a symmetric mirror image, have no one best rotation.
    (unsure,) = (denominator <= _ILL_CONDITIONED * (squares + 1) ** 1.5).nonzero()
    if len(unsure):
        rotations[:, :, unsure] = _nearest_by_svd(matrices[:, :, unsure].T).T
    return rotations


# Many superpositions at once


def pair_terms(ca_a: Floats, ca_b: Floats) -> Floats:
    """The (n, 17) terms of n point pairs. The first is 1, so that a sum starts with the size of its set."""
    # Centring keeps the terms small, so that their differences stay exact.
    a, b = ca_a - ca_a.mean(axis=0), ca_b - ca_b.mean(axis=0)
    terms = np.empty((len(a), _SQUARES + 1))
    terms[:, _COUNT], terms[:, _A], terms[:, _B], terms[:, _SQUARES] = 1, a, b, dot(a, a) + dot(b, b)
    terms[:, _PRODUCTS] = (a[:, :, None] * b[:, None, :]).reshape(-1, 9)
    return terms


def best_fits(sums: Floats) -> Floats:
    """The (k, 17) least-squares fits of k sets of pairs, from their (k, 17) weighted sums of terms."""
    means = np.divide(sums.T, sums[:, _COUNT], order="C")
    a, b = means[_A], means[_B]
    inverse = _nearest_rotations(means[_PRODUCTS].reshape(3, 3, -1) - a[:, None] * b)
    translation = b - np.einsum("ijk,ik->jk", inverse, a)
    fits = np.empty_like(means)
    fits[_COUNT] = np.einsum("ik,ik->k", translation, translation)
    fits[_A] = 2 * np.einsum("ijk,jk->ik", inverse, translation)
    fits[_B] = -2 * translation
    fits[_PRODUCTS] = -2 * inverse.reshape(9, -1)
    fits[_SQUARES] = 1
    return fits.T


def squared_deviations(fits: Floats, terms: Floats) -> Floats:
    """The (k, n) squared deviations in Å² of n pairs under each of k fits."""
    return fits @ terms.T


def deviations(fits: Floats, terms: Floats) -> Floats:
    """The deviation in Å of each pair under the fit in the same row."""
    return np.sqrt(mean_squares(fits, terms))


def mean_squares(fits: Floats, sums: Floats) -> Floats:
    """The mean squared deviation in Å² of each set of pairs under the fit in the same row."""
    return np.maximum(dot(fits, sums) / sums[..., 0], 0)


def fitted_rmsds(sums: Floats) -> Floats:
    """The RMSD in Å of each of k sets of pairs under its own fit, from their (k, 17) sums."""
    return np.sqrt(mean_squares(best_fits(sums), sums))
