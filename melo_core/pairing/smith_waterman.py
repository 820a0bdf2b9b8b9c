"""The best local alignment of two texts, and how likely it is by chance. Biopython is loaded at first use."""

import math
import re
from functools import cache
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from .letters import UNKNOWN, UNRESOLVED, blosum, resolved, resolved_only

GAPS = (10.0, 0.5)  # to open and to extend, with BLOSUM62, as in the MELO paper
# With gaps as cheap as MELO's, the score of unrelated chains grows with their length. So chance is judged
# with BLAST's gap costs (11, and 1 for each residue) and their Karlin-Altschul constants.
BLAST_GAPS, LAMBDA, K = (12.0, 1.0), 0.267, 0.041
UNGAPPED_LAMBDA = 0.3176  # solves Σ p q exp(λ s) = 1 for the usual composition
MOST_CELLS = 10**8  # of the matrix: 10,000 residues against 10,000, in 0.2 GB
LONG_JUMP, SHORTENED_JUMP = 30, 10  # residues; a long jump in numbering may be a fusion partner's offset


def align(a: str, b: str) -> tuple[Ints, float]:
    """The position in `b` of each letter of `a` or -1, and the score."""
    _check_lengths(a, b)
    partner = np.full(len(a), -1)
    best = next(iter(_aligner(*GAPS).align(a, b)), None)
    if best is None:
        return partner, 0.0
    for (start_a, stop_a), (start_b, stop_b) in zip(*best.aligned, strict=True):
        partner[start_a:stop_a] = np.arange(start_b, stop_b)
    return resolved_only(partner, a, b), float(best.score)


def align_over_jumps(a: str, b: str) -> tuple[Ints, str, str]:
    """The pairs and the two texts, with long jumps in numbering as they are or shortened, whichever scores more."""
    short_a, short_b = (re.sub(f"[{UNRESOLVED}]{{{LONG_JUMP},}}", UNRESOLVED * SHORTENED_JUMP, text) for text in (a, b))
    partner, score = align(short_a, short_b)
    if (short_a, short_b) != (a, b) and len(a) * len(b) <= MOST_CELLS:
        as_numbered, other_score = align(a, b)
        if other_score >= score:
            return as_numbered, a, b
    return partner, short_a, short_b


def e_value(a: str, b: str) -> float:
    """The expected number of equally good alignments between random sequences, as in BLAST.

    Chains rich in the same letters score higher by chance, which lowers λ.
    """
    a, b = (text.replace(UNRESOLVED, "").replace(UNKNOWN, "") for text in (a, b))
    if not (a and b):
        return math.inf
    _check_lengths(a, b)
    counts_a, counts_b = (np.array([sequence.count(letter) for letter in blosum().alphabet]) for sequence in (a, b))
    scales, weights = _scales_of_lambda()
    scale = scales[weights @ counts_b @ counts_a <= len(a) * len(b)].max(initial=scales[-1])
    return K * len(a) * len(b) * math.exp(-LAMBDA * scale * _aligner(*BLAST_GAPS).score(a, b))


@cache
def _scales_of_lambda() -> tuple[Floats, Floats]:
    """Factors for λ, and exp(λ s) of each pair of letters under each."""
    scales = np.linspace(1, 0.4, 31)  # the floor is for peptides, whose composition means little
    return scales, np.exp(UNGAPPED_LAMBDA * scales[:, None, None] * np.asarray(blosum()))


def _check_lengths(a: str, b: str) -> None:
    if len(a) * len(b) > MOST_CELLS:
        raise MeloError(
            f"Chains of {resolved(a):,} and {resolved(b):,} residues that are not one protein are too long to align "
            f"(the limit is {math.isqrt(MOST_CELLS):,} each); select the parts to compare."
        )


@cache
def _aligner(gap_open: float, gap_extend: float) -> Any:
    from Bio.Align import PairwiseAligner

    aligner = PairwiseAligner(mode="local", open_gap_score=-gap_open, extend_gap_score=-gap_extend)
    aligner.substitution_matrix = blosum()
    return aligner
