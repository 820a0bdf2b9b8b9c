"""Pairs the residues of two chains by TM-align (Zhang and Skolnick 2005)."""

import numpy as np

from .. import progress
from ..protein import Chain
from .match import Match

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
