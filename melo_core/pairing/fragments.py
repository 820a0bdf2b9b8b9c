"""Places the fragments that are too short for a sequence alignment, or have no sequence, by numbering and geometry.

A place fits if the fragment lies there as it does among the paired residues around it. Distances judge this,
so nothing is superposed, and a motion elsewhere does not matter.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, Ints, runs
from ..base.geometry import distances
from ..base.lazy import lazy
from ..structure import Chain, Protein
from .evidence import EXACT, LOOSE_END, POCKET_FRAGMENT, SHORTEST_OVERLAP, UNKNOWN, codes, is_tag
from .matches import MIN_PAIRS
from .sequences import SHORTEST_PEPTIDE, known_letters

SURROUNDINGS = 24  # paired residues nearest to a fragment
SAMPLE = 12  # residues that stand for a longer fragment
IN_PLACE = 1.5  # Å, root mean square change of the distances; a helix slipped by one residue changes them by 2
LONGEST_BOND = 4.05  # Å between Cα atoms; a longer step in a cut-out may cross a hairpin
CLEARLY_BETTER = 0.7  # of the next misfit
MOST_STARTS, TRIAL_FRAGMENTS = 24, 20  # places tried for a cut-out's longest fragment, and fragments that judge them
NUMBERED_IDENTITY = 0.75  # of the residues of equal number; a pocket may have mutations
LEAST_PLACED = 0.6  # of a cut-out that only geometry places; less may be chance


@dataclass(frozen=True, eq=False)
class Side:
    """The chains of one structure that are being paired."""

    protein: Protein
    chains: Sequence[Chain]
    partner: Ints  # of each residue of the protein in the other structure, or -1; filled in place

    @lazy
    def residues(self) -> Ints:
        return np.sort(np.concatenate([chain.residues for chain in self.chains]))

    @lazy
    def letters(self) -> Ints:
        letters = np.zeros(len(self.protein), dtype=np.uint8)
        for chain in self.chains:
            letters[chain.residues] = codes(known_letters(chain.sequence))
        return letters

    @lazy
    def fragment(self) -> Ints:
        """For each residue of the protein, a number that only those of one unbroken fragment share."""
        position, chain = self.protein.sequence_position[self.residues], self.protein.chain[self.residues]
        fragment = np.full(len(self.protein), -1)
        fragment[self.residues] = np.cumsum(np.append(False, (np.diff(position) != 1) | (np.diff(chain) != 0)))
        return fragment

    @lazy
    def numbers(self) -> Ints:
        return np.array([key.number for key in self.protein.keys])

    @property
    def free(self) -> Ints:
        return self.residues[self.partner[self.residues] < 0]

    def is_unknown(self, run: Ints) -> bool:
        return bool(np.mean(self.letters[run] == ord(UNKNOWN)) > 0.5)


def place_fragments(a: Side, b: Side) -> tuple[list[Ints], list[Ints]]:
    """Pair what can be placed. Returns, for each side, the fragments that have no certain place."""
    small, large = sorted((a, b), key=lambda side: len(side.residues))
    unplaced: dict[Side, list[Ints]] = {a: [], b: []}
    if _is_cut_out(small):
        unplaced[small] = _place_cut_out(small, large)
    for own, other in ((small, large), (large, small)):
        if len(free := own.free) and len(other.free) and (own.partner >= 0).any():
            loose = [free[run] for run in runs(own.fragment[free], free - np.arange(len(free)))]
            unplaced[own] += [run for run in sorted(loose, key=len, reverse=True) if _stays_unplaced(run, own, other)]
    return unplaced[a], unplaced[b]


def _stays_unplaced(run: Ints, own: Side, other: Side) -> bool:
    """Place one run of unpaired residues. True if it has no sequence, and possible places but no certain one."""
    is_unknown, is_whole = own.is_unknown(run), np.count_nonzero(own.fragment == own.fragment[run[0]]) == len(run)
    is_placeable = is_unknown or len(run) < SHORTEST_OVERLAP
    if not is_placeable or (len(run) <= LOOSE_END and not is_whole) or is_tag(own.letters[run].tobytes().decode()):
        return False
    places = _places(run, own, other, other.free, mismatches=is_whole * len(run) // 4)
    if not len(places):
        return False
    misfit = _misfits(run, places, own, other, own.partner)
    best, *rivals = np.argsort(misfit)[:2]
    fits = misfit[best] < IN_PLACE and all(misfit[best] < CLEARLY_BETTER * misfit[rival] for rival in rivals)
    numbered = np.flatnonzero(_follow_numbering(run, places, own, other)).tolist() if is_whole else []
    # The numbers of residues without a sequence are often made up.
    fitting = [best] if fits or _is_only_place(run, places[best], own, other) else []
    for chosen in (fitting + numbered if is_unknown else numbered + fitting)[:1]:
        own.partner[run], other.partner[places[chosen]] = places[chosen], run
        return False
    return is_unknown and is_whole


def _is_only_place(run: Ints, place: Ints, own: Side, other: Side) -> bool:
    """Whether sequence alone places the run, however far it has moved: in the chain that its own chain pairs with."""
    word, partners = own.letters[run].tobytes(), own.partner[own.protein.chain == own.protein.chain[run[0]]]
    if len(run) < EXACT.score or own.is_unknown(run) or word != other.letters[place].tobytes():
        return False
    chain = other.protein.chain == other.protein.chain[place[0]]
    return bool(chain[partners[partners >= 0]].any()) and other.letters[chain].tobytes().count(word) == 1


def _follow_numbering(run: Ints, places: Ints, own: Side, other: Side) -> Bools:
    """Whether each place continues the numbering of the nearest paired residue of the chain."""
    paired = np.flatnonzero((own.partner >= 0) & (own.protein.chain == own.protein.chain[run[0]]))
    follows = np.zeros(len(places), dtype=bool)
    for neighbour in (*paired[paired < run[0]][-1:], *paired[paired > run[0]][:1]):
        steps, partner = own.numbers[run] - own.numbers[neighbour], own.partner[neighbour]
        if np.any(steps != run - neighbour):  # numbers that run on over a break say nothing
            in_chain = other.protein.chain[places[:, 0]] == other.protein.chain[partner]
            follows |= in_chain & np.all(other.numbers[places] - other.numbers[partner] == steps, axis=1)
    return follows


def _places(run: Ints, own: Side, other: Side, among: Ints, mismatches: int = 0) -> Ints:
    """The (places, len(run)) unbroken stretches of the residues `among` whose letters allow the run."""
    count, length = max(len(among) - len(run) + 1, 0), len(run)
    first, last = among[:count], among[length - 1 :]
    starts = first[(last - first == length - 1) & (other.fragment[first] == other.fragment[last])]
    differing = np.zeros(len(starts), dtype=int)
    for step in np.flatnonzero(own.letters[run] != ord(UNKNOWN)).tolist():
        differing += other.letters[starts + step] != own.letters[run[step]]
        starts, differing = starts[differing <= mismatches], differing[differing <= mismatches]
    return starts[:, None] + np.arange(length)


def _misfits(run: Ints, places: Ints, own: Side, other: Side, partner: Ints) -> Floats:
    """For each place, the change in Å of the run's distances to itself and to the paired residues around it."""
    ca, other_ca = own.protein.ca, other.protein.ca
    sample = np.unique(np.arange(SAMPLE) * (len(run) - 1) // (SAMPLE - 1))
    paired = np.flatnonzero(partner >= 0)
    around = paired[np.argsort(distances(ca[paired], ca[run].mean(axis=0)))[:SURROUNDINGS]]
    before = distances(ca[run[sample], None], ca[np.append(run[sample], around)])
    misfits = []
    for some in np.array_split(places[:, sample], len(places) // 1000 + 1):
        ends = np.hstack([some, np.broadcast_to(partner[around], (len(some), len(around)))])
        after = distances(other_ca[some][:, :, None], other_ca[ends][:, None])
        misfits.append(np.sqrt(np.mean((after - before) ** 2, axis=(1, 2))))
    return np.concatenate(misfits)


def is_pocket(side: Side) -> bool:
    """Whether the structure is cut into short fragments."""
    fragments = side.fragment[side.residues[-1]] + 1
    return bool(fragments > len(side.chains) and len(side.residues) < POCKET_FRAGMENT * fragments)


def _pair_by_number(own: Side, other: Side) -> bool:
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
    paired = np.flatnonzero(partner >= 0)
    own.partner[:], other.partner[:] = partner, -1
    other.partner[partner[paired]] = paired
    return True


def _by_best_offset(residues: Ints, others: Ints, own: Side, other: Side) -> Ints:
    """Each residue's partner among `others`, or -1, at the offset in numbering that pairs most identical letters."""
    in_own, in_other = np.nonzero(own.letters[residues, None] == other.letters[others])
    votes = Counter((other.numbers[others[in_other]] - own.numbers[residues[in_own]]).tolist())
    offset = max(votes, key=votes.__getitem__, default=0)
    if votes[offset] < SHORTEST_PEPTIDE or votes[offset] == votes[0]:  # among all offsets, a few agree by chance
        offset = 0
    keys, other_keys = own.protein.keys, other.protein.keys
    by_number = {(other_keys[index].number - offset, other_keys[index].insertion): index for index in others.tolist()}
    return np.array([by_number.pop((keys[index].number, keys[index].insertion), -1) for index in residues.tolist()])


def _is_identical(residues: Ints, partners: Ints, own: Side, other: Side) -> Bools:
    letters = own.letters[residues]
    return (partners >= 0) & (letters == other.letters[partners]) & (letters != ord(UNKNOWN))


def _in_order(run: Ints, places: Ints, own: Side, other: Side, partner: Ints) -> Ints:
    """The places that keep the order of the fragments that are placed already in the same two chains."""
    placed = np.flatnonzero((partner >= 0) & (own.protein.chain == own.protein.chain[run[0]]))
    starts = places[:, :1]
    is_same_chain = other.protein.chain[starts] == other.protein.chain[partner[placed]]
    is_reversed = (starts < partner[placed]) != (run[0] < placed)
    return places[~np.any(is_same_chain & is_reversed, axis=1)]


def _is_cut_out(side: Side) -> bool:
    """Whether the structure is all short fragments, other than whole peptides that are paired already."""
    fragments = side.fragment[side.residues[-1]] + 1
    is_short = len(side.residues) < POCKET_FRAGMENT * fragments
    return bool(is_short and (fragments > len(side.chains) or len(side.free)))


def _place_cut_out(own: Side, other: Side) -> list[Ints]:
    """Place a pocket as a whole, since letters may have put its fragments in different repeats or subunits.

    The longest fragment is tried at each of its places, and the others follow by geometry. One that fits nowhere
    has moved, and keeps the place that its sequence or numbering gave it.
    """
    has_numbering = _pair_by_number(own, other)
    residues, proposed = own.residues, own.partner.copy()
    shift = np.where(proposed[residues] >= 0, proposed[residues] - residues, len(other.partner))
    ca = own.protein.ca[residues]
    stretched = np.cumsum(np.append(False, distances(ca[1:], ca[:-1]) > LONGEST_BOND))
    fragments = sorted((residues[run] for run in runs(own.fragment[residues], shift, stretched)), key=len, reverse=True)
    is_numbered = [has_numbering and proposed[run[0]] >= 0 for run in fragments]
    if all(is_numbered) and len(other.chains) == 1:
        return []
    options = []
    for run, numbered in zip(fragments, is_numbered, strict=True):
        places = _places(run, own, other, other.residues, len(run) // 4)
        places = places[other.numbers[places[:, 0]] == other.numbers[proposed[run[0]]]] if numbered else places
        options.append((run, np.vstack([proposed[run], places]) if proposed[run[0]] >= 0 else places))
    options = [(run, places) for run, places in options if len(places)]
    if not options:
        return []

    longest, starts = options[0]
    misfit = _misfits(longest, starts, own, other, np.full(len(proposed), -1))
    misfit[0] *= proposed[longest[0]] < 0
    starts = starts[np.argsort(misfit, kind="stable")[:MOST_STARTS]]
    costs = np.array([_grown([(longest, start[None]), *options[1:TRIAL_FRAGMENTS]], own, other)[1] for start in starts])
    start = starts[
        np.argmax(CLEARLY_BETTER * costs <= costs.min() + 1e-3) if proposed[longest[0]] >= 0 else costs.argmin()
    ]
    partner = _grown([(longest, start[None]), *options[1:]], own, other)[0]

    numbered_starts = {int(run[0]) for run, numbered in zip(fragments, is_numbered, strict=True) if numbered}
    stays = np.array_equal(start, proposed[longest])
    for run, places in options:
        if partner[run[0]] < 0 and (len(run) >= LOOSE_END or run[0] in numbered_starts):
            places = _in_order(run, places[~np.isin(places, partner).any(axis=1)], own, other, partner)
            exact = places[np.all(other.letters[places] == own.letters[run], axis=1)]
            if stays and len(places) and np.array_equal(places[0], proposed[run]):
                partner[run] = places[0]
            elif len(exact) and (proposed >= 0).any() and np.ptp(other.numbers[exact[:, 0]]) == 0:
                partner[run] = exact[_misfits(run, exact, own, other, partner).argmin()]
    paired = np.flatnonzero(partner >= 0)
    is_few = len(paired) < LEAST_PLACED * len(residues) or (len(fragments) > 1 and len(paired) < SHORTEST_PEPTIDE)
    if (proposed >= 0).any() or not is_few:
        own.partner[:], other.partner[:] = partner, -1
        other.partner[partner[paired]] = paired
    return [run for run, _ in options]


def _grown(options: list[tuple[Ints, Ints]], own: Side, other: Side) -> tuple[Ints, float]:
    """Give each fragment in turn the free place that fits best, if one does. Returns the pairs and their misfit."""
    partner, cost = np.full(len(own.partner), -1), 0.0
    is_taken = np.zeros(len(other.partner), dtype=bool)
    for run, places in options:
        places = _in_order(run, places[~is_taken[places].any(axis=1)], own, other, partner)
        misfit = _misfits(run, places, own, other, partner).tolist()
        # With nothing placed around them, a few residues fit anywhere.
        is_checked = run is options[0][0] or len(run) >= SHORTEST_PEPTIDE or is_taken.any()
        least = min([*misfit, IN_PLACE]) if is_checked else IN_PLACE
        if least < IN_PLACE:
            place = places[misfit.index(least)]
            partner[run], is_taken[place] = place, True
        cost += len(run) * least
    return partner, cost
