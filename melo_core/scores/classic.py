"""TM-score and lDDT on given residue pairs, with no outliers dropped."""

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats
from ..fits import best_fits, pair_terms, squared_deviations
from ..geometry import distances

LDDT_RADIUS = 15.0  # Å, in the second structure
LDDT_TOLERANCES = (0.5, 1.0, 2.0, 4.0)  # Å
TM_SEEDS_PER_LENGTH = 12
TM_ROUNDS = ((4, 4), (25, 1))  # (refits, superpositions kept afterwards)


def tm_score(ca_a: Floats, ca_b: Floats, length: int) -> float:
    """TM-score (Zhang and Skolnick 2004), normalised by `length` residues.

    Fragments seed superpositions, and each climbs to its maximum by reweighted least squares.
    """
    d0 = max(1.24 * max(length - 15, 0) ** (1 / 3) - 1.8, 0.5)
    terms = pair_terms(ca_a, ca_b)
    weights = _fragment_seeds(len(ca_a))
    for refits, kept in TM_ROUNDS:
        for _ in range(refits):
            squares = np.maximum(squared_deviations(best_fits(weights @ terms), terms), 0)
            closeness = 1 / (1 + squares / d0**2)
            weights = closeness**2
        best = np.argsort(-closeness.sum(axis=1))[:kept]
        weights, closeness = weights[best], closeness[best]
    return float(closeness[0].sum() / length)


def _fragment_seeds(count: int) -> Floats:
    """(seeds, count) weights of 1 on fragments of the whole length, a half, a quarter and so on."""
    position = np.arange(count)
    seeds = []
    for size in {max(count >> halvings, min(count, 4)) for halvings in (0, 1, 2, 3, 4, 6)}:
        starts = np.unique(np.linspace(0, count - size, min(TM_SEEDS_PER_LENGTH, 2 * count // size)).astype(int))
        seeds.append((position >= starts[:, None]) & (position < starts[:, None] + size))
    return np.concatenate(seeds).astype(float)


def lddt(ca_a: Floats, ca_b: Floats) -> tuple[float | None, Floats]:
    """Cα lDDT (Mariani et al. 2013), overall and per residue; None and NaN where there are no neighbours."""
    i, j = cKDTree(ca_b).query_pairs(LDDT_RADIUS, output_type="ndarray").T
    change = np.abs(distances(ca_a[i], ca_a[j]) - distances(ca_b[i], ca_b[j]))
    kept = 1 - np.searchsorted(LDDT_TOLERANCES, change, side="right") / len(LDDT_TOLERANCES)
    ends = np.concatenate([i, j])
    with np.errstate(invalid="ignore"):
        by_residue = np.bincount(ends, np.tile(kept, 2), len(ca_a)) / np.bincount(ends, minlength=len(ca_a))
    return (float(kept.mean()) if len(kept) else None), by_residue
