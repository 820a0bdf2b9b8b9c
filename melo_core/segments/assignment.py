"""Give each residue to one of the known bodies, or call it flexible."""

import numpy as np

from ..arrays import Bools, Floats, Ints, run_starts
from ..fits import best_fits, deviations, squared_deviations
from .pairs import Pairs
from .smoothing import by_windows, cheapest_labels
from .tolerance import BODY_PRICE, MIN_BODY_RESIDUES, Tolerance

FLEXIBLE = -1

# The misfit that a change of body must save: what three or four clearly misplaced residues cost.
SWITCH_PRICE = 6.0
# How far a flexible stretch must lie beyond the tolerance, summed over its residues.
FLEXIBLE_EXCESS_A = 5.0
# A shorter stretch is usually a flipped peptide or a frayed end, and must stray that much further.
TYPICAL_FLEXIBLE_RESIDUES = 3
# Fewer residues than this, between flexible ones, match a body by chance.
MIN_ISLAND_RESIDUES = 6


def assign(pairs: Pairs, sums: Floats, tolerance: Tolerance) -> tuple[Ints, Floats]:
    """Each residue's body (a row of `sums`) or FLEXIBLE, and its deviation in Å from the nearest body."""
    fits = best_fits(sums)
    # A small body's fit bends towards any residue at its edge. Sharing the body's price offsets that.
    shares = BODY_PRICE / np.maximum(sums[:, :1], MIN_BODY_RESIDUES)
    body = _nearest_bodies(pairs, fits, shares, tolerance)
    deviation = deviations(fits[body], pairs.terms)
    flexible = _with_islands(_stray_stretches(pairs, deviation - tolerance.loose), pairs.chain)
    return np.where(flexible, FLEXIBLE, body), deviation


def _nearest_bodies(pairs: Pairs, fits: Floats, shares: Floats, tolerance: Tolerance) -> Ints:
    switch = pairs.switch_prices(SWITCH_PRICE)

    def label(window: slice) -> Ints:
        squares = squared_deviations(fits, pairs.terms[window])
        closest = squares.min(axis=1)
        near = np.flatnonzero(closest <= max(tolerance.loose**2, closest.min()))
        return near[cheapest_labels(tolerance.costs(squares[near]) + shares[near], switch[window])]

    return by_windows(label, len(pairs))


def _stray_stretches(pairs: Pairs, excess: Floats) -> Bools:
    """The stretches that lie well beyond the tolerance, given each residue's `excess` over it in Å."""
    costs = np.stack([excess, np.zeros_like(excess)])
    switch = pairs.switch_prices(FLEXIBLE_EXCESS_A / 2)
    stray = by_windows(lambda window: cheapest_labels(costs[:, window], switch[window]), len(pairs)) == 1
    # A stretch at the end of a chain has paid for only one change of label, so check them all again.
    needed = FLEXIBLE_EXCESS_A * np.maximum(TYPICAL_FLEXIBLE_RESIDUES / _run_totals(stray, pairs.chain), 1)
    return stray & (_run_totals(stray, pairs.chain, excess) >= needed)


def _with_islands(flexible: Bools, chain: Ints) -> Bools:
    """`flexible`, extended over short runs of other residues that are not a whole chain."""
    lengths = _run_totals(flexible, chain)
    return flexible | (lengths < np.minimum(MIN_ISLAND_RESIDUES, _run_totals(chain, chain)))


def _run_totals(key: np.ndarray, chain: Ints, values: Floats | None = None) -> np.ndarray:
    """At each residue, the sum of `values` (or the count) over its run of equal `key` within a chain."""
    run = np.cumsum(run_starts(key, chain)) - 1
    return np.bincount(run, values)[run]
