"""Where each member stands out from the others, in units of their spread there."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.geometry import distances
from .traces import BLOCK, SAMPLE, sample

FEW_MEMBERS = 12  # of more, one hardly moves their median, and need not be left out of it
FEWEST_RESOLVING = 2  # other members that must resolve a residue for it to have a spread
PRIOR_MEMBERS = 1  # the weight of the typical residue's spread in each one's own
LEAST_SPREAD_A = 0.02


class Departures(NamedTuple):
    """For each member: the column, its shift in Å and that over the spread. The last is NaN where none is known."""

    column: Ints
    shift: Floats
    z: Floats


def find_departures(ca: Floats) -> Departures:
    """From the superposed (members, residues, 3) positions of two or more; NaN for those that mean nothing."""
    if len(ca) <= FEW_MEMBERS:
        parts = [_against(ca[[member]], np.delete(ca, member, axis=0)) for member in range(len(ca))]
    else:
        others = ca[sample(len(ca), SAMPLE)]
        parts = [_against(ca[start : start + BLOCK], others) for start in range(0, len(ca), BLOCK)]
    return Departures(*map(np.concatenate, zip(*parts, strict=True)))


def _against(ca: Floats, others: Floats) -> Departures:
    middle = _median(others)
    shifts = distances(ca, middle)
    # One other structure has no spread, so the member's own typical shift stands for it.
    apart = distances(others, middle) if len(others) > 1 else np.full_like(shifts, _median(shifts.T))
    spread, count = _median(apart), np.isfinite(apart).sum(axis=0)
    typical = max(float(np.nan_to_num(_median(spread[:, None])[0])), LEAST_SPREAD_A)
    spread = np.sqrt((count * spread**2 + PRIOR_MEMBERS * typical**2) / (count + PRIOR_MEMBERS))
    z = np.where(count >= min(len(others), FEWEST_RESOLVING), shifts / spread, np.nan)
    rows, column = np.arange(len(ca)), np.nan_to_num(z, nan=-1).argmax(axis=1)
    return Departures(column, shifts[rows, column], z[rows, column])


def _median(values: Floats) -> Floats:
    """Over the first axis and without NaN; NaN where there is nothing else."""
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, place, axis=0)[0] for place in ((count - 1) // 2, count // 2))
    return (lower + upper) / 2
