"""MELO's scores on given residue pairs, and the classic ones that are reported beside them.

VSS, the variation of secondary structure, and c_i, its per-residue picture, compare DSSP values (MELO, equations 1
and 2). SPS, the shift of protein segments, compares distances between Cα atoms (equations 3 and 4). TM-score and lDDT
drop no outliers.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist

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

# The rows of `local_vectors`. All three vectors have the area and the bonds' energies.
_OF_VSS, _PHI_PSI, _SQUARE = slice(0, 9), slice(9, 11), 11  # with the bonds' offsets; and the sum of their squares
VSS_ROWS = 12  # the first, which are all that `vss_terms` reads
_OF_C, _ALL_ANGLES = [0, 1, 2, 3, 4, 14], [9, 10, 12, 13]  # with TCO; and with KAPPA and ALPHA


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
    x, y = local_vectors(a, index_a), local_vectors(b, index_b)
    angles = on_circle(np.array([x[_ALL_ANGLES], y[_ALL_ANGLES]]))
    own, other = np.vstack([x[_OF_C], angles[0]]), np.vstack([y[_OF_C], angles[1]])
    vss_term, unwrapped_term = vss_terms(x, y)
    return LocalChange(vss_term, unwrapped_term, _unlike(_dots(own, other), _dots(own, own) * _dots(other, other)) / 2)


def local_vectors(table: DsspTable, residues: Ints) -> Floats:
    """The (15, residues) values that the vectors are made of; NaN for a residue without a full backbone."""
    angles = table.angles
    of_vss: Floats = np.concatenate([table.area[None], table.bond_energies.T, table.bond_offsets.T])
    values = np.concatenate(
        [of_vss, (angles.phi, angles.psi, _dots(of_vss, of_vss), angles.kappa, angles.alpha, angles.tco)]
    )
    return np.column_stack([values, np.full(len(values), np.nan)]).take(table.row_of_residue[residues], axis=1)


def vss_terms(x: Floats, y: Floats) -> Floats:
    """(2, pairs), from two results of `local_vectors`: as published, and with PHI and PSI compared on the circle."""
    others = np.array([_dots(x[_OF_VSS], y[_OF_VSS]), x[_SQUARE], y[_SQUARE]])

    def terms(first: Floats, second: Floats, rest: Floats) -> Floats:
        return (
            _unlike(rest[0] + _dots(first, second), (rest[1] + _dots(first, first)) * (rest[2] + _dots(second, second)))
            / 4
        )

    first, second = x[_PHI_PSI], y[_PHI_PSI]
    both = np.tile(terms(first, second, others), (2, 1))
    is_moved = (np.abs(first - second) > 180) | (np.maximum(first, second) == UNDEFINED)
    few = np.flatnonzero(is_moved[0] | is_moved[1])
    first, second = on_circle(np.array([first[:, few], second[:, few]]))
    both[1, few] = terms(first, second, others[:, few])
    return both


def _dots(x: Floats, y: Floats) -> Floats:
    """Of the columns. Not a matrix product, whose last bit depends on the number of threads."""
    return np.einsum("...fn,...fn->...n", x, y)


def _unlike(dots: Floats, squares: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return 1 - np.minimum(dots / np.sqrt(squares), 1)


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


def all_distances(ca: Floats) -> Floats:
    """For `mean_shift`. Single precision is twice as quick, and keeps the six digits of a table."""
    return (pdist(ca) + TINY).astype(np.float32)


def mean_shift(distances_a: Floats, distances_b: Floats) -> float:
    """The mean of D alone, several times quicker where a structure's distances serve many pairs."""
    changes = distances_a - distances_b
    changes /= np.maximum(distances_a, distances_b)
    return float(np.abs(changes, out=changes).sum()) / len(changes)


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
