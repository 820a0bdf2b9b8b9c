"""Unite bodies whose motion against each other is not worth reporting."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..fits import best_fits, mean_squares
from .tolerance import BODY_PRICE, Tolerance

# A motion must stand out from the RMSD within the two bodies. Below the lower limit it is what crystal
# packing does to any protein; above the upper one, a common fit would leave the smaller body in shreds.
SEPARATION_PER_RMSD = 2.0
SEPARATION_LIMITS_A = (1.25, 3.0)
# The misfit that a division must save for each place where the chain crosses it. A hinge has few
# crossings; a cut through a domain that merely bends has many.
CROSSING_PRICE = 15.0


def merge(sums: Floats, crossings: Ints, tolerance: Tolerance) -> Floats:
    """The summed terms of the bodies that remain distinct.

    `sums` has one row per body, and `crossings` a row (body, body) wherever the chain passes between two.
    """
    sums, fits = sums.copy(), best_fits(sums)
    while pair := _moving_together(sums, fits) or _bending(sums, fits, crossings, tolerance):
        keep, drop = sorted(pair)
        sums[keep] += sums[drop]
        fits[keep] = best_fits(sums[[keep]])[0]
        sums, fits = np.delete(sums, drop, axis=0), np.delete(fits, drop, axis=0)
        crossings = np.where(crossings == drop, keep, crossings - (crossings > drop))
        crossings = crossings[crossings[:, 0] != crossings[:, 1]]
    return sums


def _moving_together(sums: Floats, fits: Floats) -> tuple[int, int] | None:
    """The two bodies that are least apart, if the fit of one nearly serves for the other."""
    under = (sums / sums[:, :1]) @ fits.T  # the mean square of each row's body under each column's fit
    own = under.diagonal()
    least = np.clip(SEPARATION_PER_RMSD**2 * (own[:, None] + own) / 2, *np.square(SEPARATION_LIMITS_A))
    separation = (under - own[:, None]) / least
    np.fill_diagonal(separation, np.inf)
    first, second = divmod(int(separation.argmin()), len(sums))
    return (first, second) if separation[first, second] < 1 else None


def _bending(sums: Floats, fits: Floats, crossings: Ints, tolerance: Tolerance) -> tuple[int, int] | None:
    """The two neighbours along the chain whose division pays least, if it does not earn its price."""
    if not len(crossings):
        return None
    codes, counts = np.unique(crossings.min(axis=1) * len(sums) + crossings.max(axis=1), return_counts=True)
    ends = np.stack(np.divmod(codes, len(sums)))
    halves = sums[ends]
    together = tolerance.misfit(mean_squares(best_fits(halves.sum(axis=0)), halves))
    apart = tolerance.misfit(mean_squares(fits[ends], halves))
    worth = (halves[..., 0] * (together - apart)).sum(axis=0) / (BODY_PRICE + CROSSING_PRICE * counts)
    first, second = ends[:, worth.argmin()].tolist()
    return (first, second) if worth.min() < 1 else None
