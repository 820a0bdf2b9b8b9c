"""How far a residue may stray from its body, given how noisy the two structures are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

# Both distances follow the noise, within limits. The lower limits keep the breathing of well-resolved
# crystals from counting as motion; the upper ones keep unrelated folds from counting as noise.
SCALE_PER_NOISE = 2.0
SCALE_LIMITS_A = (0.7, 1.8)
LOOSE_PER_NOISE = 3.0
LOOSE_LIMITS_A = (2.0, 4.0)

# A residue this many times `loose` from a body is no part of it, however much further it lies.
OUTLIER_PER_LOOSE = 1.5
# Beyond that the cost still rises a little, so that an outlier goes to the nearest body and not by a tie.
OUTLIER_SLOPE = 0.05
# Residues beyond this many times `scale` have no say in a fit.
REACH_PER_SCALE = 2.5
# The misfit that a body must save to be worth its six parameters and a line in the report.
BODY_PRICE = 20.0
# About four turns of helix. Shorter pieces keep their shape in almost any change.
MIN_BODY_RESIDUES = 15


@dataclass(frozen=True)
class Tolerance:
    """Two distances in Å: deviations under `scale` are noise, and a stretch beyond `loose` is flexible."""

    scale: float
    loose: float

    @classmethod
    def for_noise(cls, noise: float) -> Tolerance:
        """The tolerance for structures whose small neighbourhoods differ by an RMSD of `noise` Å."""
        return cls(
            scale=float(np.clip(SCALE_PER_NOISE * noise, *SCALE_LIMITS_A)),
            loose=float(np.clip(LOOSE_PER_NOISE * noise, *LOOSE_LIMITS_A)),
        )

    @property
    def outlier(self) -> float:
        """The deviation in Å beyond which a residue is left out of its body's fit during the search."""
        return OUTLIER_PER_LOOSE * self.loose

    @property
    def outlier_cost(self) -> float:
        return float(np.log1p((self.outlier / self.scale) ** 2))

    def misfit(self, squares: Floats) -> Floats:
        """The heavy-tailed loss of squared deviations. Its unit is that of every price in the search."""
        return np.log1p(squares / self.scale**2)

    def costs(self, squares: Floats) -> Floats:
        """The misfit, levelled off for outliers."""
        misfit = self.misfit(squares)
        return np.minimum(misfit, self.outlier_cost * (1 - OUTLIER_SLOPE) + OUTLIER_SLOPE * misfit)

    def weights(self, squares: Floats) -> Floats:
        """Tukey's biweight of squared deviations, just above zero so that a fit is always defined."""
        return np.maximum(1 - squares / (REACH_PER_SCALE * self.scale) ** 2, 1e-5) ** 2
