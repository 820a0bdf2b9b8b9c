"""MAMMOTH: how unlikely the similarity of two Cα traces is by chance (Ortiz, Strauss and Olmea 2002)."""

from .method import align
from .result import MammothResult
from .significance import CALIBRATED_LENGTHS
from .trace import MIN_RESIDUES

__all__ = ["CALIBRATED_LENGTHS", "MIN_RESIDUES", "MammothResult", "align"]
