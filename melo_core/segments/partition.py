"""The search: propose bodies, then assign residues, refit and merge until nothing changes."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..fits import best_fits, mean_squares
from .assignment import FLEXIBLE, MIN_ISLAND_RESIDUES, assign
from .candidates import SEED_RESIDUES, blocks, neighbourhoods, noise, propose
from .merging import merge
from .pairs import Pairs
from .tolerance import BODY_PRICE, MIN_BODY_RESIDUES, Tolerance

# The search settles in a few rounds; this only ends one that alternates between two answers.
MAX_ROUNDS = 12


def partition(pairs: Pairs) -> Ints:
    """The body of each residue pair, or FLEXIBLE. There is at least one body."""
    seeded = [(block, neighbourhoods(pairs, block, SEED_RESIDUES)) for block in blocks(pairs.chain)]
    tolerance = Tolerance.for_noise(noise(np.vstack([sums for _, sums in seeded])))
    sums = np.vstack([propose(pairs, block, sums, tolerance) for block, sums in seeded])
    body = np.full(len(pairs), FLEXIBLE)
    for round_ in range(MAX_ROUNDS):
        previous = body
        body, deviation = assign(pairs, sums, tolerance)
        fitted = (body != FLEXIBLE) & (deviation < tolerance.outlier)
        if not fitted.any():
            return _most_alike_stretch(pairs)
        body, sums = _sound_bodies(body, _sums(pairs, body, fitted), tolerance)
        # Proposals overlap, so their first boundaries are too rough to judge them by.
        if round_:
            sums = merge(sums, _crossings(pairs, body), tolerance)
            if len(sums) > body.max() and np.array_equal(body, previous):
                break
    return body


def _sums(pairs: Pairs, body: Ints, fitted: Bools) -> Floats:
    """The summed terms of the `fitted` residues of each body."""
    return np.column_stack([np.bincount(body[fitted], term, body.max() + 1) for term in pairs.terms[fitted].T])


def _sound_bodies(body: Ints, sums: Floats, tolerance: Tolerance) -> tuple[Ints, Floats]:
    """Dissolve the bodies that are too small or too soft to earn their price, except the largest."""
    sizes = sums[:, 0]
    kept = sizes >= MIN_BODY_RESIDUES
    misfit = tolerance.misfit(mean_squares(best_fits(sums[kept]), sums[kept]))
    kept[kept] = sizes[kept] * (tolerance.outlier_cost - misfit) >= BODY_PRICE
    kept[sizes.argmax()] = True
    return np.where((body != FLEXIBLE) & kept[body], np.cumsum(kept)[body] - 1, FLEXIBLE), sums[kept]


def _crossings(pairs: Pairs, body: Ints) -> Ints:
    """A row (body, body) wherever a chain passes from one to another, across any flexible residues."""
    chain, body = pairs.chain[body != FLEXIBLE], body[body != FLEXIBLE]
    at = np.flatnonzero((body[1:] != body[:-1]) & (chain[1:] == chain[:-1]))
    return np.column_stack([body[at], body[at + 1]])


def _most_alike_stretch(pairs: Pairs) -> Ints:
    """A token core for structures that have no body in common, with all else flexible."""
    length = min(MIN_ISLAND_RESIDUES, len(pairs))
    sums = np.lib.stride_tricks.sliding_window_view(pairs.terms, length, axis=0).sum(axis=-1)
    start = mean_squares(best_fits(sums), sums).round(6).argmin()
    body = np.full(len(pairs), FLEXIBLE)
    body[start : start + length] = 0
    return body
