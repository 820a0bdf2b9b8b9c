"""Where a member's residues lie along the anchor, the structure that it was paired with.

A place is a chain of the anchor and a position in its sequence, as one number. So a loop that the anchor does not
resolve has places too, and members can be compared there.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs
from ..model.comparison import Comparison
from ..structure import Protein
from .detectors.judge import END_RESIDUES, GAP_RESIDUES

POSITIONS_PER_CHAIN = 2**32
DISORDERED_PLDDT = 50  # Tunyasuvunakool et al. 2021: below, a predicted position means nothing


@dataclass(frozen=True, eq=False)
class Placement:
    """`residues` of the member, with the place of each and whether its position means something."""

    chains: frozenset[int]  # of the member
    anchor_chains: frozenset[int]
    residues: Ints
    places: Ints
    judged: Bools
    b_factors: Floats  # of the Cα atoms, over their median; NaN where they are not an experiment's
    disordered: Ints  # places inside its chains that the member does not resolve


def places_of(anchor: Protein) -> Ints:
    """The place of each residue, in ascending order."""
    return anchor.chain.astype(np.int64) * POSITIONS_PER_CHAIN + anchor.sequence_position


def place(result: Comparison) -> Placement:
    """From the comparison of a member with the anchor."""
    member, pairing = result.a, result.pairing
    paired = places_of(result.b)[pairing.index_b]
    loop_residues, loop_places, disordered = _loops(result, paired)
    residues = np.concatenate([pairing.index_a, loop_residues])
    judged = np.concatenate([_is_inner(result, paired), np.ones(len(loop_residues), dtype=bool)])
    if member.plddt is not None:
        is_sure = member.plddt[residues] >= DISORDERED_PLDDT
        if is_sure.mean() >= 0.5:
            judged &= is_sure
    if judged.sum() < len(residues) / 3:  # a peptide is all ends
        judged[:] = True
    return Placement(
        frozenset(chain.index for chain in pairing.chains_a),
        frozenset(chain.index for chain in pairing.chains_b),
        residues,
        np.concatenate([paired, loop_places]),
        judged,
        _relative_b_factors(member, residues),
        disordered,
    )


def _relative_b_factors(member: Protein, residues: Ints) -> Floats:
    values = member.atoms.b_factor[member.ca_rows[residues]]
    median = np.median(values)
    return values / median if median > 0 and member.plddt is None else np.full(len(residues), np.nan)


def joined(copies: Sequence[Placement]) -> Placement:
    """Independent copies of one member as one complex."""
    return Placement(
        frozenset().union(*(each.chains for each in copies)),
        frozenset().union(*(each.anchor_chains for each in copies)),
        np.concatenate([each.residues for each in copies]),
        np.concatenate([each.places for each in copies]),
        np.concatenate([each.judged for each in copies]),
        np.concatenate([each.b_factors for each in copies]),
        np.concatenate([each.disordered for each in copies]),
    )


def on_other_copy(placement: Placement, between: Comparison) -> Placement:
    """The same residues on another copy in the anchor. `between` compares its present copy with that one."""
    other = place(between)
    order = np.argsort(other.residues)
    known = places_of(between.a)[other.residues[order]]
    offsets = other.places[order] - known

    def convert(places: Ints) -> tuple[Bools, Ints]:
        """A place in a gap is kept if the gap is as long in both copies."""
        before, after = np.searchsorted(known, places, "right") - 1, np.searchsorted(known, places)
        kept = (before >= 0) & (after < len(known))
        kept[kept] = offsets[before[kept]] == offsets[after[kept]]
        return kept, places[kept] + offsets[before[kept]]

    kept, places = convert(placement.places)
    return replace(
        placement,
        anchor_chains=other.anchor_chains,
        residues=placement.residues[kept],
        places=places,
        judged=placement.judged[kept],
        b_factors=placement.b_factors[kept],
        disordered=convert(placement.disordered)[1],
    )


def _is_inner(result: Comparison, paired: Ints) -> Bools:
    """False at the ends of chains and beside an insertion or deletion, where an alignment is unsure of its register."""
    is_inner = np.zeros(result.pairs, dtype=bool)
    for run in runs(result.pairing.chain):
        is_inner[run[END_RESIDUES:-END_RESIDUES]] = True
    register = paired - result.a.sequence_position[result.pairing.index_a]
    for pair in (np.flatnonzero(np.diff(register)) + 1).tolist():
        is_inner[max(pair - GAP_RESIDUES, 0) : pair + GAP_RESIDUES] = False
    return is_inner


def _loops(result: Comparison, paired: Ints) -> tuple[Ints, Ints, Ints]:
    """Between the pairs: the member's residues that fit the gap, their places, and the places that it leaves empty."""
    member, position = result.a, result.a.sequence_position
    none = np.zeros(0, dtype=np.int64)
    residues, places, disordered = [none], [none], [none]
    for pair in np.flatnonzero((np.diff(paired) > 1) & (np.diff(result.pairing.chain) == 0)).tolist():
        first, last = result.pairing.index_a[pair : pair + 2]
        own, gap = np.arange(first + 1, last), np.arange(paired[pair] + 1, paired[pair + 1])
        own_length = position[last] - position[first] - 1  # with its unresolved residues
        if len(gap) in (len(own), own_length) and member.selected[own].all():
            residues.append(own)
            places.append(gap if len(own) == len(gap) else paired[pair] + position[own] - position[first])
            disordered.append(np.setdiff1d(gap, places[-1]))
        elif own_length > 0 and not len(own):
            disordered.append(gap)
    return np.concatenate(residues), np.concatenate(places), np.concatenate(disordered)
