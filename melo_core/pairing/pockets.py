"""Places a pocket as a whole, since letters may have put its fragments in different repeats or subunits.

The longest fragment is tried at each of its places, and the others follow by geometry. One that fits nowhere has
moved, and keeps the place that its sequence or numbering gave it.
"""

from collections import Counter

import numpy as np

from ..base.arrays import Bools, Ints, runs
from ..base.geometry import distances
from .letters import SHORTEST_PEPTIDE, UNKNOWN
from .matches import MIN_PAIRS
from .places import CLEARLY_BETTER, IN_PLACE, LETTERS_PER_MUTATION, find_places, misfits
from .selection import Selection

LONGEST_BOND = 4.05  # Å between Cα atoms; a longer step in a pocket may cross a hairpin
MOST_STARTS, TRIAL_FRAGMENTS = 24, 20  # places tried for the longest fragment, and fragments that judge them
NUMBERED_IDENTITY = 0.75  # of the residues of equal number; a pocket may have mutations
LEAST_PLACED = 0.6  # of a pocket that only geometry places; less may be chance
SHORTEST_MOVED = 3  # residues whose letters keep a fragment in a place where it does not fit
ROUNDING = 1e-3  # of a cost

Options = list[tuple[Ints, Ints]]  # fragments, the longest first, each with its places


def place_pocket(own: Selection, other: Selection) -> list[Ints]:
    """Pair the fragments of `own` anew. Returns those that have any possible place."""
    is_numbered = _pair_by_number(own, other)
    if is_numbered and not len(own.free) and len(other.chains) == 1:
        return []
    fragments = _fragments(own)
    options = [(fragment, _places(fragment, own, other, is_numbered)) for fragment in fragments]
    options = [(fragment, places) for fragment, places in options if len(places)]
    if not options:
        return []
    longest, start = options[0][0], _best_start(options, own, other)
    partner, _ = _grow([(longest, start[None]), *options[1:]], own, other)
    if len(own.paired):
        _place_moved(options, own, other, partner, is_numbered)
    placed = np.count_nonzero(partner >= 0)
    is_chance = placed < LEAST_PLACED * len(own.residues) or (len(fragments) > 1 and placed < SHORTEST_PEPTIDE)
    if len(own.paired) or not is_chance:
        own.replace_pairs(other, partner)
    return [fragment for fragment, _ in options]


def _fragments(own: Selection) -> list[Ints]:
    """The unbroken runs, the longest first, cut where their present partners have a gap."""
    residues = own.residues
    partners, ca = own.partner[residues], own.protein.ca[residues]
    long_steps = np.cumsum(np.append(False, distances(ca[1:], ca[:-1]) > LONGEST_BOND))
    offsets = np.where(partners >= 0, partners - residues, np.inf)
    return sorted((residues[run] for run in runs(own.fragment[residues], offsets, long_steps)), key=len, reverse=True)


def _places(fragment: Ints, own: Selection, other: Selection, is_numbered: bool) -> Ints:
    """The fragment's present place first. Numbering leaves only the same place in other subunits."""
    places = find_places(fragment, own, other, other.residues, len(fragment) // LETTERS_PER_MUTATION)
    present = own.partner[fragment]
    if present[0] < 0:
        return places
    if is_numbered:
        places = places[other.numbers[places[:, 0]] == other.numbers[present[0]]]
    return np.vstack([present, places])


def _best_start(options: Options, own: Selection, other: Selection) -> Ints:
    """The place of the longest fragment from which the others fit best. Its present place wins a near tie."""
    longest, places = options[0]
    has_place = own.partner[longest[0]] >= 0
    misfit = misfits(longest, places, own, other, np.full(len(own.partner), -1))
    if has_place:
        misfit[0] = 0
    starts = places[np.argsort(misfit, kind="stable")[:MOST_STARTS]]
    costs = np.array([_grow([(longest, start[None]), *options[1:TRIAL_FRAGMENTS]], own, other)[1] for start in starts])
    if has_place:
        return starts[np.argmax(CLEARLY_BETTER * costs <= costs.min() + ROUNDING)]
    return starts[costs.argmin()]


def _grow(options: Options, own: Selection, other: Selection) -> tuple[Ints, float]:
    """Give each fragment in turn the place that fits best, if one does. Returns the pairs and their misfit."""
    partner, cost = np.full(len(own.partner), -1), 0.0
    for number, (fragment, places) in enumerate(options):
        least = IN_PLACE
        # With nothing placed around them, a few residues fit anywhere.
        if number == 0 or len(fragment) >= SHORTEST_PEPTIDE or (partner >= 0).any():
            places = _available(fragment, places, own, other, partner)
            misfit = misfits(fragment, places, own, other, partner)
            least = misfit.min(initial=IN_PLACE)
            if least < IN_PLACE:
                partner[fragment] = places[misfit.argmin()]
        cost += len(fragment) * least
    return partner, cost


def _place_moved(options: Options, own: Selection, other: Selection, partner: Ints, is_numbered: bool) -> None:
    """Add to `partner` the fragments that fit nowhere: in their present place, or the only one with their letters."""
    longest = options[0][0]
    has_other_start = partner[longest[0]] >= 0 and partner[longest[0]] != own.partner[longest[0]]
    for fragment, places in options:
        present = own.partner[fragment]
        if partner[fragment[0]] >= 0 or not (len(fragment) >= SHORTEST_MOVED or (is_numbered and present[0] >= 0)):
            continue
        places = _available(fragment, places, own, other, partner)
        identical = places[np.all(other.letters[places] == own.letters[fragment], axis=1)]
        if not has_other_start and len(places) and np.array_equal(places[0], present):
            partner[fragment] = present
        elif len(set(other.numbers[identical[:, 0]])) == 1:  # perhaps in several subunits
            partner[fragment] = identical[misfits(fragment, identical, own, other, partner).argmin()]


def _available(fragment: Ints, places: Ints, own: Selection, other: Selection, partner: Ints) -> Ints:
    """The places that are free, and keep the order of the fragments that are placed already in the same two chains."""
    placed = np.flatnonzero(partner >= 0)
    is_taken = np.zeros(len(other.partner), dtype=bool)
    is_taken[partner[placed]] = True
    places = places[~is_taken[places].any(axis=1)]
    placed = placed[own.protein.chain[placed] == own.protein.chain[fragment[0]]]
    starts = places[:, :1]
    is_same_chain = other.protein.chain[starts] == other.protein.chain[partner[placed]]
    is_reversed = (starts < partner[placed]) != (fragment[0] < placed)
    return places[~np.any(is_same_chain & is_reversed, axis=1)]


def _pair_by_number(own: Selection, other: Selection) -> bool:
    """Pair a pocket by its numbers if, at some offset, they name the same amino acids in the other structure."""
    is_break = (np.diff(own.fragment[own.residues]) > 0) & (np.diff(own.protein.chain[own.residues]) == 0)
    if np.any(is_break & (np.diff(own.numbers[own.residues]) == 1)):
        return False  # numbers that run on over a break say nothing
    partner = np.full(len(own.partner), -1)
    for chain in own.chains:
        # In a tie, the chain that the letters chose comes first, and then the namesake.
        proposed = own.partner[chain.residues]
        chosen = set(other.protein.chain[proposed[proposed >= 0]].tolist())
        candidates = sorted(other.chains, key=lambda one: (one.index not in chosen, one.name != chain.name))
        free = [one.residues[~np.isin(one.residues, partner)] for one in candidates]
        found = [_by_best_offset(chain.residues, residues, own, other) for residues in free]
        partner[chain.residues] = max(found, key=lambda one: _is_identical(chain.residues, one, own, other).sum())
    is_same = _is_identical(own.residues, partner[own.residues], own, other)
    is_paired = partner[own.residues] >= 0
    if is_same.sum() < max(MIN_PAIRS, NUMBERED_IDENTITY * is_paired.sum(), len(own.residues) / 2):
        return False
    for run in runs(own.fragment[own.residues]):  # beyond an insertion, the offset is another
        if np.sum(is_paired[run] & ~is_same[run]) > max(1, len(run) / 2):
            partner[own.residues[run]] = -1
    own.replace_pairs(other, partner)
    return True


def _by_best_offset(residues: Ints, others: Ints, own: Selection, other: Selection) -> Ints:
    """Each residue's partner among `others`, or -1, at the offset in numbering that pairs most identical letters."""
    in_own, in_other = np.nonzero(own.letters[residues, None] == other.letters[others])
    votes = Counter((other.numbers[others[in_other]] - own.numbers[residues[in_own]]).tolist())
    offset = max(votes, key=votes.__getitem__, default=0)
    if votes[offset] < SHORTEST_PEPTIDE or votes[offset] == votes[0]:  # among all offsets, a few agree by chance
        offset = 0
    keys, other_keys = own.protein.keys, other.protein.keys
    by_number = {(other_keys[index].number - offset, other_keys[index].insertion): index for index in others.tolist()}
    return np.array([by_number.pop((keys[index].number, keys[index].insertion), -1) for index in residues.tolist()])


def _is_identical(residues: Ints, partners: Ints, own: Selection, other: Selection) -> Bools:
    letters = own.letters[residues]
    return (partners >= 0) & (letters == other.letters[partners]) & (letters != ord(UNKNOWN))
