"""MAMMOTH: how unlikely the similarity of two Cα traces is by chance (Ortiz, Strauss and Olmea 2002)."""

from .method import align
from .result import MammothResult
from .trace import MIN_RESIDUES

__all__ = ["MIN_RESIDUES", "MammothResult", "align"]
