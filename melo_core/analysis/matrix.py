"""From the scores of all against all to the clusters of the structures, and their tree."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..base import progress
from ..base.arrays import Floats, Ints
from ..base.options import Options
from ..model.matrix import Grouping, Scores
from ..structure import Protein
from .families import Families

LIKELY_FAMILIES = 3  # those with the lowest scores, with which a structure is paired
OTHER_CLUSTER = 2.0  # more than any score, so that each cluster is one branch of the tree
MOST_ORDERED_LEAVES = 500  # the best order of a tree's leaves takes cubic time


def find_clusters(read: Callable[[int], Protein], scores: Scores, options: Options, count: int | None = None) -> Ints:
    """Each structure's cluster by the rule of `compare_states`: from 1, and 0 for one without any score."""
    families, anchors = Families(read, options), list[int]()
    for number in np.flatnonzero(~np.isnan(scores.melo).all(axis=1)).tolist():
        progress.step("Finding the states", number / len(scores.melo))
        protein, apart = read(number), scores.melo[number, anchors]
        # The table tells which families are worth a try, so that many folds take no second all-against-all.
        likely = [k for k in np.argsort(apart)[:LIKELY_FAMILIES].tolist() if not np.isnan(apart[k])]
        families.add_run(protein, likely=likely).add(number)
        if len(families) > len(anchors):
            anchors.append(number)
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
