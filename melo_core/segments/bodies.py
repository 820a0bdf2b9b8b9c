"""Gives each residue pair to one of some known rigid bodies, or calls it flexible.

A body is a row of summed `geometry.pair_terms`. How far a residue may lie from it follows the noise of the two
structures, and every change of body along a chain has a price.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, Ints, run_starts
from ..base.geometry import best_fits, deviations, pair_terms, squared_deviations

FLEXIBLE = -1  # the label of a residue that belongs to no body

# Across more missing residues than this, the next resolved residue does not locate a hinge.
MAX_BRIDGED_RESIDUES = 4

# Both distances follow the noise, within limits. The lower limits keep the breathing of well-resolved
# crystals from counting as motion; the upper ones keep unrelated folds from counting as noise.
SCALE_PER_NOISE = 2.0
SCALE_LIMITS_A = (0.7, 1.8)
LOOSE_PER_NOISE = 3.0
LOOSE_LIMITS_A = (2.0, 4.0)

# A residue this many times `loose` from a body is no part of it, however much further it lies.
OUTLIER_PER_LOOSE = 1.5
# Beyond that the cost still rises a little, so that an outlier goes to the nearest body and not by a tie.
OUTLIER_SLOPE = 0.05
# Residues beyond this many times `scale` have no say in a fit.
REACH_PER_SCALE = 2.5
# The misfit that a body must save to be worth its six parameters and a line in the report.
BODY_PRICE = 20.0
# About four turns of helix. Shorter stretches keep their shape in almost any change.
MIN_BODY_RESIDUES = 15

# The misfit that a change of body must save: what three or four clearly misplaced residues cost.
SWITCH_PRICE = 6.0
# How far a flexible stretch must lie beyond the tolerance, summed over its residues.
FLEXIBLE_EXCESS_A = 5.0
# A shorter stretch is usually a flipped peptide or a frayed end, and must lie that much further.
TYPICAL_FLEXIBLE_RESIDUES = 3
# Fewer residues than this, between flexible ones, match a body by chance.
MIN_RIGID_RUN_RESIDUES = 6

# Long inputs are labelled a window at a time, so that only the labels that matter there are weighed.
WINDOW_RESIDUES = 700
# Context on either side of a window; far more than the few residues that pay for a change of label.
MARGIN_RESIDUES = 50


@dataclass(frozen=True, eq=False)
class Pairs:
    """Parallel arrays, one row per residue pair.

    Attributes
    ----------
    ca_a, ca_b : (n, 3) arrays
    chain : (n,) array
    joined : (n,) array
        True where a residue continues the chain of the one before, with at most a short gap.
    terms : (n, 17) array
        What `geometry.best_fits` needs to superpose any subset.
    """

    ca_a: Floats
    ca_b: Floats
    chain: Ints
    joined: Bools
    terms: Floats

    @classmethod
    def of(cls, ca_a: Floats, ca_b: Floats, chain: Ints, sequence_position: Ints) -> Pairs:
        """The arguments are those of `find_segments`."""
        ca_a, ca_b = np.asarray(ca_a, dtype=float), np.asarray(ca_b, dtype=float)
        near = np.diff(sequence_position, prepend=sequence_position[0]) <= MAX_BRIDGED_RESIDUES + 1
        return cls(ca_a, ca_b, chain, ~run_starts(chain) & near, pair_terms(ca_a, ca_b))

    def __len__(self) -> int:
        return len(self.chain)

    def switch_prices(self, price: float) -> Floats:
        """What a new label costs at each residue: `price`, half after a long gap, nothing in a new chain."""
        return np.select([run_starts(self.chain), self.joined], [0.0, price], price / 2)


@dataclass(frozen=True)
class Tolerance:
    """Two distances in Å: deviations under `scale` are noise, and a stretch beyond `loose` is flexible."""

    scale: float
    loose: float

    @classmethod
    def for_noise(cls, noise: float) -> Tolerance:
        """The tolerance for structures whose small neighbourhoods differ by an RMSD of `noise` Å."""
        return cls(
            scale=float(np.clip(SCALE_PER_NOISE * noise, *SCALE_LIMITS_A)),
            loose=float(np.clip(LOOSE_PER_NOISE * noise, *LOOSE_LIMITS_A)),
        )

    @property
    def outlier(self) -> float:
        """The deviation in Å beyond which a residue is left out of its body's fit during the search."""
        return OUTLIER_PER_LOOSE * self.loose

    @property
    def outlier_cost(self) -> float:
        """The misfit at that deviation."""
        return float(np.log1p((self.outlier / self.scale) ** 2))

    def misfit(self, squares: Floats) -> Floats:
        """The heavy-tailed loss of squared deviations. Its unit is that of every price in the search."""
        return np.log1p(squares / self.scale**2)

    def costs(self, squares: Floats) -> Floats:
        """The misfit, levelled off for outliers."""
        misfit = self.misfit(squares)
        return np.minimum(misfit, self.outlier_cost * (1 - OUTLIER_SLOPE) + OUTLIER_SLOPE * misfit)

    def weights(self, squares: Floats) -> Floats:
        """Tukey's biweight of squared deviations, just above zero so that a fit is always defined."""
        return np.maximum(1 - squares / (REACH_PER_SCALE * self.scale) ** 2, 1e-5) ** 2


def assign(pairs: Pairs, sums: Floats, tolerance: Tolerance) -> tuple[Ints, Floats]:
    """Each residue's body (a row of `sums`) or FLEXIBLE, and its deviation in Å from the nearest body."""
    fits = best_fits(sums)
    # A small body's fit bends towards any residue at its edge. Sharing the body's price offsets that.
    shares = BODY_PRICE / np.maximum(sums[:, :1], MIN_BODY_RESIDUES)
    body = _nearest_bodies(pairs, fits, shares, tolerance)
    deviation = deviations(fits[body], pairs.terms)
    flexible = _with_short_runs(_loose_stretches(pairs, deviation - tolerance.loose), pairs.chain)
    return np.where(flexible, FLEXIBLE, body), deviation


def _nearest_bodies(pairs: Pairs, fits: Floats, shares: Floats, tolerance: Tolerance) -> Ints:
    switch = pairs.switch_prices(SWITCH_PRICE)

    def label(window: slice) -> Ints:
        squares = squared_deviations(fits, pairs.terms[window])
        closest = squares.min(axis=1)
        near = np.flatnonzero(closest <= max(tolerance.loose**2, closest.min()))
        return near[cheapest_labels(tolerance.costs(squares[near]) + shares[near], switch[window])]

    return _by_windows(label, len(pairs))


def _loose_stretches(pairs: Pairs, excess: Floats) -> Bools:
    """The stretches that lie well beyond the tolerance, given each residue's `excess` over it in Å."""
    costs = np.stack([excess, np.zeros_like(excess)])
    switch = pairs.switch_prices(FLEXIBLE_EXCESS_A / 2)
    is_loose = _by_windows(lambda window: cheapest_labels(costs[:, window], switch[window]), len(pairs)) == 1
    # A stretch at the end of a chain has paid for only one change of label, so check them all again.
    needed = FLEXIBLE_EXCESS_A * np.maximum(TYPICAL_FLEXIBLE_RESIDUES / _run_totals(is_loose, pairs.chain), 1)
    return is_loose & (_run_totals(is_loose, pairs.chain, excess) >= needed)


def _with_short_runs(flexible: Bools, chain: Ints) -> Bools:
    """`flexible`, extended over short runs of other residues that are not a whole chain."""
    lengths = _run_totals(flexible, chain)
    return flexible | (lengths < np.minimum(MIN_RIGID_RUN_RESIDUES, _run_totals(chain, chain)))


def _run_totals(key: np.ndarray, chain: Ints, values: Floats | None = None) -> np.ndarray:
    """At each residue, the sum of `values` (or the count) over its run of equal `key` within a chain."""
    run = np.cumsum(run_starts(key, chain)) - 1
    return np.bincount(run, values)[run]


def _by_windows(label: Callable[[slice], Ints], n: int) -> Ints:
    """Labels for n residues, joined from the labels of overlapping windows."""
    parts = []
    for start in range(0, n, WINDOW_RESIDUES):
        lead = min(start, MARGIN_RESIDUES)
        labels = label(slice(start - lead, start + WINDOW_RESIDUES + MARGIN_RESIDUES))
        parts.append(labels[lead : lead + WINDOW_RESIDUES])
    return np.concatenate(parts)


def cheapest_labels(costs: Floats, switch: Floats) -> Ints:
    """The labels that minimise Σ costs[label[i], i], plus switch[i] wherever label[i] != label[i - 1].

    This is the Viterbi path of (k, n) `costs`. Each pass allows one more change of label and is
    vectorised along the chain, which is much faster than a step per residue when changes are few.
    """
    through = np.cumsum(costs, axis=1)
    entry = switch - (through - costs)
    entry[:, 0] = 0
    before = np.full(len(switch), np.inf)  # the cheapest labelling of all the residues before each one
    before[0] = 0
    while True:
        opening = before + entry
        totals = through + np.minimum.accumulate(opening, axis=1)
        best = totals.min(axis=0)[:-1]
        if not (best < before[1:] - 1e-9).any():
            return _trace_back(totals, opening)
        before[1:] = best


def _trace_back(totals: Floats, opening: Floats) -> Ints:
    stop = totals.shape[1]
    labels = np.empty(stop, dtype=np.intp)
    while stop:
        label = totals[:, stop - 1].argmin()
        start = int(opening[label, :stop].argmin())
        labels[start:stop] = label
        stop = start
    return labels
