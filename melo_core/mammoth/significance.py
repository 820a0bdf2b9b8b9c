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
    lengths: range  # of the shorter chain, over which the constants were fitted

    def z(self, psi: float, shorter: int) -> float:
        """Standard deviations by which `psi` exceeds that of unrelated chains."""
        mean = self.mean_factor * shorter**self.mean_power
        return (psi - mean) / (self.sd_factor * shorter**self.sd_power)

    def minus_ln_p(self, z: float) -> float:
        """-ln of the chance that unrelated chains reach `z` (equation 9)."""
        return gumbel_minus_ln_p(self.tail * (GUMBEL_SD * z + GUMBEL_MEAN))


PUBLISHED = Background(747.29, -0.7971, 124.99, -0.6882, 0.730, range(71, 401))  # the MAMMOTH program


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
