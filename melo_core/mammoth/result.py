"""The outcome of one MAMMOTH alignment."""

import math
from dataclasses import dataclass
from typing import Any

from ..arrays import Ints
from ..geometry import Transform
from .significance import BORDERLINE, CALIBRATED_LENGTHS, PUBLISHED, REFITTED, SIGNIFICANT, percent_matched


@dataclass(frozen=True, eq=False)
class MammothResult:
    """The common core of two chains, and the significance of their *similarity*.

    Attributes
    ----------
    core_a, core_b : (matched,) int arrays
        Indices of the matched residues, in ascending order: core_a[k] pairs with core_b[k].
    shorter : int
        The length of the shorter chain, N.
    transform : Transform
        Puts the core of the first chain on that of the second; the identity if nothing matched.
    rmsd : float
        Of the core after that motion, in Å; 0 if nothing matched.
    """

    core_a: Ints
    core_b: Ints
    shorter: int
    transform: Transform
    rmsd: float

    @property
    def matched(self) -> int:
        """The number of residue pairs in the core."""
        return len(self.core_a)

    @property
    def psi(self) -> float:
        """The core as a percentage of the shorter chain."""
        return percent_matched(self.matched, self.shorter)

    @property
    def z(self) -> float:
        """Standard deviations by which `psi` exceeds that of unrelated chains of this length."""
        return REFITTED.z(self.psi, self.shorter)

    @property
    def minus_ln_p(self) -> float:
        """-ln `p`, which stays exact where `p` is too small for a float."""
        return REFITTED.minus_ln_p(self.z)

    @property
    def p(self) -> float:
        """The chance that chains of different folds match as well."""
        return math.exp(-self.minus_ln_p)

    @property
    def z_published(self) -> float:
        """`z` with the MAMMOTH program's constants."""
        return PUBLISHED.z(self.psi, self.shorter)

    @property
    def minus_ln_p_published(self) -> float:
        """`minus_ln_p` with the MAMMOTH program's constants."""
        return PUBLISHED.minus_ln_p(self.z_published)

    @property
    def p_published(self) -> float:
        """`p` with the MAMMOTH program's constants."""
        return math.exp(-self.minus_ln_p_published)

    @property
    def significant(self) -> bool:
        """Whether -ln P is above 4.5, which is about P < 0.01."""
        return self.minus_ln_p > SIGNIFICANT

    @property
    def borderline(self) -> bool:
        """Whether -ln P is from 4.0 to 5.25, where a predicted model tends to be only partly right."""
        return BORDERLINE[0] <= self.minus_ln_p <= BORDERLINE[1]

    @property
    def calibrated(self) -> bool:
        """Whether `shorter` is among the lengths on which the statistics were fitted."""
        return self.shorter in CALIBRATED_LENGTHS

    def to_dict(self) -> dict[str, Any]:
        """The numbers and verdicts, as plain Python values."""
        return {name: getattr(self, name) for name in _REPORTED}


_REPORTED = (
    "matched",
    "psi",
    "z",
    "p",
    "minus_ln_p",
    "z_published",
    "p_published",
    "minus_ln_p_published",
    "shorter",
    "rmsd",
    "significant",
    "borderline",
    "calibrated",
)
