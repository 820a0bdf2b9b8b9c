"""MELO's two scores, and the classic ones that are reported beside them."""

THRESHOLD = 0.5  # a MELO-score from here on is a structural change
EXPONENT = 9


def stretched(mean: float) -> float:
    """1 - (1 - mean)^9, which spreads a mean difference over the range from 0 to 1."""
    return 1 - (1 - float(mean)) ** EXPONENT
