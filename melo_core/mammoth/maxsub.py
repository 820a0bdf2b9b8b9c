"""MaxSub: the largest set of aligned pairs that superposes well (Siew et al. 2000).

Seeds grow side by side. A superposition needs only the sums of a few terms over a set's pairs, and a
pair's squared distance after it is linear in the same terms, so each round is two matrix products.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..geometry import dot
from .rotation import best_rotations

SEED_PAIRS = 7  # consecutive aligned pairs (the MAMMOTH program)
SEED_SIMILARITY = 3.0  # S that a seed's first pair must exceed (the MAMMOTH program)
REACHES = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0)  # Å; a set takes in the pairs within each in turn
MAX_RMSD = 4.0  # Å (Ortiz et al. 2002)
BLOCK_CELLS = 1_048_576  # seeds × pairs at a time
MERGE_CELLS = 12_000  # seeds × pairs below which finding equal sets costs more than it saves

# The terms of a pair (a, b), by row: b aᵀ, a, b, 1, |a|² + |b|², and a tag that identifies the pair.
_OUTER, _A, _B, _ONE, _SQUARES, _TAG = slice(0, 9), slice(9, 12), slice(12, 15), 15, 16, 17


def largest_core(a: Floats, b: Floats, seeds: Ints) -> Ints:
    """The indices of the largest set of pairs (a[k], b[k]) within MAX_RMSD that grows from one of `seeds`."""
    terms = _terms(a, b)
    core: Ints = np.empty(0, dtype=np.intp)
    height = max(1, BLOCK_CELLS // len(a))
    for top in range(0, len(seeds), height):
        core = max(core, _grow(terms, seeds[top : top + height]), key=len)
        if len(core) == len(a):
            break
    return core


def _grow(terms: Floats, seeds: Ints) -> Ints:
    """The largest set within MAX_RMSD that any of these seeds passes through."""
    core: Ints = np.empty(0, dtype=np.intp)
    seeded = seeds[:, None] + np.arange(SEED_PAIRS)
    members = np.zeros((len(seeds), terms.shape[1]), dtype=bool)
    members[np.arange(len(seeds))[:, None], seeded] = True
    weights = _distance_weights(terms[:, seeded.T].sum(axis=1))
    for reach in REACHES:
        members |= weights.T @ terms <= reach * reach
        sums = terms @ members.astype(np.float64).T
        # Seeds in one rigid part soon hold the same set, and equal sets grow alike.
        if members.size > MERGE_CELLS:
            distinct = np.sort(np.unique(sums[_TAG], return_index=True)[1])
            members, sums = members[distinct], sums[:, distinct]
        weights = _distance_weights(sums)
        close = np.einsum("tk,tk->k", weights, sums) <= MAX_RMSD**2 * sums[_ONE]
        sizes = sums[_ONE] * close
        if sizes[best := sizes.argmax()] > len(core):
            (core,) = members[best].nonzero()
            if len(core) == terms.shape[1]:
                break
    return core


def _terms(a: Floats, b: Floats) -> Floats:
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    terms = np.empty((_TAG + 1, len(a)))
    terms[_A], terms[_B], terms[_ONE], terms[_SQUARES] = a.T, b.T, 1, dot(a, a) + dot(b, b)
    terms[_OUTER] = (terms[_B, None] * terms[_A]).reshape(9, -1)
    # Large, patternless whole numbers add exactly, so their sum tells one set from another.
    terms[_TAG] = np.rint(2.0**38 * np.sin(np.arange(1.0, len(a) + 1) ** 2))
    return terms


def _distance_weights(sums: Floats) -> Floats:
    """For each column of summed terms, the weights that turn a pair's terms into |Ra + t - b|².

    R and t superpose the set that was summed.
    """
    a, b = sums[_A] / sums[_ONE], sums[_B] / sums[_ONE]
    rotation = best_rotations(sums[_OUTER].reshape(3, 3, -1) - b[:, None] * sums[_A])
    shift = b - np.einsum("ijk,jk->ik", rotation, a)
    weights = np.empty(sums.shape)
    weights[_OUTER] = -2 * rotation.reshape(9, -1)
    weights[_A] = 2 * np.einsum("ijk,ik->jk", rotation, shift)
    weights[_B] = -2 * shift
    weights[_ONE] = np.einsum("ik,ik->k", shift, shift)
    weights[_SQUARES], weights[_TAG] = 1, 0
    return weights
