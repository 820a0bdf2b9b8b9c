"""The paired residues, in the form that every step of the search shares.

How far a residue may stray from its body, given how noisy the two structures are.

The cheapest labelling of a chain when every change of label has a price.

Give each residue to one of the known bodies, or call it flexible.

Propose rigid bodies, by growing them from small neighbourhoods.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints, run_starts, runs
from ..geometry import best_fits, deviations, mean_squares, pair_terms, squared_deviations

# Across more missing residues than this, the next resolved residue does not locate a hinge.
MAX_BRIDGED_RESIDUES = 4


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
        What `fits` needs to superpose any subset.
    """

    ca_a: Floats
    ca_b: Floats
    chain: Ints
    joined: Bools
    terms: Floats

    @classmethod
    def of(cls, ca_a: Floats, ca_b: Floats, chain: Ints, place: Ints) -> Pairs:
        ca_a, ca_b = np.asarray(ca_a, dtype=float), np.asarray(ca_b, dtype=float)
        near = np.diff(place, prepend=place[0]) <= MAX_BRIDGED_RESIDUES + 1
        return cls(ca_a, ca_b, chain, ~run_starts(chain) & near, pair_terms(ca_a, ca_b))

    def __len__(self) -> int:
        return len(self.chain)

    def switch_prices(self, price: float) -> Floats:
        """What a new label costs at each residue: `price`, half after a long gap, nothing in a new chain."""
        return np.where(self.joined, price, price / 2) * ~run_starts(self.chain)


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
# About four turns of helix. Shorter pieces keep their shape in almost any change.
MIN_BODY_RESIDUES = 15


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


# Long inputs are labelled a window at a time, so that only the labels that matter there are weighed.
WINDOW_RESIDUES = 700
# Context on either side of a window; far more than the few residues that pay for a change of label.
MARGIN_RESIDUES = 50


def by_windows(label: Callable[[slice], Ints], n: int) -> Ints:
    """Labels for n residues, pieced together from the labels of overlapping windows."""
    pieces = []
    for start in range(0, n, WINDOW_RESIDUES):
        lead = min(start, MARGIN_RESIDUES)
        labels = label(slice(start - lead, start + WINDOW_RESIDUES + MARGIN_RESIDUES))
        pieces.append(labels[lead : lead + WINDOW_RESIDUES])
    return np.concatenate(pieces)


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


# About the residues within 8 Å of a buried one: enough to fix a rotation, too few to span two domains.
SEED_RESIDUES = 16
# A small domain. Patches are not grown: in noisy data, growth crosses a slight hinge and fits neither side.
PATCH_RESIDUES = 48
# The step along the chain between neighbourhoods, so that a body of their size holds two or three.
SPACING_PER_SIZE = 3 / 8
# Bodies grow within one block, usually a chain, which keeps the work linear in the number of residues.
BLOCK_LIMITS_RESIDUES = (64, 800)
# A neighbourhood that differs by more than this has refolded, and says nothing about the noise.
REFOLDED_RMSD_A = 3.0
# Each round about doubles the radius over which a fit holds.
GROWTH_ROUNDS = 4
# The misfit that a proposal must save. It is low because merging judges the proposals afterwards.
PROPOSAL_PRICE = 15.0


def blocks(chain: Ints) -> list[slice]:
    """The chains, with short ones pooled and very long ones cut."""
    shortest, longest = BLOCK_LIMITS_RESIDUES
    edges = [0]
    for run in runs(chain):
        size = run.stop - edges[-1]
        if size >= shortest or run.stop == len(chain):
            edges += np.linspace(edges[-1], run.stop, 1 - size // -longest).astype(int)[1:].tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def neighbourhoods(pairs: Pairs, block: slice, size: int) -> Floats:
    """The summed terms of the `size` residues around points spread along a block."""
    # Neighbours in six dimensions are close in both structures, so they seldom lie across a moving cleft.
    both = np.hstack([pairs.ca_a[block], pairs.ca_b[block]])
    centres = both[:: round(size * SPACING_PER_SIZE)]
    neighbours = cKDTree(both).query(centres, min(size, len(both)))[1]
    return pairs.terms[block][neighbours.reshape(len(centres), -1)].sum(axis=1)


def noise(seed_sums: Floats) -> float:
    """The median RMSD of the neighbourhoods in Å, which motions of whole domains hardly change."""
    rmsds = np.sqrt(mean_squares(best_fits(seed_sums), seed_sums))
    return float(np.median(rmsds[rmsds <= max(REFOLDED_RMSD_A, rmsds.min())]))


def propose(pairs: Pairs, block: slice, seed_sums: Floats, tolerance: Tolerance) -> Floats:
    """The summed terms of a few bodies that between them explain a block; at least one."""
    terms, sums = pairs.terms[block], seed_sums
    for _ in range(GROWTH_ROUNDS):
        sums = tolerance.weights(squared_deviations(best_fits(sums), terms)) @ terms
    sums = np.vstack([sums, neighbourhoods(pairs, block, PATCH_RESIDUES)])
    sums = sums[_cover(tolerance.costs(squared_deviations(best_fits(sums), terms)), tolerance.outlier_cost)]
    # Their sizes are not known yet, so they start as equals.
    return sums / sums[:, :1] * len(terms)


def _cover(costs: Floats, unexplained: float) -> list[int]:
    """Rows of `costs`, taken one at a time for as long as the best of them saves its price."""
    paid = np.full(costs.shape[1], unexplained)
    chosen: list[int] = []
    while True:
        savings = np.maximum(paid - costs, 0).sum(axis=1)
        if chosen and savings.max() < PROPOSAL_PRICE:
            return chosen
        chosen.append(int(savings.argmax()))
        paid = np.minimum(paid, costs[chosen[-1]])
