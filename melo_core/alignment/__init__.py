"""Which chain goes with which, and which residue with which."""

from .context import order_chains
from .match import Match
from .pairing import MIN_PAIRS, Pairing, pair_proteins

__all__ = ["MIN_PAIRS", "Match", "Pairing", "order_chains", "pair_proteins"]
