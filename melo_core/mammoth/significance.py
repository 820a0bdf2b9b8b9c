"""From the matched share of a chain to the chance of matching as much in an unrelated one."""

import math
from dataclasses import dataclass

SIGNIFICANT = 4.5  # -ln P (Ortiz et al. 2002)
BORDERLINE = (4.0, 5.25)  # -ln P of a predicted model that is partly right (Ortiz et al. 2002)

GUMBEL_MEAN = 0.5772  # Euler's constant, to the digits that the MAMMOTH program uses
GUMBEL_SD = 1.2825755  # π / √6


@dataclass(frozen=True)
class Background:
    """The PSI of unrelated chains: an extreme-value distribution whose moments are powers of the length."""

    mean_factor: float
    mean_power: float
    sd_factor: float
    sd_power: float
    tail: float  # scales the Gumbel variate; below 1, high scores are more common than the moments imply

    def z(self, psi: float, shorter: int) -> float:
        """Standard deviations by which `psi` exceeds that of unrelated chains."""
        mean = self.mean_factor * shorter**self.mean_power
        return (psi - mean) / (self.sd_factor * shorter**self.sd_power)

    def minus_ln_p(self, z: float) -> float:
        """-ln of the chance that unrelated chains reach `z` (equation 9)."""
        return gumbel_minus_ln_p(self.tail * (GUMBEL_SD * z + GUMBEL_MEAN))


PUBLISHED = Background(747.29, -0.7971, 124.99, -0.6882, 0.730)  # the MAMMOTH program
# Fitted by benchmarks/validation/mammoth.py. The published constants flatter chains above 200 residues.
REFITTED = Background(854.20, -0.7849, 68.37, -0.5025, 1.0)
CALIBRATED_LENGTHS = range(40, 583)  # residues in the shorter chain, among the pairs of that fit


def percent_matched(matched: int, shorter: int) -> float:
    """PSI, the percentage of structural identity."""
    return 100 * matched / shorter


def gumbel_minus_ln_p(y: float) -> float:
    """-ln(1 - exp(-exp(-y))), for any y."""
    if y > 40:  # P is exp(-y) to the last digit, and would underflow further out
        return y
    if y > 0:
        return -math.log(-math.expm1(-math.exp(-y)))
    return -math.log1p(-math.exp(-math.exp(min(-y, 40))))
