"""Gathers an all-against-all table into square matrices, and clusters the structures by MELO-score."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..arrays import Floats, Ints
from ..errors import MeloError
from ..scores import THRESHOLD

Item = TypeVar("Item")

SCORE_COLUMNS = ("melo", "vss", "sps", "vss_unwrapped")
MOST_ORDERED_LEAVES = 500  # the best order of a tree's leaves takes cubic time


@dataclass(frozen=True, eq=False)
class Scores:
    """Symmetric (n, n) matrices, with NaN on the diagonal and wherever a score is unavailable."""

    melo: Floats
    vss: Floats
    sps: Floats
    vss_unwrapped: Floats

    def take(self, rows: Ints) -> "Scores":
        return Scores(*(getattr(self, name)[np.ix_(rows, rows)] for name in SCORE_COLUMNS))

    def wrap_artefacts(self) -> int:
        """How many pairs reach the threshold only because angles near ±180° change sign."""
        return int(np.triu((self.vss >= THRESHOLD) & (np.maximum(self.vss_unwrapped, self.sps) < THRESHOLD)).sum())


@dataclass(frozen=True, eq=False)
class Grouping:
    """The structures that have a score, in the order of their tree."""

    names: list[str]
    scores: Scores
    cluster: Ints  # from 1, the largest first
    branches: Floats  # (n - 1, 4, 2): the corners of each fork of the tree, as place and height

    @property
    def count(self) -> int:
        return int(self.cluster.max())

    def members(self, cluster: int) -> Ints:
        return np.flatnonzero(self.cluster == cluster)

    def mean_within(self) -> Floats:
        """Each structure's mean MELO-score against the rest of its cluster; NaN if it has none."""
        known = (self.cluster[:, None] == self.cluster) & ~np.isnan(self.scores.melo)
        sums, counts = np.sum(self.scores.melo, axis=1, where=known), known.sum(axis=1)
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)

    def representatives(self) -> list[int]:
        """For each cluster, the member that is closest to the others."""
        means = np.nan_to_num(self.mean_within(), nan=np.inf)
        clusters = map(self.members, range(1, self.count + 1))
        return [int(members[np.argmin(means[members])]) for members in clusters]


def all_pairs(items: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """(0, 1), (0, 2), (1, 2), (0, 3), ...: a pair's number then gives its two places."""
    return ((items[first], items[second]) for second in range(len(items)) for first in range(second))


def read_scores(table: Path, count: int) -> Scores:
    """From the table of `all_pairs` of `count` structures."""
    matrices = np.full((len(SCORE_COLUMNS), count, count), np.nan)
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        for row in csv.DictReader(stream):
            index = int(row["number"]) - 1
            second = (1 + isqrt(1 + 8 * index)) // 2
            first = index - second * (second - 1) // 2
            try:
                values = [float(row[column] or "nan") for column in SCORE_COLUMNS]
            except ValueError:
                raise MeloError(f"Pair {row['number']} of {table} has a damaged score; remove its line.") from None
            matrices[:, first, second] = matrices[:, second, first] = values
    return Scores(*matrices)


def group(names: Sequence[str], scores: Scores, clusters: int | None = None) -> Grouping:
    """Average linkage. Unless `clusters` gives their number, groups join while they score below the threshold."""
    scored = np.flatnonzero(~np.isnan(scores.melo).all(axis=1))
    if not len(scored):
        raise MeloError("No pair could be scored, so there is nothing to cluster.")
    distances = squareform(_completed(scores.take(scored).melo), checks=False)
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(scored) <= MOST_ORDERED_LEAVES)
    joins = max(len(scored) - clusters, 0) if clusters else int(np.sum(tree[:, 2] < THRESHOLD))
    leaves = hierarchy.leaves_list(tree)
    order = scored[leaves]
    cluster = _cut(tree, joins)[leaves]
    return Grouping([names[index] for index in order], scores.take(order), cluster, _branches(tree, leaves))


def _completed(melo: Floats) -> Floats:
    """A failed pair is taken to be as far apart as the shortest way round, through a third structure."""
    known = np.nan_to_num(melo, nan=1.0)
    np.fill_diagonal(known, 0.0)
    completed = known.copy()
    for row, gaps in enumerate(np.isnan(melo)):
        completed[row, gaps] = (known[row] + known[gaps]).min(axis=1)
    return completed


def _cut(tree: Floats, joins: int) -> Ints:
    """The clusters after the tree's first `joins`, numbered by size and then by their first member."""
    count = len(tree) + 1
    groups = {leaf: [leaf] for leaf in range(count)}
    for node, (left, right) in enumerate(tree[:joins, :2].astype(int).tolist(), start=count):
        groups[node] = groups.pop(left) + groups.pop(right)
    cluster = np.zeros(count, dtype=int)
    for number, members in enumerate(sorted(groups.values(), key=lambda found: (-len(found), min(found))), start=1):
        cluster[members] = number
    return cluster


def _branches(tree: Floats, leaves: Ints) -> Floats:
    # SciPy's dendrogram recurses, and so fails on the deep trees of trajectories.
    tips = [(float(place), 0.0) for place in np.argsort(leaves)]
    forks = []
    for left, right, height, _ in tree.tolist():
        first, second = tips[int(left)], tips[int(right)]
        forks.append([first, (first[0], height), (second[0], height), second])
        tips.append(((first[0] + second[0]) / 2, height))
    return np.array(forks)
