"""Give each residue to one of the known bodies, or call it flexible."""

import numpy as np

from ..arrays import Bools, Floats, Ints, run_starts
from ..geometry import dot
from .fits import best_fits, squared_deviations
from .pairs import Pairs
from .smoothing import by_windows, cheapest_labels
from .tolerance import BODY_PRICE, Tolerance

FLEXIBLE = -1

# About four turns of helix. Shorter pieces keep their shape in almost any change.
MIN_BODY_RESIDUES = 15
# The misfit that a change of body must save: what three or four clearly misplaced residues cost.
SWITCH_PRICE = 6.0
# How far a flexible stretch must lie beyond the tolerance, summed over its residues.
FLEXIBLE_EXCESS_A = 5.0
# One or two stray residues are a flipped peptide or a frayed end, not a motion.
MIN_FLEXIBLE_RESIDUES = 3
# Fewer residues than this, between flexible ones, match a body by chance.
MIN_ISLAND_RESIDUES = 6


def assign(pairs: Pairs, sums: Floats, tolerance: Tolerance) -> Ints:
    """For each residue, the body that it follows (a row of summed terms in `sums`), or FLEXIBLE."""
    fits = best_fits(sums)
    # A small body's fit bends towards any residue at its edge. Sharing the body's price offsets that.
    shares = BODY_PRICE / np.maximum(sums[:, :1], MIN_BODY_RESIDUES)
    body = _nearest_bodies(pairs, fits, shares, tolerance)
    deviation = np.sqrt(np.maximum(dot(fits[body], pairs.terms), 0))
    return _without_small_bodies(np.where(_flexible(pairs, deviation - tolerance.loose), FLEXIBLE, body))


def _nearest_bodies(pairs: Pairs, fits: Floats, shares: Floats, tolerance: Tolerance) -> Ints:
    switch = pairs.switch_prices(SWITCH_PRICE)

    def label(window: slice) -> Ints:
        squares = squared_deviations(fits, pairs.terms[window])
        closest = squares.min(axis=1)
        near = np.flatnonzero(closest <= max(tolerance.loose**2, closest.min()))
        return near[cheapest_labels(tolerance.costs(squares[near]) + shares[near], switch[window])]

    return by_windows(label, len(pairs))


def _flexible(pairs: Pairs, excess: Floats) -> Bools:
    """The stretches that lie well beyond the tolerance, given each residue's `excess` over it in Å."""
    costs = np.stack([excess, np.zeros_like(excess)])
    switch = pairs.switch_prices(FLEXIBLE_EXCESS_A / 2)
    flexible = by_windows(lambda window: cheapest_labels(costs[:, window], switch[window]), len(pairs)) == 1
    # A stretch at the end of a chain has paid for only one change of label.
    slight = _run_totals(flexible, pairs.chain, excess) < FLEXIBLE_EXCESS_A
    flexible &= ~slight & (_run_totals(flexible, pairs.chain) >= MIN_FLEXIBLE_RESIDUES)
    lengths = _run_totals(flexible, pairs.chain)
    return flexible | ((lengths < MIN_ISLAND_RESIDUES) & (lengths < _run_totals(pairs.chain, pairs.chain)))


def _without_small_bodies(body: Ints) -> Ints:
    """Bodies renumbered from 0, with the residues of small ones flexible. The largest always stays."""
    sizes = np.bincount(body[body != FLEXIBLE], minlength=1)
    kept = sizes >= MIN_BODY_RESIDUES
    kept[sizes.argmax()] = True
    return np.where((body != FLEXIBLE) & kept[body], np.cumsum(kept)[body] - 1, FLEXIBLE)


def _run_totals(key: np.ndarray, chain: Ints, values: Floats | None = None) -> np.ndarray:
    """At each residue, the sum of `values` (or the count) over its run of equal `key` within a chain."""
    run = np.cumsum(run_starts(key, chain)) - 1
    return np.bincount(run, values)[run]
