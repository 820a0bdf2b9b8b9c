"""MELO's two scores, and the classic ones that are reported beside them.

VSS, the variation of secondary structure, and c_i, its per-residue picture (MELO, equations 1 and 2).

SPS, the shift of protein segments: how distances between Cα atoms changed (MELO, equations 3 and 4).

TM-score and lDDT on given residue pairs, with no outliers dropped.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from . import progress
from .arrays import Floats, Ints
from .dssp import DsspTable
from .dssp.backbone import UNDEFINED
from .geometry import best_fits, cosines, distances, pair_terms, squared_deviations

THRESHOLD = 0.5  # a MELO-score from here on is a structural change
EXPONENT = 9


def rescale_score(mean: float) -> float:
    """1 - (1 - mean)^9, which spreads a mean difference over the range from 0 to 1."""
    return 1 - (1 - float(mean)) ** EXPONENT


def is_wrap_artefact(vss: float | None, vss_unwrapped: float | None) -> bool:
    """Whether VSS passes the threshold only because angles near ±180° change sign."""
    return (vss or 0) >= THRESHOLD > (vss_unwrapped or 0)


@dataclass(frozen=True, eq=False)
class LocalChange:
    """One value per residue pair; NaN where either residue lacks a full backbone."""

    vss_term: Floats
    unwrapped_term: Floats
    c: Floats


def local_change(a: DsspTable, b: DsspTable, index_a: Ints, index_b: Ints) -> LocalChange:
    rows_a, rows_b = a.row_of_residue[index_a], b.row_of_residue[index_b]
    usable = (rows_a >= 0) & (rows_b >= 0)
    rows_a, rows_b = rows_a[usable], rows_b[usable]

    def both(of_a: np.ndarray, of_b: np.ndarray) -> Floats:
        """(2, pairs, k) values of the paired residues."""
        values = np.stack([of_a[rows_a], of_b[rows_b]])
        return values if values.ndim == 3 else values[..., None]

    def dissimilarity(*parts: Floats) -> Floats:
        """1 - cos between the two vectors that `parts` make up."""
        values = np.full(len(usable), np.nan)
        values[usable] = 1 - cosines(*np.concatenate(parts, axis=2))
        return values

    area, tco = both(a.area, b.area), both(a.angles.tco, b.angles.tco)
    offsets, energies = both(a.bond_offsets, b.bond_offsets), both(a.bond_energies, b.bond_energies)
    angles = both(*(np.stack([s.phi, s.psi, s.kappa, s.alpha], axis=1) for s in (a.angles, b.angles)))
    circular = on_circle(angles)
    return LocalChange(
        vss_term=dissimilarity(area, angles[..., :2], offsets, energies) / 4,
        unwrapped_term=dissimilarity(area, circular[..., :2], offsets, energies) / 4,
        c=dissimilarity(area, circular, tco, energies) / 2,
    )


def on_circle(angles: Floats) -> Floats:
    """Bring (2, ...) angles within 180° of each other, and drop those that either side leaves undefined."""
    wraps = np.abs(angles[0] - angles[1]) > 180
    first_is_outer = np.abs(angles[0]) >= np.abs(angles[1])
    moves = wraps & np.stack([first_is_outer, ~first_is_outer])
    return np.where((angles == UNDEFINED).any(axis=0), 0.0, angles - 360 * np.sign(angles) * moves)


BLOCK_CELLS = 2**15  # distances held at once; they stay in the processor's cache
MIN_BLOCK_ROWS = 8
TINY = 1e-12  # Å; keeps the diagonal from 0/0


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
    blocks = np.array_split(reference, -(-len(reference) * len(ca_a) // (8 * BLOCK_CELLS)))
    sums = sum(np.abs(shifts(ca_a, ca_b, rows, slice(None))).sum(axis=0) for rows in blocks)
    others = len(reference) - np.isin(np.arange(len(ca_a)), reference)
    return sums / np.maximum(others, 1)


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
