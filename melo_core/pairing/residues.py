"""Two chains, and their paired residues.

Mends a sequence alignment at the ends of unbroken fragments.

A local alignment drops a mutated last residue. And where numbering misstates a missing loop, the gap
cost can outweigh a short fragment beyond it, or let a residue pair with a like letter across the loop.

Smith-Waterman alignment of two chains, in which unresolved residues keep their place.

Pairs the residues of two chains by TM-align (Zhang and Skolnick 2005).

Chooses between the alignment by sequence and that by structure.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices

from .. import progress
from ..arrays import Floats, Ints, runs
from ..lazy import lazy
from ..structure import Chain


@dataclass(frozen=True, eq=False)
class Match:
    a: Chain
    b: Chain
    rows_a: Ints  # ascending positions within each chain
    rows_b: Ints
    method: str  # "sequence" or "structure"
    related: bool  # whether the sequences are alike beyond chance
    score: float  # the Smith-Waterman score, or the TM-score

    def __len__(self) -> int:
        return len(self.rows_a)

    @lazy
    def identical(self) -> int:
        a, b = (np.frombuffer(chain.sequence.encode(), np.uint8) for chain in (self.a, self.b))
        return int(np.sum(a[self.rows_a] == b[self.rows_b]))

    @property
    def shorter(self) -> int:
        return min(len(self.a), len(self.b))

    @property
    def identity(self) -> float:
        """Identical pairs over the shorter chain's length."""
        return self.identical / self.shorter

    @property
    def ca_a(self) -> Floats:
        return self.a.ca[self.rows_a]

    @property
    def ca_b(self) -> Floats:
        return self.b.ca[self.rows_b]

    def swapped(self) -> "Match":
        return Match(self.b, self.a, self.rows_b, self.rows_a, self.method, self.related, self.score)


UNRESOLVED = "*"
LOOSE_END = 3  # mismatched residues at the end of a fragment that still stay paired
SAME_PROTEIN = 0.9  # identity
SHORTEST_FRAGMENT = 3  # residues; fewer match anywhere

_FRAGMENT = re.compile(f"[^{UNRESOLVED}]{{{SHORTEST_FRAGMENT},}}")


def settle_fragments(partner: Ints, a: str, b: str, similarity: Callable[[str, str], float]) -> None:
    """Improve `partner`, the position in `b` of each letter of `a` or -1, in place."""

    def adopt(start_a: int, start_b: int, length: int, wins_ties: bool) -> None:
        """Pair a stretch without gaps, if it scores more than the pairs that it shares a residue with or crosses."""
        new_a, new_b = start_a + np.arange(length), start_b + np.arange(length)
        paired = np.flatnonzero(partner >= 0)
        before = (paired < start_a) & (partner[paired] < start_b)
        after = (paired > new_a[-1]) & (partner[paired] > new_b[-1])
        displaced = paired[~before & ~after]
        gain = sum(similarity(a[i], b[j]) for i, j in zip(new_a, new_b, strict=True))
        gain -= sum(similarity(a[i], b[partner[i]]) for i in displaced)
        if not len(displaced) or gain > 0 or (gain == 0 and wins_ties):
            partner[displaced] = -1
            partner[new_a] = new_b

    _unpair_between_gaps(partner, a, b)
    for start_a, start_b, length in _whole_matches(a, b):
        if np.any(partner[start_a : start_a + length] != start_b + np.arange(length)):
            adopt(start_a, start_b, length, wins_ties=False)

    for block in sorted(_blocks(partner, np.flatnonzero(partner >= 0)), key=len, reverse=True):
        for last, step in ((int(block[0]), -1), (int(block[-1]), 1)):
            if partner[last] >= 0 and (reach := _reach(a, b, last, int(partner[last]), step)):
                offset = 1 if step > 0 else -reach
                adopt(last + offset, partner[last] + offset, reach, wins_ties=True)


def _blocks(partner: Ints, paired: Ints) -> list[Ints]:
    """The gapless runs among `paired` that are too long to be chance."""
    blocks = (paired[run] for run in runs(partner[paired] - paired, paired - np.arange(len(paired))))
    return [block for block in blocks if len(block) > LOOSE_END]


def _unpair_between_gaps(partner: Ints, a: str, b: str) -> None:
    """Where one protein lacks part of a loop in both structures, the stubs pair only if the numbering agrees."""
    paired = np.flatnonzero(partner >= 0)
    identical = paired[np.array(list(a))[paired] == np.array(list(b))[partner[paired]]]
    if len(identical) < SAME_PROTEIN * len(paired):
        return
    for before, after in pairwise(_blocks(partner, identical)):
        stub_a, stub_b = a[before[-1] + 1 : after[0]], b[partner[before[-1]] + 1 : partner[after[0]]]
        if UNRESOLVED in stub_a and UNRESOLVED in stub_b:
            inside = np.arange(before[-1] + 1, after[0])
            differing = np.count_nonzero(partner[inside] >= 0) - np.isin(inside, identical).sum()
            if len(stub_a) != len(stub_b) or differing > 1:
                partner[inside] = -1


def _whole_matches(a: str, b: str) -> Iterator[tuple[int, int, int]]:
    """The starts and length of each fragment that occurs, letter for letter, just once in the other chain."""
    for own, other, order in ((a, b, 1), (b, a, -1)):
        for fragment in _FRAGMENT.finditer(own):
            start = other.find(fragment[0])
            if start >= 0 and start == other.rfind(fragment[0]):
                start_a, start_b = (fragment.start(), start)[::order]
                yield start_a, start_b, len(fragment[0])


def _reach(a: str, b: str, last_a: int, last_b: int, step: int) -> int:
    """How far a block may run on to the end of a fragment: over a few residues, or any number of identical ones."""
    ahead_a, ahead_b = (
        (sequence[last + 1 :] if step > 0 else sequence[:last][::-1]).partition(UNRESOLVED)[0]
        for sequence, last in ((a, last_a), (b, last_b))
    )
    reach = min(len(ahead_a), len(ahead_b))
    return reach if reach <= LOOSE_END or ahead_a[:reach] == ahead_b[:reach] else 0


GAP_OPEN, GAP_EXTEND = 10.0, 0.5
IDENTITY_LIMIT = 0.30  # above it, the sequence alignment is trusted
SHORTEST_OVERLAP = 30  # residues that two constructs of one protein share; a purification tag has fewer
# With gaps as cheap as MELO's, the score of unrelated chains grows with their length. So chance is judged
# with BLAST's gap costs, 11 + 1 per residue, and their Karlin-Altschul constants.
BLAST_GAPS, LAMBDA, K = (12.0, 1.0), 0.267, 0.041
UNGAPPED_LAMBDA = 0.3176  # solves Σ p q exp(λ s) = 1 for the usual composition
CHANCE_LIMIT = 1e-3  # expected number of equally good alignments between random sequences
MONOTONY = 0.8  # share of one letter from which a sequence says nothing, as in a poly-Ala model
PEPTIDE_IDENTITY = 0.75  # for peptides too short to score beyond chance
LONG_GAP = 30  # unresolved residues; a larger jump in numbering may be a fusion partner's offset


def align_sequences(a: Chain, b: Chain) -> Match:
    """Pair residues by BLOSUM62, with gap open 10 and extend 0.5."""
    rows_a, rows_b, score = _aligned(_spaced(a, 1000), _spaced(b, 1000))
    if max(np.diff(chain.sequence_position).max(initial=0) for chain in (a, b)) > LONG_GAP:
        closer = _aligned(_spaced(a, LONG_GAP // 3), _spaced(b, LONG_GAP // 3))
        if closer[2] > score:
            rows_a, rows_b, score = closer
    return Match(a, b, rows_a, rows_b, "sequence", are_related(a, b), score)


def is_same_family(match: Match) -> bool:
    """The hybrid rule: whether this sequence alignment is to be preferred to a structural one."""
    overlaps = len(match) >= SHORTEST_OVERLAP and match.identical >= SAME_PROTEIN * len(match)
    return match.related and (match.identity > IDENTITY_LIMIT or overlaps)


def are_related(a: Chain, b: Chain) -> bool:
    """Whether the sequences are alike beyond chance; several times quicker than aligning them."""
    return _beyond_chance(a.sequence, b.sequence)


def is_monotonous(sequence: str) -> bool:
    return max(map(sequence.count, set(sequence))) >= MONOTONY * len(sequence)


@lru_cache(maxsize=256)
def _beyond_chance(a: str, b: str) -> bool:
    if is_monotonous(a) or is_monotonous(b):
        return False
    if a == b or _expected_by_chance(a, b) < CHANCE_LIMIT:
        return True
    short, long = sorted((a, b), key=len)
    if len(short) == len(long):
        return sum(map(str.__eq__, a, b)) >= PEPTIDE_IDENTITY * len(a)
    return len(short) >= 5 and short in long


def _expected_by_chance(a: str, b: str) -> float:
    """BLAST's E-value. Chains rich in the same letters score higher by chance, which lowers λ."""
    matrix = _aligner().substitution_matrix
    counts_a, counts_b = ([sequence.count(letter) for letter in matrix.alphabet] for sequence in (a, b))
    shares = np.outer(counts_a, counts_b) / (len(a) * len(b))
    scales = np.linspace(1, 0.4, 31)  # the floor is for peptides, whose composition means little
    growth = (shares * np.exp(UNGAPPED_LAMBDA * scales[:, None, None] * np.asarray(matrix))).sum(axis=(1, 2))
    scale = scales[growth <= 1].max(initial=scales[-1])
    return K * len(a) * len(b) * math.exp(-LAMBDA * scale * _aligner(*BLAST_GAPS).score(a, b))


def _spaced(chain: Chain, longest_gap: int) -> str:
    """The sequence with a placeholder for each unresolved residue."""
    steps = np.minimum(np.diff(chain.sequence_position), longest_gap + 1)
    letters = np.full(steps.sum() + 1, ord(UNRESOLVED), np.uint8)
    letters[np.concatenate([[0], np.cumsum(steps)])] = np.frombuffer(chain.sequence.encode(), np.uint8)
    return letters.tobytes().decode()


@cache
def _aligner(gap_open: float = GAP_OPEN, gap_extend: float = GAP_EXTEND) -> Any:
    matrix = substitution_matrices.load("BLOSUM62")
    for letter in matrix.alphabet:
        matrix[UNRESOLVED, letter] = matrix[letter, UNRESOLVED] = 0
    aligner = PairwiseAligner(mode="local", open_gap_score=-gap_open, extend_gap_score=-gap_extend)
    aligner.substitution_matrix = matrix
    return aligner


@lru_cache(maxsize=256)  # copies of a chain and frames of a trajectory share their alignment
def _aligned(a: str, b: str) -> tuple[Ints, Ints, float]:
    """Paired residues, counted without placeholders, and the score."""
    if a == b:
        rows = np.arange(len(a) - a.count(UNRESOLVED))
        return rows, rows, sum(_similarity(letter, letter) * a.count(letter) for letter in set(a))
    if a > b:  # so that equally good alignments do not depend on which structure comes first
        rows_b, rows_a, score = _aligned(b, a)
        return rows_a, rows_b, score
    best = next(iter(_aligner().align(a, b)), None)
    if best is None:
        return np.zeros(0, int), np.zeros(0, int), 0.0
    partner = np.full(len(a), -1)
    for (start_a, stop_a), (start_b, stop_b) in zip(*best.aligned, strict=True):
        partner[start_a:stop_a] = np.arange(start_b, stop_b)
    resolved_a, resolved_b = (np.array(list(sequence)) != UNRESOLVED for sequence in (a, b))
    partner[~resolved_a | ~resolved_b[partner]] = -1
    settle_fragments(partner, a, b, _similarity)
    paired = np.flatnonzero(partner >= 0)
    return np.cumsum(resolved_a)[paired] - 1, np.cumsum(resolved_b)[partner[paired]] - 1, float(best.score)


@cache
def _similarity(first: str, second: str) -> float:
    return float(_aligner().substitution_matrix[first][second])


SHORTEST_CHAIN = 6  # TM-align refuses or mishandles fewer residues


def align_structures(a: Chain, b: Chain, related: bool = False) -> Match:
    """All of TM-align's pairs, close or not. The score is the mean of its two TM-scores."""
    if min(len(a), len(b)) < SHORTEST_CHAIN:
        return Match(a, b, np.zeros(0, int), np.zeros(0, int), "structure", related, 0.0)
    from tmtools import tm_align  # GPL, and slow to import: loaded only for distant relatives

    progress.step(f"Aligning chains {a.name} and {b.name} by structure")
    result = tm_align(np.ascontiguousarray(a.ca), np.ascontiguousarray(b.ca), a.sequence, b.sequence)
    in_a, in_b = (np.array(list(gapped)) != "-" for gapped in (result.seqxA, result.seqyA))
    rows_a, rows_b = ((np.cumsum(present) - 1)[in_a & in_b] for present in (in_a, in_b))
    return Match(a, b, rows_a, rows_b, "structure", related, (result.tm_norm_chain1 + result.tm_norm_chain2) / 2)


def pair_residues(a: Chain, b: Chain, align: str = "auto") -> Match:
    """Smith-Waterman above 30% identity, else TM-align; or the one that `align` names."""
    match = align_sequences(a, b)
    is_certain = is_same_family(match) or (a.sequence == b.sequence and len(match) == len(a))
    if align == "sequence" or (align == "auto" and (is_certain or match.shorter < SHORTEST_CHAIN)):
        return match
    return align_structures(a, b, match.related)
