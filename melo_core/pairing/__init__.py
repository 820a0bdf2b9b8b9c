"""Which chain goes with which, and which residue with which."""

from .complexes import MIN_PAIRS, Pairing, pair_proteins
from .context import order_chains
from .residues import Match

__all__ = ["MIN_PAIRS", "Match", "Pairing", "order_chains", "pair_proteins"]
