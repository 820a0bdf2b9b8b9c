"""An all-against-all table as square matrices, with the clusters of its structures and their tree."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import isqrt
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.errors import MeloError
from ..base.options import Options
from ..scores import THRESHOLD
from ..structure import Protein
from .families import Families

Item = TypeVar("Item")

SCORE_COLUMNS = ("melo", "vss", "sps", "vss_unwrapped", "tm_score", "lddt")
LIKELY_FAMILIES = 3
OTHER_CLUSTER = 2.0  # more than any score, so that each cluster is one branch of the tree
MOST_ORDERED_LEAVES = 500  # the best order of a tree's leaves takes cubic time


@dataclass(frozen=True, eq=False)
class Scores:
    """Symmetric (n, n) matrices, with NaN on the diagonal and wherever a score is unavailable."""

    melo: Floats
    vss: Floats
    sps: Floats
    vss_unwrapped: Floats
    tm_score: Floats
    lddt: Floats

    def take(self, rows: Ints) -> "Scores":
        """The scores among these structures."""
        return Scores(*(getattr(self, name)[np.ix_(rows, rows)] for name in SCORE_COLUMNS))

    def without_vss(self) -> int:
        """How many scored pairs have no VSS."""
        return int(np.triu(np.isnan(self.vss) & ~np.isnan(self.melo)).sum())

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
        """The number of clusters."""
        return int(self.cluster.max())

    def members(self, cluster: int) -> Ints:
        """The rows of one cluster."""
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
    matrices = np.full((len(SCORE_COLUMNS), count, count), np.nan, np.float32)
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        for row in csv.DictReader(stream):
            index = int(row["number"]) - 1
            second = (1 + isqrt(1 + 8 * index)) // 2
            first = index - second * (second - 1) // 2
            try:
                values = [float(row.get(column) or "nan") for column in SCORE_COLUMNS]
            except ValueError:
                raise MeloError(f"Pair {row['number']} of {table} has a damaged score; remove its line.") from None
            matrices[:, first, second] = matrices[:, second, first] = values
    return Scores(*matrices)


def find_clusters(read: Callable[[int], Protein], scores: Scores, options: Options, count: int | None = None) -> Ints:
    """Each structure's cluster by the rule of `compare_states`: from 1, and 0 for one without any score."""
    families, anchors = Families(read, options), list[int]()
    for number in np.flatnonzero(~np.isnan(scores.melo).all(axis=1)).tolist():
        progress.step("Finding the states", number / len(scores.melo))
        protein, apart = read(number), scores.melo[number, anchors]
        # The table tells which families are worth a try, so that many folds take no second all-against-all.
        likely = [families.families[k] for k in np.argsort(apart)[:LIKELY_FAMILIES] if not np.isnan(apart[k])]
        families.place(protein, likely=likely).add(number, protein.ca)
        anchors += [number] * (len(families.families) - len(anchors))
    cluster = np.zeros(len(scores.melo), dtype=int)
    for number, found in enumerate(families.clusters(count), start=1):
        cluster[found.members] = number
    return cluster


def arrange(names: Sequence[str], scores: Scores, cluster: Ints) -> Grouping:
    """Order the structures that have a cluster by average linkage on the MELO-score, within the clusters first."""
    scored = np.flatnonzero(cluster)
    apart = _completed(scores.take(scored).melo) + OTHER_CLUSTER * (cluster[scored, None] != cluster[scored])
    tree = hierarchy.linkage(
        squareform(apart, checks=False), "average", optimal_ordering=len(scored) <= MOST_ORDERED_LEAVES
    )
    leaves = hierarchy.leaves_list(tree)
    tree[tree[:, 2] > OTHER_CLUSTER - 0.5, 2] -= OTHER_CLUSTER
    order = scored[leaves]
    return Grouping([names[index] for index in order], scores.take(order), cluster[order], _branches(tree, leaves))


def _completed(melo: Floats) -> Floats:
    """A failed pair is taken to be as far apart as the shortest way round, through a third structure."""
    known = np.nan_to_num(melo, nan=1.0)
    np.fill_diagonal(known, 0.0)
    completed = known.copy()
    for row, gaps in enumerate(np.isnan(melo)):
        completed[row, gaps] = (known[row] + known[gaps]).min(axis=1)
    return completed


def _branches(tree: Floats, leaves: Ints) -> Floats:
    # SciPy's dendrogram recurses, and so fails on the deep trees of trajectories.
    tips = [(float(place), 0.0) for place in np.argsort(leaves)]
    forks = []
    for left, right, height, _ in tree.tolist():
        first, second = tips[int(left)], tips[int(right)]
        height = max(height, first[1], second[1])
        forks.append([first, (first[0], height), (second[0], height), second])
        tips.append(((first[0] + second[0]) / 2, height))
    return np.array(forks)
