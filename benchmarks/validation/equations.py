"""The statistics with which the MELO paper tests its scores (equations 5 to 10)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from melo_core.arrays import Bools, Floats

WINDOW = 20  # aligned residues


def posterior(changed: Floats, similar: Floats, prior: float) -> Floats:
    """P(changed | score) from each group's histogram and P(changed) (equation 5); NaN for an empty bin.

    Equation 6, P(similar | score), is one minus this.
    """
    joint_changed, joint_similar = prior * changed / changed.sum(), (1 - prior) * similar / similar.sum()
    with np.errstate(invalid="ignore"):
        return joint_changed / (joint_changed + joint_similar)


def crossing(scores: Floats, p_changed: Floats) -> float | None:
    """The score from which "changed" stays the likelier, interpolated; None where the curves never cross so."""
    scores, p_changed = scores[~np.isnan(p_changed)], p_changed[~np.isnan(p_changed)]
    (below,) = np.nonzero(p_changed < 0.5)
    if not len(below) or below[-1] == len(scores) - 1:
        return None
    around = slice(below[-1], below[-1] + 2)
    return float(np.interp(0.5, p_changed[around], scores[around]))


def centred_means(lengths: Floats, values: Floats, fewest: int) -> tuple[Floats, Floats]:
    """The middle of each window (0, 20], (20, 40], ... and its mean less the mean of the means (equation 7).

    Windows with fewer than `fewest` values are left out.
    """
    window = (lengths.astype(int) - 1) // WINDOW
    (kept,) = np.nonzero(np.bincount(window) >= fewest)
    means = np.array([values[window == k].mean() for k in kept])
    return (kept + 0.5) * WINDOW, means - means.mean()


def f1(scores: Floats, moving: Bools, thresholds: Floats, low_is_change: bool = False) -> Floats:
    """F1 at each threshold (equation 10). A score on the threshold is a change (equations 8 and 9); NaN is none."""
    called = scores <= thresholds[:, None] if low_is_change else scores >= thresholds[:, None]
    return 2 * (called & moving).sum(axis=1) / (called.sum(axis=1) + moving.sum())


@dataclass(frozen=True, eq=False)
class Fmax:
    value: float
    threshold: float
    by_pair: Floats  # F1 at that threshold


def fmax(curves: Sequence[Floats], thresholds: Floats) -> Fmax:
    """The highest mean over the pairs' F1 curves that one common threshold reaches."""
    table = np.array(curves)
    best = np.argmax(table.mean(axis=0))
    return Fmax(float(table[:, best].mean()), float(thresholds[best]), table[:, best])
