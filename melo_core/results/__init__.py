"""Results as data: a comparison with its findings, a series and a ranking."""

from .comparison import Comparison, compare
from .differences import Mutation
from .findings import Finding, Stretch
from .measurements import ChainScores

__all__ = ["ChainScores", "Comparison", "Finding", "Mutation", "Stretch", "compare"]
