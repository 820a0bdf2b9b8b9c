"""Smith-Waterman alignment of two chains, in which unresolved residues keep their place."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices

from ..arrays import Ints, runs
from ..protein import Chain
from .match import Match

GAP_OPEN, GAP_EXTEND = 10.0, 0.5
UNRESOLVED = "*"  # scores 0 against everything
IDENTITY_LIMIT = 0.30  # above it, the sequence alignment is trusted
# Karlin-Altschul constants for these gap costs, set on the scores of domains of different folds.
LAMBDA, K = 0.19, 0.01
DRIFT = 0.04  # score per residue that long unrelated chains gain, because extending a gap is so cheap
CHANCE_LIMIT = 1e-3  # expected number of equally good alignments between random sequences
PEPTIDE_IDENTITY = 0.75  # for peptides too short to score beyond chance
LOOSE_END = 3  # mismatched residues at the end of a fragment that still stay paired
LONG_GAP = 30  # unresolved residues; a larger jump in numbering may be a fusion partner's offset


def align_sequences(a: Chain, b: Chain) -> Match:
    """Pair residues by BLOSUM62, with gap open 10 and extend 0.5."""
    rows_a, rows_b, score = _aligned(_spaced(a, 1000), _spaced(b, 1000))
    if max(np.diff(chain.place).max(initial=0) for chain in (a, b)) > LONG_GAP:
        closer = _aligned(_spaced(a, LONG_GAP // 3), _spaced(b, LONG_GAP // 3))
        if closer[2] > score:
            rows_a, rows_b, score = closer
    return Match(a, b, rows_a, rows_b, "sequence", _beyond_chance(a.sequence, b.sequence, score), score)


def is_same_family(match: Match) -> bool:
    """The hybrid rule: whether this sequence alignment is to be preferred to a structural one."""
    return match.related and match.identity > IDENTITY_LIMIT


def may_be_related(a: Chain, b: Chain) -> bool:
    """A test by score alone, several times quicker than aligning."""
    first, second = _spaced(a, LONG_GAP // 3), _spaced(b, LONG_GAP // 3)
    return first == second or _beyond_chance(a.sequence, b.sequence, _aligner().score(first, second))


def _beyond_chance(a: str, b: str, score: float) -> bool:
    cells = len(a) * len(b)
    if math.log(K * cells) - LAMBDA * (score - DRIFT * math.sqrt(cells)) < math.log(CHANCE_LIMIT):
        return True
    short, long = sorted((a, b), key=len)
    if "X" in short:
        return False
    if len(short) == len(long):
        return sum(map(str.__eq__, a, b)) >= PEPTIDE_IDENTITY * len(a)
    return len(short) >= 5 and short in long


def _spaced(chain: Chain, longest_gap: int) -> str:
    """The sequence with a placeholder for each unresolved residue."""
    steps = np.minimum(np.diff(chain.place), longest_gap + 1)
    letters = np.full(steps.sum() + 1, ord(UNRESOLVED), np.uint8)
    letters[np.concatenate([[0], np.cumsum(steps)])] = np.frombuffer(chain.sequence.encode(), np.uint8)
    return letters.tobytes().decode()


@cache
def _aligner() -> Any:
    matrix = substitution_matrices.load("BLOSUM62")
    for letter in matrix.alphabet:
        matrix[UNRESOLVED, letter] = matrix[letter, UNRESOLVED] = 0
    aligner = PairwiseAligner(mode="local", open_gap_score=-GAP_OPEN, extend_gap_score=-GAP_EXTEND)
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
    _settle_ends(partner, a, b)
    paired = np.flatnonzero(partner >= 0)
    return np.cumsum(resolved_a)[paired] - 1, np.cumsum(resolved_b)[partner[paired]] - 1, float(best.score)


def _similarity(first: str, second: str) -> float:
    return float(_aligner().substitution_matrix[first][second])


def _settle_ends(partner: Ints, a: str, b: str) -> None:
    """Run each long ungapped block on to a nearby end of its fragment.

    A local alignment drops a mutated last residue. And where numbering understates a missing loop, the
    residue beside it may be paired across the loop, with a like letter and at no loss of score.
    """
    paired = np.flatnonzero(partner >= 0)
    blocks = [paired[run] for run in runs(partner[paired] - paired, paired - np.arange(len(paired)))]
    for block in sorted(blocks, key=len, reverse=True):
        if len(block) <= LOOSE_END:
            break
        for last, step in ((int(block[0]), -1), (int(block[-1]), 1)):
            if partner[last] >= 0:
                _extend(partner, a, b, last, step)


def _extend(partner: Ints, a: str, b: str, last: int, step: int) -> None:
    def room(sequence: str, position: int) -> int:
        ahead = sequence[position + 1 :] if step > 0 else sequence[:position][::-1]
        return len(ahead.partition(UNRESOLVED)[0])

    reach = min(room(a, last), room(b, int(partner[last])))
    if not 0 < reach <= LOOSE_END:
        return
    offsets = step * np.arange(1, reach + 1)
    new_a, new_b = last + offsets, partner[last] + offsets
    displaced = np.union1d(new_a[partner[new_a] >= 0], np.flatnonzero(np.isin(partner, new_b)))
    gained = sum(_similarity(a[i], b[j]) for i, j in zip(new_a, new_b, strict=True))
    if len(displaced) and gained < sum(_similarity(a[i], b[partner[i]]) for i in displaced):
        return
    partner[displaced] = -1
    partner[new_a] = new_b
