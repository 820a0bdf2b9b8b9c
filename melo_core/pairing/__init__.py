"""Which residue goes with which."""

from .complexes import pair_proteins
from .context import Context, choose_context
from .letters import lacks_sequence
from .matches import MIN_PAIRS, LikeFold, Match, PairedStructures, Pairing, Unpaired

__all__ = [
    "MIN_PAIRS",
    "Context",
    "LikeFold",
    "Match",
    "PairedStructures",
    "Pairing",
    "Unpaired",
    "choose_context",
    "lacks_sequence",
    "pair_proteins",
]
