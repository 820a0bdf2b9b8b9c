"""Places the fragments that are too short for a sequence alignment, or have no sequence, by numbering and geometry."""

import numpy as np

from ..base.arrays import Ints, runs
from .anchors import EXACT
from .evidence import LOOSE_END
from .letters import SHORTEST_OVERLAP, UNKNOWN, is_tag
from .matches import POCKET_FRAGMENT, is_pocket
from .places import CLEARLY_BETTER, IN_PLACE, LETTERS_PER_MUTATION, find_places, misfits
from .pockets import place_pocket
from .selection import Selection


def place_fragments(a: Selection, b: Selection) -> tuple[list[Ints], list[Ints]]:
    """Pair what can be placed. Returns the fragments of each that had no certain place; some residues may have one."""
    small, large = sorted((a, b), key=lambda selection: len(selection.residues))
    unplaced: dict[Selection, list[Ints]] = {a: [], b: []}
    is_free_peptide = len(small.free) and len(small.residues) < POCKET_FRAGMENT * len(small.chains)
    if is_pocket(small.chains) or is_free_peptide:
        unplaced[small] = place_pocket(small, large)
    for own, other in ((small, large), (large, small)):
        if len(own.paired) and len(other.free):
            unplaced[own] += _place_free_runs(own, other)
    return unplaced[a], unplaced[b]


def _place_free_runs(own: Selection, other: Selection) -> list[Ints]:
    """Returns the whole fragments without a sequence that have possible places, but no certain one."""
    free, unplaced = own.free, []
    free_runs = [free[span] for span in runs(own.fragment[free], free - np.arange(len(free)))]
    for run in sorted(free_runs, key=len, reverse=True):
        is_unknown = np.mean(own.letters[run] == ord(UNKNOWN)) > 0.5
        is_whole = np.count_nonzero(own.fragment == own.fragment[run[0]]) == len(run)
        could_have_aligned = len(run) >= SHORTEST_OVERLAP and not is_unknown
        is_loose_end = len(run) <= LOOSE_END and not is_whole
        if could_have_aligned or is_loose_end or is_tag(own.letters[run].tobytes().decode()):
            continue
        mismatches = len(run) // LETTERS_PER_MUTATION if is_whole else 0
        places = find_places(run, own, other, other.free, mismatches)
        if not len(places):
            continue
        by_geometry = _by_geometry(run, places, own, other, may_have_moved=not is_unknown)
        by_numbering = _by_numbering(run, places, own, other) if is_whole else []
        # The numbers of residues without a sequence are often made up.
        chosen = (by_geometry or by_numbering) if is_unknown else (by_numbering or by_geometry)
        if chosen:
            own.pair(run, other, places[chosen[0]])
        elif is_unknown and is_whole:
            unplaced.append(run)
    return unplaced


def _by_geometry(run: Ints, places: Ints, own: Selection, other: Selection, may_have_moved: bool) -> list[int]:
    """The place that fits best, if it fits clearly, or if its letters leave no doubt; or none."""
    misfit = misfits(run, places, own, other, own.partner)
    best, *others = np.argsort(misfit).tolist()
    is_clear = not others or misfit[best] < CLEARLY_BETTER * misfit[others[0]]
    if (misfit[best] < IN_PLACE and is_clear) or (may_have_moved and _is_only_place(run, places[best], own, other)):
        return [best]
    return []


def _is_only_place(run: Ints, place: Ints, own: Selection, other: Selection) -> bool:
    """Whether sequence alone places the run, however far it has moved: in the chain that its own chain pairs with."""
    word = own.letters[run].tobytes()
    if len(run) < EXACT.score or word != other.letters[place].tobytes():
        return False
    in_chain = other.protein.chain == other.protein.chain[place[0]]
    is_partner_chain = in_chain[own.partner[_paired_in_chain(run, own)]].any()
    return bool(is_partner_chain) and other.letters[in_chain].tobytes().count(word) == 1


def _by_numbering(run: Ints, places: Ints, own: Selection, other: Selection) -> list[int]:
    """The places that continue the numbering of the paired residue before or after the run."""
    paired = _paired_in_chain(run, own)
    before, after = paired[paired < run[0]], paired[paired > run[0]]
    follows = np.zeros(len(places), dtype=bool)
    for neighbour in (*before[-1:], *after[:1]):
        steps, partner = own.numbers[run] - own.numbers[neighbour], own.partner[neighbour]
        if np.any(steps != run - neighbour):  # numbers that run on over a break say nothing
            in_chain = other.protein.chain[places[:, 0]] == other.protein.chain[partner]
            follows |= in_chain & np.all(other.numbers[places] - other.numbers[partner] == steps, axis=1)
    return np.flatnonzero(follows).tolist()


def _paired_in_chain(run: Ints, own: Selection) -> Ints:
    paired = own.paired
    return paired[own.protein.chain[paired] == own.protein.chain[run[0]]]
