"""The results as the manual shows them: the data of `model`, with its words, figures, tables and stored form."""

from .comparison import Comparison, compare
from .contrast import Contrast
from .loading import from_record, load
from .ranking import Ranking, rank
from .series import Series

__all__ = ["Comparison", "Contrast", "Ranking", "Series", "compare", "from_record", "load", "rank"]
