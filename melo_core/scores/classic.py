"""TM-score and lDDT on given residue pairs, with no outliers dropped."""

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats
from ..geometry import best_rotation, distances, dot

LDDT_RADIUS = 15.0  # Å, in the second structure
LDDT_TOLERANCES = (0.5, 1.0, 2.0, 4.0)  # Å
TM_SEEDS_PER_LENGTH = 12
TM_ROUNDS = ((4, 4), (25, 1))  # (refits, superpositions kept afterwards)


def tm_score(ca_a: Floats, ca_b: Floats, length: int) -> float:
    """TM-score (Zhang and Skolnick 2004), normalised by `length` residues.

    Fragments seed superpositions, and each climbs to its maximum by reweighted least squares.
    """
    d0 = max(1.24 * max(length - 15, 0) ** (1 / 3) - 1.8, 0.5)
    a, b = ca_a - ca_a.mean(axis=0), ca_b - ca_b.mean(axis=0)
    moments = np.column_stack([(a[:, :, None] * b[:, None, :]).reshape(-1, 9), a, b, np.ones(len(a))])
    lengths = dot(a, a) + dot(b, b)
    weights = _fragment_seeds(len(a))
    for refits, kept in TM_ROUNDS:
        for _ in range(refits):
            terms = 1 / (1 + _squared_deviations(weights, moments, lengths) / d0**2)
            weights = terms**2
        best = np.argsort(-terms.sum(axis=1))[:kept]
        weights, terms = weights[best], terms[best]
    return float(terms[0].sum() / length)


def _fragment_seeds(count: int) -> Floats:
    """(seeds, count) weights of 1 on fragments of the whole length, a half, a quarter and so on."""
    position = np.arange(count)
    seeds = []
    for size in {max(count >> halvings, min(count, 4)) for halvings in (0, 1, 2, 3, 4, 6)}:
        starts = np.unique(np.linspace(0, count - size, min(TM_SEEDS_PER_LENGTH, 2 * count // size)).astype(int))
        seeds.append((position >= starts[:, None]) & (position < starts[:, None] + size))
    return np.concatenate(seeds).astype(float)


def _squared_deviations(weights: Floats, moments: Floats, lengths: Floats) -> Floats:
    """|R a + t - b|² of every pair under each weighted superposition, as two matrix products."""
    means = weights @ moments
    means /= means[:, -1:]
    centre_a, centre_b = means[:, 9:12], means[:, 12:15]
    rotation = best_rotation(means[:, :9].reshape(-1, 3, 3) - centre_a[:, :, None] * centre_b[:, None, :])
    shift = centre_b - np.einsum("sij,sj->si", rotation, centre_a)
    inverse = rotation.transpose(0, 2, 1)
    factors = np.column_stack(
        [
            -2 * inverse.reshape(-1, 9),
            2 * np.einsum("sij,sj->si", inverse, shift),
            -2 * shift,
            dot(shift, shift),
        ]
    )
    return np.maximum(factors @ moments.T + lengths, 0)


def lddt(ca_a: Floats, ca_b: Floats) -> tuple[float | None, Floats]:
    """Cα lDDT (Mariani et al. 2013), overall and per residue; None and NaN where there are no neighbours."""
    i, j = cKDTree(ca_b).query_pairs(LDDT_RADIUS, output_type="ndarray").T
    change = np.abs(distances(ca_a[i], ca_a[j]) - distances(ca_b[i], ca_b[j]))
    kept = 1 - np.searchsorted(LDDT_TOLERANCES, change, side="right") / len(LDDT_TOLERANCES)
    ends = np.concatenate([i, j])
    with np.errstate(invalid="ignore"):
        by_residue = np.bincount(ends, np.tile(kept, 2), len(ca_a)) / np.bincount(ends, minlength=len(ca_a))
    return (float(kept.mean()) if len(kept) else None), by_residue
