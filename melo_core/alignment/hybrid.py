"""Chooses between the alignment by sequence and that by structure."""

from ..protein import Chain
from .match import Match
from .sequence import align_sequences, is_same_family
from .structure import SHORTEST_CHAIN, align_structures


def pair_residues(a: Chain, b: Chain, align: str = "auto") -> Match:
    """Smith-Waterman above 30% identity, else TM-align; or the one that `align` names."""
    match = align_sequences(a, b)
    is_certain = is_same_family(match) or (a.sequence == b.sequence and len(match) == len(a))
    if align == "sequence" or (align == "auto" and (is_certain or match.shorter < SHORTEST_CHAIN)):
        return match
    return align_structures(a, b, match.related)
