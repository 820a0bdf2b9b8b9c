"""The search for rigid bodies.

Bodies are proposed by growing them from small neighbourhoods. Then residues are assigned, the bodies are fitted
again, and those whose motion against each other is not worth reporting are merged, until nothing changes.
"""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import Bools, Floats, Ints, runs
from ..base.geometry import best_fits, fitted_rmsds, mean_squares, squared_deviations
from .bodies import BODY_PRICE, FLEXIBLE, MIN_BODY_RESIDUES, MIN_RIGID_RUN_RESIDUES, Pairs, Tolerance, assign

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

# A motion must stand out from the RMSD within the two bodies. Below the lower limit it is what crystal
# packing does to any protein; above the upper one, a common fit would leave the smaller body in many fragments.
SEPARATION_PER_RMSD = 2.0
SEPARATION_LIMITS_A = (1.25, 3.0)
# The misfit that a division must save for each place where the chain crosses it. A hinge has few
# crossings; a cut through a domain that merely bends has many.
CROSSING_PRICE = 15.0

# The search settles in a few rounds; this only ends one that alternates between two answers.
MAX_ROUNDS = 12


def partition(pairs: Pairs) -> Ints:
    """The body of each residue pair, or FLEXIBLE. There is at least one body."""
    seeded = [(block, _neighbourhoods(pairs, block, SEED_RESIDUES)) for block in _blocks(pairs.chain)]
    tolerance = Tolerance.for_noise(_noise(np.vstack([sums for _, sums in seeded])))
    sums = np.vstack([_propose(pairs, block, sums, tolerance) for block, sums in seeded])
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
            sums = _merge(sums, _crossings(pairs, body), tolerance)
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
    length = min(MIN_RIGID_RUN_RESIDUES, len(pairs))
    sums = np.lib.stride_tricks.sliding_window_view(pairs.terms, length, axis=0).sum(axis=-1)
    start = mean_squares(best_fits(sums), sums).round(6).argmin()
    body = np.full(len(pairs), FLEXIBLE)
    body[start : start + length] = 0
    return body


# Proposing bodies


def _blocks(chain: Ints) -> list[slice]:
    """The chains, with short ones pooled and very long ones cut."""
    shortest, longest = BLOCK_LIMITS_RESIDUES
    edges = [0]
    for run in runs(chain):
        size = run.stop - edges[-1]
        if size >= shortest or run.stop == len(chain):
            count = math.ceil(size / longest)
            edges += np.linspace(edges[-1], run.stop, count + 1).astype(int)[1:].tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _neighbourhoods(pairs: Pairs, block: slice, size: int) -> Floats:
    """The summed terms of the `size` residues around points spread along a block."""
    # Neighbours in six dimensions are close in both structures, so they seldom lie across a moving cleft.
    both = np.hstack([pairs.ca_a[block], pairs.ca_b[block]])
    centres = both[:: round(size * SPACING_PER_SIZE)]
    neighbours = cKDTree(both).query(centres, min(size, len(both)))[1]
    return pairs.terms[block][neighbours.reshape(len(centres), -1)].sum(axis=1)


def _noise(seed_sums: Floats) -> float:
    """The median RMSD of the neighbourhoods in Å, which motions of whole domains hardly change."""
    rmsds = fitted_rmsds(seed_sums)
    return float(np.median(rmsds[rmsds <= max(REFOLDED_RMSD_A, rmsds.min())]))


def _propose(pairs: Pairs, block: slice, seed_sums: Floats, tolerance: Tolerance) -> Floats:
    """The summed terms of a few bodies that between them explain a block; at least one."""
    terms, sums = pairs.terms[block], seed_sums
    for _ in range(GROWTH_ROUNDS):
        sums = tolerance.weights(squared_deviations(best_fits(sums), terms)) @ terms
    sums = np.vstack([sums, _neighbourhoods(pairs, block, PATCH_RESIDUES)])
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


# Merging bodies


def _merge(sums: Floats, crossings: Ints, tolerance: Tolerance) -> Floats:
    """The summed terms of the bodies that remain distinct.

    `sums` has one row per body, and `crossings` a row (body, body) wherever the chain passes between two.
    """
    sums, fits = sums.copy(), best_fits(sums)
    while pair := _moving_together(sums, fits) or _bending(sums, fits, crossings, tolerance):
        keep, drop = sorted(pair)
        sums[keep] += sums[drop]
        fits[keep] = best_fits(sums[[keep]])[0]
        sums, fits = np.delete(sums, drop, axis=0), np.delete(fits, drop, axis=0)
        crossings = np.where(crossings == drop, keep, crossings)
        crossings[crossings > drop] -= 1
        crossings = crossings[crossings[:, 0] != crossings[:, 1]]
    return sums


def _moving_together(sums: Floats, fits: Floats) -> tuple[int, int] | None:
    """The two bodies that are least apart, if the fit of one nearly serves for the other."""
    under = (sums / sums[:, :1]) @ fits.T  # the mean square of each row's body under each column's fit
    own = under.diagonal()
    least = np.clip(SEPARATION_PER_RMSD**2 * (own[:, None] + own) / 2, *np.square(SEPARATION_LIMITS_A))
    separation = (under - own[:, None]) / least
    np.fill_diagonal(separation, np.inf)
    first, second = divmod(int(separation.argmin()), len(sums))
    return (first, second) if separation[first, second] < 1 else None


def _bending(sums: Floats, fits: Floats, crossings: Ints, tolerance: Tolerance) -> tuple[int, int] | None:
    """The two neighbours along the chain whose division pays least, if it does not earn its price."""
    if not len(crossings):
        return None
    codes, counts = np.unique(crossings.min(axis=1) * len(sums) + crossings.max(axis=1), return_counts=True)
    ends = np.stack(np.divmod(codes, len(sums)))
    halves = sums[ends]
    together = tolerance.misfit(mean_squares(best_fits(halves.sum(axis=0)), halves))
    apart = tolerance.misfit(mean_squares(fits[ends], halves))
    worth = (halves[..., 0] * (together - apart)).sum(axis=0) / (BODY_PRICE + CROSSING_PRICE * counts)
    first, second = ends[:, worth.argmin()].tolist()
    return (first, second) if worth.min() < 1 else None
