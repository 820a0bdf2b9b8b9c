"""compare(), and the Comparison that it returns."""

from .build import compare
from .result import ChainScores, Comparison
from .stretches import Stretch

__all__ = ["ChainScores", "Comparison", "Stretch", "compare"]
