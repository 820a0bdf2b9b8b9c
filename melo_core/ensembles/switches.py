"""Parts that lie in one of a few distinct positions, each found by itself, such as a lid and a loop."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base import progress
from ..base.arrays import Bools, Floats, Ints

WINDOW, STEP = 5, 2  # residues that are looked at together, and from one look to the next
LEAST_SHIFT_A = 0.75  # RMS, between two positions
LEAST_RATIO = 3.0  # of that shift to the spread within the positions; the two halves of a bell curve reach 2.65
FEWEST_MEMBERS = 3  # in a position
MOST_POSITIONS, MOST_SWITCHES = 4, 6
# An even motion has a third as many members midway between its halves as in each half.
FEW_MIDWAY, WIDE_GAP = 0.16, 0.4
GAP_CHANCE = 0.005  # that evenly spread members would leave as wide a gap
MANY_MEMBERS = 40  # from which an empty middle is evidence enough
SAME_SWITCH = 0.9  # of the members in each position of one stretch must share a position of another


@dataclass(frozen=True, eq=False)
class Switch:
    """Residues that change their position together. `position` counts from 0 for the commonest, and is -1 for a
    member that lacks them. `weight` is about the summed square of their shifts, in Å²."""

    columns: Ints
    position: Ints
    weight: float


def find_switches(ca: Floats) -> list[Switch]:
    """From superposed (members, residues, 3) positions, with NaN for those that mean nothing. The largest first."""
    found: list[Switch] = []
    if len(ca) < 2 * FEWEST_MEMBERS:
        return found
    for start in range(0, ca.shape[1] - WINDOW + 1, STEP):
        progress.step("Finding the states")
        points = ca[:, start : start + WINDOW].reshape(len(ca), -1)
        rows = np.flatnonzero(np.isfinite(points.sum(axis=1)))
        groups, shift = _positions(points[rows] / np.float32(np.sqrt(WINDOW)))
        if len(groups) > 1:
            position = np.full(len(ca), -1)
            for number, group in enumerate(sorted(groups, key=lambda group: (-len(group), group[0]))):
                position[rows[group]] = number
            found.append(Switch(np.arange(start, start + WINDOW), position, STEP * shift**2))
    joined: list[Switch] = []
    for each in sorted(found, key=lambda each: -each.weight):
        place = next((k for k, other in enumerate(joined) if _agree(each.position, other.position)), None)
        if place is None:
            joined.append(each)
        else:
            joined[place] = _with_stretch(joined[place], each)
    return sorted(joined, key=lambda each: -each.weight)[:MOST_SWITCHES]


def are_separated(first: Floats, second: Floats) -> bool:
    """Whether two groups' places along a line leave its middle nearly empty, unlike the halves of a motion."""
    start, end = first.mean(), second.mean()
    if start == end:
        return False
    first, second = (first - start) / (end - start), (second - start) / (end - start)
    midway = sum(np.count_nonzero(np.abs(group - 0.5) < 1 / 6 + 1e-3) for group in (first, second))
    return bool(second.min() - first.max() > WIDE_GAP + 1e-3 or midway < FEW_MIDWAY * min(len(first), len(second)))


def _positions(points: Floats) -> tuple[list[Ints], float]:
    """The groups of rows that lie apart, and the distance between the first two that were parted."""
    waiting, groups, shift = [np.arange(len(points))], list[Ints](), 0.0
    while waiting:
        rows = waiting.pop(0)
        is_full = len(waiting) + len(groups) + 2 > MOST_POSITIONS
        if is_full or (is_far := _split(points[rows])) is None:
            groups.append(rows)
            continue
        shift = shift or float(np.linalg.norm(points[rows[is_far]].mean(axis=0) - points[rows[~is_far]].mean(axis=0)))
        waiting += [rows[~is_far], rows[is_far]]
    return groups, shift


def _split(points: Floats) -> Bools | None:
    """Along the direction of most spread or, for a rare position, toward the farthest point."""
    if len(points) < 2 * FEWEST_MEMBERS:
        return None
    offsets = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", offsets, offsets)
    if squares.max() < (LEAST_SHIFT_A / 2) ** 2:
        return None
    widest = np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
    along_widest, toward_farthest = offsets @ widest, offsets @ offsets[squares.argmax()]
    for is_far in (_best_cut(along_widest), toward_farthest > 0.4 * squares.max()):
        if FEWEST_MEMBERS <= is_far.sum() <= len(points) - FEWEST_MEMBERS and _is_clear(offsets, squares, is_far):
            return is_far
    return None


def _best_cut(values: Floats) -> Bools:
    """Otsu's: the cut that explains most of the variance. The values have a mean of 0."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    return values > ordered[np.argmax(np.cumsum(ordered[:-1]) ** 2 / (below * (len(values) - below)))]


def _is_clear(offsets: Floats, squares: Floats, is_far: Bools) -> bool:
    count, share = len(offsets), is_far.mean()
    step = offsets[is_far].mean(axis=0) / (1 - share)  # from the one mean to the other
    within = (squares.mean() - share * (1 - share) * (step @ step)) * count / (count - 2)
    if step @ step < max(LEAST_SHIFT_A**2, LEAST_RATIO**2 * within):
        return False
    along = offsets @ step
    gap = (along[is_far].min() - along[~is_far].max()) / np.ptp(along)
    is_no_chance = count >= MANY_MEMBERS or (count - 1) * (1 - max(gap, 0)) ** (count - 2) < GAP_CHANCE
    return bool(is_no_chance) and are_separated(along[~is_far], along[is_far])


def _shared(position: Ints, other: Ints) -> Ints:
    """How many members have each position of one switch and each of another."""
    counts = np.zeros((position.max() + 1, other.max() + 1), int)
    is_known = (position >= 0) & (other >= 0)
    np.add.at(counts, (position[is_known], other[is_known]), 1)
    return counts


def _agree(position: Ints, other: Ints) -> bool:
    """Whether the first tells nothing that the other does not."""
    counts = _shared(position, other)
    return bool(counts.any() and np.all(counts.max(axis=0) >= SAME_SWITCH * counts.sum(axis=0)))


def _with_stretch(switch: Switch, stretch: Switch) -> Switch:
    return Switch(np.union1d(switch.columns, stretch.columns), switch.position, switch.weight + stretch.weight)
