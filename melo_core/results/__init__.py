"""compare(), and the Comparison that it returns."""

from .comparison import ChainScores, Comparison, Stretch, compare

__all__ = ["ChainScores", "Comparison", "Stretch", "compare"]
