"""The search: propose bodies, then assign residues, refit and merge until nothing changes."""

import numpy as np

from ..arrays import Floats, Ints
from .assignment import FLEXIBLE, assign
from .candidates import blocks, noise, propose, seeds
from .merging import merge
from .pairs import Pairs
from .tolerance import Tolerance

# The search settles in a few rounds; this only ends one that alternates between two answers.
MAX_ROUNDS = 12


def partition(pairs: Pairs) -> Ints:
    """The body of each residue pair, or FLEXIBLE. There is at least one body."""
    seeded = [(block, seeds(pairs, block)) for block in blocks(pairs.chain)]
    tolerance = Tolerance.for_noise(noise(np.vstack([sums for _, sums in seeded])))
    sums = np.vstack([propose(pairs.terms[block], sums, tolerance) for block, sums in seeded])
    body = np.full(len(pairs), FLEXIBLE)
    for round_ in range(MAX_ROUNDS):
        previous, body = body, assign(pairs, sums, tolerance)
        if body.max() == FLEXIBLE:
            return np.zeros_like(body)
        sums = _sums(pairs, body)
        # Proposals overlap, so their first boundaries are too rough to judge them by.
        if round_:
            sums = merge(sums, _crossings(pairs, body), tolerance)
        if len(sums) > body.max() and np.array_equal(body, previous):
            break
    return body


def _sums(pairs: Pairs, body: Ints) -> Floats:
    """The summed terms of each body."""
    return np.column_stack([np.bincount(body - FLEXIBLE, term)[1:] for term in pairs.terms.T])


def _crossings(pairs: Pairs, body: Ints) -> Ints:
    """A row (body, body) wherever a chain passes from one to another, across any flexible residues."""
    chain, body = pairs.chain[body != FLEXIBLE], body[body != FLEXIBLE]
    at = np.flatnonzero((body[1:] != body[:-1]) & (chain[1:] == chain[:-1]))
    return np.column_stack([body[at], body[at + 1]])
