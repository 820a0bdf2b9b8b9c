"""Residues that take the places of others: of their neighbours in a register shift, of another chain's in a swap."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.geometry import distances
from ...structure import Protein
from ..motion import stretches
from .judge import MOVED_RESIDUES, Judge
from .motions import Moved

OFFSETS = (1, -1, 2, -2, 3, -3, 4, -4)  # residues
HELIX_TURN = 3  # a helix that fits at such an offset slides along its axis, and is said to
SAME_PLACE_A, OTHER_PLACE_A = 2.5, 3.2  # a step to the next residue is 3.8 Å
CLEARLY_BETTER = 3  # times; a strand that lies between two registers has only moved
SHORTEST_REGISTER = 5  # residues
LONGEST_HAIRPIN_LOOP = 12  # residues between two strands that slide together
SWAPPED_A, FAR_A = 3.0, 8.0  # the median distance from the other chain's residues, and from their own place
SHORTEST_SWAP = 6  # residues
SAME_LETTERS = 0.8  # of a part's residues, that another chain must have under the same numbers


@dataclass(frozen=True, eq=False, kw_only=True)
class Register(Moved):
    """A stretch whose residues lie where others, `offset` along the chain, lay before."""

    kind: str = "register"
    offset: int
    is_hairpin: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Swap(Moved):
    """A part whose place in one structure is taken, in the other, by the same residues of the chain `partner`."""

    kind: str = "swap"
    side: str  # "a" or "b": the structure that has that chain
    partner: str


def find_register_shifts(judge: Judge) -> Iterator[Register]:
    result, placed = judge.result, judge.placed_by_chain
    shifts = distances(placed, result.ca_b)
    moved = np.flatnonzero(shifts >= OTHER_PLACE_A)
    if len(moved) < SHORTEST_REGISTER:
        return
    fragment, strands = np.cumsum(~result.follows), []
    for offset in OFFSETS:
        others = np.clip(moved + offset, 0, result.pairs - 1)
        misfit = distances(placed[others], result.ca_b[moved])
        fits = (fragment[others] == fragment[moved]) & (misfit < np.minimum(SAME_PLACE_A, shifts[moved] / 2))
        if fits.sum() < SHORTEST_REGISTER:
            continue
        for strand in stretches(result, moved[fits], bridged=1):
            slides = abs(offset) >= HELIX_TURN and np.mean(judge.setting.helix_of[strand] >= 0) >= 0.5
            own = fits & np.isin(moved, strand)
            is_clear = CLEARLY_BETTER * misfit[own].mean() < shifts[moved[own]].mean()
            if own.sum() >= SHORTEST_REGISTER and is_clear and not slides:
                strands.append((strand, offset))
    strands.sort(key=lambda each: each[0][0])
    while strands:
        indices, offset = strands.pop(0)
        is_hairpin = False
        if strands and strands[0][1] == -offset and strands[0][0][0] - indices[-1] <= LONGEST_HAIRPIN_LOOP + 1:
            last = strands[0][0][-1]
            if result.pairing.chain[last] == result.pairing.chain[indices[0]]:
                indices, is_hairpin = np.arange(indices[0], last + 1), True
                del strands[0]
        if np.sum(shifts[indices] >= judge.limits[indices]) >= MOVED_RESIDUES:
            # It ranks as all that moves with it, since it is what explains that.
            carried = np.isin(result.segment_of, result.segment_of[indices]) & (result.segment_of > 0)
            yield Register(
                residues=judge.labels(indices),
                indices=indices,
                confident=judge.is_mostly_confident(indices),
                weight=float(np.sum(shifts[np.union1d(indices, np.flatnonzero(carried))] ** 2)),
                motion=judge.motion_in_chain(indices),
                offset=offset,
                is_hairpin=is_hairpin,
            )


def as_swap(judge: Judge, finding: Moved) -> Swap | None:
    """The same change as a domain swap, if another chain takes the part's place."""
    result, indices = judge.result, finding.indices
    fit = judge.body_of_chain(indices[0]).fit
    start, end = fit.apply(result.ca_a[indices]), result.ca_b[indices]
    if len(indices) < SHORTEST_SWAP or np.median(distances(start, end)) < FAR_A:
        return None
    own_chain = indices[result.pairing.chain[indices] == result.pairing.chain[indices[0]]]
    start, end = start[: len(own_chain)], end[: len(own_chain)]
    sides = (
        ("b", result.b, result.pairing.index_b, start),
        ("a", result.a, result.pairing.index_a, fit.inverse().apply(end)),
    )
    for side, protein, index, place in sides:
        if partner := _chain_at(protein, index[own_chain], place):
            return Swap(
                residues=finding.residues,
                indices=indices,
                segment=finding.segment,
                confident=finding.confident,
                weight=finding.weight,
                motion=finding.motion,
                side=side,
                partner=partner,
            )
    return None


def _chain_at(protein: Protein, residues: Ints, place: Floats) -> str | None:
    """The other chain that has the same residues in this place."""
    own = protein.chain[residues[0]]
    near = protein.chain[distances(protein.ca, place[len(place) // 2]) < FAR_A]
    word = protein.letters[residues]
    steps = protein.sequence_position[residues] - protein.sequence_position[residues[0]]
    for index in np.setdiff1d(near, own).tolist():
        chain = protein.chains[index]
        # Whatever its numbering, the copy starts where the part does.
        first = chain.sequence_position[distances(chain.ca[:, None], place).argmin(axis=0)] - steps
        wanted = int(np.median(first)) + steps
        rows = np.minimum(np.searchsorted(chain.sequence_position, wanted), len(chain) - 1)
        is_same = (chain.sequence_position[rows] == wanted) & (protein.letters[chain.residues[rows]] == word)
        if is_same.mean() >= SAME_LETTERS and np.median(distances(chain.ca[rows], place)) < SWAPPED_A:
            return chain.name
    return None
