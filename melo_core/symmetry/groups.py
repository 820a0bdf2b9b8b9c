"""Point groups: found as permutations of a chain's copies, made exact, and fitted to a complex.

Arrays of points are (copies, residues, 3). An element of a group says where its rotation takes every copy, so the
identity sorts first.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Floats, Ints
from ..base.geometry import Transform, best_rotation, distances, rms_distance, superpose

TOLERANCE = 2.0  # Å by which a rotation may miss a copy, as RMSD; most dimers in crystals miss by under half
SAMPLE = 100  # residues that are enough to place a chain
MARKERS = 12  # points that stand for a chain once it is placed
NOISE = 0.5  # Å; deviations under this weigh about the same
ROUNDS = 50  # of reweighting, at most
CONVERGED = 0.01  # how much a fit, in Å, and its weights still change when reweighting stops

Group = set[tuple[int, ...]]


def sampled(points: np.ndarray, count: int = SAMPLE) -> np.ndarray:
    """About `count` evenly spaced residues of each copy."""
    return points[:, :: max(1, points.shape[1] // count)]


def weighted_fit(mobile: Floats, target: Floats, weights: Floats) -> Transform:
    """The weighted least-squares motion of (..., 3) `mobile` onto `target`."""
    mobile, target, weights = mobile.reshape(-1, 3), target.reshape(-1, 3), weights.ravel() / weights.sum()
    start, end = weights @ mobile, weights @ target
    rotation = best_rotation(((mobile - start).T * weights) @ (target - end))
    return Transform(rotation, end - rotation @ start)


def robust_weights(deviation: Floats) -> Floats:
    """Geman-McClure weights, under which what deviates much more than the rest hardly counts."""
    scale = max(NOISE, float(np.median(deviation)))
    return (1 + (deviation / scale) ** 2) ** -2


def robust_fit(mobile: Floats, target: Floats) -> Transform:
    """The motion of (..., 3) `mobile` onto `target`, by the part in which they have the same shape."""
    placed = mobile
    weights: Floats = np.ones(mobile.shape[:-1])
    for _ in range(ROUNDS):
        fit = weighted_fit(mobile, target, weights)
        placed, before = fit.apply(mobile), placed
        if rms_distance(placed, before) < CONVERGED:
            break
        weights = robust_weights(distances(placed, target))
    return fit


def copy_fits(copies: Floats) -> list[Transform]:
    """The motion of the first copy onto each."""
    sample = sampled(copies)
    return [robust_fit(sample[0], copy) for copy in sample]


def find_group(copies: Floats) -> Group:
    """The permutations that rotations bring about among the copies; none if they do not close into a group."""
    fits = copy_fits(copies)
    markers = np.array([fit.apply(sampled(copies, MARKERS)[0]) for fit in fits])
    tree = KDTree(markers.reshape(len(fits), -1))
    found = []
    for fit in fits:
        images = tree.query(fit.apply(markers).reshape(len(fits), -1))[1]
        # A fit of one copy is too rough for those far from it.
        refit = superpose(markers.reshape(-1, 3), markers[images].reshape(-1, 3))
        misses = np.sqrt(np.mean(distances(refit.apply(markers), markers[images]) ** 2, axis=1))
        if misses.max() < TOLERANCE and len(set(images)) == len(fits):
            found.append(images)
    # Products are added, or a ring near the tolerance would lose some of its rotations.
    group = {tuple(range(len(fits)))}
    while len(group) <= len(fits):
        elements = np.array(list(group))
        products = {tuple(row) for images in found for row in images[elements].tolist()}
        if products <= group:
            return group if len({element[0] for element in group}) == len(group) else set()
        group |= products
    return set()


def exact_rotations(group: Group, orbit: Floats) -> Floats:
    """(order, 3, 3) rotations that multiply exactly as the permutations do.

    They take the first copy to each of `orbit`, its images in the order of the sorted group.
    """
    elements = np.array(sorted(group))
    images = elements[:, 0]
    rotations = np.array([fit.rotation for fit in copy_fits(orbit)])
    product = np.searchsorted(images, elements[:, images])
    # Each g is replaced by the mean of h⁻¹(hg) over all h, which squares the error in every round.
    for _ in range(4):
        rotations = best_rotation(np.einsum("hgij,hik->gjk", rotations[product], rotations))
    return rotations


def group_name(rotations: Floats) -> tuple[str, Ints]:
    """The Schoenflies symbol, empty if there is none, and which rotations have the highest order."""
    angles = np.array([Transform(rotation, np.zeros(3)).angle_deg for rotation in rotations[1:]])
    folds = np.round(360 / np.maximum(angles, 1))
    fold, order = int(folds.max()), len(rotations)
    names = {(fold, fold): f"C{fold}", (fold, 2 * fold): f"D{fold}", (3, 12): "T", (4, 24): "O", (5, 60): "I"}
    return names.get((fold, order), ""), 1 + np.flatnonzero(folds == fold)


def fit_to_group(subunits: Floats, rotations: Floats, start: Transform) -> tuple[Transform, Floats]:
    """The motion near `start` after which `rotations` about the origin best relate the subunits.

    Also returns how far each residue lies from where the others put it.
    """
    placed = start.apply(subunits)
    weights: Floats = np.ones(subunits.shape[:2])
    for _ in range(ROUNDS):
        # Each subunit is compared with the mean of the others; a mean with itself would let an outlier fit.
        weighted = weights[:, :, None] * (placed @ rotations)
        others = (weighted.sum(axis=0) - weighted) / (weights.sum(axis=0) - weights)[:, :, None]
        expected = others @ rotations.transpose(0, 2, 1)
        deviation = distances(placed, expected)
        weights, earlier_weights = robust_weights(deviation), weights
        # The others move too, so the whole way would overshoot.
        fit = weighted_fit(subunits, expected + (placed - expected) / len(subunits), weights)
        placed, before = fit.apply(subunits), placed
        if rms_distance(placed, before) < CONVERGED and np.abs(weights - earlier_weights).mean() < CONVERGED:
            break
    return fit, deviation
