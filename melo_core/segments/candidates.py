"""Propose rigid bodies, by growing them from small neighbourhoods."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats, Ints, runs
from ..fits import best_fits, mean_squares, squared_deviations
from .pairs import Pairs
from .tolerance import Tolerance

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
