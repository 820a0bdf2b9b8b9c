"""The states of an ensemble: clusters from Cα distances, the common core, and principal components.

An ensemble is a (members, residues, 3) stack of Cα positions in Å, with NaN where a member lacks a residue.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from .base import progress
from .base.arrays import Bools, Floats, Ints
from .base.geometry import best_rotation, dot

SAMPLE = 400  # members that are clustered; the others join the nearest cluster, so that time stays linear
BLOCK = 2000  # members that are worked on at once
# All distances are measured where they are few enough; otherwise those to some evenly spaced residues.
MOST_DISTANCES, LEAST_LANDMARKS = 2_000_000, 64
RESIDUES_AT_ONCE = 16
COMMON_SHARE = 0.8  # of the members, for a residue to count as resolved, or unresolved, in all of them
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

CORE_MEMBERS, CORE_ROUNDS = 100, 6
CORE_SPREAD, LEAST_SPREAD_A = 1.5, 0.1  # the core varies by at most this many times the median, plus rounding
COMPONENTS = 3

# Whether two members differ, given whether each stands for a group that recurs.
Differ = Callable[[int, int, bool], bool]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Structures of one family, on common residues.

    Attributes
    ----------
    ca : (members, residues, 3) array
    judged : (members, residues) bool array
        Resolved residues whose place means something, unlike the last few of a chain.
    disordered : (members, residues) bool array
        Residues inside a chain that the member has, but does not resolve.
    """

    ca: Floats
    judged: Bools
    disordered: Bools

    def __len__(self) -> int:
        return len(self.ca)

    def take(self, members: Ints | slice) -> Ensemble:
        return Ensemble(self.ca[members], self.judged[members], self.disordered[members])

    def common(self) -> Ints:
        """The residues that nearly all members resolve."""
        attendance = self.judged.sum(axis=0)
        return np.flatnonzero(attendance >= COMMON_SHARE * attendance.max())


@dataclass(frozen=True, eq=False)
class States:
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

    def __init__(self, ensemble: Ensemble, least_sample: int = 0) -> None:
        self._ensemble = ensemble
        self._rows = sample(len(ensemble), max(SAMPLE, least_sample))
        self._sample, common = ensemble.take(self._rows), ensemble.common()
        count = min(len(common), max(MOST_DISTANCES // self._sample.judged.size, LEAST_LANDMARKS))
        self._landmarks = common[np.linspace(0, len(common) - 1, count).astype(int)]
        squares = self._mean_squares(None, None)
        self._apart = np.sqrt((squares + squares.T) / 2) * (1 - np.eye(len(squares)))

    def heights(self) -> Floats:
        """What each further cluster would gain, in Å and in descending order."""
        return _tree(self._apart)[::-1, 2]

    def states(self, differ: Differ, count: int | None = None) -> States:
        """`count` clusters, or as many as the silhouette favours.

        Groups can be distinct and yet one state, as crystal forms are. So without `count`, two stay apart only
        if `differ` says so of their representatives, or if one resolves a loop that the other does not.
        """
        if count:
            groups = _cuts(self._apart, [min(count, len(self._rows))])[0]
        else:
            groups = self._merged(_proposed(self._apart, np.arange(len(self._rows))), differ)
        label = np.zeros(len(self._ensemble), dtype=int)
        if len(groups) > 1:
            share = np.array([np.isin(np.arange(len(self._rows)), group) for group in groups], np.float32)
            rest = np.setdiff1d(np.arange(len(label)), self._rows)
            for start in range(0, len(rest), BLOCK):
                members = rest[start : start + BLOCK]
                label[members] = self._mean_squares(self._ensemble.take(members), share).argmin(axis=1)
        for number, group in enumerate(groups):
            label[self._rows[group]] = number
        order = sorted(range(len(groups)), key=lambda number: (-np.sum(label == number), groups[number].min()))
        representatives = [int(self._rows[self._medoid(groups[number])]) for number in order]
        return States(np.argsort(order)[label], representatives, _share_between(self._apart, groups))

    def _mean_squares(self, others: Ensemble | None, groups: Floats | None) -> Floats:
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
            y -= (centre := _mean(y))
            y *= (scale := WIDEST_SPREAD_A / np.maximum(np.sqrt(_mean(y * y)), WIDEST_SPREAD_A))
            x = (next(own) - centre) * scale if own else y
            if groups is not None:
                y = np.array([_mean(y[group > 0], np.nan) for group in groups])
            squares, count = _squared_differences(x, y)
            sums += squares
            counts += count
        found = np.maximum(sums, 0) / np.maximum(counts, 1e-6)
        return np.where(counts > 0, found, found.max()).astype(float)

    def _distances(self, ensemble: Ensemble) -> Iterator[Floats]:
        """(members, k) distances from a few residues at a time to the landmarks; NaN where one is not judged."""
        ca = np.where(ensemble.judged, ensemble.ca.transpose(2, 0, 1), np.nan).astype(np.float32, order="C")
        marks = np.ascontiguousarray(ca[:, :, None, self._landmarks])
        for start in range(0, ca.shape[2], RESIDUES_AT_ONCE):
            progress.step("Finding the states")
            offsets = ca[:, :, start : start + RESIDUES_AT_ONCE, None] - marks
            yield np.sqrt(np.einsum("xmrl,xmrl->mrl", offsets, offsets)).reshape(len(ensemble), -1)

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


def sample(count: int, most: int) -> Ints:
    """At most `most` of `count` indices, one from each equal part. Even steps could fall in step with a period."""
    edges = np.linspace(0, count, min(count, most) + 1).round().astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def silhouette(apart: Floats, groups: list[Ints]) -> float:
    """Rousseeuw's mean silhouette width, from a square matrix. A member that is alone in its group counts 0."""
    means, total = np.stack([apart[:, group].mean(axis=1) for group in groups], axis=1), 0.0
    for number, group in enumerate(groups):
        if len(group) > 1:
            within = means[group, number] * len(group) / (len(group) - 1)
            nearest = np.delete(means[group], number, axis=1).min(axis=1)
            total += np.sum((nearest - within) / np.maximum(np.maximum(nearest, within), 1e-9))
    return float(total / len(apart))


def _mean(values: Floats, otherwise: float = 0.0) -> Floats:
    """Over the first axis and without NaN; `otherwise` where there is nothing else."""
    mean = values.mean(axis=0)
    if (gaps := np.isnan(mean)).any():
        part = values[:, gaps]
        count = np.isfinite(part).sum(axis=0)
        mean[gaps] = np.where(count, np.nansum(part, axis=0) / np.maximum(count, 1), otherwise)
    return mean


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
    """The groups of `members` that stand apart. `outliers` counts the groups that have been set aside."""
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
    is_far &= is_far.sum() < RECURRING_MEMBERS
    groups = _best_cut(apart, members[~is_far], CLEAR_SILHOUETTE)
    is_clear = len(groups[0]) >= RECURRING_MEMBERS and _least_gap(apart, groups) >= max(
        SUBSTATE_A, SUBSTATE_SHARE * gap
    )
    return [*(groups if is_clear and not _share_between(apart, groups) else [members[~is_far]]), *members[is_far, None]]


def _best_cut(apart: Floats, members: Ints, least_width: float) -> list[Ints]:
    """The groups with the best silhouette, the largest last; one group if none is over `least_width`."""
    best: list[Ints] = [np.arange(len(members))]
    among, best_width = apart[np.ix_(members, members)], -np.inf
    for groups in _cuts(among, list(range(2, min(MOST_STATES, len(members) - 1) + 1))):
        width = silhouette(among, groups)
        is_clear = width > max(least_width, CLEAR_SILHOUETTE * _parts_only_outliers(groups))
        if is_clear and (width := width - SILHOUETTE_PER_STATE * len(groups)) > best_width:
            best, best_width = groups, width
    return sorted((members[group] for group in best), key=len)


def _parts_only_outliers(groups: list[Ints]) -> bool:
    total = sum(map(len, groups))
    return total - max(map(len, groups)) <= max(1, OUTLIER_SHARE * total)


def _least_gap(apart: Floats, groups: list[Ints]) -> float:
    return min((float(apart[np.ix_(*pair)].mean()) for pair in combinations(groups, 2)), default=0.0)


def _share_between(apart: Floats, groups: list[Ints]) -> float:
    if len(groups) == 1:
        return 0.0
    squares = apart**2
    to_centre = np.stack([squares[:, g].mean(axis=1) - squares[np.ix_(g, g)].mean() / 2 for g in groups], axis=1)
    centres = np.stack([to_centre[g].mean(axis=0) - to_centre[g, k].mean() for k, g in enumerate(groups)])
    to_centre = to_centre[np.concatenate(groups)]
    first, second = np.argsort(to_centre, axis=1)[:, :2].T
    return float(np.mean(np.diff(np.sort(to_centre, axis=1)[:, :2])[:, 0] < centres[first, second] / 3))


def fit_all(ca: Floats, target: Floats, residues: Ints) -> Floats:
    """(members, 4, 4) least-squares motions of each member's `residues` onto (residues, 3) `target`.

    They are NaN for a member that resolves fewer than three of them.
    """
    motions = np.tile(np.eye(4), (len(ca), 1, 1))
    for start in range(0, len(ca), BLOCK):
        mobile, fixed = ca[start : start + BLOCK, residues].astype(float), target[residues]
        weight = np.isfinite(mobile[..., :1] + fixed[:, :1])
        count = weight.sum(axis=1)
        mobile, fixed = np.where(weight, mobile, 0), np.where(weight, fixed, 0)
        mobile_centre, fixed_centre = (points.sum(axis=1) / np.maximum(count, 1) for points in (mobile, fixed))
        rotation = best_rotation(((mobile - mobile_centre[:, None]) * weight).swapaxes(1, 2) @ fixed)
        block = motions[start : start + BLOCK]
        block[:, :3, :3], block[:, :3, 3] = rotation, fixed_centre - np.einsum("mij,mj->mi", rotation, mobile_centre)
        block[count[:, 0] < 3] = np.nan
    return motions


def moved(ca: Floats, motions: Floats) -> Floats:
    """The stack with each member's (4, 4) motion applied."""
    motions = motions.astype(ca.dtype)
    result = ca @ motions[:, :3, :3].swapaxes(1, 2)
    result += motions[:, None, :3, 3]
    return result


def fluctuation(ca: Floats) -> Floats:
    """Each residue's RMS distance in Å from its mean position in a superposed stack; NaN where none has it."""
    offsets = ca - _mean(ca)
    return np.sqrt(_mean(dot(offsets, offsets), np.nan)).astype(float)


def common_core(ensemble: Ensemble, target: Floats, candidates: Ints) -> Ints:
    """Those of the `candidates` that vary least, among the members and `target`, once they are superposed."""
    ca, core = np.concatenate([ensemble.ca[sample(len(ensemble), CORE_MEMBERS)], target[None]]), candidates
    for _ in range(CORE_ROUNDS):
        spread = fluctuation(moved(ca, fit_all(ca, target, core)))[candidates]
        kept = candidates[spread <= CORE_SPREAD * np.median(spread) + LEAST_SPREAD_A]
        core = kept if len(kept) >= 3 else core
    return core


def principal_components(ensemble: Ensemble) -> tuple[Floats, Floats]:
    """Of a superposed ensemble: (members, k) projections, and each component's share of the variance.

    Projections are in Å of RMSD, and rise from the first member. A missing residue is taken at its mean position.
    """
    used = ensemble.judged.any(axis=0)

    def positions(members: Ints | slice) -> Floats:
        part = ensemble.take(members)
        return np.where(part.judged[..., None], part.ca, np.nan)[:, used].reshape(len(part), -1).astype(float)

    offsets = positions(sample(len(ensemble), SAMPLE))
    centre = _mean(offsets, np.nan)
    offsets = np.nan_to_num(offsets - centre)
    variances, vectors = np.linalg.eigh(offsets @ offsets.T)
    # Below a thousandth of an ångström there is only the rounding of coordinates.
    kept = np.flatnonzero(variances > 1e-6 * offsets.size)[::-1][:COMPONENTS]
    axes = offsets.T @ vectors[:, kept] / np.sqrt(variances[kept] * used.sum())
    blocks = (positions(slice(start, start + BLOCK)) for start in range(0, len(ensemble), BLOCK))
    projections = np.concatenate([np.nan_to_num(block - centre) @ axes for block in blocks])
    return projections * np.where(projections[0] > 0, -1, 1), variances[kept] / max(variances.sum(), 1e-12)
