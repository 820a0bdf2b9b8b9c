"""MaxSub: the largest set of aligned pairs that superposes well (Siew et al. 2000). All seeds grow side by side."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import best_fits, dot, pair_terms, squared_deviations

SEED_PAIRS = 7  # consecutive aligned pairs (the MAMMOTH program)
SEED_SIMILARITY = 3.0  # S that a seed's first pair must exceed (the MAMMOTH program)
REACHES = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0)  # Å; a set takes in the pairs within each in turn
MAX_RMSD = 4.0  # Å (Ortiz et al. 2002)
BLOCK_CELLS = 1_048_576  # seeds × pairs at a time
MERGE_CELLS = 12_000  # seeds × pairs below which finding equal sets costs more than it saves


def largest_core(a: Floats, b: Floats, seeds: Ints) -> Ints:
    """The indices of the largest set of pairs (a[k], b[k]) within MAX_RMSD that grows from one of `seeds`."""
    terms = pair_terms(a, b)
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
    members = np.zeros((len(seeds), len(terms)), dtype=bool)
    members[np.arange(len(seeds))[:, None], seeded] = True
    fits = best_fits(terms[seeded.T].sum(axis=0))
    # Large, patternless whole numbers add exactly, so their sum tells one set from another.
    tags = np.rint(2.0**38 * np.sin(np.arange(1.0, len(terms) + 1) ** 2))
    for reach in REACHES:
        members |= squared_deviations(fits, terms) <= reach * reach
        weights = members.astype(np.float64)
        sums = weights @ terms
        # Seeds in one rigid part soon hold the same set, and equal sets grow alike.
        if members.size > MERGE_CELLS:
            distinct = np.sort(np.unique(weights @ tags, return_index=True)[1])
            members, sums = members[distinct], sums[distinct]
        fits = best_fits(sums)
        counts = sums[:, 0]
        sizes = np.where(dot(fits, sums) <= MAX_RMSD**2 * counts, counts, 0)
        best = sizes.argmax()
        if sizes[best] > len(core):
            (core,) = members[best].nonzero()
            if len(core) == len(terms):
                break
    return core
