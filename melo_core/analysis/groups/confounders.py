"""What else parts two groups, beside their condition."""

from collections import Counter

import numpy as np

from ...structure.symmetry import crystal_forms
from .units import Groups

MOST, FEW = 0.6, 0.2  # of one group and of the other, for a crystal form or a method to part them
RESOLUTION_A, RESOLUTION_ORDER = 0.3, 0.9  # between the medians, and the share of pairs in that order


def find_confounders(groups: Groups) -> dict[str, tuple[str, str]]:
    """Each, with what is typical of the first group and of the second."""
    units, is_second = groups.units, groups.is_second
    kinds = {
        "method": ["simulation" if unit.is_run else unit.experiment.method.lower() for unit in units],
        "crystal form": crystal_forms([None if unit.is_run else unit.cell for unit in units]),
    }
    found = {}
    for name, values in kinds.items():
        sides = (list(filter(None, np.array(values)[own].tolist())) for own in (~is_second, is_second))
        if parted := _parted(*sides):
            found[name] = parted
    resolutions = np.array([unit.experiment.resolution for unit in units], dtype=float)
    first, second = (resolutions[own & np.isfinite(resolutions)] for own in (~is_second, is_second))
    if len(first) and len(second):
        in_order = max((first[:, None] < second).mean(), (first[:, None] > second).mean())
        if in_order >= RESOLUTION_ORDER and abs(np.median(first) - np.median(second)) >= RESOLUTION_A:
            found["resolution"] = f"{np.median(first):.1f} Å", f"{np.median(second):.1f} Å"
    return found


def _parted(first: list[str], second: list[str]) -> tuple[str, str] | None:
    """The commonest kind of each, if some kind is typical of only one of them."""
    if not (first and second):
        return None
    shares = [sorted((first.count(kind) / len(first), second.count(kind) / len(second))) for kind in {*first, *second}]
    if not any(low <= FEW and high >= MOST for low, high in shares):
        return None
    names = []
    for side in (first, second):
        kind, count = Counter(side).most_common(1)[0]
        names.append(kind if count == len(side) else f"{kind} for {count} of {len(side)}")
    return names[0], names[1]
