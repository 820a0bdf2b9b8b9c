"""Clusters of like members, from their Cα distances."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.geometry import dot
from .traces import BLOCK, COMMON_SHARE, SAMPLE, Traces, mean_of_known, sample

# All distances are measured where they are few enough; otherwise those to some evenly spaced residues.
MOST_DISTANCES, LEAST_LANDMARKS = 2_000_000, 64
RESIDUES_AT_ONCE = 16
DISORDER_A = 2.0  # an unresolved residue differs from a resolved one as if it had just moved
WIDEST_SPREAD_A = 3.0  # a distance that varies more is scaled down to this, so that a waving tail hides no domain

MOST_STATES = 8
FEW = 4  # members, too few for a silhouette; their pair comparisons alone decide
# Kaufman and Rousseeuw 1990: no substantial structure up to 0.25, and a reasonable one from 0.5.
LEAST_SILHOUETTE, CLEAR_SILHOUETTE = 0.25, 0.5
# Within a state, groups that differ by less than this, or than this share of the states' distance, are details.
# One loop in another crystal contact makes about 0.7 Å.
SUBSTATE_A, SUBSTATE_SHARE = 1.0, 0.4
SILHOUETTE_PER_STATE = 0.04  # that each further cluster must add
OUTLIER_SHARE = 0.1  # a cut that parts no more than this from the rest says nothing about the rest
RECURRING_MEMBERS = 3  # in each of two groups, for weaker evidence than a change to part them
DISORDERED_RESIDUES = 5  # as in a comparison's finding of order

# Whether two members differ, given whether each stands for a group that recurs.
Differ = Callable[[int, int, bool], bool]


@dataclass(frozen=True, eq=False)
class Clusters:
    """The clusters of one ensemble.

    Attributes
    ----------
    label : (members,) array
        Each member's cluster, from 0 for the largest.
    representatives : list of int
        For each cluster, the member that differs least from the others.
    between : float
        The share of members in the middle third between the centres of two clusters.
    """

    label: Ints
    representatives: list[int]
    between: float


class Clustering:
    """Ward's linkage on the RMS change of Cα distances.

    Two members are compared on all that both resolve, so a loop counts even if only some members have it.
    """

    def __init__(self, traces: Traces, least_sample: int = 0) -> None:
        self._traces = traces
        self._rows = sample(len(traces), max(SAMPLE, least_sample))
        self._sample, common = traces.take(self._rows), traces.common()
        count = min(len(common), max(MOST_DISTANCES // self._sample.judged.size, LEAST_LANDMARKS))
        self._landmarks = common[np.linspace(0, len(common) - 1, count).astype(int)]
        squares = self._mean_squares(None, None)
        self._apart = np.sqrt((squares + squares.T) / 2) * (1 - np.eye(len(squares)))

    def heights(self) -> Floats:
        """What each further cluster would gain, in Å and in descending order."""
        return _tree(self._apart)[::-1, 2]

    def states(self, differ: Differ, count: int | None = None) -> Clusters:
        """`count` clusters, or as many as the silhouette favours.

        Groups can be distinct and yet one state, as crystal forms are. So without `count`, two stay apart only
        if `differ` says so of their representatives, or if one resolves a loop that the other does not.
        """
        if count:
            groups = _cuts(self._apart, [min(count, len(self._rows))])[0]
        else:
            groups = self._merged(_proposed(self._apart, np.arange(len(self._rows))), differ)
        label = np.zeros(len(self._traces), dtype=int)
        if len(groups) > 1:
            share = np.array([np.isin(np.arange(len(self._rows)), group) for group in groups], np.float32)
            rest = np.setdiff1d(np.arange(len(label)), self._rows)
            for start in range(0, len(rest), BLOCK):
                members = rest[start : start + BLOCK]
                label[members] = self._mean_squares(self._traces.take(members), share).argmin(axis=1)
        for number, group in enumerate(groups):
            label[self._rows[group]] = number
        order = sorted(range(len(groups)), key=lambda number: (-np.sum(label == number), groups[number].min()))
        representatives = [int(self._rows[self._medoid(groups[number])]) for number in order]
        return Clusters(np.argsort(order)[label], representatives, _share_between(self._apart, groups))

    def _mean_squares(self, others: Traces | None, groups: Floats | None) -> Floats:
        """In Å²: among the sample, or from `others` to the centres of (groups, sample) sets of it."""
        ours, theirs = others or self._sample, self._sample
        judged, disordered = (flags.astype(np.float32) for flags in (theirs.judged, theirs.disordered))
        if groups is not None:
            judged, disordered = (groups @ flags / groups.sum(axis=1, keepdims=True) for flags in (judged, disordered))
        counts = len(self._landmarks) * (ours.disordered @ judged.T + ours.judged @ disordered.T)
        sums = DISORDER_A**2 * counts
        own = self._distances(others) if others else None
        for y in self._distances(theirs):
            # Centring keeps the squares small, so that their differences stay exact.
            centre = mean_of_known(y)
            y -= centre
            scale = WIDEST_SPREAD_A / np.maximum(np.sqrt(mean_of_known(y * y)), WIDEST_SPREAD_A)
            y *= scale
            x = (next(own) - centre) * scale if own else y
            if groups is not None:
                y = np.array([mean_of_known(y[group > 0], np.nan) for group in groups])
            squares, count = _squared_differences(x, y)
            sums += squares
            counts += count
        found = np.maximum(sums, 0) / np.maximum(counts, 1e-6)
        return np.where(counts > 0, found, found.max()).astype(float)

    def _distances(self, traces: Traces) -> Iterator[Floats]:
        """(members, k) distances from a few residues at a time to the landmarks; NaN where one is not judged."""
        ca = np.where(traces.judged, traces.ca.transpose(2, 0, 1), np.nan).astype(np.float32, order="C")
        marks = np.ascontiguousarray(ca[:, :, None, self._landmarks])
        for start in range(0, ca.shape[2], RESIDUES_AT_ONCE):
            progress.step("Finding the states")
            offsets = ca[:, :, start : start + RESIDUES_AT_ONCE, None] - marks
            yield np.sqrt(np.einsum("xmrl,xmrl->mrl", offsets, offsets)).reshape(len(traces), -1)

    def _merged(self, groups: list[Ints], differ: Differ) -> list[Ints]:
        """Join the groups that are one state, the closest first."""

        def are_one(first: Ints, second: Ints) -> bool:
            one, other = (int(self._rows[self._medoid(group)]) for group in (first, second))
            recurs = min(len(first), len(second)) >= RECURRING_MEMBERS
            return not (recurs and self._differ_in_order(first, second)) and not differ(one, other, recurs)

        while True:
            groups.sort(key=lambda group: (-len(group), group.min()))
            medoids = [self._medoid(group) for group in groups]
            apart = self._apart[np.ix_(medoids, medoids)]
            pairs = sorted(combinations(range(len(groups)), 2), key=lambda pair: apart[pair])
            # A comparison is costly, and where the closest pairs differ, so do those that lie further apart.
            same = next(((i, j) for i, j in pairs[: len(groups)] if are_one(groups[i], groups[j])), None)
            if same is None:
                return groups
            joined = np.sort(np.concatenate([groups[index] for index in same]))
            groups = [joined, *(group for index, group in enumerate(groups) if index not in same)]

    def _differ_in_order(self, first: Ints, second: Ints) -> bool:
        has, lacks = (
            [flags[group].mean(axis=0) >= COMMON_SHARE for group in (first, second)]
            for flags in (self._sample.judged, self._sample.disordered)
        )
        residues = max(np.sum(has[0] & lacks[1]), np.sum(has[1] & lacks[0]))
        both = np.concatenate([first, second])
        width = silhouette(self._apart[np.ix_(both, both)], np.split(np.arange(len(both)), [len(first)]))
        return bool(residues >= DISORDERED_RESIDUES) and width > CLEAR_SILHOUETTE

    def _medoid(self, group: Ints) -> int:
        # Rounded, so that the first of two equals is taken.
        return int(group[self._apart[np.ix_(group, group)].sum(axis=1).round(6).argmin()])


def silhouette(apart: Floats, groups: list[Ints]) -> float:
    """Rousseeuw's mean silhouette width, from a square matrix. A member that is alone in its group counts 0."""
    means, total = np.stack([apart[:, group].mean(axis=1) for group in groups], axis=1), 0.0
    for number, group in enumerate(groups):
        if len(group) > 1:
            within = means[group, number] * len(group) / (len(group) - 1)
            nearest = np.delete(means[group], number, axis=1).min(axis=1)
            total += np.sum((nearest - within) / np.maximum(np.maximum(nearest, within), 1e-9))
    return float(total / len(apart))


def _squared_differences(x: Floats, y: Floats) -> tuple[Floats, Floats | int]:
    """For each two rows, the sum of squared differences and the number of columns, over those that both have."""
    has_x, has_y = np.isfinite(x), np.isfinite(y)
    if (has_x == has_x[0]).all() and (has_y == has_x[0]).all():  # as in a trajectory
        x, y = (x, y) if has_x[0].all() else (x[:, has_x[0]], y[:, has_x[0]])
        return dot(x, x)[:, None] + dot(y, y) - 2 * (x @ y.T), x.shape[1]
    x, y, in_x, in_y = np.nan_to_num(x), np.nan_to_num(y), has_x.astype(x.dtype), has_y.astype(y.dtype)
    return (x * x) @ in_y.T + in_x @ (y * y).T - 2 * (x @ y.T), in_x @ in_y.T


def _tree(apart: Floats) -> Floats:
    return hierarchy.linkage(squareform(apart, checks=False), "ward") if len(apart) > 1 else np.zeros((0, 4))


def _cuts(apart: Floats, counts: list[int]) -> list[list[Ints]]:
    """The groups for each number of clusters."""
    tree = _tree(apart)
    # Cut by the rank of each merge, since equal heights, and SciPy 1.14's maxclust, give too few clusters.
    tree[:, 2] = np.arange(len(tree))
    labels = [
        hierarchy.fcluster(tree, len(tree) - count, "distance") if count < len(apart) else np.arange(count)
        for count in counts
    ]
    return [[np.flatnonzero(label == number) for number in np.unique(label)] for label in labels]


def _proposed(apart: Floats, members: Ints, outliers: int = 0) -> list[Ints]:
    """The groups of `members` that stand apart. `outliers` counts the groups that have been split off."""
    if len(members) <= FEW:
        return list(members[:, None])
    *smaller, largest = groups = _best_cut(apart, members, LEAST_SILHOUETTE)
    if smaller and _parts_only_outliers(groups):
        outliers += len(smaller)
        return [*_proposed(apart, largest, outliers), *smaller] if outliers < MOST_STATES else groups
    # A large motion hides a smaller one from the silhouette, so each group gets one look of its own.
    gap = _least_gap(apart, groups)
    return [part for group in groups for part in _substates(apart, group, gap)] if smaller else groups


def _substates(apart: Floats, members: Ints, gap: float) -> list[Ints]:
    """Clear groups within one; and its few members that lie further from it than the main groups' `gap`."""
    among = apart[np.ix_(members, members)]
    # The silhouette gains too little from one member to give it a cluster, however far off it lies.
    is_far = np.median(among, axis=1) > max(gap, np.median(among) / (1 - CLEAR_SILHOUETTE))
    if is_far.sum() >= RECURRING_MEMBERS:
        is_far[:] = False
    groups = _best_cut(apart, members[~is_far], CLEAR_SILHOUETTE)
    are_distinct = _least_gap(apart, groups) >= max(SUBSTATE_A, SUBSTATE_SHARE * gap)
    if len(groups[0]) < RECURRING_MEMBERS or not are_distinct or _share_between(apart, groups):
        groups = [members[~is_far]]
    return [*groups, *members[is_far, None]]


def _best_cut(apart: Floats, members: Ints, least_width: float) -> list[Ints]:
    """The groups with the best silhouette, the largest last; one group if none is over `least_width`."""
    best: list[Ints] = [np.arange(len(members))]
    among, best_width = apart[np.ix_(members, members)], -np.inf
    for groups in _cuts(among, list(range(2, min(MOST_STATES, len(members) - 1) + 1))):
        width = silhouette(among, groups)
        needed = max(least_width, CLEAR_SILHOUETTE) if _parts_only_outliers(groups) else least_width
        net_width = width - SILHOUETTE_PER_STATE * len(groups)
        if width > needed and net_width > best_width:
            best, best_width = groups, net_width
    return sorted((members[group] for group in best), key=len)


def _parts_only_outliers(groups: list[Ints]) -> bool:
    total = sum(map(len, groups))
    return total - max(map(len, groups)) <= max(1, OUTLIER_SHARE * total)


def _least_gap(apart: Floats, groups: list[Ints]) -> float:
    return min((float(apart[np.ix_(*pair)].mean()) for pair in combinations(groups, 2)), default=0.0)


def _share_between(apart: Floats, groups: list[Ints]) -> float:
    """The share of members in the middle third between two centres. Distances to centres are squared here."""
    if len(groups) == 1:
        return 0.0
    squares = apart**2
    to_centre = np.stack([squares[:, g].mean(axis=1) - squares[np.ix_(g, g)].mean() / 2 for g in groups], axis=1)
    centres = np.stack([to_centre[g].mean(axis=0) - to_centre[g, k].mean() for k, g in enumerate(groups)])
    to_centre = to_centre[np.concatenate(groups)]
    nearest, next_nearest = np.argsort(to_centre, axis=1)[:, :2].T
    rows = np.arange(len(to_centre))
    lead = to_centre[rows, next_nearest] - to_centre[rows, nearest]
    return float(np.mean(lead < centres[nearest, next_nearest] / 3))
