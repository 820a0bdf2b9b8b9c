"""MaxSub: the largest set of aligned pairs that superposes well (Siew et al. 2000)."""

import numpy as np

from ..arrays import Floats, Ints
from ..geometry import best_rotation, dot

SEED_PAIRS = 7  # consecutive aligned pairs (the MAMMOTH program)
SEED_SIMILARITY = 3.0  # S that a seed's first pair must exceed (the MAMMOTH program)
REACHES = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0)  # Å; a set takes in the pairs within each in turn
MAX_RMSD = 4.0  # Å (Ortiz et al. 2002)
BLOCK_CELLS = 262_144  # seeds × pairs at a time


def largest_core(a: Floats, b: Floats, seeds: Ints) -> Ints:
    """The indices of the largest set of pairs (a[k], b[k]) within MAX_RMSD that grows from one of `seeds`."""
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    terms = np.column_stack(
        [(a[:, :, None] * b[:, None]).reshape(-1, 9), a, b, np.ones(len(a)), dot(a, a) + dot(b, b)]
    )
    core = np.empty(0, dtype=np.intp)
    height = max(1, BLOCK_CELLS // len(a))
    for top in range(0, len(seeds), height):
        offsets = np.arange(len(a)) - seeds[top : top + height, None]
        members = (offsets >= 0) & (offsets < SEED_PAIRS)
        squares = _fit(members @ terms) @ terms.T
        for reach in REACHES:
            members |= squares <= reach**2
            sums = members @ terms
            squares = _fit(sums) @ terms.T
            sizes = sums[:, 15] * (dot(squares, members) <= MAX_RMSD**2 * sums[:, 15])
            if sizes.max() > len(core):
                core = np.flatnonzero(members[sizes.argmax()])
            if len(core) == len(a):
                return core
    return core


def _fit(sums: Floats) -> Floats:
    means = sums / sums[:, 15:16]
    a, b = means[:, 9:12], means[:, 12:15]
    rotation = best_rotation(means[:, :9].reshape(-1, 3, 3) - a[:, :, None] * b[:, None])
    shift = b - np.einsum("sij,sj->si", rotation, a)
    back = np.einsum("sij,si->sj", rotation, shift)
    turned = rotation.swapaxes(1, 2).reshape(-1, 9)
    return np.column_stack([-2 * turned, 2 * back, -2 * shift, dot(shift, shift), np.ones(len(sums))])
