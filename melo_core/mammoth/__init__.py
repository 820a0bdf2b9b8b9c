"""MAMMOTH: how unlikely the similarity of two Cα traces is by chance (Ortiz, Strauss and Olmea 2002)."""

from .method import MIN_RESIDUES, MammothResult, align
from .significance import CALIBRATED_LENGTHS

__all__ = ["CALIBRATED_LENGTHS", "MIN_RESIDUES", "MammothResult", "align"]
