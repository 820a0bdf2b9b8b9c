"""MELO's two scores, and the classic ones that are reported beside them."""

THRESHOLD = 0.5  # a MELO-score from here on is a structural change
EXPONENT = 9


def stretched(mean: float) -> float:
    """1 - (1 - mean)^9, which spreads a mean difference over the range from 0 to 1."""
    return 1 - (1 - float(mean)) ** EXPONENT


def is_wrap_artefact(vss: float | None, vss_unwrapped: float | None) -> bool:
    """Whether VSS passes the threshold only because angles near ±180° change sign."""
    return (vss or 0) >= THRESHOLD > (vss_unwrapped or 0)
