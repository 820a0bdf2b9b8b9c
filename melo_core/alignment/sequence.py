"""Smith-Waterman alignment of two chains, in which unresolved residues keep their place."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices

from ..arrays import Ints
from ..protein import Chain
from .fragments import SAME_PROTEIN, UNRESOLVED, settle_fragments
from .match import Match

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
    if max(np.diff(chain.place).max(initial=0) for chain in (a, b)) > LONG_GAP:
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
    steps = np.minimum(np.diff(chain.place), longest_gap + 1)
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
