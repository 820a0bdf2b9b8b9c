"""Groups of like members, from their Cα distances."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.geometry import dot
from .traces import BLOCK, SAMPLE, Traces, mean_of_known, sample

# All distances are measured where they are few enough; otherwise those to some evenly spaced residues.
MOST_DISTANCES, LEAST_LANDMARKS = 2_000_000, 64
RESIDUES_AT_ONCE = 16
DISORDER_A = 2.0  # an unresolved residue differs from a resolved one as if it had just moved
WIDEST_SPREAD_A = 3.0  # a distance that varies more is scaled down to this, so that a waving tail hides no domain

MOST_STATES = 8
FEW = 4  # members, too few for a silhouette; their pair comparisons alone decide
# Kaufman and Rousseeuw 1990: no substantial structure up to 0.25, and a reasonable one from 0.5.
LEAST_SILHOUETTE, CLEAR_SILHOUETTE = 0.25, 0.5
LEAST_SPLIT_A = 0.3  # between groups within a group; less is noise
FAR_RATIO = 1.6  # of the way to its nearest neighbour to the usual distance, for one member to stand apart
SILHOUETTE_PER_STATE = 0.04  # that each further cluster must add
OUTLIER_SHARE = 0.1  # a cut that parts no more than this from the rest says nothing about the rest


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

    def propose(self, count: int | None = None) -> Ints:
        """Each member's group: of `count`, or of as many as stand apart. Groups can be distinct, and yet one state."""
        groups = _cuts(self._apart, [min(count, len(self._rows))])[0] if count else _proposed(self._apart)
        label = np.zeros(len(self._traces), dtype=int)
        if len(groups) > 1:
            share = np.array([np.isin(np.arange(len(self._rows)), group) for group in groups], np.float32)
            rest = np.setdiff1d(np.arange(len(label)), self._rows)
            for start in range(0, len(rest), BLOCK):
                members = rest[start : start + BLOCK]
                label[members] = self._mean_squares(self._traces.take(members), share).argmin(axis=1)
        for number, group in enumerate(groups):
            label[self._rows[group]] = number
        return label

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


def _proposed(apart: Floats) -> list[Ints]:
    """A large motion hides a smaller one from the silhouette, so each group gets a look of its own."""
    waiting, groups = list[Ints]([np.arange(len(apart))]), list[Ints]()
    while waiting:
        members = waiting.pop(0)
        parts: list[Ints] = _parts(apart, members) if len(waiting) + len(groups) < 2 * MOST_STATES else [members]
        is_noise = len(members) < len(apart) and _least_gap(apart, parts) < LEAST_SPLIT_A
        if len(parts) == 1 or is_noise:
            groups.append(members)
        else:
            waiting += parts
    return groups


def _parts(apart: Floats, members: Ints) -> list[Ints]:
    among = apart[np.ix_(members, members)]
    if len(members) <= FEW and len(members) == len(apart):
        return list(members[:, None])
    # The silhouette gains too little from one member to give it a cluster, however far off it lies.
    nearest = np.sort(among, axis=1)[:, 1:2].sum(axis=1)
    is_far = nearest > np.median(among[np.triu_indices(len(among), 1)] if len(among) > 1 else 0) * FAR_RATIO
    if len(parts := _best_cut(apart, members, LEAST_SILHOUETTE)) > 1 or not is_far.any():
        return parts
    return [members[~is_far], *members[is_far, None]]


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
