"""Pairs stretches of residues wherever they lie in the two structures.

The best local matches between all chains are paired first, with geometry choosing among copies. What they leave
of each chain takes part in the next round, until nothing matches. So one chain may pair with several, in any order:
a single-chain antibody, a cleaved chain, a fusion and a circular permutant are all the same case.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..base import progress
from ..base.arrays import Ints, runs
from ..base.geometry import rmsd
from ..structure import Chain, Protein
from ..structure.names import words
from . import folds, shapes
from .alignment import Alignment
from .assignment import CLEARLY_BETTER_ALONE, Assigner, Slot, landmark_rows
from .copies import chain_contacts, merged_chains, sort_into_kinds
from .evidence import CHANCE_IDENTITY, SAME_PROTEIN, SHORTEST_OVERLAP, is_tag
from .fit import fitting_pairs, without_unlike_domains
from .fragments import Side, is_pocket, place_fragments
from .fusions import misplaced_partners
from .matches import MIN_PAIRS, Match
from .sequences import SHORTEST_PEPTIDE, TIE, align_copies, align_regardless, align_sequences, lacks_sequence

SHORTEST_STRETCH = 20  # residues; a shorter part of a chain is placed by geometry, since motifs recur
LIKE_LENGTH = 0.6  # of the longest chain, for another to be assigned along with it
FURTHER_SUBUNIT = 0.8  # of a chain, for it to pair with a chain that already has a copy of it as a partner
HOMOLOGUE = 0.8  # identity; under it, a match is of another protein
EXACT = 0.01  # Å; an RMSD that only rounding makes

Aligner = Callable[[Chain, Chain], list[Alignment]]


@dataclass(frozen=True, eq=False)
class _Candidate:
    """Any of the stretches `a` may pair with any of `b`. `alignment` is of the first, and longest, of each."""

    a: list[Chain]
    b: list[Chain]
    alignment: Alignment
    is_second_best: bool  # a homologue, where one of the chains has met its own protein


class Matcher:
    """The residue pairs between some chains of two proteins, as they are found."""

    def __init__(
        self,
        a: Protein,
        b: Protein,
        chains_a: Sequence[Chain],
        chains_b: Sequence[Chain],
        intended: dict[str, str] | None = None,
    ) -> None:
        self._intended = intended or {}
        self.a, self.b = Side(a, chains_a, np.full(len(a), -1)), Side(b, chains_b, np.full(len(b), -1))
        self.unplaced: tuple[list[Ints], list[Ints]] = ([], [])  # fragments; some of their residues may have paired
        self._whole = [{chain.index: chain for chain in chains} for chains in (chains_a, chains_b)]
        self._cuts = (np.zeros(len(a), dtype=bool), np.zeros(len(b), dtype=bool))  # residues that start a new piece
        self._settled: list[Match] = []
        self._partners: tuple[dict[int, set[int]], ...] = (defaultdict(set), defaultdict(set))
        self._has_own_protein: tuple[set[int], set[int]] = (set(), set())

    def pair(self, align: str) -> list[Match]:
        """Pair all that belongs together, by the method that the option `align` names."""
        if align == "structure":
            if len(self.a.chains) + len(self.b.chains) > 2:
                self._rounds(_trusted, realign=_by_structure, whole_only=True)
        else:
            self._by_sequence(_trusted if align == "auto" else align_sequences)
            if align == "auto" and any(map(lacks_sequence, self._pieces(self.a) + self._pieces(self.b))):
                self._rounds(self._by_shape)
            self.unplaced = place_fragments(self.a, self.b)
        paired = np.count_nonzero(self.a.partner >= 0)
        # Beside chains that pair by sequence, those of like fold are different subunits. A peptide does not count.
        may_use_folds = align == "structure" or (align == "auto" and paired < SHORTEST_OVERLAP)
        if may_use_folds and len(self.a.chains) + len(self.b.chains) > 2:
            if align == "structure":
                self._rounds(_by_fold, whole_only=True)
            elif not paired or folds.can_align_structures(*(max(side.chains, key=len) for side in (self.a, self.b))):
                self._rounds(_like_domains_by_fold, whole_only=True)
        if not np.any(self.a.partner >= 0):
            self._pair_least_unlike(align)
        matches = self.matches()
        partners = misplaced_partners(self.a.protein, self.b.protein, matches)
        for match in partners:
            self.a.partner[match.a.residues] = self.b.partner[match.b.residues] = -1
        return self.matches() if partners else matches

    def pair_beside(self, settled: Sequence[Match]) -> list[Match]:
        """Pair by sequence, with the matches of other chains as a guide among copies."""
        self._settled += settled
        self._rounds(_trusted)
        return self.matches()

    def matches(self) -> list[Match]:
        """The pairs as ascending stretches in the order of `a`, each with its own part of its two chains."""
        a, b = self.a, self.b
        paired = np.flatnonzero(a.partner >= 0)
        partner = a.partner[paired]
        rank = np.cumsum(b.partner >= 0)[partner] - np.arange(len(paired))
        stretches = [paired[run] for run in runs(a.protein.chain[paired], b.protein.chain[partner], rank)]
        parts_a = _divided(stretches, a.protein, self._whole[0])
        parts_b = _divided([a.partner[stretch] for stretch in stretches], b.protein, self._whole[1])
        sources = defaultdict(list)
        for match in self._settled:
            sources[match.a.index, match.b.index].append(match)
        matches = []
        for stretch, part_a, part_b in zip(stretches, parts_a, parts_b, strict=True):
            source = max(sources[part_a.index, part_b.index], key=len, default=None)
            is_named = not (lacks_sequence(part_a) or lacks_sequence(part_b))
            method, related = (
                (source.method, source.related) if source else (("structure", "sequence")[is_named], is_named)
            )
            rows_a, rows_b = part_a.residues.searchsorted(stretch), part_b.residues.searchsorted(a.partner[stretch])
            matches.append(Match(part_a, part_b, rows_a, rows_b, method, related))
        return matches

    def _by_sequence(self, aligner: Aligner) -> None:
        """Copies under one label may come in another order in each file: then try those chains cut at their breaks.

        No other chain is cut, since a part that lies in the place of another chain's has swapped, which is a change.
        """
        self._rounds(aligner)
        merged = [merged_chains(side.protein, side.chains) for side in (self.a, self.b)]
        if not (all(merged) and self._settled) or (misfit := self._rmsd()) <= EXACT:
            return
        trial = Matcher(self.a.protein, self.b.protein, self.a.chains, self.b.chains, self._intended)
        for is_cut, chains in zip(trial._cuts, merged, strict=True):
            is_cut[[start for chain in chains for start in _starts_after_breaks(chain)]] = True
        trial._rounds(aligner)
        is_complete = trial._settled and len(trial.a.free) <= len(self.a.free) + SHORTEST_STRETCH
        if is_complete and trial._rmsd() < CLEARLY_BETTER_ALONE * misfit:
            vars(self).update(vars(trial))

    def _by_shape(self, a: Chain, b: Chain) -> list[Alignment]:
        if not (lacks_sequence(a) or lacks_sequence(b)):
            return []
        return shapes.align_shapes(a, b, self.a.numbers[a.residues], self.b.numbers[b.residues])

    def _rmsd(self) -> float:
        paired = np.flatnonzero(self.a.partner >= 0)
        return rmsd(self.a.protein.ca[paired], self.b.protein.ca[self.a.partner[paired]])

    def _rounds(self, aligner: Aligner, realign: Aligner | None = None, whole_only: bool = False) -> None:
        """Pair the best matches that `aligner` finds, and then those of what is left, until none is."""
        fruitless: set[tuple] = set()
        while (pieces_a := self._pieces(self.a, whole_only)) and (pieces_b := self._pieces(self.b, whole_only)):
            candidates = _compatible(list(self._candidates(pieces_a, pieces_b, aligner, fruitless)))
            if not candidates:
                return
            count = len(self._settled)
            for candidate, a, b, marks in self._assigned(candidates):
                is_aligned = realign is None and a is candidate.a[0] and b is candidate.b[0]
                found = [candidate.alignment] if is_aligned else (realign or aligner)(a, b)
                if found:
                    self._add(a, b, _nearest(found, marks))
            if len(self._settled) == count:
                fruitless |= {_key(candidate.a[0], candidate.b[0]) for candidate in candidates}

    def _pieces(self, side: Side, whole_only: bool = False) -> list[Chain]:
        """The unpaired chains, and the unpaired stretches of the others."""
        pieces, is_cut = [], self._cuts[side is self.b]
        for chain in side.chains:
            free = np.flatnonzero(side.partner[chain.residues] < 0)
            if len(free) == len(chain) and not is_cut[chain.residues].any():
                pieces.append(chain)
            elif len(free) >= SHORTEST_PEPTIDE and not whole_only:
                stretches = runs(free - np.arange(len(free)), np.cumsum(is_cut[chain.residues])[free])
                pieces += [chain.take(free[run]) for run in stretches if len(run) >= SHORTEST_PEPTIDE]
        return pieces

    def _candidates(
        self, pieces_a: list[Chain], pieces_b: list[Chain], aligner: Aligner, fruitless: set[tuple]
    ) -> Iterator[_Candidate]:
        is_single = len(pieces_a) == len(pieces_b) == 1
        kinds_a, kinds_b = ([own] if is_single else sort_into_kinds(own, LIKE_LENGTH) for own in (pieces_a, pieces_b))
        pairs = [
            (a, b)
            for a in kinds_a
            for b in kinds_b
            if _key(a[0], b[0]) not in fruitless and self._is_enough(a, b, min(len(a[0]), len(b[0])))
        ]
        found = []
        for a, b in _without_needless(pairs) if len(pairs) > 1 else pairs:
            progress.step("Aligning sequences")
            for alignment in aligner(a[0], b[0]):
                is_short = len(alignment) < SHORTEST_OVERLAP
                if len(alignment) < MIN_PAIRS or not self._is_enough(a, b, len(alignment)):
                    continue
                if is_short and len(self._whole_lengths(a, b)) < 2 and _says_nothing(a[0].take(alignment.rows_a)):
                    continue
                found.append((a, b, alignment))
                if alignment.related and alignment.identity >= SAME_PROTEIN and not is_short:
                    for known, kind in zip(self._has_own_protein, (a, b), strict=True):
                        known.update(piece.index for piece in kind)
        for a, b, alignment in found:
            has_better = a[0].index in self._has_own_protein[0] or b[0].index in self._has_own_protein[1]
            yield _Candidate(a, b, alignment, has_better and alignment.identity < HOMOLOGUE)

    def _is_enough(self, a: list[Chain], b: list[Chain], pairs: int) -> bool:
        """Whether so many pairs make a match: a stretch of some length, or most of a whole chain."""
        if pairs >= SHORTEST_STRETCH:
            return True
        whole = self._whole_lengths(a, b)
        return len(whole) == 2 or any(pairs >= 0.75 * length for length in whole)

    def _whole_lengths(self, a: list[Chain], b: list[Chain]) -> list[int]:
        """The lengths of those of the two kinds that are whole chains."""
        firsts = zip((a[0], b[0]), self._whole, strict=True)
        return [len(piece) for piece, chains in firsts if piece is chains[piece.index]]

    def _assigned(self, candidates: list[_Candidate]) -> list[tuple[_Candidate, Chain, Chain, Ints]]:
        """The stretches to pair, each with the (2, landmarks) rows that tell which repeat is meant."""
        if all(len(one.a) == len(one.b) == 1 and self._may_start(one, one.a[0], one.b[0]) for one in candidates):
            pieces = [piece for one in candidates for piece in (("a", one.a[0]), ("b", one.b[0]))]
            if len(set(pieces)) == len(pieces):
                return [(one, one.a[0], one.b[0], np.zeros((2, 0), dtype=int)) for one in candidates]
        slots: tuple[list[Slot], list[Slot]] = ([], [])
        for number, match in enumerate(self._settled):
            rows = landmark_rows(len(match))
            # Each slot gets a piece of its own, since a piece stands for what is used up.
            slots[0].append(Slot(replace(match.a), -1 - number, match.rows_a[rows]))
            slots[1].append(Slot(replace(match.b), -1 - number, match.rows_b[rows]))
        for group, one in enumerate(candidates):
            rows = landmark_rows(len(one.alignment))
            for own, kind, marks in zip(
                slots, (one.a, one.b), (one.alignment.rows_a, one.alignment.rows_b), strict=True
            ):
                own += [Slot(piece, group, _same_rows(kind[0], piece, marks[rows])) for piece in kind]
        contacts = chain_contacts(self.a.protein), chain_contacts(self.b.protein)
        usable = ([slot for slot in own if np.count_nonzero(slot.rows >= 0) >= MIN_PAIRS] for own in slots)
        pairs = Assigner(next(usable), next(usable), contacts, len(self._settled), self._intended).assign(
            lambda a, b: self._may_start(candidates[a.group], a.piece, b.piece)
        )
        return [(candidates[a.group], a.piece, b.piece, np.array([a.rows, b.rows])) for a, b in pairs]

    def _may_start(self, candidate: _Candidate, a: Chain, b: Chain) -> bool:
        """Whether sequence alone justifies the pair. A tail that only another copy resolves must also lie in place."""
        if candidate.is_second_best:
            return False
        for partners, chains, own, other in zip(self._partners, self._whole[::-1], (a, b), (b, a), strict=True):
            known, chain = partners.get(own.index, ()), chains[other.index]
            is_part = other.index not in known and len(candidate.alignment) < FURTHER_SUBUNIT * len(chain)
            if is_part and any(_overlap(chain, chains[index]) for index in known):
                return False
        return True

    def _add(self, a: Chain, b: Chain, alignment: Alignment) -> None:
        if len(alignment):
            in_a, in_b = a.residues[alignment.rows_a], b.residues[alignment.rows_b]
            self.a.partner[in_a], self.b.partner[in_b] = in_b, in_a
            self._settled.append(Match(a, b, alignment.rows_a, alignment.rows_b, alignment.method, alignment.related))
            self._partners[0][a.index].add(b.index)
            self._partners[1][b.index].add(a.index)

    def _pair_least_unlike(self, align: str) -> None:
        """Where nothing corresponds, pair the two chains on which to say so."""
        found = []
        for a, *_ in sort_into_kinds(self.a.chains):
            for b, *_ in sort_into_kinds(self.b.chains):
                found.append((a, b, self._align_regardless(a, b, align)))
        self._add(*max(found, key=lambda one: (one[2].method == "structure", one[2].score * len(one[2]))))

    def _align_regardless(self, a: Chain, b: Chain, align: str) -> Alignment:
        if align == "structure":
            return _by_structure(a, b)[0]
        has_pocket = is_pocket(self.a) or is_pocket(self.b)
        if align == "sequence" or (min(len(a), len(b)) < folds.SHORTEST_CHAIN and not has_pocket):
            return align_regardless(a, b)
        if lacks_sequence(a) or lacks_sequence(b):
            by_number = shapes.align_numbers(self.a.numbers[a.residues], self.b.numbers[b.residues])
            if by_number:
                return by_number
        found = _by_structure(a, b)[0]
        if has_pocket:  # TM-align finds a place for any few fragments
            return found.only(fitting_pairs(a, b, found))
        return without_unlike_domains(a, b, found)


def _trusted(a: Chain, b: Chain) -> list[Alignment]:
    return [alignment for alignment in align_sequences(a, b) if alignment.is_trusted]


def _by_structure(a: Chain, b: Chain) -> list[Alignment]:
    return [folds.align_structures(a, b, related=any(found.related for found in align_sequences(a, b)))]


def _by_fold(a: Chain, b: Chain) -> list[Alignment]:
    if not (folds.may_share_fold(a, b) or align_sequences(a, b)):
        return []
    return [found for found in _by_structure(a, b) if found.related or found.score >= folds.SAME_FOLD]


def _like_domains_by_fold(a: Chain, b: Chain) -> list[Alignment]:
    return [without_unlike_domains(a, b, found) for found in _by_fold(a, b)]


def _without_needless(pairs: list[tuple[list[Chain], list[Chain]]]) -> list[tuple[list[Chain], list[Chain]]]:
    """Spare a protein that both structures hold whole the alignments with other proteins, for this round."""
    own = {kind[0]: words(kind[0].sequence) for pair in pairs for kind in pair if not lacks_sequence(kind[0])}
    alike = [
        (a[0], b[0])
        for a, b in pairs
        if a[0] in own and b[0] in own and 2 * len(own[a[0]] & own[b[0]]) >= min(len(own[a[0]]), len(own[b[0]]))
    ]
    whole = [(a, b) for a, b in alike if any(len(one) >= 0.8 * max(len(a), len(b)) for one in align_copies(a, b))]
    found_a, found_b, kept = {a for a, _ in whole}, {b for _, b in whole}, set(alike)
    return [(a, b) for a, b in pairs if (a[0], b[0]) in kept or not (a[0] in found_a or b[0] in found_b)]


def _compatible(candidates: list[_Candidate]) -> list[_Candidate]:
    """The best candidate of each kind of stretch, and those that tie with it for the same residues."""
    candidates = [one for one in candidates if not one.is_second_best] or candidates
    best_a: dict[Chain, _Candidate] = {}
    best_b: dict[Chain, _Candidate] = {}
    chosen = []
    for one in sorted(
        candidates, key=lambda one: -one.alignment.score * (1 if one.alignment.is_trusted else len(one.alignment))
    ):
        rivals = (best_a.setdefault(one.a[0], one), "rows_a"), (best_b.setdefault(one.b[0], one), "rows_b")
        if all(rival is one or _ties(one, rival, rows) for rival, rows in rivals):
            chosen.append(one)
    return chosen


def _ties(one: _Candidate, best: _Candidate, rows: str) -> bool:
    if one.a is best.a and one.b is best.b:  # another place among repeats
        return True
    shared = np.intersect1d(getattr(one.alignment, rows), getattr(best.alignment, rows))
    return one.alignment.score >= TIE * best.alignment.score and 2 * len(shared) > len(one.alignment)


def _key(a: Chain, b: Chain) -> tuple[int, ...]:
    return int(a.residues[0]), len(a), int(b.residues[0]), len(b)


def _overlap(one: Chain, other: Chain) -> bool:
    """Whether two chains are copies of a protein, even if each resolves other parts."""
    first, second = words(one.sequence), words(other.sequence)
    by_chance = len(first) * len(second) * CHANCE_IDENTITY**4
    return len(first & second) >= min(SHORTEST_STRETCH + 2 * by_chance, len(first) / 3, len(second) / 3)


def _starts_after_breaks(chain: Chain) -> Iterator[int]:
    """The residues at which another molecule could begin."""
    last = 0
    for row in (np.flatnonzero(np.diff(chain.sequence_position) > 1) + 1).tolist():
        if last + SHORTEST_OVERLAP <= row <= len(chain) - SHORTEST_OVERLAP:
            last = row
            yield int(chain.residues[row])


def _says_nothing(stretch: Chain) -> bool:
    return is_tag(stretch.sequence) or lacks_sequence(stretch)


def _same_rows(first: Chain, copy: Chain, rows: Ints) -> Ints:
    """The rows of `copy` that stand for these rows of `first`; -1 where it lacks one."""
    if copy is first:
        return rows
    partner = np.full(len(first), -1)
    for alignment in align_sequences(first, copy)[:1]:
        partner[alignment.rows_a] = alignment.rows_b
    return partner[rows]


def _nearest(alignments: list[Alignment], marks: Ints) -> Alignment:
    """The alignment that holds most of the (2, landmarks) pairs of rows."""
    if len(alignments) == 1:
        return alignments[0]
    wanted = set(zip(*marks.tolist(), strict=True))
    return max(alignments, key=lambda one: len(wanted.intersection(zip(one.rows_a, one.rows_b, strict=True))))


def _divided(stretches: Sequence[Ints], protein: Protein, chains: dict[int, Chain]) -> list[Chain]:
    """For each stretch of residues its chain, or its part of a chain that holds several: up to the widest break."""
    by_chain = defaultdict(list)
    for number, stretch in sorted(enumerate(stretches), key=lambda entry: entry[1][0]):
        by_chain[int(protein.chain[stretch[0]])].append(number)
    parts = {}
    for index, numbers in by_chain.items():
        chain, cuts = chains[index], [0]
        for before, after in pairwise(numbers):
            last, first = chain.residues.searchsorted([stretches[before][-1], stretches[after][0]])
            cuts.append(last + 1 + np.diff(chain.sequence_position[last : first + 1]).argmax())
        for number, (start, stop) in zip(numbers, pairwise([*cuts, len(chain)]), strict=True):
            parts[number] = chain if len(numbers) == 1 else chain.take(np.arange(start, stop))
    return [parts[number] for number in range(len(stretches))]
