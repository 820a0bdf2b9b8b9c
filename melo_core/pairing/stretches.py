"""Pairs stretches of residues wherever they lie in the two structures.

The best local matches between all chains are paired first, with geometry choosing among copies. What they leave
of each chain takes part in the next round, until nothing matches. So one chain may pair with several, in any order:
a single-chain antibody, a cleaved chain, a fusion and a circular permutant are all the same case.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..base.arrays import Ints, runs
from ..base.geometry import rmsd
from ..structure import Chain, Protein
from ..structure.names import words
from .alignment import Aligner, Alignment
from .assignment import Assigner, Choice, landmark_rows
from .candidates import SHORTEST_STRETCH, Candidate, best_candidates, identify
from .copies import chain_contacts
from .letters import CHANCE_IDENTITY, lacks_sequence
from .matches import MIN_PAIRS, Match
from .selection import Selection
from .sequences import align_sequences

FURTHER_SUBUNIT = 0.8  # of a chain, for it to pair with a chain that already has a copy of it as a partner


class Matcher:
    """The residue pairs between some chains of two proteins, as they are found."""

    def __init__(
        self, a: Protein, b: Protein, chains_a: Sequence[Chain], chains_b: Sequence[Chain], intended: dict[str, str]
    ) -> None:
        self.a, self.b = Selection(a, chains_a), Selection(b, chains_b)
        self.intended = intended  # as `Assigner` takes it
        self.found: list[Match] = []  # they guide the choice among copies

    def pair_stretches(self, aligner: Aligner, realign: Aligner | None = None, whole_only: bool = False) -> None:
        """Pair the best matches that `aligner` finds, and then those of what is left, until none is.

        `realign` then gives the residue pairs of each match by another method.
        """
        failed: set[tuple[int, ...]] = set()
        while candidates := best_candidates(self.a, self.b, aligner, whole_only, failed):
            count = len(self.found)
            for a, b in self._assign(candidates):
                candidate = candidates[a.group]
                if realign is None and a.stretch is candidate.a[0] and b.stretch is candidate.b[0]:
                    self.add(a.stretch, b.stretch, candidate.alignment)
                elif alignments := (realign or aligner)(a.stretch, b.stretch):
                    self.add(a.stretch, b.stretch, _chosen_repeat(alignments, a, b))
            if len(self.found) == count:
                failed |= {identify(candidate.a[0], candidate.b[0]) for candidate in candidates}

    def add(self, a: Chain, b: Chain, alignment: Alignment) -> None:
        if len(alignment):
            self.a.pair(a.residues[alignment.rows_a], self.b, b.residues[alignment.rows_b])
            self.a.partner_chains[a.index].add(b.index)
            self.b.partner_chains[b.index].add(a.index)
            self.found.append(Match(a, b, alignment.rows_a, alignment.rows_b, alignment.method, alignment.related))

    def rmsd(self) -> float:
        paired = self.a.paired
        return rmsd(self.a.protein.ca[paired], self.b.protein.ca[self.a.partner[paired]])

    def matches(self) -> list[Match]:
        """The pairs as ascending stretches in the order of `a`, each with its own part of its two chains."""
        a, b = self.a, self.b
        paired = a.paired
        partner = a.partner[paired]
        rank_in_b = np.cumsum(b.partner >= 0)[partner]
        spans = runs(a.protein.chain[paired], b.protein.chain[partner], rank_in_b - np.arange(len(paired)))
        in_a, in_b = [paired[span] for span in spans], [partner[span] for span in spans]
        longest = {(match.a.index, match.b.index): match for match in sorted(self.found, key=len)}
        matches = []
        for residues_a, residues_b, part_a, part_b in zip(in_a, in_b, _parts(in_a, a), _parts(in_b, b), strict=True):
            if aligned := longest.get((part_a.index, part_b.index)):
                method, related = aligned.method, aligned.related
            elif lacks_sequence(part_a) or lacks_sequence(part_b):  # fragments that geometry placed
                method, related = "structure", False
            else:
                method, related = "sequence", True
            rows_a, rows_b = part_a.residues.searchsorted(residues_a), part_b.residues.searchsorted(residues_b)
            matches.append(Match(part_a, part_b, rows_a, rows_b, method, related))
        return matches

    def _assign(self, candidates: list[Candidate]) -> list[tuple[Choice, Choice]]:
        """The stretches to pair. The group of a choice is the index of its candidate."""
        choices_a, choices_b = [], []
        for group, candidate in enumerate(candidates):
            rows = landmark_rows(len(candidate.alignment))
            choices_a += _choices(candidate.a, group, candidate.alignment.rows_a[rows])
            choices_b += _choices(candidate.b, group, candidate.alignment.rows_b[rows])
        if self._leave_no_choice(candidates):
            return list(zip(choices_a, choices_b, strict=True))
        settled = []
        for number, match in enumerate(self.found):
            rows, group = landmark_rows(len(match)), -1 - number
            # A copy of the stretch, since the rest of the original may still be free.
            a, b = replace(match.a), replace(match.b)
            settled.append((Choice(a, group, match.rows_a[rows]), Choice(b, group, match.rows_b[rows])))
        contacts = chain_contacts(self.a.protein), chain_contacts(self.b.protein)
        assigner = Assigner(choices_a, choices_b, settled, contacts, self.intended)
        return assigner.assign(lambda a, b: self._may_start(candidates[a.group], a.stretch, b.stretch))

    def _leave_no_choice(self, candidates: list[Candidate]) -> bool:
        if any(len(one.a) > 1 or len(one.b) > 1 for one in candidates):
            return False
        are_distinct = len({one.a[0] for one in candidates}) == len({one.b[0] for one in candidates}) == len(candidates)
        return are_distinct and all(self._may_start(one, one.a[0], one.b[0]) for one in candidates)

    def _may_start(self, candidate: Candidate, a: Chain, b: Chain) -> bool:
        """Whether sequence alone justifies the pair. A tail that only another copy resolves must also lie in place."""
        if candidate.is_second_best:
            return False
        pairs = len(candidate.alignment)
        return not (
            _is_part_of_other_copy(pairs, b, self.b, self.a.partner_chains[a.index])
            or _is_part_of_other_copy(pairs, a, self.a, self.b.partner_chains[b.index])
        )


def _is_part_of_other_copy(pairs: int, stretch: Chain, selection: Selection, partners: set[int]) -> bool:
    """Whether so many pairs are only a part of the stretch's chain, and that is a copy of one of the `partners`."""
    chain = selection.by_index[stretch.index]
    if stretch.index in partners or pairs >= FURTHER_SUBUNIT * len(chain):
        return False
    return any(_are_copies(chain, selection.by_index[index]) for index in partners)


def _are_copies(one: Chain, other: Chain) -> bool:
    """Whether two chains are copies of a protein, even if each resolves other parts."""
    first, second = words(one.sequence), words(other.sequence)
    by_chance = len(first) * len(second) * CHANCE_IDENTITY**4
    return len(first & second) >= min(SHORTEST_STRETCH + 2 * by_chance, len(first) / 3, len(second) / 3)


def _choices(kind: list[Chain], group: int, landmarks: Ints) -> list[Choice]:
    """A choice for each stretch that has enough of the landmarks, which are rows of the first."""
    first, *copies = kind
    choices = [Choice(first, group, landmarks)]
    for copy in copies:
        if alignments := align_sequences(first, copy):
            row_in_copy = np.full(len(first), -1)
            row_in_copy[alignments[0].rows_a] = alignments[0].rows_b
            choices.append(Choice(copy, group, row_in_copy[landmarks]))
    return [choice for choice in choices if np.count_nonzero(choice.landmarks >= 0) >= MIN_PAIRS]


def _chosen_repeat(alignments: list[Alignment], a: Choice, b: Choice) -> Alignment:
    """The alignment that pairs most of the landmarks."""
    if len(alignments) == 1:
        return alignments[0]
    wanted = set(zip(a.landmarks.tolist(), b.landmarks.tolist(), strict=True))
    return max(alignments, key=lambda one: len(wanted.intersection(zip(one.rows_a, one.rows_b, strict=True))))


def _parts(stretches: Sequence[Ints], selection: Selection) -> list[Chain]:
    """For each stretch of residues its chain, or its part of a chain that holds several: up to the widest break."""
    by_chain = defaultdict(list)
    for number in sorted(range(len(stretches)), key=lambda number: stretches[number][0]):
        by_chain[int(selection.protein.chain[stretches[number][0]])].append(number)
    parts = {}
    for index, numbers in by_chain.items():
        chain, cuts = selection.by_index[index], [0]
        for before, after in pairwise(numbers):
            last, first = chain.residues.searchsorted([stretches[before][-1], stretches[after][0]])
            cuts.append(last + 1 + np.diff(chain.sequence_position[last : first + 1]).argmax())
        for number, (start, stop) in zip(numbers, pairwise([*cuts, len(chain)]), strict=True):
            parts[number] = chain if len(numbers) == 1 else chain.take(np.arange(start, stop))
    return [parts[number] for number in range(len(stretches))]
