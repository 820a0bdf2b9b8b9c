"""MELO's scores on given residue pairs, and the classic ones that are reported beside them.

VSS, the variation of secondary structure, and c_i, its per-residue picture, compare DSSP values (MELO, equations 1
and 2). SPS, the shift of protein segments, compares distances between Cα atoms (equations 3 and 4). TM-score and lDDT
drop no outliers.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from .base import progress
from .base.arrays import Floats, Ints
from .base.geometry import best_fits, distances, pair_terms, squared_deviations
from .base.neighbours import close_pairs
from .dssp import DsspTable
from .dssp.backbone import UNDEFINED

THRESHOLD = 0.5  # the paper calls a MELO-score from here on a structural change
EXPONENT = 9  # the paper's

BLOCK_CELLS = 15_000  # distances held at once: they stay in the cache, and malloc needs no fresh pages for them
MIN_BLOCK_ROWS = 8
TINY = 1e-12  # Å; keeps the diagonal from 0/0

LDDT_RADIUS = 15.0  # Å, in the second structure
LDDT_TOLERANCES = (0.5, 1.0, 2.0, 4.0)  # Å
TM_SEEDS_PER_LENGTH = 12
TM_ROUNDS = ((4, 4), (25, 1))  # (refits, superpositions kept afterwards)

# The rows of `_features`: area, PHI, PSI, KAPPA, ALPHA, TCO, 4 bond energies, 4 bond offsets, and PHI and PSI again.
_ON_CIRCLE = slice(1, 5)
_IN_VECTOR = np.array(
    [
        [1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1],  # VSS
        [1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0],  # VSS with its angles on the circle
        [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0],  # c_i
    ],
    dtype=float,
)


def rescale_score(mean: float) -> float:
    """1 - (1 - mean)^9, which spreads a mean difference over the range from 0 to 1."""
    return 1 - (1 - float(mean)) ** EXPONENT


def quadrant(vss: float, sps: float) -> str:
    """Q1: neither score reaches the threshold; Q2: SPS only; Q3: both; Q4: VSS only."""
    if vss >= THRESHOLD:
        return "Q3" if sps >= THRESHOLD else "Q4"
    return "Q2" if sps >= THRESHOLD else "Q1"


def is_wrap_artefact(vss: float | None, vss_unwrapped: float | None) -> bool:
    """Whether VSS passes the threshold only because angles near ±180° change sign."""
    return (vss or 0) >= THRESHOLD > (vss_unwrapped or 0)


# VSS and c_i


@dataclass(frozen=True, eq=False)
class LocalChange:
    """One value per residue pair; NaN where either residue lacks a full backbone."""

    vss_term: Floats  # VSS is their mean, rescaled
    unwrapped_term: Floats  # the same with PHI and PSI compared on the circle
    c: Floats


def local_change(a: DsspTable, b: DsspTable, index_a: Ints, index_b: Ints) -> LocalChange:
    """1 - cos between the vectors of DSSP values of residues `index_a` and `index_b`, over 4 for VSS and 2 for c_i."""
    rows_a, rows_b = a.row_of_residue[index_a], b.row_of_residue[index_b]
    usable = (rows_a >= 0) & (rows_b >= 0)
    x, y = _features(a).take(rows_a[usable], axis=1), _features(b).take(rows_b[usable], axis=1)
    x[_ON_CIRCLE], y[_ON_CIRCLE] = on_circle(np.array([x[_ON_CIRCLE], y[_ON_CIRCLE]]))
    # Not a matrix product, whose last bit depends on the number of threads.
    xy, xx, yy = (np.einsum("vf,fn->vn", _IN_VECTOR, product) for product in (x * y, x * x, y * y))
    with np.errstate(invalid="ignore", divide="ignore"):
        cosine = xy / np.sqrt(xx * yy)
    unlike = np.full((len(_IN_VECTOR), len(usable)), np.nan)
    unlike[:, usable] = 1 - cosine.clip(-1, 1)
    return LocalChange(unlike[0] / 4, unlike[1] / 4, unlike[2] / 2)


def _features(table: DsspTable) -> Floats:
    """The (16, rows) values that the vectors are made of."""
    angles = table.angles
    own = (table.area, angles.phi, angles.psi, angles.kappa, angles.alpha, angles.tco)
    return np.concatenate([own, table.bond_energies.T, table.bond_offsets.T, (angles.phi, angles.psi)])


def on_circle(angles: Floats) -> Floats:
    """Bring (2, ...) angles within 180° of each other, and drop those that either side leaves undefined."""
    first, second = angles = np.where((angles[0] == UNDEFINED) | (angles[1] == UNDEFINED), 0.0, angles)
    wraps = np.abs(first - second) > 180
    first_moves = wraps & (np.abs(first) >= np.abs(second))
    first -= np.where(first_moves, np.copysign(360, first), 0)
    second -= np.where(wraps & ~first_moves, np.copysign(360, second), 0)
    return angles


# SPS


def shifts(ca_a: Floats, ca_b: Floats, rows: Ints | slice, columns: Ints | slice) -> Floats:
    """D(i, j) = |dA - dB| / max(dA, dB), with a sign: positive where i and j are farther apart in b."""
    in_a, in_b = cdist(ca_a[rows], ca_a[columns]), cdist(ca_b[rows], ca_b[columns])
    longer = np.maximum(in_a, in_b)
    longer += TINY
    in_b -= in_a
    in_b /= longer
    return in_b


def residue_sps(ca_a: Floats, ca_b: Floats) -> Floats:
    """The mean of each row of D without the diagonal. Their mean is that of D over i < j."""
    count = len(ca_a)
    sums = np.zeros(count)
    height = max(BLOCK_CELLS // count, MIN_BLOCK_ROWS)
    for start in range(0, count, height):
        progress.step("Comparing distances")
        stop = min(start + height, count)
        block = np.abs(shifts(ca_a, ca_b, slice(start, stop), slice(start, None)))
        sums[start:stop] += block.sum(axis=1)
        sums[stop:] += block[:, stop - start :].sum(axis=0)
    return sums / max(count - 1, 1)


def shift_from(ca_a: Floats, ca_b: Floats, reference: Ints) -> Floats:
    """Each residue's mean D to the `reference` residues (the MELO paper's Fig. 5)."""
    blocks = np.array_split(reference, math.ceil(len(reference) * len(ca_a) / (8 * BLOCK_CELLS)))
    sums = sum(np.abs(shifts(ca_a, ca_b, rows, slice(None))).sum(axis=0) for rows in blocks)
    others = len(reference) - np.isin(np.arange(len(ca_a)), reference)
    return sums / np.maximum(others, 1)


# TM-score and lDDT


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
    for size in {max(count // 2**halvings, min(count, 4)) for halvings in (0, 1, 2, 3, 4, 6)}:
        starts = np.unique(np.linspace(0, count - size, min(TM_SEEDS_PER_LENGTH, 2 * count // size)).astype(int))
        seeds.append((position >= starts[:, None]) & (position < starts[:, None] + size))
    return np.concatenate(seeds).astype(float)


def lddt(ca_a: Floats, ca_b: Floats) -> tuple[float | None, Floats]:
    """Cα lDDT (Mariani et al. 2013), overall and per residue; None and NaN where there are no neighbours."""
    i, j = close_pairs(ca_b, LDDT_RADIUS).T
    change = np.abs(distances(ca_a[i], ca_a[j]) - distances(ca_b[i], ca_b[j]))
    kept = 1 - np.searchsorted(LDDT_TOLERANCES, change, side="right") / len(LDDT_TOLERANCES)
    ends = np.concatenate([i, j])
    with np.errstate(invalid="ignore"):
        by_residue = np.bincount(ends, np.tile(kept, 2), len(ca_a)) / np.bincount(ends, minlength=len(ca_a))
    return (float(kept.mean()) if len(kept) else None), by_residue
