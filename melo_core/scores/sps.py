"""SPS, the shift of protein segments: how distances between Cα atoms changed (MELO, equations 3 and 4)."""

import numpy as np
from scipy.spatial.distance import cdist

from .. import progress
from ..arrays import Floats, Ints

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
